//! Gives a CONSTRUCT a LIMIT, where that is sure to leave as many triples as are wanted.

use std::collections::HashSet;

use spargebra::Query;
use spargebra::algebra::GraphPattern;
use spargebra::term::{NamedNodePattern, TermPattern, TriplePattern};

use super::guard::CheckedQuery;
use super::paging::limit_and_offset;

impl CheckedQuery {
    /// The text of a CONSTRUCT with a LIMIT that leaves it at least `triples` triples, if it has
    /// that many. `None` where no such LIMIT is known, or the query's own is as low.
    pub fn limited_to(&self, triples: u64) -> Option<String> {
        let Query::Construct { template, pattern, .. } = self.algebra()? else { return None };
        let outline = &self.outline;
        if outline.limit.is_some_and(|own| own <= triples)
            || !gives_triple_for_each_solution(template, pattern)
        {
            return None;
        }
        let before = &self.text()[..outline.slice.start];
        let clauses = limit_and_offset(Some(triples), outline.offset);
        let after = &self.text()[outline.slice.end..];
        Some(format!("{before}{clauses} {after}"))
    }
}

/// A triple pattern's subject, predicate and object.
type Terms = [TermPattern; 3];

const SUBJECT: usize = 0;
const PREDICATE: usize = 1;
const OBJECT: usize = 2;

fn terms_of(triple: &TriplePattern) -> Terms {
    [triple.subject.clone(), triple.predicate.clone().into(), triple.object.clone()]
}

/// Whether each solution is sure to give a triple that no other gives.
///
/// A pattern of only triple patterns and filters has solutions that differ in some variable. It is
/// then enough that one triple of the template has every variable, and is valid for each solution.
fn gives_triple_for_each_solution(template: &[TriplePattern], pattern: &GraphPattern) -> bool {
    let Some(matched) = plain_triple_patterns(pattern) else { return false };
    let unknowns: HashSet<_> = matched
        .iter()
        .flatten()
        .filter(|term| !matches!(term, TermPattern::NamedNode(_) | TermPattern::Literal(_)))
        .collect();
    template.iter().map(terms_of).any(|triple| {
        let is_valid = (SUBJECT..=OBJECT).all(|at| is_always_valid(&triple[at], at, &matched));
        is_valid && unknowns.iter().all(|unknown| triple.contains(unknown))
    })
}

/// The triple patterns that every solution matches. `None` if the pattern has anything but those,
/// filters, fixed graphs and solution modifiers.
fn plain_triple_patterns(pattern: &GraphPattern) -> Option<Vec<Terms>> {
    use GraphPattern as P;
    let mut triples = Vec::new();
    let mut pending = vec![pattern];
    while let Some(pattern) = pending.pop() {
        match pattern {
            P::Bgp { patterns } => triples.extend(patterns.iter().map(terms_of)),
            P::Join { left, right } => pending.extend([&**left, right]),
            P::Graph { name: NamedNodePattern::NamedNode(_), inner }
            | P::Filter { inner, .. }
            | P::OrderBy { inner, .. }
            | P::Project { inner, .. }
            | P::Slice { inner, .. } => pending.push(inner),
            _ => return None,
        }
    }
    Some(triples)
}

/// Whether a template's `term` may stand at `position` for every solution of the `matched` triples.
fn is_always_valid(term: &TermPattern, position: usize, matched: &[Terms]) -> bool {
    match term {
        TermPattern::NamedNode(_) => true,
        TermPattern::Literal(_) => position == OBJECT,
        // What has matched at a position may stand there. A predicate may stand anywhere, and a
        // subject may be an object.
        TermPattern::Variable(_) => matched.iter().any(|triple| {
            triple[position] == *term
                || triple[PREDICATE] == *term
                || (position == OBJECT && triple[SUBJECT] == *term)
        }),
        TermPattern::BlankNode(_) | TermPattern::Triple(_) => false,
    }
}
