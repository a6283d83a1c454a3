//! The formats that callers can name.

use oxrdfio::{JsonLdProfileSet, RdfFormat};

use crate::text::fold;

/// An argument with a fixed set of values, each of which has several usual spellings.
pub trait Choice: Copy + PartialEq + 'static {
    /// Each value's spellings, the listed one first.
    const SPELLINGS: &'static [(Self, &'static [&'static str])];

    fn parse(text: &str) -> Option<Self> {
        let text = fold(text);
        Self::SPELLINGS
            .iter()
            .find(|(_, names)| names.iter().any(|name| fold(name) == text))
            .map(|(value, _)| *value)
    }

    fn name(self) -> &'static str {
        Self::SPELLINGS.iter().find(|(value, _)| *value == self).map_or("", |(_, names)| names[0])
    }

    fn names() -> Vec<&'static str> {
        Self::SPELLINGS.iter().map(|(_, names)| names[0]).collect()
    }
}

/// Implements [`Choice`] for a type, and through it the type's JSON form and schema.
macro_rules! choice {
    ($type:ty { $($value:expr => [$($name:literal),+]),+ $(,)? }) => {
        impl $crate::rdf::Choice for $type {
            const SPELLINGS: &'static [(Self, &'static [&'static str])] = &[$(($value, &[$($name),+])),+];
        }

        impl serde::Serialize for $type {
            fn serialize<S: serde::Serializer>(&self, serializer: S) -> std::result::Result<S::Ok, S::Error> {
                serializer.serialize_str($crate::rdf::Choice::name(*self))
            }
        }

        impl<'de> serde::Deserialize<'de> for $type {
            fn deserialize<D: serde::Deserializer<'de>>(deserializer: D) -> std::result::Result<Self, D::Error> {
                use $crate::rdf::Choice;
                let unknown = || serde::de::Error::custom(format!("expected one of {}", Self::names().join(", ")));
                <Self as Choice>::parse(&String::deserialize(deserializer)?).ok_or_else(unknown)
            }
        }

        impl schemars::JsonSchema for $type {
            fn schema_name() -> std::borrow::Cow<'static, str> {
                stringify!($type).into()
            }

            fn json_schema(_: &mut schemars::SchemaGenerator) -> schemars::Schema {
                schemars::json_schema!({ "type": "string", "enum": <Self as $crate::rdf::Choice>::names() })
            }
        }
    };
}
pub(crate) use choice;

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
