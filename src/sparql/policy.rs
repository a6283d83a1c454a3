//! What requests to one dataset may reach.

use crate::error::{Code, Result};
use crate::rdf::{Prefixes, xsd};
use crate::text::clip;

#[derive(Debug, Default)]
pub struct Policy {
    /// The dataset's name, for hints that name its configuration keys.
    pub dataset: String,
    /// Prefixes that are declared for a request that uses them.
    pub prefixes: Prefixes,
    /// Whole IRIs that SERVICE may call.
    pub services: Vec<String>,
    /// Extension functions: whole IRIs, or namespaces, which end in `#`, `/`, `:` or `*`.
    pub functions: Vec<String>,
    pub vendor_syntax: bool,
}

impl Policy {
    pub(super) fn check_service(&self, iri: &str) -> Result<()> {
        if self.services.iter().any(|allowed| allowed == iri) {
            return Ok(());
        }
        let iri = clip(iri, 200);
        Err(Code::ServiceNotAllowed.error(
            format!("SERVICE <{iri}> is not allowed"),
            "Query a dataset from dataset_list instead, or ask the operator to add this exact IRI to `service.allow`.",
        ))
    }

    pub(super) fn check_function(&self, iri: &str) -> Result<()> {
        let covers = |entry: &String| match entry.strip_suffix('*') {
            Some(namespace) => iri.starts_with(namespace),
            None => iri == entry || (entry.ends_with(['#', '/', ':']) && iri.starts_with(entry)),
        };
        if xsd::is_datatype(iri) || self.functions.iter().any(covers) {
            return Ok(());
        }
        Err(Code::UnsafeQuery.error(
            format!("the function <{}> is not allowed", clip(iri, 200)),
            format!(
                "Use a standard SPARQL function, or ask the operator to add this one to `datasets.{}.functions`.",
                self.dataset
            ),
        ))
    }
}
