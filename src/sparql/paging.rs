//! Asks a store for a part of a query's results, by editing only its solution modifiers.

use std::borrow::Cow;

use spargebra::Query;
use spargebra::algebra::GraphPattern;
use spargebra::term::Variable;

use super::guard::CheckedQuery;
use super::outline::Form;

/// Stores read LIMIT and OFFSET as signed 64-bit numbers, and add them.
const MAX_LIMIT_OR_OFFSET: u64 = i64::MAX as u64 / 2;

/// A part of a query's own results.
#[derive(Debug, Clone, Copy, Default)]
pub struct Slice {
    pub offset: u64,
    pub limit: Option<u64>,
    /// Order rows that the query's ORDER BY leaves tied. Stores break ties differently for each
    /// LIMIT, which would repeat some rows across pages and lose others.
    pub break_ties: bool,
}

impl Slice {
    /// A limit that stands for none. Some stores read one as a 32-bit number, and some take no
    /// OFFSET without it.
    pub const MAX_LIMIT: u64 = i32::MAX as u64 / 2;
}

/// Where a store departs from the standard in applying LIMIT and OFFSET.
#[derive(Debug, Clone, Copy, Default)]
pub struct SliceQuirks {
    /// The most sorted rows that it can skip and keep in one step. Past that, the rows are sorted
    /// in a subquery and sliced outside.
    pub max_sorted_rows: Option<u64>,
    /// It applies LIMIT and OFFSET before a closing VALUES, so that is moved into the pattern.
    pub slices_before_closing_values: bool,
}

impl CheckedQuery {
    /// The text that gives `slice` of a SELECT. Any other form's text stays as it is.
    pub fn sliced(&self, slice: Slice, quirks: SliceQuirks) -> Cow<'_, str> {
        let text = self.text();
        let outline = &self.outline;
        // Under a bare aggregate, Virtuoso miscounts: it applies the outer LIMIT to a limited
        // subquery.
        if outline.form != Form::Select || (slice.offset == 0 && self.has_one_row()) {
            return text.into();
        }
        let remaining = outline.limit.map(|own| own.saturating_sub(slice.offset));
        let limit = [remaining, slice.limit].into_iter().flatten().min();
        let offset = outline.offset.saturating_add(slice.offset).min(MAX_LIMIT_OR_OFFSET);
        let mut more_keys = String::new();
        if slice.break_ties {
            more_keys = self.tie_breakers().map(|name| format!(" ?{name}")).collect();
        }
        let values = &text[outline.slice.end..outline.end];
        let is_cut_before_values = quirks.slices_before_closing_values
            && !values.trim().is_empty()
            && (limit.is_some() || offset > 0);
        let is_same = limit == outline.limit && offset == outline.offset && more_keys.is_empty();
        let rows_to_sort = offset.saturating_add(limit.unwrap_or(0));
        let sorts_too_many =
            self.is_ordered() && quirks.max_sorted_rows.is_some_and(|max| rows_to_sort > max);
        if is_same && !is_cut_before_values && !sorts_too_many {
            return text.into();
        }

        let prologue = &text[..outline.body_start];
        let mut select = format!("{}{more_keys}", &text[outline.body_start..outline.slice.start]);
        let mut rest = &text[outline.slice.end..];
        if is_cut_before_values && let Some(joined) = self.with_values_joined(&select, values) {
            select = joined;
            rest = "";
        }
        if sorts_too_many {
            select = format!("SELECT * WHERE {{ {{ {select} {rest}\n}} }}");
            rest = "";
        }
        format!("{prologue}{select}{} {rest}", limit_and_offset(limit, offset)).into()
    }

    /// Wraps `sliced`, a text from [`Self::sliced`], in a SELECT of its columns and then `more`.
    pub fn with_more_columns(&self, sliced: &str, more: &str) -> String {
        let (prologue, body) = sliced.split_at(self.outline.body_start);
        let columns: String = self.columns().iter().map(|name| format!("?{name} ")).collect();
        format!("{prologue}SELECT {columns}{more} WHERE {{ {{ {body}\n}} }}")
    }

    /// Its own LIMIT, outside any subquery.
    pub fn limit(&self) -> Option<u64> {
        self.outline.limit
    }

    /// Its own OFFSET, outside any subquery.
    pub fn offset(&self) -> u64 {
        self.outline.offset
    }

    /// Whether its LIMIT is zero.
    pub fn asks_for_nothing(&self) -> bool {
        self.outline.limit == Some(0)
    }

    /// Whether it has an ORDER BY outside any subquery.
    pub fn is_ordered(&self) -> bool {
        self.outline.sort_keys.is_some()
    }

    /// Whether two different rows may be equal under the query's ORDER BY.
    pub fn may_tie(&self) -> bool {
        self.tie_breakers().next().is_some()
    }

    /// The columns that are not sort keys. A query without an ORDER BY has none.
    fn tie_breakers(&self) -> impl Iterator<Item = &String> {
        let keys = self.outline.sort_keys.as_ref();
        self.columns().iter().filter(move |column| keys.is_some_and(|keys| !keys.contains(column)))
    }

    /// Whether the query aggregates without GROUP BY.
    fn has_one_row(&self) -> bool {
        self.group_keys().is_some_and(<[_]>::is_empty)
    }

    /// What it groups by, outside any subquery. `None` unless it aggregates.
    pub(super) fn group_keys(&self) -> Option<&[Variable]> {
        use GraphPattern as P;
        let Query::Select { pattern, .. } = self.algebra()? else { return None };
        let mut pattern = pattern;
        // A second projection would be a subquery's.
        let mut has_passed_projection = false;
        loop {
            pattern = match pattern {
                P::Group { variables, .. } => return Some(variables),
                P::Project { inner, .. } if !has_passed_projection => {
                    has_passed_projection = true;
                    inner
                }
                P::Slice { inner, .. }
                | P::Distinct { inner }
                | P::Reduced { inner }
                | P::OrderBy { inner, .. }
                | P::Extend { inner, .. }
                | P::Filter { inner, .. } => inner,
                _ => return None,
            };
        }
    }
}

/// The LIMIT and OFFSET clauses that are needed, each after a space.
pub(super) fn limit_and_offset(limit: Option<u64>, offset: u64) -> String {
    let mut clauses = String::new();
    if let Some(limit) = limit {
        clauses += &format!(" LIMIT {}", limit.min(MAX_LIMIT_OR_OFFSET));
    }
    if offset > 0 {
        clauses += &format!(" OFFSET {offset}");
    }
    clauses
}
