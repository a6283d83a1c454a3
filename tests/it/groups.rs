//! Rights that an OAuth token has through its groups.
#![cfg(unix)]

use std::path::Path;

use itertools::Itertools;
use reqwest::Response;
use serde_json::{Value, json};

use crate::harness::http::Site;
use crate::harness::script::{Reply, Script};
use crate::harness::{each, text};
use crate::oauth::Key;

const DATASETS: &str = "
    datasets.a = { kind = 'embedded', writable = true, history = 'a.history' }
    datasets.b = { kind = 'embedded', writable = true }
    datasets.pay = { kind = 'embedded', admin_only = true }
";

/// A server, and the issuer that it trusts.
struct Team {
    site: Site,
    key: Key,
    issuer: Script,
}

impl Team {
    async fn start(settings: &str) -> Self {
        let key = Key::new("1");
        let issuer = Script::always(Reply::new(200, "application/json", key.set())).await;
        let site = Site::start(&config(&issuer, settings), &[]).await;
        Self { site, key, issuer }
    }

    async fn reload(&self, settings: &str) {
        assert!(self.site.reload(&config(&self.issuer, settings)).await, "{}", self.site.log());
    }

    async fn send(&self, claims: &Value, method: &str, parameters: Value) -> Response {
        let token = self.key.sign(claims.clone());
        self.site.post(method, parameters).bearer_auth(token).send().await.unwrap()
    }

    async fn status(&self, claims: Value) -> u16 {
        self.send(&claims, "ping", json!({})).await.status().as_u16()
    }

    async fn result(&self, claims: &Value, method: &str, parameters: Value) -> Value {
        let response = self.send(claims, method, parameters).await.error_for_status().unwrap();
        response.text().await.unwrap().parse::<Value>().unwrap()["result"].take()
    }

    async fn call(&self, claims: &Value, tool: &str, arguments: Value) -> Value {
        let parameters = json!({ "name": tool, "arguments": arguments });
        self.result(claims, "tools/call", parameters).await["structuredContent"].take()
    }

    /// `ok`, or the code of the error.
    async fn outcome(&self, claims: &Value, tool: &str, arguments: Value) -> String {
        self.call(claims, tool, arguments).await["code"].as_str().unwrap_or("ok").to_owned()
    }

    async fn ask(&self, claims: &Value, dataset: &str) -> String {
        self.outcome(claims, "sparql_ask", json!({ "dataset": dataset, "query": "ASK {}" })).await
    }

    async fn insert(&self, claims: &Value, dataset: &str) -> String {
        let update = json!({ "dataset": dataset, "update": "INSERT DATA { [] <urn:p> 1 }" });
        self.outcome(claims, "sparql_update", update).await
    }
}

fn config(issuer: &Script, settings: &str) -> String {
    format!(
        "http.oauth.issuer = 'https://issuer.example'\n\
         http.oauth.audience = 'https://mux.example/mcp'\n\
         http.oauth.jwks_url = '{}'\n{DATASETS}\n{settings}",
        issuer.url
    )
}

fn member(subject: &str, groups: &[&str]) -> Value {
    json!({ "sub": subject, "groups": groups })
}

#[tokio::test]
async fn the_claim_is_a_list_or_a_string_under_a_name_or_a_path() {
    let staff = "principals.staff = { groups = ['All Staff', 'ops'], read = ['a'] }";
    let team = Team::start(staff).await;
    for (groups, status) in [
        (json!(["x", 7, "ops"]), 200),
        (json!("All Staff"), 200),
        (json!("no ops"), 403),
        (json!(["OPS", "staff"]), 403),
        (json!({ "ops": true }), 403),
        (json!(null), 403),
    ] {
        assert_eq!(team.status(json!({ "groups": groups })).await, status, "{groups}");
    }
    for subject in [String::new(), "x".repeat(256)] {
        assert_eq!(team.status(member(&subject, &["ops"])).await, 401);
    }
    let refusal = team.send(&member("u", &["guests"]), "ping", json!({})).await;
    assert!(refusal.text().await.unwrap().contains("guests"));

    team.reload(&format!("http.oauth.groups_claim = 'https://example.com/x.roles'\n{staff}")).await;
    for (claims, status) in [
        (json!({ "https://example.com/x.roles": ["ops"] }), 200),
        (json!({ "https://example.com/x": { "roles": ["ops"] } }), 200),
        (json!({ "https://example": { "com/x": { "roles": "ops" } } }), 200),
        (
            json!({ "https://example.com/x.roles": [], "https://example.com/x": { "roles": "ops" } }),
            403,
        ),
        (json!({ "groups": ["ops"] }), 403),
    ] {
        assert_eq!(team.status(claims.clone()).await, status, "{claims}");
    }
}

#[tokio::test]
async fn the_tools_of_one_principal_never_reach_the_datasets_of_another() {
    let team = Team::start(
        "principals.readers = { groups = ['readers'], read = ['a'] }
         principals.askers = { groups = ['askers'], write = ['b'], tools = ['sparql_ask'] }
         principals.loaders = { groups = ['loaders'], write = ['a'], tools = ['write'] }
         principals.root = { groups = ['root'], admin = true, tools = ['dataset_list'] }",
    )
    .await;
    let user = member("u", &["readers", "askers", "root"]);
    assert_eq!(team.ask(&user, "a").await, "ok");
    assert_eq!(team.ask(&user, "b").await, "ok");
    assert_eq!(team.ask(&user, "pay").await, "forbidden");
    assert_eq!(team.insert(&user, "a").await, "forbidden");
    assert_eq!(team.insert(&user, "b").await, "forbidden");
    for (dataset, query) in
        [("b", "SELECT * {}"), ("a", "SELECT * { SERVICE <dataset:b> { ?s ?p ?o } }")]
    {
        let arguments = json!({ "dataset": dataset, "query": query });
        assert_eq!(team.outcome(&user, "sparql_select", arguments).await, "forbidden", "{query}");
    }
    for (dataset, status) in [("a", 200), ("b", 403)] {
        let url = format!("{}/sparql/{dataset}?query=ASK%7B%7D", team.site.url);
        let request = team.site.client.get(url).bearer_auth(team.key.sign(user.clone()));
        assert_eq!(request.send().await.unwrap().status(), status);
    }
    let tools = each(&team.result(&user, "tools/list", json!({})).await["tools"], "name");
    assert!(tools.contains(&"sparql_select".to_owned()));
    assert!(!tools.contains(&"sparql_update".to_owned()));
    let resources = team.result(&user, "resources/list", json!({})).await;
    assert_eq!(each(&resources["resources"], "name"), ["a-schema"]);

    let loader = member("u", &["askers", "loaders"]);
    assert_eq!(team.insert(&loader, "a").await, "ok");
    assert_eq!(team.insert(&loader, "b").await, "forbidden");
    assert_eq!(team.ask(&loader, "a").await, "forbidden");
}

#[tokio::test]
async fn no_group_lets_a_bot_into_what_is_admin_only() {
    let team = Team::start(
        "principals.admins = { groups = ['admins'], admin = true }
         principals.agents = { groups = ['agents'], admin = true, bot = true }
         principals.staff = { groups = ['staff'], read = ['*'] }
         principals.nightly = { subject = 'job-1', bot = true, tools = [] }",
    )
    .await;
    assert_eq!(team.ask(&member("u", &["admins", "staff"]), "pay").await, "ok");
    for bot in [member("u", &["agents", "staff"]), member("job-1", &["admins"])] {
        assert_eq!(team.ask(&bot, "a").await, "ok");
        assert_eq!(team.ask(&bot, "pay").await, "forbidden", "{bot}");
    }
}

#[tokio::test]
async fn each_subject_has_its_own_limit_which_outlives_a_change_of_rights() {
    let settings = |datasets| {
        format!(
            "http.calls_per_minute = 2
             principals.staff = {{ groups = ['staff'], read = {datasets} }}
             principals.lead = {{ subject = 'lead-1', read = ['b'] }}"
        )
    };
    let team = Team::start(&settings("['a']")).await;
    let first = member("first", &["staff"]);
    assert_eq!(team.ask(&first, "a").await, "ok");
    assert_eq!(team.ask(&member("lead-1", &["staff"]), "a").await, "ok");
    assert_eq!(team.ask(&member("lead-1", &["staff"]), "b").await, "ok");
    assert_eq!(team.ask(&member("lead-1", &[]), "b").await, "busy");

    team.reload(&settings("['b']")).await;
    assert_eq!(team.ask(&first, "a").await, "forbidden");
    assert_eq!(team.ask(&first, "b").await, "busy");
    for subject in ["second", "lead"] {
        assert_eq!(team.ask(&member(subject, &["staff"]), "b").await, "ok", "{subject}");
    }
}

#[tokio::test]
async fn a_subject_is_logged_as_itself_and_shares_no_folder() {
    let team = Team::start(
        "files.root = 'files'
         http.audit_log = 'audit.jsonl'
         principals.staff = { groups = ['staff'], write = ['a'] }
         principals.admin = { subject = 'root', admin = true }",
    )
    .await;
    let long = "é".repeat(127);
    let logged_names = [
        ("root", "admin"),
        ("admin", "subject:admin"),
        ("subject:admin", "subject:subject:admin"),
        ("local", "subject:local"),
        ("../admin", "../admin"),
        ("..", ".."),
        ("user|1", "user|1"),
        ("USER|1", "USER|1"),
        (&long, &long),
    ];
    let principals = team.site.folder.path().canonicalize().unwrap().join("files/principals");
    let mut folders = Vec::new();
    for (subject, _) in logged_names {
        let claims = member(subject, &["staff"]);
        assert_eq!(team.insert(&claims, "a").await, "ok");
        let arguments = json!({ "dataset": "a", "output_file": "dump.nt" });
        let export = team.call(&claims, "graph_get", arguments).await;
        let folder = Path::new(text(&export, "file_path")).parent().unwrap();
        assert_eq!(folder.parent().unwrap(), principals, "{subject}");
        folders.push(folder.to_str().unwrap().to_lowercase());
    }
    assert!(folders.iter().all_unique(), "{folders:?}");

    let expected = logged_names.map(|(_, name)| name);
    let log = std::fs::read_to_string(team.site.folder.path().join("audit.jsonl")).unwrap();
    let events: Value = log.lines().map(|line| line.parse::<Value>().unwrap()).collect();
    assert_eq!(each(&events, "principal").into_iter().dedup().collect_vec(), expected);
    let listed = team.call(&member("root", &[]), "change_list", json!({ "dataset": "a" })).await;
    assert_eq!(each(&listed["changes"], "principal").into_iter().rev().collect_vec(), expected);
}
