//! Turns a query's algebra into groups: it gives each variable of each scope a slot, and each term
//! an id.

mod correlated;
mod expressions;
mod scope;
mod subqueries;
mod triples;

use std::sync::Arc;

use oxrdf::{Term, Variable};
use rustc_hash::FxHashMap;
use spargebra::algebra::{Expression as SparqlExpression, GraphPattern};
use spargebra::term::{GroundTerm, NamedNodePattern};

use super::expression::Expression;
use super::logical::{Group, Operation, Supplied, Table};
use super::scalar::Environment;
use super::slot::{Layout, Place, Slot, UNBOUND};
use super::supplier::{GRAPH_COLUMN, Supplier, Suppliers};
use super::terms::Terms;
use crate::cpu;
use crate::error::{Code, Result};
use crate::graph::Id;
use scope::Scope;

/// Planning time grows with the square of this, and so does the memory of the rows under way.
const MAX_PATTERNS: usize = 1_000;

pub struct Translator<'a> {
    terms: &'a Terms<'a>,
    environment: &'a Environment,
    suppliers: &'a Suppliers,
    pub layout: Layout,
    /// Variables that have one value throughout the query.
    prebound: FxHashMap<&'a Variable, &'a Term>,
    scope: Scope,
    /// The graph of the innermost GRAPH clause.
    graph: Option<Place>,
    /// What gives the named graphs there, if they are not those of the data.
    graph_names: Option<&'a Arc<dyn Supplier>>,
    /// What makes `BNODE(label)` differ between rows, in the BINDs that are being translated.
    row_identity: Option<Slot>,
    patterns: usize,
}

impl<'a> Translator<'a> {
    pub fn new(
        terms: &'a Terms<'a>,
        environment: &'a Environment,
        suppliers: &'a Suppliers,
        prebound: &'a [(Variable, Term)],
    ) -> Self {
        Self {
            terms,
            environment,
            suppliers,
            layout: Layout::default(),
            // Of two values for one variable, the first counts.
            prebound: prebound.iter().rev().map(|(variable, term)| (variable, term)).collect(),
            scope: Scope::default(),
            graph: None,
            graph_names: None,
            row_identity: None,
            patterns: 0,
        }
    }

    pub fn constant(&self, term: impl Into<Term>) -> Result<Place> {
        self.terms.id_of_constant(term).map(Place::Constant)
    }

    /// Where the rows of the current scope have a variable.
    pub fn place_of(&mut self, variable: &Variable) -> Result<Place> {
        Ok(match self.prebound.get(variable) {
            Some(term) => self.constant((*term).clone())?,
            None => Place::Variable(self.slot(variable)),
        })
    }

    pub fn group(&mut self, pattern: &GraphPattern) -> Result<Group> {
        use GraphPattern as P;
        cpu::check()?;
        let mut group = Group::default();
        match pattern {
            P::Bgp { patterns } => {
                for triple in patterns {
                    self.add_triple(&mut group, triple)?;
                }
            }
            P::Path { subject, path, object } => {
                self.add_path(&mut group, subject, path, object)?
            }
            P::Values { variables, bindings } => {
                self.add_values(&mut group, variables, bindings)?
            }
            P::Join { left, right } => {
                group = self.group(left)?;
                group.join(self.group(right)?);
            }
            P::Union { .. } => {
                let mut branches = Vec::new();
                self.add_branches(&mut branches, pattern)?;
                group.push(Operation::Union(branches));
            }
            P::Graph { name, inner } => group = self.in_graph(name, inner)?,
            P::Filter { expr, inner } => {
                group = self.group(inner)?;
                self.add_filter(&mut group, expr)?;
            }
            P::Extend { inner, variable, expression } => {
                group = self.group(inner)?;
                self.add_bind(&mut group, variable, expression)?;
                return Ok(group);
            }
            P::LeftJoin { left, right, expression } => {
                group = self.group(left)?;
                self.add_optional(&mut group, right, expression.as_ref())?;
            }
            P::Minus { left, right } => {
                group = self.group(left)?;
                self.add_minus(&mut group, right)?;
            }
            P::Lateral { left, right } => {
                group = self.group(left)?;
                self.add_lateral(&mut group, right)?;
            }
            P::Group { inner, variables, aggregates } => {
                group = self.aggregation(inner, variables, aggregates)?;
            }
            P::Slice { .. }
            | P::Distinct { .. }
            | P::Reduced { .. }
            | P::Project { .. }
            | P::OrderBy { .. } => group = self.selection(pattern)?,
            P::Service { name, inner, .. } if let Some(supplier) = self.suppliers.get(name) => {
                group = self.supplied(supplier, inner)?;
            }
            P::Service { .. } => {
                return Err(Code::Unsupported.error(
                    "an update that is evaluated here cannot use SERVICE",
                    "Read the values with a SELECT, and pass them along in VALUES.",
                ));
            }
        }
        self.row_identity = None;
        Ok(group)
    }

    /// A placeholder of [`Suppliers`].
    fn supplied(&mut self, supplier: &'a Arc<dyn Supplier>, inner: &GraphPattern) -> Result<Group> {
        if let GraphPattern::Graph { name, inner } = inner {
            let outer_names = self.graph_names.replace(supplier);
            let group = self.in_graph(name, inner);
            self.graph_names = outer_names;
            return group;
        }
        let mut group = Group::default();
        let mut slots = Vec::new();
        for column in &supplier.profile().columns {
            slots.push(match self.graph {
                Some(Place::Variable(graph)) if column.variable == GRAPH_COLUMN => graph,
                _ => self.binding(&mut group, &column.variable),
            });
        }
        group.push(Operation::Supplied(Supplied { supplier: supplier.clone(), slots }));
        Ok(group)
    }

    fn add_branches(&mut self, branches: &mut Vec<Group>, pattern: &GraphPattern) -> Result<()> {
        if let GraphPattern::Union { left, right } = pattern {
            self.add_branches(branches, left)?;
            return self.add_branches(branches, right);
        }
        branches.push(self.group(pattern)?);
        Ok(())
    }

    fn add_values(
        &mut self,
        group: &mut Group,
        variables: &[Variable],
        bindings: &[Vec<Option<GroundTerm>>],
    ) -> Result<()> {
        let id = |term: &Option<GroundTerm>| match term {
            Some(term) => self.terms.id_of_constant(term.clone()),
            None => Ok(UNBOUND),
        };
        let mut rows = Vec::new();
        for row in bindings {
            cpu::check()?;
            rows.push(row.iter().map(id).collect::<Result<Vec<Id>>>()?);
        }
        // A parameter must not fill in for UNDEF, since MINUS would take that for a binding.
        let mut columns = Vec::new();
        let mut partly_given = Vec::new();
        for (number, variable) in variables.iter().enumerate() {
            let is_parameter = !self.scope.parameters_of(variable).is_empty();
            if is_parameter && rows.iter().any(|row| row[number] == UNBOUND) {
                columns.push(self.layout.add_hidden());
                partly_given.push((variable, columns[number]));
            } else {
                columns.push(self.binding(group, variable));
            }
        }
        group.push(Operation::Values(Arc::new(Table { columns, rows })));
        for (variable, given) in partly_given {
            self.bind_if_compatible(group, variable, given);
        }
        Ok(())
    }

    fn add_bind(
        &mut self,
        group: &mut Group,
        variable: &Variable,
        expression: &SparqlExpression,
    ) -> Result<()> {
        let mut value = self.expression(group, expression)?;
        if let Some(respelling) = self.suppliers.respelling(variable) {
            value = Expression::Respelt(Box::new(value), respelling.clone());
        }
        let slot = self.binding(group, variable);
        group.push(Operation::Bind(slot, Arc::new(value)));
        Ok(())
    }

    /// With a variable, the pattern is [evaluated for each
    /// graph](https://www.w3.org/TR/sparql11-query/#defn_evalGraph), and only then joined with its
    /// name. So inside it the variable is another one.
    fn in_graph(&mut self, name: &NamedNodePattern, inner: &GraphPattern) -> Result<Group> {
        let mut group = Group::default();
        let graph = self.place_of_name(&mut group, name)?;
        let outer_graph = self.graph.replace(graph);
        if let (NamedNodePattern::Variable(variable), Place::Variable(slot)) = (name, graph) {
            let inner_slot = self.layout.add_named(variable.as_str());
            self.scope.variables.insert(variable.clone(), inner_slot);
            group.join(self.group(inner)?);
            self.scope.variables.insert(variable.clone(), slot);
            self.bind_graph(&mut group);
            if group.possible.contains(&inner_slot) {
                group.push(Operation::Bind(slot, Arc::new(Expression::Variable(inner_slot))));
            }
        } else {
            group = self.group(inner)?;
            group.push(Operation::NamedGraph(graph));
        }
        self.graph = outer_graph;
        Ok(group)
    }

    /// Inside GRAPH with a variable, makes each row of the group say which graph it is about.
    fn bind_graph(&self, group: &mut Group) {
        if let Some(graph) = self.graph
            && !graph.is_given(&group.certain)
        {
            group.push(match (self.graph_names, graph) {
                (Some(names), Place::Variable(slot)) => {
                    Operation::Supplied(Supplied { supplier: names.clone(), slots: vec![slot] })
                }
                _ => Operation::NamedGraph(graph),
            });
        }
    }

    fn count_pattern(&mut self) -> Result<()> {
        self.patterns += 1;
        check_pattern_count(self.patterns)
    }
}

/// Fails if a query with this many triple patterns has too many.
pub fn check_pattern_count(patterns: usize) -> Result<()> {
    if patterns > MAX_PATTERNS {
        return Err(Code::TooLarge.error(
            format!("the query has over {MAX_PATTERNS} triple patterns"),
            "Put long lists of alternatives in VALUES, or split the query.",
        ));
    }
    Ok(())
}
