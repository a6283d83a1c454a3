//! The binary on stdio, behind a client that reads and writes only when it is told to.

use std::process::Stdio;
use std::time::Duration;

use serde_json::{Value, json};
use tempfile::TempDir;
use tokio::io::{AsyncBufReadExt, AsyncWriteExt, BufReader, Lines};
use tokio::process::{Child, ChildStdin, ChildStdout};
use tokio::time::timeout;

use super::command;

const TIMEOUT: Duration = Duration::from_secs(60);

pub struct Pipes {
    pub process: Child,
    input: Option<ChildStdin>,
    output: Lines<BufReader<ChildStdout>>,
    _folder: TempDir,
}

pub fn request(id: usize, method: &str, parameters: Value) -> Value {
    json!({ "jsonrpc": "2.0", "id": id, "method": method, "params": parameters })
}

/// The parameters of `initialize`, in a revision before 2026.
pub fn hello() -> Value {
    let client = json!({ "name": "test", "version": "0" });
    json!({ "protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": client })
}

impl Pipes {
    /// Starts the server, and initializes it with the id 0.
    pub async fn start(config: &str) -> Self {
        let folder = TempDir::new().unwrap();
        std::fs::write(folder.path().join("config.toml"), config).unwrap();
        let mut process = command()
            .args(["serve", "--config", "config.toml"])
            .current_dir(&folder)
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .spawn()
            .unwrap();
        let input = process.stdin.take();
        let output = BufReader::new(process.stdout.take().unwrap()).lines();
        let mut pipes = Self { process, input, output, _folder: folder };
        pipes.write([request(0, "initialize", hello())]).await;
        pipes.read().await;
        pipes
    }

    pub async fn write(&mut self, messages: impl IntoIterator<Item = Value>) {
        for message in messages {
            assert!(self.offer(&message, TIMEOUT).await, "the server does not read");
        }
    }

    /// Tells whether the server took the whole message in time.
    pub async fn offer(&mut self, message: &Value, patience: Duration) -> bool {
        let line = format!("{message}\n");
        let write = self.input.as_mut().unwrap().write_all(line.as_bytes());
        timeout(patience, write).await.map(Result::unwrap).is_ok()
    }

    /// Writes a last message without its line break, as `printf` would, and hangs up.
    pub async fn end_with(&mut self, message: &Value) {
        self.input.take().unwrap().write_all(message.to_string().as_bytes()).await.unwrap();
    }

    pub fn close_input(&mut self) {
        self.input = None;
    }

    pub async fn read(&mut self) -> Value {
        let line = timeout(TIMEOUT, self.output.next_line()).await.expect("the server replies");
        line.unwrap().expect("the output goes on").parse().unwrap()
    }

    /// The most memory that the process has held, in MB, without the pages of its debug build.
    #[cfg(target_os = "linux")]
    pub fn peak_megabytes(&self) -> u64 {
        let megabytes = |field| super::process::megabytes(self.process.id().unwrap(), field);
        megabytes("VmHWM") - megabytes("RssFile")
    }
}
