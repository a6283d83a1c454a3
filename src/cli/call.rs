//! `sparqlmux call`

use std::io::IsTerminal;
use std::path::Path;

use serde_json::Map;

use super::{Failure, print};
use crate::config::read_text;
use crate::progress::Progress;
use crate::router::Router;

/// Tells whether the tool succeeded.
pub async fn run(router: &Router, tool: &str, pairs: &[String]) -> Result<bool, Failure> {
    let registry = router.registry();
    if !registry.knows(tool) {
        let names: Vec<_> = registry.tools_for(&registry.local).map(|tool| tool.name).collect();
        return Err(Failure::Usage(format!(
            "there is no tool `{tool}`; the tools are: {}",
            names.join(", ")
        )));
    }
    let mut arguments = Map::new();
    for pair in pairs {
        let (key, value) = pair.split_once('=').ok_or_else(|| {
            Failure::Usage(format!("write each argument as KEY=VALUE, not `{pair}`"))
        })?;
        // Turtle starts with an `@` too.
        let file = value
            .strip_prefix('@')
            .filter(|rest| !rest.starts_with("prefix ") && !rest.starts_with("base "));
        let value = file
            .map_or_else(|| Ok(value.to_owned()), |file| read_text(Path::new(file)))
            .map_err(|cause| Failure::Usage(cause.0))?;
        arguments.insert(key.to_owned(), value.into());
    }
    let reply = router.call(&registry.local, tool, arguments, Progress::default()).await;
    print(&if std::io::stdout().is_terminal() {
        format!("{:#}", reply.value)
    } else {
        reply.text
    })?;
    Ok(!reply.is_error)
}
