//! Seeded properties of the lexer, the guard and the paging edit.

use proptest::prelude::*;
use proptest::sample::select;
use proptest::test_runner::RngSeed;
use spargebra::algebra::GraphPattern;
use spargebra::{Query, SparqlParser};

use super::lexer::tokenize;
use super::{CheckedQuery, Policy, Slice, SliceQuirks};
use crate::error::Code;

/// Text made of the pieces that lexers get wrong.
fn soup() -> impl Strategy<Value = String> {
    let pieces = "SELECT|ASK|*|{|}|(|)|[|]|<|>|<<|>>|<urn:a>|?x|$|rdf:|a|.|;|,|'|\"|'''|\\|\\\
                  u0022|\\u|#|\n|\r| | |é|@|_:|%|^^|1|e|-|+|!|&&|LIMIT|OFFSET|VALUES|ORDER \
                  BY|FILTER|SERVICE|service|PREFIX|BASE|AS|?s ?p ?o|SERVICE <urn:out> {}|{}";
    let known_piece = select(pieces.split('|').collect::<Vec<_>>()).prop_map(String::from);
    let any_character = any::<char>().prop_map(String::from);
    let piece = prop_oneof![20 => known_piece, 1 => any_character];
    prop::collection::vec(piece, 0..12).prop_map(|pieces| pieces.concat())
}

/// A SELECT as the parser reads it.
struct Parsed {
    offset: u64,
    limit: Option<u64>,
    /// Everything but its OFFSET and LIMIT.
    pattern: String,
}

fn parse_select(query: &str) -> Parsed {
    let parsed = SparqlParser::new().parse_query(query);
    match parsed.unwrap_or_else(|cause| panic!("{query}: {cause}")) {
        Query::Select { pattern: GraphPattern::Slice { inner, start, length }, .. } => Parsed {
            offset: start as u64,
            limit: length.map(|length| length as u64),
            pattern: inner.to_string(),
        },
        Query::Select { pattern, .. } => {
            Parsed { offset: 0, limit: None, pattern: pattern.to_string() }
        }
        _ => panic!("{query} is not a SELECT"),
    }
}

/// The rows that an OFFSET and a LIMIT leave.
fn pick(rows: Vec<u64>, offset: u64, limit: Option<u64>) -> Vec<u64> {
    rows.into_iter().skip(offset as usize).take(limit.unwrap_or(99) as usize).collect()
}

fn is_space_or_comment(line: &str) -> bool {
    line.trim().is_empty() || line.trim().starts_with('#')
}

/// Whether Oxigraph would read a SERVICE in the text.
fn calls_service(text: &str) -> bool {
    let parsed = SparqlParser::new().parse_query(text);
    parsed.is_ok_and(|query| format!("{query:?}").contains("Service {"))
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 4000,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn tokens_cover_everything_but_space_and_comments(text in soup()) {
        let Ok(source) = tokenize(&text) else { return Ok(()) };
        let mut end = 0;
        for token in &source.tokens {
            prop_assert!(!token.text.is_empty());
            prop_assert!(text[token.start..].starts_with(token.text));
            prop_assert!(text[end..token.start].lines().all(is_space_or_comment));
            end = token.end();
        }
    }

    #[test]
    fn what_passes_the_guard_calls_no_service(
        inside in soup(),
        after in soup(),
        vendor_syntax: bool,
    ) {
        let texts = [
            format!("SELECT * {{ {inside} }}"),
            format!("SELECT * {{}} {after}"),
            format!("{inside}{after}"),
        ];
        for text in texts {
            match CheckedQuery::new(&text, &Policy { vendor_syntax, ..Policy::default() }) {
                Err(error) => prop_assert_ne!(error.code, Code::Internal, "{}", text),
                Ok(query) => {
                    let slice = Slice { offset: 1, limit: Some(2), break_ties: true };
                    let quirks = SliceQuirks {
                        max_sorted_rows: Some(1),
                        slices_before_closing_values: true,
                    };
                    let sent = query.sliced(slice, quirks);
                    prop_assert!(!calls_service(&sent), "{}", sent);
                }
            }
        }
    }

    #[test]
    fn a_slice_picks_from_the_querys_own_results(
        head in select(vec![
            "SELECT *",
            "select distinct ?limit FROM <urn:offset>",
            "PREFIX limit: <urn:> # LIMIT 1\nSELECT ?values",
        ]),
        body in select(vec![
            "{ ?limit ?values 'LIMIT 3' }",
            "WHERE{{SELECT ?limit {VALUES ?limit {1}} LIMIT 2}}",
        ]),
        order in select(vec!["", "ORDER BY ?limit", "order by(EXISTS{SELECT *{}OFFSET 4})"]),
        own_limit in prop::option::of(0..20_u64),
        own_offset in prop::option::of(0..20_u64),
        is_offset_first in any::<bool>(),
        gap in select(vec![" ", "\r\n", " # OFFSET 9\n"]),
        tail in select(vec!["", "#", "VALUES ?x { 1 }", "VALUES (?x) { ('}') } # LIMIT"]),
        offset in 0..30_u64,
        limit in prop::option::of(0..30_u64),
    ) {
        let mut clauses = [
            own_limit.map(|n| format!("LIMIT{gap}{n}")).unwrap_or_default(),
            own_offset.map(|n| format!("offset {n}")).unwrap_or_default(),
        ];
        if is_offset_first {
            clauses.reverse();
        }
        let text = [head, body, order, &clauses[0], &clauses[1], tail].join(gap);
        let query = CheckedQuery::new(&text, &Policy::default()).unwrap();
        let own_rows = pick((0..60).collect(), own_offset.unwrap_or(0), own_limit);
        let expected = pick(own_rows, offset, limit);

        let slice = Slice { offset, limit, break_ties: false };
        let sent = parse_select(&query.sliced(slice, SliceQuirks::default()));
        prop_assert_eq!(pick((0..60).collect(), sent.offset, sent.limit), expected);
        prop_assert_eq!(sent.pattern, parse_select(&text).pattern);
    }
}
