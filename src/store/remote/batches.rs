//! Writes triples as updates, for stores without the Graph Store Protocol.

use std::collections::HashMap;
use std::fmt::Write;

use oxrdf::{Literal, NamedNode, NamedOrBlankNode, Term, Triple};

/// Updates that insert the triples, about `size` at a time. A label names one node only within one
/// request, so triples that blank nodes connect stay together.
pub fn insertions(graph: &NamedNode, triples: &[Triple], size: usize) -> Vec<String> {
    let mut groups = Groups((0..triples.len()).collect());
    let mut first_use = HashMap::new();
    for (index, triple) in triples.iter().enumerate() {
        for label in labels(triple) {
            groups.join(index, *first_use.entry(label).or_insert(index));
        }
    }
    let mut ordered: Vec<_> =
        (0..triples.len()).map(|index| (groups.root(index), &triples[index])).collect();
    ordered.sort_by_key(|(group, _)| *group);

    let mut batches: Vec<Vec<&Triple>> = Vec::new();
    for group in ordered.chunk_by(|a, b| a.0 == b.0) {
        let members = group.iter().map(|(_, triple)| *triple);
        match batches.last_mut().filter(|batch| batch.len() + group.len() <= size) {
            Some(batch) => batch.extend(members),
            None => batches.push(members.collect()),
        }
    }
    let update = |batch: Vec<&Triple>| {
        let data = format!("{{ GRAPH {graph} {{\n{}}} }}", turtle(batch.iter().copied(), None));
        // Virtuoso 7.2.5 takes blank nodes in a template, but not in INSERT DATA.
        if batch.iter().any(|triple| !labels(triple).is_empty()) {
            format!("INSERT {data} WHERE {{}}")
        } else {
            format!("INSERT DATA {data}")
        }
    };
    batches.into_iter().map(update).collect()
}

/// N-Triples, but for the literals that `respell` writes in Turtle.
pub fn turtle<'a>(
    triples: impl IntoIterator<Item = &'a Triple>,
    respell: Option<fn(&Literal) -> Option<String>>,
) -> String {
    let mut text = String::new();
    for triple in triples {
        if let Term::Literal(literal) = &triple.object
            && let Some(object) = respell.and_then(|respell| respell(literal))
        {
            _ = writeln!(text, "{} {} {object} .", triple.subject, triple.predicate);
        } else {
            _ = writeln!(text, "{triple} .");
        }
    }
    text
}

fn labels(triple: &Triple) -> Vec<&str> {
    let mut labels = match &triple.object {
        Term::BlankNode(node) => vec![node.as_str()],
        Term::Triple(inner) => labels(inner),
        _ => Vec::new(),
    };
    if let NamedOrBlankNode::BlankNode(node) = &triple.subject {
        labels.push(node.as_str());
    }
    labels
}

/// Disjoint sets of indexes.
struct Groups(Vec<usize>);

impl Groups {
    fn root(&mut self, mut index: usize) -> usize {
        while self.0[index] != index {
            self.0[index] = self.0[self.0[index]];
            index = self.0[index];
        }
        index
    }

    fn join(&mut self, a: usize, b: usize) {
        let (a, b) = (self.root(a), self.root(b));
        self.0[a.max(b)] = a.min(b);
    }
}
