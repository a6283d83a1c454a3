//! An operator's share of the memory pool.

use crate::cpu::{Pool, Reservation};
use crate::error::Result;

/// An operator may hold this much without asking, and asks for this much more than it needs.
const STEP_BYTES: usize = 64 << 10;

/// A reservation that grows in steps, and is given back when it is dropped.
#[derive(Default)]
pub struct Memory(Option<Reservation>);

impl Memory {
    /// Fails with `too_large` if the pool has no room for `bytes` in all.
    #[inline]
    pub fn hold(&mut self, bytes: usize) -> Result<()> {
        if bytes <= self.0.as_ref().map_or(STEP_BYTES, Reservation::bytes) {
            return Ok(());
        }
        self.0.get_or_insert_with(|| Pool::shared().open()).resize(bytes + STEP_BYTES)
    }
}
