//! The manifests of the MCP bundle and of the MCP registry. `.ci/packages` tries the packages.

use std::sync::Arc;

use serde_json::{Value, json};
use tempfile::TempDir;

use crate::harness::script::{Reply, Script};
use crate::harness::{Server, command, each, text};

fn bundle() -> Value {
    include_str!("../../packaging/manifest.json").parse().unwrap()
}

fn listing() -> Value {
    include_str!("../../server.json").parse().unwrap()
}

/// Starts the server as a client does once a user has filled in these fields of the bundle's form.
async fn start_bundle(fields: Value) -> Server {
    let bundle = bundle();
    let settings = &bundle["server"]["mcp_config"];
    let mut command = command();
    command.args(settings["args"].as_array().unwrap().iter().filter_map(Value::as_str));
    for (variable, value) in settings["env"].as_object().unwrap() {
        let field = value.as_str().unwrap().strip_prefix("${user_config.").unwrap();
        let field = field.trim_end_matches('}');
        let default = text(&bundle["user_config"][field], "default");
        command.env(variable, fields[field].as_str().unwrap_or(default));
    }
    Server::launch(command, Arc::new(TempDir::new().unwrap())).await
}

#[test]
fn the_manifests_have_the_version_and_the_description_of_the_crate() {
    for manifest in [bundle(), listing()] {
        assert_eq!(manifest["version"], env!("CARGO_PKG_VERSION"));
        assert_eq!(manifest["description"], env!("CARGO_PKG_DESCRIPTION"));
    }
    assert_eq!(listing()["packages"][0]["version"], env!("CARGO_PKG_VERSION"));
}

/// The registry reads that line on PyPI, as proof that the two belong together.
#[test]
fn the_readme_has_the_name_in_the_registry() {
    let line = format!("mcp-name: {} ", text(&listing(), "name"));
    assert!(include_str!("../../README.md").contains(&line));
}

#[test]
fn the_registry_offers_only_variables_that_the_bundle_sets() {
    for name in each(&listing()["packages"][0]["environmentVariables"], "name") {
        assert!(bundle()["server"]["mcp_config"]["env"].get(&name).is_some(), "{name}");
    }
}

#[tokio::test]
async fn a_bundle_with_empty_fields_serves_the_demo() {
    let listed = start_bundle(json!({})).await.ok("dataset_list", json!({})).await;
    assert_eq!(each(&listed["datasets"], "name"), ["catalog", "people"]);
}

#[tokio::test]
async fn a_bundle_serves_an_endpoint_read_only() {
    let store = Script::always(Reply::rows([1])).await;
    let server = start_bundle(json!({ "endpoint": store.url })).await;
    assert_eq!(server.column("SELECT ?x { ?x ?p ?o }").await, ["1"]);
    assert!(server.tools.iter().all(|tool| tool.name != "sparql_update"));
}

#[tokio::test]
async fn a_bundle_gives_its_secret_to_the_configuration() {
    let store = Script::always(Reply::rows([1])).await;
    let folder = TempDir::new().unwrap();
    let path = folder.path().join("config.toml");
    let auth = "auth = { type = 'bearer', token_env = 'STORE_SECRET' }";
    std::fs::write(&path, format!("[datasets.d]\nurl = '{}'\n{auth}", store.url)).unwrap();
    let server = start_bundle(json!({ "config": path, "secret": "hunter2" })).await;
    server.select("SELECT ?x { ?x ?p ?o }").await;
    assert_eq!(store.requests()[0].headers["authorization"], "Bearer hunter2");
}
