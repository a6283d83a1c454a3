//! Answers in a form in which those of two engines can be compared.

use std::collections::{BTreeMap, BTreeSet};

use serde_json::Value;

use super::shop::PREFIXES;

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

/// Whether our rows are right, going by the reference's. `ask` puts another query to the reference.
pub fn agrees(
    query: &str,
    own: &[Row],
    mut reference: Vec<Row>,
    mut ask: impl FnMut(&str) -> Value,
) -> bool {
    if query.contains("ORDER BY") {
        return own == reference;
    }
    if query.contains("LIMIT") {
        let different: BTreeSet<_> = own.iter().collect();
        return own.len() == reference.len()
            && different.len() == own.len()
            && own.iter().all(|row| is_solution(query, row, &mut ask));
    }
    let mut own = own.to_vec();
    own.sort();
    reference.sort();
    own == reference
}

/// Whether the row is among those of a query without its LIMIT. The query is asked for the row's
/// subject alone.
fn is_solution(query: &str, row: &Row, ask: impl FnOnce(&str) -> Value) -> bool {
    let variable = query.split(' ').nth(1).unwrap();
    let mut rest = row.clone();
    let Some(subject) = rest.remove(&variable[1..]) else { return false };
    let (columns, pattern) = query[..=query.rfind('}').unwrap()].split_once('{').unwrap();
    let pattern = pattern.replace(&format!("{variable} "), &format!("<{subject}> "));
    rows(&ask(&format!("{PREFIXES} {columns} {{{pattern}"))).contains(&rest)
}
