//! The [service description](https://www.w3.org/TR/sparql11-service-description/) of one dataset,
//! as one caller may use it. It asks nothing of the store.

use std::sync::Arc;

use axum::body::Body;
use axum::http::StatusCode;
use axum::response::Response;
use oxrdf::vocab::{rdf, rdfs};
use oxrdf::{BlankNode, Literal, NamedNode, Term, Triple};

use super::answer::with_format;
use crate::http::reply;
use crate::http::site::Arrival;
use crate::rdf::{AnswerFormat, GraphFormat, Prefixes};
use crate::router::{Caller, Service};

const SD: &str = "http://www.w3.org/ns/sparql-service-description#";
const FORMATS: &str = "http://www.w3.org/ns/formats/";

const RESULT_FORMATS: [&str; 8] = [
    "SPARQL_Results_JSON",
    "SPARQL_Results_XML",
    "SPARQL_Results_CSV",
    "SPARQL_Results_TSV",
    "Turtle",
    "JSON-LD",
    "N-Triples",
    "RDF_XML",
];

pub fn describe(
    arrival: &Arrival,
    caller: &Arc<Caller>,
    dataset: Option<&str>,
    endpoint: NamedNode,
    accepted: &[AnswerFormat],
) -> Response {
    let service = match arrival.registry.service(dataset, caller) {
        Ok(service) => service,
        Err(failure) => return reply::of_call(failure),
    };
    let for_graphs = accepted.iter().find_map(|format| match format {
        AnswerFormat::Graph(format) => Some(*format),
        AnswerFormat::Table(_) => None,
    });
    // A client that takes no RDF is more likely a person's than a program's.
    let format = for_graphs.unwrap_or(GraphFormat::Turtle);
    let prefixes = Prefixes::default().with([("sd", SD), ("formats", FORMATS)]);
    match format.write(triples(&service, endpoint).iter().map(Triple::as_ref), &prefixes) {
        Ok(text) => with_format(Body::from(text), AnswerFormat::Graph(format)),
        Err(cause) => reply::error(StatusCode::INTERNAL_SERVER_ERROR, &cause.to_string()),
    }
}

fn triples(service: &Service, endpoint: NamedNode) -> Vec<Triple> {
    let subject = BlankNode::new_unchecked("service");
    let mut triples = Vec::new();
    let mut say = |predicate: NamedNode, object: Term| {
        triples.push(Triple::new(subject.clone(), predicate, object));
    };
    say(rdf::TYPE.into(), sd("Service").into());
    say(rdfs::LABEL.into(), Literal::from(service.name.as_str()).into());
    if !service.description.is_empty() {
        say(rdfs::COMMENT.into(), Literal::from(service.description.as_str()).into());
    }
    say(sd("endpoint"), endpoint.into());
    if service.takes_queries {
        say(sd("supportedLanguage"), sd("SPARQL11Query").into());
        for format in RESULT_FORMATS {
            say(sd("resultFormat"), NamedNode::new_unchecked(format!("{FORMATS}{format}")).into());
        }
    }
    if service.takes_updates {
        say(sd("supportedLanguage"), sd("SPARQL11Update").into());
    }
    if service.has_union_default_graph {
        say(sd("feature"), sd("UnionDefaultGraph").into());
    }
    triples
}

fn sd(name: &str) -> NamedNode {
    NamedNode::new_unchecked(format!("{SD}{name}"))
}
