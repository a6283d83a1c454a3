//! The engine's plans and their costs. Its answers are judged in `tests/it/`.

mod effort;
mod plans;
mod stopping;

use futures_util::{FutureExt, TryStreamExt};
use oxrdf::{Literal, NamedNode, Term, Triple};
use spargebra::{Query, SparqlParser};

use super::operators::Run;
use super::planner::Goal;
use super::prepared::{Clause, Prepared};
use super::slot::Slots;
use super::{Data, Evaluation, Merge};
use crate::graph::Quads;

const NAMESPACE: &str = "https://example.org/";

fn iri(name: &str) -> NamedNode {
    NamedNode::new_unchecked(format!("{NAMESPACE}{name}"))
}

/// Rooms on floors of ten, in one building. Each room has an area, and every other one has a fan.
fn building(rooms: i64) -> Quads {
    let mut triples = Vec::new();
    let mut add = |subject: &str, predicate: &str, object: Term| {
        triples.push(Triple::new(iri(subject), iri(predicate), object));
    };
    for number in 0..rooms {
        let room = format!("room{number}");
        let floor = format!("floor{}", number / 10);
        add(&room, "kind", iri("Room").into());
        add(&room, "area", Literal::from(number * 37 % rooms).into());
        add(&room, "within", iri(&floor).into());
        add(&floor, "kind", iri("Floor").into());
        add(&floor, "within", iri("building").into());
        if number % 2 == 0 {
            let fan = format!("fan{number}");
            add(&fan, "kind", iri("Fan").into());
            add(&fan, "in", iri(&room).into());
            add(&fan, "serves", Literal::from(number as f64).into());
        }
    }
    triples.into_iter().collect()
}

fn parse(query: &str) -> Query {
    SparqlParser::new().with_prefix("", NAMESPACE).unwrap().parse_query(query).unwrap()
}

fn data(quads: &Quads) -> Data<'_> {
    Data { quads, default_graph: Merge::AllBut(Vec::new()) }
}

fn evaluation<'a>(quads: &'a Quads, query: &str) -> Evaluation<'a> {
    Evaluation::new(data(quads), &parse(query), &[""; 0], &[]).unwrap()
}

/// The rows of a SELECT or an ASK, and the steps that they take.
fn rows_and_steps(quads: &Quads, query: &str) -> (usize, u64) {
    let query = parse(query);
    let (pattern, wanted) = match &query {
        Query::Select { pattern, .. } => (pattern, None),
        Query::Ask { pattern, .. } => (pattern, Some(Slots::new())),
        _ => panic!("{query} has no rows"),
    };
    let (prepared, ()) = Prepared::new(data(quads), Clause::of(pattern), |_| Ok(())).unwrap();
    let plan = prepared.plan(&Goal { wanted: wanted.clone(), ..Goal::default() }).unwrap();
    let run = Run::new(&plan, &prepared.dataset);
    let mut batches = run.rows();
    let mut rows = 0;
    while let Some(batch) = batches.try_next().now_or_never().unwrap().unwrap() {
        rows += batch.len();
        if wanted.is_some() {
            break;
        }
    }
    (rows, run.work().steps())
}
