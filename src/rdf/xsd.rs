//! The XML Schema datatypes that RDF uses.

use std::ops::RangeInclusive;

use bigdecimal::BigDecimal;
use oxrdf::Literal;
use oxrdf::NamedNodeRef;
use oxrdf::vocab::rdf;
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

pub fn is_derived_integer(datatype: &str) -> bool {
    datatype
        .strip_prefix(NAMESPACE)
        .is_some_and(|local| INTEGERS.iter().any(|(name, _)| *name == local))
}

pub const DURATIONS: [NamedNodeRef<'_>; 3] = {
    use oxrdf::vocab::xsd::{DAY_TIME_DURATION, DURATION, YEAR_MONTH_DURATION};
    [DURATION, DAY_TIME_DURATION, YEAR_MONTH_DURATION]
};

/// Whether the datatype is `xsd:integer`, or derived from it.
pub fn is_integer(datatype: &str) -> bool {
    datatype.strip_prefix(NAMESPACE) == Some("integer") || is_derived_integer(datatype)
}

/// The value of a well-formed integer or decimal, however many digits it has.
pub fn exact_value(literal: &Literal) -> Option<BigDecimal> {
    let datatype = literal.datatype();
    let is_number = is_integer(datatype.as_str()) || datatype == oxrdf::vocab::xsd::DECIMAL;
    if is_number && is_well_formed(literal) { literal.value().parse().ok() } else { None }
}

/// The types whose values are strings with their white space tidied.
pub const STRINGS: [&str; 7] =
    ["normalizedString", "token", "language", "Name", "NCName", "NMTOKEN", "anyURI"];

const OTHERS: &str = "string boolean decimal integer double float date time dateTime \
                      dateTimeStamp gYear gMonth gDay gYearMonth gMonthDay duration \
                      yearMonthDuration dayTimeDuration hexBinary base64Binary";

pub fn is_datatype(iri: &str) -> bool {
    let mut names = OTHERS.split(' ').chain(STRINGS).chain(INTEGERS.iter().map(|(name, _)| *name));
    iri.strip_prefix(NAMESPACE).is_some_and(|local| names.any(|name| name == local))
}

/// Whether `text` is a value of one of the [`STRINGS`] types.
pub fn is_string_of(name: &str, text: &str) -> bool {
    let name_chars = !text.is_empty()
        && text
            .chars()
            .all(|c| c.is_alphanumeric() || matches!(c, '_' | ':' | '-' | '.' | '\u{B7}'));
    let is_name =
        name_chars && text.starts_with(|c: char| c.is_alphabetic() || matches!(c, '_' | ':'));
    let subtag = |tag: &str| {
        (1..=8).contains(&tag.len()) && tag.bytes().all(|byte| byte.is_ascii_alphanumeric())
    };
    match name {
        "normalizedString" => !text.contains(['\t', '\n', '\r']),
        "token" => text.split_ascii_whitespace().collect::<Vec<_>>().join(" ") == text,
        "language" => {
            text.split('-').all(subtag) && text.starts_with(|c: char| c.is_ascii_alphabetic())
        }
        "Name" => is_name,
        "NCName" => is_name && !text.contains(':'),
        "NMTOKEN" => name_chars,
        _ => true,
    }
}

/// Whether a literal's text is in the lexical space of its datatype. Any text is, for a datatype
/// that is not known.
pub fn is_well_formed(literal: &Literal) -> bool {
    fn parses<T: std::str::FromStr>(text: &str) -> bool {
        text.parse::<T>().is_ok()
    }
    let text = literal.value();
    let Some(name) = literal.datatype().as_str().strip_prefix(NAMESPACE) else {
        return literal.datatype() != rdf::LANG_STRING || literal.language().is_some();
    };
    let unsigned = |text: &'_ str| text.strip_prefix(['+', '-']).unwrap_or(text).to_owned();
    let digits = |text: &str| !text.is_empty() && text.bytes().all(|byte| byte.is_ascii_digit());
    let decimal = |text: &str| digits(&unsigned(text).replacen('.', "", 1));
    match name {
        "integer" => digits(&unsigned(text)),
        _ if let Some((_, values)) = INTEGERS.iter().find(|(integer, _)| *integer == name) => {
            let beyond_i128 = if text.starts_with('-') { i128::MIN } else { i128::MAX };
            digits(&unsigned(text)) && values.contains(&text.parse().unwrap_or(beyond_i128))
        }
        "decimal" => decimal(text),
        "double" | "float" => {
            let (mantissa, exponent) = text.split_once(['e', 'E']).unwrap_or((text, "0"));
            text == "NaN"
                || unsigned(text) == "INF"
                || (decimal(mantissa) && digits(&unsigned(exponent)))
        }
        "boolean" => matches!(text, "true" | "false" | "1" | "0"),
        "dateTime" => parses::<types::DateTime>(text),
        "dateTimeStamp" => {
            text.parse::<types::DateTime>().is_ok_and(|time| time.timezone().is_some())
        }
        "date" => parses::<types::Date>(text),
        "time" => parses::<types::Time>(text),
        "gYear" => parses::<types::GYear>(text),
        "gYearMonth" => parses::<types::GYearMonth>(text),
        "gMonth" => parses::<types::GMonth>(text),
        "gMonthDay" => parses::<types::GMonthDay>(text),
        "gDay" => parses::<types::GDay>(text),
        "duration" => parses::<types::Duration>(text),
        "yearMonthDuration" => parses::<types::YearMonthDuration>(text),
        "dayTimeDuration" => parses::<types::DayTimeDuration>(text),
        "hexBinary" => {
            text.len().is_multiple_of(2) && text.bytes().all(|byte| byte.is_ascii_hexdigit())
        }
        "base64Binary" => base64::Engine::decode(
            &base64::prelude::BASE64_STANDARD,
            text.replace([' ', '\n', '\r'], ""),
        )
        .is_ok(),
        _ => is_string_of(name, text),
    }
}

/// Whether it is a well-formed number with more digits than the evaluator's own types hold.
pub fn is_long_number(literal: &Literal) -> bool {
    let text = literal.value();
    if text.len() <= FRACTION_DIGITS {
        return false;
    }
    let is_refused = if literal.datatype() == oxrdf::vocab::xsd::DECIMAL {
        text.parse::<oxsdatatypes::Decimal>().is_err()
    } else {
        is_integer(literal.datatype().as_str()) && text.parse::<oxsdatatypes::Integer>().is_err()
    };
    is_refused && is_well_formed(literal)
}

/// The digits that the evaluator's decimals have after the point.
pub const FRACTION_DIGITS: usize = 18;
