//! The summaries that joins have learnt of a dataset.

use std::sync::Arc;
use std::time::Duration;

use tokio::time::Instant;

use super::reader::Reader;
use super::summary::Summary;
use crate::endpoint::CachePolicy;

/// How long a summary is kept where the cache is off.
const LIFETIME: Duration = Duration::from_secs(60);

/// A dataset's summaries, as one call may use them.
pub struct Summaries<'a> {
    reader: &'a Reader,
    /// `None` while a write is under way.
    generation: Option<u64>,
    opened: Instant,
}

impl Reader {
    /// The dataset's summaries. Call it before the store is asked, so that a write meanwhile
    /// outdates what is learnt.
    pub async fn summaries(&self) -> Summaries<'_> {
        let generation = self.dataset.endpoint().generation().current().await;
        Summaries { reader: self, generation, opened: Instant::now() }
    }
}

impl Summaries<'_> {
    /// The summary of a pattern. `None` if there is none or it has expired. A fresh read of a
    /// remote store gets none that could rule matches out, since that may be outdated.
    pub async fn get(&self, pattern: &str) -> Option<Arc<Summary>> {
        let dataset = &self.reader.dataset;
        let key = (self.generation?, pattern.to_owned());
        let (summary, learnt) = dataset.summaries.0.get(&key).await?;
        let cache_lifetime = dataset.settings.cache_ttl_s.0;
        let lifetime = if cache_lifetime.is_zero() { LIFETIME } else { cache_lifetime };
        let accepts_stale = self.reader.cache == CachePolicy::Use || !summary.rules_out_some();
        // Only a write can change data that is in this process.
        if dataset.dialect().is_in_process || (accepts_stale && learnt.elapsed() < lifetime) {
            return Some(summary);
        }
        None
    }

    pub async fn insert(&self, pattern: &str, summary: Arc<Summary>) {
        if let Some(generation) = self.generation {
            let key = (generation, pattern.to_owned());
            self.reader.dataset.summaries.0.insert(key, (summary, self.opened)).await;
        }
    }
}
