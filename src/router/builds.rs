//! The part of [`Call`] that builds things from a whole dataset, in the background.

use std::sync::Arc;
use std::time::Duration;

use parking_lot::Mutex;
use tokio::time::Instant;

use super::Call;
use super::derived::Needs;

use crate::error::{Error, Result};

/// How long a background build may take.
const BUILD_TIMEOUT: Duration = Duration::from_secs(600);

/// What [`Call::refreshed`] gives.
pub struct Refreshed<T> {
    pub value: Arc<T>,
    /// It is older than `cache_ttl_s`, and serves only while the next is built.
    pub is_expired: bool,
}

impl Call {
    /// Something that is built from the dataset, and kept for a generation and the cache's
    /// lifetime.
    pub async fn derived<T, F>(
        &self,
        key: &'static str,
        build: impl FnOnce(Self) -> F,
    ) -> Result<Arc<T>>
    where
        T: Send + Sync + 'static,
        F: Future<Output = Result<T>> + Send + 'static,
    {
        let built = self.obtain(key, None, build).await?;
        built.map(|built| built.value).ok_or_else(|| Error::internal("a build was not waited for"))
    }

    /// Like [`Self::derived`], for things that may be a little old. Once its lifetime is over, the
    /// old one serves while the next is built. Gives nothing if a first build takes more than
    /// half of a call's time.
    pub async fn refreshed<T, F>(
        &self,
        key: &'static str,
        build: impl FnOnce(Self) -> F,
    ) -> Result<Option<Refreshed<T>>>
    where
        T: Send + Sync + 'static,
        F: Future<Output = Result<T>> + Send + 'static,
    {
        self.obtain(key, Some(self.time_left() / 2), build).await
    }

    /// What has been built under `key` for the present generation, however long ago.
    pub fn already_derived<T: Send + Sync + 'static>(&self, key: &'static str) -> Option<Arc<T>> {
        let dataset = self.dataset.as_ref()?;
        dataset.derived.peek(key, dataset.endpoint.generation.settled()?)
    }

    async fn obtain<T, F>(
        &self,
        key: &'static str,
        patience: Option<Duration>,
        build: impl FnOnce(Self) -> F,
    ) -> Result<Option<Refreshed<T>>>
    where
        T: Send + Sync + 'static,
        F: Future<Output = Result<T>> + Send + 'static,
    {
        let dataset = self.dataset()?;
        let timeout = Arc::new(Mutex::new(Some(BUILD_TIMEOUT.max(dataset.settings.timeout_s.0))));
        let builder = Self {
            started: Instant::now(),
            timeout,
            background: true,
            copy: None,
            notes: Arc::default(),
            ..self.clone()
        };
        let work = build(builder.clone());
        let work = async move {
            builder.in_time(work).await.map(|value| (value, builder.notes.lock().age))
        };
        // Only a write can change an embedded dataset.
        let lifetime = if dataset.dialect().is_in_process {
            Duration::MAX
        } else {
            dataset.settings.cache_ttl_s.0
        };
        let max_age = (dataset.dialect().is_in_process || !self.fresh).then_some(lifetime);
        let got = dataset
            .derived
            .get(
                key,
                Needs {
                    generation: dataset.endpoint.generation.current().await,
                    max_age,
                    patience,
                },
                Box::pin(work),
            )
            .await?;
        let age = got.as_ref().and_then(|got| got.age);
        self.note_read(age.is_some());
        let mut notes = self.notes.lock();
        notes.age = notes.age.max(age.unwrap_or_default());
        Ok(got.map(|got| Refreshed {
            value: got.value,
            is_expired: age.is_some_and(|age| age > lifetime),
        }))
    }
}
