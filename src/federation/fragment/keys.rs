//! Restricts a sub-query to some values of a variable, in such a way that the store finds them
//! whichever spelling it keeps.

use oxrdf::vocab::xsd;
use oxrdf::{Literal, Term, Variable};
use spareval::ExpressionTerm as Value;

use crate::federation::spellings::Spellings;
use crate::graph::Literals;
use crate::rdf::{conventional_tag, is_nameable, with_tag};
use crate::sparql::Printer;
use crate::store::Dialect;

/// The most values in one VALUES clause. Virtuoso takes 4,000.
const BATCH_VALUES: usize = 2_000;
/// The most text in one VALUES clause. Jetty takes a form of 200 kB.
const BATCH_BYTES: usize = 100_000;
/// Ranges in one FILTER. More integers than this share ranges, and bring some rows that are then
/// dropped.
const MAX_RANGES: usize = 50;
/// Stores differ on integers that are longer.
const LARGEST_INTEGER: i64 = 10_i64.pow(17);

/// What goes in front of a pattern, to cut it down to some values of a variable.
pub struct Restriction {
    pub variable: Variable,
    values: Values,
}

enum Values {
    Listed(Vec<String>),
    Integers(Vec<i64>),
    /// A query can name no blank node, so all of them are asked for.
    BlankNodes,
}

impl Restriction {
    /// Restrictions that together find all the values, and no solution twice. `None` if one of
    /// the values cannot be asked for.
    pub fn all(
        variable: &Variable,
        values: &[&Term],
        spellings: &Spellings,
        dialect: &Dialect,
        may_repeat: bool,
    ) -> Option<Vec<Self>> {
        let mut listed = Vec::new();
        let mut integers = Vec::new();
        for value in values.iter().filter(|value| !value.is_blank_node()) {
            match Key::of(value, spellings, dialect, may_repeat)? {
                Key::Spellings(texts) => listed.extend(texts),
                Key::Integer(number) => integers.push(number),
            }
        }
        // The same keys in another order make the same request, which the cache may have.
        listed.sort();
        let mut all: Vec<_> = in_batches(listed).into_iter().map(Values::Listed).collect();
        if !integers.is_empty() {
            all.push(Values::Integers(integers));
        }
        if values.iter().any(|value| value.is_blank_node()) {
            all.push(Values::BlankNodes);
        }
        Some(all.into_iter().map(|values| Self { variable: variable.clone(), values }).collect())
    }

    /// The number of its values, as far as that is known.
    pub fn len(&self) -> usize {
        match &self.values {
            Values::Listed(texts) => texts.len(),
            Values::Integers(integers) => integers.len(),
            Values::BlankNodes => 1,
        }
    }

    pub fn print(&self, printer: &mut Printer) -> String {
        let name = printer.variable(&self.variable);
        match &self.values {
            Values::Listed(texts) => format!("VALUES {name} {{ {} }} ", texts.join(" ")),
            Values::Integers(integers) => integer_filter(&name, integers.clone()),
            Values::BlankNodes => format!("FILTER(isBlank({name})) "),
        }
    }
}

fn in_batches(texts: Vec<String>) -> Vec<Vec<String>> {
    let mut batches = Vec::<Vec<String>>::new();
    let mut bytes = 0;
    for text in texts {
        bytes += text.len();
        match batches.last_mut() {
            Some(batch) if batch.len() < BATCH_VALUES && bytes <= BATCH_BYTES => batch.push(text),
            _ => {
                bytes = text.len();
                batches.push(vec![text]);
            }
        }
    }
    batches
}

/// How to find one term.
enum Key {
    /// It is one of these.
    Spellings(Vec<String>),
    /// It is this integer, of any integer type and in any spelling.
    Integer(i64),
}

impl Key {
    /// `None` if nothing that could be sent is sure to find it. `may_repeat` allows spellings that
    /// the store may take for one.
    fn of(term: &Term, known: &Spellings, dialect: &Dialect, may_repeat: bool) -> Option<Self> {
        let literal = match term {
            Term::NamedNode(iri) if is_nameable(iri) => {
                return Some(Self::Spellings(vec![iri.to_string()]));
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
            _ if !known.compares_values() => {}
            _ if let Some(tag) = literal.language() => {
                let minds_case = !dialect.is_loose_with_types
                    && !matches!(dialect.literals, Literals::AsGiven | Literals::Canonical);
                if minds_case {
                    spellings.extend(other_cases(known, literal, tag));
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
                if !(-LARGEST_INTEGER..LARGEST_INTEGER).contains(&number) {
                    return None;
                }
                return Some(Self::Integer(number));
            }
            // Without a time zone these have one spelling.
            Value::DateLiteral(date) if date.timezone().is_none() => {}
            Value::GYearLiteral(year) if year.timezone().is_none() => {}
            _ => return None,
        }
        Some(Self::Spellings(spellings))
    }
}

/// The literal with its language tag in the other cases that sources have used, and in the
/// conventional case.
fn other_cases(known: &Spellings, literal: &Literal, tag: &str) -> Vec<String> {
    let mut tags: Vec<_> =
        known.of_tag(tag).map(str::to_owned).chain([conventional_tag(tag)]).collect();
    tags.sort();
    tags.dedup();
    tags.iter()
        .filter(|other| *other != tag)
        .map(|other| with_tag(literal, other).to_string())
        .collect()
}

/// A FILTER that passes these integers. Given `=`, Virtuoso would answer with the constant in place
/// of the stored term.
fn integer_filter(variable: &str, mut integers: Vec<i64>) -> String {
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
