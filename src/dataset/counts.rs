//! How many matches patterns have in a dataset, as joins have learnt it.

use std::time::Duration;

use tokio::time::Instant;

const REMEMBERED_BYTES: u64 = 1 << 20;
/// What a count takes in the cache, beside its query's text.
const ENTRY_BYTES: usize = 300;

/// By generation and query.
pub struct Counts(moka::future::Cache<(u64, String), (u64, Instant)>);

impl Default for Counts {
    fn default() -> Self {
        let weigh = |(_, query): &(u64, String), _: &_| {
            u32::try_from(query.len() + ENTRY_BYTES).unwrap_or(u32::MAX)
        };
        Self(moka::future::Cache::builder().max_capacity(REMEMBERED_BYTES).weigher(weigh).build())
    }
}

impl Counts {
    /// `None` if there is none that is younger than `lifetime`.
    pub async fn get(&self, generation: u64, query: &str, lifetime: Duration) -> Option<u64> {
        let (count, learnt) = self.0.get(&(generation, query.to_owned())).await?;
        (learnt.elapsed() < lifetime).then_some(count)
    }

    pub async fn insert(&self, generation: u64, query: &str, count: u64) {
        self.0.insert((generation, query.to_owned()), (count, Instant::now())).await;
    }
}
