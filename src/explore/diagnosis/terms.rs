//! Terms that a dataset does not have, and the ones that were probably meant.

use std::time::Duration;

use futures_util::future::join_all;
use oxrdf::{NamedNode, Variable};
use spargebra::term::TermPattern;

use super::patterns::Pattern;
use super::{Doctor, Kind};
use crate::error::Result;
use crate::explore::describe::occurs;
use crate::explore::search;
use crate::explore::vocabulary::{is_known_to_use, vocabulary};
use crate::rdf::{lexical, local_name};
use crate::router::Call;
use crate::text::fold;

/// How long other datasets may take, so that a hung one leaves time for the rest.
const ELSEWHERE: Duration = Duration::from_millis(500);
const MAX_ELSEWHERE: usize = 16;

const MAX_CANDIDATES: usize = 5_000;

/// Below this likeness of names, a suggestion would mislead more often than help.
const LEAST_LIKENESS: f64 = 0.6;

impl Doctor<'_> {
    /// Tells whether the pattern has any.
    pub(super) async fn unknown_terms(&self, pattern: &Pattern) -> Result<bool> {
        let mut any = false;
        // `a/rdfs:subClassOf*` is right on data without subclasses too.
        for predicate in pattern.predicates().into_iter().filter(|predicate| {
            !(pattern.is_path() && **predicate == oxrdf::vocab::rdfs::SUB_CLASS_OF)
        }) {
            any |= self.unknown(predicate, Kind::UnknownPredicate, None).await?;
        }
        let open = || TermPattern::from(Variable::new_unchecked("_term"));
        if let TermPattern::NamedNode(iri) = &pattern.subject {
            any |= self
                .unknown_node(iri, Some(Pattern { subject: open(), ..pattern.clone() }))
                .await?;
        }
        if let TermPattern::NamedNode(iri) = &pattern.object {
            let kind = if pattern.leads_to_class() { Kind::UnknownClass } else { Kind::UnknownIri };
            any |= self
                .unknown(iri, kind, Some(Pattern { object: open(), ..pattern.clone() }))
                .await?;
        }
        Ok(any)
    }

    pub(super) async fn unknown_node(
        &self,
        iri: &NamedNode,
        place: Option<Pattern>,
    ) -> Result<bool> {
        self.unknown(iri, Kind::UnknownIri, place).await
    }

    /// `place` is its pattern, with `?_term` where it stood.
    async fn unknown(&self, iri: &NamedNode, kind: Kind, place: Option<Pattern>) -> Result<bool> {
        if occurs(self.call, iri).await? {
            return Ok(false);
        }
        let own = &self.call.dataset()?.name;
        let others: Vec<_> = self.call.others().into_iter().take(MAX_ELSEWHERE).collect();
        let held = join_all(
            others
                .iter()
                .map(|other| tokio::time::timeout(ELSEWHERE, is_known_to_hold(other, iri))),
        );
        let message = format!("No triple of `{own}` has {iri}.");
        // Reported at once, in case that time runs out.
        self.report(kind, message.clone(), None);
        let suggest = async {
            let suggestion =
                nearest(iri.as_str(), &self.candidates(iri, kind, place).await.unwrap_or_default());
            self.report(kind, message.clone(), suggestion);
        };
        let look_elsewhere = async {
            let holder =
                others.iter().zip(held.await).find(|(_, held)| matches!(held, Ok(Ok(true))));
            let name = holder.and_then(|(other, _)| other.dataset().ok())?.name.to_string();
            self.report(
                Kind::OtherDataset,
                format!(
                    "{iri} is not in `{own}`, but in `{name}`. Query that, or both with \
                     `datasets`."
                ),
                Some(name),
            );
            Some(())
        };
        if tokio::join!(suggest, look_elsewhere).1.is_some() {
            self.causes.lock().retain(|cause| cause.message != message);
        }
        Ok(true)
    }

    async fn candidates(
        &self,
        iri: &NamedNode,
        kind: Kind,
        place: Option<Pattern>,
    ) -> Result<Vec<String>> {
        let names =
            |terms: &[NamedNode]| terms.iter().map(|term| term.as_str().to_owned()).collect();
        Ok(match kind {
            Kind::UnknownPredicate => {
                names(&vocabulary(&self.call.allowing_cache()).await?.predicates)
            }
            Kind::UnknownClass => names(&vocabulary(&self.call.allowing_cache()).await?.classes),
            _ => {
                let mut found = search::similar(self.call, local_name(iri.as_str())).await;
                let pattern = place.map_or("?_term ?p ?o".into(), |place| place.triple());
                let query = format!(
                    "SELECT DISTINCT ?_term {}",
                    self.call.dataset()?.dialect().in_any_graph(&pattern, "_graph")
                );
                let page = self.call.select(&query, MAX_CANDIDATES).await?;
                found.extend(
                    page.rows
                        .iter()
                        .filter_map(|row| row[0].as_ref().filter(|term| term.is_named_node()))
                        .map(|term| lexical(term).into_owned()),
                );
                found
            }
        })
    }
}

/// The call did not name this dataset, so a remote store must not learn the IRI: only what is held
/// here can tell.
async fn is_known_to_hold(call: &Call, iri: &NamedNode) -> Result<bool> {
    if call.dataset()?.dialect().is_in_process {
        return occurs(call, iri).await;
    }
    Ok(is_known_to_use(call, iri) || search::is_indexed(call, iri).await)
}

/// The local name counts most, so the right name in the wrong namespace is found too.
fn nearest(iri: &str, candidates: &[String]) -> Option<String> {
    let name = fold(local_name(iri));
    let likeness = |candidate: &str| {
        let other = fold(local_name(candidate));
        let (short, long) =
            if name.len() < other.len() { (&name, &other) } else { (&other, &name) };
        let spelling = 1.0 - strsim::osa_distance(&name, &other) as f64 / long.len().max(1) as f64;
        // `manager` for `hasManager`, and one slip in a very short name.
        let is_close = (short.len() >= 4 && long.contains(short.as_str()))
            || (long.len() > 1 && strsim::osa_distance(&name, &other) == 1);
        spelling.max(if is_close { LEAST_LIKENESS + spelling / 10.0 } else { 0.0 })
    };
    let namespace = |iri: &'_ str| iri[..iri.len() - local_name(iri).len()].to_owned();
    let close = candidates
        .iter()
        .filter(|_| name.len() <= 200)
        .map(|candidate| (likeness(candidate), candidate))
        .filter(|(likeness, _)| *likeness >= LEAST_LIKENESS);
    let rank = |(likeness, candidate): (f64, &String)| {
        (
            likeness
                + 0.1 * f64::from(namespace(candidate) == namespace(iri))
                + 0.01 * strsim::normalized_levenshtein(candidate, iri),
            candidate.clone(),
        )
    };
    close.map(rank).max_by(|a, b| a.0.total_cmp(&b.0)).map(|(_, candidate)| candidate)
}
