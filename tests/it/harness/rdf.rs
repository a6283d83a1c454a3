//! Reading and comparing RDF.

use oxrdf::dataset::CanonicalizationAlgorithm;
use oxrdf::vocab::xsd;
use oxrdf::{BlankNode, Dataset, Graph, GraphName, Literal, NamedNode, Term, Triple};
use oxrdfio::{RdfFormat, RdfParser};
use serde_json::Value;

pub const PREFIXES: &str = "@prefix : <http://example.org/> . @prefix xsd: <http://www.w3.org/2001/XMLSchema#> . \
    @prefix rdfs: <http://www.w3.org/2000/01/rdf-schema#> . @prefix owl: <http://www.w3.org/2002/07/owl#> . \
    @prefix sh: <http://www.w3.org/ns/shacl#> . @prefix rdf: <http://www.w3.org/1999/02/22-rdf-syntax-ns#> .\n";

#[track_caller]
pub fn parse(format: RdfFormat, text: &str) -> Graph {
    let quads = RdfParser::from_format(format).for_slice(text);
    quads
        .map(|quad| Triple::from(quad.unwrap_or_else(|cause| panic!("{cause} in {text:.2000}"))))
        .collect()
}

/// Turtle, which may use [`PREFIXES`].
#[track_caller]
pub fn turtle(text: &str) -> Graph {
    parse(RdfFormat::Turtle, &format!("{PREFIXES}{text}"))
}

/// Turtle as a default graph.
pub fn dataset(text: &str) -> Dataset {
    turtle(text).iter().map(|triple| triple.in_graph(oxrdf::GraphNameRef::DefaultGraph)).collect()
}

/// The graph with canonical blank nodes, and numbers by value, because stores rewrite those.
pub fn canonical(graph: &Graph) -> Graph {
    let normal = |triple: oxrdf::TripleRef<'_>| {
        Triple::new(triple.subject, triple.predicate, by_value(triple.object.into()))
    };
    let mut graph: Graph = graph.iter().map(normal).collect();
    graph.canonicalize(CanonicalizationAlgorithm::Unstable);
    graph
}

pub fn by_value(term: Term) -> Term {
    let Term::Literal(literal) = &term else { return term };
    let value = match literal.datatype() {
        xsd::INTEGER | xsd::DECIMAL | xsd::DOUBLE | xsd::FLOAT => {
            literal.value().parse::<f64>().ok().map(|number| format!("{number:.9e}"))
        }
        xsd::BOOLEAN => [("1", "true"), ("0", "false")]
            .iter()
            .find(|(digit, _)| *digit == literal.value())
            .map(|(_, word)| (*word).into()),
        _ => None,
    };
    value.map_or_else(
        || term.clone(),
        |value| Literal::new_typed_literal(value, literal.datatype()).into(),
    )
}

#[track_caller]
pub fn assert_same(actual: &Graph, expected: &Graph) {
    let (actual, expected) = (canonical(actual), canonical(expected));
    let only = |a: &Graph, b: &Graph| {
        a.iter()
            .filter(|triple| !b.contains(*triple))
            .take(8)
            .map(|triple| triple.to_string())
            .collect::<Vec<_>>()
    };
    assert!(
        actual == expected,
        "unexpected: {:#?}\nmissing: {:#?}",
        only(&actual, &expected),
        only(&expected, &actual)
    );
}

/// The rows `?s ?p ?o ?g` of SPARQL results in JSON, with numbers by value.
pub fn quads_of_results(results: &Value) -> Dataset {
    let term = |cell: &Value| -> Term {
        let value = super::text(cell, "value");
        match (super::text(cell, "type"), cell["xml:lang"].as_str(), cell["datatype"].as_str()) {
            ("uri", ..) => NamedNode::new_unchecked(value).into(),
            ("bnode", ..) => BlankNode::new_unchecked(value.replace("nodeID://", "")).into(),
            (_, Some(tag), _) => Literal::new_language_tagged_literal(value, tag).unwrap().into(),
            (_, _, Some(iri)) => {
                by_value(Literal::new_typed_literal(value, NamedNode::new_unchecked(iri)).into())
            }
            _ => Literal::from(value).into(),
        }
    };
    let quad = |row: &Value| {
        let graph = row["g"]["value"].as_str().map(NamedNode::new_unchecked);
        let triple = Triple::from_terms(term(&row["s"]), term(&row["p"]), term(&row["o"])).unwrap();
        triple.in_graph(graph.map_or(GraphName::DefaultGraph, GraphName::from))
    };
    results["results"]["bindings"].as_array().unwrap().iter().map(quad).collect()
}
