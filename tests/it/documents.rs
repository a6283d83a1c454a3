//! Small documents that would exhaust a parser's stack or the memory.

use std::io::Write;

use serde_json::json;

use crate::harness::script::{Reply, Script};
use crate::harness::{Server, assert_mentions};

fn nested(depth: usize, closing: &str) -> String {
    format!(
        "<urn:a> <urn:a> {}<urn:a>{} .",
        "<<( <urn:a> <urn:a> ".repeat(depth),
        closing.repeat(depth)
    )
}

/// One triple, whose value has ten to the power of `levels` characters.
fn entities(levels: usize, suffix: &str) -> String {
    let level = |n: usize| {
        format!("<!ENTITY e{n}{suffix} \"{}\">", format!("&e{}{suffix};", n - 1).repeat(10))
    };
    format!(
        "<?xml version=\"1.0\"?><!DOCTYPE rdf:RDF [ <!ENTITY e0{suffix} \"x\"> {} ]>\
         <rdf:RDF xmlns:rdf=\"http://www.w3.org/1999/02/22-rdf-syntax-ns#\">\
         <rdf:Description rdf:about=\"urn:a\"><rdf:value>&e{levels}{suffix};</rdf:value></rdf:Description></rdf:RDF>",
        (1..=levels).map(level).collect::<String>()
    )
}

fn gzip(bytes: &[u8]) -> Vec<u8> {
    let mut encoder = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
    encoder.write_all(bytes).unwrap();
    encoder.finish().unwrap()
}

#[tokio::test]
async fn a_callers_document_is_refused_before_it_does_harm() {
    let server = Server::embedded("", "writable = true\npersist = 'd.nq'").await;
    let post = |content: String| json!({ "graph_uri": "urn:g", "content": content });
    let looks_nested = format!("<urn:a> <urn:b> '{}' .", ")>>".repeat(100));
    for harmless in [nested(32, ")>>"), entities(2, ""), looks_nested] {
        assert_eq!(server.ok("graph_post", post(harmless)).await["triples_added"], 1);
    }
    let deep = [nested(33, ")>>"), nested(300_000, ")>>"), nested(300_000, ")>> #x\n")];
    for harmful in deep.into_iter().chain([
        entities(12, ""),
        entities(12, "''"),
        entities(12, "").replace('"', "'"),
    ]) {
        server.fails("too_large", "graph_post", post(harmful)).await;
    }

    // What could not be read again is not saved.
    let deeper = "INSERT { <urn:a> <urn:b> <<( ?s ?p ?o )>> } WHERE { GRAPH ?g { ?s ?p ?o } }";
    let looks_deep = format!("INSERT DATA {{ <urn:a> <urn:b> '{}' }}", ")>>".repeat(20_000));
    for update in [deeper, &looks_deep] {
        server.fails("too_large", "sparql_update", json!({ "update": update })).await;
    }

    let once = gzip(entities(12, "").as_bytes());
    for (bytes, code) in [(gzip(&once), "syntax_error"), (once, "too_large")] {
        std::fs::write(server.path("shapes.rdf.gz"), bytes).unwrap();
        let arguments =
            json!({ "data_graph": "<urn:a> <urn:b> 1 .", "shapes_graph": "shapes.rdf.gz" });
        server.fails(code, "validate_shacl", arguments).await;
    }
}

#[tokio::test]
async fn so_is_a_stores_reply() {
    for (media_type, body, code, words) in [
        ("application/n-triples", nested(33, ")>>"), "store_error", "triple terms"),
        ("text/turtle", nested(300_000, ")>>"), "store_error", "triple terms"),
        ("application/rdf+xml", entities(12, ""), "store_error", "XML entities"),
    ] {
        let store = Script::always(Reply::new(200, media_type, body)).await;
        let query = json!({ "query": "CONSTRUCT WHERE { ?s ?p ?o }" });
        assert_mentions(
            &store.server("").await.fails(code, "sparql_construct", query).await,
            "error",
            words,
        );
    }
}
