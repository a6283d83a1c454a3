//! Finds the IRI that a misspelt one was meant to be.

use crate::rdf::local_name;
use crate::text::fold;

/// Below this likeness of names, a suggestion would mislead more often than help.
const MIN_LIKENESS: f64 = 0.6;
/// A longer name is not worth comparing with thousands of others.
pub const MAX_NAME_BYTES: usize = 200;

/// The candidate that was most likely meant. The local name counts most, so the right name in the
/// wrong namespace is found too.
pub fn nearest(iri: &str, candidates: Vec<String>) -> Option<String> {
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

pub fn namespace(iri: &str) -> &str {
    &iri[..iri.len() - local_name(iri).len()]
}
