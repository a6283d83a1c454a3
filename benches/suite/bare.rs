//! What the pipes and the client cost: a loop that answers each request with bytes that it holds
//! ready. It is this very program, started with other arguments.

use std::io::{BufRead, Write};
use std::path::Path;
use std::process::Command;

use rmcp::model::CallToolResult;
use serde::Deserialize;
use serde_json::Value;

use crate::floor::answering;

const FLAG: &str = "--bare";

#[derive(Deserialize)]
struct Message {
    id: Option<u64>,
}

/// A server that answers every request with `result`.
pub fn command(folder: &Path, result: &Value) -> Command {
    answering(FLAG, folder, result)
}

pub fn serve_if_asked() -> bool {
    let arguments: Vec<_> = std::env::args().skip(1).collect();
    let file = match &arguments[..] {
        [flag, file] if flag == FLAG => file,
        _ => return false,
    };
    let result = serde_json::from_slice(&std::fs::read(file).unwrap()).unwrap();
    let result = serde_json::to_string(&CallToolResult::structured(result)).unwrap();
    let mut output = std::io::stdout().lock();
    for line in std::io::stdin().lock().lines() {
        let message: Message = serde_json::from_str(&line.unwrap()).unwrap();
        if let Some(id) = message.id {
            let reply = format!("{{\"jsonrpc\":\"2.0\",\"id\":{id},\"result\":{result}}}\n");
            output.write_all(reply.as_bytes()).unwrap();
        }
    }
    true
}
