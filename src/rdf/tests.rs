//! Seeded properties of the bounded writers, and readers whose input comes in pieces.

use std::io::Read;
use std::ops::ControlFlow::Continue;

use oxrdf::{BlankNode, Literal, NamedNode, Term, Triple};
use oxrdfio::{RdfFormat, RdfParser};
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

fn shape() -> impl Strategy<Value = Shape> {
    let mut shapes: Vec<_> =
        GraphFormat::SPELLINGS.iter().map(|(format, _)| Shape::Graph(*format)).collect();
    shapes.extend([TableFormat::Json, TableFormat::Xml, TableFormat::Tsv].map(Shape::Table));
    shapes.push(Shape::Objects);
    select(shapes)
}

/// The number of rows or triples that a strict parser finds.
fn parsed_count(shape: Shape, page: &Page) -> usize {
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
        _ => return serde_json::json!(page.objects).as_array().unwrap().len(),
    };
    match QueryResultsParser::from_format(format).for_slice(&page.text).unwrap() {
        SliceQueryResultsParserOutput::Solutions(rows) => rows.map(Result::unwrap).count(),
        SliceQueryResultsParserOutput::Boolean(_) => panic!("rows became a boolean"),
    }
}

fn payload_bytes(shape: Shape, page: &Page) -> usize {
    if shape == Shape::Objects {
        serde_json::to_string(&page.objects).unwrap().len()
    } else {
        page.text.len()
    }
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 400,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn a_page_fits_parses_and_tells_the_truth(
        triples in prop::collection::hash_set(triple(), 0..40),
        shape in shape(),
        bytes in 1024..4000_usize,
        limit in 1..50_usize,
    ) {
        let mut triples = Vec::from_iter(triples);
        triples.sort_by_key(ToString::to_string);
        let budget = Budget::new(bytes, 5000);
        let view = View { shape, budget, offset: 0, limit, paging: Some(Resume::default()) };
        let mut collector = Collector::new(view, Prefixes::default());
        let columns = Item::Columns(vec!["s".into(), "p".into(), "o".into()]);
        prop_assert!(collector.accept(columns).unwrap().is_continue());
        let page = collector.of_triples(triples.clone()).unwrap();

        let size = payload_bytes(shape, &page);
        prop_assert!(size <= bytes);
        prop_assert!(crate::text::json_len(&page.text) < 5000);
        prop_assert_eq!(parsed_count(shape, &page), page.count);
        prop_assert_eq!(page.has_more, page.count < triples.len());
        prop_assert!(page.count > 0 || triples.is_empty(), "paging would not advance");
        let is_whole_window = page.count == triples.len().min(limit) && page.byte_count == size;
        prop_assert!(page.truncated || is_whole_window);
    }
}

/// The terms of each row of a JSON reply that comes in two pieces. `None` if it is refused.
fn read_json(first: &[u8], second: &[u8]) -> Option<Vec<String>> {
    let mut rows = Vec::new();
    let outcome = ReplyFormat::Json.read(first.chain(second), "", &[], &mut |item| {
        if let Item::Row(row) = item {
            rows.push(row.iter().flatten().map(ToString::to_string).collect::<String>());
        }
        Ok(Continue(()))
    });
    outcome.ok().map(|_| rows)
}

/// Where a reply's chunks end must not matter, and no start of it may pass for the whole.
#[test]
fn json_results_read_the_same_however_they_arrive() {
    let json = r#"{
        "took": -12.5e+3,
        "head": { "link": [], "vars": ["a", "b"] },
        "results": { "ordered": true, "bindings": [
            { "a": { "type": "literal", "value": "é\"\ud83d\ude00", "xml:lang": "EN" },
              "b": null },
            {},
            { "b": {
                "value": -1.50e+1, "type": "typed-literal", "datatype": "urn:t", "extra": [1.5]
            } },
            { "a": { "type": "triple", "value": {
                "subject": { "type": "uri", "value": "urn:s" },
                "predicate": { "type": "uri", "value": "urn:p" },
                "object": { "type": "literal", "value": "" }
            } } }
        ] },
        "rows": 1234
    }"#;
    let reply = format!("\u{FEFF}{json}");
    let expected = ["\"é\\\"😀\"@EN", "", "\"-1.50e+1\"^^<urn:t>", "<<( <urn:s> <urn:p> \"\" )>>"];
    for (first, second) in (0..reply.len()).map(|at| reply.as_bytes().split_at(at)) {
        assert_eq!(read_json(first, second).unwrap(), expected);
        assert_eq!(read_json(first, b""), None);
    }
    for broken in [
        reply.clone() + "Error",
        reply.replace("{},", "{}"),
        reply.replace("{},", "{},,"),
        reply.replace("1234", "1,"),
    ] {
        assert_eq!(read_json(broken.as_bytes(), b""), None, "{broken}");
    }
}

/// A token that is split between two reads must neither open a level nor hide one.
#[test]
fn depth_is_the_same_however_a_document_arrives() {
    let turtle = r#"@prefix : <urn:(#'> . # [ "
        :a\( :p "", '(', "\"[", """a""[\"""", '''(''', <<( :a :p [] )>>, <<<urn:[> :p 1>> .
        :a :p "#;
    let json = r#"{ "urn:q": ["[", "\"{", "\\", { "@id": "urn:a" }], "urn:p": "#;
    for (format, start, end, own_depth) in
        [(RdfFormat::Turtle, turtle, ".", 0), (GraphFormat::JsonLd.into(), json, "}", 1)]
    {
        let [open, close] = if format == RdfFormat::Turtle { ["(", ")"] } else { ["[", "]"] };
        for depth in [nesting::MAX_DEPTH, nesting::MAX_DEPTH + 1] {
            let levels = depth - own_depth;
            let text = format!("{start}{}{}{end}", open.repeat(levels), close.repeat(levels));
            for at in 0..start.len() {
                let (first, second) = text.as_bytes().split_at(at);
                let outcome =
                    ReplyFormat::Graph(format)
                        .read(first.chain(second), "", &[], &mut |_| Ok(Continue(())));
                assert_eq!(outcome.is_ok(), depth == nesting::MAX_DEPTH, "{at}: {outcome:?}");
            }
        }
    }
}
