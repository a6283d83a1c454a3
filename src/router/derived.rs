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

/// How long a result that all its callers left waits for the next one, however short the cache's lifetime is.
/// Otherwise a build that takes longer than a call would never be used.
const UNCLAIMED: Duration = Duration::from_secs(120);

type Value = Arc<dyn Any + Send + Sync>;

#[derive(Default)]
pub struct Derived(DashMap<&'static str, Entry>);

#[derive(Clone)]
struct Entry {
    generation: u64,
    build: Shared<BoxFuture<'static, Result<Value>>>,
    state: Arc<Mutex<State>>,
}

#[derive(Clone, Copy)]
enum State {
    Building,
    Failed,
    /// `since` is earlier than the build's end by the age of what it was built from.
    Built {
        since: Instant,
        is_claimed: bool,
    },
}

pub struct Got<T> {
    pub value: Arc<T>,
    /// Nothing if the caller had to wait for it.
    pub age: Option<Duration>,
}

impl Derived {
    /// The value under `key`. A build goes on when its callers leave, until a newer one replaces it. It gives the age of
    /// its inputs too. Without a `generation` it serves this caller alone, and without a `max_age` it is always made.
    pub async fn get<T: Any + Send + Sync>(
        &self,
        key: &'static str,
        generation: Option<u64>,
        max_age: Option<Duration>,
        build: impl Future<Output = Result<(T, Duration)>> + Send + 'static,
    ) -> Result<Got<T>> {
        let entry = match self.0.entry(key) {
            dashmap::Entry::Occupied(slot) if max_age.is_some_and(|age| slot.get().serves(generation, age)) => {
                slot.get().clone()
            }
            slot => {
                let entry = Entry::start(generation.unwrap_or_default(), build);
                generation.map(|_| slot.insert(entry.clone()));
                entry
            }
        };
        let age = entry.age();
        let value =
            entry.build.await?.downcast().map_err(|_| Error::internal("two things are derived under one key"))?;
        if let State::Built { is_claimed, .. } = &mut *entry.state.lock() {
            *is_claimed = true;
        }
        Ok(Got { value, age })
    }
}

impl Entry {
    fn start<T: Any + Send + Sync>(
        generation: u64,
        build: impl Future<Output = Result<(T, Duration)>> + Send + 'static,
    ) -> Self {
        let state = Arc::new(Mutex::new(State::Building));
        let end = state.clone();
        let task = AbortOnDropHandle::new(tokio::spawn(async move {
            let outcome = std::panic::AssertUnwindSafe(build)
                .catch_unwind()
                .await
                .unwrap_or_else(|_| Err(Error::internal("a build panicked")));
            *end.lock() = outcome
                .as_ref()
                .map_or(State::Failed, |(_, age)| State::Built { since: Instant::now() - *age, is_claimed: false });
            outcome.map(|(value, _)| Arc::new(value) as Value)
        }));
        Self { generation, build: async { task.await.map_err(Error::internal)? }.boxed().shared(), state }
    }

    fn serves(&self, generation: Option<u64>, max_age: Duration) -> bool {
        Some(self.generation) == generation
            && match *self.state.lock() {
                State::Building => true,
                State::Failed => false,
                State::Built { since, is_claimed } => {
                    since.elapsed() < if is_claimed { max_age } else { max_age.max(UNCLAIMED) }
                }
            }
    }

    fn age(&self) -> Option<Duration> {
        if let State::Built { since, .. } = *self.state.lock() { Some(since.elapsed()) } else { None }
    }
}
