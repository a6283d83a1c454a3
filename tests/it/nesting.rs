//! The limit on how deeply a document nests, in each syntax and by each way in.

use serde_json::{Value, json};

use crate::harness::script::{RESULTS_JSON, Reply, Script};
use crate::harness::{Server, assert_mentions, nest};

const MAX_DEPTH: usize = 256;
const MAX_TRIPLE_TERM_DEPTH: usize = 32;
const STATED_LIMIT: &str = "more than 256 levels deep";
const TRIPLE: &str = "<urn:s> <urn:p> 1 .";

const JSON_LD: &str = "application/ld+json";
const RDF_XML: &str = "application/rdf+xml";
const TURTLE: &str = "text/turtle";
const N3: &str = "text/n3";

fn turtle(open: &str, close: &str, depth: usize) -> String {
    format!("<urn:s> <urn:p> {} .", nest(open, "1", close, depth))
}

/// The properties start at a depth of 3.
fn rdf_xml(properties: &str) -> String {
    format!(
        "<rdf:RDF xmlns:rdf='http://www.w3.org/1999/02/22-rdf-syntax-ns#' \
         xmlns:x='urn:x/'><rdf:Description \
         rdf:about='urn:s'>{properties}</rdf:Description></rdf:RDF>"
    )
}

/// A JSON-LD document whose context has scoped contexts, down to this depth.
fn scoped_contexts(depth: usize) -> String {
    let innermost = if depth.is_multiple_of(2) { "{}" } else { "[{}]" };
    let context = nest(r#"{"p":{"@id":"urn:p","@context":"#, innermost, "}}", (depth - 2) / 2);
    format!(r#"{{"@context":{context},"p":1}}"#)
}

/// A document of just this depth for each way to nest, with its media type.
fn documents(depth: usize) -> Vec<(&'static str, String)> {
    let resources = nest("<x:p rdf:parseType='Resource'>", "<x:p/>", "</x:p>", depth - 3);
    let markup = nest("<b>", "", "</b>", depth - 3);
    let triple_term = "<<( <urn:s> <urn:p> 1 )>>";
    vec![
        (JSON_LD, nest(r#"{"urn:p":"#, "1", "}", depth)),
        (JSON_LD, format!(r#"{{"urn:p":{}}}"#, nest("[", "1", "]", depth - 1))),
        (JSON_LD, nest("[", r#"{"urn:p":1}"#, "]", depth - 1)),
        (JSON_LD, scoped_contexts(depth)),
        (RDF_XML, rdf_xml(&resources)),
        (RDF_XML, rdf_xml(&format!("<x:p rdf:parseType='Literal'>{markup}</x:p>"))),
        (TURTLE, turtle("[ <urn:p> ", " ]", depth)),
        (TURTLE, turtle("(", ")", depth)),
        (TURTLE, turtle("1 {| <urn:p> ", " |}", depth)),
        (TURTLE, turtle("<< <urn:s> <urn:p> ", " >>", depth)),
        (TURTLE, format!("<urn:s> <urn:p> {} .", nest("(", triple_term, ")", depth - 1))),
        ("application/trig", format!("<urn:g> {{ {} }}", turtle("[ <urn:p> ", " ]", depth - 1))),
        (N3, turtle("{ <urn:s> <urn:p> ", " }", depth)),
    ]
}

/// Calls `check` with each document at the limit, just past it and far past it.
async fn for_each_document(check: impl AsyncFn(&str, String) -> Option<Value>) {
    for depth in [MAX_DEPTH, MAX_DEPTH + 1, 4000] {
        for (media_type, document) in documents(depth) {
            let case = format!("{depth} deep: {document:.200}");
            let Some(result) = check(media_type, document).await else { continue };
            if depth == MAX_DEPTH {
                assert_eq!(result["success"], true, "{case} gave {result}");
            } else {
                assert_eq!(result["code"], "too_large", "{case} gave {result}");
                assert_mentions(&result, "error", STATED_LIMIT);
            }
        }
    }
}

fn as_data(document: &str) -> Value {
    json!({ "data_graph": document, "shapes_graph": TRIPLE })
}

fn as_shapes(source: &str) -> Value {
    json!({ "data_graph": TRIPLE, "shapes_graph": source })
}

/// A server that gives the reply which was last put into the slot.
async fn changing_server() -> (Script, tokio::sync::watch::Sender<Reply>) {
    let (slot, reply) = tokio::sync::watch::channel(Reply::Hang);
    (Script::start(move |_, _| reply.borrow().clone()).await, slot)
}

#[tokio::test]
async fn inline_text_nests_up_to_the_limit() {
    let server = Server::embedded("", "").await;
    for_each_document(async |media_type, document| {
        // N3 is known only by its media type.
        if media_type == N3 {
            return None;
        }
        Some(server.call("validate_shacl", as_data(&document)).await)
    })
    .await;
}

#[tokio::test]
async fn a_callers_file_nests_up_to_the_limit() {
    let server = Server::embedded("", "").await;
    for_each_document(async |media_type, document| {
        if media_type == N3 {
            return None;
        }
        std::fs::write(server.path("shapes.txt"), document).unwrap();
        Some(server.call("validate_shacl", as_shapes("shapes.txt")).await)
    })
    .await;
}

#[tokio::test]
async fn a_download_nests_up_to_the_limit() {
    let (site, slot) = changing_server().await;
    let server = Server::embedded("", &format!("[fetch]\nallow = ['{}/']", site.url)).await;
    for_each_document(async |media_type, document| {
        slot.send_replace(Reply::new(200, media_type, document));
        Some(server.call("validate_shacl", as_shapes(&site.url)).await)
    })
    .await;
}

#[tokio::test]
async fn a_stores_graph_nests_up_to_the_limit() {
    let (store, slot) = changing_server().await;
    let server = store.server("").await;
    let arguments = json!({ "query": "CONSTRUCT WHERE { ?s ?p ?o }", "fresh": true });
    for_each_document(async |media_type, document| {
        slot.send_replace(Reply::new(200, media_type, document));
        Some(server.call("sparql_construct", arguments.clone()).await)
    })
    .await;
}

#[tokio::test]
async fn a_datasets_file_nests_up_to_the_limit() {
    let ask = json!({ "query": "ASK { ?s ?p ?o }" });
    let server = Server::embedded(&turtle("(", ")", MAX_DEPTH), "").await;
    assert_eq!(server.ok("sparql_ask", ask.clone()).await["result"], true);

    let server = Server::embedded(&turtle("(", ")", MAX_DEPTH + 1), "").await;
    assert_mentions(&server.fails("unreachable", "sparql_ask", ask).await, "error", STATED_LIMIT);
}

#[tokio::test]
async fn a_context_in_another_document_nests_up_to_the_limit() {
    let server = Server::embedded("", "").await;
    std::fs::write(server.path("shapes.jsonld"), r#"{"@context":"terms.jsonld","p":1}"#).unwrap();
    std::fs::write(server.path("terms.jsonld"), scoped_contexts(MAX_DEPTH)).unwrap();
    server.ok("validate_shacl", as_shapes("shapes.jsonld")).await;

    std::fs::write(server.path("terms.jsonld"), scoped_contexts(MAX_DEPTH + 1)).unwrap();
    let result = server.fails("too_large", "validate_shacl", as_shapes("shapes.jsonld")).await;
    assert_mentions(&result, "error", "terms.jsonld");
    assert_mentions(&result, "error", STATED_LIMIT);
}

fn json_rows(depth: usize) -> Reply {
    let iri = r#"{"type":"uri","value":"urn:a"}"#;
    let open =
        format!(r#"{{"type":"triple","value":{{"subject":{iri},"predicate":{iri},"object":"#);
    let term = nest(&open, iri, "}}", depth);
    let body = format!(r#"{{"head":{{"vars":["x"]}},"results":{{"bindings":[{{"x":{term}}}]}}}}"#);
    Reply::new(200, RESULTS_JSON, body)
}

fn xml_rows(depth: usize) -> Reply {
    let iri = "<uri>urn:a</uri>";
    let open = format!("<triple><subject>{iri}</subject><predicate>{iri}</predicate><object>");
    let term = nest(&open, iri, "</object></triple>", depth);
    let body = format!(
        "<sparql xmlns='http://www.w3.org/2005/sparql-results#'><head><variable \
         name='x'/></head><results><result><binding \
         name='x'>{term}</binding></result></results></sparql>"
    );
    Reply::new(200, "application/sparql-results+xml", body)
}

#[tokio::test]
async fn triple_terms_in_a_stores_rows_nest_up_to_their_limit() {
    let (store, slot) = changing_server().await;
    let server = store.server("").await;
    let arguments = json!({ "query": "SELECT ?x { ?s ?p ?x }", "fresh": true });
    for rows in [json_rows, xml_rows] {
        slot.send_replace(rows(MAX_TRIPLE_TERM_DEPTH));
        assert_eq!(server.ok("sparql_select", arguments.clone()).await["count"], 1);
        for depth in [MAX_TRIPLE_TERM_DEPTH + 1, 4000] {
            slot.send_replace(rows(depth));
            let result = server.fails("too_large", "sparql_select", arguments.clone()).await;
            assert_mentions(&result, "error", "more than 32 deep");
        }
    }
}

#[tokio::test]
async fn long_lists_and_quoted_brackets_are_not_nesting() {
    let server = Server::embedded("", "").await;
    let many = |piece: &str| piece.repeat(2 * MAX_DEPTH);
    let brackets = many("[({<<(");
    let elements = many("<a>");
    for document in [
        format!("<urn:s> <urn:p> ({}) .", many("[] (1) <<( <urn:s> <urn:p> 1 )>> ")),
        many("<urn:s> <urn:p> << <urn:s> <urn:p> 1 >> {| <urn:p> 1 |} .\n"),
        format!(r#"<urn:s> <urn:p> "\"{brackets}", '{brackets}', """a""{brackets}""" ."#),
        format!("<urn:s> <urn:p> '{}' .", ")>>".repeat(20_000)),
        format!("<urn:{}> <urn:p> 1 . # {brackets}", many("(")),
        format!("@prefix : <urn:> . :a{} :p 1 .", many(r"\(")),
        format!(r#"{{"urn:p":{{"@list":[{}"\"{brackets}"]}}}}"#, many(r#"{"urn:p":[1]},"#)),
        rdf_xml(&format!("<!--{elements}--><x:p><![CDATA[{elements}]]></x:p>")),
        rdf_xml(&many("<x:p>1</x:p><x:q/>")),
    ] {
        server.ok("validate_shacl", as_data(&document)).await;
    }
}

#[tokio::test]
async fn brackets_after_a_syntax_error_are_not_blamed() {
    let server = Server::embedded("", "").await;
    let unclosed = "<urn:s> <urn:p> [ <urn:p> 1 .\n".repeat(2 * MAX_DEPTH);
    assert_eq!(server.fails("syntax_error", "validate_shacl", as_data(&unclosed)).await["line"], 1);
}

/// The parser would hold each value once for each object around it.
#[cfg(target_os = "linux")]
#[tokio::test]
async fn json_ld_that_is_both_deep_and_wide_is_refused_before_it_is_expanded() {
    let server = Server::embedded("", "").await;
    let values = format!("[{}1]", "1,".repeat(100_000));
    let document = nest(r#"{"urn:p":"#, &values, "}", MAX_DEPTH - 1);
    server.fails("too_large", "validate_shacl", as_data(&document)).await;
    assert!(server.peak_megabytes() < 300);
}

#[tokio::test]
async fn a_format_that_is_named_or_declared_is_not_doubted() {
    // Without a format, this is taken for RDF/JSON.
    let document = r#"{ "urn:p": { "urn:q": 1, "type": "literal" } }"#;
    let site =
        Script::always(Reply::new(200, "Application/LD+JSON; charset=latin1", document)).await;
    let server = Server::embedded("", &format!("[fetch]\nallow = ['{}/']", site.url)).await;
    let mut arguments = as_data(document);
    server.fails("syntax_error", "validate_shacl", arguments.clone()).await;

    arguments["data_format"] = "json-ld".into();
    server.ok("validate_shacl", arguments).await;
    server.ok("validate_shacl", as_shapes(&site.url)).await;
}

#[tokio::test]
async fn an_update_cannot_build_a_triple_term_that_no_file_could_hold() {
    let server = Server::embedded("<urn:s> <urn:p> 1 .", "writable = true").await;
    let update = "DELETE { ?s ?p ?o } INSERT { ?s ?p <<( ?s ?p ?o )>> } WHERE { ?s ?p ?o }";
    server.ok("sparql_update", json!({ "update": vec![update; 32].join(";") })).await;
    let refusal = server.fails("too_large", "sparql_update", json!({ "update": update })).await;
    assert_mentions(&refusal, "error", "32 deep");
}
