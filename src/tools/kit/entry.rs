//! A tool as the registry holds it, with its types erased.

use std::sync::{Arc, OnceLock};

use futures_util::future::BoxFuture;
use serde_json::{Map, Value};

use super::fields::Fields;
use super::request::Request;
use super::target::{CallParts, Target};
use super::tool::{About, Family, Tool};
use super::{arguments, schema};
use crate::config::{ToolChoice, ToolSet};
use crate::dataset::{Allowlist, Dataset};
use crate::error::{Error, Result};

type Object = Map<String, Value>;

/// A call of a tool that has not begun.
pub type Work = BoxFuture<'static, Result<Fields>>;

pub struct Entry {
    pub about: About,
    /// It may change a dataset. Writing a file does not count.
    pub writes: bool,
    tool: Arc<dyn AnyTool>,
    /// The schemas are made on first use, which keeps the start quick.
    input_schema: OnceLock<Arc<Object>>,
    output_schema: OnceLock<Arc<Object>>,
}

impl Entry {
    pub fn new<T: Tool>(tool: T) -> Self {
        Self {
            about: tool.about(),
            writes: T::Target::WRITES,
            tool: Arc::new(tool),
            input_schema: OnceLock::new(),
            output_schema: OnceLock::new(),
        }
    }

    pub fn name(&self) -> &str {
        &self.about.name
    }

    pub fn input_schema(&self) -> &Arc<Object> {
        self.input_schema.get_or_init(|| Arc::new(self.tool.input_schema(&self.about)))
    }

    pub fn output_schema(&self) -> &Arc<Object> {
        self.output_schema.get_or_init(|| Arc::new(self.tool.output_schema()))
    }

    /// Whether an item in a list of tools stands for this one.
    pub fn is_in(&self, choice: &ToolChoice) -> bool {
        let family = self.about.family;
        match choice {
            ToolChoice::Tool(name) => name == self.name(),
            ToolChoice::Set(ToolSet::Core) => family == Family::Core,
            ToolChoice::Set(ToolSet::Catalog) => family == Family::Catalog,
            ToolChoice::Set(ToolSet::Saved) => family == Family::Saved,
            ToolChoice::Set(ToolSet::Read) => family != Family::Saved && !self.writes,
            ToolChoice::Set(ToolSet::Write) => family != Family::Saved && self.writes,
        }
    }

    /// Whether a caller with this allowlist has any use for it.
    pub fn is_available(&self, allowlist: &Allowlist) -> bool {
        let Some(name) = &self.about.dataset else { return self.tool.is_available(allowlist) };
        let Ok(dataset) = allowlist.dataset(Some(name.as_str())) else { return false };
        self.reads_only_within(allowlist) && (!self.writes || allowlist.may_write(&dataset))
    }

    /// Whether each dataset that it is bound to is in the allowlist.
    pub fn reads_only_within(&self, allowlist: &Allowlist) -> bool {
        let own = self.about.dataset.iter().map(|name| name.as_str());
        let mut names = own.chain(self.about.joined_datasets.iter().map(String::as_str));
        names.all(|name| allowlist.dataset(Some(name)).is_ok())
    }

    /// See [`Tool::accept`].
    pub fn accept(&self, dataset: &Dataset) -> Result<()> {
        self.tool.accept(dataset)
    }

    /// Checks the arguments' names, and gives them the types of the tool's schema.
    pub fn tidy(&self, given: Object) -> Result<Object> {
        let tidied = arguments::tidy(&self.about, self.input_schema(), given)?;
        Ok(self.tool.complete_arguments(tidied))
    }

    /// Extracts the tool's target, and takes the rest of the arguments for the tool.
    pub fn bind(&self, parts: &mut CallParts, request: Request) -> Result<Work> {
        self.tool.clone().bind(parts, request)
    }

    /// Adds what every error of this tool says.
    pub fn failed(&self, error: Error) -> Error {
        self.tool.failed(error)
    }
}

trait AnyTool: Send + Sync {
    fn input_schema(&self, about: &About) -> Object;
    fn output_schema(&self) -> Object;
    fn complete_arguments(&self, tidied: Object) -> Object;
    fn is_available(&self, allowlist: &Allowlist) -> bool;
    fn accept(&self, dataset: &Dataset) -> Result<()>;
    fn bind(self: Arc<Self>, parts: &mut CallParts, request: Request) -> Result<Work>;
    fn failed(&self, error: Error) -> Error;
}

impl<T: Tool> AnyTool for T {
    fn input_schema(&self, about: &About) -> Object {
        Tool::input_schema(self, about)
    }

    fn complete_arguments(&self, tidied: Object) -> Object {
        Tool::complete_arguments(self, tidied)
    }

    fn output_schema(&self) -> Object {
        schema::output::<T::Output>()
    }

    fn is_available(&self, allowlist: &Allowlist) -> bool {
        <T as Tool>::is_available(allowlist)
    }

    fn accept(&self, dataset: &Dataset) -> Result<()> {
        Tool::accept(self, dataset)
    }

    fn bind(self: Arc<Self>, parts: &mut CallParts, request: Request) -> Result<Work> {
        let target = T::Target::extract(parts)?;
        let arguments = std::mem::take(&mut parts.arguments);
        Ok(Box::pin(async move {
            target.prepare().await;
            let output = self.run(&request, target, arguments::typed(arguments)?).await?;
            Ok(Fields::of(&output))
        }))
    }

    fn failed(&self, error: Error) -> Error {
        <T as Tool>::failed(T::Target::failed(error))
    }
}
