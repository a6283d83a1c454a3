//! Terms that the data lacks, in the blocks of a query that need not match.

use std::sync::Arc;

use itertools::Itertools;
use oxrdf::NamedNode;

use super::case::Case;
use super::cause::Cause;
use super::holdings::Holdings;
use super::place::{Place, places};
use super::reading::Reading;
use super::spelling::{namespace, nearest};
use crate::cpu;
use crate::error::Result;
use crate::inference::Level;
use crate::namespaces::{self, runs_code};
use crate::store::Dialect;

/// The unknown terms for which a suggestion is looked for.
const MAX_UNKNOWN: usize = 8;

/// The namespaces of the terms that inference adds by itself.
const INFERRED: [&str; 4] = [
    namespaces::RDF,
    namespaces::XSD,
    "http://www.w3.org/2000/01/rdf-schema#",
    "http://www.w3.org/2002/07/owl#",
];

/// An IRI in a block.
pub struct Suspect {
    pub iri: NamedNode,
    pub place: Place,
    keyword: &'static str,
    /// It is one of several alternatives, so its author may know that the data need not have it.
    pub is_alternative: bool,
}

/// The IRIs in the query's blocks, each once.
pub fn suspects(reading: &Reading, dialect: &Dialect) -> Vec<Suspect> {
    let mut suspects = Vec::new();
    for block in &reading.blocks {
        let branches = &block.branches;
        for pattern in branches.iter().flat_map(|branch| &branch.patterns) {
            let is_alternative = pattern.has_alternatives()
                || !branches.iter().all(|branch| branch.patterns.contains(pattern));
            for (iri, place) in places(pattern, dialect) {
                suspects.push(Suspect { iri, place, keyword: block.keyword, is_alternative });
            }
        }
    }
    let suspects = suspects.into_iter().filter(|suspect| !runs_code(suspect.iri.as_str()));
    suspects.unique_by(|suspect| suspect.iri.clone()).collect()
}

/// A cause for each of the suspects that is known to be missing.
pub async fn unknown_terms(
    case: Case<'_>,
    reading: &Reading,
    holdings: &Arc<Holdings>,
) -> Result<Vec<Cause>> {
    let may_be_inferred = |iri: &NamedNode| match case.inference_level {
        Level::None => false,
        Level::Rdfs | Level::Owl => INFERRED.contains(&namespace(iri.as_str())),
        Level::Custom => true,
    };
    let mut unknown = suspects(reading, case.reader.dialect());
    unknown
        .retain(|Suspect { iri, place, .. }| !may_be_inferred(iri) && holdings.lacks(iri, place));
    if unknown.is_empty() {
        return Ok(Vec::new());
    }
    unknown.truncate(MAX_UNKNOWN);

    // Such a store may compute a predicate that none of its triples has.
    let may_compute = case.stores().any(|store| store.dialect().may_reason);
    let names = case.datasets().iter().map(|dataset| format!("`{}`", dataset.name)).join(" or ");
    let dialect = case.reader.dialect().clone();
    let holdings = holdings.clone();
    cpu::run(move || {
        let mut causes = Vec::new();
        for Suspect { iri, place, keyword, is_alternative } in unknown {
            let suggestion = nearest(iri.as_str(), holdings.candidates(&place, &dialect));
            let is_slip = suggestion.as_ref().is_some_and(|meant| is_slip(iri.as_str(), meant));
            if (is_alternative || may_compute) && !is_slip {
                continue;
            }
            let finding = if holdings.lexicons.is_empty() {
                format!("No triple of {names} has {iri}")
            } else {
                format!("By its last schema, {names} neither uses nor declares {iri}")
            };
            let message = format!("{finding}, so that term matches nothing under {keyword}.");
            causes.push(Cause::new(place.kind_of_cause(), message).suggesting(suggestion));
        }
        Ok(causes)
    })
    .await
}

/// Whether two IRIs differ by no more than a slip of the fingers.
fn is_slip(given: &str, meant: &str) -> bool {
    namespace(given) == namespace(meant) && strsim::osa_distance(given, meant) <= 2
}
