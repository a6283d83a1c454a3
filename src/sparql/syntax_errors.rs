//! Puts the parser's errors in our own words, each with the likeliest repair.

use super::aliased_copy::token_on_line;
use super::keywords::{self, UPDATE_KEYWORDS};
use super::source::Source;
use super::token::{Token, TokenKind};
use crate::error::Error;
use crate::text::{clip, nearest};

/// Words that people bring from other languages, each with SPARQL's.
const FOREIGN_WORDS: [(&str, &str); 10] = [
    ("LOWER", "LCASE"),
    ("UPPER", "UCASE"),
    ("LENGTH", "STRLEN"),
    ("LEN", "STRLEN"),
    ("SUBSTRING", "SUBSTR"),
    ("LIKE", "CONTAINS"),
    ("AND", "&&"),
    ("OR", "||"),
    ("NULL", "BOUND"),
    ("CASE", "IF"),
];

/// Phrases in spargebra's list of expectations, each with the rule that was broken.
const RULES: [(&str, &str); 11] = [
    ("variable that is unbound", "SELECT has an aggregate, so add its other variables to GROUP BY"),
    (
        "overrides an existing variable",
        "AS gives a value to a variable that the pattern already binds",
    ),
    ("Duplicated variable name", "SELECT lists a variable twice"),
    (
        "not authorized with GROUP BY",
        "SELECT * cannot be used with GROUP BY or an aggregate, and a condition on an aggregate \
         goes in HAVING",
    ),
    ("BIND is overriding", "BIND gives a value to a variable that is already bound"),
    ("Already used blank node", "a blank node label is used in two groups"),
    ("same number of values", "a row of VALUES does not have one value for each variable"),
    ("Unexpected aggregate", "an aggregate may stand only in SELECT, HAVING and ORDER BY"),
    ("non negative integer", "LIMIT and OFFSET take a whole number that fits in 64 bits"),
    ("not allowed in DELETE", "DELETE cannot hold blank nodes, nor DELETE DATA variables"),
    ("not allowed in INSERT DATA", "INSERT DATA cannot hold variables"),
];

/// The error for a word that is not a keyword.
pub fn unknown_word(source: &Source<'_>, word: &Token<'_>) -> Error {
    let similar = match FOREIGN_WORDS.iter().find(|(foreign, _)| word.is(foreign)) {
        Some(&(_, keyword)) => keyword,
        None => nearest(word.text, keywords::suggestions()).unwrap_or_default(),
    };
    let what = format!("`{}` is not a SPARQL keyword", clip(word.text, 40));
    let hint = format!(
        "The nearest keyword is {similar}. A variable starts with `?`, and a string is in quotes. \
         A store's own syntax needs `vendor_syntax = true` on the dataset."
    );
    source.syntax_error(word.start, what, hint)
}

/// The error for spargebra's `message` about the aliased copy of `source`.
pub fn explain(source: &Source<'_>, message: &str) -> Error {
    let Some(line) = line_of(message) else {
        let hint = "Correct the request and send it again.";
        return source.syntax_error(0, clip(message, 200), hint);
    };
    let index = token_on_line(source, line).unwrap_or(source.tokens.len());
    let token = source.tokens.get(index);
    let at = token.map_or(source.text.len(), |token| token.start);
    if let Some((_, rule)) = RULES.iter().find(|(phrase, _)| message.contains(phrase)) {
        let hint =
            "The fault lies in the clause that ends here. Correct it and send the request again.";
        return source.syntax_error(at, rule, hint);
    }
    let what = match token {
        Some(token) => format!("unexpected `{}`", clip(token.text, 40)),
        None => "the request ends too early".to_owned(),
    };
    source.syntax_error(at, what, advice(source, index))
}

/// Reads the line from "error at LINE:COLUMN: expected …". `None` for any other message.
fn line_of(message: &str) -> Option<usize> {
    message.strip_prefix("error at ")?.split(':').next()?.parse().ok()
}

/// The likeliest repair for the unexpected token at `index`, or for an end that comes there.
fn advice(source: &Source<'_>, index: usize) -> &'static str {
    let token = source.tokens.get(index);
    let earlier = &source.tokens[..index];
    let is_at = |texts: &[&str]| token.is_some_and(|token| token.is_any(texts));
    let comes_after = |texts: &[&str]| earlier.iter().any(|token| token.is_any(texts));

    let is_update = comes_after(&UPDATE_KEYWORDS);
    let starts_update = is_at(&UPDATE_KEYWORDS) || is_at(&["WITH", "PREFIX"]);
    let lacks_where = (token.is_none() || is_at(&[";"])) && source.follows(index, &["}"]);
    let clause_start = earlier.iter().rfind(|token| token.is_any(&["SELECT", "{", "}"]));

    if is_update && starts_update {
        "Put a `;` between two updates. One that has both DELETE and INSERT has them in that \
         order, and ends with WHERE { … }."
    } else if is_update && lacks_where {
        "DELETE { … } and INSERT { … } end with WHERE { … }. For fixed triples, write DELETE DATA \
         or INSERT DATA."
    } else if clause_start.is_some_and(|start| start.is("SELECT")) {
        "SELECT lists variables without commas, and each expression as `(expression AS ?name)`. \
         Then comes WHERE { … }."
    } else if is_at(&["LIMIT", "OFFSET", "ORDER", "GROUP", "HAVING"]) {
        "After the closing `}` come GROUP BY, HAVING, ORDER BY, LIMIT and OFFSET, then VALUES: in \
         that order, and each once."
    } else if is_at(&[";"]) && index + 1 == source.tokens.len() {
        "A query does not end with `;`."
    } else if is_at(&["}"]) && comes_after(&["BIND"]) {
        "Check that no BIND in this group sets a variable that is already bound, and that each \
         triple pattern has three parts."
    } else if is_at(&["SELECT"]) {
        "A subquery stands alone in its own braces: { SELECT … }."
    } else if token.is_some_and(|token| token.kind == TokenKind::Iri && token.text.contains("&&")) {
        "Put spaces around `<` and `>` when they compare."
    } else {
        "Each triple pattern has a subject, a predicate and an object, and `.` separates patterns. \
         FILTER and BIND take parentheses."
    }
}
