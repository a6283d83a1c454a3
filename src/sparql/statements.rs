//! Where an update's statements and their clauses lie among its tokens.

use std::ops::Range;

use super::lexer::Kind;
use super::screen::{UPDATE_KEYWORDS, ends_prologue};
use super::source::Source;

/// Each statement's tokens by index, without its prologue.
pub fn split(source: &Source<'_>) -> Vec<Range<usize>> {
    let mut statements = Vec::new();
    let mut start = None;
    let mut depth = 0;
    for (index, token) in source.tokens.iter().enumerate() {
        depth = token.nest(depth);
        if depth == 0 && token.is(";") {
            statements.extend(start.take().map(|start| start..index));
        } else if ends_prologue(token) {
            start.get_or_insert(index);
        }
    }
    statements.extend(start.map(|start| start..source.tokens.len()));
    statements
}

/// For each token, whether it is part of a PREFIX or BASE declaration that follows a `;`.
pub fn later_prologues(source: &Source<'_>) -> Vec<bool> {
    let mut marks = vec![false; source.tokens.len()];
    let mut depth = 0;
    for (index, token) in source.tokens.iter().enumerate() {
        depth = token.nest(depth);
        if depth > 0 || !token.is(";") {
            continue;
        }
        let mut end = index + 1;
        loop {
            end += match &source.tokens[end..] {
                [keyword, name, iri, ..]
                    if keyword.is("PREFIX")
                        && name.text.ends_with(':')
                        && iri.kind == Kind::Iri =>
                {
                    3
                }
                [keyword, iri, ..] if keyword.is("BASE") && iri.kind == Kind::Iri => 2,
                _ => break,
            };
        }
        marks[index + 1..end].fill(true);
    }
    marks
}

/// For each token, whether what it names may be written to the store: it stands in an INSERT block,
/// after WITH, or in a statement about whole graphs.
pub fn written_tokens(source: &Source<'_>) -> Vec<bool> {
    let mut marks = Vec::with_capacity(source.tokens.len());
    let mut is_written = false;
    let mut depth = 0;
    for token in &source.tokens {
        depth = token.nest(depth);
        if depth == 0 && token.is_any(&["DELETE", "WHERE", "USING", ";"]) {
            is_written = false;
        } else if depth == 0 && (token.is_any(&UPDATE_KEYWORDS) || token.is("WITH")) {
            is_written = true;
        }
        marks.push(is_written);
    }
    marks
}

/// The index of a statement's keyword, outside any bracket.
pub fn find_keyword(source: &Source<'_>, statement: &Range<usize>, keyword: &str) -> Option<usize> {
    let mut depth = 0;
    statement.clone().find(|index| {
        depth = source.tokens[*index].nest(depth);
        depth == 0 && source.tokens[*index].is(keyword)
    })
}
