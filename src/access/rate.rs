//! One principal's `http.calls_per_minute`.

use std::num::NonZeroU32;
use std::time::{Duration, Instant};

use governor::clock::Clock;
use governor::middleware::NoOpMiddleware;
use governor::state::{InMemoryState, NotKeyed};
use governor::{Quota, RateLimiter};
use parking_lot::Mutex;

use crate::error::{Code, Result};

type Limiter = RateLimiter<NotKeyed, InMemoryState, TokioClock, NoOpMiddleware<Instant>>;

#[derive(Default)]
pub struct Rate(Mutex<Option<Allowance>>);

struct Allowance {
    /// The limit that the limiter was made for, which a reload may change.
    per_minute: NonZeroU32,
    limiter: Limiter,
    last_call: Instant,
}

/// The clock that deadlines go by too.
struct TokioClock;

impl Clock for TokioClock {
    type Instant = Instant;

    fn now(&self) -> Instant {
        tokio::time::Instant::now().into_std()
    }
}

impl Rate {
    /// Fails with `busy`, and the time to wait, if the minute's calls are used up.
    pub fn count_call(&self, per_minute: NonZeroU32) -> Result<()> {
        let mut current = self.0.lock();
        let now = TokioClock.now();
        current.take_if(|allowance| allowance.per_minute != per_minute);
        let allowance = current.get_or_insert_with(|| Allowance {
            per_minute,
            limiter: Limiter::direct_with_clock(Quota::per_minute(per_minute), TokioClock),
            last_call: now,
        });
        allowance.last_call = now;
        let Err(refusal) = allowance.limiter.check() else { return Ok(()) };
        let seconds = refusal.wait_time_from(now).as_secs() + 1;
        let message = format!("you have made {per_minute} calls within a minute");
        let hint =
            format!("Try again in {seconds} s. The operator can raise `http.calls_per_minute`.");
        Err(Code::Busy.error(message, hint).with("retry_after_s", seconds))
    }

    /// Whether no earlier call counts any more.
    pub fn has_refilled(&self) -> bool {
        let current = self.0.lock();
        let Some(allowance) = &*current else { return true };
        TokioClock.now() - allowance.last_call >= Duration::from_secs(60)
    }
}

#[cfg(test)]
mod tests {
    use std::time::Duration;

    use super::*;

    const THREE: NonZeroU32 = NonZeroU32::new(3).unwrap();

    fn used_up() -> Rate {
        let rate = Rate::default();
        for _ in 0..3 {
            rate.count_call(THREE).unwrap();
        }
        rate
    }

    #[tokio::test(start_paused = true)]
    async fn a_refused_call_passes_after_the_wait_that_it_was_told() {
        let rate = used_up();
        let wait = rate.count_call(THREE).unwrap_err().fields["retry_after_s"].as_u64().unwrap();
        tokio::time::advance(Duration::from_secs(wait - 2)).await;
        assert_eq!(rate.count_call(THREE).unwrap_err().code, Code::Busy);
        tokio::time::advance(Duration::from_secs(2)).await;
        assert!(rate.count_call(THREE).is_ok());
    }

    #[tokio::test(start_paused = true)]
    async fn a_raised_limit_holds_at_once() {
        assert!(used_up().count_call(THREE.saturating_add(1)).is_ok());
    }
}
