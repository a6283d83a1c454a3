//! An index of one generation, made or being made.

use std::panic::AssertUnwindSafe;
use std::sync::{Arc, Weak};
use std::time::Duration;

use async_trait::async_trait;
use futures_util::FutureExt;
use futures_util::future::{BoxFuture, Shared};
use parking_lot::Mutex;
use tokio::time::Instant;
use tokio_util::task::AbortOnDropHandle;

use crate::cpu::{Evictable, Pool, Reserved};
use crate::error::{Error, Result};

/// How long an index that all its callers left waits for the next one, however short its lifetime
/// is. Otherwise a build that takes longer than a call would never be used.
const UNCLAIMED_LIFETIME: Duration = Duration::from_secs(120);
/// An index that is refreshed in the background is kept for at least this many times as long as it
/// took to build.
const REST_FACTOR: u32 = 10;

/// A derived index. Its memory is reserved until its last user drops it.
pub type Derived<T> = Arc<Reserved<T>>;

/// What becomes of an index after a change.
pub enum Update<T> {
    Same,
    New(T),
    Rebuild,
}

/// Makes the index of one generation.
#[async_trait]
pub trait Maker<T>: Send + Sync + 'static {
    /// Gives the index, and the age of what it was built from.
    async fn build(&self) -> Result<(T, Duration)>;

    /// Brings the index of an earlier generation up to date.
    async fn update(&self, index: Derived<T>, generation: u64) -> Update<T>;

    /// Whether what it reads stays as it is, whatever is written meanwhile.
    fn reads_a_snapshot(&self) -> bool;

    /// Whether no write has begun since its generation.
    fn is_still_current(&self) -> bool;

    fn bytes(&self, index: &T) -> usize;
}

/// What a version starts from.
pub enum Origin<T> {
    Nothing,
    /// An index of the same generation, which serves until the new one is built.
    Expired(Built<T>),
    /// A version of an earlier generation, which may be able to catch up.
    Predecessor(Arc<Version<T>>),
}

/// Where an index's memory is reserved.
pub struct Room {
    pub pool: Arc<Pool>,
    /// It owns the version, which must therefore not own it.
    pub holder: Weak<dyn Evictable>,
}

pub struct Version<T> {
    pub generation: u64,
    pub started: Instant,
    /// Dropping the last handle on it ends the work.
    work: Shared<BoxFuture<'static, Result<Derived<T>>>>,
    state: Arc<Mutex<State<T>>>,
}

struct State<T> {
    /// `None` once the work has ended.
    maker: Option<Arc<dyn Maker<T>>>,
    /// The generation from which it has yet to catch up.
    lags_since: Option<u64>,
    /// The result, or until there is one the result that it will replace.
    built: Option<Built<T>>,
}

pub struct Built<T> {
    /// An error is one that the same data would give again.
    pub outcome: Result<Derived<T>>,
    /// It is earlier than the build's end by the age of what the index was built from.
    pub since: Instant,
    /// It was built for an earlier generation.
    pub has_caught_up: bool,
    /// It shows its generation and no part of a later one, so it can take later changes.
    is_exact: bool,
    took: Duration,
    is_claimed: bool,
}

impl<T> Clone for Built<T> {
    fn clone(&self) -> Self {
        Self { outcome: self.outcome.clone(), ..*self }
    }
}

impl<T: Send + Sync + 'static> Version<T> {
    pub fn start(generation: u64, origin: Origin<T>, maker: impl Maker<T>, room: Room) -> Self {
        let maker = Arc::new(maker);
        let mut state = State { maker: Some(maker.clone()), lags_since: None, built: None };
        let mut started = Instant::now();
        let mut predecessor = None;
        match origin {
            Origin::Nothing => {}
            Origin::Expired(built) => state.built = Some(built),
            Origin::Predecessor(earlier) => {
                if earlier.built().is_none() && maker.reads_a_snapshot() {
                    started = earlier.started;
                }
                state.lags_since = Some(earlier.generation_of_data());
                predecessor = Some(earlier);
            }
        }
        let state = Arc::new(Mutex::new(state));
        let task = Task { maker, room, state: state.clone() };
        let task = AbortOnDropHandle::new(tokio::spawn(task.run(predecessor)));
        let work = async { task.await.map_err(Error::internal)? }.boxed().shared();
        Self { generation, started, work, state }
    }

    pub fn finished(generation: u64, built: Built<T>) -> Self {
        Self {
            generation,
            started: Instant::now(),
            work: std::future::ready(built.outcome.clone()).boxed().shared(),
            state: Arc::new(Mutex::new(State {
                maker: None,
                lags_since: None,
                built: Some(built),
            })),
        }
    }

    pub async fn wait(&self) -> Result<Derived<T>> {
        self.work.clone().await
    }

    pub fn built(&self) -> Option<Built<T>> {
        self.state.lock().built.clone()
    }

    /// The same, for a caller who will use it.
    pub fn claim(&self) -> Option<Built<T>> {
        let mut state = self.state.lock();
        state.built.as_mut()?.is_claimed = true;
        state.built.clone()
    }

    pub fn discard_built(&self) {
        self.state.lock().built = None;
    }

    pub fn is_building(&self) -> bool {
        self.state.lock().maker.is_some()
    }

    /// The generation since which it needs the changes.
    pub fn generation_of_data(&self) -> u64 {
        self.state.lock().lags_since.unwrap_or(self.generation)
    }

    /// Whether it is being made from data that has changed meanwhile.
    pub fn is_disturbed(&self) -> bool {
        self.state.lock().maker.as_deref().is_some_and(is_disturbed)
    }

    pub fn serves(&self, max_age: Duration, takes_expired: bool) -> bool {
        let state = self.state.lock();
        if state.maker.is_some() {
            return true;
        }
        let Some(built) = &state.built else { return false };
        let lifetime = if !built.is_claimed {
            max_age.max(UNCLAIMED_LIFETIME)
        } else if takes_expired {
            max_age.max(built.took * REST_FACTOR)
        } else {
            max_age
        };
        built.since.elapsed() < lifetime
    }
}

fn is_disturbed<T: 'static>(maker: &dyn Maker<T>) -> bool {
    !maker.reads_a_snapshot() && !maker.is_still_current()
}

/// The work that makes a version.
struct Task<T> {
    maker: Arc<dyn Maker<T>>,
    room: Room,
    state: Arc<Mutex<State<T>>>,
}

impl<T: Send + Sync + 'static> Task<T> {
    async fn run(self, predecessor: Option<Arc<Version<T>>>) -> Result<Derived<T>> {
        let mut built = None;
        if let Some(predecessor) = predecessor {
            built =
                AssertUnwindSafe(self.catch_up(predecessor)).catch_unwind().await.ok().flatten();
            self.state.lock().lags_since = None;
        }
        let mut built = match built {
            Some(built) => built,
            None => self.build().await,
        };
        built.is_exact = !is_disturbed(&*self.maker);
        let outcome = built.outcome.clone();
        let is_kept = outcome.as_ref().err().is_none_or(Error::is_past_limit);
        let built = if is_kept { Some(built) } else { None };
        *self.state.lock() = State { maker: None, lags_since: None, built };
        outcome
    }

    /// `None` if the index must be built anew.
    async fn catch_up(&self, predecessor: Arc<Version<T>>) -> Option<Built<T>> {
        if predecessor.built().is_none() && !predecessor.is_disturbed() {
            let _ = predecessor.wait().await;
        }
        let earlier = predecessor.built().filter(|built| built.is_exact)?;
        let generation = predecessor.generation;
        drop(predecessor);
        let index = earlier.outcome.ok()?;
        let index = match self.maker.update(index.clone(), generation).await {
            Update::Same => index,
            Update::New(updated) => {
                // The index that it replaces must not count against it.
                drop(index);
                self.reserve(updated).ok()?
            }
            Update::Rebuild => return None,
        };
        Some(Built { outcome: Ok(index), has_caught_up: true, ..earlier })
    }

    async fn build(&self) -> Built<T> {
        let started = Instant::now();
        let outcome = AssertUnwindSafe(self.maker.build()).catch_unwind().await;
        let outcome = outcome.unwrap_or_else(|_| Err(Error::internal("a build panicked")));
        let age = outcome.as_ref().map_or(Duration::ZERO, |(_, age)| *age);
        // The index that it replaces must not count against it.
        let replaced = self.state.lock().built.take();
        drop(replaced);
        Built {
            outcome: outcome.and_then(|(index, _)| self.reserve(index)),
            since: Instant::now() - age,
            has_caught_up: false,
            is_exact: false,
            took: started.elapsed(),
            is_claimed: false,
        }
    }

    fn reserve(&self, index: T) -> Result<Derived<T>> {
        let Room { pool, holder } = &self.room;
        let reservation = pool.reserve_index(self.maker.bytes(&index), holder.clone())?;
        Ok(Arc::new(Reserved { value: index, reservation }))
    }
}
