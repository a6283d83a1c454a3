//! What state a dataset and its store are in.

use futures_util::future::try_join_all;
use tokio::time::Instant;

use super::handle::Dataset;
use crate::config::StoreKind;
use crate::context::Elapsed;
use crate::endpoint::{CacheStats, Health, Load};
use crate::error::{Code, Error, Result};
use crate::store::{Embedded, Remote, Urls};

impl Dataset {
    /// The error of a call on it that ran out of time. The store is probed, since it may be down.
    pub fn timed_out(&self, Elapsed(timeout): Elapsed) -> Error {
        let message = format!("no answer within {timeout:?}");
        if self.is_loading() {
            return Code::Timeout
                .error(format!("{message}: its files are still loading"), "Try again shortly.");
        }
        self.endpoint().probe_soon();
        let hint = format!(
            "Make the request more selective, or ask the operator to raise \
             `datasets.{}.timeout_s`.",
            self.name
        );
        Code::Timeout.error(message, hint)
    }

    /// Whether it is known, without asking, to hold no triple.
    pub fn is_empty(&self) -> bool {
        self.embedded().and_then(Embedded::size) == Some(0)
    }

    pub fn is_loading(&self) -> bool {
        self.embedded().is_some_and(Embedded::is_loading)
    }

    /// What is flawed or missing in its files.
    pub fn warnings(&self) -> Vec<String> {
        let mut warnings = Vec::new();
        if self.is_empty() {
            warnings.push("the dataset is empty".to_owned());
        }
        if let Some(notes) = self.embedded().and_then(Embedded::notes) {
            warnings.extend_from_slice(&notes.warnings);
        }
        warnings.extend(self.inputs.warnings());
        warnings
    }

    pub fn urls(&self) -> Urls {
        self.remote().map(Remote::urls).unwrap_or_default()
    }

    /// After a 404: an address near the configured one that answers queries, with the kind of
    /// store there.
    pub async fn find_address(&self) -> Option<(String, StoreKind)> {
        let deadline = Instant::now() + self.settings.timeout_s.0;
        tokio::time::timeout_at(deadline, self.remote()?.find_address(deadline)).await.ok()?
    }

    /// Asks the store whether it is there. It waits for an embedded dataset's files, however long
    /// they take.
    pub async fn ping(&self) -> Result<u16> {
        if !self.is_union() {
            return self.endpoint().ping().await;
        }
        let mut pings = Vec::new();
        for member in &self.members {
            pings.push(member.ping_as_member());
        }
        try_join_all(pings).await.map(|_| 200)
    }

    async fn ping_as_member(&self) -> Result<u16> {
        let name = self.name.as_str();
        let outcome = self.endpoint().ping().await;
        outcome.map_err(|error| error.context(format!("source `{name}`")).with("source", name))
    }

    pub fn load(&self) -> Load {
        self.endpoint().load()
    }

    /// The health of its store. A union has the worst of its members'.
    pub fn health(&self) -> Health {
        if !self.is_union() {
            return self.endpoint().health();
        }
        let has = |health: &Health| self.members.iter().any(|member| member.health() == *health);
        [Health::Down, Health::Unknown].into_iter().find(has).unwrap_or(Health::Up)
    }

    pub async fn cache_stats(&self) -> CacheStats {
        self.endpoint().cache_stats().await
    }

    pub(super) fn has_unsaved_writes(&self) -> bool {
        self.embedded().is_some_and(Embedded::has_unsaved_writes)
    }

    pub(super) fn has_failed_to_load(&self) -> bool {
        self.embedded().is_some_and(Embedded::has_failed)
    }
}
