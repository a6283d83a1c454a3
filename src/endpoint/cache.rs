//! Finished pages, bounded in bytes and in age.

use std::hash::{BuildHasher, Hash, Hasher, RandomState};
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, LazyLock};
use std::time::Duration;

use super::request::PageRequest;
use crate::rdf::{Page, View};

/// moka evicts only after some dozens of insertions. For pages below this fraction of the cache,
/// that is soon enough.
const SMALL_SHARE: u64 = 2048;

/// What a page takes in the cache itself, with its key.
const ENTRY_BYTES: usize = 500;

pub struct Cache {
    /// `None` when caching is off.
    pages: Option<moka::future::Cache<Key, Entry>>,
    max_bytes: u64,
    hits: AtomicU64,
    misses: AtomicU64,
}

#[derive(Clone)]
struct Entry {
    page: Arc<Page>,
    /// The generation in which what its query reads last changed.
    generation: u64,
}

/// All that a page depends on, beside the data.
#[derive(Clone, PartialEq, Eq)]
pub struct Key {
    /// A hash of the other fields. A read looks its key up several times, and a query may be long.
    digest: u64,
    copy: Option<u64>,
    text: Arc<str>,
    view: View,
}

#[derive(Debug, Clone, Copy)]
pub struct CacheStats {
    pub hits: u64,
    pub misses: u64,
    pub bytes: u64,
}

impl Key {
    pub fn new(request: &PageRequest) -> Self {
        static HASHER: LazyLock<RandomState> = LazyLock::new(RandomState::new);
        let copy = request.copy.as_ref().map(|copy| copy.number);
        let text = request.query.text();
        let digest = HASHER.hash_one((copy, text, request.view));
        Self { digest, copy, text: text.into(), view: request.view }
    }
}

impl Hash for Key {
    fn hash<H: Hasher>(&self, hasher: &mut H) {
        hasher.write_u64(self.digest);
    }
}

impl Cache {
    pub fn new(lifetime: Duration, max_bytes: u64) -> Self {
        let mut pages = None;
        if !lifetime.is_zero() && max_bytes > 0 {
            let builder = moka::future::Cache::builder().time_to_live(lifetime);
            pages = Some(builder.max_capacity(max_bytes).weigher(weight).build());
        }
        Self { pages, max_bytes, hits: AtomicU64::new(0), misses: AtomicU64::new(0) }
    }

    /// The page, unless it is of another generation.
    pub async fn get(&self, key: &Key, generation: u64) -> Option<Arc<Page>> {
        let entry = self.pages.as_ref()?.get(key).await;
        let page = entry.filter(|entry| entry.generation == generation).map(|entry| entry.page);
        let counter = if page.is_some() { &self.hits } else { &self.misses };
        counter.fetch_add(1, Relaxed);
        page
    }

    pub async fn insert(&self, key: Key, generation: u64, page: Arc<Page>) {
        let Some(pages) = &self.pages else { return };
        let is_large = page.weight() as u64 > self.max_bytes / SMALL_SHARE;
        pages.insert(key, Entry { page, generation }).await;
        if is_large {
            pages.run_pending_tasks().await;
        }
    }

    pub fn clear(&self) {
        if let Some(pages) = &self.pages {
            pages.invalidate_all();
        }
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

fn weight(key: &Key, entry: &Entry) -> u32 {
    u32::try_from(ENTRY_BYTES + key.text.len() + entry.page.weight()).unwrap_or(u32::MAX)
}
