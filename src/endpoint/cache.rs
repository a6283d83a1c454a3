//! Finished pages, bounded in bytes and in age.

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::time::Duration;

use super::Request;
use crate::rdf::{Page, View};

/// moka evicts only after some dozens of insertions. For pages below this fraction of the cache,
/// that is soon enough.
const SMALL_SHARE: u64 = 2048;

pub struct Cache {
    /// Nothing when caching is off.
    pages: Option<moka::future::Cache<Key, Arc<Page>>>,
    hits: AtomicU64,
    misses: AtomicU64,
}

#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Key {
    pub generation: u64,
    copy: Option<u64>,
    text: Arc<str>,
    view: View,
}

#[derive(Debug, serde::Serialize, schemars::JsonSchema)]
pub struct CacheStats {
    pub hits: u64,
    pub misses: u64,
    pub bytes: u64,
}

impl Cache {
    pub fn new(ttl: Duration, bytes: u64) -> Self {
        let weigh = |key: &Key, page: &Arc<Page>| {
            u32::try_from(key.text.len() + page.weight()).unwrap_or(u32::MAX)
        };
        let pages = (!ttl.is_zero() && bytes > 0).then(|| {
            moka::future::Cache::builder()
                .time_to_live(ttl)
                .max_capacity(bytes)
                .weigher(weigh)
                .build()
        });
        Self { pages, hits: AtomicU64::new(0), misses: AtomicU64::new(0) }
    }

    pub fn key(&self, generation: u64, request: &Request) -> Key {
        Key {
            generation,
            copy: request.copy.as_ref().map(|copy| copy.number),
            text: request.query.text().into(),
            view: request.view,
        }
    }

    pub async fn get(&self, key: &Key) -> Option<Arc<Page>> {
        let page = self.pages.as_ref()?.get(key).await;
        if page.is_some() { &self.hits } else { &self.misses }.fetch_add(1, Relaxed);
        page
    }

    pub async fn insert(&self, key: Key, page: Arc<Page>) {
        if let Some(pages) = &self.pages {
            let is_large =
                page.weight() as u64 > pages.policy().max_capacity().unwrap_or(0) / SMALL_SHARE;
            pages.insert(key, page).await;
            if is_large {
                pages.run_pending_tasks().await;
            }
        }
    }

    pub fn clear(&self) {
        self.pages.iter().for_each(moka::future::Cache::invalidate_all);
    }

    pub async fn stats(&self) -> CacheStats {
        let mut bytes = 0;
        if let Some(pages) = &self.pages {
            pages.run_pending_tasks().await;
            bytes = pages.weighted_size();
        }
        CacheStats { hits: self.hits.load(Relaxed), misses: self.misses.load(Relaxed), bytes }
    }
}
