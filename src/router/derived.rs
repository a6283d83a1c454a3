//! Things that are built from a dataset's whole content, once for each generation.

use std::any::Any;
use std::sync::Arc;
use std::time::Duration;

use dashmap::DashMap;
use futures_util::FutureExt;
use futures_util::future::{BoxFuture, Shared};
use parking_lot::Mutex;
use tokio::time::Instant;
use tokio_util::task::AbortOnDropHandle;

use crate::error::{Error, Result};

/// How long a result that all its callers left waits for the next one, however short the cache's
/// lifetime is. Otherwise a build that takes longer than a call would never be used.
const UNCLAIMED: Duration = Duration::from_secs(120);

/// Something that is refreshed is kept for at least this many times as long as it took to build.
const REST: u32 = 10;

type Value = Arc<dyn Any + Send + Sync>;

#[derive(Default)]
pub struct Derived(DashMap<&'static str, Entry>);

/// What will do for a caller.
#[derive(Clone, Copy)]
pub struct Needs {
    /// Without one, the build serves this caller alone.
    pub generation: Option<u64>,
    /// Without one, it is always built anew.
    pub max_age: Option<Duration>,
    /// How long after a build's start to give up on it. Such a caller takes an expired value too.
    pub patience: Option<Duration>,
}

pub struct Got<T> {
    pub value: Arc<T>,
    /// Nothing if the caller had to wait for it.
    pub age: Option<Duration>,
}

#[derive(Clone)]
struct Entry {
    generation: u64,
    started: Instant,
    build: Shared<BoxFuture<'static, Result<Value>>>,
    state: Arc<Mutex<State>>,
}

#[derive(Default)]
struct State {
    is_building: bool,
    /// The build's value, or until it has one the value that it will replace.
    built: Option<Built>,
}

#[derive(Clone)]
struct Built {
    value: Value,
    /// Earlier than the build's end by the age of what it was built from.
    since: Instant,
    took: Duration,
    is_claimed: bool,
}

impl Derived {
    /// The value under `key`. A build goes on when its callers leave, until a newer one replaces
    /// it. It gives the age of its inputs too.
    pub async fn get<T: Any + Send + Sync>(
        &self,
        key: &'static str,
        needs: Needs,
        build: BoxFuture<'static, Result<(T, Duration)>>,
    ) -> Result<Option<Got<T>>> {
        let entry = match self.0.entry(key) {
            dashmap::Entry::Occupied(slot) if slot.get().serves(needs) => slot.get().clone(),
            slot => {
                let keeps_old =
                    needs.patience.is_some() && needs.max_age.is_some_and(|age| !age.is_zero());
                let old = match &slot {
                    dashmap::Entry::Occupied(slot)
                        if keeps_old && Some(slot.get().generation) == needs.generation =>
                    {
                        slot.get().state.lock().built.clone()
                    }
                    _ => None,
                };
                let entry = Entry::start(needs.generation.unwrap_or_default(), old, build);
                needs.generation.map(|_| slot.insert(entry.clone()));
                entry
            }
        };
        let at_hand = entry.state.lock().built.clone();
        let (value, age) = match (at_hand, needs.patience) {
            (Some(built), _) => (built.value, Some(built.since.elapsed())),
            (None, None) => (entry.build.await?, None),
            (None, Some(patience)) => {
                match tokio::time::timeout_at(entry.started + patience, entry.build).await {
                    Ok(value) => (value?, None),
                    Err(_) => return Ok(None),
                }
            }
        };
        entry.state.lock().built.iter_mut().for_each(|built| built.is_claimed = true);
        Ok(Some(Got {
            value: value
                .downcast()
                .map_err(|_| Error::internal("two things are derived under one key"))?,
            age,
        }))
    }

    pub fn peek<T: Any + Send + Sync>(&self, key: &'static str, generation: u64) -> Option<Arc<T>> {
        let entry = self.0.get(key).filter(|entry| entry.generation == generation)?;
        entry.state.lock().built.clone()?.value.downcast().ok()
    }
}

impl Entry {
    fn start<T: Any + Send + Sync>(
        generation: u64,
        old: Option<Built>,
        build: BoxFuture<'static, Result<(T, Duration)>>,
    ) -> Self {
        let (state, started) =
            (Arc::new(Mutex::new(State { is_building: true, built: old })), Instant::now());
        let end = state.clone();
        let task = AbortOnDropHandle::new(tokio::spawn(async move {
            let outcome = std::panic::AssertUnwindSafe(build)
                .catch_unwind()
                .await
                .unwrap_or_else(|_| Err(Error::internal("a build panicked")));
            let built = outcome.map(|(value, age)| Built {
                value: Arc::new(value),
                since: Instant::now() - age,
                took: started.elapsed(),
                is_claimed: false,
            });
            *end.lock() = State { is_building: false, built: built.as_ref().ok().cloned() };
            built.map(|built| built.value)
        }));
        Self {
            generation,
            started,
            build: async { task.await.map_err(Error::internal)? }.boxed().shared(),
            state,
        }
    }

    fn serves(&self, needs: Needs) -> bool {
        let (Some(max_age), state) = (
            needs.max_age.filter(|_| Some(self.generation) == needs.generation),
            self.state.lock(),
        ) else {
            return false;
        };
        let lifetime = |built: &Built| match () {
            () if !built.is_claimed => max_age.max(UNCLAIMED),
            () if needs.patience.is_some() && !max_age.is_zero() => max_age.max(built.took * REST),
            () => max_age,
        };
        state.is_building
            || state.built.as_ref().is_some_and(|built| built.since.elapsed() < lifetime(built))
    }
}
