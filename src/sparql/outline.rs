//! Where a query's outermost clauses lie in its text.

use std::fmt;
use std::ops::Range;

use super::lexer::{Kind, Token};
use super::source::Source;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Form {
    Select,
    Ask,
    Construct,
    Describe,
}

impl Form {
    const ALL: [(&str, Self); 4] = [
        ("SELECT", Self::Select),
        ("ASK", Self::Ask),
        ("CONSTRUCT", Self::Construct),
        ("DESCRIBE", Self::Describe),
    ];

    pub fn gives_graph(self) -> bool {
        matches!(self, Self::Construct | Self::Describe)
    }
}

impl fmt::Display for Form {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(
            Self::ALL.iter().find(|(_, form)| form == self).map_or("", |(keyword, _)| keyword),
        )
    }
}

/// Positions are byte offsets into the text.
#[derive(Debug)]
pub struct Outline {
    pub form: Form,
    /// Where the prologue ends and the form's keyword starts.
    pub body: usize,
    /// The query's own LIMIT and OFFSET, or the empty range where they would stand.
    pub slice: Range<usize>,
    pub limit: Option<u64>,
    pub offset: u64,
    /// With an ORDER BY: the variables that are sort keys by themselves.
    pub sort_keys: Option<Vec<String>>,
    /// Where the last token ends. Only comments follow.
    pub end: usize,
}

impl Outline {
    /// Gives nothing for text that is not a query, or whose modifiers are out of order.
    pub fn of(source: &Source<'_>) -> Option<Self> {
        let mut depth = 0_usize;
        let outer = |(_, token): &(usize, &Token<'_>)| {
            depth = token.nest(depth);
            depth == 0 && token.kind == Kind::Word
        };
        let keywords: Vec<_> = source.tokens.iter().enumerate().filter(outer).collect();
        let find =
            |keyword| keywords.iter().find(|(_, token)| token.is(keyword)).map(|(index, _)| *index);
        let (start, form) = Form::ALL
            .iter()
            .filter_map(|(keyword, form)| Some((find(keyword)?, *form)))
            .min_by_key(|(at, _)| *at)?;

        let tail = find("VALUES").unwrap_or(source.tokens.len());
        let first = [find("LIMIT"), find("OFFSET")].into_iter().flatten().min().unwrap_or(tail);
        let (mut limit, mut offset) = (None, None);
        for clause in source.tokens.get(first..tail)?.chunks(2) {
            let slot = match clause[0] {
                keyword if keyword.is("LIMIT") => &mut limit,
                keyword if keyword.is("OFFSET") => &mut offset,
                _ => return None,
            };
            if slot.replace(clause.get(1)?.text.parse().ok()?).is_some() {
                return None;
            }
        }
        if first <= start {
            return None;
        }
        Some(Self {
            form,
            body: source.tokens[start].start,
            slice: source.before(first, 1)?.end()..source.before(tail, 1)?.end(),
            limit,
            offset: offset.unwrap_or(0),
            sort_keys: find("ORDER")
                .map(|order| sort_keys(source.tokens.get(order..first).unwrap_or_default())),
            end: source.tokens.last()?.end(),
        })
    }
}

fn sort_keys(mut clause: &[Token<'_>]) -> Vec<String> {
    let (mut keys, mut depth) = (Vec::new(), 0_usize);
    while let [token, rest @ ..] = clause {
        let key = match rest {
            _ if depth > 0 => None,
            [_, key, close, ..] if token.is_any(&["ASC", "DESC"]) && close.is(")") => Some(key),
            _ => Some(token),
        };
        keys.extend(
            key.filter(|key| key.kind == Kind::Variable).map(|key| key.text[1..].to_owned()),
        );
        depth = token.nest(depth);
        clause = rest;
    }
    keys
}
