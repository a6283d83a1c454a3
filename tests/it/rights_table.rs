//! One table of who may do what, tried on every route: each tool over MCP, `/sparql`, and
//! `/activity`. The console calls nothing else.

use serde_json::{Value, json};

use crate::harness::http::Site;
use crate::rights::{DATASETS, RIGHTS, calls, site_with};

/// Two principals that are held back by something other than their datasets.
const MORE_PRINCIPALS: &str = "[principals.narrow]\ntoken_file = 'narrow.token'\n\
                               write = ['open']\ntools = ['sparql_select']\n\
                               [principals.watcher]\ntoken_file = 'watcher.token'\nmonitor = true\n";

const INSERT: &str = "INSERT DATA { GRAPH <urn:other> { <urn:a> <urn:b> 1 } }";

struct Principal {
    name: &'static str,
    readable: &'static [&'static str],
    writable: &'static [&'static str],
    /// `None` if it has every tool.
    tools: Option<&'static [&'static str]>,
}

struct Action {
    route: Route,
    tool: &'static str,
    writes: bool,
}

enum Route {
    /// A tool call with these arguments, and the dataset as `dataset` or in `datasets`.
    Mcp(Value),
    /// A query on `open` over MCP, in which `$` stands for the dataset's name.
    McpJoin(&'static str),
    /// A request with this path and form, in which `$` does too. Without a form it is a GET.
    Protocol(&'static str, &'static [(&'static str, &'static str)]),
}

fn principals() -> Vec<Principal> {
    let with_all_tools = RIGHTS.map(|(name, readable, writable)| Principal {
        name,
        readable,
        writable,
        tools: None,
    });
    let held_back = [
        Principal {
            name: "narrow",
            readable: &["open"],
            writable: &["open"],
            tools: Some(&["sparql_select"]),
        },
        Principal { name: "watcher", readable: &[], writable: &[], tools: Some(&[]) },
    ];
    with_all_tools.into_iter().chain(held_back).collect()
}

/// Reads come first, so that they find the data and the caches as the administrator left them.
fn actions(change_id: &Value) -> Vec<Action> {
    let service = "SELECT * { SERVICE SILENT <dataset:$> { ?s ?p ?o } }";
    let mut rows = vec![
        ("sparql_select", false, Route::McpJoin(service)),
        ("change_list", false, Route::Mcp(json!({ "change_id": change_id }))),
        ("change_revert", true, Route::Mcp(json!({ "change_id": change_id, "dry_run": true }))),
        ("sparql_query", false, Route::Protocol("/sparql/$", &[])),
        ("sparql_query", false, Route::Protocol("/sparql/$?query=DESCRIBE%3Curn:a%3E", &[])),
        ("sparql_query", false, Route::Protocol("/sparql/$", &[("query", "ASK { ?s ?p ?o }")])),
        ("sparql_query", false, Route::Protocol("/sparql?dataset=$", &[("query", "ASK {}")])),
        ("sparql_query", false, Route::Protocol("/sparql?datasets=open,$", &[("query", "ASK {}")])),
        (
            "sparql_query",
            false,
            Route::Protocol("/sparql/open", &[("query", "ASK { SERVICE SILENT <dataset:$> {} }")]),
        ),
        ("sparql_update", true, Route::Protocol("/sparql/$", &[("update", INSERT)])),
        ("sparql_update", true, Route::Protocol("/sparql/$?dry_run=true", &[("update", INSERT)])),
        ("sparql_ask", false, Route::Mcp(json!({ "datasets": ["$"], "query": "ASK {}" }))),
    ];
    rows.extend(calls().into_iter().map(|(tool, writes, given)| (tool, writes, Route::Mcp(given))));
    rows.sort_by_key(|(_, writes, _)| *writes);
    rows.into_iter().map(|(tool, writes, route)| Action { route, tool, writes }).collect()
}

impl Principal {
    fn has(&self, tool: &str) -> bool {
        self.tools.is_none_or(|tools| tools.contains(&tool))
    }

    fn datasets_for(&self, action: &Action) -> &[&str] {
        match (self.has(action.tool), action.writes) {
            (false, _) => &[],
            (true, false) => self.readable,
            (true, true) => self.writable,
        }
    }
}

/// The code of the error, or null.
async fn attempt(site: &Site, who: &str, action: &Action, dataset: &str) -> Value {
    let arguments = match &action.route {
        Route::Mcp(given) if given["datasets"].is_array() => {
            given.to_string().replace('$', dataset).parse().unwrap()
        }
        Route::Mcp(given) => {
            let mut arguments = given.clone();
            arguments["dataset"] = dataset.into();
            arguments
        }
        Route::McpJoin(query) => json!({ "dataset": "open", "query": query.replace('$', dataset) }),
        Route::Protocol(path, form) => {
            let url = format!("{}{}", site.url, path.replace('$', dataset));
            let form: Vec<_> =
                form.iter().map(|(name, value)| (name, value.replace('$', dataset))).collect();
            let request = if form.is_empty() {
                site.client.get(url)
            } else {
                site.client.post(url).form(&form)
            };
            let response = request.bearer_auth(format!("secret-of-{who}")).send().await.unwrap();
            if response.status().is_success() {
                return Value::Null;
            }
            assert_eq!(response.status(), 403);
            return response.text().await.unwrap().parse::<Value>().unwrap()["code"].take();
        }
    };
    site.call(who, action.tool, arguments).await["code"].take()
}

#[tokio::test]
async fn every_principal_action_and_dataset_on_every_route() {
    let tokens = [("narrow.token", "secret-of-narrow"), ("watcher.token", "secret-of-watcher")];
    let site = site_with(MORE_PRINCIPALS, &tokens.map(|(file, token)| (file, token.into()))).await;
    let mut untried = site.tool_names("admin").await;
    untried.retain(|tool| actions(&Value::Null).iter().all(|action| action.tool != tool));
    assert_eq!(untried, ["dataset_list", "validate_shacl"], "these take no dataset");

    for dataset in DATASETS {
        let update = "INSERT DATA { GRAPH <urn:first> { <urn:a> <urn:b> 1 } }";
        let first =
            site.call("admin", "sparql_update", json!({ "dataset": dataset, "update": update }));
        let actions = actions(&first.await["change_id"]);
        for writes in [false, true] {
            // The administrator goes first, and so fills the caches.
            for principal in principals() {
                let who = principal.name;
                let tools = site.tool_names(who).await;
                for action in actions.iter().filter(|action| action.writes == writes) {
                    let granted = principal.datasets_for(action);
                    let tool = action.tool;
                    assert_eq!(tools.contains(&tool.into()), !granted.is_empty(), "{who} {tool}");
                    let expected =
                        if granted.contains(&dataset) { None } else { Some("forbidden") };
                    let code = attempt(&site, who, action, dataset).await;
                    assert_eq!(code, json!(expected), "{who} {tool} {dataset}");
                }
                let uri = format!("sparqlmux://datasets/{dataset}/schema");
                let resource = site.rpc(who, "resources/read", json!({ "uri": uri })).await;
                let may_see =
                    principal.has("dataset_schema") && principal.readable.contains(&dataset);
                assert_eq!(resource["error"].is_null(), may_see, "{who} {dataset}");
            }
        }
    }
    for principal in principals() {
        check_activity(&site, &principal).await;
    }
}

/// Only administrators see others' calls, and only those who write see whose a change is.
async fn check_activity(site: &Site, viewer: &Principal) {
    let who = viewer.name;
    let is_admin = matches!(who, "admin" | "bot");
    for other in principals().into_iter().filter(|other| other.name != who) {
        for dataset in DATASETS {
            let path =
                format!("/activity?browsing=true&principal={}&dataset={dataset}", other.name);
            let listed: Value = site.get(who, &path).await.text().await.unwrap().parse().unwrap();
            let may_see = is_admin && viewer.readable.contains(&dataset);
            assert_eq!(listed["calls"] != json!([]), may_see, "{who}: {path}");
        }
    }
    let changes = site.call(who, "change_list", json!({ "dataset": "open", "limit": 100 })).await;
    let may_see = viewer.has("change_list") && viewer.writable.contains(&"open");
    assert_eq!(changes.to_string().contains(r#""principal":"admin""#), may_see, "{who}");
    for path in ["/status", "/metrics"] {
        let may_monitor = is_admin || who == "watcher";
        assert_eq!(site.get(who, path).await.status().is_success(), may_monitor, "{who} {path}");
    }
}
