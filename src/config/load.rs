//! Where settings come from, and in which order.

use std::io::Read;
use std::path::{Path, PathBuf};

use figment::Figment;
use figment::error::Kind as Fault;
use figment::providers::{Env, Format, Serialized, Toml};
use serde_json::{Value, json};

use super::{Config, ConfigError, Kind, demo, expand_home};
use crate::encoding::decode;
use crate::text::nearest;

/// The origin of the datasets, as the command line chose it.
#[derive(Debug, Clone)]
pub enum Source {
    File(PathBuf),
    Endpoint {
        url: String,
        kind: Option<Kind>,
    },
    Data(Vec<PathBuf>),
    /// The `SPARQL_*` variables or, without them, the demo.
    Environment,
}

impl Config {
    pub fn load(source: &Source) -> Result<Self, ConfigError> {
        let only = |dataset: Value| {
            Figment::from(Serialized::defaults(json!({ "datasets": { "default": dataset } })))
        };
        let mut is_demo = false;
        let base = match source {
            Source::File(path) => read_toml(path)?,
            Source::Endpoint { url, kind } => only(json!({ "url": url, "kind": kind })),
            Source::Data(files) => {
                let files: Vec<_> = files.iter().map(|path| path.to_string_lossy()).collect();
                only(json!({ "kind": Kind::Embedded, "files": files }))
            }
            Source::Environment => match from_variables()? {
                Some(dataset) => only(dataset),
                None => {
                    is_demo = true;
                    Figment::from(Toml::string(demo::SETTINGS))
                }
            },
        };
        let overrides = Env::prefixed("SPARQLMUX_")
            .filter(|key| key.as_str().contains("__") || key == "default_dataset");
        let mut config: Self =
            base.merge(overrides.split("__")).extract_lossy().map_err(|error| explain(&error))?;
        if let Source::File(path) = source {
            config.path = Some(expand_home(path));
        }
        if is_demo {
            demo::fill(&mut config);
        }
        let folder =
            config.path.as_deref().and_then(Path::parent).unwrap_or(Path::new("")).to_owned();
        config.settle(&folder)?;
        Ok(config)
    }
}

pub fn read_text(path: &Path) -> Result<String, ConfigError> {
    let unreadable =
        |cause: String| ConfigError(format!("cannot read `{}`: {cause}", path.display()));
    let mut bytes = Vec::new();
    std::fs::File::open(expand_home(path))
        .and_then(|file| decode(file)?.1.read_to_end(&mut bytes))
        .map_err(|cause| unreadable(cause.to_string()))?;
    String::from_utf8(bytes).map_err(|cause| {
        let line = cause.as_bytes()[..cause.utf8_error().valid_up_to()]
            .split(|byte| *byte == b'\n')
            .count();
        unreadable(format!("line {line} is not UTF-8; save the file in that encoding"))
    })
}

fn read_toml(path: &Path) -> Result<Figment, ConfigError> {
    let text = read_text(path)?;
    if text.trim_start().starts_with('{') {
        return Err(ConfigError(format!(
            "`{}` is JSON, and the configuration is TOML",
            path.display()
        )));
    }
    Ok(Figment::from(Toml::string(&text)))
}

/// The dataset that the `SPARQL_*` variables define.
fn from_variables() -> Result<Option<Value>, ConfigError> {
    let variable = |name| {
        std::env::var(name)
            .ok()
            .map(|value| value.trim().to_owned())
            .filter(|value| !value.is_empty())
    };
    // An MCP client leaves the reference in place when the variable that it names is not set.
    for name in [
        "SPARQL_ENDPOINT",
        "SPARQL_QUERY_URL",
        "SPARQL_UPDATE_URL",
        "SPARQL_GRAPH_STORE_URL",
        "SPARQL_USERNAME",
    ] {
        if let Some(reference) =
            variable(name).filter(|value| value.starts_with("${") && value.ends_with('}'))
        {
            return Err(ConfigError(format!(
                "{name} is `{reference}`, a reference to a variable that was not expanded. Set \
                 that variable where sparqlmux is started, or write the value itself"
            )));
        }
    }
    let base = variable("SPARQL_ENDPOINT");
    let mut dataset = json!({ "writable": true });
    let mut any = false;
    for (key, name, path) in [
        ("query_url", "SPARQL_QUERY_URL", "query"),
        ("update_url", "SPARQL_UPDATE_URL", "update"),
        ("graph_store_url", "SPARQL_GRAPH_STORE_URL", "data"),
    ] {
        if let Some(url) = variable(name)
            .or_else(|| Some(format!("{}/{path}", base.as_ref()?.trim_end_matches('/'))))
        {
            dataset[key] = url.into();
            any = true;
        }
    }
    if !any {
        return Ok(None);
    }
    if dataset.get("query_url").is_none() {
        return Err(ConfigError(
            "set SPARQL_ENDPOINT or SPARQL_QUERY_URL too: a dataset needs a URL for queries".into(),
        ));
    }
    if let Some(username) = variable("SPARQL_USERNAME") {
        dataset["auth"] = json!({ "type": "basic", "username": username });
        if variable("SPARQL_PASSWORD").is_some() {
            dataset["auth"]["password_env"] = "SPARQL_PASSWORD".into();
        }
    }
    Ok(Some(dataset))
}

fn explain(error: &figment::Error) -> ConfigError {
    let key = error.path.join(".");
    let closest = |given: &str, known: &[&'static str]| {
        nearest(given, known.iter().copied()).unwrap_or_default()
    };
    let mut message = match &error.kind {
        Fault::UnknownField(field, known) => {
            format!("unknown key `{key}`; the nearest known key is `{}`", closest(field, known))
        }
        Fault::UnknownVariant(value, known) => {
            format!(
                "`{key}` cannot be `{value}`; the nearest of {} is `{}`",
                known.join(", "),
                closest(value, known)
            )
        }
        Fault::Message(cause) if key.ends_with("url") && cause.contains("\"${") => {
            format!(
                "`{key}` is a reference to a variable, `${{…}}`, which was not expanded; write \
                 the URL itself"
            )
        }
        // A value is not echoed: a URL that does not parse may still hold a password.
        Fault::Message(cause) if key.ends_with("url") => {
            format!(
                "`{key}` is not a whole http(s) URL: {}",
                cause.split(':').next().unwrap_or_default()
            )
        }
        Fault::InvalidType(_, expected) | Fault::InvalidValue(_, expected) => {
            format!("`{key}` must be {expected}")
        }
        // The TOML parser quotes the faulty line, in the lines that have a `|` as their margin.
        fault if key.is_empty() => fault
            .to_string()
            .lines()
            .filter(|line| !line.contains(" |"))
            .collect::<Vec<_>>()
            .join(": "),
        fault => format!("`{key}`: {fault}"),
    };
    if message.contains("invalid escape sequence") || message.contains("-digit hex code") {
        message.push_str(". Put a Windows path in single quotes");
    }
    if error.metadata.as_ref().is_some_and(|origin| origin.name.contains("environment")) {
        message.push_str(" (set by a SPARQLMUX_ variable)");
    }
    ConfigError(message)
}
