//! The official Python and TypeScript clients, whose scripts are in `tests/clients`.

use serde_json::{Value, json};

use crate::harness::http::Site;
use crate::harness::process::installed;
use crate::harness::program;
use crate::rights::{calls, data};

/// Each tool once so that it succeeds, and once so that it fails.
fn plan() -> Value {
    let shapes = "<urn:S> <http://www.w3.org/ns/shacl#targetNode> <urn:a> ; <http://www.w3.org/ns/shacl#class> <urn:C> .";
    let more = [
        ("dataset_list", false, json!({})),
        (
            "validate_shacl",
            false,
            json!({ "data_graph": "<urn:a> <urn:b> 1 .", "shapes_graph": shapes }),
        ),
    ];
    let step = |tool: &str, arguments: Value, fails: bool| json!({ "tool": tool, "arguments": arguments, "fails": fails });
    let mut steps: Vec<_> = calls()
        .into_iter()
        .chain(more)
        .flat_map(|(tool, _, arguments)| {
            [step(tool, arguments, false), step(tool, json!({ "typo": 1 }), true)]
        })
        .collect();
    // Errors and results with fields of their own.
    steps.extend([
        step("endpoint_ping", json!({ "dataset": "down" }), true),
        step("sparql_select", json!({ "query": "SELECT {" }), true),
        step("sparql_select", json!({ "query": "SELECT * { ?s ?p ?o }", "datasets": ["d"] }), false),
        step(
            "sparql_update",
            json!({ "dataset": "d", "update": "INSERT DATA { <urn:x> a <http://example.org/Thing> }" }),
            true,
        ),
    ]);
    for step in steps.iter_mut().filter(|step| {
        step["tool"]
            .as_str()
            .is_some_and(|tool| calls().iter().any(|call| call.0 == tool && call.1))
    }) {
        step["arguments"]["dataset"] = "d".into();
    }
    steps.into()
}

#[tokio::test]
#[ignore = "needs the SDKs"]
async fn the_official_clients_call_every_tool_on_both_transports() {
    let config = "default_dataset = 'd'\n[datasets.d]\nkind = 'embedded'\nfiles = ['d.ttl']\nwritable = true\nvalidate_writes = true\n[datasets.down]\nurl = 'http://127.0.0.1:1/'";
    let site =
        Site::start(config, &[("d.ttl", data("d")), ("plan.json", plan().to_string())]).await;
    for (interpreter, script) in [
        (
            "SPARQLMUX_PYTHON_PROGRAM",
            concat!(env!("CARGO_MANIFEST_DIR"), "/tests/clients/client.py").into(),
        ),
        ("SPARQLMUX_NODE_PROGRAM", std::env::var("SPARQLMUX_NODE_CLIENT").unwrap()),
    ] {
        for (target, mode) in [&program(), &format!("{}/mcp", site.url)]
            .into_iter()
            .flat_map(|target| [(target, "legacy"), (target, "auto")])
        {
            let output = installed(interpreter)
                .args([script.as_str(), target, mode])
                .env("NO_PROXY", "127.0.0.1")
                .current_dir(&site.folder)
                .output()
                .await
                .unwrap();
            let said = String::from_utf8([output.stdout, output.stderr].concat()).unwrap();
            assert!(
                output.status.success()
                    && said.contains("48 calls")
                    && said.contains("2026-07-28") == (mode == "auto"),
                "{script} {target} {mode}: {said}"
            );
        }
    }
}
