//! Keeps a dataset's derived indexes, a few of each type, for a generation and a lifetime.

mod shelf;
#[cfg(test)]
mod tests;
mod version;

use std::any::{Any, TypeId};
use std::sync::Arc;
use std::time::Duration;

use indexmap::IndexMap;
use parking_lot::Mutex;
use tokio::time::timeout_at;

use crate::cpu::Pool;
use crate::endpoint::Step;
use crate::error::Result;
pub use shelf::Requirements;
use shelf::{AnyShelf, Shelf};
pub use version::{Derived, Maker, Update};

/// The variants of one type of index that are kept.
const MAX_VARIANTS: usize = 8;

pub struct IndexCache {
    pool: Arc<Pool>,
    /// By the type of the index and its variant. The one that was used last comes last.
    shelves: Mutex<IndexMap<(TypeId, u64), Arc<dyn AnyShelf>>>,
}

pub struct Obtained<T> {
    pub outcome: Result<Derived<T>>,
    /// The caller did not have to wait for it.
    pub was_at_hand: bool,
    /// It is zero if the caller waited for its build.
    pub age: Duration,
}

impl IndexCache {
    pub fn new(pool: Arc<Pool>) -> Self {
        Self { pool, shelves: Mutex::default() }
    }

    /// The index of type `T`, from a `maker` if there is none that will do. `None` if the caller's
    /// patience ran out. A build goes on when its callers leave, until a newer one replaces it.
    pub async fn get<T: Send + Sync + 'static, M: Maker<T>>(
        &self,
        requirements: Requirements,
        maker: impl Fn() -> M,
    ) -> Option<Obtained<T>> {
        let shelf = self.shelf(requirements.variant);
        let version = shelf.version_for(requirements, &maker);
        if let Some(built) = version.claim() {
            let age = built.since.elapsed();
            return Some(Obtained { outcome: built.outcome, was_at_hand: true, age });
        }
        let outcome = match requirements.patience {
            Some(patience) => timeout_at(version.started + patience, version.wait()).await.ok()?,
            None => version.wait().await,
        };
        let mut age = Duration::ZERO;
        if let Some(built) = version.claim()
            && built.has_caught_up
        {
            age = built.since.elapsed();
            // Catching up makes it no younger, so its successor may be due.
            if requirements.max_age.is_some_and(|max_age| age > max_age) {
                shelf.version_for(requirements, &maker);
            }
        }
        Some(Obtained { outcome, was_at_hand: false, age })
    }

    /// The index that has been built for this generation, however long ago.
    pub fn peek<T: Send + Sync + 'static>(
        &self,
        variant: u64,
        generation: u64,
    ) -> Option<Derived<T>> {
        self.existing_shelf(variant)?.built_for(generation)?.outcome.ok()
    }

    /// The same, unless it is older than `max_age`.
    pub fn peek_unexpired<T: Send + Sync + 'static>(
        &self,
        variant: u64,
        generation: u64,
        max_age: Duration,
    ) -> Option<Derived<T>> {
        let built = self.existing_shelf(variant)?.built_for(generation)?;
        if built.since.elapsed() < max_age { built.outcome.ok() } else { None }
    }

    /// The index that was built last, which may have missed writes.
    pub fn peek_latest<T: Send + Sync + 'static>(&self, variant: u64) -> Option<Derived<T>> {
        self.existing_shelf(variant)?.latest()?.outcome.ok()
    }

    /// The generation of the index that lags most. `None` if there is no index.
    pub fn oldest_generation(&self) -> Option<u64> {
        self.shelves.lock().values().filter_map(|shelf| shelf.generation()).min()
    }

    /// Carries the indexes of one type as they are past a write that cannot have changed them.
    pub fn keep(&self, index: TypeId, step: Step) {
        let shelves = self.shelves.lock().clone();
        for ((kind, _), shelf) in shelves {
            if kind == index {
                shelf.keep(step);
            }
        }
    }

    /// Frees the indexes that cannot catch up with a write, given the generation since which all
    /// changes are known. It also ends the builds that the write has disturbed. Blocks.
    pub fn after_write(&self, known_since: u64) {
        let shelves: Vec<_> = self.shelves.lock().values().cloned().collect();
        for shelf in shelves {
            shelf.after_write(known_since);
        }
    }

    fn existing_shelf<T: Send + Sync + 'static>(&self, variant: u64) -> Option<Arc<Shelf<T>>> {
        let shelf: Arc<dyn Any + Send + Sync> =
            self.shelves.lock().get(&(TypeId::of::<T>(), variant))?.clone();
        shelf.downcast().ok()
    }

    fn shelf<T: Send + Sync + 'static>(&self, variant: u64) -> Arc<Shelf<T>> {
        let kind = TypeId::of::<T>();
        let new = || Arc::new(Shelf::<T>::new(self.pool.clone())) as _;
        let mut shelves = self.shelves.lock();
        let shelf = shelves.shift_remove(&(kind, variant)).unwrap_or_else(new);
        let others: Vec<_> = shelves.keys().copied().filter(|key| key.0 == kind).collect();
        if others.len() >= MAX_VARIANTS {
            shelves.shift_remove(&others[0]);
        }
        shelves.insert((kind, variant), shelf.clone());
        let shelf: Arc<dyn Any + Send + Sync> = shelf;
        shelf.downcast().expect("a shelf is kept under the type of its index")
    }
}
