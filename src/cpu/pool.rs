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

/// A value with the reservation for the memory that it takes.
#[derive(Debug)]
pub struct Reserved<T> {
    pub value: T,
    pub reservation: Reservation,
}

impl<T> std::ops::Deref for Reserved<T> {
    type Target = T;

    fn deref(&self) -> &T {
        &self.value
    }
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

#[cfg(test)]
mod tests {
    use super::*;

    struct Holder(Mutex<Option<Reservation>>);

    impl Evictable for Holder {
        fn evict(&self) {
            self.0.lock().take();
        }
    }

    fn evictable(pool: &Arc<Pool>, bytes: usize) -> Arc<Holder> {
        let holder = Arc::new(Holder(Mutex::new(pool.reserve(bytes).ok())));
        pool.add_evictable(Arc::<Holder>::downgrade(&holder));
        holder
    }

    #[test]
    fn a_request_for_more_than_half_is_refused_for_good() {
        let error = Pool::new(1000).reserve(501).unwrap_err();
        assert_eq!(error.code, Code::TooLarge);
        assert!(!error.retryable);
    }

    #[test]
    fn the_largest_are_refused_first() {
        let pool = Pool::new(1000);
        let mut large = pool.reserve(300).unwrap();
        let _other = pool.reserve(300).unwrap();
        assert!(large.resize(400).unwrap_err().retryable);
        assert_eq!(large.bytes(), 300);
        assert!(pool.reserve(100).is_ok());
    }

    #[test]
    fn what_is_dropped_or_shrunk_is_given_back() {
        let pool = Pool::new(1000);
        let mut reservation = pool.reserve(500).unwrap();
        reservation.resize(100).unwrap();
        assert_eq!(pool.used(), 100);
        drop(reservation);
        assert_eq!(pool.used(), 0);
    }

    #[test]
    fn only_as_much_is_evicted_as_is_needed_and_the_oldest_first() {
        let pool = Pool::new(1000);
        let older = evictable(&pool, 300);
        let newer = evictable(&pool, 300);
        assert!(pool.reserve(300).is_ok());
        assert!(older.0.lock().is_none());
        assert!(newer.0.lock().is_some());
    }
}
