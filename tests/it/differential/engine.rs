//! The binary under test.

use std::sync::Arc;

use serde_json::{Value, json};
use spargebra::SparqlParser;
use tempfile::TempDir;

use super::compare;
use crate::harness::{self, Server, rdf};
use crate::judge::{self, Answer, Store};

pub const PROLOGUE: &str =
    "PREFIX : <http://example.org/> PREFIX xsd: <http://www.w3.org/2001/XMLSchema#>\n";

pub struct Engine(Server);

impl Engine {
    /// Loads each store as a dataset, which is known by its place in the list.
    pub async fn start(stores: &[&Store]) -> Self {
        let folder = TempDir::new().unwrap();
        let mut config = "limits = { max_bytes = 50000000, max_rows = 100000 }\n".to_owned();
        for (number, store) in stores.iter().enumerate() {
            config += &format!(
                "[datasets.d{number}]\nkind = 'embedded'\nfiles = ['{number}.trig']\nwritable = \
                 true\ncache_ttl_s = 0\nunion_default_graph = {}\n",
                store.union_default_graph
            );
            let trig = format!("{}{}", rdf::PREFIXES, store.trig());
            std::fs::write(folder.path().join(format!("{number}.trig")), trig).unwrap();
        }
        std::fs::write(folder.path().join("config.toml"), config).unwrap();
        let mut command = match std::env::var("SPARQLMUX_JUDGE_BINARY") {
            Ok(path) => harness::command_at(&path),
            Err(_) => harness::command(),
        };
        command.args(["serve", "--config", "config.toml"]);
        Self(Server::launch(command, Arc::new(folder)).await)
    }

    /// A server that has its datasets under the same names.
    pub fn of(server: Server) -> Self {
        Self(server)
    }

    pub async fn update(&self, dataset: usize, update: &str) -> Value {
        self.call("sparql_update", dataset, "update", update).await
    }

    /// Says how the engine's answer is wrong. `None` if it is right.
    pub async fn difference(&self, dataset: usize, query: &str, answer: &Answer) -> Option<String> {
        compare::difference(&self.call("sparql_query", dataset, "query", query).await, answer)
    }

    /// The same for any text. `None` also if that does not parse, or the judge has no answer.
    pub async fn retry(&self, dataset: usize, store: &Store, query: &str) -> Option<String> {
        let parsed = SparqlParser::new().parse_query(&format!("{PROLOGUE}{query}")).ok()?;
        self.difference(dataset, query, &judge::answer(store, &parsed).ok()?).await
    }

    /// Unlike [`Server::call`], it names the request if the server dies of it.
    async fn call(&self, tool: &str, dataset: usize, argument: &str, text: &str) -> Value {
        let arguments =
            json!({ "dataset": format!("d{dataset}"), argument: format!("{PROLOGUE}{text}") });
        let reply = self.0.client.call_tool(Server::request(tool, &arguments)).await;
        let reply = reply.unwrap_or_else(|cause| panic!("{cause}, after:\n{text}"));
        reply.structured_content.unwrap()
    }
}
