//! Puts the router together from a configuration and the tools.

use crate::config::{Config, ConfigError, Source};
use crate::router::{Router, Transport};
use crate::tools;

pub async fn router(source: &Source, transport: Transport) -> Result<Router, ConfigError> {
    Router::start(Config::load(source)?, tools::all(), transport).await
}

/// The names of the built-in tools.
pub fn tool_names() -> Vec<String> {
    tools::all().iter().map(|tool| tool.name().to_owned()).collect()
}
