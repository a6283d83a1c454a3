//! The least MCP client that works, so that its own time does not hide the server's.

use std::io::{BufRead, BufReader, Write};
use std::path::Path;
use std::process::{Child, ChildStdin, ChildStdout, Command, Stdio};
use std::time::{Duration, Instant};

use serde_json::{Value, json};

pub struct Client {
    process: Child,
    input: ChildStdin,
    output: BufReader<ChildStdout>,
    last_id: u64,
}

/// sparqlmux on this configuration, whose relative paths start at `folder`.
pub fn sparqlmux(folder: &Path, config: &str) -> Command {
    let mut file = tempfile::Builder::new().suffix(".toml").disable_cleanup(true).tempfile_in(folder).unwrap();
    file.write_all(config.as_bytes()).unwrap();
    let mut command = Command::new(env!("CARGO_BIN_EXE_sparqlmux"));
    command.arg("serve").arg("--config").arg(file.path()).current_dir(folder);
    command
}

impl Client {
    pub fn start(mut command: Command) -> Self {
        let mut process = command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::null()).spawn().unwrap();
        let (input, output) =
            (process.stdin.take().unwrap(), BufReader::with_capacity(1 << 18, process.stdout.take().unwrap()));
        let mut client = Self { process, input, output, last_id: 0 };
        client.request("initialize", &json!({ "protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": { "name": "bench", "version": "0" } }));
        client.input.write_all(b"{\"jsonrpc\":\"2.0\",\"method\":\"notifications/initialized\"}\n").unwrap();
        client
    }

    /// The result, and the time from the request's first byte to the reply's last.
    pub fn request(&mut self, method: &str, parameters: &Value) -> (Value, Duration) {
        self.last_id += 1;
        let request =
            format!("{}\n", json!({ "jsonrpc": "2.0", "id": self.last_id, "method": method, "params": parameters }));
        let started = Instant::now();
        self.input.write_all(request.as_bytes()).unwrap();
        loop {
            let mut line = Vec::new();
            assert!(self.output.read_until(b'\n', &mut line).unwrap() > 0, "the server ended");
            let time = started.elapsed();
            let mut reply: Value = serde_json::from_slice(&line).unwrap_or_default();
            if reply["id"] == self.last_id {
                assert!(reply["error"].is_null() && reply["result"]["isError"] != true, "{reply}");
                return (reply["result"].take(), time);
            }
        }
    }

    /// The structured result of a call that succeeds.
    pub fn call(&mut self, tool: &str, arguments: &Value) -> (Value, Duration) {
        let (mut result, time) = self.request("tools/call", &json!({ "name": tool, "arguments": arguments }));
        (result["structuredContent"].take(), time)
    }

    /// The most memory that the server has held, in MB.
    pub fn peak(&self) -> f64 {
        crate::measure::megabytes(self.process.id(), "VmHWM")
    }
}

impl Drop for Client {
    fn drop(&mut self) {
        let _ = self.process.kill().and_then(|()| self.process.wait());
    }
}
