//! What a tool works on. A tool names one of these types, and is handed a value of it that the
//! caller has the right to.

use std::sync::Arc;

use futures_util::future::join_all;
use indexmap::IndexSet;
use serde_json::{Map, Value};

use crate::context::Context;
use crate::dataset::{Allowlist, CachePolicy, Dataset, Reader};
use crate::error::{Code, Error, Result};
use crate::federation;
use crate::inference::Level;
use crate::write::{Gate, Writer, mark_unchanged_by_default};

pub trait Target: Sized + Send + Sync + 'static {
    /// The arguments that choose it.
    const ARGUMENTS: &[Choice];
    /// Whether a dataset can be changed through it.
    const WRITES: bool = false;

    /// Whether the caller has any use for a tool with this target.
    fn is_available(allowlist: &Allowlist) -> bool {
        allowlist.datasets().next().is_some()
    }

    /// Takes its arguments out of the call's, and checks the caller's rights. It runs in the router
    /// actor, and must not wait.
    fn extract(parts: &mut CallParts) -> Result<Self>;

    /// Waits until its datasets' dialects and prefixes are known.
    fn prepare(&self) -> impl Future<Output = ()> + Send {
        async {}
    }

    /// Adds what every error of a call with this target says.
    fn failed(error: Error) -> Error {
        error
    }
}

/// An argument that chooses a target.
#[derive(Clone, Copy)]
pub enum Choice {
    Dataset,
    Fresh,
    Datasets,
}

/// What a target is extracted from.
pub struct CallParts {
    pub arguments: Map<String, Value>,
    pub context: Context,
    pub allowlist: Allowlist,
    pub gate: Gate,
    /// The one dataset that the call is about, once that is known. Its reply names it.
    pub dataset: Option<Arc<Dataset>>,
    /// All the datasets that it has named.
    pub datasets: Vec<Arc<Dataset>>,
}

impl CallParts {
    fn take_name(&mut self) -> Option<String> {
        Some(self.arguments.remove("dataset")?.as_str()?.trim().to_owned())
    }

    /// The datasets that `datasets` names, each once. It is empty without that argument.
    fn take_union(&mut self) -> Result<Vec<Arc<Dataset>>> {
        let Some(Value::Array(names)) = self.arguments.remove("datasets") else {
            return Ok(Vec::new());
        };
        if !names.is_empty() && self.arguments.contains_key("dataset") {
            let message = "both `dataset` and `datasets` are given";
            return Err(Code::InvalidArgument.error(message, "Give only one of them."));
        }
        let names: IndexSet<_> = names.iter().filter_map(Value::as_str).map(str::trim).collect();
        names.into_iter().map(|name| self.allowlist.dataset(Some(name))).collect()
    }

    fn take_cache_policy(&mut self) -> CachePolicy {
        match self.arguments.remove("fresh") {
            Some(Value::Bool(true)) => CachePolicy::Refresh,
            _ => CachePolicy::Use,
        }
    }

    /// Makes the call one about this dataset, with its timeout.
    fn settle_on(&mut self, dataset: &Arc<Dataset>) {
        self.context.deadline.set_timeout(dataset.settings.timeout_s.0);
        self.dataset = Some(dataset.clone());
        self.datasets = vec![dataset.clone()];
    }

    fn reader(&self, dataset: Arc<Dataset>, cache: CachePolicy) -> Reader {
        Reader::new(dataset, self.allowlist.clone(), self.context.clone(), cache, federation::unite)
    }

    fn only_reader(&mut self, name: Option<&str>) -> Result<Reader> {
        let dataset = self.allowlist.dataset(name)?;
        self.settle_on(&dataset);
        let cache = self.take_cache_policy();
        Ok(self.reader(dataset, cache))
    }
}

/// No dataset.
impl Target for () {
    const ARGUMENTS: &[Choice] = &[];

    fn is_available(_: &Allowlist) -> bool {
        true
    }

    fn extract(_: &mut CallParts) -> Result<Self> {
        Ok(())
    }
}

/// One dataset to read.
impl Target for Reader {
    const ARGUMENTS: &[Choice] = &[Choice::Dataset, Choice::Fresh];

    fn extract(parts: &mut CallParts) -> Result<Self> {
        let name = parts.take_name();
        parts.only_reader(name.as_deref())
    }

    async fn prepare(&self) {
        self.dataset.prepare().await;
    }
}

/// One dataset to read, or `None` while no dataset is enabled.
impl Target for Option<Reader> {
    const ARGUMENTS: &[Choice] = Reader::ARGUMENTS;

    fn is_available(allowlist: &Allowlist) -> bool {
        !allowlist.is_any_enabled() || Reader::is_available(allowlist)
    }

    fn extract(parts: &mut CallParts) -> Result<Self> {
        if parts.allowlist.is_any_enabled() { Reader::extract(parts).map(Some) } else { Ok(None) }
    }

    async fn prepare(&self) {
        if let Some(reader) = self {
            reader.prepare().await;
        }
    }
}

/// One dataset that the caller may read, without waiting for its store.
pub struct Unprepared(pub Arc<Dataset>);

impl Target for Unprepared {
    const ARGUMENTS: &[Choice] = Reader::ARGUMENTS;

    fn extract(parts: &mut CallParts) -> Result<Self> {
        Ok(Self(Reader::extract(parts)?.dataset))
    }
}

/// One dataset to query, or the union of `datasets`.
#[derive(Clone)]
pub struct Queried {
    /// A reader of the dataset, or of the union's first member.
    pub reader: Reader,
    /// Empty unless the call gave `datasets`.
    pub union: Vec<Arc<Dataset>>,
    /// The tools that take `inferenceLevel` set it.
    pub inference_level: Level,
}

impl Target for Queried {
    const ARGUMENTS: &[Choice] = &[Choice::Dataset, Choice::Fresh, Choice::Datasets];

    fn extract(parts: &mut CallParts) -> Result<Self> {
        let inference_level = Level::None;
        let union = parts.take_union()?;
        if union.is_empty() {
            return Ok(Self { reader: Reader::extract(parts)?, union, inference_level });
        }
        let longest_timeout = union.iter().map(|member| member.settings.timeout_s.0).max();
        parts.context.deadline.set_timeout(longest_timeout.unwrap_or_default());
        parts.datasets = union.clone();
        let cache = parts.take_cache_policy();
        Ok(Self { reader: parts.reader(union[0].clone(), cache), union, inference_level })
    }

    async fn prepare(&self) {
        if self.union.is_empty() {
            self.reader.prepare().await;
        } else {
            Box::pin(join_all(self.union.iter().map(|member| member.prepare()))).await;
        }
    }
}

/// One dataset to read or, given `*`, each that the caller may read. None is prepared, so that the
/// tool can go on without one that is slow.
pub struct EachDataset(pub Vec<Reader>);

impl Target for EachDataset {
    const ARGUMENTS: &[Choice] = Reader::ARGUMENTS;

    fn extract(parts: &mut CallParts) -> Result<Self> {
        let name = parts.take_name();
        if name.as_deref() != Some("*") {
            return Ok(Self(vec![parts.only_reader(name.as_deref())?]));
        }
        if !Self::is_available(&parts.allowlist) {
            // This gives the error that says why there is none.
            return Ok(Self(vec![parts.only_reader(None)?]));
        }
        let cache = parts.take_cache_policy();
        // A union would only repeat its members.
        let stores = parts.allowlist.datasets().filter(|dataset| dataset.members().is_empty());
        parts.datasets = stores.cloned().collect();
        // Each ends in time for the results to be merged.
        let longest = parts.context.deadline.time_left().mul_f32(0.95);
        let mut readers = Vec::new();
        for dataset in &parts.datasets {
            let context = parts.context.with_timeout(dataset.settings.timeout_s.0.min(longest));
            readers.push(parts.reader(dataset.clone(), cache).with_context(context));
        }
        Ok(Self(readers))
    }
}

/// One dataset to write.
impl Target for Writer {
    const ARGUMENTS: &[Choice] = &[Choice::Dataset];
    const WRITES: bool = true;

    fn is_available(allowlist: &Allowlist) -> bool {
        allowlist.datasets().any(|dataset| allowlist.may_write(dataset))
    }

    fn extract(parts: &mut CallParts) -> Result<Self> {
        let name = parts.take_name();
        let writer = parts.gate.writer(name.as_deref(), parts.context.clone())?;
        parts.settle_on(&writer.reader().dataset);
        writer.fail_if_read_only()?;
        Ok(writer)
    }

    async fn prepare(&self) {
        self.reader().prepare().await;
    }

    fn failed(error: Error) -> Error {
        mark_unchanged_by_default(error)
    }
}
