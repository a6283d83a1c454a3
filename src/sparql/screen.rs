//! The guard's first reading: what the tokens alone show to be forbidden.

use super::lexer::{Kind, Token};
use super::names::{Names, split};
use super::policy::Policy;
use super::source::Source;
use crate::error::Remedy;
use crate::error::{Code, Error, Result};
use crate::namespaces::{FETCH_OPTIONS, runs_code};

pub const UPDATE_KEYWORDS: [&str; 10] =
    ["INSERT", "DELETE", "LOAD", "CLEAR", "DROP", "CREATE", "ADD", "MOVE", "COPY", "MODIFY"];

pub const QUERY_KEYWORDS: &str = "A ABS ADJUST AS ASC ASK AVG BASE BIND BNODE BOUND BY CEIL COALESCE CONCAT CONSTRUCT CONTAINS \
     COUNT DATATYPE DAY DESC DESCRIBE DISTINCT ENCODE_FOR_URI EXISTS FALSE FILTER FLOOR FROM \
     GRAPH GROUP GROUP_CONCAT HASLANG HASLANGDIR HAVING HOURS IF IN IRI ISBLANK ISIRI ISLITERAL \
     ISNUMERIC ISTRIPLE ISURI LANG LANGDIR LANGMATCHES LATERAL LCASE LIMIT MAX MD5 MIN MINUS \
     MINUTES MONTH NAMED NOT NOW OBJECT OFFSET OPTIONAL ORDER PREDICATE PREFIX RAND REDUCED REGEX \
     REPLACE ROUND SAMETERM SAMPLE SECONDS SELECT SEPARATOR SERVICE SHA1 SHA256 SHA384 SHA512 \
     SILENT STR STRAFTER STRBEFORE STRDT STRENDS STRLANG STRLANGDIR STRLEN STRSTARTS STRUUID \
     SUBJECT SUBSTR SUM TIMEZONE TRIPLE TRUE TZ UCASE UNDEF UNION URI UUID VALUES VERSION WHERE \
     YEAR";

/// Vendors' keywords that only read: Virtuoso's options and Blazegraph's named subqueries.
const VENDOR_KEYWORDS: &str = "DEFINE OPTION TRANSITIVE T_IN T_OUT T_MIN T_MAX T_STEP T_DISTINCT \
                               T_DIRECTION T_NO_CYCLES T_CYCLES_ONLY T_NO_ORDER T_SHORTEST_ONLY \
                               T_EXISTS T_END_FLAG T_FINAL_AS SCORE SCORE_LIMIT OFFBAND INFERENCE \
                               IFP SAME_AS LIKE LOOP HASH INDEX TABLE_OPTION WITH INCLUDE";

/// The Virtuoso pragmas that neither fetch nor write.
const SAFE_PRAGMAS: [&str; 7] = [
    "input:inference",
    "input:same-as",
    "input:ifp",
    "input:default-graph-uri",
    "input:named-graph-uri",
    "input:default-graph-exclude",
    "sql:describe-mode",
];

/// Predicates whose object is a URL that Neptune or Blazegraph will call.
const CALLING_PREDICATES: [&str; 2] = [
    "http://aws.amazon.com/neptune/vocab/v01/services/fts#endpoint",
    "http://www.bigdata.com/rdf/fts#endpoint",
];

pub fn is_listed(list: &str, word: &str) -> bool {
    list.split(' ').any(|keyword| keyword.eq_ignore_ascii_case(word))
}

pub fn ends_prologue(token: &Token<'_>) -> bool {
    token.kind == Kind::Word && !token.is_any(&["PREFIX", "BASE", "DEFINE", "VERSION"])
}

pub fn refuse_updates(source: &Source<'_>) -> Result<()> {
    match source
        .tokens
        .iter()
        .find(|token| token.kind == Kind::Word && token.is_any(&UPDATE_KEYWORDS))
    {
        Some(token) => Err(source
            .error(
                Code::ReadOnly,
                token.start,
                format!("{} changes data, and this tool only reads", token.text.to_uppercase()),
                "Send a SELECT, ASK, CONSTRUCT or DESCRIBE query.",
            )
            .with_remedy(Remedy::Update)),
        None => Ok(()),
    }
}

/// The checks that every request must pass, whether or not it parses.
pub fn check(source: &Source<'_>, names: &Names<'_>, policy: &Policy) -> Result<()> {
    for (index, token) in source.tokens.iter().enumerate() {
        if token.is("SERVICE") {
            service(
                source,
                names,
                policy,
                index + 1 + usize::from(source.precedes(index, "SILENT")),
            )?;
        } else if token.is("DEFINE") {
            let pragma = source.tokens.get(index + 1).unwrap_or(token);
            if !SAFE_PRAGMAS.contains(&pragma.text) {
                return Err(doubt(
                    source,
                    pragma,
                    "this pragma may fetch or write",
                    "Remove the DEFINE.",
                ));
            }
        } else if token.is_name() && !source.follows(index, &["PREFIX", "DEFINE"]) {
            name(source, names, policy, index)?;
        }
    }
    Ok(())
}

/// The stricter checks for text that the parser cannot read: whatever is not known to be safe is
/// refused.
pub fn check_unparsed(source: &Source<'_>, names: &Names<'_>, policy: &Policy) -> Result<()> {
    let mut depth = 0_usize;
    for (index, token) in source.tokens.iter().enumerate() {
        depth = token.nest(depth);
        let refuse = |what| Err(doubt(source, token, what, "Write this part in standard SPARQL."));
        let next = source.tokens.get(index + 1);
        match token.kind {
            Kind::Word
                if !is_listed(QUERY_KEYWORDS, token.text)
                    && !is_listed(VENDOR_KEYWORDS, token.text) =>
            {
                return refuse("this word is not known to be safe");
            }
            Kind::Iri | Kind::PrefixedName if source.precedes(index, "(") => {
                policy.check_function(
                    names.get(index).unwrap_or(token.text.trim_matches(['<', '>'])),
                )?;
            }
            // Without a parser, `<` may be a comparison, and the "IRI" a call or the start of a
            // string or comment.
            Kind::Iri
                if token.text.contains(['(', '\''])
                    || token
                        .text
                        .split_once('#')
                        .is_some_and(|(start, _)| !start.contains("://")) =>
            {
                return refuse("this may be an IRI or a comparison");
            }
            Kind::PrefixedName
                if names.get(index).is_none() && !source.follows(index, &["PREFIX", "DEFINE"]) =>
            {
                return Err(names
                    .fault
                    .clone()
                    .unwrap_or_else(|| doubt(source, token, "unknown prefix", "Declare it.")));
            }
            Kind::Punctuation if token.is(";") && depth == 0 => {
                return refuse("a second statement may start here");
            }
            Kind::Punctuation if token.is("/") && next.is_some_and(|next| next.is("*")) => {
                return refuse("a comment may start here");
            }
            _ => {}
        }
    }
    Ok(())
}

fn service(source: &Source<'_>, names: &Names<'_>, policy: &Policy, index: usize) -> Result<()> {
    let Some(target) = source.tokens.get(index) else { return Ok(()) };
    match names.get(index) {
        Some(iri) if !names.is_ambiguous(target) => policy.check_service(iri),
        _ => Err(source.error(
            Code::ServiceNotAllowed,
            target.start,
            "the target of SERVICE cannot be known before the query runs",
            "Write the target as a whole IRI that is listed in `service.allow`.",
        )),
    }
}

fn name(source: &Source<'_>, names: &Names<'_>, policy: &Policy, index: usize) -> Result<()> {
    let token = &source.tokens[index];
    if source.is_namespace(index) {
        return Ok(());
    }
    let written = token.text.trim_matches(['<', '>']);
    let iri = names.get(index).unwrap_or(written);
    // As written too, because Virtuoso keeps its meaning of `bif:` whatever is declared.
    for reading in [iri, written] {
        let is_own_java =
            reading == written && token.kind == Kind::PrefixedName && split(token).0 == "java";
        if runs_code(reading) && !is_own_java {
            policy.check_function(reading)?;
        }
    }
    // Virtuoso reads a relative function name as one of its procedures.
    if token.kind == Kind::Iri && names.get(index).is_none() && source.precedes(index, "(") {
        policy.check_function(written)?;
    }
    if iri.starts_with(FETCH_OPTIONS) {
        return Err(doubt(source, token, "this option makes the store fetch a URL", "Remove it."));
    }
    let is_loaded =
        (1..=2).filter_map(|back| source.before(index, back)).any(|keyword| keyword.is("LOAD"));
    if (source.precedes(index, "(") || is_loaded) && names.is_ambiguous(token) {
        return Err(doubt(
            source,
            token,
            "this name is declared with two meanings",
            "Declare each prefix, and BASE, once.",
        ));
    }
    // Oxigraph needs no space after a keyword, and ends a name at its second dot.
    let may_hide_service =
        token.kind == Kind::PrefixedName && written.to_ascii_uppercase().contains("SERVICE");
    if may_hide_service
        && source.precedes(index, "{")
        && !source.follows(index, &["SERVICE", "SILENT", "GRAPH", "FROM", "NAMED"])
    {
        let what = "some stores read a SERVICE call in this name";
        return Err(source.error(
            Code::ServiceNotAllowed,
            token.start,
            what,
            "Put a space after SERVICE, or a `.` after the name.",
        ));
    }
    if CALLING_PREDICATES.contains(&iri) {
        let url = source.tokens.get(index + 1).filter(|object| object.kind == Kind::String);
        let url = url.map(|object| object.text.trim_matches(['"', '\''])).or(names.get(index + 1));
        policy.check_service(url.filter(|_| !source.precedes(index + 1, ",")).unwrap_or("?"))?;
    }
    Ok(())
}

fn doubt(source: &Source<'_>, token: &Token<'_>, what: &str, hint: &str) -> Error {
    source.error(Code::UnsafeQuery, token.start, what, hint)
}
