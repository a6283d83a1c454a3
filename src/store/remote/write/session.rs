//! Sends the requests of one write, and keeps track of its staging graphs.

use std::time::Duration;

use oxrdf::{BlankNode, NamedNode};
use tokio::time::{Instant, timeout_at};

use super::{acknowledgement, requests};
use crate::error::{Code, Error, Result};
use crate::store::change::{Write, has_unknown_outcome, late, mark_outcome_unknown};
use crate::store::remote::transport::{Cause, Fault, Request, Urgency};
use crate::store::remote::{Remote, own_sparql};

/// How long the removal of staging graphs may take, even after the deadline.
const MAX_CLEAN_UP_TIME: Duration = Duration::from_secs(10);

/// One write in progress.
pub struct WriteSession<'a> {
    pub store: &'a Remote,
    pub write: &'a Write,
    /// The staging graphs that may exist.
    staging_graphs: Vec<NamedNode>,
    /// A request that changes the data has succeeded.
    has_committed: bool,
}

/// How much a request asks the store to do.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Extent {
    /// Even a store without atomic updates refuses this as a whole when it finds fault with it.
    OneOperation,
    /// A chain of operations or a LOAD, which may fail after a part was applied.
    SeveralSteps,
}

impl<'a> WriteSession<'a> {
    pub fn new(store: &'a Remote, write: &'a Write) -> Self {
        Self { store, write, staging_graphs: Vec::new(), has_committed: false }
    }

    /// Names a new staging graph, which is dropped when the write ends.
    pub fn new_staging_graph(&mut self) -> NamedNode {
        let iri = format!("urn:sparqlmux:staging:{}", BlankNode::default().as_str());
        let graph = NamedNode::new_unchecked(iri);
        self.staging_graphs.push(graph.clone());
        graph
    }

    /// Notes that a staging graph no longer exists.
    pub fn forget_staging_graph(&mut self, graph: &NamedNode) {
        self.staging_graphs.retain(|other| other != graph);
    }

    /// Ends the write, and gives the staging graphs that it leaves in place.
    pub fn into_staging_graphs(self) -> Vec<NamedNode> {
        self.staging_graphs
    }

    /// Ends the write, and gives the staging graphs that could not be dropped.
    pub async fn drop_staging_graphs(self) -> Vec<NamedNode> {
        let deadline = Instant::now() + MAX_CLEAN_UP_TIME;
        let mut remaining = Vec::new();
        for graph in &self.staging_graphs {
            if let Ok(request) = requests::update(self.store, &own_sparql::drop_graph(graph), &[])
                && self.exchange(&request, deadline).await.is_ok()
            {
                continue;
            }
            remaining.push(graph.clone());
        }
        remaining
    }

    /// Has the store fetch `source` into a new staging graph, and gives that graph.
    pub async fn stage_document(&mut self, source: &NamedNode) -> Result<NamedNode> {
        let graph = self.new_staging_graph();
        self.write.progress.report("Waiting for the store to fetch and load the document");
        let request = requests::update(self.store, &own_sparql::load(source, &graph), &[])?;
        self.stage(&request).await?;
        Ok(graph)
    }

    /// Sends a request that touches only a staging graph. It is waited for even if the caller has
    /// left, because a store that goes on loading would fill the graph again after its removal.
    pub async fn stage(&self, request: &Request) -> Result<()> {
        self.write.check_still_wanted().await?;
        self.exchange(request, self.write.deadline).await.map_err(|fault| fault.error)?;
        Ok(())
    }

    /// Sends a request that changes the data, once, and gives the HTTP status of its reply. Its
    /// error is marked as uncertain unless the data is known to be unchanged.
    pub async fn commit(&mut self, request: &Request, extent: Extent) -> Result<u16> {
        self.write.check_still_wanted().await?;
        match self.exchange(request, self.write.deadline).await {
            Ok(status) => {
                self.has_committed = true;
                Ok(status)
            }
            Err(fault) if self.changed_nothing(&fault, extent) => Err(fault.error),
            Err(fault) => Err(mark_outcome_unknown(fault.error)),
        }
    }

    /// Marks the error that ends the write as uncertain, if an earlier request was applied.
    pub fn allow_for_earlier_requests(&self, error: Error) -> Error {
        if self.has_committed && !has_unknown_outcome(&error) {
            return mark_outcome_unknown(error);
        }
        error
    }

    /// Whether a request that failed is known to have left the data as it was.
    fn changed_nothing(&self, fault: &Fault, extent: Extent) -> bool {
        if matches!(fault.cause, Cause::Unsent | Cause::TurnedAway) {
            return true;
        }
        if fault.error.code == Code::Timeout {
            return false;
        }
        match fault.error.http_status {
            None | Some(200..=299 | 502 | 503) => false,
            // A server may redirect to a page after it has made the change.
            Some(302 | 303) => false,
            // Virtuoso applies a write before it finds that it cannot answer in the format wanted.
            Some(406) => false,
            Some(300..=399 | 401..=499) => true,
            Some(400) if extent == Extent::OneOperation => true,
            Some(_) => self.store.vendor().has_atomic_updates,
        }
    }

    /// Sends a request and reads its reply by the deadline. Gives the reply's HTTP status.
    async fn exchange(&self, request: &Request, deadline: Instant) -> Result<u16, Fault> {
        let exchange = async {
            let sent = self.store.send(request, Urgency::callers(deadline)).await;
            let response = sent.map_err(|fault| Fault {
                error: requests::with_update_url_hint(fault.error, self.store, request),
                ..fault
            })?;
            acknowledgement::confirm(response, &self.store.client).await.map_err(|error| {
                tracing::debug!(code = %error.code, "the store's reply does not confirm the write");
                Fault::lasting(error)
            })
        };
        match timeout_at(deadline, exchange).await {
            Ok(outcome) => outcome,
            Err(_) => Err(Fault::lasting(late())),
        }
    }
}
