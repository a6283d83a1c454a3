//! Queries and updates at `/sparql`.

use oxrdfio::RdfFormat;
use serde_json::Value;
use sparesults::{QueryResultsFormat, QueryResultsParser, SliceQueryResultsParserOutput};

use super::{CSV, ask, body, embedded, get, json, lines, numbers, post};
use crate::harness::assert_mentions;
use crate::harness::http::{Site, principal};
use crate::harness::rdf::{assert_same, parse, turtle};
use crate::harness::script::{RESULTS_JSON, Reply, Script};

const AWKWARD: &str = r#":a :p "line\r\nbreak, \"quoted\" & <é>\t"@fr, 1.50, [ :q :b ] ."#;
const ALL: &str = "SELECT * { ?s ?p ?o }";
const INSERT: &str = "INSERT DATA { <urn:a> <urn:b> 1 }";

fn media_type(response: &reqwest::Response) -> String {
    response.headers()["content-type"].to_str().unwrap().to_owned()
}

/// Small answers and large ones take different ways.
#[tokio::test]
async fn each_format_gives_back_the_same_graph_at_either_size() {
    for data in [AWKWARD.to_owned(), format!("{AWKWARD}{}", numbers(5_100))] {
        let site = embedded(&data, "").await;
        let expected = turtle(&data);
        for accept in
            ["text/turtle", "application/n-triples", "application/ld+json", "application/rdf+xml"]
        {
            let response = ask(&site, "/sparql", "CONSTRUCT WHERE { ?s ?p ?o }", accept).await;
            let format = RdfFormat::from_media_type(&media_type(&response)).unwrap();
            assert_eq!(format.media_type(), accept);
            assert_same(&parse(format, &body(response).await), &expected);
        }
        for accept in [RESULTS_JSON, "application/sparql-results+xml", "text/tab-separated-values"]
        {
            let response = ask(&site, "/sparql/d", ALL, accept).await;
            let format = QueryResultsFormat::from_media_type(&media_type(&response)).unwrap();
            assert!(format.media_type().starts_with(accept));
            let text = body(response).await;
            let Ok(SliceQueryResultsParserOutput::Solutions(rows)) =
                QueryResultsParser::from_format(format).for_slice(&text)
            else {
                panic!("{text:.300}");
            };
            let triples = rows.map(Result::unwrap).map(|row| {
                oxrdf::Triple::from_terms(row["s"].clone(), row["p"].clone(), row["o"].clone())
            });
            assert_same(&triples.map(Result::unwrap).collect(), &expected);
        }
    }
}

#[tokio::test]
async fn an_empty_graph_is_an_empty_document() {
    let site = embedded("", "").await;
    let response = ask(&site, "/sparql", "DESCRIBE <urn:a>", "application/n-triples").await;
    assert_eq!(media_type(&response), "application/n-triples");
    assert_eq!(body(response).await, "");
}

#[tokio::test]
async fn a_format_that_cannot_hold_the_answer_is_refused() {
    let site = embedded(r#":a :p "bell\u0007" ."#, "").await;
    let wrong_kind = ask(&site, "/sparql", ALL, "text/turtle").await;
    assert_eq!(wrong_kind.status(), 406);
    assert_mentions(&json(wrong_kind).await, "hint", "text/csv");
    let lossy = ask(&site, "/sparql", ALL, "application/sparql-results+xml").await;
    assert_eq!(lossy.status(), 400);
    assert_mentions(&json(lossy).await, "hint", "json");
}

#[tokio::test]
async fn a_value_past_every_budget_comes_whole() {
    let value = "x".repeat(5 << 20);
    let site = embedded(&format!(":a :p '{value}' ."), "").await;
    assert!(lines(&site, "/sparql", "SELECT ?o { ?s ?p ?o }").await == [value]);
}

#[tokio::test]
async fn the_parameters_choose_the_graphs() {
    let site = embedded(":g { :a :p 1 } :h { :a :p 2 } :i { :a :p 3 }", "").await;
    let query = "SELECT ?o FROM <http://example.org/i> { { ?s ?p ?o } UNION { GRAPH ?g { ?s ?p ?n } \
                 BIND(-?n AS ?o) } } ORDER BY ?o";
    let parameters = [
        ("query", query),
        ("default-graph-uri", "http://example.org/g"),
        ("default-graph-uri", ""),
        ("named-graph-uri", "http://example.org/h"),
        ("format", "json"),
    ];
    let response = get(&site, "/sparql/", &parameters).header("Accept", CSV).send().await.unwrap();
    assert_eq!(body(response).await, "o\r\n-2\r\n1\r\n");

    let update = "INSERT { GRAPH <urn:copy> { ?s ?p ?o } } WHERE { ?s ?p ?o }";
    let form = [("update", update), ("using-graph-uri", "http://example.org/h")];
    assert_eq!(json(post(&site, "/sparql", &form).send().await.unwrap()).await["added"], 1);
    let copied = lines(&site, "/sparql", "SELECT ?o { GRAPH <urn:copy> { ?s ?p ?o } }").await;
    assert_eq!(copied, ["2"]);
}

#[tokio::test]
async fn a_request_that_is_unclear_is_refused_and_writes_nothing() {
    let site = embedded("", "").await;
    let form = |body: &'static str| {
        let request = site.client.post(format!("{}/sparql", site.url)).body(body);
        request.header("Content-Type", "application/x-www-form-urlencoded")
    };
    let injection = "urn:g> { } #";
    for (request, status, words) in [
        (get(&site, "/sparql", &[("update", INSERT)]), 400, "POST"),
        (get(&site, "/sparql", &[("query", INSERT)]), 403, "update"),
        (post(&site, "/sparql", &[("update", INSERT), ("query", ALL)]), 400, "either"),
        (post(&site, "/sparql", &[("update", INSERT), ("dryRun", "true")]), 400, "`dry_run`"),
        (
            post(&site, "/sparql", &[("update", INSERT), ("default-graph-uri", "urn:g")]),
            400,
            "using",
        ),
        (post(&site, "/sparql", &[("update", INSERT), ("using-graph-uri", injection)]), 400, "IRI"),
        (post(&site, "/sparql/d", &[("update", INSERT), ("dataset", "e")]), 400, "only once"),
        (post(&site, "/sparql?dry_run", &[("update", INSERT)]), 400, "true or false"),
        (post(&site, "/sparql?dryrun", &[("update", INSERT)]), 400, "`dry_run`"),
        (form("update=CLEAR+ALL").header("Content-Encoding", "gzip"), 415, "Encoding"),
        (post(&site, "/sparql/e", &[("update", INSERT)]), 404, "unknown_dataset"),
        (form("update=INSERT+DATA+{<urn:a>+<urn:b>+'caf%E9'}"), 400, "UTF-8"),
        (site.client.delete(format!("{}/sparql", site.url)), 405, "POST"),
    ] {
        let response = request.send().await.unwrap();
        let given = response.status();
        let text = response.text().await.unwrap();
        assert!(given == status && text.contains(words), "{words}: {given} {text}");
    }
    assert!(lines(&site, "/sparql", ALL).await.is_empty());
}

#[tokio::test]
async fn an_update_without_a_name_goes_where_such_queries_go() {
    let table = |name| format!("[datasets.{name}]\nkind = 'embedded'\nwritable = true\n");
    let site =
        Site::start(&format!("default_dataset = 'b'\n{}{}", table("a"), table("b")), &[]).await;
    body(post(&site, "/sparql", &[("update", INSERT)]).send().await.unwrap()).await;
    for (path, rows) in [("/sparql", 1), ("/sparql/a", 0), ("/sparql/b", 1)] {
        assert_eq!(lines(&site, path, ALL).await.len(), rows, "{path}");
    }
}

#[tokio::test]
async fn an_update_is_guarded_logged_and_kept_like_a_tools() {
    let settings = "history = 'changes'\nmax_removed = 2\n[http]\naudit_log = 'audit.jsonl'";
    let site = embedded(&numbers(3), settings).await;
    let send = async |more: &[(&str, &str)]| {
        let form = [&[("update", "DELETE WHERE { ?s ?p ?o }")], more].concat();
        let response = post(&site, "/sparql", &form).send().await.unwrap();
        (response.status().as_u16(), json(response).await)
    };
    assert_eq!(send(&[("dry_run", "true")]).await.1["removed"], 3);
    let (status, refusal) = send(&[]).await;
    assert_eq!((status, &refusal["code"]), (409, &"confirmation_required".into()));
    assert_eq!(lines(&site, "/sparql", ALL).await.len(), 3);
    let (status, written) = send(&[("expect_removed", "3")]).await;
    assert_eq!(status, 200);
    let scoped = [("query", ALL), ("default-graph-uri", "urn:g")];
    get(&site, "/sparql", &scoped).send().await.unwrap();

    let log = std::fs::read_to_string(site.folder.path().join("audit.jsonl")).unwrap();
    let log: Vec<Value> = log.lines().map(|line| serde_json::from_str(line).unwrap()).collect();
    assert_eq!(log[3]["tool"], "sparql_update");
    assert!(written["change_id"].is_string() && log[3]["change_id"] == written["change_id"]);
    assert_eq!(log[4]["tool"], "sparql_query");
    assert_eq!(log[4]["query"], ALL);
    assert_eq!(log[4]["arguments"]["default_graphs"], "<urn:g>");
}

#[tokio::test]
async fn the_guard_stands_between_a_program_and_the_store() {
    let store = Script::always(Reply::rows([1])).await;
    let site = Site::start(&format!("[datasets.d]\nurl = '{}'", store.url), &[]).await;
    let service = format!("SELECT * {{ SERVICE <{}/other> {{ ?s ?p ?o }} }}", store.url);
    for (form, code) in [
        (("query", &*service), "service_not_allowed"),
        (("query", "SELECT {"), "syntax_error"),
        (("update", INSERT), "read_only"),
    ] {
        let response = post(&site, "/sparql", &[form]).send().await.unwrap();
        assert!(response.status().is_client_error());
        assert_eq!(json(response).await["code"], code);
    }
    assert!(store.requests().is_empty());
}

#[tokio::test]
async fn a_small_answer_is_cached_for_every_format() {
    let store = Script::always(Reply::rows([1, 2])).await;
    let site = Site::start(&format!("[datasets.d]\nurl = '{}'", store.url), &[]).await;
    let query = "SELECT ?x {}";
    assert_eq!(lines(&site, "/sparql", query).await, ["1", "2"]);
    let again = ask(&site, "/sparql", query, RESULTS_JSON).await;
    assert!(again.headers().contains_key("content-length"));
    assert_eq!(json(again).await["results"]["bindings"][1]["x"]["value"], "2");
    assert_eq!(store.requests().len(), 1);
    get(&site, "/sparql", &[("query", query), ("fresh", "true")]).send().await.unwrap();
    assert_eq!(store.requests().len(), 2);
}

#[tokio::test]
async fn joins_unions_and_inference_give_whole_answers() {
    let table = |name| format!("[datasets.{name}]\nkind = 'embedded'\nfiles = ['{name}.ttl']\n");
    let config = table("a") + &table("b") + "[datasets.u]\nkind = 'union'\nmembers = ['a', 'b']";
    let axiom = "<urn:value> <http://www.w3.org/2000/01/rdf-schema#subPropertyOf> <urn:any> .";
    let files = [("a.ttl", numbers(6_000) + axiom), ("b.ttl", "<urn:x> <urn:value> -1 .".into())];
    let site = Site::start(&config, &files).await;
    let values = "SELECT ?o { ?s <urn:value> ?o }";
    assert_eq!(lines(&site, "/sparql/u", values).await.len(), 6_001);
    assert_eq!(lines(&site, "/sparql?datasets=a,b", values).await.len(), 6_001);
    let service = "SELECT ?o { ?x ?p -1 SERVICE <dataset:a> { ?s ?p ?o } }";
    assert_eq!(lines(&site, "/sparql/b", service).await.len(), 6_000);
    let inferred = "SELECT ?o { ?s <urn:any> ?o }";
    assert_eq!(lines(&site, "/sparql/a?inferenceLevel=rdfs", inferred).await.len(), 6_000);
}

#[tokio::test]
async fn a_warning_travels_in_a_header() {
    let site = embedded("", "").await;
    let response = ask(&site, "/sparql", "ASK { ?s rdfs:label ?o }", "*/*").await;
    assert!(response.headers()["sparqlmux-warning"].to_str().unwrap().contains("PREFIX rdfs:"));
    assert_eq!(json(response).await["boolean"], false);
}

#[tokio::test]
async fn a_page_from_another_origin_may_read_if_it_is_allowed_but_cannot_write() {
    let site = embedded("", "[http]\nallowed_origins = ['https://app.example']").await;
    let update = || post(&site, "/sparql", &[("update", INSERT)]);
    for (name, value) in [
        ("Origin", "https://app.example"),
        ("Origin", "https://other.example"),
        ("Origin", "http://127.0.0.1:1"),
        ("Origin", "null"),
        ("Sec-Fetch-Site", "cross-site"),
        ("Sec-Fetch-Site", "same-site"),
    ] {
        assert_eq!(update().header(name, value).send().await.unwrap().status(), 403, "{value}");
    }
    let read = |origin| post(&site, "/sparql", &[("query", ALL)]).header("Origin", origin).send();
    assert_eq!(read("https://other.example").await.unwrap().status(), 403);
    let allowed = read("https://app.example").await.unwrap();
    assert_eq!(allowed.headers()["access-control-allow-origin"], "https://app.example");
    let varies: Vec<_> = allowed.headers().get_all("vary").iter().collect();
    assert!(format!("{varies:?}").contains("accept") && format!("{varies:?}").contains("origin"));
    assert_eq!(json(allowed).await["results"]["bindings"], serde_json::json!([]));
    assert_eq!(update().header("Origin", &site.url).send().await.unwrap().status(), 200);
}

#[tokio::test]
async fn an_allowed_page_that_has_a_token_may_write() {
    let writer = principal("writer", "write = ['d']");
    let settings = format!("{writer}[http]\nallowed_origins = ['https://app.example']");
    let site = embedded("", &settings).await;
    let update =
        || post(&site, "/sparql", &[("update", INSERT)]).header("Origin", "https://app.example");
    assert_eq!(update().send().await.unwrap().status(), 401);
    assert_eq!(update().bearer_auth("secret-of-writer").send().await.unwrap().status(), 200);
}

#[tokio::test]
async fn the_description_says_what_the_caller_may_do() {
    let principals = principal("reader", "read = ['d']") + &principal("writer", "write = ['d']");
    let site = embedded("", &format!("description = 'A \"test\"'\n{principals}")).await;
    for (who, may_update) in [("reader", false), ("writer", true)] {
        let graph = parse(RdfFormat::Turtle, &body(site.get(who, "/sparql/d").await).await);
        let text = graph.to_string();
        assert!(text.contains(&format!("#endpoint> <{}/sparql/d>", site.url)), "{text}");
        assert!(text.contains("#SPARQL11Query>") && text.contains(r#""A \"test\"""#), "{text}");
        assert_eq!(text.contains("#SPARQL11Update>"), may_update, "{text}");
    }
    assert_eq!(site.get("reader", "/sparql/e").await.status(), 404);
}
