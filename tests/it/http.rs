//! The HTTP transport: protocol, bounds and the routes for operators.

use futures_util::future::join_all;
use serde_json::{Value, json};
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::TcpStream;

use crate::harness::http::{Site, principal};
use crate::harness::script::{Reply, Script};
use crate::harness::{Server, assert_mentions, command, each, eventually};

const EMPTY: &str = "[datasets.d]\nkind = 'embedded'\nwritable = true\n";

fn ask(number: usize) -> Value {
    json!({ "query": format!("SELECT ?x {{ ?x ?p {number} }}") })
}

#[tokio::test]
async fn both_revisions_are_served_without_a_session() {
    let site = Site::start(EMPTY, &[]).await;
    let hello = json!({ "protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": { "name": "t", "version": "0" } });
    let response = site.post("initialize", hello).send().await.unwrap();
    assert!(
        response.headers().get("mcp-session-id").is_none()
            && response.text().await.unwrap().contains("d (default)")
    );
    let meta = json!({ "io.modelcontextprotocol/protocolVersion": "2026-07-28", "io.modelcontextprotocol/clientCapabilities": {} });
    let request = site.post(
        "tools/call",
        json!({ "name": "sparql_ask", "arguments": { "query": "ASK {}" }, "_meta": meta }),
    );
    let request = request
        .header("MCP-Protocol-Version", "2026-07-28")
        .header("Mcp-Method", "tools/call")
        .header("Mcp-Name", "sparql_ask");
    assert!(request.send().await.unwrap().text().await.unwrap().contains(r#""result":true"#));
    assert_mentions(
        &site.call("", "graph_get", json!({ "output_file": "a.ttl" })).await,
        "hint",
        "files.root",
    );
}

#[tokio::test]
async fn hosts_and_origins_must_be_allowed() {
    let site = Site::start(
        &format!("http = {{  allowed_origins = ['https://app.example'] }}\n{EMPTY}"),
        &[],
    )
    .await;
    for (header, value, status) in [
        ("Host", "localhost:1", 200),
        ("Host", "LOCALHOST:443", 200),
        ("X-Forwarded-For", "192.0.2.7", 403),
        ("Forwarded", "for=192.0.2.7", 403),
        ("Host", "other.example", 403),
        ("Host", "127.0.0.1.other.example", 403),
        ("Origin", "https://app.example:443", 200),
        ("Origin", "http://app.example", 403),
        ("Origin", "http://localhost", 403),
        ("Origin", "null", 403),
    ] {
        let response =
            site.post("tools/list", json!({})).header(header, value).send().await.unwrap();
        assert_eq!(
            (
                response.status().as_u16(),
                response.headers().contains_key("access-control-allow-origin")
            ),
            (status, status == 200 && header == "Origin"),
            "{value}"
        );
    }
}

#[tokio::test]
async fn a_public_host_needs_principals() {
    let folder = tempfile::TempDir::new().unwrap();
    std::fs::write(
        folder.path().join("c.toml"),
        format!("http.allowed_hosts = ['kg.example']\n{EMPTY}"),
    )
    .unwrap();
    let serve = command()
        .args(["serve", "--http", "0", "--config", "c.toml"])
        .current_dir(&folder)
        .output();
    let refusal = tokio::time::timeout(std::time::Duration::from_secs(20), serve)
        .await
        .expect("it ends")
        .unwrap();
    assert_eq!(refusal.status.code(), Some(2));
    assert!(String::from_utf8_lossy(&refusal.stderr).contains("principals"));
}

#[tokio::test]
async fn a_route_that_needs_a_token_takes_any_host() {
    let site = Site::start(&format!("{EMPTY}{}", principal("admin", "admin = true")), &[]).await;
    let scrape =
        || site.client.get(format!("{}/metrics", site.url)).header("Host", "10.1.2.3:8080");
    assert_eq!(scrape().bearer_auth("secret-of-admin").send().await.unwrap().status(), 200);
    assert_eq!(scrape().send().await.unwrap().status(), 401);
}

#[tokio::test]
async fn without_principals_it_listens_only_on_loopback() {
    // An address for documentation, which no machine has: it is refused before any socket is made.
    let refusal = command().args(["serve", "--http", "192.0.2.1:0"]).output().await.unwrap();
    assert!(
        refusal.status.code() == Some(2)
            && String::from_utf8_lossy(&refusal.stderr).contains("principals")
    );
}

#[tokio::test]
async fn large_and_slow_requests_are_cut_off() {
    let site = Site::start(
        &format!("limits = {{ max_content_bytes = 1000, max_query_bytes = 1000 }}\n{EMPTY}"),
        &[],
    )
    .await;
    let head = "POST /mcp HTTP/1.1\r\nHost: localhost\r\n";
    let chunked =
        format!("{head}Transfer-Encoding: chunked\r\n\r\n11000\r\n{}\r\n", "x".repeat(0x11000));
    let cases = [
        (format!("{head}Content-Length: 99999999\r\n\r\n"), "413"),
        (chunked, "413"),
        (format!("{head}Content-Length: 9\r\n\r\n{{"), "408"),
        (head.into(), ""),
    ];
    let outcomes = cases.map(async |(sent, status)| {
        let mut stream = TcpStream::connect(site.url.trim_start_matches("http://")).await.unwrap();
        stream.write_all(sent.as_bytes()).await.unwrap();
        let mut reply = Vec::new();
        let _ = stream.read_to_end(&mut reply).await;
        assert!(String::from_utf8_lossy(&reply).contains(status));
    });
    tokio::time::timeout(std::time::Duration::from_secs(90), join_all(outcomes))
        .await
        .expect("each connection is closed");
}

#[tokio::test]
async fn operators_see_health_metrics_and_an_audit_log() {
    let config = format!(
        "http.audit_log = 'audit.jsonl'\ndefault_dataset = 'd'\n{EMPTY}[datasets.down]\nurl = 'http://127.0.0.1:1/'\n{}{}",
        principal("admin", "admin = true"),
        principal("reader", "read = ['d']")
    );
    let site = Site::start(&config, &[]).await;
    for _ in 0..2 {
        site.call("reader", "sparql_ask", json!({ "query": "ASK {}" })).await;
    }
    site.call("reader", "sparql_update", json!({ "update": "DROP ALL" })).await;
    eventually("the probe failed", async || {
        site.get("admin", "/status").await.text().await.unwrap().contains(r#""health":"down""#)
    })
    .await;
    for (who, path, status) in [
        ("", "/healthz", 200),
        ("", "/readyz", 200),
        ("", "/status", 401),
        ("", "/metrics", 401),
        ("reader", "/status", 403),
        ("reader", "/metrics", 403),
        ("", "/other", 404),
    ] {
        assert_eq!(site.get(who, path).await.status(), status, "{who} {path}");
    }
    let metrics = site.get("admin", "/metrics").await.text().await.unwrap();
    for line in [
        r#"sparqlmux_calls_total{tool="sparql_ask",dataset="d"} 2"#,
        r#"sparqlmux_errors_total{tool="sparql_update",dataset="",code="forbidden"} 1"#,
        r#"sparqlmux_call_duration_seconds_count{tool="sparql_ask",dataset="d"} 2"#,
        r#"sparqlmux_cache_hits_total{dataset="d"} 1"#,
        r#"sparqlmux_queue_length{dataset="d"} 0"#,
        r#"sparqlmux_dataset_up{dataset="down"} 0"#,
    ] {
        assert!(metrics.lines().any(|shown| shown == line), "{line} is not in {metrics}");
    }
    let audit: Value = std::fs::read_to_string(site.folder.path().join("audit.jsonl"))
        .unwrap()
        .lines()
        .map(|line| line.parse::<Value>().unwrap())
        .collect();
    assert_eq!(
        ["principal", "tool", "dataset", "query", "outcome"]
            .map(|field| each(&audit, field)[0].clone()),
        ["reader", "sparql_ask", "d", "ASK {}", "ok"]
    );
    assert!(
        audit[2]["outcome"] == "forbidden"
            && audit[2]["query"] == "DROP ALL"
            && audit[2]["duration_ms"].is_number()
    );
}

#[tokio::test]
async fn a_greedy_principal_takes_only_its_share() {
    let store = Script::start(|request, _| {
        if request.query().contains(" 0 ") { Reply::rows([1]) } else { Reply::rows([1]).held() }
    })
    .await;
    let rights = ["reader", "writer"].map(|name| principal(name, "read = ['*']")).concat();
    let site = Site::start(
        &format!(
            "http.calls_per_minute = 41\nlimits.queue_wait_s = 120\n[datasets.d]\nurl = \
             '{}'\n{rights}{}",
            store.url,
            principal("admin", "admin = true")
        ),
        &[],
    )
    .await;
    let queued = async |count: usize| {
        eventually("the calls queued", async || {
            site.get("admin", "/status")
                .await
                .text()
                .await
                .unwrap()
                .contains(&format!(r#""queued":{count},"#))
        })
        .await
    };
    let (greedy, ..) = tokio::join!(
        join_all((1..=40).map(|number| site.call("reader", "sparql_select", ask(number)))),
        async {
            queued(38).await;
            // The other principal's own call is not made to wait for an identical one in that
            // queue.
            let behind = site.call("reader", "sparql_select", ask(0));
            tokio::join!(behind, async {
                queued(39).await;
                assert_eq!(site.call("writer", "sparql_select", ask(0)).await["count"], 1);
                assert_eq!(store.requests().len(), 3);
                store.release();
            });
        }
    );
    assert!(greedy.iter().all(|result| result["count"] == 1));
    let limited = site.call("reader", "dataset_list", json!({})).await;
    assert!(
        limited["code"] == "busy"
            && limited["retry_after_s"].is_u64()
            && site.call("writer", "dataset_list", json!({})).await["success"] == true
    );
}

#[tokio::test]
async fn neptune_gets_signed_requests() {
    let store = Script::always(Reply::rows([1])).await;
    let folder = tempfile::TempDir::new().unwrap();
    std::fs::write(
        folder.path().join("c.toml"),
        format!(
            "[datasets.d]\nkind = 'neptune'\nurl = '{}'\nauth = {{ type = 'sigv4', region = \
             'eu-west-1' }}",
            store.url
        ),
    )
    .unwrap();
    let mut command = command();
    command.args(["--config", "c.toml"]).envs([
        ("AWS_ACCESS_KEY_ID", "AKID"),
        ("AWS_SECRET_ACCESS_KEY", "hush"),
        ("AWS_SESSION_TOKEN", "session"),
    ]);
    Server::launch(command, folder.into()).await.select("SELECT ?x {}").await;
    let headers = &store.requests()[0].headers;
    assert!(
        headers["authorization"].contains("/eu-west-1/neptune-db/aws4_request")
            && headers["x-amz-security-token"] == "session"
            && headers.contains_key("x-amz-date")
    );
}
