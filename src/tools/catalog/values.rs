//! The graph's literals as OpenMetadata's results have them.

use std::collections::BTreeMap;

use oxrdf::Literal;
use oxrdf::vocab::xsd;
use oxsdatatypes::{DateTime, Double};
use serde_json::{Map, Number, Value};

use crate::rdf::parse_boolean;

/// Fields that the graph holds as JSON text.
const STRUCTURED: [&str; 1] = ["metricExpression"];

pub fn fields(values: &BTreeMap<&'static str, Literal>) -> Map<String, Value> {
    values.iter().map(|(name, literal)| ((*name).to_owned(), field(name, literal))).collect()
}

fn field(name: &str, literal: &Literal) -> Value {
    let special = match name {
        "updatedAt" => epoch_milliseconds(literal.value()),
        _ if STRUCTURED.contains(&name) => serde_json::from_str(literal.value()).ok(),
        _ => None,
    };
    special.unwrap_or_else(|| value(literal))
}

/// A number or a boolean as that, and anything else as its text.
pub fn value(literal: &Literal) -> Value {
    let numbers = [xsd::INTEGER, xsd::INT, xsd::LONG, xsd::DECIMAL, xsd::DOUBLE, xsd::FLOAT];
    let mut typed = None;
    if literal.datatype() == xsd::BOOLEAN {
        typed = parse_boolean(literal.value()).map(Value::Bool);
    } else if numbers.contains(&literal.datatype()) {
        typed = literal.value().parse::<Number>().ok().map(Value::Number);
    }
    typed.unwrap_or_else(|| literal.value().into())
}

fn epoch_milliseconds(text: &str) -> Option<Value> {
    let epoch: DateTime = "1970-01-01T00:00:00Z".parse().ok()?;
    let seconds = text.parse::<DateTime>().ok()?.checked_sub(epoch)?.as_seconds();
    Some(Value::from((f64::from(Double::from(seconds)) * 1000.0).round() as i64))
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn a_time_becomes_milliseconds_and_what_is_ill_formed_stays_text() {
        let time = Literal::new_typed_literal("1970-01-01T01:00:01.5+01:00", xsd::DATE_TIME);
        assert_eq!(field("updatedAt", &time), json!(1500));
        assert_eq!(field("updatedAt", &Literal::from("soon")), json!("soon"));
        assert_eq!(value(&Literal::new_typed_literal("NaN", xsd::DOUBLE)), json!("NaN"));
    }
}
