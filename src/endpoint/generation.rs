//! Counts writes, so that nothing read before one is served after it.

use std::sync::Arc;
use std::time::Duration;

use parking_lot::Mutex;
use tokio::time::Instant;

#[derive(Default)]
pub struct Generation(Arc<Mutex<State>>);

#[derive(Default)]
struct State {
    number: u64,
    writing: usize,
    /// A write that got no answer may still land until then.
    unsettled_until: Option<Instant>,
}

/// A write attempt. The generation advances when it begins, and again when it ends, however it ends.
pub struct Writing(Arc<Mutex<State>>);

impl Generation {
    /// Nothing while the data may be changing: what is read then is neither shared nor kept.
    pub fn settled(&self) -> Option<u64> {
        let state = self.0.lock();
        (state.writing == 0 && state.unsettled_until.is_none_or(|until| until <= Instant::now()))
            .then_some(state.number)
    }

    pub fn begin_write(&self) -> Writing {
        let mut state = self.0.lock();
        state.number += 1;
        state.writing += 1;
        Writing(self.0.clone())
    }
}

impl Writing {
    pub fn may_land_within(&self, time: Duration) {
        self.0.lock().unsettled_until = Some(Instant::now() + time);
    }
}

impl Drop for Writing {
    fn drop(&mut self) {
        let mut state = self.0.lock();
        state.number += 1;
        state.writing -= 1;
    }
}
