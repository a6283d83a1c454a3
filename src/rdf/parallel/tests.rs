use std::collections::HashMap;
use std::io::{self, Read};
use std::thread;

use oxrdf::{BlankNode, Quad, Triple};
use oxrdfio::RdfFormat;
use proptest::prelude::*;
use proptest::sample::select;
use proptest::test_runner::RngSeed;

use super::Division;
use super::pieces::Pieces;
use crate::rdf::pass::{FormatSource, Pass};
use crate::rdf::relabel;
use crate::rdf::statements::ParseOptions;

const FORMATS: &[RdfFormat] = &[RdfFormat::TriG, RdfFormat::TriG, RdfFormat::NQuads];
const N_TRIPLES: &[&str] = &[
    "<urn:a> <urn:p> <http://example.org/x/../y> .\n",
    "_:one <urn:p> \"text .\"@EN-gb .\r\n",
    "<urn:a> <urn:p> <<( _:one <urn:p> \"\\u00e9\"^^<urn:t> )>>.\n",
    "# a comment .\n",
    "\r\n\n\r",
];
const N_QUADS: &[&str] = &["_:two <urn:p> \"1\" <urn:g> .\n"];
const TRIG: &[&str] = &[
    "@prefix a: <urn:other:> .\n",
    "PREFIX a: <relative#>\n",
    "@base <deeper/> .\n",
    "a:s a:p <here>, 1.5, [ a:q ( _:one 2 ) ] .\n",
    "a:s a:p a:o ; # a comment .\n a:q a:o .\n",
    "a:s a:p '''long .\n<urn:not> <urn:a> <urn:triple> .\n''' .\n",
    "a:g {\na:s a:p a:o .\n<urn:s> <urn:p> <urn:o> .\n}\n",
];
const FLAWED: &[&str] =
    &["<urn:a> <urn:p> <urn:a b> .\n", "<urn:a> b:p 1 .\n", "<urn:a> \"open .\n"];

struct Broken;

impl Read for Broken {
    fn read(&mut self, _: &mut [u8]) -> io::Result<usize> {
        Err(io::ErrorKind::UnexpectedEof.into())
    }
}

/// The statements with their blank nodes numbered, and the prefixes or the error.
type Outcome = (Vec<Quad>, Result<Vec<(String, String)>, String>);

fn pass(format: RdfFormat) -> Pass<'static> {
    Pass {
        format,
        format_source: FormatSource::Content,
        base: Some("file:///data/../file.ttl"),
        contexts: None,
        options: ParseOptions { max_expanded_bytes: 0, keeps_tag_case: false },
        is_tolerant: false,
        max_statements: usize::MAX,
    }
}

fn read(division: Division, format: RdfFormat, text: impl Read) -> Outcome {
    let mut quads = Vec::new();
    let mut numbers = HashMap::new();
    let remarks = division.run(pass(format), text, |quad| {
        let mut triple = Triple::from(quad.clone());
        relabel(&mut triple, &mut |node| {
            let next = numbers.len() as u128;
            BlankNode::new_from_unique_id(*numbers.entry(node.clone()).or_insert(next))
        });
        quads.push(triple.in_graph(quad.graph_name));
    });
    let prefixes = remarks.map(|mut remarks| {
        remarks.prefixes.sort();
        remarks.prefixes
    });
    (quads, prefixes.map_err(|error| error.to_string()))
}

fn document(format: RdfFormat) -> impl Strategy<Value = (RdfFormat, String)> {
    let (start, own_parts) =
        if format == RdfFormat::TriG { ("@prefix a: <urn:a:> .\n", TRIG) } else { ("", N_QUADS) };
    let part = prop_oneof![100 => select(N_TRIPLES), 30 => select(own_parts), 1 => select(FLAWED)];
    prop::collection::vec(part, 0..120)
        .prop_map(move |parts| (format, start.to_owned() + &parts.concat()))
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 300,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn a_text_in_pieces_reads_as_it_does_whole(
        (format, text) in select(FORMATS).prop_flat_map(document),
        threads in 1..4_usize,
        piece_bytes in 20..500_usize,
        is_broken in prop::bool::weighted(0.1),
    ) {
        let input = || -> Box<dyn Read> {
            let bytes = text.as_bytes();
            if is_broken { Box::new(bytes.chain(Broken)) } else { Box::new(bytes) }
        };
        let in_pieces = read(Division { threads, piece_bytes }, format, input());
        prop_assert_eq!(in_pieces, read(Division::NONE, format, input()));
    }
}

#[test]
fn ordinary_turtle_is_taken_in_pieces_up_to_the_last() {
    let part = "@prefix a: <urn:a:> .\n".to_owned() + &"a:s a:p 1 ;\n a:q 2 .\n".repeat(100);
    let text = part.clone() + &part.replace("urn:a", "urn:b");
    let division = Division { threads: 2, piece_bytes: 200 };
    let mut pieces = Pieces::new(text.as_bytes(), division.piece_bytes);
    let progress = thread::scope(|scope| {
        division.take_pieces(scope, pass(RdfFormat::TriG), &mut pieces, &mut drop)
    });
    assert!(progress.lines > 380, "{}", progress.lines);
}
