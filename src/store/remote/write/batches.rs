//! Writes triples for an upload: as one document, or as updates of a bounded size.

use std::collections::HashMap;
use std::fmt::Write;

use oxrdf::{Literal, NamedNode, NamedOrBlankNode, Term, Triple};

use crate::store::remote::own_sparql;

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
    batches(triples, max_triples).iter().map(|batch| insertion(graph, batch)).collect()
}

fn insertion(graph: &NamedNode, triples: &[&Triple]) -> String {
    // Virtuoso 7.2.5 takes blank nodes in a template, but not in INSERT DATA.
    if triples.iter().all(|triple| blank_node_labels(triple).is_empty()) {
        own_sparql::insert_data(graph, triples)
    } else {
        own_sparql::insert_template(graph, triples)
    }
}

/// A label names one node only within one request, so triples that blank nodes connect stay in one
/// batch, even past `max_triples`.
fn batches(triples: &[Triple], max_triples: usize) -> Vec<Vec<&Triple>> {
    let mut components = connected_components(triples);
    let mut ordered = Vec::with_capacity(triples.len());
    for (index, triple) in triples.iter().enumerate() {
        ordered.push((components.root(index), triple));
    }
    ordered.sort_by_key(|(root, _)| *root);

    let mut batches: Vec<Vec<&Triple>> = Vec::new();
    for component in ordered.chunk_by(|(a, _), (b, _)| a == b) {
        let members = component.iter().map(|(_, triple)| *triple);
        match batches.last_mut() {
            Some(batch) if batch.len() + component.len() <= max_triples => batch.extend(members),
            _ => batches.push(members.collect()),
        }
    }
    batches
}

/// The triples' indexes, in one set wherever they share a blank node.
fn connected_components(triples: &[Triple]) -> DisjointSets {
    let mut components = DisjointSets { parents: (0..triples.len()).collect() };
    let mut first_uses = HashMap::new();
    for (index, triple) in triples.iter().enumerate() {
        for label in blank_node_labels(triple) {
            let first_use = *first_uses.entry(label).or_insert(index);
            components.join(index, first_use);
        }
    }
    components
}

fn blank_node_labels(triple: &Triple) -> Vec<&str> {
    let mut labels = match &triple.object {
        Term::BlankNode(node) => vec![node.as_str()],
        Term::Triple(inner) => blank_node_labels(inner),
        _ => Vec::new(),
    };
    if let NamedOrBlankNode::BlankNode(node) = &triple.subject {
        labels.push(node.as_str());
    }
    labels
}

/// A union-find over indexes. The root of a set is its lowest index.
struct DisjointSets {
    parents: Vec<usize>,
}

impl DisjointSets {
    fn root(&mut self, mut index: usize) -> usize {
        while self.parents[index] != index {
            let grandparent = self.parents[self.parents[index]];
            self.parents[index] = grandparent;
            index = grandparent;
        }
        index
    }

    fn join(&mut self, a: usize, b: usize) {
        let a = self.root(a);
        let b = self.root(b);
        self.parents[a.max(b)] = a.min(b);
    }
}
