//! Where an update's statements and their clauses lie among its tokens.

use std::ops::Range;

use super::keywords::{UPDATE_KEYWORDS, ends_prologue};
use super::source::Source;
use super::token::{Token, TokenKind};

/// The indexes of each statement's tokens, without its prologue.
pub fn statements(source: &Source<'_>) -> Vec<Range<usize>> {
    let mut statements = Vec::new();
    let mut current_start = None;
    let mut depth = 0;
    for (index, token) in source.tokens.iter().enumerate() {
        depth = token.depth_after(depth);
        if depth == 0 && token.is(";") {
            if let Some(start) = current_start.take() {
                statements.push(start..index);
            }
        } else if current_start.is_none() && ends_prologue(token) {
            current_start = Some(index);
        }
    }
    if let Some(start) = current_start {
        statements.push(start..source.tokens.len());
    }
    statements
}

/// For each token, whether it is part of a PREFIX or BASE declaration that follows a `;`.
pub fn later_prologues(source: &Source<'_>) -> Vec<bool> {
    let mut marks = vec![false; source.tokens.len()];
    let mut depth = 0;
    for (index, token) in source.tokens.iter().enumerate() {
        depth = token.depth_after(depth);
        if depth == 0 && token.is(";") {
            let start = index + 1;
            let mut end = start;
            while let Some(length) = declaration_length(&source.tokens[end..]) {
                end += length;
            }
            marks[start..end].fill(true);
        }
    }
    marks
}

/// The number of tokens in the PREFIX or BASE declaration that starts `tokens`, if one does.
fn declaration_length(tokens: &[Token<'_>]) -> Option<usize> {
    match tokens {
        [keyword, name, iri, ..]
            if keyword.is("PREFIX") && name.text.ends_with(':') && iri.kind == TokenKind::Iri =>
        {
            Some(3)
        }
        [keyword, iri, ..] if keyword.is("BASE") && iri.kind == TokenKind::Iri => Some(2),
        _ => None,
    }
}

/// For each token, whether what it names may be written to the store: it stands in an INSERT block,
/// after WITH, or in a statement about whole graphs.
pub fn stored_tokens(source: &Source<'_>) -> Vec<bool> {
    let mut marks = Vec::with_capacity(source.tokens.len());
    let mut is_stored = false;
    let mut depth = 0;
    for token in &source.tokens {
        depth = token.depth_after(depth);
        if depth == 0 && token.is_any(&["DELETE", "WHERE", "USING", ";"]) {
            is_stored = false;
        } else if depth == 0 && (token.is_any(&UPDATE_KEYWORDS) || token.is("WITH")) {
            is_stored = true;
        }
        marks.push(is_stored);
    }
    marks
}

/// The index of `keyword` among a statement's tokens. `None` unless it is there outside brackets.
pub fn find_keyword(statement: &[Token<'_>], keyword: &str) -> Option<usize> {
    let mut depth = 0;
    for (index, token) in statement.iter().enumerate() {
        depth = token.depth_after(depth);
        if depth == 0 && token.is(keyword) {
            return Some(index);
        }
    }
    None
}
