//! Puts the router together from a configuration and the tools.

use crate::config::{Config, ConfigError, Source, ToolChoice};
use crate::router::{Router, Transport};
use crate::tools;

/// What the command line says of the configuration.
pub struct Settings {
    pub source: Source,
    /// They take the place of `tools.enabled`.
    pub tools: Option<Vec<ToolChoice>>,
}

impl Settings {
    pub fn load(&self) -> Result<Config, ConfigError> {
        let mut config = Config::load(&self.source)?;
        if self.tools.is_some() {
            config.tools.enabled = self.tools.clone();
        }
        Ok(config)
    }
}

pub async fn router(settings: &Settings, transport: Transport) -> Result<Router, ConfigError> {
    Router::start(settings.load()?, tools::all(), transport).await
}

/// The names of the built-in tools.
pub fn tool_names() -> Vec<String> {
    tools::all().iter().map(|tool| tool.name().to_owned()).collect()
}
