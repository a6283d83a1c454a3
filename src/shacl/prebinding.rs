//! [Pre-binding](https://www.w3.org/TR/shacl/#pre-binding): gives variables of a query their values
//! before it is evaluated.

use oxrdf::{Term, Variable};
use spargebra::Query;
use spargebra::algebra::GraphPattern;

use crate::sparql::walk::{self, Visitor};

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

    pub fn as_slice(&self) -> &[(Variable, Term)] {
        &self.0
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
