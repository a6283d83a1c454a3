//! `sparqlmux call`

use std::io::IsTerminal;
use std::path::Path;
use std::process::ExitCode;

use serde_json::{Map, Value};

use super::failure::Failure;
use super::output::print_line;
use crate::config::read_text;
use crate::progress::Progress;
use crate::router::Router;

/// Calls a tool and prints its result. The exit code tells whether the tool succeeded.
pub async fn run(router: &Router, tool: &str, pairs: &[String]) -> Result<ExitCode, Failure> {
    let registry = router.registry();
    if !registry.knows(tool) {
        let names: Vec<_> = registry.tools_for(&registry.local).map(|tool| tool.name()).collect();
        let message = format!("there is no tool `{tool}`; the tools are: {}", names.join(", "));
        return Err(Failure::Usage(message));
    }
    let arguments = parse_arguments(pairs)?;
    let reply = router.call(&registry.local, tool, arguments, Progress::default()).await;
    if std::io::stdout().is_terminal() {
        print_line(&format!("{:#}", reply.value()))?;
    } else {
        print_line(&reply.text)?;
    }
    Ok(if reply.is_error() { ExitCode::FAILURE } else { ExitCode::SUCCESS })
}

fn parse_arguments(pairs: &[String]) -> Result<Map<String, Value>, Failure> {
    let mut arguments = Map::new();
    for pair in pairs {
        let Some((key, value)) = pair.split_once('=') else {
            return Err(Failure::Usage(format!("write each argument as KEY=VALUE, not `{pair}`")));
        };
        arguments.insert(key.to_owned(), read_value(value)?.into());
    }
    Ok(arguments)
}

/// The value itself, or the file's text if it is `@FILE`.
pub fn read_value(value: &str) -> Result<String, Failure> {
    let is_turtle = value.starts_with("@prefix ") || value.starts_with("@base ");
    if !is_turtle && let Some(path) = value.strip_prefix('@') {
        return read_text(Path::new(path)).map_err(|cause| Failure::Usage(cause.0));
    }
    Ok(value.to_owned())
}
