//! The other MCP servers for SPARQL.

use std::process::Command;
use std::time::Duration;

use serde::Deserialize;
use serde_json::{Value, json};

use crate::client::Client;
use crate::store;

/// `{endpoint}` and `{query}` stand for the store's query URL and the query.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Peer {
    pub name: String,
    command: Vec<String>,
    tool: String,
    arguments: Value,
}

/// The two that `.ci/stores` installs, and any in `SPARQLMUX_MORE_PEERS`, which has the same form.
pub fn all() -> Vec<Peer> {
    let folder = store::path("SPARQLMUX_PEERS");
    let installed = json!([
        {
            "name": "mcp-server-sparql",
            "command": [folder.join("mcp-server-sparql"), "--endpoint", "{endpoint}"],
            "tool": "query",
            "arguments": { "query_string": "{query}" },
        },
        {
            "name": "mcp-sparql",
            "command": [folder.join("mcp-sparql")],
            "tool": "sparql_query",
            "arguments": { "params": { "endpoint": "{endpoint}", "query": "{query}" } },
        },
    ]);
    let more = std::env::var("SPARQLMUX_MORE_PEERS").unwrap_or_else(|_| "[]".into());
    [serde_json::from_value::<Vec<_>>(installed), serde_json::from_str(&more)]
        .into_iter()
        .flat_map(Result::unwrap)
        .collect()
}

impl Peer {
    pub fn start(&self, endpoint: &str) -> Client {
        let mut command = Command::new(&self.command[0]);
        command.args(self.command[1..].iter().map(|word| word.replace("{endpoint}", endpoint)));
        command.env("no_proxy", "127.0.0.1");
        Client::start(command)
    }

    /// Some report a failure as an ordinary result, so the answer has to hold `expected`.
    pub fn ask(
        &self,
        client: &mut Client,
        endpoint: &str,
        query: &str,
        expected: &str,
    ) -> Duration {
        let query = json!(query).to_string();
        let arguments = self
            .arguments
            .to_string()
            .replace("{endpoint}", endpoint)
            .replace("\"{query}\"", &query);
        let arguments: Value = serde_json::from_str(&arguments).unwrap();
        let (result, time) =
            client.request("tools/call", &json!({ "name": self.tool, "arguments": arguments }));
        assert!(
            result.to_string().contains(expected),
            "{} did not give {expected}: {result:.500}",
            self.name
        );
        time
    }
}
