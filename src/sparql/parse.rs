//! The guard's second reading: spargebra's, with its errors put in our own words.
//!
//! The parser reads a copy in which each IRI is a one-token alias. It therefore cannot split the
//! text other than the lexer did, which is what makes the lexer's bounds hold for it, and the legal
//! spellings that it trips on (`ec:1.1.1.1`, `TRUE`, `CONCAT (`, a reused aggregate alias) never
//! reach it.

use std::collections::{HashMap, HashSet};
use std::fmt::Write;

use oxrdf::Variable;
use spargebra::algebra::Expression;
use spargebra::{GraphUpdateOperation, Query, SparqlParser, SparqlSyntaxError, Update};

use super::lexer::{Kind, Token};
use super::names::Names;
use super::screen::{QUERY_KEYWORDS, UPDATE_KEYWORDS, is_listed};
use super::source::Source;
use super::stand_ins::StandIns;
use super::walk::{self, Visitor};
use crate::error::{Error, Result};
use crate::text::{clip, nearest};

/// Stands in for a SELECT alias where the same clause uses it again.
const ALIAS: &str = "urn:sparqlmux:alias:";

/// The parser takes no space between these and their `(`.
const NO_SPACE_AFTER: [&str; 3] = ["CONCAT", "COALESCE", "BNODE"];

/// As long as the longest keyword.
const PADDED_LINE_END: &str = "               \n";

/// Words that people bring from other languages, each with SPARQL's.
const FROM_SQL: [(&str, &str); 10] = [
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

pub fn query(source: &Source<'_>, names: &Names<'_>) -> Result<Query> {
    let (mut query, stand_ins) = read(source, names, SparqlParser::parse_query)?;
    stand_ins.restore_query(&mut query);
    walk::pattern(walk::root(&mut query), &mut RestoreAliases);
    Ok(query)
}

pub fn update(source: &Source<'_>, names: &Names<'_>) -> Result<Update> {
    let (mut update, stand_ins) = read(source, names, SparqlParser::parse_update)?;
    for operation in &mut update.operations {
        stand_ins.restore_operation(operation);
        if let GraphUpdateOperation::DeleteInsert { pattern, .. } = operation {
            walk::pattern(pattern, &mut RestoreAliases);
        }
    }
    Ok(update)
}

fn read<T>(
    source: &Source<'_>,
    names: &Names<'_>,
    parse: fn(SparqlParser, &str) -> Result<T, SparqlSyntaxError>,
) -> Result<(T, StandIns)> {
    if let Some(fault) = &names.fault {
        return Err(fault.clone());
    }
    // The parser would read `LIMIT5` as two tokens.
    if let Some(word) =
        source.tokens.iter().find(|token| token.kind == Kind::Word && !is_keyword(token))
    {
        let from_sql = FROM_SQL.iter().find(|(foreign, _)| word.is(foreign)).map(|(_, ours)| *ours);
        let similar = from_sql
            .or_else(|| nearest(word.text, QUERY_KEYWORDS.split(' ').chain(UPDATE_KEYWORDS)))
            .unwrap_or_default();
        let hint = format!(
            "The nearest keyword is {similar}. A variable starts with `?`, and a string is in \
             quotes. A store's own syntax needs `vendor_syntax = true` on the dataset."
        );
        return Err(source.syntax_error(
            word.start,
            format!("`{}` is not a SPARQL keyword", clip(word.text, 40)),
            hint,
        ));
    }
    let attempt = |line_end| -> Result<_> {
        let mut stand_ins = StandIns::default();
        let (parser, copy) = aliased(source, names, line_end, &mut stand_ins)?;
        Ok(parse(parser, &copy).map(|parsed| (parsed, stand_ins)))
    };
    match attempt("\n")? {
        Ok(parsed) => Ok(parsed),
        // An error's position is as far as the parser looked for a keyword. Padding keeps that on
        // the faulty line.
        Err(_) => attempt(PADDED_LINE_END)?.map_err(|error| explain(source, &error.to_string())),
    }
}

/// The copy, and a parser that knows its aliases.
fn aliased(
    source: &Source<'_>,
    names: &Names<'_>,
    line_end: &str,
    stand_ins: &mut StandIns,
) -> Result<(SparqlParser, String)> {
    let written = super::statements::written_tokens(source);
    let later_prologues = super::statements::later_prologues(source);
    let reused = reused_aliases(source);
    let mut parser = SparqlParser::new();
    let mut aliases = HashMap::new();
    let mut copy = String::with_capacity(source.text.len());
    // One token to a line, so that the line of an error tells its token.
    for (index, token) in source.tokens.iter().enumerate() {
        let is_written = written[index];
        let _ = match names.get(index) {
            // The parser takes no prologue after a `;`, and every name is resolved by now.
            _ if later_prologues[index] => Ok(()),
            Some(iri) if source.follows(index, &["BASE"]) => write!(copy, "<{iri}>"),
            Some(_) if token.kind == Kind::Iri && source.is_namespace(index) => {
                write!(copy, "<a:>")
            }
            Some(iri) => {
                let fresh = aliases.len();
                let alias = *aliases.entry((iri, is_written)).or_insert(fresh);
                if alias == fresh {
                    let invalid = |cause| {
                        source.syntax_error(
                            token.start,
                            format!("invalid IRI: {cause}"),
                            "Check the prefix and the name.",
                        )
                    };
                    let iri = if is_written { iri.to_owned() } else { stand_ins.iri(iri) };
                    parser = parser.with_prefix(format!("n{alias}"), iri).map_err(invalid)?;
                }
                write!(copy, "n{alias}:")
            }
            None if token.kind == Kind::PrefixedName => {
                write!(copy, "unused:{}", super::names::split(token).1)
            }
            None if token.kind == Kind::Language && !is_written => {
                write!(copy, "@{}", stand_ins.tag(&token.text[1..]))
            }
            None if reused.contains(&index) => write!(copy, "<{ALIAS}{}>", &token.text[1..]),
            None if token.is_any(&["true", "false"]) => {
                write!(copy, "{}", token.text.to_ascii_lowercase())
            }
            None if token.kind == Kind::String => {
                write!(copy, "{}", token.text.replace('\n', "\\n"))
            }
            None => write!(copy, "{}", token.text),
        };
        if !token.is_any(&NO_SPACE_AFTER) {
            copy.push_str(line_end);
        }
    }
    Ok((parser, copy))
}

/// The tokens that use an alias from earlier in their own SELECT clause.
fn reused_aliases(source: &Source<'_>) -> HashSet<usize> {
    let mut reused = HashSet::new();
    let mut aliases: Option<HashSet<&str>> = None;
    let mut depth = 0_usize;
    for (index, token) in source.tokens.iter().enumerate() {
        if token.is("SELECT") {
            (aliases, depth) = (Some(HashSet::new()), 0);
        } else if token.is("{") {
            aliases = None;
        } else if let Some(aliases) = &mut aliases {
            depth = token.nest(depth);
            if token.kind != Kind::Variable || depth == 0 {
                continue;
            }
            if source.follows(index, &["AS"]) {
                aliases.insert(&token.text[1..]);
            } else if aliases.contains(&token.text[1..])
                && !source.before(index, 2).is_some_and(|t| t.is("BOUND"))
            {
                reused.insert(index);
            }
        }
    }
    reused
}

struct RestoreAliases;

impl Visitor for RestoreAliases {
    fn expression(&mut self, expression: &mut Expression) {
        if let Expression::NamedNode(iri) = expression
            && let Some(name) = iri.as_str().strip_prefix(ALIAS)
        {
            *expression = Variable::new_unchecked(name).into();
        }
    }
}

/// Reads spargebra's "error at LINE:COLUMN: expected …".
fn explain(source: &Source<'_>, message: &str) -> Error {
    let line = message
        .strip_prefix("error at ")
        .and_then(|rest| rest.split(':').next()?.parse::<usize>().ok());
    let Some(line) = line else {
        return source.syntax_error(
            0,
            clip(message, 200),
            "Correct the request and send it again.",
        );
    };
    let mut line_starts =
        (0..source.tokens.len()).filter(|&index| !source.follows(index, &NO_SPACE_AFTER));
    let index = line_starts.nth(line.saturating_sub(1)).unwrap_or(source.tokens.len());
    let start =
        |index: usize| source.tokens.get(index).map_or(source.text.len(), |token| token.start);
    if let Some((_, rule)) = RULES.iter().find(|(phrase, _)| message.contains(phrase)) {
        return source.syntax_error(
            start(index),
            rule,
            "The fault lies in the clause that ends here. Correct it and send the request again.",
        );
    }
    let what = source.tokens.get(index).map_or("the request ends too early".into(), |t| {
        format!("unexpected `{}`", clip(t.text, 40))
    });
    source.syntax_error(start(index), what, advice(source, index))
}

fn is_keyword(token: &Token<'_>) -> bool {
    is_listed(QUERY_KEYWORDS, token.text)
        || token.is_any(&UPDATE_KEYWORDS)
        || token.is_any(&["DATA", "INTO", "TO", "WITH", "USING", "DEFAULT", "ALL"])
}

/// The likeliest repair for an unexpected token.
fn advice(source: &Source<'_>, index: usize) -> &'static str {
    let token = source.tokens.get(index);
    let is = |texts: &[&str]| token.is_some_and(|token| token.is_any(texts));
    let clause =
        source.tokens.iter().take(index).rev().find(|token| token.is_any(&["SELECT", "{", "}"]));
    let starts_update = is(&UPDATE_KEYWORDS) || is(&["WITH", "PREFIX"]);
    let is_update = source.tokens.iter().take(index).any(|token| token.is_any(&UPDATE_KEYWORDS));
    let lacks_where = token.is_none_or(|token| token.is(";")) && source.follows(index, &["}"]);
    if is_update && starts_update {
        "Put a `;` between two updates. One that has both DELETE and INSERT has them in that \
         order, and ends with WHERE { … }."
    } else if is_update && lacks_where {
        "DELETE { … } and INSERT { … } end with WHERE { … }. For fixed triples, write DELETE DATA \
         or INSERT DATA."
    } else if clause.is_some_and(|clause| clause.is("SELECT")) {
        "SELECT lists variables without commas, and each expression as `(expression AS ?name)`. \
         Then comes WHERE { … }."
    } else if is(&["LIMIT", "OFFSET", "ORDER", "GROUP", "HAVING"]) {
        "After the closing `}` come GROUP BY, HAVING, ORDER BY, LIMIT and OFFSET, then VALUES: in \
         that order, and each once."
    } else if is(&[";"]) && index + 1 == source.tokens.len() {
        "A query does not end with `;`."
    } else if is(&["}"]) && source.tokens[..index].iter().any(|token| token.is("BIND")) {
        "Check that no BIND in this group sets a variable that is already bound, and that each \
         triple pattern has three parts."
    } else if is(&["SELECT"]) {
        "A subquery stands alone in its own braces: { SELECT … }."
    } else if token.is_some_and(|token| token.kind == Kind::Iri && token.text.contains("&&")) {
        "Put spaces around `<` and `>` when they compare."
    } else {
        "Each triple pattern has a subject, a predicate and an object, and `.` separates patterns. \
         FILTER and BIND take parentheses."
    }
}
