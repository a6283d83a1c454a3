//! The XML Schema datatypes that RDF uses.

use std::ops::RangeInclusive;
use std::str::FromStr;

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use bigdecimal::BigDecimal;
use oxrdf::vocab::{rdf, xsd};
use oxrdf::{Literal, LiteralRef, NamedNodeRef};
use oxsdatatypes as types;

pub const NAMESPACE: &str = crate::namespaces::XSD;

/// The types derived from `xsd:integer`, with their values.
pub const INTEGERS: [(&str, RangeInclusive<i128>); 12] = [
    ("long", i64::MIN as i128..=i64::MAX as i128),
    ("int", i32::MIN as i128..=i32::MAX as i128),
    ("short", i16::MIN as i128..=i16::MAX as i128),
    ("byte", i8::MIN as i128..=i8::MAX as i128),
    ("unsignedLong", 0..=u64::MAX as i128),
    ("unsignedInt", 0..=u32::MAX as i128),
    ("unsignedShort", 0..=u16::MAX as i128),
    ("unsignedByte", 0..=u8::MAX as i128),
    ("nonNegativeInteger", 0..=i128::MAX),
    ("positiveInteger", 1..=i128::MAX),
    ("nonPositiveInteger", i128::MIN..=0),
    ("negativeInteger", i128::MIN..=-1),
];

/// The types whose values are strings with their white space tidied.
pub const STRINGS: [&str; 7] =
    ["normalizedString", "token", "language", "Name", "NCName", "NMTOKEN", "anyURI"];

/// The names of all the other types, with spaces between them.
const OTHERS: &str = "string boolean decimal integer double float date time dateTime \
                      dateTimeStamp gYear gMonth gDay gYearMonth gMonthDay duration \
                      yearMonthDuration dayTimeDuration hexBinary base64Binary";

pub const DURATIONS: [NamedNodeRef<'_>; 3] =
    [xsd::DURATION, xsd::DAY_TIME_DURATION, xsd::YEAR_MONTH_DURATION];

/// The digits that the evaluator's decimals have after the point.
pub const FRACTION_DIGITS: usize = 18;

/// Whether it is one of the [types that RDF uses](https://www.w3.org/TR/rdf11-concepts/#xsd-datatypes).
pub fn is_datatype(iri: &str) -> bool {
    let Some(name) = iri.strip_prefix(NAMESPACE) else { return false };
    OTHERS.split(' ').any(|other| other == name)
        || STRINGS.contains(&name)
        || integer_range(name).is_some()
}

/// Whether the datatype is `xsd:integer`, or derived from it.
pub fn is_integer(datatype: &str) -> bool {
    let Some(name) = datatype.strip_prefix(NAMESPACE) else { return false };
    name == "integer" || integer_range(name).is_some()
}

/// The value of an integer or a decimal, however many digits it has. `None` if the literal is of
/// another type, or is not well-formed.
pub fn exact_value(literal: &Literal) -> Option<BigDecimal> {
    let datatype = literal.datatype();
    let is_number = is_integer(datatype.as_str()) || datatype == xsd::DECIMAL;
    if is_number && is_well_formed(literal) { literal.value().parse().ok() } else { None }
}

/// Whether it is a well-formed number with more digits than the evaluator's own types hold.
pub fn is_long_number<'a>(literal: impl Into<LiteralRef<'a>>) -> bool {
    let literal = literal.into();
    let text = literal.value();
    if text.len() <= FRACTION_DIGITS {
        return false;
    }
    let overflows = if literal.datatype() == xsd::DECIMAL {
        !parses_as::<types::Decimal>(text)
    } else {
        is_integer(literal.datatype().as_str()) && !parses_as::<types::Integer>(text)
    };
    overflows && is_well_formed(&literal.into_owned())
}

/// Whether a literal's text is in the lexical space of its datatype. Any text is, for a datatype
/// that is not known.
pub fn is_well_formed(literal: &Literal) -> bool {
    let text = literal.value();
    let Some(name) = literal.datatype().as_str().strip_prefix(NAMESPACE) else {
        return literal.datatype() != rdf::LANG_STRING || literal.language().is_some();
    };
    match name {
        "integer" => is_integer_text(text),
        "decimal" => is_decimal_text(text),
        "double" | "float" => is_floating_point_text(text),
        "boolean" => matches!(text, "true" | "false" | "1" | "0"),
        "dateTime" => parses_as::<types::DateTime>(text),
        "dateTimeStamp" => {
            text.parse::<types::DateTime>().is_ok_and(|time| time.timezone().is_some())
        }
        "date" => parses_as::<types::Date>(text),
        "time" => parses_as::<types::Time>(text),
        "gYear" => parses_as::<types::GYear>(text),
        "gYearMonth" => parses_as::<types::GYearMonth>(text),
        "gMonth" => parses_as::<types::GMonth>(text),
        "gMonthDay" => parses_as::<types::GMonthDay>(text),
        "gDay" => parses_as::<types::GDay>(text),
        "duration" => parses_as::<types::Duration>(text),
        "yearMonthDuration" => parses_as::<types::YearMonthDuration>(text),
        "dayTimeDuration" => parses_as::<types::DayTimeDuration>(text),
        "hexBinary" => {
            text.len().is_multiple_of(2) && text.bytes().all(|byte| byte.is_ascii_hexdigit())
        }
        "base64Binary" => BASE64_STANDARD.decode(text.replace([' ', '\n', '\r'], "")).is_ok(),
        _ => match integer_range(name) {
            Some(range) => is_integer_in(&range, text),
            None => is_string_of(name, text),
        },
    }
}

/// Whether `text` is a value of the one of the [`STRINGS`] that has this name.
pub fn is_string_of(name: &str, text: &str) -> bool {
    match name {
        "normalizedString" => !text.contains(['\t', '\n', '\r']),
        "token" => text.split_ascii_whitespace().collect::<Vec<_>>().join(" ") == text,
        "language" => {
            text.starts_with(|c: char| c.is_ascii_alphabetic()) && text.split('-').all(is_subtag)
        }
        "Name" => is_xml_name(text),
        "NCName" => is_xml_name(text) && !text.contains(':'),
        "NMTOKEN" => is_name_token(text),
        _ => true,
    }
}

/// Whether it is one or more decimal digits.
pub(super) fn is_digits(text: &str) -> bool {
    !text.is_empty() && text.bytes().all(|byte| byte.is_ascii_digit())
}

pub(super) fn without_sign(text: &str) -> &str {
    text.strip_prefix(['+', '-']).unwrap_or(text)
}

/// The values of one of the [`INTEGERS`]. `None` for any other name.
pub fn integer_range(name: &str) -> Option<RangeInclusive<i128>> {
    INTEGERS.iter().find(|(integer, _)| *integer == name).map(|(_, range)| range.clone())
}

fn parses_as<T: FromStr>(text: &str) -> bool {
    text.parse::<T>().is_ok()
}

fn is_integer_text(text: &str) -> bool {
    is_digits(without_sign(text))
}

fn is_integer_in(range: &RangeInclusive<i128>, text: &str) -> bool {
    let saturated = if text.starts_with('-') { i128::MIN } else { i128::MAX };
    is_integer_text(text) && range.contains(&text.parse().unwrap_or(saturated))
}

fn is_decimal_text(text: &str) -> bool {
    is_digits(&without_sign(text).replacen('.', "", 1))
}

pub fn is_floating_point_text(text: &str) -> bool {
    if text == "NaN" || without_sign(text) == "INF" {
        return true;
    }
    let (mantissa, exponent) = text.split_once(['e', 'E']).unwrap_or((text, "0"));
    is_decimal_text(mantissa) && is_integer_text(exponent)
}

fn is_subtag(text: &str) -> bool {
    (1..=8).contains(&text.len()) && text.bytes().all(|byte| byte.is_ascii_alphanumeric())
}

fn is_xml_name(text: &str) -> bool {
    is_name_token(text) && text.starts_with(|c: char| c.is_alphabetic() || matches!(c, '_' | ':'))
}

fn is_name_token(text: &str) -> bool {
    !text.is_empty()
        && text.chars().all(|c| c.is_alphanumeric() || matches!(c, '_' | ':' | '-' | '.' | '·'))
}
