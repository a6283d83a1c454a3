//! Quads, and the RDF dataset that a request sees of them.

use std::collections::{BTreeMap, BTreeSet};

use rustc_hash::FxHashMap;
use spargebra::algebra::QueryDataset;

use super::{Undecided, Value, Verdict};

pub type Triple = [Value; 3];

/// A triple and the name of its graph, which is `None` for the default graph.
pub type Quad = (Option<Value>, Triple);

#[derive(Clone)]
pub struct Store {
    pub quads: BTreeSet<Quad>,
    pub union_default_graph: bool,
}

pub struct Dataset {
    pub default: Graph,
    pub named: BTreeMap<Value, Graph>,
}

pub struct Graph {
    triples: Vec<Triple>,
    /// The triples that have a term as their subject, as their predicate and as their object.
    by_place: [FxHashMap<Value, Vec<Triple>>; 3],
}

impl Store {
    pub fn graph_names(&self) -> BTreeSet<Value> {
        self.quads.iter().filter_map(|(graph, _)| *graph).collect()
    }

    /// The dataset of a request with these FROM or USING clauses.
    pub(super) fn dataset(&self, clauses: Option<&QueryDataset>) -> Verdict<Dataset> {
        let values = |names: &[_]| -> BTreeSet<Value> {
            names.iter().cloned().map(|name: oxrdf::NamedNode| Value::of(name)).collect()
        };
        let default = match clauses {
            Some(clauses) => {
                let merged = values(&clauses.default);
                self.graph(|name| name.is_some_and(|name| merged.contains(&name)))
            }
            None => self.graph(|name| name.is_none() || self.union_default_graph),
        };
        let mut names = self.graph_names();
        if let Some(listed) = clauses.and_then(|clauses| clauses.named.as_deref()) {
            // A graph that the store lacks may be taken as empty or as absent.
            if !values(listed).is_subset(&names) {
                return Err(Undecided::Open);
            }
            names = values(listed);
        }
        let named = names.into_iter().map(|name| (name, self.graph(|graph| graph == Some(name))));
        Ok(Dataset { default, named: named.collect() })
    }

    /// The union of some graphs.
    fn graph(&self, includes: impl Fn(Option<Value>) -> bool) -> Graph {
        let quads = self.quads.iter().filter(|(graph, _)| includes(*graph));
        let mut triples: Vec<_> = quads.map(|(_, triple)| *triple).collect();
        triples.sort();
        triples.dedup();
        let mut by_place: [FxHashMap<_, Vec<_>>; 3] = Default::default();
        for triple in &triples {
            for (index, term) in by_place.iter_mut().zip(triple) {
                index.entry(*term).or_default().push(*triple);
            }
        }
        Graph { triples, by_place }
    }

    /// The quads in TriG, one to a line.
    pub fn trig(&self) -> String {
        let line = |(graph, [subject, predicate, object]): &Quad| match graph {
            Some(graph) => format!("GRAPH {graph} {{ {subject} {predicate} {object} }}\n"),
            None => format!("{subject} {predicate} {object} .\n"),
        };
        self.quads.iter().map(line).collect()
    }
}

impl Graph {
    /// The triples that have each term that is given.
    pub fn matching(&self, pattern: [Option<Value>; 3]) -> Vec<Triple> {
        let mut candidates = &self.triples;
        for (index, term) in self.by_place.iter().zip(pattern) {
            let Some(term) = term else { continue };
            let Some(triples) = index.get(&term) else { return Vec::new() };
            if triples.len() < candidates.len() {
                candidates = triples;
            }
        }
        let mut matches = candidates.clone();
        for (place, term) in pattern.into_iter().enumerate() {
            if let Some(term) = term {
                matches.retain(|triple| triple[place] == term);
            }
        }
        matches
    }

    /// Every subject and object.
    pub fn nodes(&self) -> BTreeSet<Value> {
        let [subjects, _, objects] = &self.by_place;
        subjects.keys().chain(objects.keys()).copied().collect()
    }
}
