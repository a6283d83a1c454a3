//! The [functions on strings](https://www.w3.org/TR/sparql11-query/#func-strings) that searches
//! use for each row.

use oxrdf::vocab::xsd;
use oxrdf::{Literal, LiteralRef, TermRef};

use super::Value;
use super::number::Number;
use super::parsed::Parsed;
use super::terms::{as_literal, plain};
use crate::error::{Code, Result};
use crate::text::is_in_language_range;

/// The longest string that a query may build. Nested calls multiply a string's length.
pub const MAX_STRING_BYTES: usize = 64 << 20;

pub fn check_length(bytes: usize) -> Result<()> {
    if bytes <= MAX_STRING_BYTES {
        return Ok(());
    }
    let megabytes = MAX_STRING_BYTES >> 20;
    let message = format!("the query builds a string that needs over {megabytes} MiB of memory");
    Err(Code::TooLarge.error(message, "Join or replace less text at a time."))
}

/// The literal, if it is a string with or without a language.
#[inline]
pub fn as_string(term: TermRef<'_>) -> Option<LiteralRef<'_>> {
    let literal = as_literal(term)?;
    (literal.language().is_some() || literal.datatype() == xsd::STRING).then_some(literal)
}

#[inline]
pub fn string<'v>(value: &'v Value<'_>) -> Option<LiteralRef<'v>> {
    as_string(value.as_term()?)
}

/// The texts of two [compatible](https://www.w3.org/TR/sparql11-query/#func-arg-compatibility)
/// strings.
#[inline]
pub fn compatible<'v>(a: &'v Value<'_>, b: &'v Value<'_>) -> Option<(&'v str, &'v str)> {
    let a = string(a)?;
    let b = string(b)?;
    (b.language().is_none() || have_same_language(a, b)).then_some((a.value(), b.value()))
}

/// A string in the language of `model`.
pub fn with_text(model: LiteralRef<'_>, text: String) -> Value<'static> {
    Value::literal(match (model.language(), model.direction()) {
        (None, _) => Literal::from(text),
        (Some(tag), None) => Literal::new_language_tagged_literal_unchecked(text, tag),
        (Some(tag), Some(direction)) => {
            Literal::new_directional_language_tagged_literal_unchecked(text, tag, direction)
        }
    })
}

/// UCASE or LCASE.
pub fn map_case(value: &Value<'_>, map: fn(&str) -> String) -> Option<Value<'static>> {
    let literal = string(value)?;
    Some(with_text(literal, map(literal.value())))
}

/// STRLEN.
pub fn length(value: &Value<'_>) -> Option<i64> {
    string(value)?.value().chars().count().try_into().ok()
}

/// LANGMATCHES.
pub fn language_matches(tag: &Value<'_>, range: &Value<'_>) -> Option<bool> {
    let (Parsed::String(tag), Parsed::String(range)) = (tag.parsed(), range.parsed()) else {
        return None;
    };
    if range == "*" {
        return Some(!tag.is_empty());
    }
    Some(is_in_language_range(tag, range))
}

/// CONCAT.
pub fn concatenate(values: &[Value<'_>]) -> Result<Option<Value<'static>>> {
    let mut model = values.first().and_then(string);
    let mut bytes = 0;
    for value in values {
        let Some(literal) = string(value) else { return Ok(None) };
        bytes += literal.value().len();
        model.take_if(|model| !have_same_language(*model, literal));
    }
    check_length(bytes)?;
    let mut text = String::with_capacity(bytes);
    text.extend(values.iter().filter_map(string).map(LiteralRef::value));
    Ok(Some(match model {
        Some(model) => with_text(model, text),
        None => Value::literal(text),
    }))
}

/// STRBEFORE.
pub fn before<'a>(value: &Value<'a>, marker: &Value<'_>) -> Option<Value<'a>> {
    let (text, marker) = compatible(value, marker)?;
    match text.find(marker) {
        Some(position) => slice(value, 0, position),
        None => Some(plain("").into()),
    }
}

/// STRAFTER.
pub fn after<'a>(value: &Value<'a>, marker: &Value<'_>) -> Option<Value<'a>> {
    let (text, marker) = compatible(value, marker)?;
    match text.find(marker) {
        Some(position) => slice(value, position + marker.len(), text.len()),
        None => Some(plain("").into()),
    }
}

/// SUBSTR, which counts characters from one.
pub fn substring<'a>(
    value: &Value<'a>,
    start: &Value<'_>,
    length: Option<&Value<'_>>,
) -> Option<Value<'a>> {
    let text = string(value)?.value();
    let offset = |position: i64| {
        let skipped = usize::try_from(position.saturating_sub(1)).unwrap_or(0);
        text.char_indices().nth(skipped).map_or(text.len(), |(offset, _)| offset)
    };
    let start = integer(start)?;
    let end = match length {
        Some(length) => offset(start.saturating_add(integer(length)?.max(0))),
        None => text.len(),
    };
    slice(value, offset(start), end)
}

fn integer(value: &Value<'_>) -> Option<i64> {
    match value.parsed() {
        Parsed::Number(Number::Integer(integer)) => Some(integer),
        _ => None,
    }
}

/// The bytes of a string from `start` to `end`, in its language.
fn slice<'a>(value: &Value<'a>, start: usize, end: usize) -> Option<Value<'a>> {
    value.part(|term| {
        let literal = as_literal(term)?;
        let text = literal.value().get(start..end)?;
        let part = match (literal.language(), literal.direction()) {
            (None, _) => LiteralRef::new_simple_literal(text),
            (Some(tag), None) => LiteralRef::new_language_tagged_literal_unchecked(text, tag),
            (Some(tag), Some(direction)) => {
                LiteralRef::new_directional_language_tagged_literal_unchecked(text, tag, direction)
            }
        };
        Some(part.into())
    })
}

fn have_same_language(a: LiteralRef<'_>, b: LiteralRef<'_>) -> bool {
    a.language() == b.language() && a.direction() == b.direction()
}
