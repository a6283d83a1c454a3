//! [Pre-binding](https://www.w3.org/TR/shacl/#pre-binding): gives variables of a query their values
//! before it is evaluated.

use std::mem::take;

use oxrdf::{Term, Variable};
use spargebra::Query;
use spargebra::algebra::GraphPattern;
use spargebra::term::{GroundTerm, NamedNodePattern, TermPattern};

use crate::sparql::walk::{self, Visitor};
use crate::store::as_constant;

/// Variables and their values. Where a variable is there twice, the first value counts.
#[derive(Clone, Default)]
pub struct Bindings(Vec<(Variable, Term)>);

impl Bindings {
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn get(&self, name: &str) -> Option<&Term> {
        self.iter().find(|(variable, _)| variable.as_str() == name).map(|(_, value)| value)
    }

    pub fn into_value(self, name: &str) -> Option<Term> {
        let (_, value) = self.0.into_iter().find(|(variable, _)| variable.as_str() == name)?;
        Some(value)
    }

    pub fn iter(&self) -> impl Iterator<Item = &(Variable, Term)> {
        self.0.iter()
    }

    pub fn names(&self) -> Vec<&str> {
        self.iter().map(|(variable, _)| variable.as_str()).collect()
    }

    /// These bindings, and one more.
    pub fn with(&self, name: &str, value: impl Into<Term>) -> Self {
        let binding = (Variable::new_unchecked(name), value.into());
        self.iter().cloned().chain([binding]).collect()
    }

    /// These bindings, followed by `others`.
    pub fn followed_by(mut self, others: &Self) -> Self {
        self.0.extend_from_slice(&others.0);
        self
    }
}

impl FromIterator<(Variable, Term)> for Bindings {
    fn from_iter<I: IntoIterator<Item = (Variable, Term)>>(bindings: I) -> Self {
        Self(Vec::from_iter(bindings))
    }
}

/// Describes the first part of the query that has no meaning once `variables` are pre-bound. `None`
/// if there is no such part. The query is not changed.
pub fn forbidden_construct(query: &mut Query, variables: &[&str]) -> Option<String> {
    // The restrictions are about pre-binding, so they leave a plain target's query alone.
    if variables.is_empty() {
        return None;
    }
    let mut restrictions = Restrictions { variables, first_broken: None };
    walk::pattern(below_projection(walk::root(query)), &mut restrictions);
    restrictions.first_broken
}

/// Rewrites the query so that the variables have these values throughout.
pub fn bind(query: &mut Query, bindings: &Bindings) {
    if !bindings.is_empty() {
        walk::pattern(walk::root(query), &mut Binder { bindings });
    }
}

fn below_projection(pattern: &mut GraphPattern) -> &mut GraphPattern {
    match pattern {
        GraphPattern::Slice { inner, .. }
        | GraphPattern::Distinct { inner }
        | GraphPattern::Reduced { inner } => below_projection(inner),
        GraphPattern::Project { inner, .. } => inner,
        other => other,
    }
}

/// Looks for what SHACL forbids in a query with pre-bound variables.
struct Restrictions<'a> {
    variables: &'a [&'a str],
    first_broken: Option<String>,
}

impl Restrictions<'_> {
    fn is_prebound(&self, name: &str) -> bool {
        self.variables.contains(&name)
    }

    fn hides_this(&self, selected: &[Variable]) -> bool {
        self.is_prebound("this") && !selected.iter().any(|variable| variable.as_str() == "this")
    }
}

impl Visitor for Restrictions<'_> {
    fn pattern(&mut self, pattern: &mut GraphPattern) {
        let construct = match pattern {
            GraphPattern::Minus { .. } => "MINUS".into(),
            GraphPattern::Values { .. } => "VALUES".into(),
            GraphPattern::Extend { variable, .. } if self.is_prebound(variable.as_str()) => {
                format!("AS {variable}")
            }
            GraphPattern::Project { variables, .. } if self.hides_this(variables) => {
                "a subquery that does not select $this".into()
            }
            _ => return,
        };
        self.first_broken.get_or_insert(construct);
    }
}

/// Joins each pattern with the bindings. It writes them into the pattern too, so that an index
/// finds its matches.
struct Binder<'a> {
    bindings: &'a Bindings,
}

impl Binder<'_> {
    fn constant(&self, variable: &Variable) -> Option<GroundTerm> {
        self.bindings.get(variable.as_str()).map(as_constant)
    }

    fn substitute(&self, place: &mut TermPattern) {
        let TermPattern::Variable(variable) = place else { return };
        match self.constant(variable) {
            Some(GroundTerm::NamedNode(iri)) => *place = iri.into(),
            Some(GroundTerm::Literal(literal)) => *place = literal.into(),
            Some(GroundTerm::Triple(_)) | None => {}
        }
    }

    fn substitute_iri(&self, place: &mut NamedNodePattern) {
        if let NamedNodePattern::Variable(variable) = place
            && let Some(GroundTerm::NamedNode(iri)) = self.constant(variable)
        {
            *place = iri.into();
        }
    }

    fn join_with_bindings(&self, pattern: &mut GraphPattern) {
        let variables = self.bindings.iter().map(|(variable, _)| variable.clone()).collect();
        let row = self.bindings.iter().map(|(_, value)| Some(as_constant(value))).collect();
        let values = GraphPattern::Values { variables, bindings: vec![row] };
        *pattern = GraphPattern::Join { left: Box::new(values), right: Box::new(take(pattern)) };
    }
}

impl Visitor for Binder<'_> {
    fn pattern(&mut self, pattern: &mut GraphPattern) {
        match pattern {
            GraphPattern::Bgp { patterns } => {
                for triple in patterns {
                    self.substitute(&mut triple.subject);
                    self.substitute_iri(&mut triple.predicate);
                    self.substitute(&mut triple.object);
                }
                self.join_with_bindings(pattern);
            }
            GraphPattern::Path { subject, object, .. } => {
                self.substitute(subject);
                self.substitute(object);
                self.join_with_bindings(pattern);
            }
            GraphPattern::Graph { name, .. } => self.substitute_iri(name),
            _ => {}
        }
    }
}
