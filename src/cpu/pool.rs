//! The memory that all calls and derived indexes share.

use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, LazyLock, Weak};

use parking_lot::Mutex;

use crate::error::{Code, Error, Result};

static SHARED: LazyLock<Arc<Pool>> = LazyLock::new(|| Pool::new(usize::MAX));

/// A budget of bytes.
///
/// A reservation may grow only while it leaves as much free as it holds. So none takes more than
/// half, the largest are the first to be refused, and there is always room for small calls.
pub struct Pool {
    limit: AtomicUsize,
    used: AtomicUsize,
    /// What can be built again, oldest first.
    evictable: Mutex<Vec<Weak<dyn Evictable>>>,
}

/// Something that gives up its reservation when a call needs the memory.
pub trait Evictable: Send + Sync {
    fn evict(&self);
}

/// Bytes of a [`Pool`], which are given back when it is dropped.
pub struct Reservation {
    pool: Arc<Pool>,
    bytes: usize,
}

impl Pool {
    pub fn new(limit: usize) -> Arc<Self> {
        Arc::new(Self { limit: limit.into(), used: 0.into(), evictable: Mutex::default() })
    }

    /// The process's pool, of `limits.max_memory_mb`.
    pub fn shared() -> &'static Arc<Self> {
        &SHARED
    }

    pub fn set_limit(&self, bytes: usize) {
        self.limit.store(bytes, Relaxed);
    }

    pub fn used(&self) -> usize {
        self.used.load(Relaxed)
    }

    /// Fails with `too_large` if there is no room, even after evictions.
    pub fn reserve(self: &Arc<Self>, bytes: usize) -> Result<Reservation> {
        let mut reservation = self.charge(0);
        reservation.resize(bytes)?;
        Ok(reservation)
    }

    /// Counts memory that is already in use and cannot be given up, whether or not there is room.
    pub fn charge(self: &Arc<Self>, bytes: usize) -> Reservation {
        self.used.fetch_add(bytes, Relaxed);
        Reservation { pool: self.clone(), bytes }
    }

    /// Has `holder` evicted before any reservation is refused.
    pub fn add_evictable(&self, holder: Weak<dyn Evictable>) {
        let mut evictable = self.evictable.lock();
        evictable.retain(|other| other.strong_count() > 0 && !other.ptr_eq(&holder));
        evictable.push(holder);
    }

    /// Tells whether there was anything left to evict.
    fn evict_oldest(&self) -> bool {
        let mut evictable = self.evictable.lock();
        if evictable.is_empty() {
            return false;
        }
        let oldest = evictable.remove(0);
        drop(evictable);
        if let Some(holder) = oldest.upgrade() {
            holder.evict();
        }
        true
    }
}

impl Reservation {
    pub fn bytes(&self) -> usize {
        self.bytes
    }

    /// Stays as it is if there is no room for `bytes`.
    pub fn resize(&mut self, bytes: usize) -> Result<()> {
        if bytes <= self.bytes {
            self.pool.used.fetch_sub(self.bytes - bytes, Relaxed);
            self.bytes = bytes;
            return Ok(());
        }
        let limit = self.pool.limit.load(Relaxed);
        if bytes > limit / 2 {
            return Err(too_large(limit));
        }
        let growth = bytes - self.bytes;
        let grow = |used: usize| used.checked_add(growth).filter(|used| *used <= limit - bytes);
        while self.pool.used.fetch_update(Relaxed, Relaxed, grow).is_err() {
            if !self.pool.evict_oldest() {
                return Err(crowded_out(bytes));
            }
        }
        self.bytes = bytes;
        Ok(())
    }
}

impl Drop for Reservation {
    fn drop(&mut self) {
        self.pool.used.fetch_sub(self.bytes, Relaxed);
    }
}

impl std::fmt::Debug for Reservation {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_tuple("Reservation").field(&self.bytes).finish()
    }
}

const HINT: &str = "Look for patterns that share no variable, and narrow what is sorted or \
                    grouped. The operator can raise `limits.max_memory_mb`.";

fn too_large(limit: usize) -> Error {
    let message = format!("the request needs more than {} MiB of memory", (limit / 2) >> 20);
    Code::TooLarge.error(message, HINT)
}

fn crowded_out(bytes: usize) -> Error {
    let message = format!(
        "the request needs {} MiB of memory or more, and other calls hold the rest",
        bytes.div_ceil(1 << 20)
    );
    Code::TooLarge
        .error(message, format!("Try again when they have ended. {HINT}"))
        .with_retryable(true)
}
