use std::sync::atomic::{AtomicU32, AtomicU64, Ordering};

use async_trait::async_trait;
use tokio::time::{advance, sleep};

use super::*;
use crate::error::{Code, Error};

const SECOND: Duration = Duration::from_secs(1);
const LIFETIME: Duration = Duration::from_secs(60);
const INDEX_BYTES: usize = 400;
const CURRENT: Requirements =
    Requirements { variant: 0, generation: Some(0), max_age: Some(LIFETIME), patience: None };
const IMPATIENT: Requirements = Requirements { patience: Some(SECOND), ..CURRENT };

/// An index that is the number of its build, and 100 more for each time that it has caught up.
struct Bench {
    cache: IndexCache,
    builds: Arc<AtomicU32>,
    build_time: Duration,
    /// The generation of the store.
    generation: Arc<AtomicU64>,
    reads_a_snapshot: bool,
}

struct Numberer {
    builds: Arc<AtomicU32>,
    build_time: Duration,
    failure: Option<Error>,
    is_still_current: Box<dyn Fn() -> bool + Send + Sync>,
    reads_a_snapshot: bool,
}

#[async_trait]
impl Maker<u32> for Numberer {
    async fn build(&self) -> Result<(u32, Duration)> {
        let number = self.builds.fetch_add(1, Ordering::Relaxed) + 1;
        sleep(self.build_time).await;
        self.failure.clone().map_or(Ok((number, Duration::ZERO)), Err)
    }

    async fn update(&self, index: Derived<u32>, _: u64) -> Update<u32> {
        Update::New(index.value + 100)
    }

    fn reads_a_snapshot(&self) -> bool {
        self.reads_a_snapshot
    }

    fn is_still_current(&self) -> bool {
        (self.is_still_current)()
    }

    fn bytes(&self, _: &u32) -> usize {
        INDEX_BYTES
    }
}

impl Bench {
    fn new(build_time: Duration) -> Self {
        Self {
            cache: IndexCache::new(Pool::new(1000)),
            builds: Arc::default(),
            build_time,
            generation: Arc::default(),
            reads_a_snapshot: false,
        }
    }

    fn maker(&self, failure: Option<&Error>) -> Numberer {
        let generation = self.generation.clone();
        let own = generation.load(Ordering::Relaxed);
        Numberer {
            builds: self.builds.clone(),
            build_time: self.build_time,
            failure: failure.cloned(),
            is_still_current: Box::new(move || generation.load(Ordering::Relaxed) == own),
            reads_a_snapshot: self.reads_a_snapshot,
        }
    }

    /// Advances the generation, and gives the requirements of a caller after that.
    fn write(&self, requirements: Requirements) -> Requirements {
        Requirements {
            generation: Some(self.generation.fetch_add(1, Ordering::Relaxed) + 1),
            ..requirements
        }
    }

    async fn get(&self, requirements: Requirements) -> Option<u32> {
        Some(self.cache.get(requirements, || self.maker(None)).await?.outcome.unwrap().value)
    }

    async fn fail(&self, error: &Error) {
        let obtained = self.cache.get(CURRENT, || self.maker(Some(error))).await;
        assert!(obtained.unwrap().outcome.is_err());
    }
}

#[tokio::test(start_paused = true)]
async fn callers_share_a_build_until_its_lifetime_is_over() {
    let bench = Bench::new(SECOND);
    assert_eq!(tokio::join!(bench.get(CURRENT), bench.get(CURRENT)), (Some(1), Some(1)));
    advance(LIFETIME - SECOND).await;
    assert_eq!(bench.get(CURRENT).await, Some(1));
    advance(SECOND).await;
    assert_eq!(bench.get(CURRENT).await, Some(2));
}

#[tokio::test(start_paused = true)]
async fn an_index_catches_up_before_it_serves_a_later_generation() {
    let bench = Bench::new(SECOND);
    assert_eq!(bench.get(CURRENT).await, Some(1));
    assert_eq!(bench.get(bench.write(CURRENT)).await, Some(101));
    assert!(bench.cache.peek::<u32>(0, 0).is_none());
    assert_eq!(bench.cache.pool.used(), INDEX_BYTES);
}

#[tokio::test(start_paused = true)]
async fn catching_up_makes_an_index_no_younger() {
    let bench = Bench::new(SECOND);
    bench.get(CURRENT).await;
    advance(LIFETIME / 2).await;
    assert_eq!(bench.get(bench.write(CURRENT)).await, Some(101));
    advance(LIFETIME / 2).await;
    assert_eq!(bench.get(bench.write(CURRENT)).await, Some(2));
}

#[tokio::test(start_paused = true)]
async fn a_build_that_a_write_overtakes_catches_up_only_if_it_read_a_snapshot() {
    for (reads_a_snapshot, expected) in [(true, 101), (false, 2)] {
        let bench = Bench { reads_a_snapshot, ..Bench::new(5 * SECOND) };
        assert_eq!(bench.get(IMPATIENT).await, None);
        let requirements = bench.write(CURRENT);
        sleep(10 * SECOND).await;
        assert_eq!(bench.get(requirements).await, Some(expected));
    }
}

#[tokio::test(start_paused = true)]
async fn a_build_goes_on_when_its_caller_gives_up() {
    let bench = Bench::new(5 * SECOND);
    assert_eq!(bench.get(IMPATIENT).await, None);
    sleep(LIFETIME + 10 * SECOND).await;
    assert_eq!(bench.get(CURRENT).await, Some(1));
}

#[tokio::test(start_paused = true)]
async fn an_expired_index_serves_while_the_next_is_built() {
    let mut bench = Bench::new(SECOND / 2);
    bench.cache = IndexCache::new(Pool::new(10 * INDEX_BYTES));
    assert_eq!(bench.get(IMPATIENT).await, Some(1));
    advance(LIFETIME).await;
    assert_eq!(bench.get(IMPATIENT).await, Some(1));
    sleep(SECOND).await;
    assert_eq!(bench.get(IMPATIENT).await, Some(2));
}

#[tokio::test(start_paused = true)]
async fn an_index_is_evicted_before_a_call_is_refused_memory() {
    let bench = Bench::new(SECOND);
    bench.get(CURRENT).await;
    assert_eq!(bench.cache.pool.used(), INDEX_BYTES);
    let _other_call = bench.cache.pool.charge(400);
    bench.cache.pool.open().resize(250).unwrap();
    assert_eq!(bench.get(CURRENT).await, Some(2));
}

#[tokio::test(start_paused = true)]
async fn a_write_frees_the_index_that_it_outdates() {
    let bench = Bench::new(SECOND);
    bench.get(CURRENT).await;
    bench.cache.after_write(2);
    assert_eq!(bench.cache.pool.used(), 0);
}

#[tokio::test(start_paused = true)]
async fn only_a_failure_that_would_recur_is_kept() {
    for (code, builds) in [(Code::TooLarge, 1), (Code::StoreError, 2)] {
        let bench = Bench::new(SECOND);
        bench.fail(&code.error("", "")).await;
        bench.fail(&code.error("", "")).await;
        assert_eq!(bench.builds.load(Ordering::Relaxed), builds);
    }
}
