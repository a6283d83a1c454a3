//! Which triples a query's answer depends on.

use std::collections::HashSet;

use spargebra::Query;
use spargebra::algebra::{GraphPattern, PropertyPathExpression as Path};
use spargebra::term::TermPattern;

use super::relation::{Relation, Relations};
use crate::federation::algebra;
use crate::sparql::walk::{self, may_be_empty};

/// Variables and blank nodes that a triple of the data has given their values.
type Nodes = HashSet<TermPattern>;

#[derive(Default)]
pub struct Reads {
    pub relations: Relations,
    /// It has a path that may take no step, and whose ends no other pattern binds. That matches
    /// each node of the graph.
    pub has_free_path: bool,
}

impl Reads {
    /// Needs a deep stack.
    pub fn of(query: &Query) -> Self {
        let mut reads = Self::default();
        reads.visit(walk::root(&mut query.clone()), &Nodes::new());
        if reads.has_free_path || matches!(query, Query::Describe { .. }) {
            reads.relations = Relations::everything();
        }
        reads
    }

    /// Gives the nodes that each solution of the pattern binds. It is joined with solutions that
    /// bind the `outer` ones.
    fn visit(&mut self, pattern: &mut GraphPattern, outer: &Nodes) -> Nodes {
        use GraphPattern as P;
        let mut nodes = Nodes::new();
        let mut optional_nodes = Nodes::new();
        match pattern {
            P::Bgp { patterns } => {
                self.relations.extend(patterns.iter().map(Relation::of));
                nodes = matched_nodes(pattern);
            }
            P::Path { subject, path, object } => {
                self.relations.extend(relations_of(path));
                let is_given = |end: &TermPattern| is_constant(end) || outer.contains(end);
                self.has_free_path |= may_be_empty(path) && !is_given(subject) && !is_given(object);
                nodes.extend([subject.clone(), object.clone()]);
            }
            P::Join { left, right } | P::Lateral { left, right } => {
                nodes = self.visit(left, &(outer | &matched_nodes(right)));
                nodes.extend(self.visit(right, &(outer | &nodes)));
            }
            P::LeftJoin { left, right, .. } | P::Minus { left, right } => {
                nodes = self.visit(left, outer);
                optional_nodes = self.visit(right, &nodes);
            }
            P::Union { left, right } => {
                nodes = &self.visit(left, outer) & &self.visit(right, outer);
            }
            P::Project { inner, variables } | P::Group { inner, variables, .. } => {
                let selected = variables.iter().cloned().map(TermPattern::from).collect();
                optional_nodes = self.visit(inner, &Nodes::new());
                nodes = &optional_nodes & &selected;
            }
            _ => {
                for child in walk::children(pattern) {
                    nodes = self.visit(child, outer);
                }
            }
        }
        for tested in algebra::exists_patterns(pattern) {
            self.visit(tested, &(&nodes | &optional_nodes));
        }
        nodes
    }
}

/// The ends of the triple patterns that a pattern starts with.
fn matched_nodes(pattern: &GraphPattern) -> Nodes {
    match pattern {
        GraphPattern::Bgp { patterns } => {
            let ends = patterns.iter().flat_map(|triple| [&triple.subject, &triple.object]);
            ends.cloned().collect()
        }
        GraphPattern::Join { left, right } => &matched_nodes(left) | &matched_nodes(right),
        _ => Nodes::new(),
    }
}

fn is_constant(term: &TermPattern) -> bool {
    matches!(term, TermPattern::NamedNode(_) | TermPattern::Literal(_))
}

/// The relations that a path steps along.
pub fn relations_of(path: &Path) -> impl Iterator<Item = Relation> {
    let predicates = walk::predicates(path).into_iter();
    predicates.map(|predicate| Relation { predicate: predicate.cloned(), object: None })
}
