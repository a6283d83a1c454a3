//! Terms that a dataset does not have, and the ones that were probably meant.

use std::time::Duration;

use futures_util::future::join_all;
use oxrdf::{NamedNode, Variable};
use spargebra::term::TermPattern;

use super::cause::{Cause, CauseKind};
use super::doctor::{Doctor, triple};
use super::pattern::Pattern;
use crate::config::DatasetName;
use crate::dataset::{Health, Reader, index};
use crate::discovery::describe::occurs;
use crate::discovery::vocabulary::Vocabulary;
use crate::discovery::{search, wikibase, words};
use crate::error::Result;
use crate::rdf::local_name;
use crate::sparql::{Sparql, sparql};
use crate::text::{clip, fold};

/// How long other datasets may take, so that a hung one leaves time for the rest.
const PATIENCE_ELSEWHERE: Duration = Duration::from_millis(500);
const MAX_OTHER_DATASETS: usize = 16;
const MAX_CANDIDATES: usize = 5_000;
/// Below this likeness of names, a suggestion would mislead more often than help.
const MIN_LIKENESS: f64 = 0.6;
/// A longer name is not worth comparing with thousands of others.
const MAX_NAME_BYTES: usize = 200;

/// Where an IRI stands in a query.
enum Place {
    Predicate,
    Class,
    /// Its pattern, with `?_term` in its place.
    Node(Sparql),
}

/// Reports the pattern's IRIs that no triple has, and tells whether there are any.
pub async fn unknown_terms(doctor: &Doctor, pattern: &Pattern) -> Result<bool> {
    let mut any = false;
    let dialect = doctor.reader.dialect();
    for predicate in &pattern.predicates() {
        // `a/rdfs:subClassOf*` is right on data without subclasses too.
        if !pattern.is_path() || !dialect.subclass_predicates().contains(predicate) {
            any |= unknown(doctor, predicate, Place::Predicate).await?;
        }
    }
    let open = TermPattern::from(Variable::new_unchecked("_term"));
    if let TermPattern::NamedNode(iri) = &pattern.subject {
        let place = Place::Node(triple(&Pattern { subject: open.clone(), ..pattern.clone() }));
        any |= unknown(doctor, iri, place).await?;
    }
    if let TermPattern::NamedNode(iri) = &pattern.object {
        let place = if pattern.leads_to_class(dialect) {
            Place::Class
        } else {
            Place::Node(triple(&Pattern { object: open, ..pattern.clone() }))
        };
        any |= unknown(doctor, iri, place).await?;
    }
    Ok(any)
}

/// The same for an IRI outside the patterns.
pub async fn unknown_node(doctor: &Doctor, iri: &NamedNode) -> Result<bool> {
    unknown(doctor, iri, Place::Node(sparql!("?_term ?p ?o"))).await
}

async fn unknown(doctor: &Doctor, iri: &NamedNode, place: Place) -> Result<bool> {
    let reader = &doctor.reader;
    if occurs(reader, iri).await? {
        return Ok(false);
    }
    let own = &reader.dataset.name;
    let kind = match place {
        Place::Predicate => CauseKind::UnknownPredicate,
        Place::Class => CauseKind::UnknownClass,
        Place::Node(_) => CauseKind::UnknownIri,
    };
    let cause = Cause::new(kind, format!("No triple of `{own}` has {iri}."));
    // Each finding is reported at once, in case the time runs out.
    doctor.report(cause.clone());
    let suggest = async {
        let suggestion = if reader.dialect().is_wikibase {
            with_that_label(doctor, iri, &place).await
        } else {
            nearest(iri.as_str(), candidates(reader, iri, &place).await.unwrap_or_default())
        };
        doctor.report(cause.clone().suggesting(suggestion));
    };
    let look_elsewhere = async {
        let Some(other) = other_holder(reader, iri).await else { return false };
        let message = format!(
            "{iri} is not in `{own}`, but in `{other}`. Query that, or both with `datasets`."
        );
        doctor.report(Cause::new(CauseKind::OtherDataset, message).suggesting(other.to_string()));
        true
    };
    let ((), is_elsewhere) = tokio::join!(suggest, look_elsewhere);
    if is_elsewhere {
        doctor.withdraw(|known| known.message == cause.message);
    }
    Ok(true)
}

/// Where IRIs are opaque, a name in the place of an id is searched for. A wrong id gets no
/// suggestion, since an id that is spelt nearly alike means something else altogether.
async fn with_that_label(doctor: &Doctor, iri: &NamedNode, place: &Place) -> Option<String> {
    let words = words::words(&clip(local_name(iri.as_str()), MAX_NAME_BYTES));
    if wikibase::has_id(iri) || words.is_empty() {
        return None;
    }
    for found in search::ask_store(&doctor.reader, &words.join(" ")).await.ok()? {
        let candidate = found.iri.clone();
        if wikibase::is_predicate(&candidate) == matches!(place, Place::Predicate) {
            doctor.note_labels(found.label.map(|label| (candidate, label)));
            return Some(found.iri.into_string());
        }
    }
    None
}

/// The IRIs that could stand in the place.
async fn candidates(reader: &Reader, iri: &NamedNode, place: &Place) -> Result<Vec<String>> {
    let Place::Node(pattern) = place else {
        let vocabulary = index::current::<Vocabulary>(&reader.allow_cache()).await?;
        let terms = if matches!(place, Place::Class) {
            &vocabulary.classes
        } else {
            &vocabulary.predicates
        };
        return Ok(terms.iter().map(|term| term.as_str().to_owned()).collect());
    };
    let mut found = search::similar(reader, local_name(iri.as_str())).await;
    let query = sparql!(
        "SELECT $distinct ?_term $pattern",
        distinct = reader.dialect().distinct_if_affordable(),
        pattern = reader.dialect().in_any_graph(pattern, "_graph")
    );
    let rows = reader.rows::<NamedNode>(&query, MAX_CANDIDATES).await?;
    found.extend(rows.items.into_iter().map(NamedNode::into_string));
    Ok(found)
}

/// Another of the caller's datasets that is known to have the IRI.
async fn other_holder(reader: &Reader, iri: &NamedNode) -> Option<DatasetName> {
    let others = reader.allowlist.datasets().filter(|other| {
        other.name != reader.dataset.name
            && other.members().is_empty()
            && other.health() != Health::Down
    });
    let others: Vec<_> =
        others.take(MAX_OTHER_DATASETS).map(|other| reader.of(other.clone())).collect();
    let probes = others
        .iter()
        .map(|other| tokio::time::timeout(PATIENCE_ELSEWHERE, is_known_to_hold(other, iri)));
    let holder = join_all(probes).await.iter().position(|holds| matches!(holds, Ok(Ok(true))))?;
    Some(others[holder].dataset.name.clone())
}

/// The call did not name this dataset, so a remote store must not learn the IRI. Only what is held
/// here can tell.
async fn is_known_to_hold(reader: &Reader, iri: &NamedNode) -> Result<bool> {
    if reader.dialect().is_in_process {
        return occurs(reader, iri).await;
    }
    let is_in_vocabulary =
        index::at_hand::<Vocabulary>(reader).is_some_and(|known| known.contains(iri));
    Ok(is_in_vocabulary || search::is_indexed(reader, iri))
}

/// The candidate that was most likely meant. The local name counts most, so the right name in the
/// wrong namespace is found too.
fn nearest(iri: &str, candidates: Vec<String>) -> Option<String> {
    let name = fold(local_name(iri));
    if name.len() > MAX_NAME_BYTES {
        return None;
    }
    let mut ranked = Vec::new();
    for candidate in candidates {
        let likeness = likeness(&name, &fold(local_name(&candidate)));
        if likeness >= MIN_LIKENESS {
            let same_namespace = f64::from(namespace(&candidate) == namespace(iri));
            let rank = likeness
                + 0.1 * same_namespace
                + 0.01 * strsim::normalized_levenshtein(&candidate, iri);
            ranked.push((rank, candidate));
        }
    }
    ranked.into_iter().max_by(|a, b| a.0.total_cmp(&b.0)).map(|(_, candidate)| candidate)
}

/// How alike two names are, from 0 to 1.
fn likeness(a: &str, b: &str) -> f64 {
    let mut by_length = [a, b];
    by_length.sort_by_key(|name| name.len());
    let [short, long] = by_length;
    let edits = strsim::osa_distance(a, b);
    let spelling = 1.0 - edits as f64 / long.len().max(1) as f64;
    // These are `manager` for `hasManager`, and one slip in a very short name.
    let is_close = (short.len() >= 4 && long.contains(short)) || (long.len() > 1 && edits == 1);
    if is_close { spelling.max(MIN_LIKENESS + spelling / 10.0) } else { spelling }
}

fn namespace(iri: &str) -> &str {
    &iri[..iri.len() - local_name(iri).len()]
}
