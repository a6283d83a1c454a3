//! Threads for work that computes or blocks, the means to stop it, and the memory that it shares.

mod allocator;
mod drive;
mod job;
mod pool;

pub use allocator::{MeteredAllocator, keep_releasing_memory, measured};
pub use drive::drive;
pub use job::{check, checkpoint, fail, metered, reserve, run, run_unless};
pub use pool::{Evictable, Pool, Reservation, Reserved, on_own_account};
