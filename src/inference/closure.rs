//! A dataset that inferred triples are added to.

use std::collections::BTreeSet;

use oxrdf::TermRef;
use rustc_hash::{FxHashMap, FxHashSet};

use crate::error::{Code, Result};
use crate::graph::{DEFAULT_GRAPH, Id, Quads};

/// A triple, as the ids of its subject, predicate and object.
pub type Fact = [Id; 3];

pub struct Closure {
    /// The asserted quads, and those inferred so far.
    pub quads: Quads,
    asserted: Quads,
    /// The facts that rules have derived, new or not. Most are derived many times, and this is
    /// faster to ask than an index.
    derived: FxHashSet<Fact>,
    /// For each subject of a derived fact, the graphs that its facts go into.
    graphs_by_subject: FxHashMap<Id, Box<[Id]>>,
    /// Facts with a blank node as their predicate. OWL reasons with them, but they are not RDF.
    generalized: Vec<Fact>,
    /// How many more triples it may gain.
    room: usize,
    /// Describes the first contradiction that was found.
    pub contradiction: Option<String>,
}

impl Closure {
    /// A closure of `quads` that may gain `max_inferred` triples.
    pub fn new(quads: Quads, max_inferred: usize) -> Self {
        Self {
            asserted: quads.clone(),
            quads,
            derived: FxHashSet::default(),
            graphs_by_subject: FxHashMap::default(),
            generalized: Vec::new(),
            room: max_inferred,
            contradiction: None,
        }
    }

    /// The matching facts of the union of all graphs, each once.
    pub fn matching(&self, [s, p, o]: [Option<Id>; 3]) -> impl Iterator<Item = Fact> + '_ {
        // The indexes give the quads of one triple in a row.
        let mut previous = None;
        self.quads
            .matching([s, p, o, None])
            .map(|[s, p, o, _]| [s, p, o])
            .filter(move |fact| previous.replace(*fact) != Some(*fact))
    }

    pub fn asserted(&self) -> &Quads {
        &self.asserted
    }

    pub fn has_generalized_facts(&self) -> bool {
        !self.generalized.is_empty()
    }

    pub fn was_derived(&self, fact: &Fact) -> bool {
        self.derived.contains(fact)
    }

    /// An estimate of the memory that it holds.
    pub fn bytes(&self) -> usize {
        self.quads.bytes() + 2 * size_of::<Fact>() * self.derived.capacity()
    }

    /// Puts a fact into each graph that describes its subject, or else into the default graph, and
    /// tells whether the fact is new. Fails if there is no room for it.
    pub fn add(&mut self, fact: Fact) -> Result<bool> {
        let [s, p, o] = fact;
        let predicate = self.quads.term(p);
        if !is_resource(self.quads.term(s)) || !is_resource(predicate) {
            return Ok(false);
        }
        if !self.derived.insert(fact) {
            return Ok(false);
        }
        let is_generalized = predicate.is_blank_node();
        let is_new = self.asserted.matching([Some(s), Some(p), Some(o), None]).next().is_none();
        if is_new {
            self.take_room()?;
        }
        if is_generalized {
            self.generalized.push(fact);
        }
        // A fact that some graph asserts still belongs in the subject's other graphs.
        let graphs = self.graphs_by_subject.entry(s);
        for &graph in graphs.or_insert_with(|| graphs_for(s, &self.asserted)).iter() {
            self.quads.insert_ids([s, p, o, graph]);
        }
        Ok(is_new)
    }

    fn take_room(&mut self) -> Result<()> {
        if self.room == 0 {
            let message = "the rules give more triples than a copy may gain";
            let hint = "Check the rules, or ask the operator to raise `limits.max_copy_triples`.";
            return Err(Code::TooLarge.error(message, hint));
        }
        self.room -= 1;
        Ok(())
    }

    /// The asserted and inferred quads, without the facts that are not RDF.
    pub fn finish(mut self) -> Quads {
        for [s, p, o] in self.generalized {
            for &graph in &self.graphs_by_subject[&s] {
                self.quads.remove_ids([s, p, o, graph]);
            }
        }
        self.quads
    }
}

/// Whether the term may be a subject.
pub fn is_resource(term: TermRef<'_>) -> bool {
    term.is_named_node() || term.is_blank_node()
}

/// The graphs that describe a subject, in order, or the default graph if none does.
pub fn graphs_for(subject: Id, asserted: &Quads) -> Box<[Id]> {
    let quads = asserted.matching([Some(subject), None, None, None]);
    let graphs: BTreeSet<Id> = quads.map(|[.., graph]| graph).collect();
    if graphs.is_empty() {
        return Box::new([DEFAULT_GRAPH]);
    }
    graphs.into_iter().collect()
}
