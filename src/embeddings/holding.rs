//! The vectors of one collection, in memory and on disk. Everything here blocks.

use std::path::PathBuf;
use std::sync::{Arc, Weak};

use parking_lot::{Mutex, RwLock};
use rustc_hash::{FxHashMap, FxHashSet};

use super::failure::failure;
use super::segments::Segments;
use super::vector::{Key, Vector};
use crate::cpu::{Evictable, Pool, Reservation};
use crate::error::{Error, Result};

/// What a vector takes beside its components.
const ENTRY_BYTES: usize = 120;

/// The key of the text at each place of a corpus.
pub type Keys = Arc<Vec<Option<Key>>>;
/// The vector at each place.
pub type Lineup = Arc<Vec<Option<Vector>>>;

#[derive(Default)]
pub struct Holding {
    memory: RwLock<Memory>,
    /// The saved vectors. `None` until they have been read.
    disk: Mutex<Option<Segments>>,
}

#[derive(Default)]
struct Memory {
    vectors: FxHashMap<Key, Vector>,
    /// The lineup that was last asked for. It is kept, since looking up its vectors takes longer
    /// than comparing them.
    lineup: Option<(Keys, Lineup)>,
    /// `None` if the vectors have yet to be read from disk, or have been evicted.
    reservation: Option<Reservation>,
}

impl Holding {
    /// The vectors of the keys, in their order. `None` unless each of the keys has its vector.
    pub fn lineup(&self, keys: &Keys) -> Option<Lineup> {
        let memory = self.memory.read();
        if let Some((known, lineup)) = &memory.lineup
            && known == keys
        {
            return Some(lineup.clone());
        }
        let mut lineup = Vec::with_capacity(keys.len());
        for key in keys.iter() {
            lineup.push(match key {
                Some(key) => Some(memory.vectors.get(key)?.clone()),
                None => None,
            });
        }
        drop(memory);
        let lineup = Arc::new(lineup);
        let mut memory = self.memory.write();
        if memory.reservation.is_some() {
            memory.lineup = Some((keys.clone(), lineup.clone()));
        }
        Some(lineup)
    }

    /// One place for each of the keys that has no vector.
    pub fn missing(&self, keys: &[Option<Key>]) -> Vec<usize> {
        let memory = self.memory.read();
        let mut seen = FxHashSet::default();
        let mut is_missing = |key: Key| !memory.vectors.contains_key(&key) && seen.insert(key);
        (0..keys.len()).filter(|place| keys[*place].is_some_and(&mut is_missing)).collect()
    }

    /// Reads the vectors of these keys from a folder, unless they are in memory.
    pub fn load(self: &Arc<Self>, folder: PathBuf, keys: &[Option<Key>]) -> Result<()> {
        if self.memory.read().reservation.is_some() {
            return Ok(());
        }
        let wanted: FxHashSet<_> = keys.iter().flatten().collect();
        let mut vectors = FxHashMap::default();
        let segments = Segments::open(folder, |key, vector| {
            if wanted.contains(&key) {
                vectors.insert(key, vector);
            }
        });
        *self.disk.lock() = Some(segments);
        self.memory.write().vectors = vectors;
        self.reserve(0)
    }

    /// Adds vectors of one size. It fails if there is no room for `more` to come.
    pub fn add(self: &Arc<Self>, vectors: Vec<(Key, Vector)>, more: usize) -> Result<()> {
        if let Some((_, vector)) = vectors.first() {
            self.check_size(vector)?;
        }
        if let Some(segments) = &mut *self.disk.lock() {
            segments.add(&vectors);
        }
        let mut memory = self.memory.write();
        if memory.reservation.is_none() {
            return Err(failure("its vectors have had to make room in `limits.max_memory_mb`"));
        }
        memory.vectors.extend(vectors);
        drop(memory);
        self.reserve(more)
    }

    /// Drops the vectors of other keys than these, once those are the greater part.
    pub fn tidy(self: &Arc<Self>, keys: &[Option<Key>]) -> Result<()> {
        let mut disk = self.disk.lock();
        let Some(segments) = disk.as_mut() else { return Ok(()) };
        if !segments.is_untidy(keys.iter().flatten().count()) {
            return Ok(());
        }
        let wanted: FxHashSet<_> = keys.iter().flatten().collect();
        let mut memory = self.memory.write();
        if memory.reservation.is_none() {
            return Ok(());
        }
        memory.vectors.retain(|key, _| wanted.contains(key));
        let kept = memory.vectors.clone();
        drop(memory);
        segments.replace(kept.into_iter());
        self.reserve(0)
    }

    /// Fails if a new vector has another size than the old ones, and drops those. An API may put
    /// another model behind the same name.
    pub fn check_size(&self, new: &Vector) -> Result<()> {
        if self.dimensions().is_none_or(|known| known == new.dimensions()) {
            return Ok(());
        }
        if let Some(segments) = &mut *self.disk.lock() {
            segments.replace(std::iter::empty());
        }
        self.evict();
        Err(failure("the model's vectors have changed their size, and will all be made anew"))
    }

    fn dimensions(&self) -> Option<usize> {
        self.memory.read().vectors.values().next().map(Vector::dimensions)
    }

    /// Reserves memory for its vectors and for `more`. The pool may evict others, so no lock is
    /// held while it is asked.
    fn reserve(self: &Arc<Self>, more: usize) -> Result<()> {
        let vector_bytes = self.dimensions().unwrap_or(0) + ENTRY_BYTES;
        let mut memory = self.memory.write();
        let bytes = (memory.vectors.len() + more) * vector_bytes;
        memory.reservation = None;
        drop(memory);
        let holder: Weak<Self> = Arc::downgrade(self);
        match Pool::shared().reserve_index(bytes, holder) {
            Ok(reservation) => {
                self.memory.write().reservation = Some(reservation);
                Ok(())
            }
            Err(_) => {
                self.evict();
                Err(no_room(bytes))
            }
        }
    }
}

impl Evictable for Holding {
    fn evict(&self) {
        *self.memory.write() = Memory::default();
    }
}

fn no_room(bytes: usize) -> Error {
    let megabytes = bytes.div_ceil(1 << 20);
    failure(format!("its vectors take {megabytes} MB, and `limits.max_memory_mb` has no room"))
}
