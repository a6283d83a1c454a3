//! Property paths. Sequences and alternatives are joins and unions, and the rest is walked.

use std::sync::Arc;

use spargebra::algebra::{Expression, GraphPattern, PropertyPathExpression as Path};
use spargebra::term::{NamedNodePattern, TermPattern, TriplePattern};

use super::graphs::graph_names;
use super::{Divider, Piece, Place};
use crate::error::Result;
use crate::federation::algebra;
use crate::federation::path::Walk;
use crate::federation::sameness::PATH_PREFIX;

impl Divider {
    pub(super) fn path(
        &mut self,
        subject: TermPattern,
        path: Path,
        object: TermPattern,
        place: &Place,
    ) -> Result<Piece> {
        let between = |from: &TermPattern, path, to: &TermPattern| match path {
            Path::NamedNode(iri) => {
                let triple = TriplePattern {
                    subject: from.clone(),
                    predicate: iri.into(),
                    object: to.clone(),
                };
                GraphPattern::Bgp { patterns: vec![triple] }
            }
            path => GraphPattern::Path { subject: from.clone(), path, object: to.clone() },
        };
        let simpler = match path {
            Path::NamedNode(_) => between(&subject, path, &object),
            Path::Reverse(inner) => between(&object, *inner, &subject),
            Path::Sequence(first, second) => {
                let middle = self.make_variable(PATH_PREFIX).into();
                algebra::join(
                    between(&subject, *first, &middle),
                    between(&middle, *second, &object),
                )
            }
            Path::Alternative(left, right) => {
                let [left, right] =
                    [left, right].map(|path| Box::new(between(&subject, *path, &object)));
                GraphPattern::Union { left, right }
            }
            _ => return Ok(Piece::Local(self.walk(subject, path, object, place))),
        };
        self.divide(simpler, place)
    }

    fn walk(
        &mut self,
        subject: TermPattern,
        path: Path,
        object: TermPattern,
        place: &Place,
    ) -> GraphPattern {
        let mut written = GraphPattern::Path {
            subject: subject.clone(),
            path: path.clone(),
            object: object.clone(),
        };
        let names = match &place.graph {
            Some(name @ NamedNodePattern::Variable(_)) => {
                Some(graph_names(&place.scope, name.clone()))
            }
            _ => None,
        };
        let walk = Walk::new(&place.scope, [subject, object], path, place.graph.clone(), names);
        let walked = self.suppliers.add(Arc::new(walk));
        if !place.depends_on_outer(&mut written) {
            return walked;
        }
        // A value from outside EXISTS counts as a constant, and so leads to itself even if no
        // source has it. That is all that the path matches in the engine's own, empty data.
        let is_new = Expression::Not(Box::new(Expression::Exists(Box::new(walked.clone()))));
        let reflexive = GraphPattern::Filter { expr: is_new, inner: Box::new(written) };
        GraphPattern::Union { left: Box::new(walked), right: Box::new(reflexive) }
    }
}
