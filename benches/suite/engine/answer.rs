//! Answers in a form in which those of two engines can be compared.

use std::collections::BTreeMap;

use serde_json::Value;

/// The text of each bound variable.
pub type Row = BTreeMap<String, String>;

/// The rows of a result that is shaped as sparqlmux's are. A boolean is one row.
pub fn rows(result: &Value) -> Vec<Row> {
    if let Some(boolean) = result["result"].as_bool() {
        return vec![Row::from([("result".into(), boolean.to_string())])];
    }
    assert_ne!(result["truncated"], true, "the answer is not whole");
    result["rows"].as_array().unwrap().iter().map(row).collect()
}

fn row(cells: &Value) -> Row {
    let mut row = Row::new();
    for (variable, cell) in cells.as_object().unwrap() {
        let Some(text) = cell.as_str() else { continue };
        // Oxigraph keeps a number's value, and not its form.
        let text = text.parse::<f64>().map_or_else(|_| text.into(), |number| number.to_string());
        row.insert(variable.clone(), text);
    }
    row
}
