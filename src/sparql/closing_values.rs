//! Moves a query's closing VALUES to where Virtuoso applies it before a LIMIT, and not after.

use super::guard::CheckedQuery;
use super::lexer::tokenize;
use super::token::Token;

impl CheckedQuery {
    /// `select` is its SELECT up to the LIMIT, and this gives one with the same rows as that has
    /// with `values`. `None` if no such SELECT is known.
    pub(super) fn with_values_joined(&self, select: &str, values: &str) -> Option<String> {
        self.algebra()?;
        if self.group_keys().is_none() {
            let source = tokenize(select).ok()?;
            let [opening, closing] = braces_of_where(&source.tokens)?;
            let head = &select[..opening.start];
            let pattern = &select[opening.start..closing.end()];
            let modifiers = &select[closing.end()..];
            return Some(format!("{head}{{ {pattern} {values} }}{modifiers}"));
        }
        // The values are joined with the groups, which show only their columns to the outside.
        let source = tokenize(values).ok()?;
        let mut variables = source.tokens.iter().filter_map(Token::variable_name);
        if !variables.all(|name| self.columns().iter().any(|column| column == name)) {
            return None;
        }
        Some(format!("SELECT * WHERE {{ {{ {select}\n}} {values} }}"))
    }
}

fn braces_of_where<'a>(tokens: &'a [Token<'a>]) -> Option<[&'a Token<'a>; 2]> {
    let mut depth = 0;
    let mut opening = None;
    for token in tokens {
        if depth == 0 && token.is("{") {
            opening = Some(token);
        }
        depth = token.depth_after(depth);
        if depth == 0 && token.is("}") {
            return Some([opening?, token]);
        }
    }
    None
}
