//! One parameter of a saved query.

use bigdecimal::BigDecimal;
use oxrdf::Term;

use super::value_type::{JsonType, ValueType};
use crate::rdf::Prefixes;
use crate::sparql::Binding;

/// A longer number equals only one that is spelt alike.
const MAX_NUMBER_BYTES: usize = 100;

pub struct Parameter {
    /// The name of its variable, without the underscores and the suffix.
    pub name: String,
    pub value_type: ValueType,
    /// Without a value it stays a variable.
    pub is_optional: bool,
    /// It is the number of a LIMIT or an OFFSET.
    pub is_count: bool,
    pub default: Option<String>,
    /// The only values that it takes. If this is empty, it takes any.
    pub allowed: Vec<String>,
    /// Its variables, which differ only in how they spell the type.
    pub(super) variables: Vec<String>,
}

impl Parameter {
    /// Whether a call has to give it.
    pub fn is_required(&self) -> bool {
        !self.is_optional && self.default.is_none()
    }

    /// What takes its place in a call that gives this value, or none. An error says what was
    /// expected.
    pub(super) fn binding(
        &self,
        given: Option<&str>,
        prefixes: &Prefixes,
    ) -> Result<Binding, String> {
        let Some(text) = given.or(self.default.as_deref()) else {
            return if self.is_optional {
                Ok(Binding::LeftOut)
            } else {
                Err("it is missing".into())
            };
        };
        let binding = self.any_binding(text, prefixes)?;
        if self.allowed.is_empty() {
            return Ok(binding);
        }
        for allowed in &self.allowed {
            let candidate = self.any_binding(allowed, prefixes)?;
            if self.are_equal(&candidate, &binding) {
                return Ok(candidate);
            }
        }
        Err(format!("expected one of: {}", self.allowed.join(", ")))
    }

    /// The term for a value, whether or not that is among those allowed.
    pub(super) fn any_binding(&self, text: &str, prefixes: &Prefixes) -> Result<Binding, String> {
        if self.is_count && !text.trim().parse::<i64>().is_ok_and(|count| count >= 0) {
            return Err("expected a whole number, 0 or more".into());
        }
        self.value_type.binding(text, prefixes)
    }

    /// JSON does not keep a number's spelling, so numbers are compared by value.
    fn are_equal(&self, left: &Binding, right: &Binding) -> bool {
        let is_number = matches!(self.value_type.json_type(), JsonType::Integer | JsonType::Number);
        if is_number
            && let Some(left) = number_in(left)
            && let Some(right) = number_in(right)
        {
            return left == right;
        }
        left == right
    }
}

/// A literal's value as a number. `None` if it is very long or has no finite value as a double,
/// which bounds the work of comparing.
fn number_in(binding: &Binding) -> Option<BigDecimal> {
    let Binding::Term(Term::Literal(literal)) = binding else { return None };
    let text = literal.value();
    let approximation: f64 = text.parse().ok()?;
    if text.len() > MAX_NUMBER_BYTES || !approximation.is_finite() {
        return None;
    }
    if approximation == 0.0 { Some(BigDecimal::default()) } else { text.parse().ok() }
}
