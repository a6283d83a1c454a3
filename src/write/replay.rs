//! Makes a change to a part of the data, and says what it needs to find there.

use std::cell::RefCell;
use std::collections::HashSet;
use std::sync::Arc;

use oxrdf::vocab::xsd;
use oxrdf::{GraphName, NamedNode, Quad, Term};

use crate::dataset::copy::{Footprint, Lookup, Needs, Position, Replay, Start, Transition, Walker};
use crate::engine::DeleteInsert;
use crate::error::Result;
use crate::store::{LoadedChange, Observer, Snapshot};

/// A change, and what has been found out about it beforehand.
pub struct Script {
    pub change: LoadedChange,
    /// Graphs that the store has, though the part may lack their triples.
    pub existing_graphs: Vec<NamedNode>,
    /// What it needs beside the quads that it edits and those that a WHERE reads.
    pub required: Vec<Lookup>,
}

impl Script {
    pub fn new(change: LoadedChange) -> Self {
        Self { change, existing_graphs: Vec::new(), required: Vec::new() }
    }

    pub fn into_replay(self) -> Replay {
        Arc::new(move |before, needs| self.play(before, needs))
    }

    fn play(&self, mut before: Snapshot, needs: &Needs) -> Result<Transition> {
        for graph in &self.existing_graphs {
            let id = before.quads.intern(graph.clone().into());
            before.quads.create_graph(id);
        }
        for lookup in &self.required {
            needs.require(lookup.clone());
        }
        needs.end_stage();
        let requirer = Requirer { needs, doubtful: RefCell::default() };
        let after = before.after(&self.change, &requirer)?;
        needs.end_stage();
        let mut transition = Transition::new(before, after);
        transition.doubtful = requirer.doubtful.into_inner();
        if !transition.doubtful.is_empty() {
            let changed: HashSet<_> = transition.delta.changed().filter(has_typed_value).collect();
            transition.doubtful.retain(|quad| !changed.contains(quad));
        }
        Ok(transition)
    }
}

/// Whether its object is a value that a store may spell in its own way.
fn has_typed_value(quad: &Quad) -> bool {
    let Term::Literal(literal) = &quad.object else { return false };
    literal.language().is_none() && literal.datatype() != xsd::STRING
}

struct Requirer<'a> {
    needs: &'a Needs,
    doubtful: RefCell<Vec<Quad>>,
}

impl Observer for Requirer<'_> {
    fn before_matching(&self, data: &Snapshot, operation: &DeleteInsert<'_>) {
        let needs = self.needs;
        if !needs.is_partial() {
            return;
        }
        needs.end_stage();
        let default_graph = match operation.using.map(|using| using.default.as_slice()) {
            Some([graph]) => Some(graph.clone().into()),
            None if !data.union_default_graph => Some(GraphName::DefaultGraph),
            _ => None,
        };
        let mut footprint = Footprint::default();
        let place = footprint.add_place();
        footprint.add_pattern(operation.pattern, &Start { default_graph, ..Start::at(place) });
        footprint.require([Position::any_node(place)], &Walker::new([data.quads.clone()], needs));
        needs.end_stage();
    }

    fn before_editing(&self, quad: &Quad) {
        self.needs.require_quad(quad);
        if self.needs.is_partial() && has_typed_value(quad) {
            self.doubtful.borrow_mut().push(quad.clone());
        }
    }
}
