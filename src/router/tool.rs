//! What a tool is.

use std::sync::LazyLock;

use futures_util::FutureExt;
use futures_util::future::BoxFuture;
use schemars::JsonSchema;
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::{Map, Value};

use super::{Call, Dataset, arguments, schema};
use crate::error::{Error, Result};

/// The router adds the arguments and result fields that all tools share. Doc comments on
/// `Arguments` are what the model reads.
pub trait Tool: 'static {
    const NAME: &'static str;
    const TITLE: &'static str;
    const DESCRIPTION: &'static str;
    const ACCESS: Access;
    /// The result has a payload, so the tool takes `maxBytes`.
    const HAS_PAYLOAD: bool = false;
    const EFFECT: Effect = Effect::None;
    /// It may reach something outside the process.
    const IS_OPEN_WORLD: bool = !matches!(Self::ACCESS, Access::None);
    /// It waits until the kind of its dataset's store is known.
    const NEEDS_DIALECT: bool = true;
    /// Other names of its arguments, each with the listed one.
    const ALIASES: &'static [(&'static str, &'static str)] = &[];

    type Arguments: DeserializeOwned + JsonSchema + Send;
    type Output: Serialize + JsonSchema;

    fn run(
        call: &Call,
        arguments: Self::Arguments,
    ) -> impl Future<Output = Result<Self::Output>> + Send;

    /// Refuses, at start-up, settings with which the tool could not work. May block.
    fn check(_: &Dataset) -> Result<()> {
        Ok(())
    }

    /// A tool with a large payload can move it, where serde would copy it.
    fn to_json(output: Self::Output) -> serde_json::Result<Value> {
        serde_json::to_value(output)
    }

    /// Adds the result fields that the tool's errors have too.
    fn failed(error: Error) -> Error {
        error
    }
}

/// What a tool does with datasets.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Access {
    None,
    Read,
    /// Reads, but has an answer even when no dataset is enabled.
    ReadIfAny,
    /// Reads one dataset, or the union of `datasets`.
    Query,
    /// Reads one dataset or, given `*`, all that the caller may read.
    ReadAnyOrAll,
    Write,
}

/// What a tool may change, for its annotations.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Effect {
    None,
    /// Adds, and adds again when it is repeated.
    Appends,
    /// Replaces or removes, and leaves the same when it is repeated.
    Replaces,
    Anything,
}

type Schema = Map<String, Value>;

/// A [`Tool`] with its types erased.
pub struct Entry {
    pub name: &'static str,
    pub title: &'static str,
    pub description: &'static str,
    pub access: Access,
    pub effect: Effect,
    pub is_open_world: bool,
    pub(super) needs_dialect: bool,
    pub(super) aliases: &'static [(&'static str, &'static str)],
    pub input_schema: LazyLock<Schema>,
    pub output_schema: LazyLock<Schema>,
    pub(super) check: fn(&Dataset) -> Result<()>,
    pub(super) failed: fn(Error) -> Error,
    pub(super) run: for<'a> fn(&'a Call, Map<String, Value>) -> BoxFuture<'a, Result<Value>>,
}

impl Entry {
    pub fn of<T: Tool>() -> Self {
        Self {
            name: T::NAME,
            title: T::TITLE,
            description: T::DESCRIPTION,
            access: T::ACCESS,
            effect: T::EFFECT,
            is_open_world: T::IS_OPEN_WORLD,
            needs_dialect: T::NEEDS_DIALECT,
            aliases: T::ALIASES,
            input_schema: LazyLock::new(schema::input::<T>),
            output_schema: LazyLock::new(schema::output::<T>),
            check: T::check,
            failed: T::failed,
            run: |call, given| {
                async move {
                    T::to_json(T::run(call, arguments::typed(given)?).await?)
                        .map_err(Error::internal)
                }
                .boxed()
            },
        }
    }
}
