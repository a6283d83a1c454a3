//! A class as a caller names it.

use crate::rdf::{Prefixes, local_name};

/// A whole IRI, or a local name in lower case.
#[derive(Debug, Clone)]
pub struct Kind(String);

impl Kind {
    pub fn new(name: &str, prefixes: &Prefixes) -> Self {
        // A prefix that dataset_schema made up is known to the caller, but not here.
        let name = name.trim();
        let unknown = name.split_once(':').filter(|(prefix, local)| {
            prefixes.get(prefix).is_none() && *prefix != "urn" && !local.contains(['/', ':', '>'])
        });
        match unknown {
            Some((_, local)) => Self(local.to_lowercase()),
            None => Self(
                prefixes.expand(name).map_or_else(|| name.to_lowercase(), |iri| iri.into_string()),
            ),
        }
    }

    pub fn as_str(&self) -> &str {
        &self.0
    }

    pub fn covers(&self, class: &str) -> bool {
        self.0 == class || self.0 == local_name(class).to_lowercase()
    }
}
