//! Chooses where to begin in a join, so that little is read.

use oxrdf::Term;
use oxrdf::vocab::rdf;
use spargebra::algebra::{GraphPattern, PropertyPathExpression as Path};
use spargebra::term::{TermPattern, TriplePattern};

use super::tracer::{Context, Tracer};
use crate::sparql::walk;

/// One of the patterns that a join consists of.
pub enum Operand<'a> {
    /// A subject and an object, and the path between them.
    Edge([&'a TermPattern; 2], Path),
    Other(&'a GraphPattern),
}

/// What a pattern's matches can be found from. The earlier ones tend to give fewer.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Anchor {
    /// It reads no triple.
    Nothing,
    KnownSubject,
    KnownObject,
    ConstantSubject,
    ConstantObject,
    Class,
    Predicate,
    Everything,
}

impl Tracer<'_> {
    pub fn operands_of<'p>(&self, pattern: &'p GraphPattern) -> Vec<Operand<'p>> {
        match pattern {
            GraphPattern::Bgp { patterns } => {
                patterns.iter().map(|triple| self.edge_of(triple)).collect()
            }
            GraphPattern::Path { subject, path, object } => {
                vec![Operand::Edge([subject, object], path.clone())]
            }
            GraphPattern::Join { left, right } => {
                let mut operands = self.operands_of(left);
                operands.extend(self.operands_of(right));
                operands
            }
            other => vec![Operand::Other(other)],
        }
    }

    fn edge_of<'p>(&self, triple: &'p TriplePattern) -> Operand<'p> {
        let path = match self.constant(&triple.predicate.clone().into()) {
            Some(Term::NamedNode(iri)) => Path::NamedNode(iri),
            _ => Path::NegatedPropertySet(Vec::new()),
        };
        Operand::Edge([&triple.subject, &triple.object], path)
    }

    /// The index of the operand to trace next. `None` if there are none.
    pub fn best_anchored(&self, operands: &[Operand<'_>], context: &Context) -> Option<usize> {
        (0..operands.len()).min_by_key(|index| self.anchor_of(&operands[*index], context))
    }

    pub fn starts_at_object(
        &self,
        ends: [&TermPattern; 2],
        path: &Path,
        context: &Context,
    ) -> bool {
        let anchor = self.anchor_of_edge(ends, path, context);
        matches!(anchor, Anchor::KnownObject | Anchor::ConstantObject | Anchor::Class)
    }

    fn anchor_of(&self, operand: &Operand<'_>, context: &Context) -> Anchor {
        match operand {
            Operand::Edge(ends, path) => self.anchor_of_edge(*ends, path, context),
            Operand::Other(pattern) => self.anchor_of_pattern(pattern, context),
        }
    }

    fn anchor_of_edge(
        &self,
        [subject, object]: [&TermPattern; 2],
        path: &Path,
        context: &Context,
    ) -> Anchor {
        let is_known = |term: &TermPattern| {
            self.prebound(term).is_some()
                || (context.contains_key(term) && self.constant(term).is_none())
        };
        let is_type = matches!(path, Path::NamedNode(iri) if *iri == rdf::TYPE);
        if is_known(subject) {
            Anchor::KnownSubject
        } else if is_known(object) && !is_type {
            Anchor::KnownObject
        } else if self.is_fixed(subject) {
            Anchor::ConstantSubject
        } else if is_known(object) || self.is_fixed(object) {
            if is_type { Anchor::Class } else { Anchor::ConstantObject }
        } else if matches!(path, Path::NegatedPropertySet(_)) {
            Anchor::Everything
        } else {
            Anchor::Predicate
        }
    }

    fn anchor_of_pattern(&self, pattern: &GraphPattern, context: &Context) -> Anchor {
        use GraphPattern as P;
        match pattern {
            P::Bgp { .. } | P::Path { .. } | P::Join { .. } => {
                let operands = self.operands_of(pattern);
                let anchors = operands.iter().map(|operand| self.anchor_of(operand, context));
                anchors.min().unwrap_or(Anchor::Nothing)
            }
            P::Union { left, right } => {
                self.anchor_of_pattern(left, context).max(self.anchor_of_pattern(right, context))
            }
            _ => match walk::main_child(pattern) {
                Some(child) => self.anchor_of_pattern(child, context),
                None => Anchor::Nothing,
            },
        }
    }
}
