//! The binary over HTTP, behind a client that shows what is on the wire.

use std::process::Stdio;
use std::sync::Arc;

use parking_lot::Mutex;
use reqwest::{RequestBuilder, Response};
use serde_json::{Value, json};
use tempfile::TempDir;
use tokio::io::{AsyncBufReadExt, BufReader};
use tokio::process::Child;

use super::{command, each, eventually};

/// Each has a token, `secret-of-NAME`, in the variable `TOKEN_NAME`.
const PRINCIPALS: [&str; 5] = ["admin", "bot", "reader", "writer", "nobody"];

pub struct Site {
    pub url: String,
    pub folder: TempDir,
    pub process: Child,
    pub client: reqwest::Client,
    log: Arc<Mutex<String>>,
}

/// A principal's table. `rights` continue it.
pub fn principal(name: &str, rights: &str) -> String {
    format!("[principals.{name}]\ntoken_env = 'TOKEN_{}'\n{rights}\n", name.to_uppercase())
}

impl Site {
    pub async fn start(config: &str, files: &[(&str, String)]) -> Self {
        Self::serve(&["--config", "config.toml"], config, files).await
    }

    /// The built-in datasets, which a server has without a configuration.
    pub async fn demo() -> Self {
        Self::serve(&[], "", &[]).await
    }

    async fn serve(options: &[&str], config: &str, files: &[(&str, String)]) -> Self {
        let folder = TempDir::new().unwrap();
        for (name, content) in files.iter().chain([&("config.toml", config.to_owned())]) {
            std::fs::write(folder.path().join(name), content).unwrap();
        }
        let mut command = command();
        command
            .envs(PRINCIPALS.map(|name| {
                (format!("TOKEN_{}", name.to_uppercase()), format!("secret-of-{name}"))
            }))
            .env("RUST_LOG", "sparqlmux=trace");
        let mut process = command
            .args(["serve", "--http", "0"])
            .args(options)
            .current_dir(&folder)
            .stderr(Stdio::piped())
            .spawn()
            .unwrap();
        let (mut lines, log) = (
            BufReader::new(process.stderr.take().unwrap()).lines(),
            Arc::new(Mutex::new(String::new())),
        );
        let written = log.clone();
        tokio::spawn(async move {
            while let Ok(Some(line)) = lines.next_line().await {
                *written.lock() += &format!("{line}\n");
            }
        });
        eventually("the server listened or gave up", async || {
            log.lock().contains("/mcp") || process.try_wait().unwrap().is_some()
        })
        .await;
        let url = log
            .lock()
            .split_once("listening on ")
            .and_then(|(_, rest)| rest.split("/mcp").next())
            .map(str::to_owned);
        let client = reqwest::Client::builder()
            .no_proxy()
            .pool_idle_timeout(std::time::Duration::from_secs(10))
            .build()
            .unwrap();
        Self { url: url.unwrap_or_else(|| panic!("{}", log.lock())), folder, process, client, log }
    }

    pub fn log(&self) -> String {
        self.log.lock().clone()
    }

    pub fn signal(&self, name: &str) {
        super::process::signal(self.process.id().unwrap(), name);
    }

    /// Tells whether the server took the new configuration.
    pub async fn reload(&self, config: &str) -> bool {
        let seen = self.log().len();
        std::fs::write(self.folder.path().join("config.toml"), config).unwrap();
        self.signal("HUP");
        eventually("the server read its configuration", async || {
            self.log()[seen..].contains("its configuration")
        })
        .await;
        self.log()[seen..].contains("has reloaded")
    }

    /// A request without a token.
    pub fn post(&self, method: &str, parameters: Value) -> RequestBuilder {
        let body = json!({ "jsonrpc": "2.0", "id": 1, "method": method, "params": parameters });
        let request = self
            .client
            .post(format!("{}/mcp", self.url))
            .header("Accept", "application/json, text/event-stream");
        request.header("Content-Type", "application/json").body(body.to_string())
    }

    /// The whole JSON-RPC reply.
    pub async fn rpc(&self, who: &str, method: &str, parameters: Value) -> Value {
        let response = self
            .post(method, parameters)
            .bearer_auth(format!("secret-of-{who}"))
            .send()
            .await
            .unwrap();
        serde_json::from_str(&response.error_for_status().unwrap().text().await.unwrap()).unwrap()
    }

    /// The names of the tools that are listed for `who`.
    pub async fn tool_names(&self, who: &str) -> Vec<String> {
        each(&self.rpc(who, "tools/list", json!({})).await["result"]["tools"], "name")
    }

    pub async fn call(&self, who: &str, tool: &str, arguments: Value) -> Value {
        self.rpc(who, "tools/call", json!({ "name": tool, "arguments": arguments })).await["result"]
            ["structuredContent"]
            .take()
    }

    pub async fn get(&self, who: &str, path: &str) -> Response {
        self.client
            .get(format!("{}{path}", self.url))
            .bearer_auth(format!("secret-of-{who}"))
            .send()
            .await
            .unwrap()
    }
}
