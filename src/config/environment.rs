//! The dataset that the `SPARQL_*` variables define.

use serde_json::{Value, json};

use super::error::ConfigError;

/// The keys of that dataset. `None` if the variables give no URL.
pub fn dataset_keys() -> Result<Option<Value>, ConfigError> {
    refuse_unexpanded_references()?;
    let query_url = url("SPARQL_QUERY_URL", "query");
    let update_url = url("SPARQL_UPDATE_URL", "update");
    let graph_store_url = url("SPARQL_GRAPH_STORE_URL", "data");
    let Some(query_url) = query_url else {
        if update_url.is_none() && graph_store_url.is_none() {
            return Ok(None);
        }
        let message =
            "set SPARQL_ENDPOINT or SPARQL_QUERY_URL too: a dataset needs a URL for queries";
        return Err(ConfigError(message.into()));
    };

    let mut keys = json!({ "writable": true, "query_url": query_url });
    if let Some(url) = update_url {
        keys["update_url"] = url.into();
    }
    if let Some(url) = graph_store_url {
        keys["graph_store_url"] = url.into();
    }
    if let Some(username) = variable("SPARQL_USERNAME") {
        keys["auth"] = json!({ "type": "basic", "username": username });
        if variable("SPARQL_PASSWORD").is_some() {
            keys["auth"]["password_env"] = "SPARQL_PASSWORD".into();
        }
    }
    Ok(Some(keys))
}

/// An MCP client leaves a `${NAME}` in place when the variable that it names is not set.
fn refuse_unexpanded_references() -> Result<(), ConfigError> {
    let names = [
        "SPARQL_ENDPOINT",
        "SPARQL_QUERY_URL",
        "SPARQL_UPDATE_URL",
        "SPARQL_GRAPH_STORE_URL",
        "SPARQL_USERNAME",
    ];
    for name in names {
        if let Some(value) = variable(name)
            && value.starts_with("${")
            && value.ends_with('}')
        {
            return Err(ConfigError(format!(
                "{name} is `{value}`, a reference to a variable that was not expanded. Set that \
                 variable where sparqlmux is started, or write the value itself"
            )));
        }
    }
    Ok(())
}

/// The URL in the variable `name` or, without it, `path` under `SPARQL_ENDPOINT`.
fn url(name: &str, path: &str) -> Option<String> {
    if let Some(url) = variable(name) {
        return Some(url);
    }
    let base = variable("SPARQL_ENDPOINT")?;
    Some(format!("{}/{path}", base.trim_end_matches('/')))
}

/// A variable's value, trimmed. `None` if it is unset or blank.
fn variable(name: &str) -> Option<String> {
    match std::env::var(name).ok()?.trim() {
        "" => None,
        value => Some(value.to_owned()),
    }
}
