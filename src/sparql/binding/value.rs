//! A parameter's value, and its spelling as one term.

use oxrdf::{Literal, Term};

use crate::sparql::template::sparql;

/// What a call makes of one parameter.
#[derive(Debug, Clone, PartialEq)]
pub enum Binding {
    Term(Term),
    /// A string with `^^xsd:string` written out, which Virtuoso tells from a plain one.
    TypedString(String),
    /// It stays a variable.
    LeftOut,
}

impl Binding {
    /// `None` if it is left out.
    pub(super) fn spelling(&self) -> Option<String> {
        let term = match self {
            Self::Term(term) => sparql!("$term", term),
            Self::TypedString(text) => sparql!("$text^^xsd:string", text = Literal::from(&**text)),
            Self::LeftOut => return None,
        };
        // Some stores decode `\u` before they read strings, and would find one in `\\u`.
        Some(term.as_str().replace(r"\\u", r"\\\u0075").replace(r"\\U", r"\\\u0055"))
    }

    /// Its spelling after LIMIT or OFFSET. `None` unless it is a literal of digits alone.
    pub(super) fn count(&self) -> Option<u64> {
        match self {
            Self::Term(Term::Literal(literal)) => literal.value().parse().ok(),
            _ => None,
        }
    }
}
