//! Seeded properties of the lexer, the guard and the paging edit.

use proptest::prelude::*;
use proptest::sample::select;
use proptest::test_runner::RngSeed;
use spargebra::algebra::GraphPattern;
use spargebra::{Query, SparqlParser};

use super::lexer::tokenize;
use super::{Checked, Policy, Slice};
use crate::error::Code;

/// Text made of the pieces that lexers get wrong.
fn soup() -> impl Strategy<Value = String> {
    let pieces = "SELECT|ASK|*|{|}|(|)|[|]|<|>|<<|>>|<urn:a>|?x|$|rdf:|a|.|;|,|'|\"|'''|\\|\\\
                  u0022|\\u|#|\n|\r| | |é|@|_:|%|^^|1|e|-|+|!|&&|LIMIT|OFFSET|VALUES|ORDER \
                  BY|FILTER|SERVICE|service|PREFIX|BASE|AS|?s ?p ?o|SERVICE <urn:out> {}|{}";
    let piece = prop_oneof![20 => select(pieces.split('|').collect::<Vec<_>>()).prop_map(String::from), 1 => any::<char>().prop_map(String::from)];
    prop::collection::vec(piece, 0..12).prop_map(|pieces| pieces.concat())
}

fn window(query: &str) -> (u64, Option<u64>, String) {
    match SparqlParser::new().parse_query(query).unwrap_or_else(|cause| panic!("{query}: {cause}"))
    {
        Query::Select { pattern: GraphPattern::Slice { inner, start, length }, .. } => {
            (start as u64, length.map(|n| n as u64), inner.to_string())
        }
        Query::Select { pattern, .. } => (0, None, pattern.to_string()),
        _ => panic!("{query} is not a SELECT"),
    }
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 4000, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn tokens_cover_everything_but_space_and_comments(text in soup()) {
        let Ok(source) = tokenize(&text) else { return Ok(()) };
        let mut end = 0;
        for token in &source.tokens {
            prop_assert!(!token.text.is_empty() && text[token.start..].starts_with(token.text));
            prop_assert!(text[end..token.start].lines().all(|gap| gap.trim().is_empty() || gap.trim().starts_with('#')));
            end = token.end();
        }
    }

    #[test]
    fn what_passes_the_guard_calls_no_service(inside in soup(), after in soup(), vendor_syntax: bool) {
        for text in [format!("SELECT * {{ {inside} }}"), format!("SELECT * {{}} {after}"), format!("{inside}{after}")] {
            match Checked::new(&text, &Policy { vendor_syntax, ..Policy::default() }) {
                Err(error) => prop_assert_ne!(error.code, Code::Internal, "{}", text),
                Ok(query) => {
                    // As Oxigraph reads the text that is sent.
                    let sent = query.sliced(Slice { offset: 1, limit: Some(2), break_ties: true }, Some(1));
                    let algebra = SparqlParser::new().parse_query(&sent).map(|query| format!("{query:?}"));
                    prop_assert!(!algebra.is_ok_and(|algebra| algebra.contains("Service {")), "{}", sent);
                }
            }
        }
    }

    #[test]
    fn a_slice_picks_from_the_querys_own_results(
        head in select(vec!["SELECT *", "select distinct ?limit FROM <urn:offset>", "PREFIX limit: <urn:> # LIMIT 1\nSELECT ?values"]),
        body in select(vec!["{ ?limit ?values 'LIMIT 3' }", "WHERE{{SELECT ?limit {VALUES ?limit {1}} LIMIT 2}}"]),
        order in select(vec!["", "ORDER BY ?limit", "order by(EXISTS{SELECT *{}OFFSET 4})"]),
        (own_limit, own_offset, limit_first) in (prop::option::of(0..20_u64), prop::option::of(0..20_u64), any::<bool>()),
        gap in select(vec![" ", "\r\n", " # OFFSET 9\n"]),
        tail in select(vec!["", "#", "VALUES ?x { 1 }", "VALUES (?x) { ('}') } # LIMIT"]),
        (offset, limit) in (0..30_u64, prop::option::of(0..30_u64)),
    ) {
        let mut own = [own_limit.map(|n| format!("LIMIT{gap}{n}")), own_offset.map(|n| format!("offset {n}"))].map(Option::unwrap_or_default);
        own.rotate_left(usize::from(limit_first));
        let text = [head, body, order, &own[0], &own[1], tail].join(gap);
        let query = Checked::new(&text, &Policy::default()).unwrap();
        let pick = |rows: Vec<u64>, start: u64, length: Option<u64>| rows.into_iter().skip(start as usize).take(length.unwrap_or(99) as usize).collect::<Vec<_>>();
        let expected = pick(pick((0..60).collect(), own_offset.unwrap_or(0), own_limit), offset, limit);
        let slice = Slice { offset, limit, break_ties: false };
        let (start, length, rest) = window(&query.sliced(slice, None));
        prop_assert_eq!(pick((0..60).collect(), start, length), expected);
        prop_assert_eq!(rest, window(&text).2);
    }
}
