//! The predicates and classes that a dataset uses.

use std::sync::Arc;

use indexmap::IndexSet;
use oxrdf::vocab::rdfs;
use oxrdf::{NamedNode, Term};

use crate::error::Result;
use crate::rdf::is_nameable;
use crate::router::Call;

/// Below the cap that stores commonly put on an answer.
const MAX_TERMS: usize = 9_000;

/// It may lack terms of a large store, so it can suggest a term, but never rule one out.
pub struct Vocabulary {
    pub predicates: Vec<NamedNode>,
    pub classes: Vec<NamedNode>,
}

const KEY: &str = "vocabulary";

/// Whether the IRI is in the dataset's vocabulary, if that has been read already. It sends no
/// request.
pub fn is_known_to_use(call: &Call, iri: &NamedNode) -> bool {
    call.already_derived::<Vocabulary>(KEY)
        .is_some_and(|known| known.predicates.contains(iri) || known.classes.contains(iri))
}

pub async fn vocabulary(call: &Call) -> Result<Arc<Vocabulary>> {
    call.derived(KEY, async |call| {
        Ok(Vocabulary {
            predicates: terms(&call, "?s ?term ?o").await?,
            classes: terms(
                &call,
                &format!(
                    "{{ ?s a ?term }} UNION {{ ?s {0} ?term }} UNION {{ ?term {0} ?s }}",
                    rdfs::SUB_CLASS_OF
                ),
            )
            .await?,
        })
    })
    .await
}

/// The values of `?term`: all of them if the store finds them in a call's time, or else those of a
/// sample.
pub async fn terms(call: &Call, pattern: &str) -> Result<Vec<NamedNode>> {
    let dataset = call.dataset()?;
    let pattern = dataset.dialect().in_any_graph(pattern, "g");
    let patience = call.time_left().min(dataset.settings.timeout_s.0) / 3;
    let page = match tokio::time::timeout(
        patience,
        call.select(&format!("SELECT DISTINCT ?term {pattern}"), MAX_TERMS),
    )
    .await
    {
        Ok(Ok(page)) => page,
        _ => call.select(&format!("SELECT ?term {pattern}"), MAX_TERMS).await?,
    };
    let terms = page
        .rows
        .iter()
        .filter_map(|row| Term::try_into(row.first()?.clone()?).ok())
        .filter(is_nameable);
    let mut terms: Vec<_> = terms.collect::<IndexSet<_>>().into_iter().collect();
    terms.sort();
    Ok(terms)
}
