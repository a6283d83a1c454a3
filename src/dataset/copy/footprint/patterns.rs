//! The footprint of a graph pattern.
//!
//! Each pattern is traced in a context: places that have all the values of some variables that
//! matter. On any data that has what the footprint reads, the solutions that agree with the context
//! are those of the whole dataset. A pattern gives the places of the variables that it always
//! binds.

use oxrdf::{Term, Variable};
use spargebra::algebra::{Expression, GraphPattern};
use spargebra::term::TermPattern;

use super::Footprint;
use super::anchors::Operand;
use super::tracer::{Context, Known, Start, Tracer};
use crate::dataset::copy::lookup::Step;
use crate::sparql::walk;

impl Footprint {
    /// It needs a deep stack.
    pub fn add_pattern(&mut self, pattern: &GraphPattern, start: &Start<'_>) {
        let mut context = Context::new();
        if let Some(variable) = start.wanted {
            context.insert(variable.clone().into(), Known::at(start.place));
        }
        Tracer { footprint: self, start, graph: None }.trace(&mut pattern.clone(), &context);
    }
}

impl Tracer<'_> {
    fn trace(&mut self, pattern: &mut GraphPattern, context: &Context) -> Context {
        use GraphPattern as P;
        let mut bound = self.trace_children(pattern, context);
        let mut in_scope = bound.clone();
        if let P::LeftJoin { right, .. } | P::Minus { right, .. } | P::Lateral { right, .. } =
            pattern
        {
            // The outer context does not hold here: a match that disagrees with it still decides
            // what becomes of the left solution.
            in_scope = self.trace(right, &bound);
            in_scope.extend(bound.clone());
        }
        for expression in walk::expressions(pattern) {
            self.trace_expression(expression, &in_scope);
        }
        match pattern {
            P::Project { variables, .. } | P::Group { variables, .. } => {
                bound = restricted(&bound, variables);
            }
            P::Extend { variable, expression, .. } => {
                let value = match expression {
                    Expression::NamedNode(iri) => self.known(&iri.clone().into(), &bound),
                    Expression::Variable(other) => self.known(&other.clone().into(), &bound),
                    _ => None,
                };
                bound.extend(value.map(|value| (variable.clone().into(), value)));
            }
            _ => {}
        }
        bound
    }

    /// Traces the children that each solution comes from.
    fn trace_children(&mut self, pattern: &mut GraphPattern, context: &Context) -> Context {
        use GraphPattern as P;
        match pattern {
            P::Bgp { .. } | P::Path { .. } | P::Join { .. } => self.trace_join(pattern, context),
            P::Project { inner, variables } | P::Group { inner, variables, .. } => {
                self.trace(inner, &restricted(context, variables))
            }
            P::Slice { inner, .. } => self.trace(inner, &Context::new()),
            P::Union { left, right } => {
                let left = self.trace(left, context);
                let right = self.trace(right, context);
                let mut bound = Context::new();
                for (variable, known) in left {
                    let Some(other) = right.get(&variable) else { continue };
                    let place = self.footprint.add_union([known.place, other.place]);
                    let mut union = Known::at(place);
                    if known.matched_in == other.matched_in {
                        union.matched_in = known.matched_in;
                    }
                    bound.insert(variable, union);
                }
                bound
            }
            P::Graph { name, inner } => {
                let outer = self.graph.replace(name.clone());
                if !walk::always_matches_a_triple(inner) {
                    // Its solutions depend on which graphs there are.
                    self.scan(Step::ANY);
                }
                let bound = self.trace(inner, context);
                self.graph = outer;
                bound
            }
            P::Values { variables, bindings } => {
                let mut bound = Context::new();
                for (column, variable) in variables.iter().enumerate() {
                    let values = bindings.iter().map(|row| row[column].clone().map(Term::from));
                    let Some(values) = values.collect() else { continue };
                    bound.insert(variable.clone().into(), Known::at(self.jump(values)));
                }
                bound
            }
            P::Service { .. } => Context::new(),
            // The rest pass on the solutions of their first child. `trace` sees to a second one.
            _ => match walk::children(pattern).into_iter().next() {
                Some(child) => self.trace(child, context),
                None => Context::new(),
            },
        }
    }

    fn trace_expression(&mut self, expression: &mut Expression, context: &Context) {
        if let Expression::Exists(pattern) = expression {
            self.trace(pattern, context);
        }
        for operand in walk::operands(expression) {
            self.trace_expression(operand, context);
        }
    }

    /// Traces the operands of a join, each time the one that is best anchored by those before.
    fn trace_join(&mut self, join: &GraphPattern, outer: &Context) -> Context {
        let mut operands = self.operands_of(join);
        let mut context = outer.clone();
        let mut bound = Context::new();
        while let Some(next) = self.best_anchored(&operands, &context) {
            let found = match operands.remove(next) {
                Operand::Edge(ends, path) => self.trace_edge(ends, &path, &context),
                Operand::Other(pattern) => self.trace(&mut pattern.clone(), &context),
            };
            context.extend(found.clone());
            bound.extend(found);
        }
        bound
    }
}

fn restricted(context: &Context, variables: &[Variable]) -> Context {
    let mut context = context.clone();
    context.retain(|term, _| matches!(term, TermPattern::Variable(own) if variables.contains(own)));
    context
}
