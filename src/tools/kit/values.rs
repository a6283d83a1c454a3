//! The types of arguments that many tools take.

use std::ops::Deref;

use oxrdf::NamedNode;
use schemars::JsonSchema;
use serde::Deserialize;

use super::arguments::invalid;
use crate::dataset::Reader;
use crate::discovery::prefixes_for;
use crate::error::Result;
use crate::rdf::{Prefixes, is_made_up};
use crate::text::fold;

/// What may follow the opening of a Markdown fence, in lower case and without punctuation.
const FENCE_LANGUAGES: &str = "sparql rq sql turtle ttl n3 nt ntriples rdf rdfxml xml json jsonld \
                               shacl text trig nq nquads txt plaintext";

/// A whole IRI, with or without angle brackets, or a name with one of the dataset's prefixes.
#[derive(Debug, Clone, Deserialize, JsonSchema)]
#[serde(transparent)]
pub struct Iri(String);

impl Iri {
    /// The IRI of something to look for. It may be flawed, as the data's IRIs may. `argument` is
    /// for the error.
    pub async fn resolve(&self, reader: &Reader, argument: &str) -> Result<NamedNode> {
        let prefixes = prefixes_for(reader, &self.0).await;
        // It would otherwise be taken for the scheme of a whole IRI.
        if let Some(prefix) = Prefixes::prefix_of(&self.0)
            && is_made_up(prefix)
            && prefixes.get(prefix).is_none()
        {
            let why =
                format!("the prefix `{prefix}:` is not known; give the IRI in angle brackets");
            return Err(invalid(argument, &why));
        }
        let expected = "expected a whole IRI without spaces, such as https://example.org/a, or a \
                        name with a known prefix";
        prefixes.expand(&self.0).ok_or_else(|| invalid(argument, expected))
    }

    /// The IRI of something to write, which must be valid.
    pub async fn resolve_valid(&self, reader: &Reader, argument: &str) -> Result<NamedNode> {
        let iri = self.resolve(reader, argument).await?.into_string();
        NamedNode::new(iri).map_err(|cause| invalid(argument, &cause.to_string()))
    }
}

/// SPARQL or RDF text, out of its Markdown fence if it came in one.
#[derive(Debug, Clone, Deserialize, JsonSchema)]
#[serde(from = "String")]
#[schemars(with = "String")]
pub struct Text(String);

impl From<String> for Text {
    fn from(text: String) -> Self {
        let fenced = text.trim().strip_prefix("```").and_then(|rest| rest.strip_suffix("```"));
        let Some(inner) = fenced.map(|inner| inner.trim_matches('`')) else { return Self(text) };
        match inner.split_once(char::is_whitespace) {
            Some((word, rest)) if is_fence_language(word) => Self(rest.trim_start().to_owned()),
            _ => Self(inner.to_owned()),
        }
    }
}

fn is_fence_language(word: &str) -> bool {
    let is_plain = word.chars().all(|c| c.is_ascii_alphanumeric() || matches!(c, '-' | '.' | '/'));
    let word = fold(word);
    is_plain && (word.is_empty() || FENCE_LANGUAGES.split(' ').any(|known| known == word))
}

impl Deref for Text {
    type Target = str;

    fn deref(&self) -> &str {
        &self.0
    }
}
