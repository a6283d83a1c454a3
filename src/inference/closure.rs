//! A dataset that inferred triples are added to.

use rustc_hash::{FxHashMap, FxHashSet};

use crate::error::{Code, Result};
use crate::graph::{DEFAULT_GRAPH, Id, Quads};

pub type Fact = [Id; 3];

pub struct Closure {
    pub quads: Quads,
    asserted: Quads,
    /// Facts that rules gave, new or not. Most are given many times, and this is faster to ask
    /// than an index.
    given: FxHashSet<Fact>,
    /// The graphs that describe a subject.
    homes: FxHashMap<Id, Box<[Id]>>,
    /// Facts with a blank node as their predicate. OWL reasons with them, but they are not RDF.
    unwritable: Vec<Fact>,
    room: usize,
    pub contradiction: Option<String>,
}

impl Closure {
    /// It may gain `room` triples.
    pub fn new(quads: Quads, room: usize) -> Self {
        Self {
            asserted: quads.clone(),
            quads,
            given: FxHashSet::default(),
            homes: FxHashMap::default(),
            unwritable: Vec::new(),
            room,
            contradiction: None,
        }
    }

    /// The matching facts of the union of all graphs, each once.
    pub fn matching(&self, [s, p, o]: [Option<Id>; 3]) -> impl Iterator<Item = Fact> + '_ {
        let mut previous = None;
        self.quads
            .matching([s, p, o, None])
            .map(|[s, p, o, _]| [s, p, o])
            .filter(move |fact| previous.replace(*fact) != Some(*fact))
    }

    pub fn was_given(&self, fact: &Fact) -> bool {
        self.given.contains(fact)
    }

    /// Puts a fact into each graph that describes its subject, or else into the default graph.
    /// Tells whether it is new.
    pub fn add(&mut self, fact @ [s, p, o]: Fact) -> Result<bool> {
        let (subject, predicate) = (self.quads.term(s), self.quads.term(p));
        let is_resource = |term: &oxrdf::Term| term.is_named_node() || term.is_blank_node();
        if !is_resource(subject) || !is_resource(predicate) || !self.given.insert(fact) {
            return Ok(false);
        }
        // One that some graph asserts still belongs in the subject's other graphs.
        let is_new = self.asserted.matching([Some(s), Some(p), Some(o), None]).next().is_none();
        self.room = self.room.checked_sub(is_new.into()).ok_or_else(|| {
            Code::TooLarge.error(
                "the rules give more triples than a copy may gain",
                "Check the rules, or ask the operator to raise `limits.max_copy_triples`.",
            )
        })?;
        self.unwritable.extend(predicate.is_blank_node().then_some(fact));
        let homes = self.homes.entry(s).or_insert_with(|| {
            let graphs: FxHashSet<_> =
                self.asserted.matching([Some(s), None, None, None]).map(|ids| ids[3]).collect();
            if graphs.is_empty() { [DEFAULT_GRAPH].into() } else { graphs.into_iter().collect() }
        });
        homes.iter().for_each(|graph| _ = self.quads.insert_ids([s, p, o, *graph]));
        Ok(is_new)
    }

    pub fn finish(mut self) -> Quads {
        for [s, p, o] in self.unwritable {
            self.homes[&s].iter().for_each(|graph| self.quads.remove_ids([s, p, o, *graph]));
        }
        self.quads
    }
}
