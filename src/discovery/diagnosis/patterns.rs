//! The patterns that a query needs to match, read from its algebra.

use std::collections::HashMap;
use std::fmt;

use indexmap::IndexSet;
use oxrdf::vocab::{rdf, rdfs, xsd};
use oxrdf::{Literal, NamedNode, Term, Variable};
use spargebra::Query;
use spargebra::algebra::{Expression, Function, GraphPattern, PropertyPathExpression as Path};
use spargebra::term::{GroundTerm, NamedNodePattern, TermPattern};

/// The ways through a query's UNIONs that are looked at, and the patterns of each.
const MAX_BRANCHES: usize = 4;
const MAX_PATTERNS: usize = 24;

#[derive(Debug, Clone, PartialEq)]
pub struct Pattern {
    pub subject: TermPattern,
    pub verb: Verb,
    pub object: TermPattern,
    pub graph: Option<NamedNodePattern>,
}

#[derive(Debug, Clone, PartialEq)]
pub enum Verb {
    Path(Path),
    Variable(Variable),
}

/// Patterns that must all match.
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

/// The query's FROM clauses, and its branches. Needs a deep stack.
pub fn read(query: &Query) -> (String, Vec<Branch>) {
    let (Query::Select { pattern, .. }
    | Query::Construct { pattern, .. }
    | Query::Ask { pattern, .. }
    | Query::Describe { pattern, .. }) = query;
    let mut found = branches(pattern, None);
    for branch in &mut found {
        branch.is_cut = branch.patterns.len() > MAX_PATTERNS;
        branch.patterns.truncate(MAX_PATTERNS);
        let mut blank_nodes = IndexSet::new();
        for end in branch
            .patterns
            .iter_mut()
            .flat_map(|pattern| [&mut pattern.subject, &mut pattern.object])
        {
            match end {
                TermPattern::Variable(name) if let Some(constant) = branch.constants.get(name) => {
                    *end = constant.clone().into()
                }
                TermPattern::BlankNode(node) => {
                    *end = Variable::new_unchecked(format!(
                        "_b{}",
                        blank_nodes.insert_full(node.clone()).0
                    ))
                    .into()
                }
                _ => {}
            }
        }
    }
    (query.dataset().map(ToString::to_string).unwrap_or_default(), found)
}

fn branches(pattern: &GraphPattern, graph: Option<&NamedNodePattern>) -> Vec<Branch> {
    use GraphPattern as P;
    let of = |subject: &TermPattern, verb, object: &TermPattern| Pattern {
        subject: subject.clone(),
        verb,
        object: object.clone(),
        graph: graph.cloned(),
    };
    let only = |patterns| vec![Branch { patterns, ..Branch::default() }];
    let mut found = match pattern {
        P::Bgp { patterns } => only(
            patterns
                .iter()
                .map(|triple| of(&triple.subject, Verb::from(&triple.predicate), &triple.object))
                .collect(),
        ),
        P::Path { subject, path, object } => {
            only(vec![of(subject, Verb::Path(path.clone()), object)])
        }
        P::Join { left, right } | P::Lateral { left, right } => {
            let rights = branches(right, graph);
            branches(left, graph)
                .iter()
                .flat_map(|left| rights.iter().map(|right| left.clone().and(right.clone())))
                .collect()
        }
        P::Union { left, right } => [branches(left, graph), branches(right, graph)].concat(),
        P::Graph { name, inner } => branches(inner, Some(name)),
        P::Filter { expr, inner } => {
            branches(inner, graph).into_iter().map(|branch| branch.filtered(expr)).collect()
        }
        P::Extend { inner, variable, expression } => branches(inner, graph)
            .into_iter()
            .map(|branch| {
                branch.filtered(&Expression::SameTerm(
                    Box::new(variable.clone().into()),
                    Box::new(expression.clone()),
                ))
            })
            .collect(),
        P::Values { variables, bindings } => {
            let mut branch = Branch::default();
            for (name, value) in
                bindings.iter().take(MAX_PATTERNS).flat_map(|row| variables.iter().zip(row))
            {
                match value.clone() {
                    Some(value) if bindings.len() == 1 => {
                        _ = branch.constants.insert(name.clone(), value.into())
                    }
                    Some(GroundTerm::NamedNode(iri)) => branch.listed.push(iri),
                    Some(GroundTerm::Literal(literal)) => {
                        branch.compared.push((name.clone(), literal))
                    }
                    _ => {}
                }
            }
            vec![branch]
        }
        P::Service { .. } => only(Vec::new()),
        P::Project { inner, variables } => {
            let hide = |branch: Branch| Branch {
                hidden: branch
                    .patterns
                    .iter()
                    .flat_map(Pattern::variables)
                    .filter(|name| !variables.contains(name))
                    .cloned()
                    .collect(),
                ..branch
            };
            branches(inner, graph).into_iter().map(hide).collect()
        }
        P::LeftJoin { left: inner, .. }
        | P::Minus { left: inner, .. }
        | P::OrderBy { inner, .. }
        | P::Distinct { inner }
        | P::Reduced { inner }
        | P::Slice { inner, .. }
        | P::Group { inner, .. } => branches(inner, graph),
    };
    found.truncate(MAX_BRANCHES);
    found
}

impl Branch {
    fn and(mut self, mut other: Self) -> Self {
        self.set_apart(&other);
        other.set_apart(&self);
        for pattern in other.patterns.into_iter().take(MAX_PATTERNS) {
            self.patterns.extend((!self.patterns.contains(&pattern)).then_some(pattern));
        }
        self.constants.extend(other.constants);
        self.listed.extend(other.listed);
        self.languages.extend(other.languages);
        self.compared.extend(other.compared);
        self.hidden.extend(other.hidden);
        self
    }

    /// Renames the hidden variables that `other` has too.
    fn set_apart(&mut self, other: &Self) {
        for name in self.hidden.iter_mut().filter(|name| {
            other.patterns.iter().flat_map(Pattern::variables).any(|used| used == *name)
        }) {
            let old = std::mem::replace(
                name,
                Variable::new_unchecked(format!("{}_{}", name.as_str(), other.patterns.len())),
            );
            let ends = self
                .patterns
                .iter_mut()
                .flat_map(|pattern| [&mut pattern.subject, &mut pattern.object]);
            ends.filter(|end| **end == old.clone().into())
                .for_each(|end| *end = name.clone().into());
            self.constants
                .remove(&old)
                .map(|constant| self.constants.insert(name.clone(), constant));
        }
    }

    fn filtered(mut self, condition: &Expression) -> Self {
        use Expression as E;
        let (a, b) = match condition {
            E::And(a, b) => return self.filtered(a).filtered(b),
            E::Equal(a, b) | E::SameTerm(a, b) => (&**a, &**b),
            E::FunctionCall(Function::LangMatches, arguments)
                if let [a, b] = arguments.as_slice() =>
            {
                (a, b)
            }
            E::Less(a, b) | E::LessOrEqual(a, b) | E::Greater(a, b) | E::GreaterOrEqual(a, b) => {
                return self.comparing(a, b).comparing(b, a);
            }
            E::In(a, list) => {
                return list.iter().take(1).fold(self, |branch, b| branch.comparing(a, b));
            }
            _ => return self,
        };
        for pair in [(a, b), (b, a)] {
            match pair {
                (E::Variable(name), E::NamedNode(iri)) => {
                    _ = self.constants.insert(name.clone(), iri.clone().into())
                }
                // Other literals are compared by value, which a pattern does not do.
                (E::Variable(name), E::Literal(text)) if is_text(text) => {
                    _ = self.constants.insert(name.clone(), text.clone().into())
                }
                (E::FunctionCall(Function::Lang, of), E::Literal(tag))
                    if let [E::Variable(name)] = of.as_slice() =>
                {
                    self.languages.push((name.clone(), tag.value().into()))
                }
                _ => {}
            }
        }
        self
    }

    fn comparing(mut self, a: &Expression, b: &Expression) -> Self {
        if let (Expression::Variable(name), Expression::Literal(literal)) = (a, b) {
            self.compared.push((name.clone(), literal.clone()));
        }
        self
    }

    /// The patterns in the order of the query, except that each shares a variable with an earlier
    /// one where it can.
    pub fn connected(&self) -> Vec<Pattern> {
        let (mut ordered, mut left) = (Vec::<Pattern>::new(), self.patterns.clone());
        while !left.is_empty() {
            let joins = |pattern: &Pattern| {
                pattern.variables().any(|name| {
                    ordered.iter().flat_map(Pattern::variables).any(|known| known == name)
                })
            };
            ordered.push(left.remove(left.iter().position(joins).unwrap_or(0)));
        }
        ordered
    }
}

fn is_text(literal: &Literal) -> bool {
    literal.language().is_some() || literal.datatype() == xsd::STRING
}

impl Pattern {
    pub fn swapped(&self) -> Self {
        Self { subject: self.object.clone(), object: self.subject.clone(), ..self.clone() }
    }

    pub fn is(&self, predicate: oxrdf::NamedNodeRef<'_>) -> bool {
        matches!(&self.verb, Verb::Path(Path::NamedNode(iri)) if *iri == predicate)
    }

    pub fn variables(&self) -> impl Iterator<Item = &Variable> {
        let ends = [&self.subject, &self.object].into_iter().filter_map(|end| {
            if let TermPattern::Variable(name) = end { Some(name) } else { None }
        });
        ends.chain(if let Verb::Variable(name) = &self.verb { Some(name) } else { None })
    }

    /// The predicates that could have made it match.
    pub fn predicates(&self) -> Vec<&NamedNode> {
        let (mut found, mut pending) = (
            Vec::new(),
            Vec::from_iter(if let Verb::Path(path) = &self.verb { Some(path) } else { None }),
        );
        while let Some(path) = pending.pop() {
            match path {
                Path::NamedNode(iri) => found.push(iri),
                Path::Reverse(inner)
                | Path::OneOrMore(inner)
                | Path::ZeroOrMore(inner)
                | Path::ZeroOrOne(inner) => pending.push(inner),
                Path::Sequence(a, b) | Path::Alternative(a, b) => pending.extend([&**b, &**a]),
                Path::NegatedPropertySet(_) => {}
            }
        }
        found
    }

    pub fn is_path(&self) -> bool {
        matches!(&self.verb, Verb::Path(path) if !matches!(path, Path::NamedNode(_)))
    }

    pub fn leads_to_class(&self) -> bool {
        fn ends_at_class(path: &Path) -> bool {
            match path {
                Path::NamedNode(iri) => [rdf::TYPE, rdfs::SUB_CLASS_OF].contains(&iri.as_ref()),
                Path::Sequence(_, last)
                | Path::ZeroOrMore(last)
                | Path::OneOrMore(last)
                | Path::ZeroOrOne(last) => ends_at_class(last),
                _ => false,
            }
        }
        matches!(&self.verb, Verb::Path(path) if ends_at_class(path))
    }

    /// Without its GRAPH.
    pub fn triple(&self) -> String {
        Self { graph: None, ..self.clone() }.to_string()
    }
}

impl From<&NamedNodePattern> for Verb {
    fn from(predicate: &NamedNodePattern) -> Self {
        match predicate {
            NamedNodePattern::NamedNode(iri) => Self::Path(iri.clone().into()),
            NamedNodePattern::Variable(name) => Self::Variable(name.clone()),
        }
    }
}

impl fmt::Display for Pattern {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let verb: &dyn fmt::Display = match &self.verb {
            Verb::Path(path) => path,
            Verb::Variable(name) => name,
        };
        match &self.graph {
            Some(graph) => write!(f, "GRAPH {graph} {{ {} {verb} {} }}", self.subject, self.object),
            None => write!(f, "{} {verb} {}", self.subject, self.object),
        }
    }
}
