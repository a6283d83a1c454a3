//! The only way to a store's write.

use std::any::TypeId;
use std::sync::Arc;

use tokio::sync::OwnedMutexGuard;

use super::handle::Dataset;
use super::index::Index;
use super::reader::Reader;
use super::set::Datasets;
use crate::access::{Caller, Right};
use crate::cpu;
use crate::endpoint::{Foreseen, SharedTurn, Slot};
use crate::error::{Code, Result};
use crate::store::{Change, KeptPatch, Review, Write, Written};

/// Proof that a caller may write a dataset.
///
/// Only the [`Datasets`] give one, and no tool is handed those. `write::Writer` keeps its own
/// private, so every change takes that one commit path.
pub struct WriteAccess {
    dataset: Arc<Dataset>,
}

/// The right to make the next write to a dataset. The default is for a dry run.
#[derive(Default)]
pub struct Turn {
    _local: Option<OwnedMutexGuard<()>>,
    shared: Option<SharedTurn>,
    /// The generation at its start. `None` if the data was changing.
    generation: Option<u64>,
    kept_indexes: Vec<TypeId>,
    foreseen: Option<KeptPatch>,
}

/// A write that has its slot, and that nothing stops any more but its own deadline.
pub struct Admitted {
    slot: Slot,
    write: Write,
}

impl Turn {
    /// Notes that the write cannot change the index `T`, which then need not be built again.
    pub fn keep<T: Index>(&mut self) {
        self.kept_indexes.push(TypeId::of::<T>());
    }

    /// Notes exactly what the write will change in a remote store, for the indexes to catch up by.
    pub fn foresee(&mut self, patch: KeptPatch) {
        self.foreseen = Some(patch);
    }
}

impl Datasets {
    /// Fails unless the caller has the right to write the dataset with this name.
    pub fn write_access(&self, name: Option<&str>, caller: &Caller) -> Result<WriteAccess> {
        Ok(WriteAccess { dataset: self.resolve(name, Right::Write, caller)? })
    }

    /// Folds each write log into its `persist` file, which then holds all the data by itself.
    pub async fn fold_logs(&self) {
        for store in self.iter().filter_map(|dataset| dataset.embedded()) {
            store.fold_log().await;
        }
    }
}

impl WriteAccess {
    pub fn dataset(&self) -> &Arc<Dataset> {
        &self.dataset
    }

    pub fn fail_if_read_only(&self) -> Result<()> {
        if self.dataset.settings.writable {
            return Ok(());
        }
        if self.dataset.is_union() {
            let hint = "Set `dataset` to the member that is to change.";
            return Err(Code::ReadOnly.error("a union is read-only", hint));
        }
        let hint =
            format!("The operator can set `datasets.{}.writable = true`.", self.dataset.name);
        Err(Code::ReadOnly.error("it is read-only", hint))
    }

    /// Whether any derived index could catch up with a write.
    pub fn has_indexes(&self) -> bool {
        self.dataset.indexes.oldest_generation().is_some()
    }

    /// Where a write depends on what is read before it, waits until no other write is between its
    /// first read and its end, on any replica.
    pub async fn turn(&self) -> Result<Turn> {
        self.fail_if_read_only()?;
        let settings = &self.dataset.settings;
        let generation = self.dataset.endpoint().generation();
        let reads_first = settings.validate_writes
            || settings.history.is_some()
            || settings.max_removed.is_some();
        let mut local = None;
        let mut shared = None;
        if reads_first {
            local = Some(self.dataset.write_turn.clone().lock_owned().await);
            if let Some(sharing) = generation.sharing() {
                match SharedTurn::take(sharing).await {
                    Ok(turn) => shared = Some(turn),
                    Err(error) if settings.validate_writes => return Err(error),
                    // A history and `max_removed` allow for writes that bypass sparqlmux anyway.
                    Err(_) => {}
                }
            }
        }
        let generation = generation.current().await;
        Ok(Turn { _local: local, shared, generation, ..Turn::default() })
    }

    /// Waits for a slot for a change, for the call that `reader` belongs to. From then on only the
    /// write itself can tell what became of it, so the call goes on whatever the time.
    pub async fn admit(
        &self,
        reader: &Reader,
        change: Change,
        review: Review,
        turn: &Turn,
    ) -> Result<Admitted> {
        let context = &reader.context;
        let slot = self.dataset.endpoint().admit(&reader.ticket).await?;
        if let Some(shared) = &turn.shared
            && self.dataset.settings.validate_writes
        {
            shared.confirm().await?;
        }
        let write = Write {
            change,
            fetcher: reader.allowlist.fetcher().clone(),
            progress: context.progress.clone(),
            deadline: context.deadline.instant(),
            cancelled: context.cancelled.child_token(),
            review,
        };
        context.deadline.lift();
        Ok(Admitted { slot, write })
    }

    /// Sends a change to the store.
    pub async fn send(&self, reader: &Reader, admitted: Admitted, turn: &Turn) -> Result<Written> {
        let foreseen = turn.generation.zip(turn.foreseen.clone());
        let foreseen = foreseen.map(|(generation, patch)| Foreseen { generation, patch });
        let outcome = self.dataset.endpoint().write(admitted.slot, admitted.write, foreseen).await;
        if let Ok(committed) = &outcome
            && let Some(step) = committed.step
        {
            for index in &turn.kept_indexes {
                self.dataset.indexes.keep(*index, step);
            }
        }
        self.free_what_is_outdated().await;
        let committed = outcome?;
        if !committed.is_announced {
            reader.context.warn(
                "Redis did not answer. A replica that can still reach it may give older data \
                 until it has been told.",
            );
        }
        Ok(committed.written)
    }

    /// Drops all that is cached or derived, after a write that did other than was foreseen.
    pub async fn outdate_everything(&self) {
        self.dataset.endpoint().outdate_everything();
        self.free_what_is_outdated().await;
    }

    /// Frees the indexes that cannot catch up, and the patches that none needs.
    async fn free_what_is_outdated(&self) {
        let dataset = self.dataset.clone();
        let free = cpu::run_unless(!self.has_indexes(), move || {
            let generation = dataset.endpoint().generation();
            let present = generation.settled();
            dataset.indexes.after_write(generation.known_since());
            if let Some(oldest) = dataset.indexes.oldest_generation().or(present) {
                generation.forget_patches_until(oldest);
            }
            Ok(())
        });
        // The write stands in any case, and an index of an earlier generation is never served.
        if let Err(cause) = free.await {
            tracing::error!("outdated indexes were not freed: {cause}");
        }
    }
}
