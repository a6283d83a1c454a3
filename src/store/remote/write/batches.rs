//! Writes triples for an upload: as one document, or as updates of a bounded size.

use std::fmt::Write;

use oxrdf::{Literal, NamedNode, Term, Triple};

use crate::rdf::{blank_nodes, molecules};
use crate::store::remote::own_sparql;

/// Virtuoso compiles an INSERT of 2,000 triples, and not one of 10,000.
pub const MAX_BATCH_TRIPLES: usize = 1_000;

/// N-Triples, but for the literals that `respell` writes in Turtle.
pub fn turtle(triples: &[Triple], respell: Option<fn(&Literal) -> Option<String>>) -> String {
    let mut text = String::new();
    for triple in triples {
        let written = if let Some(respell) = respell
            && let Term::Literal(literal) = &triple.object
            && let Some(object) = respell(literal)
        {
            writeln!(text, "{} {} {object} .", triple.subject, triple.predicate)
        } else {
            writeln!(text, "{triple} .")
        };
        written.expect("a string takes any text");
    }
    text
}

/// Updates that insert the triples, `max_triples` at a time where blank nodes allow it.
pub fn insertions(graph: &NamedNode, triples: &[Triple], max_triples: usize) -> Vec<String> {
    let molecules = molecules(&Vec::from_iter(triples), |triple| blank_nodes(triple.as_ref()));
    batches(molecules, max_triples).iter().map(|batch| insertion(graph, batch)).collect()
}

fn insertion(graph: &NamedNode, triples: &[&Triple]) -> String {
    // Virtuoso 7.2.5 takes blank nodes in a template, but not in INSERT DATA.
    if triples.iter().all(|triple| blank_nodes(triple.as_ref()).is_empty()) {
        own_sparql::insert_data(graph, triples)
    } else {
        own_sparql::insert_template(graph, triples)
    }
}

/// Joins whole molecules into batches of up to `max_len` statements, or of one molecule. A label
/// names one node only within one operation.
pub fn batches<T>(molecules: Vec<Vec<T>>, max_len: usize) -> Vec<Vec<T>> {
    let mut batches: Vec<Vec<T>> = Vec::new();
    for molecule in molecules {
        match batches.last_mut() {
            Some(batch) if batch.len() + molecule.len() <= max_len => batch.extend(molecule),
            _ => batches.push(molecule),
        }
    }
    batches
}
