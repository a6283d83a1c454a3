//! IRIs in the configuration.

use oxrdf::NamedNode;
use serde::Deserialize;

/// An absolute IRI.
#[derive(Debug, Clone, PartialEq, Deserialize)]
#[serde(try_from = "String")]
pub struct Iri(pub NamedNode);

impl Iri {
    /// The IRI of each of the `names` in `namespace`. They are not checked.
    pub(super) fn each_in(namespace: &str, names: &[&str]) -> Vec<Self> {
        let iris = names.iter().map(|name| format!("{namespace}{name}"));
        iris.map(|iri| Self(NamedNode::new_unchecked(iri))).collect()
    }
}

impl TryFrom<String> for Iri {
    type Error = String;

    fn try_from(iri: String) -> Result<Self, String> {
        NamedNode::new(&iri)
            .map(Self)
            .map_err(|cause| format!("`{iri}` is not an absolute IRI: {cause}"))
    }
}
