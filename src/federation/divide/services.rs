//! SERVICE blocks, whose patterns run on other sources than those around them.

use std::sync::Arc;

use spargebra::algebra::GraphPattern;
use spargebra::term::NamedNodePattern;

use super::{Divider, Piece, Place};
use crate::engine::Supplier;
use crate::error::Result;
use crate::federation::fragment::Fragment;
use crate::federation::local::Nested;
use crate::federation::silent::Silent;
use crate::federation::{algebra, correlated};
use crate::sparql::walk;

impl Divider {
    pub(super) fn service(
        &mut self,
        name: NamedNodePattern,
        mut inner: GraphPattern,
        is_silent: bool,
        place: &Place,
    ) -> Result<Piece> {
        let mut inside =
            Place { scope: place.scope.service(&name, is_silent)?, graph: None, ..place.clone() };
        if !is_silent {
            return self.localise(inner, &inside).map(Piece::Local);
        }
        // A silent block is one supplier, and so cannot see the variables outside it.
        let is_outer = |variable: &_| place.outer.contains(variable);
        if correlated::reads_outside(&mut inner, &is_outer) {
            let block = |part| GraphPattern::Service {
                name: name.clone(),
                inner: Box::new(part),
                silent: true,
            };
            let pushed = correlated::push_down(inner, &is_outer, &block);
            return self
                .localise(pushed, &Place { graph: None, ..place.clone() })
                .map(Piece::Local);
        }
        inside.needs.variables.extend(inside.outer.drain());
        inside.needs.order.clear();
        let columns = walk::in_scope(&inner);
        let certain = algebra::certain_variables(&inner);
        let mut own = Self::default();
        let block: Arc<dyn Supplier> = match own.divide(inner, &inside)? {
            Piece::Draft(draft) => {
                Arc::new(Fragment::new(&inside.scope, draft, &inside.needs, None))
            }
            Piece::Local(pattern) => {
                Arc::new(Nested::new(&inside.scope, pattern, own.suppliers, columns, &certain))
            }
        };
        let context = place.scope.session.reader.context.clone();
        Ok(Piece::Local(self.suppliers.add(Arc::new(Silent::new(block, context)))))
    }
}
