//! Clients that do not read their replies, or cancel their calls.
#![cfg(target_os = "linux")]

use std::collections::HashSet;
use std::time::{Duration, Instant};

use reqwest::{Method, RequestBuilder};
use serde_json::{Value, json};
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::{TcpSocket, TcpStream};
use tokio::task::JoinHandle;
use tokio::time::{sleep, timeout};

use crate::harness::eventually;
use crate::harness::http::{Site, principal};
use crate::harness::pipes::{Pipes, hello, request};
use crate::harness::script::{Reply, Script};

const EMBEDDED: &str = "[datasets.local]\nkind = 'embedded'\n";

/// A configuration with `store` as the dataset `remote`, on which no call runs out of time.
fn with_remote(store: &Script) -> String {
    format!(
        "limits.queue_wait_s = 300\n{EMBEDDED}[datasets.remote]\nurl = '{}'\ntimeout_s = \
         300\ncache_ttl_s = 0\n",
        store.url
    )
}

fn select(id: usize, dataset: &str, query: &str) -> Value {
    let arguments = json!({ "dataset": dataset, "query": query });
    request(id, "tools/call", json!({ "name": "sparql_select", "arguments": arguments }))
}

/// A call that shares its read with no call of another `number`.
fn select_remote(id: usize, number: usize) -> Value {
    select(id, "remote", &format!("SELECT ?x {{ ?x ?p {number} }}"))
}

fn cancellation(id: usize) -> Value {
    json!({ "jsonrpc": "2.0", "method": "notifications/cancelled", "params": { "requestId": id } })
}

/// An answer of 70 kB, which makes a reply of twice that.
fn large_answer() -> Reply {
    Reply::rows((0..70).map(|row| format!("{row:01000}")))
}

/// Writes messages and reads nothing, until the server stops taking them.
async fn flood(message: impl Fn(usize) -> Value, config: &str) {
    let mut pipes = Pipes::start(config).await;
    let mut id = 1;
    while pipes.offer(&message(id), Duration::from_secs(3)).await {
        id += 1;
        assert!(id < 200_000, "the server never stops reading");
    }
    let peak = pipes.peak_megabytes();
    println!("{peak} MB after {id} of {:.90}", message(0).to_string());
    assert!(peak < 100, "{peak} MB after {id} messages");
}

#[tokio::test]
async fn unread_results_stop_the_reading() {
    let store = Script::always(large_answer()).await;
    flood(|id| select_remote(id, id), &with_remote(&store)).await;
}

#[tokio::test]
async fn unread_replies_of_any_other_kind_stop_the_reading() {
    flood(|id| request(id, "tools/list", json!({})), EMBEDDED).await;
    flood(|id| request(id, "ping", json!({})), EMBEDDED).await;
    flood(|id| request(id, "no/such/method", json!({})), EMBEDDED).await;
    flood(|id| json!({ "no message": id }), EMBEDDED).await;
}

#[tokio::test]
async fn large_calls_on_a_hung_dataset_are_refused_and_hold_up_no_other() {
    const CALLS: usize = 300;
    let store = Script::always(Reply::Hang).await;
    let config = format!("limits.max_content_bytes = 1_000_000\n{}", with_remote(&store));
    let mut pipes = Pipes::start(&config).await;
    let comment = "x".repeat(500_000);
    let call = |id, dataset| select(id, dataset, &format!("SELECT ?x {{ ?x ?p {id} }} #{comment}"));
    pipes.write((1..=CALLS).map(|id| call(id, "remote"))).await;
    pipes.write([call(0, "local")]).await;

    let mut refused = 0;
    let mut is_answered = false;
    while !is_answered || refused < CALLS - 20 {
        let reply = pipes.read().await;
        if reply["id"] == 0 {
            assert_eq!(reply["result"]["isError"], false, "{reply}");
            is_answered = true;
        } else {
            assert_eq!(reply["result"]["structuredContent"]["code"], "busy");
            refused += 1;
        }
    }
    let peak = pipes.peak_megabytes();
    assert!(peak < 100, "{peak} MB");
}

#[tokio::test]
async fn the_replies_of_calls_that_had_all_started_take_little_memory() {
    const CALLS: usize = 700;
    let store = Script::always(large_answer().held()).await;
    let mut pipes = Pipes::start(&with_remote(&store)).await;
    pipes.write((1..=CALLS).map(|id| select_remote(id, id))).await;
    pipes.write([request(0, "ping", json!({}))]).await;
    pipes.read().await;
    store.release();
    // One wait for all of them could run out of time on a busy machine.
    store.await_requests(CALLS / 2).await;
    store.await_requests(CALLS).await;

    for _ in 0..CALLS {
        assert_eq!(pipes.read().await["result"]["structuredContent"]["count"], 70);
    }
    let peak = pipes.peak_megabytes();
    println!("{peak} MB after {CALLS} large replies");
    assert!(peak < 100, "{peak} MB");
}

#[tokio::test]
async fn slow_calls_are_answered_after_the_input_has_ended() {
    let store = Script::always(Reply::rows([1]).held()).await;
    let mut pipes = Pipes::start(&with_remote(&store)).await;
    let mut with_meta = select_remote(2, 2);
    with_meta["params"]["_meta"] = json!({ "note": 1 });
    pipes.write([select_remote(1, 1), with_meta]).await;
    pipes.end_with(&select_remote(3, 3)).await;
    // This is longer than rmcp would wait.
    sleep(Duration::from_secs(6)).await;
    store.release();

    let mut answered = HashSet::new();
    for _ in 0..3 {
        let reply = pipes.read().await;
        assert_eq!(reply["result"]["isError"], false, "{reply}");
        answered.insert(reply["id"].as_u64().unwrap());
    }
    assert_eq!(answered, HashSet::from([1, 2, 3]));
    assert!(pipes.process.wait().await.unwrap().success());
}

#[tokio::test]
async fn a_cancelled_plain_call_drops_its_request_and_gets_no_reply() {
    let store = Script::always(Reply::rows([1]).held()).await;
    let mut pipes = Pipes::start(&with_remote(&store)).await;
    pipes.write([select_remote(1, 1)]).await;
    store.await_requests(1).await;
    pipes.write([cancellation(1)]).await;
    eventually("the request is dropped", async || store.abandoned() == 1).await;

    pipes.end_with(&select(2, "local", "SELECT * {}")).await;
    assert_eq!(pipes.read().await["id"], 2);
    assert!(pipes.process.wait().await.unwrap().success());
}

#[tokio::test]
async fn a_client_that_reads_only_after_its_last_call_gets_every_reply() {
    const CALLS: usize = 3_000;
    let query = format!("SELECT ('{}' AS ?x) {{}}", "x".repeat(500));
    let mut pipes = Pipes::start(EMBEDDED).await;
    pipes.write((1..=CALLS).map(|id| select(id, "local", &query))).await;
    pipes.close_input();
    // This is longer than rmcp waits for its replies once the input has ended.
    sleep(Duration::from_secs(6)).await;

    let mut answered = HashSet::new();
    for _ in 0..CALLS {
        let reply = pipes.read().await;
        assert_eq!(reply["result"]["isError"], false, "{reply}");
        answered.insert(reply["id"].as_u64());
    }
    assert_eq!(answered.len(), CALLS);
    assert!(pipes.process.wait().await.unwrap().success());
}

#[tokio::test]
async fn a_hung_dataset_holds_up_neither_other_calls_nor_cancellations() {
    let store = Script::always(Reply::Hang).await;
    let mut pipes = Pipes::start(&with_remote(&store)).await;
    // Five rounds are more than may be in progress at once, unless cancellations free their places.
    for round in 0..5 {
        let ids = round * 1_000 + 1..=round * 1_000 + 1_000;
        pipes.write(ids.clone().map(|id| select_remote(id, id))).await;
        pipes.write([select(0, "local", "SELECT * {}")]).await;
        assert_eq!(pipes.read().await["id"], 0);
        pipes.write(ids.rev().map(cancellation)).await;
        eventually("the calls stopped", async || store.abandoned() == store.requests().len()).await;
    }
}

#[tokio::test]
async fn a_call_that_is_cancelled_before_its_start_never_starts() {
    let store = Script::always(large_answer()).await;
    let mut pipes = Pipes::start(&with_remote(&store)).await;
    pipes.write((1..=300).map(|id| request(id, "tools/list", json!({})))).await;
    pipes.write([select_remote(301, 0), cancellation(301), request(302, "ping", json!({}))]).await;
    while pipes.read().await["id"] != 302 {}
    sleep(Duration::from_millis(300)).await;
    assert!(store.requests().is_empty());
}

#[tokio::test]
async fn a_server_whose_client_does_not_read_can_be_stopped() {
    let mut pipes = Pipes::start(EMBEDDED).await;
    pipes.write((1..=300).map(|id| request(id, "tools/list", json!({})))).await;
    crate::harness::process::signal(pipes.process.id().unwrap(), "TERM");
    let status = timeout(Duration::from_secs(15), pipes.process.wait()).await.expect("it ends");
    assert!(status.unwrap().success());
}

/// Posts `message` on a connection with a small receive buffer, and reads nothing.
async fn post_unread(site: &Site, headers: &str, message: &Value) -> TcpStream {
    let socket = TcpSocket::new_v4().unwrap();
    socket.set_recv_buffer_size(16 << 10).unwrap();
    let address = site.url.trim_start_matches("http://").parse().unwrap();
    let mut stream = socket.connect(address).await.unwrap();
    let body = message.to_string();
    let request = format!(
        "POST /mcp HTTP/1.1\r\nHost: localhost\r\nContent-Type: application/json\r\nAccept: \
         application/json, text/event-stream\r\n{headers}Content-Length: {}\r\n\r\n{body}",
        body.len()
    );
    stream.write_all(request.as_bytes()).await.unwrap();
    stream
}

async fn read_until(stream: &mut TcpStream, words: &str) {
    let mut tail = Vec::new();
    while !String::from_utf8_lossy(&tail).contains(words) {
        tail.drain(..tail.len().saturating_sub(words.len()));
        assert_ne!(stream.read_buf(&mut tail).await.unwrap(), 0, "it ended before `{words}`");
        tail.reserve(64 << 10);
    }
}

#[tokio::test]
async fn only_an_http_client_that_stops_reading_is_cut_off() {
    // The reply is larger than the system's buffers.
    let store = Script::always(Reply::rows((0..600).map(|row| format!("{row:010000}")))).await;
    let config = format!("limits.max_bytes = 8_000_000\n{}", with_remote(&store));
    let site = Site::start(&config, &[]).await;
    let meta = json!({
        "io.modelcontextprotocol/protocolVersion": "2026-07-28",
        "io.modelcontextprotocol/clientCapabilities": {},
    });
    let filter = json!({ "notifications": { "toolsListChanged": true }, "_meta": meta });
    let headers = "MCP-Protocol-Version: 2026-07-28\r\nMcp-Method: subscriptions/listen\r\n";
    let mut idle = post_unread(&site, headers, &request(1, "subscriptions/listen", filter)).await;
    let mut slow = post_unread(&site, "", &select_remote(1, 1)).await;
    let mut stopped = post_unread(&site, "", &select_remote(2, 2)).await;
    read_until(&mut idle, "acknowledged").await;
    read_until(&mut slow, "200 OK").await;
    read_until(&mut stopped, "200 OK").await;

    // At 16 kB a second, the system does not call the socket writable within the deadline.
    let started = Instant::now();
    let mut cut_after = None;
    while cut_after.is_none_or(|time| started.elapsed() < time + Duration::from_secs(3)) {
        assert!(started.elapsed() < Duration::from_secs(60), "it is still connected");
        slow.read_exact(&mut [0; 4096]).await.unwrap();
        sleep(Duration::from_millis(250)).await;
        if stopped.take_error().unwrap().is_some() {
            cut_after = Some(started.elapsed());
        }
    }
    println!("cut after {cut_after:?}");
    read_until(&mut slow, "isError").await;
    assert!(site.reload(&config).await);
    read_until(&mut idle, "tools/list_changed").await;
}

/// An HTTP client of a revision before 2026.
struct LegacyClient<'a> {
    site: &'a Site,
    principal: &'a str,
    session_id: Option<String>,
}

impl<'a> LegacyClient<'a> {
    fn without_session(site: &'a Site, principal: &'a str) -> Self {
        Self { site, principal, session_id: None }
    }

    async fn initialize(site: &'a Site, principal: &'a str) -> Self {
        let client = Self::without_session(site, principal);
        let response = client.post(&request(0, "initialize", hello())).send().await.unwrap();
        let session_id = response.headers()["mcp-session-id"].to_str().unwrap().to_owned();
        Self { session_id: Some(session_id), ..client }
    }

    fn post(&self, message: &Value) -> RequestBuilder {
        let mut post = self.site.post("", Value::Null).body(message.to_string());
        if let Some(session_id) = &self.session_id {
            post = post.header("Mcp-Session-Id", session_id);
        }
        post.header("MCP-Protocol-Version", "2025-06-18")
            .bearer_auth(format!("secret-of-{}", self.principal))
    }

    fn start(&self, message: &Value) -> JoinHandle<Value> {
        let response = self.post(message).send();
        tokio::spawn(async { response.await.unwrap().text().await.unwrap().parse().unwrap() })
    }

    async fn cancel(&self, id: usize) {
        assert_eq!(self.post(&cancellation(id)).send().await.unwrap().status(), 202);
    }
}

async fn site_with_principals(store: &Script) -> Site {
    let principals = ["reader", "writer"].map(|name| principal(name, "read = ['*']")).concat();
    Site::start(&(with_remote(store) + &principals), &[]).await
}

async fn assert_cancelled(call: JoinHandle<Value>) {
    let reply = timeout(Duration::from_secs(30), call).await.expect("the call stops").unwrap();
    assert_eq!(reply["error"]["message"], "cancelled");
}

async fn assert_answered(call: JoinHandle<Value>) {
    let reply = call.await.unwrap();
    assert_eq!(reply["result"]["isError"], false, "{reply}");
}

#[tokio::test]
async fn cancelled_http_calls_stop_and_free_their_slots() {
    let store =
        Script::start(|_, number| if number < 2 { Reply::Hang } else { Reply::rows([1]) }).await;
    let site = site_with_principals(&store).await;
    let client = LegacyClient::without_session(&site, "reader");
    let calls = [1, 2].map(|id| client.start(&select_remote(id, id)));
    store.await_requests(2).await;

    client.cancel(1).await;
    client.cancel(2).await;
    for call in calls {
        assert_cancelled(call).await;
    }
    eventually("the store's requests were dropped", async || store.abandoned() == 2).await;
    assert_answered(client.start(&select_remote(3, 3))).await;
}

#[tokio::test]
async fn a_cancellation_reaches_only_its_own_clients_call() {
    let store = Script::always(Reply::rows([1]).held()).await;
    let site = site_with_principals(&store).await;
    let first = LegacyClient::initialize(&site, "reader").await;
    let second = LegacyClient::initialize(&site, "reader").await;
    let first_call = first.start(&select_remote(1, 1));
    let second_call = second.start(&select_remote(1, 2));
    store.await_requests(2).await;

    let session_id = second.session_id.clone();
    LegacyClient { site: &site, principal: "writer", session_id }.cancel(1).await;
    LegacyClient::without_session(&site, "reader").cancel(1).await;
    first.cancel(1).await;
    assert_cancelled(first_call).await;
    store.release();
    assert_answered(second_call).await;
}

#[tokio::test]
async fn an_ambiguous_cancellation_is_ignored() {
    let store = Script::always(Reply::rows([1]).held()).await;
    let site = Site::start(&with_remote(&store), &[]).await;
    let clients = LegacyClient::without_session(&site, "");
    let staying = clients.start(&select_remote(1, 1));
    let leaving = clients.start(&select_remote(1, 2));
    store.await_requests(2).await;

    clients.cancel(1).await;
    leaving.abort();
    eventually("one client left", async || store.abandoned() == 1).await;
    clients.cancel(1).await;
    store.release();
    assert_answered(staying).await;
}

#[tokio::test]
async fn the_prefix_origins_and_size_limit_follow_a_reload() {
    let store = Script::always(Reply::Hang).await;
    let config = |prefix: &str, max_bytes: usize| {
        format!(
            "limits = {{ max_content_bytes = {max_bytes}, max_query_bytes = {max_bytes} }}\n\
             http.allowed_origins = ['https://{prefix}.example']\n\
             http.oauth = {{ issuer = 'https://issuer.example', jwks_url = '{}', \
             audience = 'https://mux.example/{prefix}/mcp' }}\n{}",
            store.url,
            principal("admin", "admin = true")
        )
    };
    let site = Site::start(&config("old", 1_000), &[]).await;
    let large_ping = async || {
        let ping = site.post("ping", json!({ "padding": "x".repeat(70_000) }));
        ping.bearer_auth("secret-of-admin").send().await.map(|response| response.status())
    };
    // The server may close the connection before the whole request is sent.
    assert!(large_ping().await.ok().is_none_or(|status| status == 413));
    assert!(site.reload(&config("new", 1_000_000)).await);
    assert_eq!(large_ping().await.unwrap(), 200);

    for (path, status) in [
        ("/status/", 200),
        ("/new/status//", 200),
        ("/new/.well-known/oauth-protected-resource/mcp", 200),
        ("/new/mcp/", 405),
        ("/old/status", 404),
        ("/newer/status", 404),
        ("/", 200),
        ("/old/", 404),
    ] {
        assert_eq!(site.get("admin", path).await.status(), status, "{path}");
    }
    let preflight = async |origin: &str| {
        let request = site.client.request(Method::OPTIONS, format!("{}/mcp", site.url));
        let request = request.header("Access-Control-Request-Headers", "authorization");
        request.header("Origin", origin).send().await.unwrap()
    };
    assert_eq!(preflight("https://old.example").await.status(), 403);
    let allowed = preflight("https://new.example").await;
    assert_eq!(allowed.status(), 204);
    assert_eq!(allowed.headers()["access-control-allow-origin"], "https://new.example");
    assert_eq!(allowed.headers()["access-control-allow-headers"], "authorization");
}
