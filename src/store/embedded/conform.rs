//! Rewrites the patterns for which the evaluator's answer is not the specification's.

use std::collections::HashSet;

use oxrdf::{Term, Variable};
use spargebra::algebra::{GraphPattern, PropertyPathExpression, QueryDataset};
use spargebra::term::{GroundTerm, NamedNodePattern, TermPattern};

use super::Snapshot;
use crate::error::{Code, Error, Result};
use crate::graph::{DEFAULT_GRAPH, Id};
use crate::sparql::walk::{self, Visitor};

/// Pattern nodes that writing a GRAPH clause out once for each graph may add: about a second of
/// planning.
const MAX_COPIED_NODES: usize = 50_000;

pub fn correct(
    pattern: &mut GraphPattern,
    data: &Snapshot,
    from: Option<&QueryDataset>,
) -> Result<()> {
    let mut corrector = Corrector { data, from, graphs: Vec::new(), copied: 0, refusal: None };
    walk::pattern(pattern, &mut corrector);
    corrector.refusal.map_or(Ok(()), Err)
}

struct Corrector<'a> {
    data: &'a Snapshot,
    from: Option<&'a QueryDataset>,
    /// The GRAPH clauses around the pattern, the innermost last.
    graphs: Vec<NamedNodePattern>,
    copied: usize,
    refusal: Option<Error>,
}

impl Visitor for Corrector<'_> {
    fn enter(&mut self, pattern: &GraphPattern) {
        if let GraphPattern::Graph { name, .. } = pattern {
            self.graphs.push(name.clone());
        }
    }

    fn pattern(&mut self, pattern: &mut GraphPattern) {
        if matches!(pattern, GraphPattern::Graph { .. }) {
            self.graphs.pop();
        }
        let corrected = match pattern {
            GraphPattern::Path {
                subject,
                path: PropertyPathExpression::ZeroOrMore(_) | PropertyPathExpression::ZeroOrOne(_),
                object,
            } => self.zero_length(subject, object).or_else(|| self.zero_length(object, subject)),
            GraphPattern::Graph { name: NamedNodePattern::Variable(name), inner } => {
                self.for_each_graph(name, inner)
            }
            _ => None,
        };
        if let Some(corrected) = corrected {
            *pattern = corrected;
        }
    }
}

impl Corrector<'_> {
    /// A path of length zero leads from a term to itself, [even if the data lacks it](https://www.w3.org/TR/sparql11-query/#defn_evalPP_ZeroOrMorePath).
    fn zero_length(&self, start: &TermPattern, end: &TermPattern) -> Option<GraphPattern> {
        let term: GroundTerm = match start {
            TermPattern::NamedNode(iri) => iri.clone().into(),
            TermPattern::Literal(literal) => literal.clone().into(),
            _ => return None,
        };
        let occurs =
            |pattern| self.data.quads.matching(pattern).any(|[.., graph]| self.is_active(graph));
        let is_node =
            self.data.quads.id(super::originals::unwrap(term.clone().into()).as_ref()).is_some_and(
                |id| occurs([Some(id), None, None, None]) || occurs([None, None, Some(id), None]),
            );
        match end {
            _ if is_node => None,
            TermPattern::Variable(variable) => Some(binding(variable, term)),
            _ => (start == end).then(GraphPattern::default),
        }
    }

    /// Whether the pattern reads this graph.
    fn is_active(&self, graph: Id) -> bool {
        let is_named = |name| self.data.graph_id(name) == Some(graph);
        match (self.graphs.last(), self.from) {
            (Some(NamedNodePattern::NamedNode(name)), _) => {
                self.data.graph_id(name).is_none_or(|id| id == graph)
            }
            (Some(NamedNodePattern::Variable(_)), _) => graph != DEFAULT_GRAPH,
            (None, Some(from)) => from.default.iter().any(is_named),
            (None, None) if self.data.union_default_graph => self.data.is_in_union(graph),
            (None, None) => graph == DEFAULT_GRAPH,
        }
    }

    /// The evaluator moves a graph variable into the triple patterns, which is
    /// [not the same](https://www.w3.org/TR/sparql11-query/#defn_evalGraph) around a subquery, VALUES or MINUS.
    fn for_each_graph(
        &mut self,
        name: &Variable,
        inner: &mut GraphPattern,
    ) -> Option<GraphPattern> {
        let mut survey =
            Survey { name, nodes: 0, reads_data: false, has_values: false, is_misread: false };
        walk::pattern(inner, &mut survey);
        if !survey.is_misread && (survey.reads_data || !survey.has_values) {
            return None;
        }
        let graphs: Vec<Term> = match self.from.and_then(|from| from.named.as_ref()) {
            Some(named) => named.iter().cloned().map(Term::from).collect(),
            None => self
                .data
                .quads
                .named_graphs()
                .map(|id| self.data.quads.term(id).into_owned())
                .collect(),
        };
        self.copied += graphs.len() * survey.nodes;
        let branch = |graph: Term| match graph {
            Term::NamedNode(iri) if self.copied <= MAX_COPIED_NODES => {
                let right = Box::new(GraphPattern::Graph {
                    name: iri.clone().into(),
                    inner: Box::new(inner.clone()),
                });
                Some(GraphPattern::Join { left: Box::new(binding(name, iri.into())), right })
            }
            _ => None,
        };
        let branches = graphs.into_iter().map(branch).collect::<Option<_>>();
        if branches.is_none() {
            let what = format!(
                "a subquery inside GRAPH {name} cannot be evaluated over this many graphs, or \
                 over unnamed ones"
            );
            self.refusal =
                Some(Code::Unsupported.error(what, "Move the GRAPH clause inside the subquery."));
        }
        branches.map(union)
    }
}

struct Survey<'a> {
    name: &'a Variable,
    nodes: usize,
    reads_data: bool,
    has_values: bool,
    is_misread: bool,
}

impl Visitor for Survey<'_> {
    fn pattern(&mut self, pattern: &mut GraphPattern) {
        self.nodes += 1;
        match pattern {
            GraphPattern::Bgp { patterns } => {
                self.nodes += patterns.len();
                self.reads_data |= !patterns.is_empty();
            }
            GraphPattern::Path { .. } => self.reads_data = true,
            GraphPattern::Project { .. } => self.is_misread = true,
            GraphPattern::Values { variables, .. } => {
                self.has_values = true;
                self.is_misread |= variables.contains(self.name);
            }
            GraphPattern::Minus { left, right } => {
                self.is_misread |= in_scope(left).is_disjoint(&in_scope(right))
            }
            _ => {}
        }
    }
}

fn in_scope(pattern: &GraphPattern) -> HashSet<&Variable> {
    let mut variables = HashSet::new();
    pattern.on_in_scope_variable(|variable| _ = variables.insert(variable));
    variables
}

fn binding(variable: &Variable, term: GroundTerm) -> GraphPattern {
    GraphPattern::Values { variables: vec![variable.clone()], bindings: vec![vec![Some(term)]] }
}

/// A balanced tree, because everything that walks it recurses.
fn union(mut branches: Vec<GraphPattern>) -> GraphPattern {
    if branches.len() < 2 {
        return branches
            .pop()
            .unwrap_or(GraphPattern::Values { variables: Vec::new(), bindings: Vec::new() });
    }
    let right = Box::new(union(branches.split_off(branches.len() / 2)));
    GraphPattern::Union { left: Box::new(union(branches)), right }
}
