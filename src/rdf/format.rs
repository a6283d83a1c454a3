//! The formats that callers can name.

use oxrdfio::{JsonLdProfileSet, RdfFormat};

use super::choice::{Choice, choice};

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Hash)]
pub enum GraphFormat {
    #[default]
    Turtle,
    JsonLd,
    NTriples,
    RdfXml,
}

choice!(GraphFormat {
    Self::Turtle => ["turtle", "ttl", "text/turtle", "n3"],
    Self::JsonLd => ["json-ld", "application/ld+json", "json"],
    Self::NTriples => ["n-triples", "nt", "ntriple", "application/n-triples"],
    Self::RdfXml => ["rdfxml", "xml", "rdf", "owl", "application/rdf+xml"],
});

impl From<GraphFormat> for RdfFormat {
    fn from(format: GraphFormat) -> Self {
        match format {
            GraphFormat::Turtle => Self::Turtle,
            GraphFormat::JsonLd => Self::JsonLd { profile: JsonLdProfileSet::empty() },
            GraphFormat::NTriples => Self::NTriples,
            GraphFormat::RdfXml => Self::RdfXml,
        }
    }
}

/// A format for the answer to a SELECT or an ASK.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum TableFormat {
    Json,
    Xml,
    Csv,
    Tsv,
    /// TSV with prefixed names.
    Compact,
}

/// A format for the answer to a query.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum AnswerFormat {
    Table(TableFormat),
    Graph(GraphFormat),
}

// Of the formats for one form of query, the usual one comes first.
choice!(AnswerFormat {
    Self::Table(TableFormat::Json) =>
        ["json", "application/sparql-results+json", "application/json", "srj"],
    Self::Table(TableFormat::Xml) => ["xml", "application/sparql-results+xml", "srx"],
    Self::Table(TableFormat::Csv) => ["csv", "text/csv"],
    Self::Table(TableFormat::Tsv) => ["tsv", "text/tab-separated-values"],
    Self::Table(TableFormat::Compact) => ["table"],
    Self::Graph(GraphFormat::Turtle) => ["turtle", "ttl", "text/turtle"],
    Self::Graph(GraphFormat::JsonLd) => ["jsonld", "application/ld+json"],
    Self::Graph(GraphFormat::NTriples) => ["ntriples", "nt", "application/n-triples"],
    Self::Graph(GraphFormat::RdfXml) => ["rdfxml", "rdf", "application/rdf+xml"],
});

impl AnswerFormat {
    pub fn all() -> impl Iterator<Item = Self> {
        Self::SPELLINGS.iter().map(|(format, _)| *format)
    }

    pub fn is_for_graphs(self) -> bool {
        matches!(self, Self::Graph(_))
    }

    /// The media types by which clients ask for it, with its own first. The compact table, which
    /// is no standard, has none.
    pub fn media_types(self) -> &'static [&'static str] {
        match self {
            Self::Table(TableFormat::Json) => {
                &["application/sparql-results+json", "application/json"]
            }
            Self::Table(TableFormat::Xml) => {
                &["application/sparql-results+xml", "application/xml", "text/xml"]
            }
            Self::Table(TableFormat::Csv) => &["text/csv"],
            Self::Table(TableFormat::Tsv) => &["text/tab-separated-values"],
            Self::Table(TableFormat::Compact) => &[],
            Self::Graph(GraphFormat::Turtle) => {
                &["text/turtle", "application/x-turtle", "application/turtle", "text/n3"]
            }
            Self::Graph(GraphFormat::JsonLd) => &["application/ld+json", "application/json"],
            Self::Graph(GraphFormat::NTriples) => &["application/n-triples", "text/plain"],
            Self::Graph(GraphFormat::RdfXml) => {
                &["application/rdf+xml", "application/xml", "text/xml"]
            }
        }
    }

    /// The extensions of a file that holds it.
    pub fn extensions(self) -> &'static [&'static str] {
        match self {
            Self::Table(TableFormat::Json) => &["json", "srj"],
            Self::Table(TableFormat::Xml) => &["xml", "srx"],
            Self::Table(TableFormat::Csv) => &["csv"],
            Self::Table(TableFormat::Tsv) => &["tsv"],
            Self::Table(TableFormat::Compact) => &["table"],
            Self::Graph(GraphFormat::Turtle) => &["ttl"],
            Self::Graph(GraphFormat::JsonLd) => &["jsonld", "json"],
            Self::Graph(GraphFormat::NTriples) => &["nt", "ttl"],
            Self::Graph(GraphFormat::RdfXml) => &["rdf", "xml"],
        }
    }

    /// Whether a document that is cut between two rows or triples still parses.
    pub fn is_open_ended(self) -> bool {
        match self {
            Self::Table(format) => !matches!(format, TableFormat::Json | TableFormat::Xml),
            Self::Graph(format) => is_open_ended(format.into()),
        }
    }
}

/// Whether a document in this format still parses if it is cut between two statements. One in XML
/// or JSON would lack its closing markup.
pub fn is_open_ended(format: RdfFormat) -> bool {
    !matches!(format, RdfFormat::RdfXml | RdfFormat::JsonLd { .. })
}

/// A media type in lower case, without its parameters.
pub fn media_type_essence(media_type: &str) -> String {
    let essence = media_type.split(';').next().unwrap_or_default();
    essence.trim().to_ascii_lowercase()
}

/// The format that a web server's media type makes clear. `None` for all but RDF's own types, since
/// servers call any file `text/plain`, `application/xml` or `application/json`.
pub fn declared_format(media_type: &str) -> Option<RdfFormat> {
    let essence = media_type_essence(media_type);
    RdfFormat::from_media_type(&essence).filter(|format| format.media_type() == essence)
}
