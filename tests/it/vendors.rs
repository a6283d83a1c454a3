//! Stores that do not install, scripted after their documentation.

use serde_json::json;

use crate::harness::rdf::PREFIXES;
use crate::harness::script::{Reply, Script};
use crate::harness::{Server, assert_mentions};

const SELECT: &str = "SELECT ?x { ?x ?p ?o }";
const ROWS: &str =
    r#"{"head":{"vars":["x"]},"results":{"bindings":[{"x":{"type":"literal","value":"1"}}"#;

#[tokio::test]
async fn fuseki_is_reached_by_its_usual_address() {
    let store = Script::start(|request, _| match request.target.as_str() {
        "/books/sparql" => Reply::rows([1]),
        "/books/update" => Reply::new(204, "text/plain", ""),
        _ => Reply::new(404, "text/plain", "Not found"),
    })
    .await;
    let at = async |path| {
        Server::start(&format!(
            "[datasets.d]\nkind = 'fuseki'\nwritable = true\nurl = '{}{path}'",
            store.url
        ))
        .await
    };
    let server = at("/books/sparql").await;
    assert_eq!(server.column(SELECT).await, ["1"]);
    server.update("INSERT DATA { :a :p 1 }").await;
    assert_mentions(
        &at("/boks").await.call("sparql_select", json!({ "query": SELECT })).await,
        "error",
        "/boks/query",
    );
}

#[tokio::test]
async fn fuseki_gets_a_limit_on_a_construct_only_where_it_changes_nothing() {
    let store = Script::always(Reply::new(200, "text/turtle", "<urn:a> <urn:b> 1 .")).await;
    let server = store.server("kind = 'fuseki'").await;
    for (query, is_limited) in
        [("CONSTRUCT WHERE { ?s ?p ?o }", true), ("CONSTRUCT { ?p a <urn:P> } { ?s ?p ?o }", false)]
    {
        server.ok("sparql_construct", json!({ "query": query })).await;
        assert_eq!(
            store.requests().pop().unwrap().query().contains("LIMIT"),
            is_limited,
            "{query}"
        );
    }
}

#[tokio::test]
async fn a_timeout_at_the_end_of_an_answer_is_a_timeout() {
    for (kind, ending) in [
        (
            "fuseki",
            "\n]}}\n##  Query cancelled due to timeout during execution   ##\n##  ****  \
             Incomplete results  ****   ##",
        ),
        (
            "blazegraph",
            "SPARQL-QUERY: queryStr=SELECT\njava.util.concurrent.TimeoutException\n\tat \
             java.util.concurrent.FutureTask.get",
        ),
        (
            "qlever",
            "\n !!!!>># An error has occurred while exporting the query result. Operation timed \
             out.",
        ),
    ] {
        let store = Script::always(Reply::json(format!("{ROWS}{ending}"))).await;
        store
            .server(&format!("kind = '{kind}'"))
            .await
            .fails("timeout", "sparql_select", json!({ "query": SELECT }))
            .await;
    }
}

#[tokio::test]
async fn neptunes_failures_are_told_apart() {
    for (name, code) in [
        ("TimeLimitExceeded", "timeout"),
        ("Throttling", "busy"),
        ("ConcurrentModification", "busy"),
    ] {
        let body = json!({ "requestId": "7", "code": format!("{name}Exception"), "detailedMessage": "It failed." });
        let store = Script::always(Reply::new(500, "application/json", body)).await;
        store
            .server("kind = 'neptune'")
            .await
            .fails(code, "sparql_select", json!({ "query": SELECT }))
            .await;
    }
}

#[tokio::test]
async fn wikidatas_own_syntax_and_functions_pass_the_guard() {
    let store = Script::always(Reply::rows([1])).await;
    let server = store.server("kind = 'wikidata'").await;
    server.select("SELECT ?x { wd:Q64 wdt:P625 ?at BIND(geof:latitude(?at) AS ?x) }").await;
    assert!(
        store.requests()[0].query().contains("<http://www.opengis.net/def/geosparql/function/>")
    );
    let named = |inner| {
        format!("SELECT ?x WITH {{ SELECT ?x {{ {inner} }} }} AS %some WHERE {{ INCLUDE %some }}")
    };
    server.select(&named("?x wdt:P31 wd:Q146")).await;
    assert!(store.requests()[1].query().contains("INCLUDE %some"));
    let outward = named("SERVICE <http://out.example/> { ?x ?p ?o }");
    assert_eq!(server.call("sparql_select", json!({ "query": outward })).await["success"], false);
    assert_eq!(store.requests().len(), 2);
}

#[tokio::test]
async fn qlever_gets_no_form_at_a_url_with_parameters() {
    let store =
        Script::start(|request, _| match request.headers["content-type"].contains("form") {
            true => Reply::new(
                400,
                "text/plain",
                "URL-encoded POST requests must not contain query parameters in the URL.",
            ),
            false if request.body.contains("INSERT") => Reply::new(200, "application/json", "[]"),
            false => Reply::rows([1]),
        })
        .await;
    let config = format!(
        "[datasets.d]\nkind = 'qlever'\nwritable = true\nurl = '{}/?access-token=opensesame'",
        store.url
    );
    let server = Server::start(&config).await;
    server.update("INSERT DATA { :a :p 1 }").await;
    assert_eq!(server.column(SELECT).await, ["1"]);
}

#[tokio::test]
async fn qlevers_integers_are_integers() {
    let data = crate::harness::rdf::dataset(":a :age '7'^^xsd:int . :b :age 'seven' .");
    let store = Script::start(move |request, _| Reply::answer(&data, &request.query())).await;
    let shapes = format!(
        "{PREFIXES}:S sh:targetSubjectsOf :age ; sh:property [ sh:path :age ; sh:datatype \
         xsd:integer ] ."
    );
    let config =
        format!("[datasets.d]\nkind = 'qlever'\nurl = '{}'\nshapes = ['s.ttl']", store.url);
    let server = Server::with_files(&config, &[("s.ttl", shapes)]).await;
    assert_eq!(
        server.ok("shacl_validate", json!({ "fullGraph": true })).await["violationCount"],
        1
    );
}

#[tokio::test]
async fn graphdbs_silent_timeout_is_a_timeout() {
    for (throws, code) in [("false", json!("timeout")), ("true", json!(null))] {
        let settings = json!({ "params": {
            "queryTimeout": { "value": "1" },
            "throwQueryEvaluationExceptionOnTimeout": { "value": throws },
        } });
        let store = Script::start(move |request, _| match request.target.as_str() {
            "/rest/repositories/books" => Reply::new(200, "application/json", &settings),
            _ => Reply::rows([1]).held(),
        })
        .await;
        let server = Server::start(&format!(
            "[datasets.d]\nkind = 'graphdb'\nurl = '{}/repositories/books'",
            store.url
        ))
        .await;
        let (result, ()) =
            tokio::join!(server.call("sparql_select", json!({ "query": SELECT })), async {
                store.await_requests(1).await;
                tokio::time::sleep(std::time::Duration::from_secs(1)).await;
                store.release();
            });
        assert_eq!(result["code"], code, "{result}");
    }
}
