//! Threads for work that computes or blocks, and the means to stop it.

mod meter;
mod pool;

use std::cell::RefCell;
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, LazyLock};

use tokio::runtime::{Builder, Runtime};

use crate::error::{Code, Error, Result};
pub use meter::MeteredAllocator;
pub use pool::{Evictable, Pool, Reservation};

/// The parser and the evaluator recurse once per operator. This holds the longest chain that the
/// guard admits, in a debug build too, and costs only the pages that are touched.
const STACK_BYTES: usize = 256 << 20;

/// What one query may allocate while it is evaluated. Sorting ten million rows fits.
pub const EVALUATION_BYTES: usize = 1 << 30;

/// A runtime of which only the blocking threads are used, for their stack size.
static POOL: LazyLock<std::io::Result<Runtime>> = LazyLock::new(|| {
    Builder::new_current_thread()
        .thread_name("sparqlmux-cpu")
        .thread_stack_size(STACK_BYTES)
        .build()
});

thread_local! {
    static JOB: RefCell<Option<Job>> = const { RefCell::new(None) };
}

struct Job {
    abandoned: Arc<AtomicBool>,
    /// The meter's reading above which the job is stopped.
    ceiling: isize,
}

/// Why a job was unwound.
enum Stop {
    Abandoned,
    OutOfMemory,
    Failed(Error),
}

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
    let job = move || {
        JOB.set(Some(Job { abandoned, ceiling: isize::MAX }));
        let outcome = catch_unwind(AssertUnwindSafe(|| {
            checkpoint();
            work()
        }));
        JOB.set(None);
        outcome.unwrap_or_else(|cause| match cause.downcast_ref() {
            Some(Stop::OutOfMemory) => Err(Code::TooLarge.error(
                format!("the request needs more than {} MiB of memory", EVALUATION_BYTES >> 20),
                "Look for patterns that share no variable, and narrow what is sorted or grouped.",
            )),
            Some(Stop::Failed(error)) => Err(error.clone()),
            Some(Stop::Abandoned) => Err(Error::internal("the work was abandoned")),
            None => Err(Error::internal("a worker panicked")),
        })
    };
    let pool = POOL.as_ref().map_err(Error::internal)?;
    pool.spawn_blocking(job).await.map_err(Error::internal)?
}

/// Runs `work` in place if it `is_brief`: handing it to a thread and back takes a tenth of a
/// millisecond.
pub async fn run_unless<T: Send + 'static>(
    is_brief: bool,
    work: impl FnOnce() -> Result<T> + Send + 'static,
) -> Result<T> {
    if is_brief { work() } else { run(work).await }
}

/// Runs `work` with at most [`EVALUATION_BYTES`] more memory than the job holds now.
pub fn metered<T>(work: impl FnOnce() -> T) -> T {
    let set = |ceiling| {
        JOB.with_borrow_mut(|job| {
            job.as_mut().map(|job| std::mem::replace(&mut job.ceiling, ceiling))
        })
    };
    let before = set(meter::held().saturating_add_unsigned(EVALUATION_BYTES));
    let outcome = work();
    before.map(set);
    outcome
}

/// Ends the current job if nobody waits for it any more, or if it holds too much memory.
///
/// It unwinds, because the evaluator has loops in which no error can be returned.
#[inline]
pub fn checkpoint() {
    reserve(0);
}

/// A [`checkpoint`] before an allocation of up to `bytes`.
#[inline]
pub fn reserve(bytes: usize) {
    let stop = JOB.with_borrow(|job| {
        let job = job.as_ref()?;
        if job.abandoned.load(Ordering::Relaxed) {
            return Some(Stop::Abandoned);
        }
        (meter::held().saturating_add_unsigned(bytes) > job.ceiling).then_some(Stop::OutOfMemory)
    });
    if let Some(stop) = stop.filter(|_| !std::thread::panicking()) {
        resume_unwind(Box::new(stop));
    }
}

/// Ends the current job with an error, from a place that cannot return one.
pub fn fail(error: Error) -> ! {
    resume_unwind(Box::new(Stop::Failed(error)))
}
