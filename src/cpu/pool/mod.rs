//! The memory that all calls and derived indexes share.

#[cfg(test)]
mod tests;

use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, LazyLock, Weak};

use parking_lot::Mutex;

use super::allocator;
use crate::error::{Code, Error, Result};

static SHARED: LazyLock<Arc<Pool>> = LazyLock::new(|| Pool::new(usize::MAX));

tokio::task_local! {
    /// The account of the call or build that this task or job works for.
    pub(super) static ACCOUNT: Account;
}

/// The bytes that one call or build has reserved in all.
pub(super) type Account = Arc<AtomicUsize>;

/// A budget of bytes.
///
/// An account may grow only while it leaves as much as it holds to the others. So none takes more
/// than half, the largest are the first to be refused, and there is always room for small calls.
/// Derived indexes use what is left, and are evicted when that is needed.
pub struct Pool {
    state: Mutex<State>,
}

struct State {
    limit: usize,
    /// The bytes that calls and builds have reserved.
    working: usize,
    /// The bytes of finished indexes.
    indexed: usize,
    /// The holders of indexes, each with the bytes that its eviction would free.
    evictable: Vec<(Weak<dyn Evictable>, usize)>,
}

/// Something that gives up its index when the memory is needed.
pub trait Evictable: Send + Sync {
    fn evict(&self);
}

/// Bytes of a [`Pool`], which are given back when it is dropped.
pub struct Reservation {
    pool: Arc<Pool>,
    /// `None` for an index, which belongs to no call.
    account: Option<Account>,
    bytes: usize,
}

/// A value with the reservation for the memory that it takes.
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

/// Has all that `work` reserves, in its jobs too, count together.
pub fn on_own_account<F: Future>(work: F) -> impl Future<Output = F::Output> {
    ACCOUNT.scope(Account::default(), work)
}

pub(super) fn current_account() -> Account {
    ACCOUNT.try_with(Arc::clone).unwrap_or_default()
}

impl Pool {
    pub fn new(limit: usize) -> Arc<Self> {
        let state = State { limit, working: 0, indexed: 0, evictable: Vec::new() };
        Arc::new(Self { state: Mutex::new(state) })
    }

    /// The process's pool, of `limits.max_memory_mb`.
    pub fn shared() -> &'static Arc<Self> {
        &SHARED
    }

    pub fn set_limit(&self, bytes: usize) {
        self.state.lock().limit = bytes;
    }

    pub fn used(&self) -> usize {
        let state = self.state.lock();
        state.working + state.indexed
    }

    /// A reservation of nothing yet, on the current account.
    pub fn open(self: &Arc<Self>) -> Reservation {
        Reservation { pool: self.clone(), account: Some(current_account()), bytes: 0 }
    }

    /// Counts memory that is already in use and cannot be given up, whether or not there is room.
    pub fn charge(self: &Arc<Self>, bytes: usize) -> Reservation {
        let mut reservation = self.open();
        reservation.set(&mut self.state.lock(), bytes);
        reservation
    }

    /// Reserves a finished index, which `holder` gives up on demand.
    pub fn reserve_index(
        self: &Arc<Self>,
        bytes: usize,
        holder: Weak<dyn Evictable>,
    ) -> Result<Reservation> {
        let mut reservation = Reservation { pool: self.clone(), account: None, bytes: 0 };
        self.state
            .lock()
            .evictable
            .retain(|(other, _)| other.strong_count() > 0 && !other.ptr_eq(&holder));
        reservation.resize(bytes)?;
        self.state.lock().evictable.push((holder, bytes));
        Ok(reservation)
    }
}

impl Reservation {
    pub fn bytes(&self) -> usize {
        self.bytes
    }

    /// Fails with `too_large`, and stays as it is, if there is no room for `bytes`. The error is
    /// retryable if others hold the room.
    pub fn resize(&mut self, bytes: usize) -> Result<()> {
        let growth = bytes.saturating_sub(self.bytes);
        let pool = self.pool.clone();
        loop {
            let mut state = pool.state.lock();
            let holder = match self.check_growth(&state, growth)? {
                Room::Free => {
                    self.set(&mut state, bytes);
                    // A meter on this thread need not count again what is reserved here.
                    allocator::discount(growth);
                    return Ok(());
                }
                Room::HeldByIndexes => {
                    state.take_largest_index().ok_or_else(|| crowded_out(bytes))?
                }
            };
            drop(state);
            if let Some(holder) = holder.upgrade() {
                holder.evict();
            }
        }
    }

    fn check_growth(&self, state: &State, growth: usize) -> Result<Room> {
        if growth == 0 {
            return Ok(Room::Free);
        }
        let held = self.account.as_ref().map_or(self.bytes, |account| account.load(Relaxed));
        let total = held.saturating_add(growth);
        if total > state.limit / 2 {
            return Err(too_large(state.limit));
        }
        let headroom = if self.account.is_some() { total } else { 0 };
        if state.working + growth > state.limit - headroom {
            return Err(crowded_out(total));
        }
        Ok(if state.working + state.indexed + growth > state.limit {
            Room::HeldByIndexes
        } else {
            Room::Free
        })
    }

    fn set(&mut self, state: &mut State, bytes: usize) {
        let old = std::mem::replace(&mut self.bytes, bytes);
        match &self.account {
            Some(account) => {
                account.store(account.load(Relaxed) - old + bytes, Relaxed);
                state.working = state.working - old + bytes;
            }
            None => state.indexed = state.indexed - old + bytes,
        }
    }
}

enum Room {
    Free,
    HeldByIndexes,
}

impl State {
    fn take_largest_index(&mut self) -> Option<Weak<dyn Evictable>> {
        self.evictable.sort_by_key(|(_, bytes)| *bytes);
        self.evictable.pop().map(|(holder, _)| holder)
    }
}

impl Drop for Reservation {
    fn drop(&mut self) {
        if self.bytes > 0 {
            self.set(&mut self.pool.clone().state.lock(), 0);
        }
    }
}

const HINT: &str = "Ask for less at a time: narrow what a query joins, sorts or groups, or send \
                    data in parts. The operator can raise `limits.max_memory_mb`.";

fn too_large(limit: usize) -> Error {
    let message = format!("the request needs more than {} MiB of memory", (limit / 2) >> 20);
    Code::TooLarge.error(message, HINT)
}

fn crowded_out(bytes: usize) -> Error {
    let megabytes = bytes.div_ceil(1 << 20);
    let message = format!(
        "the request needs {megabytes} MiB of memory or more, and other calls hold the rest"
    );
    let hint = format!("Try again when they have ended. {HINT}");
    Code::TooLarge.error(message, hint).with_retryable(true)
}
