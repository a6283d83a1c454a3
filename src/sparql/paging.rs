//! Asks a store for a part of a query's results, by editing only its solution modifiers.

use std::borrow::Cow;

use spargebra::Query;
use spargebra::algebra::GraphPattern;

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
        // Under a bare aggregate, Virtuoso applies the outer LIMIT to a limited subquery, and so miscounts.
        if outline.form != Form::Select || (slice.offset == 0 && self.has_one_row()) {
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

    /// Whether the query aggregates without GROUP BY.
    fn has_one_row(&self) -> bool {
        use GraphPattern as P;
        let Some(Query::Select { pattern, .. }) = self.algebra() else { return false };
        let (mut pattern, mut projections) = (pattern, 0);
        loop {
            projections += usize::from(matches!(pattern, P::Project { .. }));
            pattern = match pattern {
                P::Group { variables, .. } => return variables.is_empty(),
                P::Project { inner, .. } if projections == 1 => inner,
                P::Slice { inner, .. }
                | P::Distinct { inner }
                | P::Reduced { inner }
                | P::OrderBy { inner, .. }
                | P::Extend { inner, .. }
                | P::Filter { inner, .. } => inner,
                _ => return false,
            };
        }
    }

    /// Whether its LIMIT is zero.
    pub fn asks_for_nothing(&self) -> bool {
        self.outline.limit == Some(0)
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
