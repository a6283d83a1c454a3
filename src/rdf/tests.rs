//! Seeded properties of the bounded writers.

use oxrdf::{BlankNode, Literal, NamedNode, Term, Triple};
use oxrdfio::RdfParser;
use proptest::prelude::*;
use proptest::sample::select;
use proptest::test_runner::RngSeed;
use sparesults::{QueryResultsFormat, QueryResultsParser, SliceQueryResultsParserOutput};

use super::*;

fn iri() -> impl Strategy<Value = NamedNode> {
    let namespaces = vec![
        "http://example.org/",
        "http://example.org/xml#",
        "urn:x:",
        "http://www.w3.org/2002/07/owl#",
        "http://é.example/1/",
    ];
    (select(namespaces), "[a-z]([a-z0-9._~,()-]|%20){0,6}[a-z]")
        .prop_map(|(namespace, local)| NamedNode::new(format!("{namespace}{local}")).unwrap())
}

fn triple() -> impl Strategy<Value = Triple> {
    let text = || prop_oneof![30 => "[a-z\"'\\\\<>&,é😀\n\t\u{1}]{0,20}", 1 => "[\"é]{900}"];
    let object = prop_oneof![
        iri().prop_map(Term::from),
        "[a-z0-9]{1,4}".prop_map(|label| BlankNode::new(label).unwrap().into()),
        text().prop_map(|text| Literal::from(text).into()),
        text().prop_map(|text| Literal::new_language_tagged_literal(text, "en").unwrap().into()),
        (text(), iri())
            .prop_map(|(text, datatype)| Literal::new_typed_literal(text, datatype).into()),
    ];
    (iri(), iri(), object)
        .prop_map(|(subject, predicate, object)| Triple::new(subject, predicate, object))
}

/// The number of rows or triples that a strict parser finds.
fn parsed(shape: Shape, page: &Page) -> usize {
    let format = match shape {
        Shape::Graph(format) => {
            return RdfParser::from_format(format.into())
                .for_slice(&page.text)
                .map(Result::unwrap)
                .count();
        }
        Shape::Table(TableFormat::Json) => QueryResultsFormat::Json,
        Shape::Table(TableFormat::Xml) => QueryResultsFormat::Xml,
        Shape::Table(TableFormat::Tsv) => QueryResultsFormat::Tsv,
        _ => return page.objects().len(),
    };
    match QueryResultsParser::from_format(format).for_slice(&page.text).unwrap() {
        SliceQueryResultsParserOutput::Solutions(rows) => rows.map(Result::unwrap).count(),
        SliceQueryResultsParserOutput::Boolean(_) => panic!("rows became a boolean"),
    }
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 400, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn a_page_fits_parses_and_tells_the_truth(
        triples in prop::collection::hash_set(triple(), 0..40),
        shape in select(GraphFormat::SPELLINGS.iter().map(|(format, _)| Shape::Graph(*format))
            .chain([TableFormat::Json, TableFormat::Xml, TableFormat::Tsv].map(Shape::Table)).chain([Shape::Objects]).collect::<Vec<_>>()),
        bytes in 1024..4000_usize,
        limit in 1..50_usize,
    ) {
        let mut triples = Vec::from_iter(triples);
        triples.sort_by_key(ToString::to_string);
        let view = View { shape, budget: Budget::new(bytes, 5000), offset: 0, limit, paging: Some(super::Resume::default()) };
        let mut collector = Collector::new(view, Prefixes::default());
        let _ = collector.accept(Item::Columns(vec!["s".into(), "p".into(), "o".into()])).unwrap();
        let page = collector.of_triples(triples.clone()).unwrap();
        let size = if shape == Shape::Objects { serde_json::to_string(&page.objects()).unwrap().len() } else { page.text.len() };
        prop_assert!(size <= bytes && crate::text::json_len(&page.text) < 5000);
        prop_assert_eq!(parsed(shape, &page), page.count);
        prop_assert_eq!(page.has_more, page.count < triples.len());
        prop_assert!(page.count > 0 || triples.is_empty(), "paging would not advance");
        prop_assert!(page.truncated || (page.count == triples.len().min(limit) && page.byte_count == size));
    }
}

/// Where a reply's chunks end must not matter, and no start of it may pass for the whole.
#[test]
fn json_results_read_the_same_however_they_arrive() {
    use std::io::Read;
    let reply = "\u{FEFF}".to_owned()
        + r#"{ "took": -12.5e+3, "head": { "link": [], "vars": ["a", "b"] }, "results": { "ordered": true, "bindings": [
            { "a": { "type": "literal", "value": "é\"\ud83d\ude00", "xml:lang": "EN" }, "b": null }, {},
            { "b": { "value": -1.50e+1, "type": "typed-literal", "datatype": "urn:t", "extra": [1.5] } },
            { "a": { "type": "triple", "value": { "subject": { "type": "uri", "value": "urn:s" },
                "predicate": { "type": "uri", "value": "urn:p" }, "object": { "type": "literal", "value": "" } } } }
        ] }, "rows": 1234 }"#;
    let read = |first: &[u8], second: &[u8]| {
        let mut terms = Vec::new();
        let outcome = super::ReplyFormat::Json.read(first.chain(second), "", &[], &mut |item| {
            if let Item::Row(row) = item {
                terms.push(row.iter().flatten().map(ToString::to_string).collect::<String>());
            }
            Ok(std::ops::ControlFlow::Continue(()))
        });
        outcome.ok().map(|_| terms)
    };
    let expected = ["\"é\\\"😀\"@EN", "", "\"-1.50e+1\"^^<urn:t>", "<<( <urn:s> <urn:p> \"\" )>>"];
    for (first, second) in (0..reply.len()).map(|at| reply.as_bytes().split_at(at)) {
        assert_eq!(read(first, second).unwrap(), expected);
        assert_eq!(read(first, b""), None);
    }
    for broken in [
        reply.clone() + "Error",
        reply.replace("{},", "{}"),
        reply.replace("{},", "{},,"),
        reply.replace("1234", "1,"),
    ] {
        assert_eq!(read(broken.as_bytes(), b""), None, "{broken}");
    }
}
