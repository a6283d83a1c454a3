//! Parses a request with spargebra, which is given an [aliased copy](super::aliased_copy) of it.

use spargebra::{GraphUpdateOperation, Query, SparqlParser, SparqlSyntaxError, Update};

use super::aliased_copy::{AliasedCopy, restore_variables};
use super::names::Names;
use super::source::Source;
use super::stand_ins::StandIns;
use super::token::TokenKind;
use super::{keywords, syntax_errors, walk};
use crate::cpu;
use crate::error::Result;

/// Roughly the most that the copy and the parser's tree take for each token.
const BYTES_PER_TOKEN: usize = 500;

/// As long as the longest keyword.
const PADDED_LINE_END: &str = "               \n";

pub fn query(source: &Source<'_>, names: &Names<'_>) -> Result<Query> {
    let (mut query, stand_ins) = parse_copy(source, names, SparqlParser::parse_query)?;
    stand_ins.restore_query(&mut query);
    restore_variables(walk::root(&mut query));
    Ok(query)
}

pub fn update(source: &Source<'_>, names: &Names<'_>) -> Result<Update> {
    let (mut update, stand_ins) = parse_copy(source, names, SparqlParser::parse_update)?;
    for operation in &mut update.operations {
        stand_ins.restore_operation(operation);
        if let GraphUpdateOperation::DeleteInsert { pattern, .. } = operation {
            restore_variables(pattern);
        }
    }
    Ok(update)
}

/// What `parse` makes of the copy, and the stand-ins that are still in that.
fn parse_copy<T>(
    source: &Source<'_>,
    names: &Names<'_>,
    parse: fn(SparqlParser, &str) -> Result<T, SparqlSyntaxError>,
) -> Result<(T, StandIns)> {
    if let Some(fault) = &names.fault {
        return Err(fault.clone());
    }
    // The parser would read `LIMIT5` as two tokens.
    for token in &source.tokens {
        if token.kind == TokenKind::Word && !keywords::is_standard(token) {
            return Err(syntax_errors::unknown_word(source, token));
        }
    }
    // The parser has no checkpoint, so its memory is reserved ahead.
    cpu::reserve(source.tokens.len() * BYTES_PER_TOKEN);
    let copy = AliasedCopy::new(source, names, "\n")?;
    if let Ok(parsed) = parse(copy.parser, &copy.text) {
        return Ok((parsed, copy.stand_ins));
    }
    // An error's position is as far as the parser looked for a keyword. Padding keeps that
    // position on the faulty line.
    let padded = AliasedCopy::new(source, names, PADDED_LINE_END)?;
    match parse(padded.parser, &padded.text) {
        Ok(parsed) => Ok((parsed, padded.stand_ins)),
        Err(error) => Err(syntax_errors::explain(source, &error.to_string())),
    }
}
