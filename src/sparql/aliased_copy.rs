//! The copy of a request that the parser reads, in which each IRI is a one-token alias.
//!
//! The parser therefore cannot split the text other than the lexer did, which is what makes the
//! lexer's bounds hold for it. The legal spellings that it trips on (`ec:1.1.1.1`, `TRUE`,
//! `CONCAT (`, a reused aggregate alias, `GROUP BY (?a AS ?b)`) never reach it. Each token has a
//! line to itself, so that the line of an error tells its token.

use std::collections::{HashMap, HashSet};
use std::fmt::Write;

use oxrdf::Variable;
use spargebra::SparqlParser;
use spargebra::algebra::{Expression, GraphPattern};

use super::names::Names;
use super::source::Source;
use super::stand_ins::StandIns;
use super::token::{Token, TokenKind};
use super::update_outline;
use super::walk::{self, Visitor};
use crate::error::Result;

/// The start of the IRI that stands in for a variable where the parser would mishandle one.
const VARIABLE_STAND_IN: &str = "urn:sparqlmux:variable:";

/// The parser takes no space between these and their `(`, so the two share a line.
const NO_SPACE_AFTER: [&str; 3] = ["CONCAT", "COALESCE", "BNODE"];

pub struct AliasedCopy {
    pub text: String,
    /// A parser that knows the copy's aliases.
    pub parser: SparqlParser,
    pub stand_ins: StandIns,
}

impl AliasedCopy {
    /// Fails if an update would store an invalid IRI.
    pub fn new(source: &Source<'_>, names: &Names<'_>, line_end: &str) -> Result<Self> {
        let stored = update_outline::stored_tokens(source);
        let later_prologues = update_outline::later_prologues(source);
        let mut hidden_variables = reused_select_aliases(source);
        hidden_variables.extend(renamed_group_keys(source));
        let mut writer = CopyWriter {
            source,
            hidden_variables,
            aliases: HashMap::new(),
            copy: Self {
                text: String::with_capacity(source.text.len()),
                parser: SparqlParser::new(),
                stand_ins: StandIns::default(),
            },
        };
        for (index, token) in source.tokens.iter().enumerate() {
            // The parser takes no prologue after a `;`, and every name is resolved by now.
            if !later_prologues[index] {
                match names.iri_at(index) {
                    Some(iri) => writer.write_name(index, iri, stored[index])?,
                    None => writer.write_other(index, stored[index]),
                }
            }
            if !token.is_any(&NO_SPACE_AFTER) {
                writer.copy.text.push_str(line_end);
            }
        }
        Ok(writer.copy)
    }
}

/// The index of the first token on a line of the copy, counted from 1. `None` past the last token.
pub fn token_on_line(source: &Source<'_>, line: usize) -> Option<usize> {
    (0..source.tokens.len())
        .filter(|&index| !source.follows(index, &NO_SPACE_AFTER))
        .nth(line.saturating_sub(1))
}

/// Turns the IRIs that stood in for variables back into those.
pub fn restore_variables(pattern: &mut GraphPattern) {
    struct Restore;

    impl Visitor for Restore {
        fn expression(&mut self, expression: &mut Expression) {
            if let Expression::NamedNode(iri) = expression
                && let Some(name) = iri.as_str().strip_prefix(VARIABLE_STAND_IN)
            {
                *expression = Variable::new_unchecked(name).into();
            }
        }
    }

    walk::pattern(pattern, &mut Restore);
}

/// Writes tokens, each by its index. A token that an update may store (`is_stored`) gets no
/// stand-in, so that the parser holds it to the standard.
struct CopyWriter<'a> {
    source: &'a Source<'a>,
    /// The variables that an IRI stands in for.
    hidden_variables: HashSet<usize>,
    /// The number of each alias, by its IRI and whether that may be stored.
    aliases: HashMap<(&'a str, bool), usize>,
    copy: AliasedCopy,
}

impl<'a> CopyWriter<'a> {
    /// Writes a token that stands for `iri`.
    fn write_name(&mut self, index: usize, iri: &'a str, is_stored: bool) -> Result<()> {
        let token = &self.source.tokens[index];
        if self.source.follows(index, &["BASE"]) {
            self.copy.text.extend(["<", iri, ">"]);
        } else if token.kind == TokenKind::Iri && self.source.is_namespace(index) {
            // No name in the copy uses the request's own prefixes, so any IRI will do.
            self.copy.text.push_str("<a:>");
        } else {
            let number = self.alias(token, iri, is_stored)?;
            let _ = write!(self.copy.text, "n{number}:");
        }
        Ok(())
    }

    /// The number of the alias for `iri`. The parser learns a new one as a prefix.
    fn alias(&mut self, token: &Token<'_>, iri: &'a str, is_stored: bool) -> Result<usize> {
        let next_number = self.aliases.len();
        let number = *self.aliases.entry((iri, is_stored)).or_insert(next_number);
        if number == next_number {
            let iri = if is_stored { iri.to_owned() } else { self.copy.stand_ins.for_iri(iri) };
            let parser = std::mem::take(&mut self.copy.parser);
            self.copy.parser = parser.with_prefix(format!("n{number}"), iri).map_err(|cause| {
                let what = format!("invalid IRI: {cause}");
                self.source.syntax_error(token.start, what, "Check the prefix and the name.")
            })?;
        }
        Ok(number)
    }

    /// Writes a token that stands for no IRI.
    fn write_other(&mut self, index: usize, is_stored: bool) {
        let token = &self.source.tokens[index];
        let text = &mut self.copy.text;
        match token.kind {
            // The name in a PREFIX declaration must not clash with an alias.
            TokenKind::PrefixedName => text.extend(["unused:", token.prefix_and_local().1]),
            TokenKind::LanguageTag if !is_stored => {
                text.extend(["@", &self.copy.stand_ins.for_language_tag(&token.text[1..])]);
            }
            TokenKind::Variable if self.hidden_variables.contains(&index) => {
                text.extend(["<", VARIABLE_STAND_IN, &token.text[1..], ">"]);
            }
            TokenKind::Word if token.is_any(&["true", "false"]) => {
                text.push_str(&token.text.to_ascii_lowercase());
            }
            TokenKind::String => text.push_str(&token.text.replace('\n', "\\n")),
            _ => text.push_str(token.text),
        }
    }
}

/// The indexes of the tokens that use an alias from earlier in their own SELECT clause.
fn reused_select_aliases(source: &Source<'_>) -> HashSet<usize> {
    let mut reused = HashSet::new();
    // The aliases of the current SELECT clause. `None` outside one.
    let mut aliases: Option<HashSet<&str>> = None;
    let mut depth = 0;
    for (index, token) in source.tokens.iter().enumerate() {
        if token.is("SELECT") {
            aliases = Some(HashSet::new());
            depth = 0;
        } else if token.is("{") {
            aliases = None;
        } else if let Some(aliases) = &mut aliases {
            depth = token.depth_after(depth);
            let Some(name) = token.variable_name() else { continue };
            if depth == 0 {
                continue;
            }
            // BOUND takes only a variable.
            let is_in_bound = source.before(index, 2).is_some_and(|callee| callee.is("BOUND"));
            if source.follows(index, &["AS"]) {
                aliases.insert(name);
            } else if aliases.contains(name) && !is_in_bound {
                reused.insert(index);
            }
        }
    }
    reused
}

/// The indexes of the variables to which a GROUP BY gives another name. The parser drops the name
/// of a key that is a bare variable.
fn renamed_group_keys(source: &Source<'_>) -> Vec<usize> {
    let mut renamed = Vec::new();
    // After GROUP BY, no other clause between the same braces can have an AS.
    let mut is_after_group_by = false;
    let mut outer_levels = Vec::new();
    for (index, token) in source.tokens.iter().enumerate() {
        if token.is("{") {
            outer_levels.push(std::mem::take(&mut is_after_group_by));
        } else if token.is("}") {
            is_after_group_by = outer_levels.pop().unwrap_or_default();
        } else if token.is("GROUP") {
            is_after_group_by = true;
        } else if is_after_group_by && is_renamed_variable(source, index) {
            renamed.push(index);
        }
    }
    renamed
}

/// Whether the token is the `?a` of `(?a AS ?b)`, within any number of brackets of its own.
fn is_renamed_variable(source: &Source<'_>, index: usize) -> bool {
    let Some(name) = source.tokens[index].variable_name() else { return false };
    let after = &source.tokens[index + 1..];
    let brackets = after.iter().take_while(|token| token.is(")")).count();
    let [keyword, alias, ..] = &after[brackets..] else { return false };
    let opens = |distance| source.before(index, distance).is_some_and(|token| token.is("("));
    keyword.is("AS") && alias.variable_name() != Some(name) && (1..=brackets + 1).all(opens)
}
