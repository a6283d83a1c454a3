//! What a tool is.

use std::borrow::Cow;

use schemars::JsonSchema;
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::{Map, Value};

use super::request::Request;
use super::schema;
use super::target::Target;
use crate::config::DatasetName;
use crate::dataset::{Allowlist, Dataset};
use crate::error::{Error, Result};

/// A tool is a value, so one type may stand for many that are known only at run time.
pub trait Tool: Send + Sync + 'static {
    /// What it works on. That decides its rights, and adds arguments such as `dataset`.
    type Target: Target;
    /// Its own arguments. Their doc comments are what the model reads.
    type Arguments: DeserializeOwned + JsonSchema + Send;
    /// Its own result fields. The router adds those that all tools share.
    type Output: Serialize + JsonSchema;

    fn about(&self) -> About;

    /// Whether a caller with this allowlist has any use for it.
    fn is_available(allowlist: &Allowlist) -> bool {
        Self::Target::is_available(allowlist)
    }

    /// The schema of its own arguments and its target's.
    fn input_schema(&self, about: &About) -> Map<String, Value> {
        schema::input::<Self::Arguments>(Self::Target::ARGUMENTS, about.has_payload)
    }

    /// Turns arguments that fit its schema into those that its target and [`Self::run`] take.
    fn complete_arguments(&self, tidied: Map<String, Value>) -> Map<String, Value> {
        tidied
    }

    fn run(
        &self,
        request: &Request,
        target: Self::Target,
        arguments: Self::Arguments,
    ) -> impl Future<Output = Result<Self::Output>> + Send;

    /// Prepares a dataset's inputs as a configuration is accepted, and refuses those with which the
    /// tool could not work. Blocks.
    fn accept(&self, _: &Dataset) -> Result<()> {
        Ok(())
    }

    /// Adds the result fields that the tool's errors have too.
    fn failed(error: Error) -> Error {
        error
    }
}

/// What clients are told of a tool.
pub struct About {
    pub name: Cow<'static, str>,
    pub title: Cow<'static, str>,
    pub description: Cow<'static, str>,
    pub effect: Effect,
    pub family: Family,
    /// The one dataset that it works on. `None` if a call chooses.
    pub dataset: Option<DatasetName>,
    /// The other datasets that it reads on every call.
    pub joined_datasets: Vec<String>,
    /// Its result has a payload, so it takes `maxBytes`.
    pub has_payload: bool,
    /// It may reach something outside the process.
    pub is_open_world: bool,
    /// An optional argument of 0 means 0. Otherwise it counts as left out.
    pub takes_zero: bool,
    /// Other names for its arguments, each with the name that its schema lists.
    pub aliases: &'static [(&'static str, &'static str)],
    /// The arguments that it is handed as they were given. Only `null` counts as left out.
    pub verbatim_arguments: Vec<String>,
}

/// Together with its target, this decides the sets that a tool is in.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Family {
    General,
    Core,
    Catalog,
    Saved,
}

/// What a tool may change.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Effect {
    None,
    /// It adds, and adds again when it is repeated.
    Appends,
    /// It replaces or removes, and leaves the same when it is repeated.
    Replaces,
    Anything,
}

impl About {
    /// A tool that changes nothing, has no payload, and may reach a store.
    pub fn new(
        name: impl Into<Cow<'static, str>>,
        title: impl Into<Cow<'static, str>>,
        description: impl Into<Cow<'static, str>>,
    ) -> Self {
        Self {
            name: name.into(),
            title: title.into(),
            description: description.into(),
            effect: Effect::None,
            family: Family::General,
            dataset: None,
            joined_datasets: Vec::new(),
            has_payload: false,
            is_open_world: true,
            takes_zero: false,
            aliases: &[],
            verbatim_arguments: Vec::new(),
        }
    }

    pub fn with_payload(self) -> Self {
        Self { has_payload: true, ..self }
    }

    pub fn with_effect(self, effect: Effect) -> Self {
        Self { effect, ..self }
    }

    pub fn in_family(self, family: Family) -> Self {
        Self { family, ..self }
    }
}
