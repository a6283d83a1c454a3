//! Where a query's outermost clauses lie in its text.

use std::fmt;
use std::ops::Range;

use super::source::Source;
use super::token::{Token, TokenKind};

/// A [query form](https://www.w3.org/TR/sparql11-query/#QueryForms).
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Form {
    Select,
    Ask,
    Construct,
    Describe,
}

impl Form {
    const ALL: [Self; 4] = [Self::Select, Self::Ask, Self::Construct, Self::Describe];

    pub fn gives_graph(self) -> bool {
        matches!(self, Self::Construct | Self::Describe)
    }

    fn keyword(self) -> &'static str {
        match self {
            Self::Select => "SELECT",
            Self::Ask => "ASK",
            Self::Construct => "CONSTRUCT",
            Self::Describe => "DESCRIBE",
        }
    }
}

impl fmt::Display for Form {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.keyword())
    }
}

/// A query's form and outermost solution modifiers. Positions are byte offsets into its text.
#[derive(Debug, Clone)]
pub struct Outline {
    pub form: Form,
    /// Where the prologue ends and the form's keyword starts.
    pub body_start: usize,
    /// The query's own LIMIT and OFFSET, or the empty range where they would stand.
    pub slice: Range<usize>,
    pub limit: Option<u64>,
    pub offset: u64,
    /// The variables that are sort keys by themselves. `None` without an ORDER BY.
    pub sort_keys: Option<Vec<String>>,
    /// Where the last token ends. Only comments follow.
    pub end: usize,
}

impl Outline {
    /// `None` for text that is not a query, or whose modifiers are out of order.
    pub fn of(source: &Source<'_>) -> Option<Self> {
        let tokens = &source.tokens;
        let outer_words = outer_words(tokens);
        let find = |keyword| outer_words.iter().copied().find(|&index| tokens[index].is(keyword));
        let (form_index, form) = Form::ALL
            .into_iter()
            .filter_map(|form| Some((find(form.keyword())?, form)))
            .min_by_key(|(index, _)| *index)?;

        // Only a VALUES clause may follow LIMIT and OFFSET.
        let slice_end = find("VALUES").unwrap_or(tokens.len());
        let slice_keywords = [find("LIMIT"), find("OFFSET")];
        let slice_start = slice_keywords.into_iter().flatten().min().unwrap_or(slice_end);
        if slice_start <= form_index {
            return None;
        }
        let LimitOffset { limit, offset } = LimitOffset::read(tokens.get(slice_start..slice_end)?)?;
        let order_by = find("ORDER").map(|start| tokens.get(start..slice_start).unwrap_or(&[]));
        Some(Self {
            form,
            body_start: tokens[form_index].start,
            slice: source.before(slice_start, 1)?.end()..source.before(slice_end, 1)?.end(),
            limit,
            offset: offset.unwrap_or(0),
            sort_keys: order_by.map(sort_keys),
            end: tokens.last()?.end(),
        })
    }
}

/// [`LimitOffsetClauses`](https://www.w3.org/TR/sparql11-query/#rLimitOffsetClauses)
#[derive(Default)]
struct LimitOffset {
    limit: Option<u64>,
    offset: Option<u64>,
}

impl LimitOffset {
    /// `None` unless the tokens are at most one LIMIT and one OFFSET, each with its number.
    fn read(tokens: &[Token<'_>]) -> Option<Self> {
        let mut clauses = Self::default();
        for clause in tokens.chunks(2) {
            let [keyword, number] = clause else { return None };
            let number = number.text.parse().ok()?;
            if keyword.is("LIMIT") && clauses.limit.is_none() {
                clauses.limit = Some(number);
            } else if keyword.is("OFFSET") && clauses.offset.is_none() {
                clauses.offset = Some(number);
            } else {
                return None;
            }
        }
        Some(clauses)
    }
}

/// The indexes of the words that stand outside every bracket.
pub(super) fn outer_words(tokens: &[Token<'_>]) -> Vec<usize> {
    let mut indexes = Vec::new();
    let mut depth = 0;
    for (index, token) in tokens.iter().enumerate() {
        depth = token.depth_after(depth);
        if depth == 0 && token.kind == TokenKind::Word {
            indexes.push(index);
        }
    }
    indexes
}

/// The variables that an ORDER BY has as `?x`, `ASC(?x)` or `DESC(?x)`.
fn sort_keys(order_by: &[Token<'_>]) -> Vec<String> {
    let mut keys = Vec::new();
    let mut depth = 0;
    for (index, token) in order_by.iter().enumerate() {
        let key = match &order_by[index + 1..] {
            [_, key, closer, ..] if token.is_any(&["ASC", "DESC"]) && closer.is(")") => key,
            _ => token,
        };
        if depth == 0
            && let Some(name) = key.variable_name()
        {
            keys.push(name.to_owned());
        }
        depth = token.depth_after(depth);
    }
    keys
}
