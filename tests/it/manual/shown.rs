//! Whether what a page shows is what a command printed. A page may leave things out.

use serde_json::{Value, json};

/// Stands for what varies or is left out.
const GAP: &str = "…";

pub fn agrees(shown: &str, printed: &str) -> bool {
    match (shown.parse::<Value>(), printed.parse::<Value>()) {
        (Ok(shown), Ok(printed)) => is_part_of(&shown, &printed),
        _ => fits(shown.trim(), printed.replace("\r\n", "\n").trim()),
    }
}

/// An object may lack fields, a list may end in a gap, and a string may have gaps.
fn is_part_of(shown: &Value, printed: &Value) -> bool {
    match (shown, printed) {
        (Value::Object(shown), Value::Object(printed)) => shown.iter().all(|(name, field)| {
            printed.get(name).is_some_and(|printed| is_part_of(field, printed))
        }),
        (Value::Array(shown), Value::Array(printed)) => {
            let (start, has_all) = match shown.split_last() {
                Some((last, start)) if last == GAP => (start, printed.len() > start.len()),
                _ => (&shown[..], printed.len() == shown.len()),
            };
            has_all && start.iter().zip(printed).all(|(shown, printed)| is_part_of(shown, printed))
        }
        (Value::String(shown), Value::String(printed)) => fits(shown, printed),
        _ => shown == GAP || shown == printed,
    }
}

fn fits(shown: &str, printed: &str) -> bool {
    let Some((start, rest)) = shown.split_once(GAP) else { return shown == printed };
    let Some(printed) = printed.strip_prefix(start) else { return false };
    (0..=printed.len()).filter_map(|from| printed.get(from..)).any(|end| fits(rest, end))
}

#[test]
fn a_page_may_leave_out_but_not_differ() {
    let printed = json!({ "count": 2, "hint": "Ask again.", "rows": [1, 2] }).to_string();
    for shown in [json!({ "count": 2 }), json!({ "hint": "Ask …", "rows": [1, "…"] })] {
        assert!(agrees(&shown.to_string(), &printed), "{shown}");
    }
    for shown in [
        json!({ "count": 3 }),
        json!({ "total": "…" }),
        json!({ "hint": "Ask … later." }),
        json!({ "rows": [1] }),
        json!({ "rows": [1, 2, "…"] }),
    ] {
        assert!(!agrees(&shown.to_string(), &printed), "{shown}");
    }
}
