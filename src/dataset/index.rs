//! Derived indexes: things that are built from a dataset's whole content, in the background, and
//! that catch up with writes when they are next needed.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::marker::PhantomData;
use std::sync::Arc;
use std::time::Duration;

use async_trait::async_trait;
use tracing::Instrument;

use super::index_cache::{Derived, Maker, Requirements, Update};
use super::reader::{Frozen, Reader};
use crate::cpu;
use crate::endpoint::{CachePolicy, Ticket};
use crate::error::{Error, Result};
use crate::graph::Patch;

/// How long a build may take, unless the dataset's `timeout_s` is longer.
const BUILD_TIMEOUT: Duration = Duration::from_secs(600);

/// A derived index. A dataset keeps one of each type, until a write outdates it, its
/// `cache_ttl_s` is over or the memory pool evicts it.
pub trait Index: Sized + Send + Sync + 'static {
    /// Its name in logs. Builds with one name share one request slot.
    const NAME: &'static str;

    /// If the data is in this process, the reader sees one snapshot of it throughout. A `too_large`
    /// that is not retryable is kept as an index would be.
    fn build(reader: &Reader) -> impl Future<Output = Result<Self>> + Send;

    /// The index after a change, in a time that follows the change. The reader sees the data after
    /// it. The patch is empty if only empty graphs came or went. An error has the index built anew.
    fn after(
        _index: Derived<Self>,
        _patch: Arc<Patch>,
        _reader: &Reader,
    ) -> impl Future<Output = Result<Update<Self>>> + Send {
        async { Ok(Update::Rebuild) }
    }

    /// An estimate of the memory that it holds, for the pool.
    fn bytes(&self) -> usize;
}

/// Says how to build one of several indexes of a type. A dataset keeps the few that were used last.
pub trait Recipe: Hash + Send + Sync + 'static {
    type Index: Send + Sync + 'static;

    /// See [`Index::NAME`].
    const NAME: &'static str;

    /// See [`Index::build`].
    fn build(&self, reader: &Reader) -> impl Future<Output = Result<Self::Index>> + Send;

    /// See [`Index::after`].
    fn after(
        &self,
        index: Derived<Self::Index>,
        patch: Arc<Patch>,
        reader: &Reader,
    ) -> impl Future<Output = Result<Update<Self::Index>>> + Send;

    /// See [`Index::bytes`].
    fn bytes(index: &Self::Index) -> usize;
}

/// The recipe of the one index of its type.
pub(super) struct Sole<T>(pub PhantomData<T>);

impl<T> Hash for Sole<T> {
    fn hash<H: Hasher>(&self, _: &mut H) {}
}

impl<T: Index> Recipe for Sole<T> {
    type Index = T;

    const NAME: &'static str = T::NAME;

    fn build(&self, reader: &Reader) -> impl Future<Output = Result<T>> + Send {
        T::build(reader)
    }

    fn after(
        &self,
        index: Derived<T>,
        patch: Arc<Patch>,
        reader: &Reader,
    ) -> impl Future<Output = Result<Update<T>>> + Send {
        T::after(index, patch, reader)
    }

    fn bytes(index: &T) -> usize {
        index.bytes()
    }
}

/// An index that may be a little old.
pub struct Refreshed<T> {
    pub index: Derived<T>,
    /// It is older than `cache_ttl_s`, and serves only while the next is built.
    pub is_expired: bool,
}

/// The index as it is for the present data. It waits for a build.
pub async fn current<T: Index>(reader: &Reader) -> Result<Derived<T>> {
    current_by(reader, Sole(PhantomData)).await
}

/// The same, for an index that has a recipe.
pub async fn current_by<R: Recipe>(reader: &Reader, recipe: R) -> Result<Derived<R::Index>> {
    match obtain(reader, recipe, None).await? {
        Some(obtained) => Ok(obtained.index),
        None => Err(Error::internal("a build was not waited for")),
    }
}

/// The index, or once its lifetime is over the old one while the next is built. `None` if a first
/// build takes more than half of the call's time.
pub async fn refreshed<T: Index>(reader: &Reader) -> Result<Option<Refreshed<T>>> {
    refreshed_within(reader, reader.context.deadline.time_left() / 2).await
}

/// The same, with another limit on the wait for a first build.
pub async fn refreshed_within<T: Index>(
    reader: &Reader,
    patience: Duration,
) -> Result<Option<Refreshed<T>>> {
    obtain(reader, Sole(PhantomData), Some(patience)).await
}

/// The index that has been built for the present generation, however long ago. It sends no request.
pub fn at_hand<T: Index>(reader: &Reader) -> Option<Derived<T>> {
    at_hand_by(reader, &Sole(PhantomData))
}

/// The same, for an index that has a recipe.
pub fn at_hand_by<R: Recipe>(reader: &Reader, recipe: &R) -> Option<Derived<R::Index>> {
    let dataset = &reader.dataset;
    dataset.indexes.peek(variant(recipe), dataset.settled_generation()?)
}

/// Like [`at_hand`], for whoever rules things out by the index: `None` once it is older than
/// `cache_ttl_s`, and for a fresh read.
pub fn unexpired<T: Index>(reader: &Reader) -> Option<Derived<T>> {
    if reader.cache != CachePolicy::Use {
        return None;
    }
    let dataset = &reader.dataset;
    let variant = variant(&Sole::<T>(PhantomData));
    let lifetime = dataset.settings.cache_ttl_s.0;
    dataset.indexes.peek_unexpired(variant, dataset.settled_generation()?, lifetime)
}

/// The index that was built last. It may lack the [`unseen_changes`].
pub fn latest<T: Index>(reader: &Reader) -> Option<Derived<T>> {
    reader.dataset.indexes.peek_latest(variant(&Sole::<T>(PhantomData)))
}

/// The changes that some index has yet to take, the oldest first. `None` unless all are known.
pub fn unseen_changes(reader: &Reader) -> Option<Vec<Arc<Patch>>> {
    let dataset = &reader.dataset;
    dataset.patches_between(dataset.indexes.oldest_generation()?, dataset.settled_generation()?)
}

fn variant(recipe: &impl Recipe) -> u64 {
    let mut hasher = DefaultHasher::new();
    recipe.hash(&mut hasher);
    hasher.finish()
}

async fn obtain<R: Recipe>(
    reader: &Reader,
    recipe: R,
    patience: Option<Duration>,
) -> Result<Option<Refreshed<R::Index>>> {
    let Frozen { source, generation } = reader.source.clone().freeze(reader).await?;
    // Only a write can change data that is in this process.
    let is_in_process = reader.dialect().is_in_process;
    let lifetime = if is_in_process { Duration::MAX } else { reader.settings().cache_ttl_s.0 };
    let max_age =
        if is_in_process || reader.cache == CachePolicy::Use { Some(lifetime) } else { None };
    let requirements = Requirements { variant: variant(&recipe), generation, max_age, patience };
    let recipe = Arc::new(recipe);
    let maker = || Making::new(reader.through(source.clone()), recipe.clone(), generation);
    let obtained = reader.dataset.indexes.get(requirements, maker).await;

    reader.context.note_read(obtained.as_ref().is_some_and(|obtained| obtained.was_at_hand));
    let Some(obtained) = obtained else { return Ok(None) };
    reader.context.note_index_age(obtained.age);
    Ok(Some(Refreshed { index: obtained.outcome?, is_expired: obtained.age > lifetime }))
}

/// The making of an index for one generation.
struct Making<R> {
    reader: Reader,
    recipe: Arc<R>,
    generation: Option<u64>,
}

impl<R: Recipe> Making<R> {
    /// It has a deadline, notes and a slot of its own, since it outlives the call that began it.
    fn new(mut reader: Reader, recipe: Arc<R>, generation: Option<u64>) -> Self {
        let timeout = BUILD_TIMEOUT.max(reader.settings().timeout_s.0);
        reader.context = reader.context.quiet().with_timeout(timeout);
        reader.ticket = Ticket::Build(R::NAME);
        Self { reader, recipe, generation }
    }

    async fn run<T>(&self, work: impl Future<Output = Result<T>>) -> Result<T> {
        let span = tracing::debug_span!("build", index = R::NAME);
        let work = self.reader.context.deadline.limit(cpu::on_own_account(Box::pin(work)));
        work.instrument(span).await.map_err(|elapsed| self.reader.dataset.timed_out(elapsed))?
    }

    async fn catch_up(&self, index: Derived<R::Index>, earlier: u64) -> Result<Update<R::Index>> {
        let dataset = &self.reader.dataset;
        let patches = self.generation.and_then(|later| dataset.patches_between(earlier, later));
        let patch = match patches {
            None => return Ok(Update::Rebuild),
            Some(patches) if patches.len() == 1 => patches[0].clone(),
            Some(patches) => {
                cpu::run(move || Ok(Arc::new(Patch::net(patches.iter().map(Arc::as_ref))))).await?
            }
        };
        self.recipe.after(index, patch, &self.reader).await
    }
}

#[async_trait]
impl<R: Recipe> Maker<R::Index> for Making<R> {
    async fn build(&self) -> Result<(R::Index, Duration)> {
        let index = self.run(self.recipe.build(&self.reader)).await?;
        tracing::debug!(index = R::NAME, bytes = R::bytes(&index), "built");
        Ok((index, self.reader.context.take_notes().index_age))
    }

    async fn update(&self, index: Derived<R::Index>, generation: u64) -> Update<R::Index> {
        self.run(self.catch_up(index, generation)).await.unwrap_or_else(|error| {
            tracing::debug!(index = R::NAME, "it cannot catch up: {error}");
            Update::Rebuild
        })
    }

    fn reads_a_snapshot(&self) -> bool {
        self.reader.dialect().is_in_process
    }

    fn is_still_current(&self) -> bool {
        self.reader.dataset.settled_generation() == self.generation
    }

    fn bytes(&self, index: &R::Index) -> usize {
        R::bytes(index)
    }
}
