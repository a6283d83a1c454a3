//! A dataset's state, as callers and operators see it.

use schemars::JsonSchema;
use serde::Serialize;

use crate::dataset;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Health {
    Up,
    Down,
    Unknown,
}

#[derive(Serialize, JsonSchema)]
pub struct CacheStats {
    pub hits: u64,
    pub misses: u64,
    pub bytes: u64,
}

impl From<dataset::Health> for Health {
    fn from(health: dataset::Health) -> Self {
        match health {
            dataset::Health::Up => Self::Up,
            dataset::Health::Down => Self::Down,
            dataset::Health::Unknown => Self::Unknown,
        }
    }
}

impl From<dataset::CacheStats> for CacheStats {
    fn from(dataset::CacheStats { hits, misses, bytes }: dataset::CacheStats) -> Self {
        Self { hits, misses, bytes }
    }
}
