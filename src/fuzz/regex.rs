//! XPath's regular expressions. The input has four lines: flags, a pattern, a replacement and a
//! text.

use itertools::Itertools;

use crate::rdf::Regex;

/// Any pattern is refused or runs to an end, and matching agrees with replacing.
pub fn check(input: &[u8]) {
    let Ok(input) = str::from_utf8(input) else { return };
    let Some((flags, pattern, replacement, text)) = input.splitn(4, '\n').collect_tuple() else {
        return;
    };
    let quoted = Regex::new(pattern, "q").and_then(|regex| regex.is_match(pattern));
    assert!(matches!(quoted, Ok(true)), "a quoted pattern does not match itself");

    let Ok(regex) = Regex::new(pattern, flags) else { return };
    if let Ok(false) = regex.is_match(text)
        && let Ok(Some(replaced)) = regex.replace(text, replacement)
    {
        assert_eq!(replaced, text);
    }
    if let Ok(replaced) = regex.replace(text, "$0") {
        assert_eq!(replaced.as_deref(), Some(text));
    }
}
