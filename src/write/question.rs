//! Finds the WHEREs of an update that its store can answer before the update is made.

use std::collections::HashSet;

use oxrdf::{NamedNode, Variable};
use spargebra::GraphUpdateOperation as Operation;
use spargebra::algebra::{Expression, Function, GraphPattern, QueryDataset};
use spargebra::term::{
    GraphNamePattern, GroundQuadPattern, NamedNodePattern, QuadPattern, TermPattern,
};

use crate::dataset::copy::{Footprint, Start};
use crate::namespaces::XSD;
use crate::sparql::walk::{self, Visitor};
use crate::sparql::{CheckedUpdate, GraphUse, Printer, Sparql, Statement, Target, sparql};

/// A WHERE, as the parts of a SELECT.
pub struct Question {
    /// The index of its statement.
    pub statement: usize,
    /// The variables that the templates use.
    pub variables: Vec<Variable>,
    /// Those, as `pattern` calls them.
    pub columns: Sparql,
    pub pattern: Sparql,
    /// A template has a blank node, which is a new one for each row.
    pub counts_each_row: bool,
}

/// The WHEREs that read nothing that an earlier statement writes. It needs a deep stack.
pub fn questions(update: &CheckedUpdate) -> Vec<Question> {
    let mut questions = Vec::new();
    let mut earlier = Writes::default();
    for (index, statement) in update.statements.iter().enumerate() {
        questions.extend(question(update, index, &earlier));
        earlier.add(statement);
    }
    questions
}

fn question(update: &CheckedUpdate, index: usize, earlier: &Writes) -> Option<Question> {
    let statement = &update.statements[index];
    let graphs = &statement.where_clause.as_ref()?.graphs;
    let [Operation::DeleteInsert { delete, insert, using, pattern }] = &*statement.operations
    else {
        return None;
    };
    let mut pattern = GraphPattern::clone(pattern);
    let mut survey = Survey { has_base: update.base.is_some(), must_stay_local: false };
    walk::pattern(&mut pattern, &mut survey);
    let reads_data = graphs.reads_default || graphs.reads_named();
    if !reads_data || survey.must_stay_local || earlier.may_change(&pattern, graphs, using.as_ref())
    {
        return None;
    }
    let pattern = in_dataset(pattern, graphs, using.as_ref())?;

    let mut terms = Vec::new();
    for quad in delete.iter().map(as_quad_pattern).chain(insert.iter().cloned()) {
        terms.extend([quad.subject, quad.predicate.into(), quad.object]);
        if let GraphNamePattern::Variable(graph) = quad.graph_name {
            terms.push(graph.into());
        }
    }
    if terms.iter().any(|term| matches!(term, TermPattern::Triple(_))) {
        return None;
    }
    let mut variables = walk::in_scope(&pattern);
    variables.retain(|variable| terms.contains(&variable.clone().into()));
    let mut printer = Printer::default();
    let mut columns = Sparql::printed(printer.variables(&variables));
    let mut pattern = Sparql::printed(printer.elements(&pattern));
    if variables.is_empty() {
        columns = sparql!("?row");
        pattern = sparql!("{ $pattern } BIND(1 AS ?row)", pattern);
    }
    let counts_each_row = terms.iter().any(|term| matches!(term, TermPattern::BlankNode(_)));
    Some(Question { statement: index, variables, columns, pattern, counts_each_row })
}

fn as_quad_pattern(quad: &GroundQuadPattern) -> QuadPattern {
    let GroundQuadPattern { subject, predicate, object, graph_name } = quad.clone();
    QuadPattern { subject: subject.into(), predicate, object: object.into(), graph_name }
}

/// The pattern with what WITH or USING says. `None` if that would take a FROM, which no subquery
/// may have.
fn in_dataset(
    pattern: GraphPattern,
    graphs: &GraphUse,
    using: Option<&QueryDataset>,
) -> Option<GraphPattern> {
    let Some(QueryDataset { default, named }) = using else { return Some(pattern) };
    if let Some(named) = named
        && (graphs.reads_any_named || graphs.named.iter().any(|graph| !named.contains(graph)))
    {
        return None;
    }
    if !graphs.reads_default {
        return Some(pattern);
    }
    match default.as_slice() {
        [graph] if !graphs.reads_named() => {
            Some(GraphPattern::Graph { name: graph.clone().into(), inner: Box::new(pattern) })
        }
        _ => None,
    }
}

/// Looks for what depends on the update's BASE, or may answer differently each time.
struct Survey {
    has_base: bool,
    must_stay_local: bool,
}

impl Visitor for Survey {
    fn pattern(&mut self, pattern: &mut GraphPattern) {
        self.must_stay_local |= matches!(pattern, GraphPattern::Service { .. });
    }

    fn expression(&mut self, expression: &mut Expression) {
        self.must_stay_local |= match expression {
            Expression::FunctionCall(Function::Iri, _) => self.has_base,
            Expression::FunctionCall(Function::Custom(name), _) => !name.as_str().starts_with(XSD),
            _ => false,
        };
    }
}

/// What some statements may add or remove.
#[derive(Default)]
struct Writes {
    graphs: HashSet<Target>,
    /// `None` stands for any.
    predicates: HashSet<Option<NamedNode>>,
}

impl Writes {
    fn add(&mut self, statement: &Statement) {
        self.graphs.extend(statement.targets());
        for operation in &statement.operations {
            let predicates: Vec<_> = match operation {
                Operation::InsertData { data } => {
                    data.iter().map(|quad| Some(quad.predicate.clone())).collect()
                }
                Operation::DeleteData { data } => {
                    data.iter().map(|quad| Some(quad.predicate.clone())).collect()
                }
                Operation::DeleteInsert { delete, insert, .. } => {
                    let deleted = delete.iter().map(|quad| &quad.predicate);
                    deleted.chain(insert.iter().map(|quad| &quad.predicate)).map(iri_of).collect()
                }
                _ => vec![None],
            };
            self.predicates.extend(predicates);
        }
    }

    fn may_change(
        &self,
        pattern: &GraphPattern,
        graphs: &GraphUse,
        using: Option<&QueryDataset>,
    ) -> bool {
        if self.graphs.is_empty() {
            return false;
        }
        let mut footprint = Footprint::default();
        let place = footprint.add_place();
        footprint.add_pattern(pattern, &Start::at(place));
        let shares_predicate = self.predicates.iter().any(|predicate| {
            predicate.as_ref().is_none_or(|predicate| footprint.may_read(predicate))
        });
        let mut named = graphs.named.iter().chain(using.iter().flat_map(|using| &using.default));
        let shares_graph = graphs.depends_on_default()
            || graphs.reads_any_named
            || named.any(|graph| self.graphs.iter().any(|target| target.may_be(graph)));
        shares_predicate && shares_graph
    }
}

fn iri_of(predicate: &NamedNodePattern) -> Option<NamedNode> {
    match predicate {
        NamedNodePattern::NamedNode(iri) => Some(iri.clone()),
        NamedNodePattern::Variable(_) => None,
    }
}
