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

type Value = Arc<dyn Any + Send + Sync>;
type Build = Shared<BoxFuture<'static, Result<Value>>>;

#[derive(Default)]
pub struct Derived(DashMap<&'static str, Entry>);

struct Entry {
    generation: u64,
    build: Build,
    /// When the build ended, and whether it succeeded.
    ended: Arc<Mutex<Option<(Instant, bool)>>>,
}

impl Derived {
    /// The value under `key`, and whether it was there already. A build goes on when its callers leave,
    /// until a newer one replaces it. Without a `generation` it serves this caller alone.
    pub async fn get<T: Any + Send + Sync>(
        &self,
        key: &'static str,
        generation: Option<u64>,
        max_age: Duration,
        build: impl Future<Output = Result<T>> + Send + 'static,
    ) -> Result<(Arc<T>, bool)> {
        let is_usable = |entry: &Entry| {
            Some(entry.generation) == generation
                && entry.ended.lock().is_none_or(|(at, succeeded)| succeeded && at.elapsed() < max_age)
        };
        let (build, was_built) = match self.0.entry(key) {
            dashmap::Entry::Occupied(slot) if is_usable(slot.get()) => {
                (slot.get().build.clone(), slot.get().ended.lock().is_some())
            }
            slot => {
                let entry = Entry::start(generation.unwrap_or_default(), build);
                let build = entry.build.clone();
                generation.map(|_| slot.insert(entry));
                (build, false)
            }
        };
        Ok((build.await?.downcast().map_err(|_| Error::internal("two things are derived under one key"))?, was_built))
    }
}

impl Entry {
    fn start<T: Any + Send + Sync>(generation: u64, build: impl Future<Output = Result<T>> + Send + 'static) -> Self {
        let ended = Arc::new(Mutex::new(None));
        let end = ended.clone();
        let task = AbortOnDropHandle::new(tokio::spawn(async move {
            let outcome = std::panic::AssertUnwindSafe(build)
                .catch_unwind()
                .await
                .unwrap_or_else(|_| Err(Error::internal("a build panicked")));
            *end.lock() = Some((Instant::now(), outcome.is_ok()));
            outcome.map(|value| Arc::new(value) as Value)
        }));
        Self { generation, build: async { task.await.map_err(Error::internal)? }.boxed().shared(), ended }
    }
}
