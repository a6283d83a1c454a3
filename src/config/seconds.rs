//! Spans of time in the configuration.

use std::time::Duration;

use serde::Deserialize;

/// Ten years: as good as for ever, and no deadline computed from it overflows.
const MAX_SECONDS: f64 = 315_360_000.0;

/// A span of time, written as a number of seconds that may have a fraction.
#[derive(Debug, Clone, Copy, PartialEq, Deserialize)]
#[serde(try_from = "f64")]
pub struct Seconds(pub Duration);

impl Seconds {
    pub(super) const fn new(seconds: u64) -> Self {
        Self(Duration::from_secs(seconds))
    }
}

impl TryFrom<f64> for Seconds {
    type Error = &'static str;

    fn try_from(seconds: f64) -> Result<Self, Self::Error> {
        Duration::try_from_secs_f64(seconds.clamp(f64::MIN, MAX_SECONDS))
            .map(Self)
            .map_err(|_| "expected zero or more seconds")
    }
}
