//! The formats that callers can name.

use oxrdfio::{JsonLdProfileSet, RdfFormat};

use super::choice::choice;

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

/// Whether a document in this format still parses if it is cut between two statements. XML and JSON
/// close.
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
