//! What the planner needs to know about a pattern or an expression.

use std::collections::HashSet;

use oxrdf::Variable;
use spargebra::algebra::{Expression, Function, GraphPattern};
use spargebra::term::NamedNodePattern;

use super::algebra;
use crate::rdf::xsd;
use crate::sparql::misjudged;
use crate::sparql::walk::{self, Visitor};

/// The [casts](https://www.w3.org/TR/sparql11-query/#FunctionMapping) that every store has.
const STANDARD_CASTS: [&str; 7] =
    ["string", "boolean", "integer", "decimal", "float", "double", "dateTime"];

#[derive(Default)]
pub struct Survey {
    pub mentions: HashSet<Variable>,
    pub services: Vec<String>,
    pub reads_data: bool,
    /// It uses something beyond SPARQL 1.1 that is evaluated here.
    pub requires_local_evaluation: bool,
    /// It uses a function that only a store can have.
    pub requires_store: bool,
    pub is_volatile: bool,
    pub has_exists: bool,
    pub has_slice: bool,
    pub has_order: bool,
    has_grouping: bool,
    pub has_graph: bool,
    /// It has a path that may take no step.
    pub has_empty_path: bool,
    /// It computes, or compares with a string: where stores differ most.
    pub is_delicate: bool,
    /// Virtuoso is known to get it wrong.
    pub is_misjudged: bool,
}

impl Survey {
    pub fn of(pattern: &mut GraphPattern) -> Self {
        let mut survey = Self::default();
        walk::pattern(pattern, &mut survey);
        survey
    }

    pub fn of_expression(expression: &Expression) -> Self {
        let mut survey = Self::default();
        walk::expression(&mut expression.clone(), &mut survey);
        survey
    }

    /// Whether any store gives an expression the value that it has here, from its variables alone.
    pub fn can_travel(&self) -> bool {
        !(self.has_exists
            || self.is_volatile
            || self.requires_local_evaluation
            || self.requires_store)
    }

    /// Whether a pattern gives other solutions if some of its variables are given their values.
    pub fn is_sealed(&self) -> bool {
        self.has_slice || self.has_grouping || self.is_volatile
    }

    fn mention<'a>(&mut self, variables: impl IntoIterator<Item = &'a Variable>) {
        self.mentions.extend(variables.into_iter().cloned());
    }
}

impl Visitor for Survey {
    fn pattern(&mut self, pattern: &mut GraphPattern) {
        use GraphPattern as P;
        match &*pattern {
            P::Bgp { patterns } => {
                self.reads_data |= !patterns.is_empty();
                self.mention(patterns.iter().flat_map(algebra::variables));
            }
            P::Path { subject, path, object } => {
                self.reads_data = true;
                self.has_empty_path |= algebra::has_empty_step(path);
                self.mention([subject, object].into_iter().filter_map(algebra::variable));
            }
            P::Graph { name, .. } => {
                self.reads_data = true;
                self.has_graph = true;
                if let NamedNodePattern::Variable(name) = name {
                    self.mention([name]);
                }
            }
            P::Service { name: NamedNodePattern::NamedNode(iri), .. } => {
                self.services.push(iri.as_str().into())
            }
            P::Values { variables, .. } | P::Project { variables, .. } => self.mention(variables),
            P::Extend { variable, .. } => self.mention([variable]),
            P::Group { variables, aggregates, .. } => {
                self.mention(variables.iter().chain(aggregates.iter().map(|(name, _)| name)));
                self.has_grouping = true;
            }
            P::Slice { .. } => self.has_slice = true,
            P::OrderBy { .. } => self.has_order = true,
            P::Lateral { .. } => self.requires_local_evaluation = true,
            _ => {}
        }
    }

    fn expression(&mut self, expression: &mut Expression) {
        use {Expression as E, Function as F};
        let is_string = |operand: &E| match operand {
            E::Literal(text) => text.datatype() == oxrdf::vocab::xsd::STRING,
            _ => false,
        };
        if misjudged::fault_of(expression).is_some() {
            self.is_misjudged = true;
            self.is_delicate = true;
        }
        match &*expression {
            E::Variable(variable) | E::Bound(variable) => self.mention([variable]),
            E::Exists(_) => self.has_exists = true,
            E::FunctionCall(F::Now | F::Rand | F::Uuid | F::StrUuid | F::BNode, _) => {
                self.is_volatile = true
            }
            E::FunctionCall(F::Custom(iri), _) if xsd::is_datatype(iri.as_str()) => {
                self.is_delicate = true;
                self.requires_local_evaluation |=
                    !STANDARD_CASTS.contains(&&iri.as_str()[xsd::NAMESPACE.len()..]);
            }
            E::FunctionCall(F::Custom(_), _) => self.requires_store = true,
            E::FunctionCall(
                F::Triple
                | F::Subject
                | F::Predicate
                | F::Object
                | F::IsTriple
                | F::LangDir
                | F::HasLang
                | F::HasLangDir
                | F::StrLangDir
                | F::Adjust,
                _,
            ) => self.requires_local_evaluation = true,
            E::Equal(a, b) | E::SameTerm(a, b) => {
                self.is_delicate |= [a, b].iter().any(|operand| is_string(operand))
                    && [a, b].iter().any(|operand| matches!(***operand, E::Variable(_)))
            }
            E::In(_, list) => self.is_delicate |= list.iter().any(is_string),
            E::Add(..) | E::Subtract(..) | E::Multiply(..) | E::Divide(..) | E::Not(_) => {
                self.is_delicate = true
            }
            _ => {}
        }
    }
}
