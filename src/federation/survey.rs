//! What the planner needs to know about a pattern or an expression.

use std::collections::{HashMap, HashSet};

use oxrdf::{NamedNodeRef, Variable};
use spargebra::algebra::{AggregateExpression, Expression, Function, GraphPattern};
use spargebra::term::{NamedNodePattern, TermPattern, TriplePattern};

use crate::rdf::xsd;
use crate::sparql::walk::{self, Visitor};

/// The [casts](https://www.w3.org/TR/sparql11-query/#FunctionMapping) that every store has.
const STANDARD_CASTS: [&str; 7] =
    ["string", "boolean", "integer", "decimal", "float", "double", "dateTime"];

/// A predicate that no store has.
const NOTHING: NamedNodeRef<'_> = NamedNodeRef::new_unchecked("urn:sparqlmux:nothing");

#[derive(Default)]
pub struct Survey {
    pub mentions: HashMap<Variable, usize>,
    pub services: Vec<String>,
    pub reads_data: bool,
    /// It uses something beyond SPARQL 1.1 that is evaluated here.
    pub requires_local_evaluation: bool,
    /// It uses a function that only a store can have.
    pub requires_store: bool,
    pub is_volatile: bool,
    pub has_exists: bool,
    pub has_slice: bool,
    /// It depends on which graphs or nodes there are, and not only on the triples that match.
    pub sees_everything: bool,
    pub counts_distinct_rows: bool,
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

    fn mention<'a>(&mut self, variables: impl IntoIterator<Item = &'a Variable>) {
        variables
            .into_iter()
            .for_each(|variable| *self.mentions.entry(variable.clone()).or_default() += 1);
    }
}

impl Visitor for Survey {
    fn pattern(&mut self, pattern: &mut GraphPattern) {
        use GraphPattern as P;
        match &*pattern {
            P::Bgp { patterns } => {
                self.reads_data |= !patterns.is_empty();
                self.mention(patterns.iter().flat_map(variables));
            }
            P::Path { subject, path, object } => {
                self.reads_data = true;
                self.sees_everything |= super::path::may_be_empty(path);
                self.mention([subject, object].into_iter().filter_map(variable));
            }
            P::Graph { name, .. } => {
                (self.reads_data, self.sees_everything) = (true, true);
                self.mention(if let NamedNodePattern::Variable(name) = name {
                    Some(name)
                } else {
                    None
                });
            }
            P::Service { name: NamedNodePattern::NamedNode(iri), .. } => {
                self.services.push(iri.as_str().into())
            }
            P::Values { variables, .. } | P::Project { variables, .. } => self.mention(variables),
            P::Extend { variable, .. } => self.mention([variable]),
            P::Group { variables, aggregates, .. } => {
                self.mention(variables.iter().chain(aggregates.iter().map(|(name, _)| name)));
                self.counts_distinct_rows |= aggregates.iter().any(|(_, aggregate)| {
                    *aggregate == AggregateExpression::CountSolutions { distinct: true }
                });
            }
            P::Slice { .. } => self.has_slice = true,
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
        if crate::sparql::misjudged::fault_of(expression).is_some() {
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

pub fn variable(term: &TermPattern) -> Option<&Variable> {
    if let TermPattern::Variable(variable) = term { Some(variable) } else { None }
}

pub fn variables(triple: &TriplePattern) -> impl Iterator<Item = &Variable> {
    let predicate = if let NamedNodePattern::Variable(variable) = &triple.predicate {
        Some(variable)
    } else {
        None
    };
    [variable(&triple.subject), predicate, variable(&triple.object)].into_iter().flatten()
}

pub fn in_scope(pattern: &GraphPattern) -> Vec<Variable> {
    let mut found = indexmap::IndexSet::new();
    pattern.on_in_scope_variable(|variable| _ = found.insert(variable.clone()));
    found.into_iter().collect()
}

/// The variables that each solution binds, as far as the pattern's form shows.
pub fn certain(pattern: &GraphPattern) -> HashSet<Variable> {
    use GraphPattern as P;
    match pattern {
        P::Bgp { .. } | P::Path { .. } => in_scope(pattern).into_iter().collect(),
        P::Join { left, right } | P::Lateral { left, right } => &certain(left) | &certain(right),
        P::Union { left, right } => &certain(left) & &certain(right),
        P::Project { inner, variables } | P::Group { inner, variables, .. } => {
            &certain(inner) & &variables.iter().cloned().collect()
        }
        P::Graph { name: NamedNodePattern::Variable(name), inner } => {
            &certain(inner) | &[name.clone()].into()
        }
        P::Values { .. } | P::Service { .. } => HashSet::new(),
        P::LeftJoin { left: inner, .. }
        | P::Minus { left: inner, .. }
        | P::Filter { inner, .. }
        | P::Extend { inner, .. }
        | P::Graph { inner, .. }
        | P::OrderBy { inner, .. }
        | P::Distinct { inner }
        | P::Reduced { inner }
        | P::Slice { inner, .. } => certain(inner),
    }
}

/// The parts of a condition that must each hold.
pub fn conjuncts(condition: &Expression) -> Vec<&Expression> {
    if let Expression::And(a, b) = condition {
        [conjuncts(a), conjuncts(b)].concat()
    } else {
        vec![condition]
    }
}

/// The patterns of the EXISTS in a pattern's own expressions, without those inside them.
pub fn existences(pattern: &mut GraphPattern) -> Vec<&mut GraphPattern> {
    let (mut pending, mut found) = (walk::expressions(pattern), Vec::new());
    while let Some(expression) = pending.pop() {
        match expression {
            Expression::Exists(inner) => found.push(&mut **inner),
            other => pending.extend(walk::operands(other)),
        }
    }
    found
}

/// A pattern without solutions. The evaluator would take an empty VALUES to mean that a COUNT over
/// it has no row either.
pub fn nothing() -> GraphPattern {
    let iri = NOTHING.into_owned();
    GraphPattern::Bgp {
        patterns: vec![TriplePattern {
            subject: iri.clone().into(),
            predicate: iri.clone().into(),
            object: iri.into(),
        }],
    }
}

/// A blank node in a pattern is a variable, and patterns that share one may go to different
/// sources.
pub fn name_blank_nodes(pattern: &mut GraphPattern) {
    #[derive(Default)]
    struct Namer(indexmap::IndexSet<oxrdf::BlankNode>);

    impl Visitor for Namer {
        fn pattern(&mut self, pattern: &mut GraphPattern) {
            for end in ends(pattern) {
                if let TermPattern::BlankNode(node) = end {
                    *end = Variable::new_unchecked(format!(
                        "_-{}",
                        self.0.insert_full(node.clone()).0
                    ))
                    .into();
                }
            }
        }
    }

    walk::pattern(pattern, &mut Namer::default());
}

/// The subjects and objects of a basic graph pattern or a path.
pub fn ends(pattern: &mut GraphPattern) -> Vec<&mut TermPattern> {
    match pattern {
        GraphPattern::Bgp { patterns } => patterns
            .iter_mut()
            .flat_map(|triple| [&mut triple.subject, &mut triple.object])
            .collect(),
        GraphPattern::Path { subject, object, .. } => vec![subject, object],
        _ => Vec::new(),
    }
}
