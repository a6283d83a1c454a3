//! The settings of a dataset's history of changes.

use std::path::PathBuf;
use std::time::Duration;

use serde::Deserialize;

use super::seconds::Seconds;

const SECONDS_PER_DAY: u64 = 24 * 60 * 60;
const DEFAULT_DAYS: u64 = 30;

#[derive(Debug, Clone, PartialEq)]
pub struct HistoryConfig {
    pub path: PathBuf,
    /// How long a change is kept.
    pub lifetime: Duration,
}

/// A span of time, written as a number of days that may have a fraction.
#[derive(Debug, Deserialize)]
#[serde(try_from = "f64")]
pub(super) struct Days(pub Duration);

impl Default for Days {
    fn default() -> Self {
        Self(Duration::from_secs(DEFAULT_DAYS * SECONDS_PER_DAY))
    }
}

impl TryFrom<f64> for Days {
    type Error = &'static str;

    fn try_from(days: f64) -> Result<Self, Self::Error> {
        match Seconds::try_from(days * SECONDS_PER_DAY as f64) {
            Ok(Seconds(span)) if !span.is_zero() => Ok(Self(span)),
            _ => Err("expected a number of days above zero"),
        }
    }
}
