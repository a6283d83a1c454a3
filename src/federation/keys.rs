//! How a store is asked for the values that a variable can have, so that it finds each however it
//! spells it.

use oxrdf::vocab::xsd;
use oxrdf::{Literal, Term};
use spareval::ExpressionTerm as Value;

use super::terms::{Id, Terms};
use crate::graph::Literals;
use crate::rdf::{conventional_tag, is_nameable, with_tag};
use crate::store::Dialect;

/// Ranges in one FILTER. More integers than this share ranges, and bring some rows that are then
/// dropped.
const MAX_RANGES: usize = 50;
/// Stores differ on integers that are longer.
const LARGEST_INTEGER: i64 = 10_i64.pow(17);

/// How to find one term.
pub enum Key {
    /// It is one of these.
    Spellings(Vec<String>),
    /// It is this integer, of any integer type and in any spelling.
    Integer(i64),
}

impl Key {
    /// `None` if nothing that could be sent is sure to find it. `may_repeat` allows spellings that
    /// the store may take for one.
    pub fn of(terms: &Terms, id: Id, dialect: &Dialect, may_repeat: bool) -> Option<Self> {
        let literal = match terms.term(id) {
            Term::NamedNode(iri) => {
                return is_nameable(iri).then(|| Self::Spellings(vec![iri.to_string()]));
            }
            Term::Literal(literal) => literal,
            _ => return None,
        };
        let mut spellings = vec![literal.to_string()];
        let value = Value::from(Term::from(literal.clone()));
        match value {
            Value::StringLiteral(_) if dialect.is_loose_with_types => {
                spellings.push(format!("{literal}^^{}", xsd::STRING))
            }
            Value::StringLiteral(_) => {}
            _ if !terms.compares_values() => {}
            _ if let Some(tag) = literal.language() => {
                let minds_case = !dialect.is_loose_with_types
                    && !matches!(dialect.literals, Literals::AsGiven | Literals::Canonical);
                if minds_case {
                    spellings.extend(other_cases(terms, literal, tag));
                }
                if spellings.len() > 1 && !may_repeat {
                    return None;
                }
            }
            // A number that is too long for the evaluator.
            Value::OtherTypedLiteral { .. } if crate::rdf::xsd::exact_value(literal).is_some() => {
                return None;
            }
            // Virtuoso refuses a request with an ill-formed number.
            Value::OtherTypedLiteral { datatype, .. } => {
                if !is_nameable(&datatype) || !crate::rdf::xsd::is_well_formed(literal) {
                    return None;
                }
            }
            _ if dialect.literals == Literals::Canonical => {}
            Value::IntegerLiteral(number) => {
                let number = i64::from(number);
                return (-LARGEST_INTEGER..LARGEST_INTEGER)
                    .contains(&number)
                    .then_some(Self::Integer(number));
            }
            // Without a time zone these have one spelling.
            Value::DateLiteral(date) if date.timezone().is_none() => {}
            Value::GYearLiteral(year) if year.timezone().is_none() => {}
            _ => return None,
        }
        Some(Self::Spellings(spellings))
    }
}

/// The literal with its tag as sources have spelt it, and as is the custom.
fn other_cases(terms: &Terms, literal: &Literal, tag: &str) -> Vec<String> {
    let mut tags: Vec<_> =
        terms.spellings_of_tag(tag).map(str::to_owned).chain([conventional_tag(tag)]).collect();
    tags.sort();
    tags.dedup();
    tags.iter()
        .filter(|other| *other != tag)
        .map(|other| with_tag(literal, other).to_string())
        .collect()
}

/// A FILTER that passes these integers. Given `=`, Virtuoso would answer with the constant in place
/// of the stored term.
pub fn integer_filter(variable: &str, mut integers: Vec<i64>) -> String {
    integers.sort_unstable();
    integers.dedup();
    let mut ranges = Vec::new();
    for group in integers.chunks(integers.len().div_ceil(MAX_RANGES).max(1)) {
        ranges.push(format!(
            "({variable} > {} && {variable} < {})",
            group[0] - 1,
            group[group.len() - 1] + 1
        ));
    }
    format!("FILTER(isNumeric({variable}) && ({})) ", ranges.join(" || "))
}
