//! The console's files, the recent calls, and the browser tests in `tests/console`.

use serde_json::{Value, json};

use crate::harness::http::{Site, principal};
use crate::harness::process::installed;
use crate::harness::{corpus, each};

const FOLDER: &str = env!("CARGO_MANIFEST_DIR");

fn config() -> String {
    [
        "default_dataset = 'open'\n[datasets.open]\nkind = 'embedded'\nwritable = true\n".into(),
        "[datasets.other]\nkind = 'embedded'\n".into(),
        "[datasets.secret]\nkind = 'embedded'\nadmin_only = true\n".into(),
        principal("admin", "admin = true"),
        principal("bot", "admin = true\nbot = true"),
        principal("reader", "read = ['open']"),
        principal("writer", "write = ['open']"),
    ]
    .concat()
}

async fn activity(site: &Site, who: &str, parameters: &str) -> Value {
    let response = site.get(who, &format!("/activity?{parameters}")).await;
    response.error_for_status().unwrap().text().await.unwrap().parse().unwrap()
}

async fn queries(site: &Site, who: &str, parameters: &str) -> Vec<String> {
    each(&activity(site, who, parameters).await["calls"], "query")
}

async fn ask(site: &Site, who: &str, dataset: &str, query: &str) {
    site.call(who, "sparql_ask", json!({ "dataset": dataset, "query": query })).await;
}

#[tokio::test]
async fn each_file_of_the_console_is_served_without_a_token_under_a_strict_policy() {
    let site = Site::start(&config(), &[]).await;
    for entry in std::fs::read_dir(format!("{FOLDER}/src/http/console")).unwrap() {
        let file = entry.unwrap().path();
        let name = file.file_name().unwrap().to_str().unwrap();
        let (path, media_type) = match name.rsplit('.').next().unwrap() {
            "rs" => continue,
            "html" => (String::new(), "text/html"),
            "css" => (format!("console/{name}"), "text/css"),
            "svg" => (format!("console/{name}"), "image/svg+xml"),
            _ => (format!("console/{name}"), "text/javascript"),
        };
        let response = site.client.get(format!("{}/{path}", site.url)).send().await.unwrap();
        assert_eq!(response.status(), 200, "{name}");
        let header = |name: &str| response.headers()[name].to_str().unwrap();
        assert!(header("content-type").starts_with(media_type), "{name}");
        assert_eq!(header("x-content-type-options"), "nosniff");
        assert_eq!(header("referrer-policy"), "no-referrer");
        let policy = header("content-security-policy");
        assert!(policy.starts_with("default-src 'none'; script-src 'self';"), "{policy}");
        assert!(policy.contains("frame-ancestors 'none'"), "{policy}");
        assert!(!policy.contains("unsafe"), "{policy}");
        assert_eq!(response.text().await.unwrap(), std::fs::read_to_string(&file).unwrap());
    }
    assert_eq!(site.get("", "/console/mod.rs").await.status(), 404);
    assert_eq!(site.get("", "/activity").await.status(), 401);
}

#[tokio::test]
async fn the_console_is_served_under_the_prefix_that_a_proxy_leaves() {
    let oauth = "[http.oauth]\nissuer = 'https://login.example.org/'\n\
                 audience = 'https://example.org/graphs/mcp'\njwks_url = 'http://127.0.0.1:1/'\n";
    let site = Site::start(&(config() + oauth), &[]).await;
    for path in ["/", "/graphs/", "/graphs/console/main.js", "/graphs/activity?limit=1"] {
        assert_eq!(site.get("reader", path).await.status(), 200, "{path}");
    }
}

#[tokio::test]
async fn a_principal_sees_its_own_calls_and_an_administrator_all_even_after_a_reload() {
    let site = Site::start(&config(), &[]).await;
    ask(&site, "reader", "open", "ASK { ?reader ?p ?o }").await;
    ask(&site, "writer", "open", "ASK { ?writer ?p ?o }").await;
    assert!(site.reload(&config()).await);

    let own = activity(&site, "reader", "").await;
    assert_eq!(json!([own["principal"], own["admin"]]), json!(["reader", false]));
    assert_eq!(each(&own["calls"], "query"), ["ASK { ?reader ?p ?o }"]);
    assert!(queries(&site, "reader", "principal=writer").await.is_empty());
    let all = activity(&site, "admin", "").await;
    assert_eq!(each(&all["calls"], "principal"), ["writer", "reader"]);
}

#[tokio::test]
async fn a_bot_sees_no_call_that_touches_a_dataset_for_administrators() {
    let site = Site::start(&config(), &[]).await;
    let joining = "SELECT * { SERVICE <dataset:secret> { ?s ?p ?o } }";
    let plain = "SELECT * { ?s ?p ?o }";
    let hidden = [
        ("admin", "sparql_select", json!({ "dataset": "secret", "query": plain })),
        ("reader", "sparql_select", json!({ "dataset": "secret", "query": plain })),
        ("admin", "sparql_select", json!({ "datasets": ["open", "secret"], "query": plain })),
        ("admin", "sparql_select", json!({ "datasets": ["open", "secret"], "query": "SELECT" })),
        ("admin", "sparql_ask", json!({ "dataset": "open", "datasets": ["secret"], "query": "?" })),
        ("admin", "sparql_select", json!({ "query": joining })),
        ("admin", "sparql_select", json!({ "query": joining, "explain": true })),
        ("admin", "sparql_select", json!({ "query": format!("{joining} }}") })),
        ("admin", "entity_search", json!({ "dataset": "*", "text": "salary" })),
    ];
    for (who, tool, arguments) in &hidden {
        site.call(who, tool, arguments.clone()).await;
    }
    assert_eq!(queries(&site, "admin", "").await.len(), hidden.len());

    let open_join = "ASK { SERVICE <dataset:other> { ?s ?p ?o } }";
    ask(&site, "admin", "open", open_join).await;
    ask(&site, "reader", "open", "ASK {").await;
    assert_eq!(queries(&site, "bot", "").await, ["ASK {", open_join]);
}

#[tokio::test]
async fn calls_are_filtered_and_limited() {
    let site = Site::start(&config(), &[]).await;
    ask(&site, "reader", "open", "ASK { ?Needle ?p ?o }").await;
    ask(&site, "admin", "other", "ASK {").await;
    site.call("admin", "sparql_select", json!({ "query": "SELECT * {}" })).await;
    for (parameters, expected) in [
        ("dataset=other", "ASK {"),
        ("tool=sparql_select&outcome=", "SELECT * {}"),
        ("principal=reader", "ASK { ?Needle ?p ?o }"),
        ("outcome=error", "ASK {"),
        ("outcome=syntax_error", "ASK {"),
        ("outcome=ok&principal=admin", "SELECT * {}"),
        ("text=%3FnEEDLE", "ASK { ?Needle ?p ?o }"),
        ("limit=1", "SELECT * {}"),
    ] {
        assert_eq!(queries(&site, "admin", parameters).await, [expected], "{parameters}");
    }
    assert_eq!(activity(&site, "admin", "limit=2").await["has_more"], true);
    for parameters in ["limit=many", "browsing=maybe", "typo=1"] {
        assert_eq!(site.get("admin", &format!("/activity?{parameters}")).await.status(), 400);
    }
}

#[tokio::test]
async fn a_claim_to_be_browsing_hides_no_query_and_no_write() {
    let site = Site::start(&config(), &[]).await;
    for (tool, arguments) in [
        ("dataset_list", json!({})),
        ("sparql_ask", json!({ "query": "ASK {}" })),
        ("graph_delete", json!({ "dataset": "open", "graph_uri": "urn:g" })),
    ] {
        let request = site.post("tools/call", json!({ "name": tool, "arguments": arguments }));
        let request = request.bearer_auth("secret-of-writer").header("Sparqlmux-Browsing", "true");
        request.send().await.unwrap();
    }
    let listed = activity(&site, "admin", "").await;
    assert_eq!(each(&listed["calls"], "tool"), ["graph_delete", "sparql_ask"]);
    let with_browsing = activity(&site, "admin", "browsing=true").await;
    assert_eq!(each(&with_browsing["calls"], "browsing"), ["false", "false", "true"]);
}

#[tokio::test]
#[ignore = "needs Chromium and the corpus"]
async fn every_screen_works_in_a_browser() {
    let demo = Site::demo().await;
    let data = corpus("ck25/prod-inst.ttl");
    let ck25_config = format!("[datasets.ck25]\nkind = 'embedded'\nfiles = [{data:?}]");
    let ck25 = Site::start(&ck25_config, &[]).await;
    let shop = ("shop.ttl", include_str!("../console/shop.ttl").to_owned());
    let secured = Site::start(include_str!("../console/secured.toml"), &[shop]).await;

    let output = installed("SPARQLMUX_NODE_PROGRAM")
        .args(["--test-reporter=spec", &format!("{FOLDER}/tests/console/console.test.mjs")])
        .env("SPARQLMUX_DEMO_URL", &demo.url)
        .env("SPARQLMUX_CK25_URL", &ck25.url)
        .env("SPARQLMUX_SECURED_URL", &secured.url)
        .env("NO_PROXY", "127.0.0.1")
        .output()
        .await
        .unwrap();
    println!("{}", String::from_utf8_lossy(&output.stdout));
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
}
