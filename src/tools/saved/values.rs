//! A parameter's value in JSON, and as text.

use serde_json::{Number, Value};

use crate::rdf::parse_boolean;
use crate::saved::{JsonType, ValueType};

/// From here on, a double does not hold every whole number.
const MIN_INEXACT: f64 = (1_u64 << f64::MANTISSA_DIGITS) as f64;

/// The text of an argument. An error says why it has none.
pub fn lexical_form(value: Value, value_type: &ValueType) -> Result<String, &'static str> {
    let number = match value {
        Value::String(text) => return Ok(text),
        Value::Bool(truth) => return Ok(truth.to_string()),
        Value::Number(number) => number,
        _ => return Err("expected one value, and not a list or an object"),
    };
    let double = match number.as_f64() {
        Some(double) if number.is_f64() => double,
        _ => return Ok(number.to_string()),
    };
    match value_type.json_type() {
        JsonType::Integer if double.abs() >= MIN_INEXACT => {
            Err("JSON may have rounded so large a number; give its digits as a string")
        }
        JsonType::Number if *value_type == ValueType::Number && double.abs() >= MIN_INEXACT => {
            Ok(format!("{double:e}"))
        }
        // This has no exponent, which a decimal may not have, and no fraction if that is zero.
        JsonType::Integer | JsonType::Number => Ok(double.to_string()),
        JsonType::String | JsonType::Boolean => Ok(number.to_string()),
    }
}

/// A default or an enumerated value, as a schema shows it. It stays a string if JSON has no value
/// that is the same.
pub fn json_value(text: &str, json_type: JsonType) -> Value {
    let bare = text.trim();
    let whole = bare.parse::<i64>().ok().map(Value::from);
    let typed = match json_type {
        JsonType::String => None,
        JsonType::Boolean => parse_boolean(&bare.to_ascii_lowercase()).map(Value::from),
        JsonType::Integer => whole,
        JsonType::Number => whole.or_else(|| Some(Number::from_f64(bare.parse().ok()?)?.into())),
    };
    typed.unwrap_or_else(|| text.into())
}
