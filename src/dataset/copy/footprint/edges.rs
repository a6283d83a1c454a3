//! The footprint of one triple pattern or path.

use spargebra::algebra::PropertyPathExpression as Path;
use spargebra::term::TermPattern;

use super::Place;
use super::tracer::{Context, Known, Tracer};
use crate::dataset::copy::lookup::Step;
use crate::sparql::walk::{may_be_empty, predicates};

impl Tracer<'_> {
    /// `ends` are the subject and the object.
    pub fn trace_edge(
        &mut self,
        ends: [&TermPattern; 2],
        path: &Path,
        context: &Context,
    ) -> Context {
        let is_inverse = self.starts_at_object(ends, path, context);
        let [near, far] = Step { predicate: None, is_inverse }.ends(ends[0], ends[1]);
        let is_fixed = self.is_fixed(near) || self.is_fixed(far);
        let near_place = match self.known(near, context) {
            Some(Known { place, matched_in }) => {
                if may_be_empty(path) && !is_fixed && matched_in.as_ref() != Some(&self.graph) {
                    // An empty path leads only from a node that is in the graph.
                    self.footprint.add_step(place, Step::ANY);
                    self.footprint.add_step(place, Step::ANY.reversed());
                }
                place
            }
            None => return self.trace_unanchored(ends, path),
        };
        let far_place = self.footprint.add_directed_path(near_place, path, is_inverse);
        let is_matched = !may_be_empty(path) || !is_fixed;
        let mut bound = self.binding([near, far], [near_place, far_place], is_matched);
        if let Some(earlier) = context.get(far)
            && let Some(known) = bound.get_mut(far)
        {
            known.place = earlier.place;
        }
        bound
    }

    fn trace_unanchored(&mut self, ends: [&TermPattern; 2], path: &Path) -> Context {
        if let Path::NamedNode(iri) = path {
            let step = Step::along(iri.clone());
            let places = [self.scan(step.reversed()), self.scan(step)];
            return self.binding(ends, places, true);
        }
        let predicates = if may_be_empty(path) { vec![None] } else { predicates(path) };
        let nodes = self.footprint.add_place();
        for predicate in predicates {
            let step = Step { predicate: predicate.cloned(), is_inverse: false };
            for end in [self.scan(step.reversed()), self.scan(step)] {
                self.footprint.include(end, nodes);
            }
        }
        self.binding(ends, [nodes; 2], true)
    }

    /// The context in which the variables among the `ends` have these places.
    fn binding(&self, ends: [&TermPattern; 2], places: [Place; 2], is_matched: bool) -> Context {
        let mut bound = Context::new();
        for (end, place) in ends.into_iter().zip(places) {
            if matches!(end, TermPattern::Variable(_) | TermPattern::BlankNode(_)) {
                let matched_in = if is_matched { Some(self.graph.clone()) } else { None };
                bound.insert(end.clone(), Known { place, matched_in });
            }
        }
        bound
    }
}
