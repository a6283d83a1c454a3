//! Regular expressions that were written for UTF-16, as Java's and JavaScript's are, and so name
//! surrogates.

use std::borrow::Cow;
use std::sync::LazyLock;

use fancy_regex::{Captures, Regex};

/// A class with no member. Text here holds whole characters, so a lone surrogate matches nothing.
const EMPTY_CLASS: &str = r"[^\x00-\x{10FFFF}]";

/// Matches each way in which a pattern names UTF-16 code units.
static ESCAPES: LazyLock<Regex> = LazyLock::new(|| {
    let high = r"\\u([dD][89abAB][0-9a-fA-F]{2})";
    let low = r"\\u([dD][c-fC-F][0-9a-fA-F]{2})";
    let unit = r"\\u([0-9a-fA-F]{4})";
    let forms = [
        // An escaped backslash, which starts no escape.
        r"\\\\".into(),
        // Groups 1 to 4: a range of pairs.
        format!(r"\[{high}-{high}\]\[{low}-{low}\]"),
        // Groups 5 and 6: one pair.
        format!("{high}{low}"),
        // Groups 7 and 8: one unit, or a range of them.
        format!("{unit}(?:-{unit})?"),
    ];
    Regex::new(&forms.join("|")).expect("the expression is valid")
});

/// The pattern with each surrogate pair as the character that it stands for.
pub fn to_code_points(pattern: &str) -> Cow<'_, str> {
    if !pattern.contains("\\u") {
        return pattern.into();
    }
    ESCAPES.replace_all(pattern, |found: &Captures<'_, str>| {
        rewrite(found).unwrap_or_else(|| found[0].to_owned())
    })
}

/// What to write for a match of [`ESCAPES`]. `None` if it can stay as it is.
fn rewrite(found: &Captures<'_, str>) -> Option<String> {
    let unit = |group: usize| u32::from_str_radix(found.get(group)?.as_str(), 16).ok();
    if let Some(first_high) = unit(1) {
        let first = code_point(first_high, unit(3)?);
        let last = code_point(unit(2)?, unit(4)?);
        return Some(format!(r"[\x{{{first:X}}}-\x{{{last:X}}}]"));
    }
    if let Some(high) = unit(5) {
        return Some(format!(r"\x{{{:X}}}", code_point(high, unit(6)?)));
    }
    let first = unit(7)?;
    let last = unit(8).unwrap_or(first);
    if is_surrogate(first) && is_surrogate(last) {
        Some(EMPTY_CLASS.to_owned())
    } else if is_surrogate(first) {
        Some(format!(r"\uE000-\u{last:04X}"))
    } else if is_surrogate(last) {
        Some(format!(r"\u{first:04X}-\uD7FF"))
    } else {
        None
    }
}

fn code_point(high: u32, low: u32) -> u32 {
    0x10000 + ((high - 0xD800) << 10) + (low - 0xDC00)
}

fn is_surrogate(unit: u32) -> bool {
    (0xD800..=0xDFFF).contains(&unit)
}
