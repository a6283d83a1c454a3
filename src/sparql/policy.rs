//! What requests to one dataset may reach.

use std::collections::HashMap;

use crate::error::Remedy;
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
    /// By the IRI of a dataset, its own prefixes, which come first inside a SERVICE block that
    /// names it.
    pub service_prefixes: HashMap<String, Prefixes>,
    /// Whole IRIs that SERVICE may call.
    pub services: Vec<String>,
    /// Extension functions: whole IRIs, or namespaces, which end in `#`, `/`, `:` or `*`.
    pub functions: Vec<String>,
    pub vendor_syntax: bool,
    /// Blazegraph's `WITH { … } AS %name` passes even without `vendor_syntax`.
    pub named_subqueries: bool,
    /// The text goes to no remote store, so it does not matter how those read it.
    pub is_local: bool,
    /// SERVICE may name datasets, because the request goes to no store.
    pub joins: bool,
}

impl Policy {
    /// What any of the datasets allows, for a query that runs on the `members` and has SERVICE
    /// blocks for the `named`.
    pub fn for_join(members: &[&Self], named: &[&Self]) -> Self {
        let all = || members.iter().chain(named);
        let prefixes = Prefixes::default()
            .with_agreed(named.iter().flat_map(|policy| policy.prefixes.beyond_default()).filter(
                |(name, _)| members.iter().all(|member| member.prefixes.get(name).is_none()),
            ))
            .with_agreed(members.iter().flat_map(|policy| policy.prefixes.beyond_default()));
        let own_prefixes = |policy: &&Self| {
            (format!("{DATASET_SCHEME}{}", policy.dataset), policy.prefixes.clone())
        };
        Self {
            dataset: all().next().map(|policy| policy.dataset.clone()).unwrap_or_default(),
            prefixes,
            service_prefixes: named.iter().map(own_prefixes).collect(),
            services: all().flat_map(|policy| policy.services.clone()).collect(),
            functions: all().flat_map(|policy| policy.functions.clone()).collect(),
            vendor_syntax: false,
            named_subqueries: false,
            is_local: all().all(|policy| policy.is_local),
            joins: true,
        }
    }

    pub(super) fn check_service(&self, iri: &str) -> Result<()> {
        if self.services.iter().any(|allowed| allowed == iri)
            || (self.joins && iri.starts_with(DATASET_SCHEME))
        {
            return Ok(());
        }
        if iri.starts_with(DATASET_SCHEME) {
            return Err(Code::ServiceNotAllowed
                .error(
                    format!(
                        "SERVICE <{}> is not allowed here: only queries can join datasets",
                        clip(iri, 200)
                    ),
                    "Read the other dataset with a CONSTRUCT, and upload the result.",
                )
                .with_remedy(Remedy::Upload));
        }
        let iri = clip(iri, 200);
        Err(Code::ServiceNotAllowed.error(
            format!("SERVICE <{iri}> is not allowed"),
            "In a query, name a dataset with SERVICE <dataset:NAME>. For anything else, ask the \
             operator to add this exact IRI to `service.allow`.",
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
                "Use a standard SPARQL function, or ask the operator to add this one to \
                 `datasets.{}.functions`.",
                self.dataset
            ),
        ))
    }
}
