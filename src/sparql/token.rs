//! The [terminals](https://www.w3.org/TR/sparql11-query/#terminals) of SPARQL's grammar.

use std::ops::Range;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum TokenKind {
    Iri,
    PrefixedName,
    Variable,
    BlankNode,
    String,
    LanguageTag,
    Number,
    /// A keyword, or something that looks like one.
    Word,
    /// Blazegraph's `%name` for a subquery.
    SubqueryName,
    Punctuation,
}

#[derive(Debug, Clone, Copy)]
pub struct Token<'a> {
    pub kind: TokenKind,
    /// The token as it is written, with its quotes, brackets or sigil.
    pub text: &'a str,
    /// Its byte offset in the request.
    pub start: usize,
}

impl<'a> Token<'a> {
    pub fn end(&self) -> usize {
        self.start + self.text.len()
    }

    pub fn span(&self) -> Range<usize> {
        self.start..self.end()
    }

    /// Whether this is the given punctuation or keyword. A keyword's case is ignored.
    pub fn is(&self, text: &str) -> bool {
        matches!(self.kind, TokenKind::Word | TokenKind::Punctuation)
            && self.text.eq_ignore_ascii_case(text)
    }

    pub fn is_any(&self, texts: &[&str]) -> bool {
        texts.iter().any(|text| self.is(text))
    }

    /// Whether this is an IRI or a prefixed name.
    pub fn is_name(&self) -> bool {
        matches!(self.kind, TokenKind::Iri | TokenKind::PrefixedName)
    }

    /// A variable's name, without its `?` or `$`. `None` for any other token.
    pub fn variable_name(&self) -> Option<&'a str> {
        match self.kind {
            TokenKind::Variable => Some(&self.text[1..]),
            _ => None,
        }
    }

    /// The two parts of a prefixed name, without the colon between them.
    pub fn prefix_and_local(&self) -> (&'a str, &'a str) {
        self.text.split_once(':').unwrap_or((self.text, ""))
    }

    pub fn opens_bracket(&self) -> bool {
        self.kind == TokenKind::Punctuation
            && matches!(self.text, "{" | "(" | "[" | "<<" | "<<(" | "{|")
    }

    pub fn closes_bracket(&self) -> bool {
        self.kind == TokenKind::Punctuation
            && matches!(self.text, "}" | ")" | "]" | ">>" | ")>>" | "|}")
    }

    /// How many brackets are open after this token, if `depth` were open before it.
    pub fn depth_after(&self, depth: usize) -> usize {
        if self.opens_bracket() {
            depth + 1
        } else if self.closes_bracket() {
            depth.saturating_sub(1)
        } else {
            depth
        }
    }
}
