//! RDF files and IRIs in the configuration.

use std::fmt;
use std::path::{Path, PathBuf};

use oxrdf::NamedNode;
use serde::de::{self, MapAccess, Visitor, value::MapAccessDeserializer};
use serde::{Deserialize, Deserializer};

/// An absolute IRI.
#[derive(Debug, Clone, Deserialize)]
#[serde(try_from = "String")]
pub struct Iri(pub NamedNode);

impl Iri {
    pub(super) fn all(iris: &[&str]) -> Vec<Self> {
        iris.iter().map(|iri| Self(NamedNode::new_unchecked(*iri))).collect()
    }
}

impl TryFrom<String> for Iri {
    type Error = String;

    fn try_from(iri: String) -> Result<Self, String> {
        NamedNode::new(&iri).map(Self).map_err(|cause| format!("`{iri}` is not an absolute IRI: {cause}"))
    }
}

/// RDF that the operator supplies, and the graph that its triples go to.
#[derive(Debug, Clone)]
pub struct DataFile {
    pub content: Content,
    pub graph: Option<NamedNode>,
}

#[derive(Debug, Clone)]
pub enum Content {
    Path(PathBuf),
    BuiltIn { name: &'static str, text: &'static str },
}

impl DataFile {
    pub fn path(&self) -> Option<&Path> {
        match &self.content {
            Content::Path(path) => Some(path),
            Content::BuiltIn { .. } => None,
        }
    }
}

impl From<PathBuf> for DataFile {
    fn from(path: PathBuf) -> Self {
        Self { content: Content::Path(path), graph: None }
    }
}

// By hand, because an untagged enum would hide which key of the table is wrong.
impl<'de> Deserialize<'de> for DataFile {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        #[derive(Deserialize)]
        #[serde(deny_unknown_fields)]
        struct Table {
            path: PathBuf,
            graph: Option<Iri>,
        }

        struct PathOrTable;

        impl<'de> Visitor<'de> for PathOrTable {
            type Value = DataFile;

            fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                f.write_str("a path, or a table with `path` and `graph`")
            }

            fn visit_str<E: de::Error>(self, path: &str) -> Result<DataFile, E> {
                Ok(PathBuf::from(path).into())
            }

            fn visit_map<A: MapAccess<'de>>(self, map: A) -> Result<DataFile, A::Error> {
                let Table { path, graph } = Table::deserialize(MapAccessDeserializer::new(map))?;
                Ok(DataFile { content: Content::Path(path), graph: graph.map(|Iri(graph)| graph) })
            }
        }

        deserializer.deserialize_any(PathOrTable)
    }
}
