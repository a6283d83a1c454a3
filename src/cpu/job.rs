//! One piece of work on a worker thread.

use std::any::Any;
use std::cell::RefCell;
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, LazyLock};

use tokio::runtime::{Builder, Runtime};

use super::allocator;
use super::pool::{ACCOUNT, Pool, Reservation, current_account};
use crate::error::{Error, Result};

/// The parser and the evaluator recurse once per operator. This holds the longest chain that the
/// guard admits, in a debug build too, and costs only the pages that are touched.
const STACK_BYTES: usize = 256 << 20;
/// More than there can be calls. Slots and workers bound the threads of each dataset, and a bound
/// on all of them together would let one dataset keep another waiting.
const MAX_THREADS: usize = 1 << 15;
/// A job asks the pool for at least this much at a time, and for nothing while it holds less.
const STEP_BYTES: usize = 256 << 10;

/// After a job that held this much, its thread gives the freed memory back at once. Otherwise the
/// next job would take as much again on another thread.
const RELEASE_BYTES: usize = 4 << 20;

/// A runtime of which only the blocking threads are used, for their stack size.
static THREADS: LazyLock<std::io::Result<Runtime>> = LazyLock::new(|| {
    Builder::new_current_thread()
        .thread_name("sparqlmux-cpu")
        .thread_stack_size(STACK_BYTES)
        .max_blocking_threads(MAX_THREADS)
        .build()
});

thread_local! {
    static JOB: RefCell<Option<Job>> = const { RefCell::new(None) };
}

struct Job {
    abandoned: Arc<AtomicBool>,
    /// `None` outside [`metered`].
    meter: Option<Meter>,
}

/// Keeps a reservation as large as what the thread has allocated since the meter began.
struct Meter {
    /// The allocator's count when it began.
    base: isize,
    reservation: Reservation,
}

/// Why a job was unwound.
struct Stop(Error);

struct AbandonOnDrop(Arc<AtomicBool>);

impl Drop for AbandonOnDrop {
    fn drop(&mut self) {
        self.0.store(true, Ordering::Relaxed);
    }
}

/// Runs `work` off the async threads. Dropping the future stops it at its next [`checkpoint`].
pub async fn run<T: Send + 'static>(
    work: impl FnOnce() -> Result<T> + Send + 'static,
) -> Result<T> {
    let abandoned = Arc::new(AtomicBool::new(false));
    let _abandon = AbandonOnDrop(abandoned.clone());
    let span = tracing::Span::current();
    let account = current_account();
    let job = move || {
        let _entered = span.enter();

        JOB.set(Some(Job { abandoned, meter: None }));
        let outcome = catch_unwind(AssertUnwindSafe(|| {
            checkpoint();
            ACCOUNT.sync_scope(account, work)
        }));
        JOB.set(None);

        outcome.unwrap_or_else(|cause| Err(error_of(cause)))
    };
    let threads = THREADS.as_ref().map_err(Error::internal)?;
    threads.spawn_blocking(job).await.map_err(Error::internal)?
}

/// Drops a value on a worker, without waiting for that.
pub(super) fn discard(value: impl Send + 'static) {
    if let Ok(threads) = THREADS.as_ref() {
        threads.spawn_blocking(move || drop(value));
    }
}

fn error_of(unwound: Box<dyn Any + Send>) -> Error {
    match unwound.downcast::<Stop>() {
        Ok(stop) => stop.0,
        Err(_) => Error::internal("a worker panicked"),
    }
}

/// Runs `work` in place if it `is_brief`, since handing it to a thread and back takes a tenth of a
/// millisecond.
pub async fn run_unless<T: Send + 'static>(
    is_brief: bool,
    work: impl FnOnce() -> Result<T> + Send + 'static,
) -> Result<T> {
    if is_brief { work() } else { run(work).await }
}

/// Runs `work`, and reserves what it allocates from the shared pool. A [`checkpoint`] ends the job
/// with `too_large` if the pool refuses.
pub fn metered<T>(work: impl FnOnce() -> T) -> T {
    let began = JOB.with_borrow_mut(|job| match job {
        Some(Job { meter: meter @ None, .. }) => {
            *meter = Some(Meter { base: allocator::held(), reservation: Pool::shared().open() });
            true
        }
        _ => false,
    });
    let outcome = work();
    if began {
        JOB.with_borrow_mut(|job| job.as_mut()?.meter.take());
    }
    outcome
}

/// Fails if nobody waits for the current job any more, or if it holds too much memory.
#[inline]
pub fn check() -> Result<()> {
    check_before_allocating(0)
}

/// A [`check`] that unwinds, for the callbacks of libraries, from which no error can be returned.
#[inline]
pub fn checkpoint() {
    reserve(0);
}

/// A [`checkpoint`] before an allocation of up to `bytes`.
#[inline]
pub fn reserve(bytes: usize) {
    if let Err(error) = check_before_allocating(bytes)
        && !std::thread::panicking()
    {
        fail(error);
    }
}

#[inline]
fn check_before_allocating(bytes: usize) -> Result<()> {
    JOB.with_borrow_mut(|job| {
        let Some(job) = job else { return Ok(()) };
        if job.abandoned.load(Ordering::Relaxed) {
            return Err(Error::internal("the work was abandoned"));
        }
        match &mut job.meter {
            Some(meter) => meter.make_room(bytes),
            None => Ok(()),
        }
    })
}

/// Ends the current job with an error, from a place that cannot return one.
pub fn fail(error: Error) -> ! {
    resume_unwind(Box::new(Stop(error)))
}

impl Drop for Meter {
    fn drop(&mut self) {
        if self.reservation.bytes() > RELEASE_BYTES {
            mimalloc::collect(true);
        }
    }
}

impl Meter {
    #[inline]
    fn make_room(&mut self, bytes: usize) -> Result<()> {
        let held = usize::try_from(allocator::held() - self.base).unwrap_or(0);
        let needed = held.saturating_add(bytes);
        if needed <= self.reservation.bytes().max(STEP_BYTES) {
            return Ok(());
        }
        self.grow(needed)
    }

    #[cold]
    fn grow(&mut self, needed: usize) -> Result<()> {
        let before = allocator::held();
        let outcome = self.reservation.resize(needed.saturating_add(STEP_BYTES));
        // Neither the resizing nor the freeing of an evicted index changes what this job holds.
        self.base += allocator::held() - before;
        outcome
    }
}
