//! Cuts a query into fragments, and leaves the rest of its algebra to the engine.
//!
//! Going down, each part learns what the rest needs of it. Coming up, a part stays a [`Draft`] for
//! as long as its sources can answer it by themselves, and then becomes a supplier.

mod aggregates;
mod graphs;
mod joins;
mod operators;
mod paths;
mod place;
mod selections;
mod services;
mod sole;

use std::mem::take;
use std::sync::Arc;

use oxrdf::Variable;
use spargebra::algebra::GraphPattern;

use super::draft::Draft;
use super::fragment::Fragment;
use crate::cpu;
use crate::engine::Suppliers;
use crate::error::Result;
pub use place::Place;
pub use sole::is_sent_whole;

#[derive(Default)]
pub struct Divider {
    pub suppliers: Suppliers,
    made_variables: usize,
}

/// A part of the query, once it has been divided.
enum Piece {
    /// The sources can answer it, and may yet be sent more with it.
    Draft(Draft),
    /// Algebra for the engine, with suppliers for its leaves.
    Local(GraphPattern),
}

impl Divider {
    /// The pattern with a supplier in the place of each part that reads data.
    pub fn localise(&mut self, pattern: GraphPattern, place: &Place) -> Result<GraphPattern> {
        let piece = self.divide(pattern, place)?;
        Ok(self.settle(piece, place))
    }

    /// The piece as algebra for the engine. A draft becomes a fragment.
    fn settle(&mut self, piece: Piece, place: &Place) -> GraphPattern {
        match piece {
            Piece::Local(pattern) => pattern,
            Piece::Draft(draft) => {
                let fragment = Fragment::new(&place.scope, draft, &place.all_needs(), None);
                self.suppliers.add(Arc::new(fragment))
            }
        }
    }

    fn divide(&mut self, mut pattern: GraphPattern, place: &Place) -> Result<Piece> {
        use GraphPattern as P;
        cpu::check()?;
        if let Some(draft) = sole::draft(&mut pattern, place) {
            return Ok(Piece::Draft(draft));
        }
        match pattern {
            P::Bgp { .. } | P::Join { .. } | P::Filter { .. } => self.join(pattern, place),
            P::Path { subject, path, object } => self.path(subject, path, object, place),
            P::Values { variables, mut bindings } => {
                operators::respell_values(&variables, &mut bindings, place)?;
                Ok(Piece::Local(P::Values { variables, bindings }))
            }
            P::LeftJoin { .. } | P::Minus { .. } | P::Lateral { .. } => {
                self.one_sided_join(pattern, place)
            }
            P::Union { left, right } => self.union(*left, *right, place),
            P::Extend { .. } => self.extend(pattern, place),
            P::Graph { name, inner } => self.graph(name, *inner, place),
            P::Service { name, inner, silent } => self.service(name, *inner, silent, place),
            P::Group { inner, variables, aggregates } => {
                self.group(*inner, variables, aggregates, place)
            }
            P::Slice { .. }
            | P::Distinct { .. }
            | P::Reduced { .. }
            | P::Project { .. }
            | P::OrderBy { .. } => {
                self.selection(&mut pattern, place)?;
                Ok(Piece::Local(pattern))
            }
        }
    }

    /// Localises the patterns of EXISTS, which are tested on solutions with the `visible`
    /// variables.
    fn localise_exists_patterns(
        &mut self,
        patterns: Vec<&mut GraphPattern>,
        visible: &[Variable],
        place: &Place,
    ) -> Result<()> {
        for pattern in patterns {
            *pattern = self.localise(take(pattern), &place.in_exists(visible))?;
        }
        Ok(())
    }

    /// A new variable. The prefix starts with a hyphen, so no query can have that name.
    fn make_variable(&mut self, prefix: &str) -> Variable {
        self.made_variables += 1;
        Variable::new_unchecked(format!("{prefix}{}", self.made_variables))
    }
}
