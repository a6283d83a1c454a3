//! The binary, behind an MCP client that holds every result to the contract.

use std::collections::HashMap;
use std::path::PathBuf;
use std::sync::Arc;

use rmcp::model::{CallToolRequestParams, Tool};
use rmcp::service::RunningService;
use rmcp::transport::TokioChildProcess;
use rmcp::{RoleClient, ServiceExt};
use serde_json::{Value, json};
use tempfile::TempDir;
use tokio::process::Command;

pub struct Server {
    pub client: RunningService<RoleClient, ()>,
    pub tools: Vec<Tool>,
    pub pid: u32,
    pub folder: Arc<TempDir>,
    validators: HashMap<String, jsonschema::Validator>,
}

/// The binary under test: this build's, or an installed one that `SPARQLMUX_PROGRAM` names.
pub fn program() -> String {
    std::env::var("SPARQLMUX_PROGRAM").unwrap_or(env!("CARGO_BIN_EXE_sparqlmux").into())
}

/// The binary, with none of the variables that configure it.
pub fn command() -> Command {
    command_at(&program())
}

/// The same for another build.
pub fn command_at(path: &str) -> Command {
    let mut command = Command::new(path);
    for (name, _) in std::env::vars().filter(|(name, _)| name.starts_with("SPARQL")) {
        command.env_remove(name);
    }
    command.env("RUST_LOG", "off").env("STORE_SECRET", "writer-secret").kill_on_drop(true);
    command
}

/// Runs `check` on a configuration in `folder`, from another working directory. Gives whether it
/// passed, and all that it printed.
pub async fn check_in(
    folder: &TempDir,
    config: &str,
    variables: &[(&str, &str)],
) -> (bool, String) {
    let path = folder.path().join("config.toml");
    std::fs::write(&path, config).unwrap();
    let mut command = command();
    command.args(["check", "--config"]).arg(path).envs(variables.iter().copied());
    let output = command.output().await.unwrap();
    (output.status.success(), String::from_utf8([output.stdout, output.stderr].concat()).unwrap())
}

impl Server {
    pub async fn demo() -> Self {
        Self::launch(command(), Arc::new(TempDir::new().unwrap())).await
    }

    pub async fn start(config: &str) -> Self {
        Self::with_files::<&str>(config, &[]).await
    }

    /// One embedded dataset, `d`, that holds this TriG. `settings` continue its table.
    pub async fn embedded(data: &str, settings: &str) -> Self {
        let config = format!("[datasets.d]\nkind = 'embedded'\nfiles = ['d.trig']\n{settings}");
        Self::with_files(&config, &[("d.trig", format!("{}{data}", super::rdf::PREFIXES))]).await
    }

    pub async fn with_files<T: AsRef<[u8]>>(config: &str, files: &[(&str, T)]) -> Self {
        let folder = TempDir::new().unwrap();
        std::fs::write(folder.path().join("config.toml"), config).unwrap();
        for (name, content) in files {
            let path = folder.path().join(name);
            std::fs::create_dir_all(path.parent().unwrap()).unwrap();
            std::fs::write(path, content).unwrap();
        }
        Self::open(Arc::new(folder)).await
    }

    /// Starts on the `config.toml` in `folder`.
    pub async fn open(folder: Arc<TempDir>) -> Self {
        let mut command = command();
        command.args(["serve", "--config", "config.toml"]);
        Self::launch(command, folder).await
    }

    pub async fn launch(mut command: Command, folder: Arc<TempDir>) -> Self {
        command.current_dir(folder.path());
        let process = TokioChildProcess::new(command).unwrap();
        let pid = process.id().unwrap();
        let client = ().serve(process).await.expect("the server starts");
        let tools = client.list_all_tools().await.unwrap();
        let validator =
            |tool: &Tool| jsonschema::validator_for(&json!(tool.output_schema)).unwrap();
        let validators =
            tools.iter().map(|tool| (tool.name.to_string(), validator(tool))).collect();
        Self { client, tools, pid, folder, validators }
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.folder.path().join(name)
    }

    pub fn signal(&self, name: &str) {
        super::process::signal(self.pid, name);
    }

    pub fn request(tool: &str, arguments: &Value) -> CallToolRequestParams {
        CallToolRequestParams::new(tool.to_owned())
            .with_arguments(arguments.as_object().unwrap().clone())
    }

    /// The result, whether it is a success or not.
    pub async fn call(&self, tool: &str, arguments: Value) -> Value {
        let reply = self
            .client
            .call_tool(Self::request(tool, &arguments))
            .await
            .expect("the server replies");
        let result = reply.structured_content.unwrap();
        let text = &reply.content[0].as_text().unwrap().text;
        assert_eq!(*text, result.to_string());
        assert_eq!(reply.is_error, Some(result["success"] == false));
        if let Some(fault) =
            self.validators.get(tool).and_then(|validator| validator.iter_errors(&result).next())
        {
            panic!("{tool} broke its output schema: {fault}");
        }
        if result["success"] == false {
            assert!(
                !super::text(&result, "hint").is_empty() && result["retryable"].is_boolean(),
                "{result}"
            );
        }
        result
    }

    pub async fn ok(&self, tool: &str, arguments: Value) -> Value {
        let result = self.call(tool, arguments.clone()).await;
        assert_eq!(result["success"], true, "{tool} {:.600} gave {result}", arguments.to_string());
        result
    }

    pub async fn fails(&self, code: &str, tool: &str, arguments: Value) -> Value {
        let result = self.call(tool, arguments.clone()).await;
        assert_eq!(
            result["code"],
            code,
            "{tool} {:.600} gave {:.900}",
            arguments.to_string(),
            result.to_string()
        );
        result
    }

    pub async fn select(&self, query: &str) -> Value {
        self.ok("sparql_select", json!({ "query": query })).await
    }

    pub async fn update(&self, update: &str) -> Value {
        self.ok(
            "sparql_update",
            json!({ "update": format!("PREFIX : <http://example.org/> {update}") }),
        )
        .await
    }

    /// A whole graph, through graph_get.
    pub async fn graph(&self, dataset: &str, graph: &str) -> oxrdf::Graph {
        let result = self
            .ok("graph_get", json!({ "dataset": dataset, "graph_uri": graph, "limit": 5000 }))
            .await;
        assert_eq!(result["has_more"], false);
        super::rdf::turtle(super::text(&result, "content"))
    }

    /// The first column of the answer.
    pub async fn column(&self, query: &str) -> Vec<String> {
        let result = self.select(query).await;
        super::each(&result["rows"], result["columns"][0].as_str().unwrap())
    }

    /// Follows `next_offset` to the end, and gives the pages.
    pub async fn pages(&self, tool: &str, arguments: Value) -> Vec<Value> {
        let pages = self.try_pages(tool, arguments.clone()).await;
        pages.unwrap_or_else(|error| panic!("{tool} {arguments} gave {error}"))
    }

    /// All the pages, or the first error.
    pub async fn try_pages(&self, tool: &str, mut arguments: Value) -> Result<Vec<Value>, Value> {
        let mut pages = Vec::new();
        loop {
            let page = self.call(tool, arguments.clone()).await;
            if page["success"] != true {
                return Err(page);
            }
            let next = page["next_offset"].as_u64();
            assert_eq!(page["has_more"], next.is_some());
            pages.push(page);
            let Some(next) = next else { return Ok(pages) };
            assert!(next > arguments["offset"].as_u64().unwrap_or(0), "paging does not advance");
            arguments["offset"] = next.into();
        }
    }

    /// Runs `sparqlmux check` on its configuration file, as that is now.
    pub async fn check(&self) -> std::process::Output {
        let config = self.path("config.toml");
        super::command().args(["check", "--config"]).arg(config).output().await.unwrap()
    }

    pub async fn health(&self, dataset: &str) -> String {
        let list = self.ok("dataset_list", json!({})).await;
        let entry =
            list["datasets"].as_array().unwrap().iter().find(|entry| entry["name"] == dataset);
        super::text(entry.unwrap(), "health").to_owned()
    }

    /// The most memory that the process has held, in MB.
    #[cfg(target_os = "linux")]
    pub fn peak_megabytes(&self) -> u64 {
        super::process::megabytes(self.pid, "VmHWM")
    }
}
