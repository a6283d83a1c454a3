//! What Virtuoso does to values, as measured on 7.2.5 and 7.2.16, and how that is undone or
//! foreseen.

use oxrdf::vocab::xsd as datatype;
use oxrdf::{Literal, NamedNodeRef, Term};
use oxsdatatypes::Duration;

use crate::error::{Code, Result};
use crate::rdf::{is_roundable, lexical, xsd};

use crate::store::dialect::ValueLimits;

pub const VALUE_LIMITS: ValueLimits =
    ValueLimits { alters_upload, alters_update, is_damaged, duration_in_upload: with_fraction };

/// What a decimal keeps after the point, and in all.
const FRACTION_DIGITS: i64 = 15;
const DIGITS: u64 = 40;
/// An integer with this many digits is kept as a decimal.
const LONG_INTEGER_DIGITS: usize = 18;
/// Times keep microseconds.
const SECOND_DIGITS: usize = 6;
/// The significant digits of a floating-point number in 7.2.5's results.
const PRINTED_DIGITS: usize = 6;

const DATES: [NamedNodeRef<'_>; 5] = [
    datatype::DATE,
    datatype::DATE_TIME,
    datatype::DATE_TIME_STAMP,
    datatype::G_YEAR,
    datatype::G_YEAR_MONTH,
];

const WKT: &str = "http://www.opengis.net/ont/geosparql#wktLiteral";
/// The type that it gives to WKT, whose coordinates it then prints with fewer digits.
const GEOMETRY: &str = "http://www.openlinksw.com/schemas/virtrdf#Geometry";

/// In an upload, an integer past 32 bits becomes a decimal unless it is written without quotes.
pub fn respell_upload(literal: &Literal) -> Option<String> {
    if literal.datatype() != datatype::INTEGER {
        return with_fraction(literal).map(|duration| duration.to_string());
    }
    let integer = literal.value().parse::<i64>().ok()?;
    (integer != i64::MIN).then(|| integer.to_string())
}

/// A duration with its whole seconds written as `30.0S`. 7.2.5 reads `30S` as 30.3 seconds.
fn with_fraction(literal: &Literal) -> Option<Literal> {
    if !xsd::DURATIONS.contains(&literal.datatype()) || literal.value().contains('.') {
        return None;
    }
    let start = literal.value().strip_suffix('S')?;
    Some(Literal::new_typed_literal(format!("{start}.0S"), literal.datatype()))
}

/// Gives back the form of a duration, a long integer or a year before the common era.
pub fn repair(literal: &mut Literal) {
    let kind = literal.datatype();
    let text = literal.value();
    let digits = text.strip_prefix('-').unwrap_or(text);
    let is_whole = !digits.is_empty() && digits.bytes().all(|byte| byte.is_ascii_digit());
    if kind == datatype::DECIMAL && is_whole && digits.len() >= LONG_INTEGER_DIGITS {
        *literal = Literal::new_typed_literal(text, datatype::INTEGER);
    } else if xsd::DURATIONS.contains(&kind) {
        // A duration is kept as a whole number of months, or as a floating-point number of seconds.
        let sign = if text.starts_with('-') { "-" } else { "" };
        let written = match digits.parse::<f64>() {
            Ok(_) if is_whole && kind != datatype::DAY_TIME_DURATION => format!("{sign}P{digits}M"),
            Ok(seconds) => format!("{sign}PT{seconds}S"),
            Err(_) => return,
        };
        if let Ok(duration) = written.parse::<Duration>() {
            let is_no_months = kind == datatype::YEAR_MONTH_DURATION && digits == "0";
            *literal = Literal::new_typed_literal(
                if is_no_months { written } else { duration.to_string() },
                kind,
            );
        }
    } else if DATES.contains(&kind)
        && text.starts_with('-')
        && digits.split(['-', '+', 'Z']).next().map(str::len) == Some(3)
    {
        *literal = Literal::new_typed_literal(format!("-0{digits}"), kind);
    }
}

/// An expression for the digits that SELECT leaves out of a variable's number: STR, which has 16 of
/// the 17, and by how much the number differs from that.
pub fn more_digits(variable: &str) -> String {
    let types =
        [datatype::DOUBLE, datatype::FLOAT, datatype::DURATION, datatype::DAY_TIME_DURATION];
    let types = types.map(|iri| iri.to_string()).join(", ");
    let rest = format!("?{variable} - {}(STR(?{variable}))", datatype::DOUBLE);
    format!(
        "IF(isNumeric(?{variable}) && DATATYPE(?{variable}) IN ({types}), \
         CONCAT(STR(?{variable}), \" \", STR({rest})), \"\")"
    )
}

/// Completes a rounded number with the value of [`more_digits`].
pub fn complete(term: &mut Term, more: &Term) -> Result<()> {
    let is_roundable = is_roundable(term);
    let Term::Literal(literal) = term else { return Ok(()) };
    let printed = literal.value();
    let mantissa = printed.split(['e', 'E']).next().unwrap_or(printed);
    let significant = mantissa.replace(['-', '.'], "").trim_matches('0').len();
    // A number that is printed as a floating-point one has a point or an exponent. INF and a number
    // of months do not.
    if !is_roundable
        || !printed.contains(['.', 'e'])
        || printed.parse::<f64>().is_err()
        || significant > PRINTED_DIGITS
    {
        return Ok(());
    }
    let parts = lexical(more).split(' ').map(str::parse::<f64>).collect::<Result<Vec<_>, _>>();
    let text = match parts.as_deref() {
        Ok([near, _]) if literal.datatype() == datatype::FLOAT => format!("{:?}", *near as f32),
        Ok([near, rest]) if near.is_finite() && rest.is_finite() => {
            format!("{:?}", if *rest == 0.0 { *near } else { near + rest })
        }
        _ => {
            return Err(Code::Unsupported.error(
                format!("the store gives {literal} only rounded"),
                "Leave that value out, or use a version of Virtuoso that prints all digits, such \
                 as 7.2.16.",
            ));
        }
    };
    *literal = Literal::new_typed_literal(text, literal.datatype());
    Ok(())
}

fn alters_upload(literal: &Literal) -> bool {
    let kind = literal.datatype();
    if kind.as_str() == WKT {
        return is_rounded_point(literal.value());
    }
    // It keeps this type in a signed 32-bit number.
    if kind == datatype::UNSIGNED_INT {
        return literal.value().trim().parse::<i32>().is_err();
    }
    if let Some(number) = xsd::exact_value(literal) {
        let number = number.normalized();
        let fraction = number.fractional_digit_count();
        return fraction > FRACTION_DIGITS
            || number.digits() + fraction.min(0).unsigned_abs() > DIGITS;
    }
    if DATES.contains(&kind) || kind == datatype::TIME {
        let fraction = literal
            .value()
            .split_once('.')
            .and_then(|(_, rest)| rest.split(['Z', '+', '-']).next());
        let is_too_fine =
            fraction.is_some_and(|digits| digits.trim_end_matches('0').len() > SECOND_DIGITS);
        return is_too_fine || !xsd::is_well_formed(literal);
    }
    // It makes 0 of `abc`, and 1 of `1.5`.
    xsd::is_integer(kind.as_str()) && literal.value().trim().parse::<i128>().is_err()
}

/// It keeps a point's coordinates as 32-bit floats.
fn is_rounded_point(geometry: &str) -> bool {
    let Some((kind, coordinates)) = geometry.split_once('(') else { return false };
    let mut numbers = coordinates.split([' ', ')']).filter_map(|number| number.parse::<f64>().ok());
    kind.trim_end().to_ascii_uppercase().rsplit([' ', '>']).next() == Some("POINT")
        && numbers.any(|number| (number as f32).to_string().parse() != Ok(number))
}

/// In an update, a float passes through a decimal.
fn alters_update(literal: &Literal) -> bool {
    let is_rounded =
        |number: f32| format!("{number:.*}", FRACTION_DIGITS as usize).parse() != Ok(number);
    let float = literal.value().parse::<f32>().ok().filter(|number| number.is_finite());
    alters_upload(literal)
        || (literal.datatype() == datatype::FLOAT && float.is_some_and(is_rounded))
}

/// A number with too many digits has become `INF`.
fn is_damaged(literal: &Literal) -> bool {
    literal.datatype().as_str() == GEOMETRY
        || (literal.datatype() == datatype::DECIMAL && literal.value().ends_with("INF"))
}
