//! GRAPH. It is written into each leaf, since a graph may be spread over several sources.

use std::collections::HashSet;
use std::sync::Arc;

use oxrdf::NamedNode;
use spargebra::algebra::GraphPattern;
use spargebra::term::NamedNodePattern;

use super::joins::is_basic;
use super::{Divider, Piece, Place};
use crate::engine::{GRAPH_COLUMN, Supplier, Suppliers};
use crate::error::Result;
use crate::federation::algebra;
use crate::federation::draft::Draft;
use crate::federation::fragment::{Fragment, Needs};
use crate::federation::leaf::Leaf;
use crate::federation::local::Nested;
use crate::federation::scope::Scope;

impl Divider {
    pub(super) fn graph(
        &mut self,
        name: NamedNodePattern,
        inner: GraphPattern,
        place: &Place,
    ) -> Result<Piece> {
        if is_basic(&inner) {
            return self.join(GraphPattern::Graph { name, inner: Box::new(inner) }, place);
        }
        let mut inner_place = place.clone();
        if let NamedNodePattern::Variable(variable) = name {
            inner_place.graph = Some(GRAPH_COLUMN.into_owned().into());
            inner_place.needs.variables.insert(variable.clone());
            inner_place.needs.order.clear();
            let inner = self.localise(inner, &inner_place)?;
            let names = graph_names(&place.scope, GRAPH_COLUMN.into_owned().into());
            return Ok(Piece::Local(self.suppliers.add_graph(names, variable, inner)));
        }
        inner_place.graph = Some(name.clone());
        if algebra::always_reads(&inner) {
            return self.divide(inner, &inner_place);
        }
        let inner = self.localise(inner, &inner_place)?;
        let existence = self.suppliers.add(graph_names(&place.scope, name));
        Ok(Piece::Local(algebra::join(inner, existence)))
    }
}

/// Each named graph once or, for a constant, one empty row if that graph exists.
pub fn graph_names(scope: &Arc<Scope>, name: NamedNodePattern) -> Arc<dyn Supplier> {
    let column = GRAPH_COLUMN.into_owned();
    let mut suppliers = Suppliers::default();
    let names = match scope.from.as_ref().and_then(|from| from.named.as_ref()) {
        Some(listed) => {
            let is_wanted = |graph: &&NamedNode| match &name {
                NamedNodePattern::NamedNode(own) => own == *graph,
                NamedNodePattern::Variable(_) => true,
            };
            let rows =
                listed.iter().filter(is_wanted).map(|graph| vec![Some(graph.clone().into())]);
            GraphPattern::Values { variables: vec![column.clone()], bindings: rows.collect() }
        }
        None => {
            let needs = Needs {
                variables: HashSet::from([column.clone()]),
                is_set: true,
                ..Needs::default()
            };
            let draft = Draft::of_leaf(scope, Leaf::step(None, Some(name.clone())));
            suppliers.add(Arc::new(Fragment::new(scope, draft, &needs, None)))
        }
    };
    let variables =
        if let NamedNodePattern::Variable(_) = name { vec![column] } else { Vec::new() };
    let projected = GraphPattern::Project { inner: Box::new(names), variables: variables.clone() };
    let distinct = GraphPattern::Distinct { inner: Box::new(projected) };
    let certain = variables.iter().cloned().collect();
    Arc::new(Nested::new(scope, distinct, suppliers, variables, &certain))
}
