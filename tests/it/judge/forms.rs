//! The query forms, and DELETE/INSERT.

use std::cell::Cell;
use std::collections::BTreeSet;

use oxrdf::Variable;
use spargebra::algebra::{GraphPattern, QueryDataset};
use spargebra::term::{GraphNamePattern, QuadPattern, TriplePattern};
use spargebra::{GraphUpdateOperation, Query, Update};

use super::order::{is_settled, window};
use super::patterns::Place;
use super::store::Triple;
use super::{Context, Name, Quad, Ranked, Solution, Store, Undecided, Value, Verdict};

/// The variables under which a triple of a CONSTRUCT is a solution.
pub const TRIPLE_COLUMNS: [&str; 3] = ["subject", "predicate", "object"];

/// What a right answer is made of. That of an ASK is one empty solution for true, and else none.
pub struct Answer {
    pub count: usize,
    /// In one of the right orders. There are more than `count` where a LIMIT or OFFSET may choose.
    pub candidates: Vec<Ranked>,
}

impl Answer {
    fn unordered(solutions: impl Iterator<Item = Solution>) -> Self {
        let candidates: Vec<_> =
            solutions.map(|solution| Ranked { solution, keys: Vec::new() }).collect();
        Self { count: candidates.len(), candidates }
    }
}

pub fn answer(store: &Store, query: &Query) -> Verdict<Answer> {
    let sequence = |pattern| sequence(store, query.dataset(), pattern);
    match query {
        Query::Select { pattern: GraphPattern::Slice { inner, start, length }, .. } => {
            let mut candidates = sequence(inner)?;
            let window = window(candidates.len(), *start, *length);
            let count = window.len();
            if is_settled(&candidates, &window) {
                candidates = candidates[window].to_vec();
            }
            Ok(Answer { count, candidates })
        }
        Query::Select { pattern, .. } => {
            let candidates = sequence(pattern)?;
            Ok(Answer { count: candidates.len(), candidates })
        }
        Query::Ask { pattern, .. } => {
            Ok(Answer::unordered(sequence(pattern)?.iter().take(1).map(|_| Solution::default())))
        }
        Query::Construct { template, pattern, .. } => {
            let solutions = sequence(pattern)?;
            let mut triples = BTreeSet::new();
            for places in template.iter().map(Place::of_triple) {
                triples
                    .extend(solutions.iter().filter_map(|row| instantiate(places, &row.solution)));
            }
            let names = TRIPLE_COLUMNS.map(|name| Name::of(&Variable::new_unchecked(name)));
            let solution = |triple: Triple| names.into_iter().zip(triple).collect();
            Ok(Answer::unordered(triples.into_iter().map(solution)))
        }
        Query::Describe { .. } => Err(Undecided::Open),
    }
}

/// The store after an update.
pub fn apply(store: &Store, update: &Update) -> Verdict<Store> {
    let mut store = store.clone();
    for operation in &update.operations {
        let graph_names = store.graph_names();
        let (removed, added) = changes(&store, operation)?;
        store.quads.retain(|quad| !removed.contains(quad));
        store.quads.extend(added);
        // A store may keep an empty graph or drop it.
        if !store.graph_names().is_superset(&graph_names) {
            return Err(Undecided::Open);
        }
    }
    Ok(store)
}

/// The quads to remove, and those to add after that.
fn changes(
    store: &Store,
    operation: &GraphUpdateOperation,
) -> Verdict<(BTreeSet<Quad>, BTreeSet<Quad>)> {
    let GraphUpdateOperation::DeleteInsert { delete, insert, using, pattern } = operation else {
        panic!("the judge does not know {operation}");
    };
    let solutions = sequence(store, using.as_ref(), pattern)?;
    let delete = delete.iter().cloned().map(|quad| QuadPattern {
        subject: quad.subject.into(),
        predicate: quad.predicate,
        object: quad.object.into(),
        graph_name: quad.graph_name,
    });
    Ok((quads(delete, &solutions)?, quads(insert.iter().cloned(), &solutions)?))
}

fn sequence(
    store: &Store,
    clauses: Option<&QueryDataset>,
    pattern: &GraphPattern,
) -> Verdict<Vec<Ranked>> {
    let dataset = &store.dataset(clauses)?;
    let outer = &Solution::default();
    Context { dataset, graph: &dataset.default, outer, steps: &Cell::new(0) }.sequence(pattern)
}

fn quads(
    template: impl Iterator<Item = QuadPattern>,
    solutions: &[Ranked],
) -> Verdict<BTreeSet<Quad>> {
    let mut quads = BTreeSet::new();
    for QuadPattern { subject, predicate, object, graph_name } in template {
        let places = Place::of_triple(&TriplePattern { subject, predicate, object });
        for Ranked { solution, .. } in solutions {
            let graph = match &graph_name {
                GraphNamePattern::DefaultGraph => None,
                GraphNamePattern::NamedNode(iri) => Some(Value::of(iri.clone())),
                GraphNamePattern::Variable(variable) => match solution.get(Name::of(variable)) {
                    Some(name) if name.term().is_named_node() => Some(name),
                    Some(name) if name.term().is_blank_node() => return Err(Undecided::Open),
                    _ => continue,
                },
            };
            quads.extend(instantiate(places, solution).map(|triple| (graph, triple)));
        }
    }
    Ok(quads)
}

/// `None` if a variable is unbound, or the triple would not be RDF.
fn instantiate(places: [Place; 3], solution: &Solution) -> Option<Triple> {
    let [subject, predicate, object] = places.map(|place| place.value(solution));
    let subject = subject.filter(|subject| !subject.term().is_literal())?;
    let predicate = predicate.filter(|predicate| predicate.term().is_named_node())?;
    Some([subject, predicate, object?])
}
