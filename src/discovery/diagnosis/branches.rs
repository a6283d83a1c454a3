//! The patterns that a query needs to match, read from its algebra.

use std::collections::HashMap;

use indexmap::IndexSet;
use oxrdf::vocab::xsd;
use oxrdf::{Literal, NamedNode, Term, Variable};
use spargebra::algebra::{Expression, Function, GraphPattern};
use spargebra::term::{GroundTerm, NamedNodePattern, TermPattern};

use super::pattern::{Pattern, Verb, as_variable};

/// How many ways through a query's UNIONs are looked at.
const MAX_BRANCHES: usize = 4;
/// How many patterns of one branch are looked at.
const MAX_PATTERNS: usize = 24;
/// How many rows of one VALUES are looked at.
const MAX_ROWS: usize = 24;

/// One way through a query's UNIONs: patterns that must all match.
#[derive(Debug, Clone, Default)]
pub struct Branch {
    pub patterns: Vec<Pattern>,
    /// It has more patterns than these.
    pub is_cut: bool,
    /// What FILTER, BIND and VALUES say that a variable is.
    constants: HashMap<Variable, Term>,
    /// IRIs in VALUES of several rows.
    pub listed: Vec<NamedNode>,
    /// Variables that a FILTER wants in a language.
    pub languages: Vec<(Variable, String)>,
    /// Variables that a FILTER or VALUES sets against a literal.
    pub compared: Vec<(Variable, Literal)>,
    /// Variables that a subquery does not select.
    hidden: Vec<Variable>,
}

/// The branches of a whole query or block that stands in `graph`. Needs a deep stack.
pub fn read(pattern: &GraphPattern, graph: Option<&NamedNodePattern>) -> Vec<Branch> {
    let mut branches = branches_of(pattern, graph);
    for branch in &mut branches {
        branch.is_cut = branch.patterns.len() > MAX_PATTERNS;
        branch.patterns.truncate(MAX_PATTERNS);
        branch.substitute_ends();
    }
    branches
}

/// The branches of a pattern that stands in `graph`. What need not match is left out: the right
/// side of an OPTIONAL or a MINUS. So is a SERVICE, which another store matches.
fn branches_of(pattern: &GraphPattern, graph: Option<&NamedNodePattern>) -> Vec<Branch> {
    let in_graph = |subject: &TermPattern, verb: Verb, object: &TermPattern| Pattern {
        subject: subject.clone(),
        verb,
        object: object.clone(),
        graph: graph.cloned(),
    };
    let mut branches = match pattern {
        GraphPattern::Bgp { patterns } => {
            let mut branch = Branch::default();
            for triple in patterns {
                let verb = Verb::from(&triple.predicate);
                branch.patterns.push(in_graph(&triple.subject, verb, &triple.object));
            }
            vec![branch]
        }
        GraphPattern::Path { subject, path, object } => {
            let patterns = vec![in_graph(subject, Verb::Path(path.clone()), object)];
            vec![Branch { patterns, ..Branch::default() }]
        }
        GraphPattern::Values { variables, bindings } => {
            vec![Branch::of_values(variables, bindings)]
        }
        GraphPattern::Service { .. } => vec![Branch::default()],
        GraphPattern::Join { left, right } | GraphPattern::Lateral { left, right } => {
            join_each(&branches_of(left, graph), &branches_of(right, graph))
        }
        GraphPattern::Union { left, right } => {
            [branches_of(left, graph), branches_of(right, graph)].concat()
        }
        GraphPattern::Graph { name, inner } => branches_of(inner, Some(name)),
        GraphPattern::LeftJoin { left: inner, .. }
        | GraphPattern::Minus { left: inner, .. }
        | GraphPattern::Filter { inner, .. }
        | GraphPattern::Extend { inner, .. }
        | GraphPattern::Project { inner, .. }
        | GraphPattern::OrderBy { inner, .. }
        | GraphPattern::Distinct { inner }
        | GraphPattern::Reduced { inner }
        | GraphPattern::Slice { inner, .. }
        | GraphPattern::Group { inner, .. } => branches_of(inner, graph),
    };
    branches.truncate(MAX_BRANCHES);
    for branch in &mut branches {
        match pattern {
            GraphPattern::Filter { expr, .. } => branch.add_filter(expr),
            GraphPattern::Extend { variable, expression, .. } => {
                branch.add_equality(&variable.clone().into(), expression);
            }
            GraphPattern::Project { variables, .. } => branch.hide_all_but(variables),
            _ => {}
        }
    }
    branches
}

fn join_each(lefts: &[Branch], rights: &[Branch]) -> Vec<Branch> {
    let mut joined = Vec::new();
    for left in lefts {
        for right in rights {
            joined.push(left.clone().join(right.clone()));
        }
    }
    joined
}

impl Branch {
    /// The patterns in the order of the query, except that each shares a variable with an earlier
    /// one where it can.
    pub fn in_join_order(&self) -> Vec<Pattern> {
        let mut ordered = Vec::new();
        let mut remaining = self.patterns.clone();
        while !remaining.is_empty() {
            let is_connected =
                |pattern: &Pattern| pattern.variables().any(|variable| uses(&ordered, variable));
            let next = remaining.iter().position(is_connected).unwrap_or(0);
            ordered.push(remaining.remove(next));
        }
        ordered
    }

    /// A block's branch with the patterns around it. `None` if they share no variable, since it is
    /// then unclear what the block is about.
    pub fn within(&self, outer: &Self) -> Option<Self> {
        let mut variables = self.patterns.iter().flat_map(Pattern::variables);
        if !variables.any(|variable| uses(&outer.patterns, variable)) {
            return None;
        }
        Some(outer.clone().join(self.clone()))
    }

    fn of_values(variables: &[Variable], rows: &[Vec<Option<GroundTerm>>]) -> Self {
        let mut branch = Self::default();
        for row in rows.iter().take(MAX_ROWS) {
            for (variable, value) in variables.iter().cloned().zip(row.iter().cloned()) {
                match value {
                    Some(value) if rows.len() == 1 => {
                        branch.constants.insert(variable, value.into());
                    }
                    Some(GroundTerm::NamedNode(iri)) => branch.listed.push(iri),
                    Some(GroundTerm::Literal(literal)) => branch.compared.push((variable, literal)),
                    _ => {}
                }
            }
        }
        branch
    }

    fn join(mut self, mut other: Self) -> Self {
        self.rename_hidden_apart_from(&other);
        other.rename_hidden_apart_from(&self);
        for pattern in other.patterns.into_iter().take(MAX_PATTERNS) {
            if !self.patterns.contains(&pattern) {
                self.patterns.push(pattern);
            }
        }
        self.constants.extend(other.constants);
        self.listed.extend(other.listed);
        self.languages.extend(other.languages);
        self.compared.extend(other.compared);
        self.hidden.extend(other.hidden);
        self
    }

    /// Renames the hidden variables whose names `other` uses too, since they do not join with it.
    fn rename_hidden_apart_from(&mut self, other: &Self) {
        for hidden in &mut self.hidden {
            if !uses(&other.patterns, hidden) {
                continue;
            }
            let renamed = format!("{}_{}", hidden.as_str(), other.patterns.len());
            let renamed = Variable::new_unchecked(renamed);
            for end in self.patterns.iter_mut().flat_map(Pattern::ends_mut) {
                if as_variable(end) == Some(hidden) {
                    *end = renamed.clone().into();
                }
            }
            if let Some(constant) = self.constants.remove(hidden) {
                self.constants.insert(renamed.clone(), constant);
            }
            *hidden = renamed;
        }
    }

    fn hide_all_but(&mut self, selected: &[Variable]) {
        let variables = self.patterns.iter().flat_map(Pattern::variables);
        self.hidden = variables.filter(|variable| !selected.contains(variable)).cloned().collect();
    }

    /// Notes what a condition says about single variables.
    fn add_filter(&mut self, condition: &Expression) {
        match condition {
            Expression::And(a, b) => {
                self.add_filter(a);
                self.add_filter(b);
            }
            Expression::Equal(a, b) | Expression::SameTerm(a, b) => self.add_equality(a, b),
            Expression::FunctionCall(Function::LangMatches, arguments) => {
                if let [a, b] = arguments.as_slice() {
                    self.add_equality(a, b);
                }
            }
            Expression::Less(a, b)
            | Expression::LessOrEqual(a, b)
            | Expression::Greater(a, b)
            | Expression::GreaterOrEqual(a, b) => {
                self.add_comparison(a, b);
                self.add_comparison(b, a);
            }
            Expression::In(a, list) => {
                if let Some(first) = list.first() {
                    self.add_comparison(a, first);
                }
            }
            _ => {}
        }
    }

    fn add_equality(&mut self, a: &Expression, b: &Expression) {
        for sides in [(a, b), (b, a)] {
            match sides {
                (Expression::Variable(variable), Expression::NamedNode(iri)) => {
                    self.constants.insert(variable.clone(), iri.clone().into());
                }
                // Other literals are compared by value, which a pattern does not do.
                (Expression::Variable(variable), Expression::Literal(text)) if is_text(text) => {
                    self.constants.insert(variable.clone(), text.clone().into());
                }
                (Expression::FunctionCall(Function::Lang, arguments), Expression::Literal(tag)) => {
                    if let [Expression::Variable(variable)] = arguments.as_slice() {
                        self.languages.push((variable.clone(), tag.value().into()));
                    }
                }
                _ => {}
            }
        }
    }

    fn add_comparison(&mut self, a: &Expression, b: &Expression) {
        if let (Expression::Variable(variable), Expression::Literal(literal)) = (a, b) {
            self.compared.push((variable.clone(), literal.clone()));
        }
    }

    /// In subjects and objects, puts constants in the place of their variables, and variables in
    /// the place of blank nodes.
    fn substitute_ends(&mut self) {
        let mut blank_nodes = IndexSet::new();
        for end in self.patterns.iter_mut().flat_map(Pattern::ends_mut) {
            match end {
                TermPattern::Variable(variable) => {
                    if let Some(constant) = self.constants.get(variable) {
                        *end = constant.clone().into();
                    }
                }
                TermPattern::BlankNode(node) => {
                    let (number, _) = blank_nodes.insert_full(node.clone());
                    *end = Variable::new_unchecked(format!("_b{number}")).into();
                }
                _ => {}
            }
        }
    }
}

fn uses(patterns: &[Pattern], variable: &Variable) -> bool {
    patterns.iter().flat_map(Pattern::variables).any(|used| used == variable)
}

fn is_text(literal: &Literal) -> bool {
    literal.language().is_some() || literal.datatype() == xsd::STRING
}
