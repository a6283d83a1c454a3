//! Servers that a test starts and ends itself.

use std::process::Stdio;

use tempfile::TempDir;
use tokio::process::{Child, Command};

use super::real::Store;

/// A port that was free a moment ago.
pub fn free_port() -> u16 {
    std::net::TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap().port()
}

/// A program that `.ci/stores` installs.
pub fn installed(variable: &str) -> Command {
    let mut command = Command::new(
        std::env::var(variable)
            .unwrap_or_else(|_| panic!("{variable} is not set: run under .ci/stores")),
    );
    command.stdin(Stdio::null()).kill_on_drop(true);
    command
}

pub async fn listening(mut command: Command, port: u16) -> Child {
    let child = command.stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap();
    super::eventually("the server listens", async || {
        tokio::net::TcpStream::connect(("127.0.0.1", port)).await.is_ok()
    })
    .await;
    child
}

/// A Redis that saves nothing.
pub async fn redis(port: u16, folder: &TempDir) -> Child {
    let mut command = installed("SPARQLMUX_REDIS_PROGRAM");
    command.args(["--bind", "127.0.0.1", "--port", &port.to_string(), "--save", ""]);
    command.current_dir(folder);
    listening(command, port).await
}

/// An empty Oxigraph, which ends when this is dropped.
pub struct Oxigraph {
    pub store: Store,
    pub process: Child,
}

impl Oxigraph {
    pub async fn start(name: &str, port: u16) -> Self {
        let mut command = installed("SPARQLMUX_OXIGRAPH_PROGRAM");
        command.args(["serve", "--bind", &format!("127.0.0.1:{port}")]);
        Self {
            process: listening(command, port).await,
            store: Store {
                name: name.into(),
                url: format!("http://127.0.0.1:{port}"),
                is_virtuoso: false,
            },
        }
    }

    /// Named `s0`, `s1` and so on.
    pub async fn several(count: usize) -> Vec<Self> {
        let mut all = Vec::new();
        for number in 0..count {
            all.push(Self::start(&format!("s{number}"), free_port()).await);
        }
        all
    }
}

pub fn signal(process: u32, name: &str) {
    assert!(
        std::process::Command::new("sh")
            .args(["-c", &format!("kill -s {name} {process}")])
            .status()
            .unwrap()
            .success()
    );
}

/// A field of a process's status.
#[cfg(target_os = "linux")]
pub fn megabytes(process: u32, field: &str) -> u64 {
    let status = std::fs::read_to_string(format!("/proc/{process}/status")).unwrap();
    let line = status.lines().find_map(|line| line.strip_prefix(field)).unwrap();
    line.split_whitespace().nth(1).unwrap().parse::<u64>().unwrap() / 1000
}
