//! Asks a store for a part of a query's results, by editing only its solution modifiers.

use std::borrow::Cow;

use super::guard::Checked;
use super::outline::Form;

/// A part of a query's own results.
#[derive(Debug, Clone, Copy, Default)]
pub struct Slice {
    pub offset: u64,
    pub limit: Option<u64>,
    /// Order rows that the query's ORDER BY leaves tied. Stores break ties differently for each
    /// LIMIT, which would repeat some rows across pages and lose others.
    pub break_ties: bool,
}

/// Stores read LIMIT and OFFSET as signed 64-bit numbers, and add them.
const LARGEST: u64 = i64::MAX as u64 / 2;

impl Checked {
    /// The text that gives `slice` of a SELECT.
    ///
    /// A store with a `sort_limit` cannot skip and keep more sorted rows than that in one step.
    pub fn sliced(&self, slice: Slice, sort_limit: Option<u64>) -> Cow<'_, str> {
        let (text, outline) = (self.text(), &self.outline);
        if outline.form != Form::Select {
            return text.into();
        }
        let remaining = outline.limit.map(|own| own.saturating_sub(slice.offset));
        let limit = [remaining, slice.limit].into_iter().flatten().min();
        let offset = outline.offset.saturating_add(slice.offset).min(LARGEST);
        let ties: String = self.tie_breakers().filter(|_| slice.break_ties).map(|name| format!(" ?{name}")).collect();
        if (limit, offset) == (outline.limit, outline.offset) && ties.is_empty() {
            return text.into();
        }
        let mut window = limit.map(|limit| format!(" LIMIT {}", limit.min(LARGEST))).unwrap_or_default();
        if offset > 0 {
            window += &format!(" OFFSET {offset}");
        }
        let (prologue, body) = (&text[..outline.body], &text[outline.body..outline.slice.start]);
        let reach = offset.saturating_add(limit.unwrap_or(0));
        if self.is_ordered() && sort_limit.is_some_and(|most| reach > most) {
            let values = &text[outline.slice.end..outline.end];
            return format!("{prologue}SELECT * WHERE {{ {{ {body}{ties}{values} }} }}{window}").into();
        }
        format!("{prologue}{body}{ties}{window} {}", &text[outline.slice.end..]).into()
    }

    pub fn is_ordered(&self) -> bool {
        self.outline.sort_keys.is_some()
    }

    /// Whether two different rows may be equal under the query's ORDER BY.
    pub fn may_tie(&self) -> bool {
        self.tie_breakers().next().is_some()
    }

    fn tie_breakers(&self) -> impl Iterator<Item = &String> {
        let keys = self.outline.sort_keys.as_ref();
        self.columns().iter().filter(move |column| keys.is_some_and(|keys| !keys.contains(column)))
    }
}
