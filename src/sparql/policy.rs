//! What requests to one dataset may reach.

use crate::error::{Code, Result};
use crate::rdf::{Prefixes, xsd};
use crate::text::clip;

/// `SERVICE <dataset:NAME>` names a dataset.
pub const DATASET_SCHEME: &str = "dataset:";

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
    /// SERVICE may name datasets, because the request goes to no store.
    pub joins: bool,
}

impl Policy {
    /// What any of the datasets allows. The first one's prefixes win.
    pub fn for_join<'a>(policies: impl DoubleEndedIterator<Item = &'a Self>) -> Self {
        policies.rfold(Self { joins: true, ..Self::default() }, |all, policy| Self {
            dataset: policy.dataset.clone(),
            prefixes: all.prefixes.with(policy.prefixes.beyond_default()),
            services: [all.services.as_slice(), &policy.services].concat(),
            functions: [all.functions.as_slice(), &policy.functions].concat(),
            ..all
        })
    }

    pub(super) fn check_service(&self, iri: &str) -> Result<()> {
        if self.services.iter().any(|allowed| allowed == iri) || (self.joins && iri.starts_with(DATASET_SCHEME)) {
            return Ok(());
        }
        if iri.starts_with(DATASET_SCHEME) {
            return Err(Code::ServiceNotAllowed.error(
                format!("SERVICE <{}> is not allowed here: only queries can join datasets", clip(iri, 200)),
                "Read the other dataset with sparql_construct, and write the result with graph_post.",
            ));
        }
        let iri = clip(iri, 200);
        Err(Code::ServiceNotAllowed.error(
            format!("SERVICE <{iri}> is not allowed"),
            "In a query, name a dataset with SERVICE <dataset:NAME>. For anything else, ask the operator to add this exact IRI to `service.allow`.",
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
