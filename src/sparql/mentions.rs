//! Finds names in a query that an operator wrote.

use super::guard::CheckedQuery;
use super::lexer::tokenize;
use super::token::{Token, TokenKind};

impl CheckedQuery {
    /// Whether it has this IRI, whole or as a prefixed name.
    pub fn mentions(&self, iri: &str) -> bool {
        self.has_token(|token| match token.kind {
            TokenKind::Iri => token.text[1..token.text.len() - 1] == *iri,
            TokenKind::PrefixedName => {
                let (prefix, local) = token.prefix_and_local();
                match self.prefixes().iter().find(|(name, _)| name == prefix) {
                    Some((_, namespace)) => iri.strip_prefix(namespace.as_str()) == Some(local),
                    None => token.text == iri,
                }
            }
            _ => false,
        })
    }

    pub fn has_variable(&self, name: &str) -> bool {
        self.has_token(|token| token.variable_name() == Some(name))
    }

    fn has_token(&self, is_wanted: impl Fn(&Token<'_>) -> bool) -> bool {
        tokenize(self.text()).is_ok_and(|source| source.tokens.iter().any(is_wanted))
    }
}
