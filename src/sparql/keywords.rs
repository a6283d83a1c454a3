//! The words that the guard knows.

use super::token::{Token, TokenKind};

/// The keywords that say what an update does.
pub const UPDATE_KEYWORDS: [&str; 10] =
    ["INSERT", "DELETE", "LOAD", "CLEAR", "DROP", "CREATE", "ADD", "MOVE", "COPY", "MODIFY"];

/// The other keywords that only updates have.
const UPDATE_CLAUSE_KEYWORDS: [&str; 7] = ["DATA", "INTO", "TO", "WITH", "USING", "DEFAULT", "ALL"];

const QUERY_KEYWORDS: &str = "\
    A ABS ADJUST AS ASC ASK AVG BASE BIND BNODE BOUND BY CEIL COALESCE CONCAT CONSTRUCT CONTAINS \
    COUNT DATATYPE DAY DESC DESCRIBE DISTINCT ENCODE_FOR_URI EXISTS FALSE FILTER FLOOR FROM GRAPH \
    GROUP GROUP_CONCAT HASLANG HASLANGDIR HAVING HOURS IF IN IRI ISBLANK ISIRI ISLITERAL ISNUMERIC \
    ISTRIPLE ISURI LANG LANGDIR LANGMATCHES LATERAL LCASE LIMIT MAX MD5 MIN MINUS MINUTES MONTH \
    NAMED NOT NOW OBJECT OFFSET OPTIONAL ORDER PREDICATE PREFIX RAND REDUCED REGEX REPLACE ROUND \
    SAMETERM SAMPLE SECONDS SELECT SEPARATOR SERVICE SHA1 SHA256 SHA384 SHA512 SILENT STR STRAFTER \
    STRBEFORE STRDT STRENDS STRLANG STRLANGDIR STRLEN STRSTARTS STRUUID SUBJECT SUBSTR SUM \
    TIMEZONE TRIPLE TRUE TZ UCASE UNDEF UNION URI UUID VALUES VERSION WHERE YEAR";

/// Vendors' keywords that only read: Virtuoso's options and Blazegraph's named subqueries.
const VENDOR_KEYWORDS: &str = "\
    DEFINE OPTION TRANSITIVE T_IN T_OUT T_MIN T_MAX T_STEP T_DISTINCT T_DIRECTION T_NO_CYCLES \
    T_CYCLES_ONLY T_NO_ORDER T_SHORTEST_ONLY T_EXISTS T_END_FLAG T_FINAL_AS SCORE SCORE_LIMIT \
    OFFBAND INFERENCE IFP SAME_AS LIKE LOOP HASH INDEX TABLE_OPTION WITH INCLUDE";

/// Whether the word is a keyword of a standard query or update.
pub fn is_standard(word: &Token<'_>) -> bool {
    is_listed(QUERY_KEYWORDS, word)
        || word.is_any(&UPDATE_KEYWORDS)
        || word.is_any(&UPDATE_CLAUSE_KEYWORDS)
}

/// Whether the word is a keyword, standard or a vendor's, that is known only to read.
pub fn only_reads(word: &Token<'_>) -> bool {
    is_listed(QUERY_KEYWORDS, word) || is_listed(VENDOR_KEYWORDS, word)
}

/// The keywords that are offered in place of a misspelt one.
pub fn suggestions<'a>() -> impl Iterator<Item = &'a str> {
    QUERY_KEYWORDS.split(' ').chain(UPDATE_KEYWORDS)
}

/// Whether the token is a word that cannot be part of a prologue.
pub fn ends_prologue(token: &Token<'_>) -> bool {
    token.kind == TokenKind::Word && !token.is_any(&["PREFIX", "BASE", "DEFINE", "VERSION"])
}

fn is_listed(keywords: &str, word: &Token<'_>) -> bool {
    keywords.split(' ').any(|keyword| keyword.eq_ignore_ascii_case(word.text))
}
