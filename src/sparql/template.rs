//! The queries that sparqlmux writes itself.
//!
//! A template is static SPARQL, or a part of some, in which `$name` is a parameter and the
//! well-known prefixes need no declaration. A parameter is a term, a number or another template's
//! result. A string cannot be one, so no caller's text can become syntax.

use std::fmt::{self, Write};

use oxrdf::{Literal, NamedNode, NamedNodeRef, Term, Variable};
use spargebra::algebra::{PropertyPathExpression, QueryDataset};
use spargebra::term::{NamedNodePattern, TermPattern};

use super::lexer::tokenize;
use crate::namespaces::WELL_KNOWN;
use crate::rdf::escape_iris;

/// Fills a template: `sparql!("ASK { $node a $class }", node, class = rdfs::CLASS)`.
macro_rules! sparql {
    ($template:expr $(, $name:ident $(= $value:expr)?)* $(,)?) => {
        $crate::sparql::Sparql::fill($template, &[$(
            (stringify!($name), $crate::sparql::sparql!(@value $name $($value)?))
        ),*])
    };
    (@value $name:ident) => { &$name };
    (@value $name:ident $value:expr) => { &$value };
}
pub(crate) use sparql;

/// A query of sparqlmux's own, or a part of one. It still has to pass the guard.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Sparql(String);

/// A value for a template's parameter.
pub trait Parameter: Sync {
    fn write_to(&self, text: &mut String);
}

impl Sparql {
    /// What [`sparql!`] expands to. The template's comments are left out.
    ///
    /// # Panics
    ///
    /// If the template is not made of SPARQL's tokens, or has a parameter that is not given.
    pub fn fill(template: &'static str, parameters: &[(&str, &dyn Parameter)]) -> Self {
        let source = tokenize(template).expect("a template is made of SPARQL's tokens");
        let mut text = String::with_capacity(2 * template.len());
        let mut previous_end = None;
        for token in &source.tokens {
            if previous_end.is_some_and(|end| end < token.start) {
                text.push(' ');
            }
            previous_end = Some(token.end());
            if let Some(name) = token.text.strip_prefix('$') {
                let given = parameters.iter().find(|(given, _)| *given == name);
                given.expect("each of a template's parameters is given").1.write_to(&mut text);
            } else if let Some((namespace, local)) = well_known_name(token.text) {
                let _ = write!(text, "<{namespace}{local}>");
            } else {
                text.push_str(token.text);
            }
        }
        Self(text)
    }

    /// Text that the [`Printer`](super::Printer) has made from algebra.
    pub fn printed(text: String) -> Self {
        Self(text)
    }

    /// `{ a } UNION { b } …`
    pub fn union(patterns: impl IntoIterator<Item = Self>) -> Self {
        Self::join(patterns.into_iter().map(|pattern| sparql!("{ $pattern }", pattern)), " UNION ")
    }

    pub fn join(items: impl IntoIterator<Item = impl Parameter>, separator: &'static str) -> Self {
        let mut text = String::new();
        for (number, item) in items.into_iter().enumerate() {
            if number > 0 {
                text.push_str(separator);
            }
            item.write_to(&mut text);
        }
        Self(text)
    }

    pub fn as_str(&self) -> &str {
        &self.0
    }
}

impl fmt::Display for Sparql {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

/// The namespace and the local part of a prefixed name. A dataset may give the prefix another
/// meaning, so it is not left to the guard.
fn well_known_name(token: &str) -> Option<(&'static str, &str)> {
    let (prefix, local) = token.split_once(':')?;
    let (_, namespace) = WELL_KNOWN.iter().find(|(known, _)| *known == prefix)?;
    Some((namespace, local))
}

macro_rules! written_as_displayed {
    ($($kind:ty),*) => {$(
        impl Parameter for $kind {
            fn write_to(&self, text: &mut String) {
                let _ = write!(text, "{self}");
            }
        }
    )*};
}

written_as_displayed!(Sparql, Variable, usize, u64);
// These come out of a query that has passed the guard.
written_as_displayed!(TermPattern, NamedNodePattern, PropertyPathExpression, QueryDataset);

/// An IRI from flawed data may hold a `>`. It is escaped, and the guard then refuses the query.
impl Parameter for Term {
    fn write_to(&self, text: &mut String) {
        let _ = write!(text, "{}", escape_iris(self).as_ref().unwrap_or(self));
    }
}

macro_rules! written_as_term {
    ($($kind:ty),*) => {$(
        impl Parameter for $kind {
            fn write_to(&self, text: &mut String) {
                Term::from(Clone::clone(self)).write_to(text);
            }
        }
    )*};
}

written_as_term!(NamedNode, NamedNodeRef<'_>, Literal);

impl<T: Parameter + ?Sized> Parameter for &T {
    fn write_to(&self, text: &mut String) {
        T::write_to(self, text);
    }
}

/// `None` is left out.
impl<T: Parameter> Parameter for Option<T> {
    fn write_to(&self, text: &mut String) {
        self.as_slice().write_to(text);
    }
}

/// The items are set apart by spaces, as in VALUES.
impl<T: Parameter> Parameter for [T] {
    fn write_to(&self, text: &mut String) {
        Sparql::join(self, " ").write_to(text);
    }
}

impl<T: Parameter> Parameter for Vec<T> {
    fn write_to(&self, text: &mut String) {
        self.as_slice().write_to(text);
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::sparql::{CheckedQuery, Policy};

    #[test]
    fn a_parameter_is_bound_outside_strings_and_comments_only() {
        let filled = sparql!("ASK { ?s rdfs:label $name, '$name' } # $missing", name = 7_u64);
        assert_eq!(
            filled.as_str(),
            "ASK { ?s <http://www.w3.org/2000/01/rdf-schema#label> 7, '$name' }"
        );
    }

    #[test]
    fn a_literal_stays_one_term() {
        let name = Literal::from("\" } UNION { $name ?p ?o \\");
        let filled = sparql!("ASK { ?s ?p $name }", name);
        assert_eq!(tokenize(filled.as_str()).unwrap().tokens.len(), 6);
    }

    #[test]
    fn a_flawed_iri_cannot_close_its_brackets() {
        let node = NamedNode::new_unchecked("urn:a> ?p ?o . <urn:b");
        let filled = sparql!("ASK { $node ?p ?o }", node);
        assert!(CheckedQuery::new(filled.as_str(), &Policy::default()).is_err());
    }
}
