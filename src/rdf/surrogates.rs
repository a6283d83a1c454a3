//! Regular expressions that were written for UTF-16, as Java's and JavaScript's are, and so name
//! surrogates.

use std::borrow::Cow;
use std::sync::LazyLock;

use fancy_regex::{Captures, Regex};

const HIGH: &str = r"\\u([dD][89abAB][0-9a-fA-F]{2})";
const LOW: &str = r"\\u([dD][c-fC-F][0-9a-fA-F]{2})";
/// A class with no member. Text here holds whole characters, so a lone surrogate matches nothing.
const NOTHING: &str = r"[^\x00-\x{10FFFF}]";

/// The pattern with each surrogate pair as the character that it stands for.
pub fn to_code_points(pattern: &str) -> Cow<'_, str> {
    static ESCAPES: LazyLock<Regex> = LazyLock::new(|| {
        let unit = r"\\u([0-9a-fA-F]{4})";
        let forms = [
            r"\\\\".into(),
            format!(r"\[{HIGH}-{HIGH}\]\[{LOW}-{LOW}\]"),
            format!("{HIGH}{LOW}"),
            format!("{unit}(?:-{unit})?"),
        ];
        Regex::new(&forms.join("|")).expect("the expression is valid")
    });
    if !pattern.contains("\\u") {
        return pattern.into();
    }
    ESCAPES.replace_all(pattern, |found: &Captures<'_, str>| {
        let unit = |group: usize| u32::from_str_radix(found.get(group)?.as_str(), 16).ok();
        let join = |high: u32, low: u32| 0x10000 + ((high - 0xD800) << 10) + (low - 0xDC00);
        if let [Some(first_high), Some(last_high), Some(first_low), Some(last_low)] =
            [1, 2, 3, 4].map(unit)
        {
            return format!(
                r"[\x{{{:X}}}-\x{{{:X}}}]",
                join(first_high, first_low),
                join(last_high, last_low)
            );
        }
        if let [Some(high), Some(low)] = [5, 6].map(unit) {
            return format!(r"\x{{{:X}}}", join(high, low));
        }
        let Some(first) = unit(7) else { return found[0].to_owned() };
        let is_surrogate = |unit: u32| (0xD800..=0xDFFF).contains(&unit);
        match (first, unit(8).unwrap_or(first)) {
            (first, last) if is_surrogate(first) && is_surrogate(last) => NOTHING.to_owned(),
            (first, last) if is_surrogate(first) => format!(r"\uE000-\u{last:04X}"),
            (first, last) if is_surrogate(last) => format!(r"\u{first:04X}-\uD7FF"),
            _ => found[0].to_owned(),
        }
    })
}
