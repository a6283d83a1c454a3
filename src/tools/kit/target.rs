//! What a tool works on. A tool names one of these types, and is handed a value of it that the
//! caller has the right to.

use std::sync::Arc;

use indexmap::IndexSet;
use serde_json::{Map, Value};

use crate::context::Context;
use crate::dataset::{Allowlist, CachePolicy, Dataset, Reader};
use crate::error::{Code, Error, Result};
use crate::write::{Gate, Writer, mark_unchanged_by_default};

pub trait Target: Sized + Send + Sync + 'static {
    /// The arguments that choose it.
    const ARGUMENTS: &[Choice];

    /// Whether the caller has any use for a tool with this target.
    fn is_available(allowlist: &Allowlist) -> bool {
        allowlist.datasets().next().is_some()
    }

    /// Takes its arguments out of the call's, and checks the caller's rights. It runs in the router
    /// actor, and must not wait.
    fn extract(scope: &mut Scope) -> Result<Self>;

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
pub struct Scope {
    pub arguments: Map<String, Value>,
    pub context: Context,
    pub allowlist: Allowlist,
    pub gate: Gate,
    /// The one dataset that the call is about, once that is known. Its reply names it.
    pub dataset: Option<Arc<Dataset>>,
}

impl Scope {
    fn take_name(&mut self) -> Option<String> {
        Some(self.arguments.remove("dataset")?.as_str()?.trim().to_owned())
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
    }

    fn reader(&self, dataset: Arc<Dataset>, cache: CachePolicy) -> Reader {
        Reader::new(dataset, self.allowlist.clone(), self.context.clone(), cache)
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

    fn extract(_: &mut Scope) -> Result<Self> {
        Ok(())
    }
}

/// One dataset to read.
impl Target for Reader {
    const ARGUMENTS: &[Choice] = &[Choice::Dataset, Choice::Fresh];

    fn extract(scope: &mut Scope) -> Result<Self> {
        let name = scope.take_name();
        scope.only_reader(name.as_deref())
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

    fn extract(scope: &mut Scope) -> Result<Self> {
        if scope.allowlist.is_any_enabled() { Reader::extract(scope).map(Some) } else { Ok(None) }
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

    fn extract(scope: &mut Scope) -> Result<Self> {
        Ok(Self(Reader::extract(scope)?.dataset))
    }
}

/// One dataset to query, or the union of `datasets`.
pub struct Queried {
    /// A reader of the dataset, or of the union's first member.
    pub reader: Reader,
    /// Empty unless the call gave `datasets`.
    pub union: Vec<Arc<Dataset>>,
}

impl Target for Queried {
    const ARGUMENTS: &[Choice] = &[Choice::Dataset, Choice::Fresh, Choice::Datasets];

    fn extract(scope: &mut Scope) -> Result<Self> {
        let names = match scope.arguments.remove("datasets") {
            Some(Value::Array(names)) if !names.is_empty() => names,
            _ => return Ok(Self { reader: Reader::extract(scope)?, union: Vec::new() }),
        };
        if scope.arguments.contains_key("dataset") {
            let message = "both `dataset` and `datasets` are given";
            return Err(Code::InvalidArgument.error(message, "Give only one of them."));
        }
        let mut seen = IndexSet::new();
        let mut union = Vec::new();
        for name in names.iter().filter_map(Value::as_str).map(str::trim) {
            if seen.insert(name) {
                union.push(scope.allowlist.dataset(Some(name))?);
            }
        }
        let longest_timeout = union.iter().map(|member| member.settings.timeout_s.0).max();
        scope.context.deadline.set_timeout(longest_timeout.unwrap_or_default());
        let cache = scope.take_cache_policy();
        Ok(Self { reader: scope.reader(union[0].clone(), cache), union })
    }

    async fn prepare(&self) {
        self.reader.prepare().await;
        for member in self.union.iter().skip(1) {
            member.prepare().await;
        }
    }
}

/// One dataset to read or, given `*`, each that the caller may read. None is prepared, so that the
/// tool can go on without one that is slow.
pub struct EachDataset(pub Vec<Reader>);

impl Target for EachDataset {
    const ARGUMENTS: &[Choice] = Reader::ARGUMENTS;

    fn extract(scope: &mut Scope) -> Result<Self> {
        let name = scope.take_name();
        if name.as_deref() != Some("*") {
            return Ok(Self(vec![scope.only_reader(name.as_deref())?]));
        }
        if !Self::is_available(&scope.allowlist) {
            // This gives the error that says why there is none.
            return Ok(Self(vec![scope.only_reader(None)?]));
        }
        let cache = scope.take_cache_policy();
        // Each ends in time for the results to be merged.
        let longest = scope.context.deadline.time_left().mul_f32(0.95);
        let mut readers = Vec::new();
        for dataset in scope.allowlist.datasets() {
            let context = scope.context.with_timeout(dataset.settings.timeout_s.0.min(longest));
            readers.push(Reader::new(dataset.clone(), scope.allowlist.clone(), context, cache));
        }
        Ok(Self(readers))
    }
}

/// One dataset to write.
impl Target for Writer {
    const ARGUMENTS: &[Choice] = &[Choice::Dataset];

    fn is_available(allowlist: &Allowlist) -> bool {
        allowlist.datasets().any(|dataset| allowlist.may_write(dataset))
    }

    fn extract(scope: &mut Scope) -> Result<Self> {
        let name = scope.take_name();
        let writer = scope.gate.writer(name.as_deref(), scope.context.clone())?;
        scope.settle_on(&writer.reader().dataset);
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
