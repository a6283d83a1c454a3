//! The way to one store. Each request takes a slot, has a span, and informs the health check.

use std::time::Duration;

use tokio::time::{Instant, timeout_at};
use tracing::Instrument;

use super::admission::{Admission, Slot, Ticket};
use super::health::{HealthCheck, means_down, was_held_back};
use super::request::LocalCopy;
use crate::config::{DatasetConfig, DatasetName, Limits};
use crate::error::{Code, Result};
use crate::store::{Ending, Read, Snapshot, Store};
use crate::text::{clip, one_line};

/// How much of a query's text the debug log shows.
const MAX_LOGGED_BYTES: usize = 1000;
/// Wikidata allows a client five queries at a time. One is left for a build or a probe.
const MAX_PUBLIC_SLOTS: usize = 4;

pub struct Gateway {
    pub dataset: DatasetName,
    pub store: Store,
    pub health: HealthCheck,
    pub admission: Admission,
    pub timeout: Duration,
}

impl Gateway {
    pub fn new(
        dataset: DatasetName,
        store: Store,
        config: &DatasetConfig,
        limits: &Limits,
    ) -> Self {
        let mut limits = *limits;
        if store.dialect().is_public {
            limits.concurrent = limits.concurrent.min(MAX_PUBLIC_SLOTS);
        }
        Self {
            dataset,
            health: HealthCheck::new(config, store.dialect()),
            store,
            admission: Admission::new(&limits),
            timeout: config.timeout_s.0,
        }
    }

    /// Waits for a slot at a store that is not known to be down.
    pub async fn admit(&self, ticket: &Ticket) -> Result<Slot> {
        self.store.ready().await;
        self.health.fail_if_down()?;
        self.admission.admit(ticket).await
    }

    /// Reads from `copy` if there is one, and otherwise from the store.
    pub async fn read(&self, _: &Slot, read: Read, copy: Option<&LocalCopy>) -> Result<Ending> {
        let span = tracing::debug_span!("read", dataset = %self.dataset, copy = copy.is_some());
        let text = read.query.text();
        tracing::debug!(parent: &span, query = one_line(&clip(text, MAX_LOGGED_BYTES)), "sent");
        match copy {
            Some(copy) => logged(Snapshot::clone(&copy.snapshot).read(read)).instrument(span).await,
            None => self.observed(self.store.read(read)).instrument(span).await,
        }
    }

    pub async fn write<T>(&self, _: &Slot, write: impl Future<Output = Result<T>>) -> Result<T> {
        let span = tracing::debug_span!("write", dataset = %self.dataset);
        self.observed(Box::pin(write)).instrument(span).await
    }

    /// Asks the store whether it is there, without taking a slot, and records what it finds.
    pub async fn ping(&self) -> Result<u16> {
        self.store.ready().await;
        let started = Instant::now();
        // It ends a little before a call does, so that the call can report the failure.
        let deadline = started + self.timeout.mul_f32(0.95);
        let ping = async {
            timeout_at(deadline, self.store.ping(deadline)).await.unwrap_or_else(|_| {
                let message = format!("no answer to a trivial query within {:?}", self.timeout);
                Err(Code::Timeout
                    .error(message, "Check that the store is running and not overloaded."))
            })
        };
        let span = tracing::debug_span!("ping", dataset = %self.dataset);
        let outcome = logged(ping).instrument(span).await;
        if !outcome.as_ref().is_err_and(was_held_back) {
            self.health.record(started, outcome.as_ref().err());
        }
        outcome
    }

    /// Lets a request's outcome inform the health check. Only a probe can mark the store down.
    async fn observed<T>(&self, request: impl Future<Output = Result<T>>) -> Result<T> {
        let outcome = logged(request).await;
        match &outcome {
            Ok(_) => self.health.record(Instant::now(), None),
            Err(error) if means_down(error) => self.health.probe_soon(),
            Err(_) => {}
        }
        outcome
    }
}

async fn logged<T>(request: impl Future<Output = Result<T>>) -> Result<T> {
    let started = Instant::now();
    let outcome = request.await;
    match &outcome {
        Ok(_) => tracing::debug!(elapsed = ?started.elapsed(), "answered"),
        Err(error) => tracing::debug!(elapsed = ?started.elapsed(), code = %error.code, "{error}"),
    }
    outcome
}
