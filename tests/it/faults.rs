//! Stores that are down, slow, hung, throttling or lying.

use std::time::Duration;

use rmcp::model::{CallToolRequest, ClientRequest};
use rmcp::service::{PeerRequestOptions, RequestHandle};
use serde_json::{Value, json};

use crate::harness::script::{RESULTS_JSON, Reply, Script};
use crate::harness::{Server, assert_mentions, eventually, text};

pub fn select() -> Value {
    json!({ "query": "SELECT ?x { ?x ?p ?o }" })
}

/// Starts a call that can be cancelled.
pub async fn begin(
    server: &Server,
    tool: &str,
    arguments: &Value,
) -> RequestHandle<rmcp::RoleClient> {
    let request =
        ClientRequest::CallToolRequest(CallToolRequest::new(Server::request(tool, arguments)));
    server.client.send_cancellable_request(request, PeerRequestOptions::no_options()).await.unwrap()
}

#[tokio::test]
async fn a_store_that_refuses_connections_is_unreachable() {
    // Bound, so that nothing else gets the port, but not listening.
    let socket = tokio::net::TcpSocket::new_v4().unwrap();
    socket.bind("127.0.0.1:0".parse().unwrap()).unwrap();
    let url = format!("http://{}/", socket.local_addr().unwrap());
    let server = Server::start(&format!("[datasets.d]\nurl = '{url}'")).await;
    let error = server.fails("unreachable", "sparql_select", select()).await;
    assert_eq!((&error["statusCode"], &error["retryable"]), (&json!(503), &json!(true)));
    assert_mentions(&error, "error", "dataset `d`");
    let ping = server.fails("unreachable", "endpoint_ping", json!({})).await;
    assert_eq!(
        (&ping["reachable"], &ping["query_url"], &ping["http_status"]),
        (&json!(false), &json!(url), &Value::Null)
    );
    assert_eq!(server.health("d").await, "down");
}

#[tokio::test]
async fn a_store_that_is_known_to_be_down_is_not_asked_and_recovers_by_itself() {
    let store = Script::always(Reply::rows([1])).await;
    store.answer_probes(Reply::Hang);
    let server = store.server("timeout_s = 1").await;
    eventually("it is down", async || server.health("d").await == "down").await;
    server.fails("unreachable", "sparql_select", select()).await;
    assert_eq!(store.requests().len(), 0);
    store.answer_probes(Script::healthy());
    eventually("it is up", async || server.health("d").await == "up").await;
    server.ok("sparql_select", select()).await;
}

#[tokio::test]
async fn a_hung_request_times_out_and_is_dropped() {
    let store = Script::always(Reply::Hang).await;
    let server = store.server("timeout_s = 1").await;
    assert_mentions(
        &server.fails("timeout", "sparql_select", select()).await,
        "hint",
        "datasets.d.timeout_s",
    );
    eventually("the request is dropped", async || store.abandoned() == 1).await;
    assert_eq!((store.requests().len(), server.health("d").await.as_str()), (1, "up"));
}

#[tokio::test]
async fn cancelling_a_call_drops_its_request() {
    let store = Script::always(Reply::Hang).await;
    let server = store.server("timeout_s = 600").await;
    let call = begin(&server, "sparql_select", &select()).await;
    store.await_requests(1).await;
    call.cancel(None).await.unwrap();
    eventually("the request is dropped", async || store.abandoned() == 1).await;
}

#[tokio::test]
async fn a_hung_dataset_takes_only_its_own_slots() {
    let (hung, well) = (Script::always(Reply::Hang).await, Script::always(Reply::rows([1])).await);
    let settings = format!(
        "timeout_s = 600\n[datasets.well]\nurl = '{}'\n[limits]\nconcurrent = 2\nqueue_wait_s = \
         0.2",
        well.url
    );
    let server = hung.server(&settings).await;
    let on = |dataset| json!({ "dataset": dataset, "query": "SELECT ?x {}", "fresh": true });
    let _held = [
        begin(&server, "sparql_select", &on("d")).await,
        begin(&server, "sparql_select", &on("d")).await,
    ];
    hung.await_requests(2).await;
    assert_eq!(server.fails("busy", "sparql_select", on("d")).await["statusCode"], 429);
    server.ok("sparql_select", on("well")).await;
    server.ok("endpoint_ping", json!({ "dataset": "d" })).await;
    assert_eq!((hung.requests().len(), hung.abandoned()), (2, 0));
}

#[tokio::test]
async fn passing_failures_are_tried_once_more_and_others_are_not() {
    for (reply, code, tries) in [
        (Reply::Raw(String::new()), "unreachable", 2),
        (Reply::new(503, "text/plain", "starting"), "unreachable", 2),
        (Reply::new(429, "text/plain", "slow down").header("Retry-After", 0), "busy", 2),
        (Reply::new(500, "text/plain", "broken"), "store_error", 1),
        (Reply::new(400, "text/plain", "no"), "store_error", 1),
        (Reply::new(503, "text/plain", "Query timed out"), "timeout", 1),
        (Reply::new(504, "text/plain", ""), "timeout", 1),
        (Reply::new(302, "text/plain", "").header("Location", "/elsewhere"), "store_error", 1),
    ] {
        let store = Script::start(
            move |_, number| if number <= tries { reply.clone() } else { Reply::rows([1]) },
        )
        .await;
        let server = store.server("").await;
        server.fails(code, "sparql_select", select()).await;
        assert_eq!(store.requests().len(), tries);
        // The error is not cached, and this time a second try succeeds.
        assert_eq!(server.call("sparql_select", select()).await["success"], tries == 2);
        assert_eq!(server.health("d").await, "up");
    }
}

#[tokio::test]
async fn retry_after_is_obeyed() {
    let throttle =
        |seconds| Reply::new(429, "text/plain", "slow down").header("Retry-After", seconds);
    let store = Script::start(move |_, number| {
        [throttle(1), Reply::rows([1]), throttle(3600)][number].clone()
    })
    .await;
    let server = store.server("cache_ttl_s = 0").await;
    server.ok("sparql_select", select()).await;
    assert!(store.requests()[1].at - store.requests()[0].at >= Duration::from_secs(1));
    assert_eq!(server.fails("busy", "sparql_select", select()).await["retry_after_s"], 3600);
    server.fails("busy", "sparql_select", select()).await;
    assert_eq!(store.requests().len(), 3, "a later call ignored the pause");
}

#[tokio::test]
async fn a_broken_reply_is_an_error_with_the_stores_words() {
    let start =
        r#"{"head":{"vars":["x"]},"results":{"bindings":[{"x":{"type":"literal","value":"1"}}"#;
    let xml = r#"<sparql xmlns="http://www.w3.org/2005/sparql-results#"><head><variable name="x"/></head><results><result></result>"#;
    for (reply, words) in [
        (
            Reply::json(format!("{start}\nThe SPARQL operation has been cancelled")),
            "has been cancelled",
        ),
        (Reply::json(format!("{start}]}}}}\n## java.io.IOException")), "IOException"),
        (Reply::json(format!(r#"{start}]}},"exception":"out of memory"}}"#)), "out of memory"),
        (Reply::json(start), "broken"),
        (Reply::json(""), "broken"),
        (Reply::json("{}"), "broken"),
        (Script::healthy(), "not an answer to SELECT"),
        (Reply::new(200, "application/sparql-results+xml", xml), "broken"),
        (
            Reply::Raw(format!(
                "HTTP/1.1 200 OK\r\nContent-Type: {RESULTS_JSON}\r\nContent-Length: \
                 999\r\n\r\n{start}]}}}}"
            )),
            "broken",
        ),
        (
            Reply::new(200, "text/html", "<html><body><h1>Please log in</h1></body></html>"),
            "Please log in",
        ),
        (Reply::new(200, "text/tab-separated-values", "?x\n1\n"), "not a SPARQL result"),
        (
            Reply::new(500, "text/html", "<html><body><p>a &lt; b</p></body></html>"),
            "HTTP 500: a < b",
        ),
        (
            Reply::new(
                400,
                "application/json",
                r#"{"exception":"Invalid SPARQL query","query":"…"}"#,
            ),
            "HTTP 400: Invalid SPARQL query",
        ),
    ] {
        let store = Script::always(reply).await;
        let server = store.server("").await;
        let error = server.fails("store_error", "sparql_select", select()).await;
        assert_mentions(&error, "error", words);
        assert!(error["http_status"].is_u64());
        assert_ne!(server.health("d").await, "down");
    }
    for (media_type, body) in [
        ("application/json", r#"{"error":"boom"}"#),
        ("application/n-triples", "<urn:a> <urn:b> <urn:c> .\njava.lang.Error"),
        (
            "application/rdf+xml",
            r#"<rdf:RDF xmlns:rdf="http://www.w3.org/1999/02/22-rdf-syntax-ns#"><rdf:Description rdf:about="urn:a"/>"#,
        ),
    ] {
        let store = Script::always(Reply::new(200, media_type, body)).await;
        store
            .server("")
            .await
            .fails("store_error", "sparql_construct", json!({ "query": "CONSTRUCT WHERE {}" }))
            .await;
    }
}

#[tokio::test]
async fn a_stores_own_timeout_is_a_timeout() {
    for (kind, reply) in [
        ("virtuoso", Reply::rows([120_000]).header("X-SQL-State", "S1TAT")),
        (
            "virtuoso",
            Reply::new(206, RESULTS_JSON, r#"{"head":{"vars":[]},"results":{"bindings":[]}}"#),
        ),
        ("qlever", Reply::new(429, "application/json", r#"{"exception":"Operation cancelled"}"#)),
    ] {
        let store = Script::always(reply).await;
        store
            .server(&format!("kind = '{kind}'"))
            .await
            .fails("timeout", "sparql_select", select())
            .await;
        assert_eq!(store.requests().len(), 1);
    }
}

#[cfg(target_os = "linux")]
#[tokio::test]
async fn a_reply_of_a_gigabyte_leaves_the_process_small() {
    let gigabyte = |media_type, head: &str, piece: &str| {
        let piece = piece.repeat(65_536 / piece.len());
        Reply::Stream { media_type, head: head.into(), times: (1 << 30) / piece.len(), piece }
    };
    let rows = r#"{"head":{"vars":["x"]},"results":{"bindings":["#;
    let replies = [
        gigabyte(
            RESULTS_JSON,
            rows,
            r#"{"x":{"type":"literal","value":"one of a great many rows"}},"#,
        ),
        gigabyte(
            RESULTS_JSON,
            &format!(r#"{rows}{{"x":{{"type":"literal","value":""#),
            "one endless value",
        ),
        gigabyte("text/turtle", "", "[] <urn:p> 'one of a great many triples' .\n"),
        gigabyte("text/turtle", "<urn:s> <urn:p> '", "one endless value"),
    ];
    // Turtle with no length is asked for a second time, in a format that closes.
    let store = Script::start(move |_, number| replies[[0, 1, 2, 2, 3, 3][number]].clone()).await;
    let server = store.server("cache_ttl_s = 0\ntimeout_s = 120").await;
    let megabytes = |field| crate::harness::process::megabytes(server.pid, field);
    let at_rest = megabytes("RssAnon");
    for (tool, query) in
        [("sparql_select", "SELECT ?x {}"), ("sparql_construct", "CONSTRUCT WHERE {}")]
    {
        let result = server.ok(tool, json!({ "query": query })).await;
        assert!(
            result["truncated"] == true && result["byteCount"].as_u64().unwrap() > 80_000,
            "{:.300}",
            result.to_string()
        );
        server.fails("too_large", tool, json!({ "query": query })).await;
    }
    eventually("reading stops", async || store.abandoned() == 6).await;
    // The pages of the debug build's code do not count. One row may take 15 MiB.
    let growth = megabytes("VmHWM") - megabytes("RssFile") - at_rest;
    println!("memory for the replies: {growth} MB");
    assert!(growth <= 26);
}

#[tokio::test]
async fn credentials_are_sent_and_never_shown() {
    let store = Script::start(|request, _| {
        Reply::new(
            401,
            "text/plain",
            format!("{:?} writer-secret", request.headers["authorization"]),
        )
    })
    .await;
    for (settings, header) in [
        (
            format!(
                "url = '{}'\nauth = {{ type = 'basic', username = 'a', password_env = \
                 'STORE_SECRET' }}",
                store.url
            ),
            "Basic YTp3cml0ZXItc2VjcmV0",
        ),
        (
            format!("url = '{}'", store.url.replace("//", "//a:writer-secret@")),
            "Basic YTp3cml0ZXItc2VjcmV0",
        ),
        (
            format!(
                "url = '{}?token=writer-secret'\nauth = {{ type = 'bearer', token_env = \
                 'STORE_SECRET' }}",
                store.url
            ),
            "Bearer writer-secret",
        ),
    ] {
        let server = Server::start(&format!("[datasets.d]\n{settings}")).await;
        let error = server.fails("store_error", "sparql_select", select()).await;
        assert_eq!(store.requests().last().unwrap().headers["authorization"], header);
        let shown = format!("{error}{}", server.ok("endpoint_ping", json!({})).await);
        assert!(
            text(&error, "hint").contains("auth")
                && !shown.contains("writer-secret")
                && !shown.contains("YTp3"),
            "{shown}"
        );
    }
}
