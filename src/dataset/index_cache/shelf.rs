//! The place of one index, which decides when the next version is made, and from what.

use std::any::Any;
use std::sync::Arc;
use std::time::Duration;

use parking_lot::Mutex;

use super::version::{Built, Maker, Origin, Room, Version};
use crate::cpu::{Evictable, Pool};
use crate::endpoint::Step;

/// What a caller requires of an index.
#[derive(Clone, Copy)]
pub struct Requirements {
    /// Tells indexes of one type apart.
    pub variant: u64,
    /// `None` if the build serves this caller alone.
    pub generation: Option<u64>,
    /// `None` if the index is to be built anew.
    pub max_age: Option<Duration>,
    /// How long after a build's start to give up on it. Such a caller takes an expired index too.
    pub patience: Option<Duration>,
}

/// A [`Shelf`] with its type erased.
pub trait AnyShelf: Any + Send + Sync {
    /// `None` if it is empty.
    fn generation(&self) -> Option<u64>;
    fn keep(&self, step: Step);
    fn after_write(&self, known_since: u64);
}

pub struct Shelf<T> {
    pool: Arc<Pool>,
    version: Mutex<Option<Arc<Version<T>>>>,
}

impl<T: Send + Sync + 'static> Shelf<T> {
    pub fn new(pool: Arc<Pool>) -> Self {
        Self { pool, version: Mutex::new(None) }
    }

    pub fn version_for<M: Maker<T>>(
        self: &Arc<Self>,
        requirements: Requirements,
        maker: impl FnOnce() -> M,
    ) -> Arc<Version<T>> {
        let mut current = self.version.lock();
        let mut origin = Origin::Nothing;
        if let Some(version) = &*current
            && let Some(generation) = requirements.generation
            && let Some(max_age) = requirements.max_age
        {
            let takes_expired = requirements.patience.is_some() && !max_age.is_zero();
            let serves = version.serves(max_age, takes_expired);
            // A version of a later generation shows writes that ended while the caller began.
            if version.generation >= generation {
                if serves {
                    return version.clone();
                }
                if takes_expired && let Some(built) = version.built() {
                    origin = Origin::Expired(built);
                }
            } else if serves || takes_expired {
                origin = Origin::Predecessor(version.clone());
            }
        }
        let room = Room { pool: self.pool.clone(), holder: Arc::<Self>::downgrade(self) };
        let generation = requirements.generation.unwrap_or_default();
        let version = Arc::new(Version::start(generation, origin, maker(), room));
        let is_newest = current.as_ref().is_none_or(|current| current.generation <= generation);
        if requirements.generation.is_some() && is_newest {
            *current = Some(version.clone());
        }
        version
    }

    /// The index that was built last, for whichever generation.
    pub fn latest(&self) -> Option<Built<T>> {
        self.version.lock().as_ref()?.built()
    }

    pub fn built_for(&self, generation: u64) -> Option<Built<T>> {
        self.version.lock().as_ref().filter(|version| version.generation == generation)?.built()
    }
}

impl<T: Send + Sync + 'static> AnyShelf for Shelf<T> {
    fn generation(&self) -> Option<u64> {
        Some(self.version.lock().as_ref()?.generation_of_data())
    }

    fn keep(&self, step: Step) {
        let mut current = self.version.lock();
        if let Some(version) = &*current
            && version.generation == step.before
            && let Some(built) = version.built()
        {
            *current = Some(Arc::new(Version::finished(step.after, built)));
        }
    }

    fn after_write(&self, known_since: u64) {
        let mut current = self.version.lock();
        let Some(version) = current.take() else { return };
        if version.generation < known_since {
            // Freeing a large index takes time, and needs no lock.
            drop(current);
        } else if version.is_disturbed() {
            let finished = |built| Arc::new(Version::finished(version.generation, built));
            *current = version.built().map(finished);
        } else {
            *current = Some(version);
        }
    }
}

impl<T: Send + Sync + 'static> Evictable for Shelf<T> {
    fn evict(&self) {
        let mut current = self.version.lock();
        let Some(version) = current.clone() else { return };
        version.discard_built();
        if !version.is_building() {
            *current = None;
        }
    }
}
