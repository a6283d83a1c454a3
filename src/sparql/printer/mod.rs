//! Writes algebra as SPARQL that means the same. spargebra's own printer drops brackets and lets
//! filters out of their groups.

mod expressions;
mod patterns;

use indexmap::IndexSet;
use oxrdf::{NamedNode, Variable};
use spargebra::algebra::{GraphPattern, OrderExpression};
use spargebra::term::{NamedNodePattern, TermPattern, TriplePattern};

use super::walk;
use crate::rdf::escape_iris;

/// The LIMIT that goes with an OFFSET that has none. Virtuoso takes no OFFSET without a LIMIT.
const NO_LIMIT: usize = i32::MAX as usize;

/// Prints the parts of one query. It needs a deep stack.
///
/// By default it numbers the variables, because the parser makes up random names, which no cache
/// would find again.
#[derive(Clone, Default)]
pub struct Printer {
    /// The variables printed so far. The one at index `n` is printed as `?vn`.
    numbered: IndexSet<Variable>,
    keeps_names: bool,
}

/// A SELECT in parts, so that a caller can add to each.
#[derive(Clone, Default)]
pub struct Select {
    pub distinct: bool,
    pub columns: Vec<Variable>,
    /// What stands between the braces of its WHERE.
    pub body: String,
    /// The keys of ORDER BY.
    pub order: String,
    pub offset: usize,
    pub limit: Option<usize>,
}

impl Printer {
    /// A printer that leaves variables their names, for messages.
    pub fn keeping_names() -> Self {
        Self { keeps_names: true, ..Self::default() }
    }

    pub fn variable(&mut self, variable: &Variable) -> String {
        if self.keeps_names {
            // Variables that sparqlmux has made up have hyphens, which no query can have.
            return variable.to_string().replace('-', "_");
        }
        let (number, _) = self.numbered.insert_full(variable.clone());
        format!("?v{number}")
    }

    /// The variables, each with a space after it.
    pub fn variables(&mut self, variables: &[Variable]) -> String {
        variables.iter().map(|variable| self.variable(variable) + " ").collect()
    }

    pub fn triple(&mut self, triple: &TriplePattern) -> String {
        let subject = self.term(&triple.subject);
        let predicate = self.name(&triple.predicate);
        let object = self.term(&triple.object);
        format!("{subject} {predicate} {object}")
    }

    /// An IRI or a variable.
    pub fn name(&mut self, name: &NamedNodePattern) -> String {
        self.term(&name.clone().into())
    }

    fn term(&mut self, term: &TermPattern) -> String {
        match term {
            TermPattern::Variable(variable) => self.variable(variable),
            TermPattern::Triple(triple) => format!("<<( {} )>>", self.triple(triple)),
            TermPattern::NamedNode(iri) => escaped_iri(iri),
            other => other.to_string(),
        }
    }

    /// Splits a pattern into its solution modifiers and its body.
    pub fn select(&mut self, mut pattern: &GraphPattern) -> Select {
        use GraphPattern as P;
        let mut select = Select { columns: walk::in_scope(pattern), ..Select::default() };
        if let P::Slice { inner, start, length } = pattern {
            select.offset = *start;
            select.limit = *length;
            pattern = inner;
        }
        if let P::Distinct { inner } | P::Reduced { inner } = pattern {
            select.distinct = matches!(pattern, P::Distinct { .. });
            pattern = inner;
        }
        if let P::Project { inner, .. } = pattern {
            pattern = inner;
        }
        if let P::OrderBy { inner, expression: keys } = pattern {
            select.order = keys.iter().map(|key| self.sort_key(key)).collect();
            pattern = inner;
        }
        select.body = self.elements(pattern);
        select
    }

    pub fn sort_key(&mut self, key: &OrderExpression) -> String {
        match key {
            OrderExpression::Asc(value) => format!("ASC({}) ", self.expression(value)),
            OrderExpression::Desc(value) => format!("DESC({}) ", self.expression(value)),
        }
    }

    /// The whole query, with the clauses `from` as its dataset.
    pub fn query(&mut self, select: &Select, from: &str) -> String {
        let distinct = distinct_keyword(select.distinct);
        let columns = if select.columns.is_empty() {
            "(1 AS ?row) ".into()
        } else {
            self.variables(&select.columns)
        };
        let mut text = format!("SELECT {distinct}{columns}{from} {{ {} }}", select.body);
        if !select.order.is_empty() {
            text += &format!(" ORDER BY {}", select.order);
        }
        if select.limit.is_some() || select.offset > 0 {
            text += &format!(" LIMIT {}", select.limit.unwrap_or(NO_LIMIT));
        }
        if select.offset > 0 {
            text += &format!(" OFFSET {}", select.offset);
        }
        text
    }
}

/// An IRI in angle brackets, with escapes for what could not stand there.
pub(super) fn escaped_iri(iri: &NamedNode) -> String {
    let term = iri.clone().into();
    escape_iris(&term).unwrap_or(term).to_string()
}

fn distinct_keyword(is_distinct: bool) -> &'static str {
    if is_distinct { "DISTINCT " } else { "" }
}
