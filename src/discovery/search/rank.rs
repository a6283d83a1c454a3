//! Puts the matches of all indexes in one order.

use std::collections::{BTreeSet, HashMap};

use indexmap::IndexMap;
use indexmap::map::Entry;
use oxrdf::NamedNode;

use super::found::Found;

/// The share of its score that is left to a term which the data does not use.
const UNUSED_TERM: f32 = 0.75;
/// The same, if it has just the name that was searched for. It then yields only to its namesakes.
const UNUSED_NAMESAKE: f32 = 0.97;
/// The same, if it was found by its meaning. Whoever describes a thing mostly wants its class, and
/// not the many properties whose comments speak of that thing too.
const UNUSED_CLASS_BY_MEANING: f32 = 0.97;
const UNUSED_PROPERTY_BY_MEANING: f32 = 0.83;
const DEPRECATED: f32 = 0.7;
/// So many entities are found by one value before the rest of them make way for other matches.
const MAX_OF_ONE_VALUE: usize = 3;
const REPEATED_VALUE: f32 = 0.5;

pub fn sort(found: &mut [Found]) {
    found.sort_by(|a, b| b.score.total_cmp(&a.score).then_with(|| a.iri.cmp(&b.iri)));
}

/// Each IRI once, the best first.
pub fn rank(
    in_data: Vec<Found>,
    in_ontology: Vec<Found>,
    used_terms: Option<&BTreeSet<NamedNode>>,
) -> Vec<Found> {
    let mut all = merged(in_data, in_ontology);
    for found in &mut all {
        found.score = standing(found, used_terms);
    }
    sort(&mut all);
    let mut counts = HashMap::<_, usize>::new();
    for found in all.iter_mut().filter(|found| found.matched.is_value) {
        let count = counts.entry((&found.matched.predicate, &found.matched.text)).or_default();
        *count += 1;
        if *count > MAX_OF_ONE_VALUE {
            found.score *= REPEATED_VALUE;
        }
    }
    sort(&mut all);
    all
}

/// Its score, less what it loses for being deprecated or only declared.
pub fn standing(found: &Found, used_terms: Option<&BTreeSet<NamedNode>>) -> f32 {
    let is_unused = found.is_term && used_terms.is_some_and(|used| !used.contains(&found.iri));
    let share = if found.is_deprecated {
        DEPRECATED
    } else if !is_unused {
        1.0
    } else if found.is_exact {
        UNUSED_NAMESAKE
    } else if !found.matched.is_by_meaning {
        UNUSED_TERM
    } else if found.types.iter().any(|class| class.ends_with("Property")) {
        UNUSED_PROPERTY_BY_MEANING
    } else {
        UNUSED_CLASS_BY_MEANING
    };
    found.score * share
}

/// An IRI that was found twice keeps its better match, and what either says of it.
fn merged(in_data: Vec<Found>, in_ontology: Vec<Found>) -> Vec<Found> {
    let declared = in_ontology.into_iter().map(|found| Found { is_term: true, ..found });
    let mut by_iri = IndexMap::new();
    for found in in_data.into_iter().chain(declared) {
        let known: &mut Found = match by_iri.entry(found.iri.clone()) {
            Entry::Occupied(known) => known.into_mut(),
            Entry::Vacant(place) => {
                place.insert(found);
                continue;
            }
        };
        if found.score > known.score {
            known.score = found.score;
            known.matched = found.matched;
        }
        known.label = known.label.take().or(found.label);
        known.is_exact |= found.is_exact;
        known.is_deprecated |= found.is_deprecated;
        known.types.extend(found.types);
        known.types.sort();
        known.types.dedup();
    }
    by_iri.into_values().collect()
}
