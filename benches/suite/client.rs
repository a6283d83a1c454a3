//! The least MCP clients that work, so that their own time does not hide the server's.

use std::io::{BufRead, BufReader, Write};
use std::net::{TcpListener, TcpStream};
use std::path::Path;
use std::process::{Child, ChildStdin, ChildStdout, Command, Stdio};
use std::time::{Duration, Instant};

use serde_json::{Value, json};

use crate::http::Connection;

const REVISION: &str = "2025-06-18";

/// sparqlmux on this configuration, whose relative paths start at `folder`.
pub fn sparqlmux(folder: &Path, config: &str) -> Command {
    let mut file =
        tempfile::Builder::new().suffix(".toml").disable_cleanup(true).tempfile_in(folder).unwrap();
    file.write_all(config.as_bytes()).unwrap();
    serving(folder, file.path())
}

/// The same, on a configuration that is in a file already.
pub fn serving(folder: &Path, config: &Path) -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_sparqlmux"));
    command.arg("serve").arg("--config").arg(config).current_dir(folder);
    command
}

/// A child that ends with its owner.
pub struct Process(pub Child);

impl Drop for Process {
    fn drop(&mut self) {
        let _ = self.0.kill().and_then(|()| self.0.wait());
    }
}

/// A server on standard input and output.
pub struct Client {
    process: Process,
    input: ChildStdin,
    output: BufReader<ChildStdout>,
    last_id: u64,
}

impl Client {
    pub fn start(mut command: Command) -> Self {
        let mut process = command
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(Stdio::null())
            .spawn()
            .unwrap();
        let input = process.stdin.take().unwrap();
        let output = BufReader::with_capacity(1 << 18, process.stdout.take().unwrap());
        let mut client = Self { process: Process(process), input, output, last_id: 0 };
        let name = json!({ "name": "bench", "version": "0" });
        client.request(
            "initialize",
            &json!({ "protocolVersion": REVISION, "capabilities": {}, "clientInfo": name }),
        );
        client
            .input
            .write_all(b"{\"jsonrpc\":\"2.0\",\"method\":\"notifications/initialized\"}\n")
            .unwrap();
        client
    }

    /// The result, and the time from the request's first byte to the reply's last.
    pub fn request(&mut self, method: &str, parameters: &Value) -> (Value, Duration) {
        let (reply, time) = self.exchange(method, parameters);
        (result(reply), time)
    }

    fn exchange(&mut self, method: &str, parameters: &Value) -> (Value, Duration) {
        self.last_id += 1;
        let request = message(self.last_id, method, parameters);
        let started = Instant::now();
        self.input.write_all(request.as_bytes()).unwrap();
        loop {
            let mut line = Vec::new();
            assert!(self.output.read_until(b'\n', &mut line).unwrap() > 0, "the server ended");
            let time = started.elapsed();
            let reply: Value = serde_json::from_slice(&line).unwrap_or_default();
            if reply["id"] == self.last_id {
                return (reply, time);
            }
        }
    }

    /// The structured result of a call that succeeds.
    pub fn call(&mut self, tool: &str, arguments: &Value) -> (Value, Duration) {
        let (mut result, time) =
            self.request("tools/call", &json!({ "name": tool, "arguments": arguments }));
        (result["structuredContent"].take(), time)
    }

    /// The structured result of a call, or the code of its error.
    pub fn try_call(&mut self, tool: &str, arguments: &Value) -> Result<(Value, Duration), String> {
        let (reply, time) =
            self.exchange("tools/call", &json!({ "name": tool, "arguments": arguments }));
        if let Some(code) = reply["result"]["structuredContent"]["code"].as_str() {
            return Err(code.to_owned());
        }
        Ok((result(reply)["structuredContent"].take(), time))
    }

    /// Sends a call, and does not wait for its reply.
    pub fn begin(&mut self, tool: &str, arguments: &Value) {
        self.last_id += 1;
        let call = json!({ "name": tool, "arguments": arguments });
        self.input.write_all(message(self.last_id, "tools/call", &call).as_bytes()).unwrap();
    }

    /// Cancels the last call.
    pub fn cancel(&mut self) {
        let method = "notifications/cancelled";
        let parameters = json!({ "requestId": self.last_id });
        let notification = json!({ "jsonrpc": "2.0", "method": method, "params": parameters });
        self.input.write_all(format!("{notification}\n").as_bytes()).unwrap();
    }

    /// The id of the server's process.
    pub fn id(&self) -> u32 {
        self.process.0.id()
    }

    /// The most memory that the server has held, in MB.
    pub fn peak(&self) -> f64 {
        crate::measure::megabytes(self.process.0.id(), "VmHWM")
    }
}

/// A server on a free loopback port.
pub struct Listener {
    process: Process,
    pub address: String,
}

impl Listener {
    /// `flag` is the one by which the command takes its address.
    pub fn start(mut command: Command, flag: &str) -> Self {
        let address = TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap().to_string();
        let mut process =
            Process(command.args([flag, &address]).stderr(Stdio::null()).spawn().unwrap());
        while TcpStream::connect(&address).is_err() {
            assert!(process.0.try_wait().unwrap().is_none(), "{command:?} ended");
            std::thread::sleep(Duration::from_millis(10));
        }
        Self { process, address }
    }

    /// A field of the server's status in `/proc`, in MB.
    pub fn megabytes(&self, field: &str) -> f64 {
        crate::measure::megabytes(self.process.0.id(), field)
    }

    pub fn connect(&self) -> HttpClient {
        HttpClient(Connection::open(&self.address))
    }
}

pub struct HttpClient(Connection);

impl HttpClient {
    /// The structured result of a call that succeeds.
    pub fn call(&mut self, tool: &str, arguments: &Value) -> (Value, Duration) {
        let (reply, time) = self.send(tool, arguments);
        (result(serde_json::from_slice(&reply).unwrap())["structuredContent"].take(), time)
    }

    /// The reply as it came.
    pub fn send(&mut self, tool: &str, arguments: &Value) -> (Vec<u8>, Duration) {
        let revision = format!("MCP-Protocol-Version: {REVISION}");
        let headers = [
            "Content-Type: application/json",
            "Accept: application/json, text/event-stream",
            &revision,
        ];
        let request = message(1, "tools/call", &json!({ "name": tool, "arguments": arguments }));
        self.0.post("/mcp", &headers, request.as_bytes())
    }
}

fn message(id: u64, method: &str, parameters: &Value) -> String {
    format!("{}\n", json!({ "jsonrpc": "2.0", "id": id, "method": method, "params": parameters }))
}

fn result(mut reply: Value) -> Value {
    assert!(reply["error"].is_null() && reply["result"]["isError"] != true, "{reply}");
    reply["result"].take()
}
