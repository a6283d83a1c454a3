//! Does what a page says, from top to bottom and in one folder, as its reader would.

use std::path::Path;
use std::process::Stdio;
use std::sync::Arc;

use serde_json::Value;
use tempfile::TempDir;
use tokio::process::{Child, Command};

use super::page::{Block, LISTENER_PORT, OTHER_STORES, OXIGRAPH, Page, REDIS, ROOT};
use super::shown;
use crate::harness::certificates::Authority;
use crate::harness::process::{Oxigraph, free_port, installed, listening, redis};
use crate::harness::script::{Reply, Script};
use crate::harness::{Server, command, command_at, program};

/// The variables that one example exports, for those after it.
const EXPORTS: &str = ".exports";
/// What runs the [`BUILD_COMMANDS`].
const SCRIPTS: [&str; 3] = [".ci/run", ".ci/packages", ".github/workflows/release.yml"];
/// Commands that build, install or test sparqlmux. They take too long to run here.
const BUILD_COMMANDS: [&str; 7] =
    ["cargo ", "maturin ", "pip ", "uvx ", "docker ", ".ci/", "packaging/"];

pub async fn through(mut page: Page) {
    let folder = Arc::new(checkout());
    let port = free_port();
    page.text = page.text.replace(LISTENER_PORT, &port.to_string());

    let mut servers = Vec::new();
    if page.has_example_with(OXIGRAPH) {
        let port = free_port();
        servers.push(Oxigraph::start("d", port).await.process);
        page.text = page.text.replace(OXIGRAPH, &format!("127.0.0.1:{port}"));
    }
    if page.has_example_with(REDIS) {
        let port = free_port();
        servers.push(redis(port, &folder).await);
        page.text = page.text.replace(REDIS, &format!("127.0.0.1:{port}"));
    }
    let other_store = Script::always(Reply::rows([1])).await;
    for address in OTHER_STORES {
        page.text = page.text.replace(address, &other_store.url);
    }
    assert!(!page.has_example_with("localhost:"), "{} names an unknown server", page.name);

    let mut walk = Walk { page: &page.name, folder, port, listener: None };
    for block in page.blocks() {
        walk.follow(&block).await;
    }
}

/// A folder with the files of the repository that examples name, and a certificate.
fn checkout() -> TempDir {
    let folder = TempDir::new().unwrap();
    let mut copy = std::process::Command::new("cp");
    copy.args(["-R", "config.toml", "demo", "rules"]).arg(folder.path()).current_dir(ROOT);
    assert!(copy.status().unwrap().success());
    std::fs::write(folder.path().join(EXPORTS), "").unwrap();
    Authority::new().issue().write_to(&folder);
    folder
}

struct Walk<'a> {
    page: &'a str,
    folder: Arc<TempDir>,
    port: u16,
    /// The server that the page has last started on `port`.
    listener: Option<Child>,
}

impl Walk<'_> {
    async fn follow(&mut self, block: &Block<'_>) {
        let text = block.text;
        if let Some(name) = block.file_name() {
            let path = self.folder.path().join(name);
            std::fs::create_dir_all(path.parent().unwrap()).unwrap();
            std::fs::write(path, text).unwrap();
        }
        match (block.language, block.file_name()) {
            ("sh", _) if BUILD_COMMANDS.iter().any(|start| text.starts_with(start)) => {
                self.follow_build_commands(text).await;
            }
            ("sh", _) if text.contains(" --http ") => self.listen(text).await,
            ("sh", _) if text.contains(" mcp add ") => {
                let words: Vec<_> = text.split_once(" -- ").unwrap().1.split_whitespace().collect();
                self.connect(&serde_json::json!({ "command": words[0], "args": words[1..] })).await;
            }
            ("sh", _) => self.run(self.shell(text)).await,
            ("console", _) => self.compare(block).await,
            ("toml", Some(name)) => self.accept(name, text).await,
            ("json", _) => {
                let settings: Value = text.parse().unwrap();
                let servers = settings.get("mcpServers").unwrap_or(&settings["servers"]);
                self.connect(&servers["sparql"]).await;
            }
            ("python", _) => {
                let python = "\"$PYTHON\" example.py";
                std::fs::write(self.folder.path().join("example.py"), text).unwrap();
                let mut shell = self.shell(python);
                shell.env("PYTHON", installed("SPARQLMUX_PYTHON_PROGRAM").as_std().get_program());
                self.run(shell).await;
            }
            ("nginx", _) => self.proxy(text).await,
            (_, Some(_)) => {}
            ("" | "text" | "rust", None) => {
                let is_command = ["$ ", "sparqlmux ", "curl "].map(|start| text.starts_with(start));
                assert!(!is_command.contains(&true), "{}: nothing runs {text}", self.page);
            }
            (_, None) => panic!("{}: this names no file: {text}", self.page),
        }
    }

    /// A shell that has this build of sparqlmux on its path.
    fn shell(&self, script: &str) -> Command {
        let programs = Path::new(&program()).with_file_name("");
        let mut shell = command_at("sh");
        let script = format!("set -e; . ./{EXPORTS}\n{script}\nexport -p > {EXPORTS}");
        shell.args(["-c", &script]).current_dir(self.folder.path()).stdin(Stdio::null());
        shell.env("PATH", format!("{}:{}", programs.display(), env!("PATH")));
        shell.env("XDG_CACHE_HOME", env!("CARGO_TARGET_TMPDIR")).env("NO_PROXY", "127.0.0.1");
        shell
    }

    async fn run(&self, mut shell: Command) {
        let (succeeded, printed) = outcome(&mut shell).await;
        let script = shell.as_std().get_args().last().unwrap().display();
        assert!(succeeded, "{}: {script}\nfailed with\n{printed}", self.page);
        assert!(!printed.contains("\"diagnosis\""), "{}: {script}\nfinds nothing", self.page);
    }

    async fn compare(&self, block: &Block<'_>) {
        for (command, shown) in block.commands() {
            if shown.trim().is_empty() {
                self.run(self.shell(&command)).await;
                continue;
            }
            let (_, printed) = outcome(&mut self.shell(&command)).await;
            assert!(shown::agrees(&shown, &printed), "{}: {command}printed\n{printed}", self.page);
        }
    }

    /// Starts sparqlmux on a configuration, with a value for each secret that it names.
    async fn accept(&self, name: &str, configuration: &str) {
        let mut shell = self.shell(&format!("sparqlmux call dataset_list --config {name}; exit"));
        for rest in configuration.split("_env = \"").skip(1) {
            let variable = rest.split('"').next().unwrap();
            shell.env(variable, variable);
        }
        self.run(shell).await;
    }

    /// Runs a script whose last line starts a server, which takes the place of the one before.
    async fn listen(&mut self, script: &str) {
        if let Some(mut listener) = self.listener.take() {
            listener.kill().await.unwrap();
        }
        let (before, server) = script.split_at(script.rfind("sparqlmux serve").unwrap());
        self.run(self.shell(before)).await;
        self.listener = Some(listening(self.shell(&format!("exec {server}")), self.port).await);
    }

    /// Starts the server in a client's settings, and asks it a question.
    async fn connect(&self, entry: &Value) {
        assert_eq!(entry["command"], "sparqlmux");
        let mut command = command();
        for word in entry["args"].as_array().into_iter().flatten() {
            command.arg(word.as_str().unwrap().replace("/path/to/", ""));
        }
        for (name, value) in entry["env"].as_object().into_iter().flatten() {
            command.env(name, value.as_str().unwrap());
        }
        let server = Server::launch(command, self.folder.clone()).await;
        server.select("SELECT ?x { ?x ?p ?o } LIMIT 1").await;
    }

    /// Puts nginx with this `location` in front of the page's server.
    async fn proxy(&self, location: &str) {
        let port = free_port();
        let temporary = ["client_body", "proxy", "fastcgi", "uwsgi", "scgi"]
            .map(|kind| format!("{kind}_temp_path {kind};"))
            .concat();
        let settings = format!(
            "daemon off; master_process off; pid nginx.pid; events {{}}
             http {{ access_log off; {temporary} server {{ listen 127.0.0.1:{port}; {location} }} }}"
        );
        std::fs::write(self.folder.path().join("nginx.conf"), settings).unwrap();
        let mut nginx = installed("SPARQLMUX_NGINX_PROGRAM");
        nginx.args(["-e", "stderr", "-c", "nginx.conf", "-p"]).arg(self.folder.path());
        let _nginx = listening(nginx, port).await;
        self.run(self.shell(&format!("curl --fail --silent http://127.0.0.1:{port}/"))).await;
    }

    /// Checks that each command is a script of the repository, or is run by one.
    /// The exception is `cargo run`, for which this build stands in.
    async fn follow_build_commands(&self, commands: &str) {
        let read = |name| std::fs::read_to_string(Path::new(ROOT).join(name)).unwrap();
        let scripts = SCRIPTS.map(read).concat();
        for line in commands.lines() {
            if let Some(arguments) = line.strip_prefix("cargo run --locked -- ") {
                self.run(self.shell(&format!("sparqlmux {arguments}"))).await;
                continue;
            }
            let command = line.split(" #").next().unwrap().trim();
            let is_script = Path::new(ROOT).join(command).is_file();
            assert!(
                is_script || scripts.contains(command),
                "{}: nothing runs {command}",
                self.page
            );
        }
    }
}

/// Whether a command succeeded, and all that it printed.
async fn outcome(command: &mut Command) -> (bool, String) {
    let output = command.output().await.unwrap();
    (output.status.success(), String::from_utf8([output.stdout, output.stderr].concat()).unwrap())
}
