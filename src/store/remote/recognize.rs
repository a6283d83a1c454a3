//! Tells a store's kind from its own replies.

use reqwest::header::{HeaderMap, SERVER};

use crate::config::Kind;

/// Words of a `Server` header, in lower case. GraphDB names RDF4J too, so it comes first.
const SERVERS: [(&str, Kind); 9] = [
    ("virtuoso", Kind::Virtuoso),
    ("oxigraph", Kind::Oxigraph),
    ("fuseki", Kind::Fuseki),
    ("graphdb", Kind::Graphdb),
    ("rdf4j", Kind::Rdf4j),
    ("stardog", Kind::Stardog),
    ("blazegraph", Kind::Blazegraph),
    ("qlever", Kind::Qlever),
    ("neptune", Kind::Neptune),
];

/// Headers that only one vendor sends. A proxy replaces `Server`, but passes these on.
const HEADERS: [(&str, Kind); 4] = [
    ("fuseki-request-id", Kind::Fuseki),
    ("x-sparql-maxrows", Kind::Virtuoso),
    ("x-sparql-default-graph", Kind::Virtuoso),
    ("x-sql-state", Kind::Virtuoso),
];

pub fn by_headers(headers: &HeaderMap) -> Option<Kind> {
    let text = |name| {
        headers
            .get(name)
            .and_then(|value| value.to_str().ok())
            .unwrap_or_default()
            .to_ascii_lowercase()
    };
    if text("x-served-by").starts_with("wdqs") {
        return Some(Kind::Wikidata);
    }
    let server = text(SERVER.as_str());
    let by_server = SERVERS.iter().find(|(word, _)| server.contains(word));
    by_server
        .or_else(|| HEADERS.iter().find(|(name, _)| headers.contains_key(*name)))
        .map(|(_, kind)| *kind)
}

/// By the start of its answer to `ASK {}`, which Virtuoso spaces in a way of its own.
pub fn by_answer(body: &[u8]) -> Kind {
    if body.starts_with(br#"{  "head": { "link": [] }, "boolean": true}"#) {
        Kind::Virtuoso
    } else {
        Kind::Generic
    }
}
