//! Integers and decimals as text, which can be compared without the cost of parsing them.

use std::cmp::Ordering;
use std::fmt;

/// A well-formed number without its needless zeros. It is displayed in its canonical form.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Digits<'a> {
    is_negative: bool,
    whole: &'a str,
    fraction: &'a str,
}

impl<'a> Digits<'a> {
    pub fn new(text: &'a str) -> Self {
        let unsigned = text.trim_start_matches(['+', '-']);
        let (whole, fraction) = unsigned.split_once('.').unwrap_or((unsigned, ""));
        let magnitude = Self {
            is_negative: false,
            whole: whole.trim_start_matches('0'),
            fraction: fraction.trim_end_matches('0'),
        };
        if text.starts_with('-') { magnitude.negated() } else { magnitude }
    }

    pub fn count(self) -> usize {
        self.whole.len() + self.fraction.len()
    }

    pub fn negated(self) -> Self {
        Self { is_negative: !self.is_negative && self.count() > 0, ..self }
    }

    /// The number without its fraction.
    pub fn truncated(self) -> Self {
        Self { is_negative: self.is_negative && !self.whole.is_empty(), fraction: "", ..self }
    }

    fn magnitude(self) -> (usize, &'a str, &'a str) {
        (self.whole.len(), self.whole, self.fraction)
    }
}

impl Ord for Digits<'_> {
    fn cmp(&self, other: &Self) -> Ordering {
        match (self.is_negative, other.is_negative) {
            (false, false) => self.magnitude().cmp(&other.magnitude()),
            (true, true) => other.magnitude().cmp(&self.magnitude()),
            (true, false) => Ordering::Less,
            (false, true) => Ordering::Greater,
        }
    }
}

impl PartialOrd for Digits<'_> {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl fmt::Display for Digits<'_> {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let sign = if self.is_negative { "-" } else { "" };
        let whole = if self.whole.is_empty() { "0" } else { self.whole };
        let point = if self.fraction.is_empty() { "" } else { "." };
        write!(formatter, "{sign}{whole}{point}{}", self.fraction)
    }
}
