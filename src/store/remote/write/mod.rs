//! Writes to a remote store, so that a failure leaves the old data wherever the store allows it.
//!
//! Whatever may fail half-way goes into a staging graph first, and reaches its target in one
//! operation.

mod acknowledgement;
mod batches;
mod graph;
mod molecule;
mod patch;
mod requests;
mod session;
mod update;

use super::Remote;
use crate::error::{Error, Result};
use crate::store::change::{Change, Write, Written, has_unknown_outcome, may_land_later};
use graph::FillMode;
use session::WriteSession;

impl Remote {
    /// Makes a change, once. The future must be driven to its end.
    pub async fn write(&self, write: Write) -> Result<Written> {
        if !self.is_known() {
            // A store that refuses the ping for good may still take the write.
            if let Err(error) = write.prepare(self.ping(write.deadline)).await
                && error.retryable
            {
                return Err(error);
            }
            self.check_assumed_kind()?;
        }

        let mut session = WriteSession::new(self, &write);
        let outcome = match &write.change {
            Change::Update(update) => update::run(&mut session, update).await,
            Change::Fill { graph, content, replace } => {
                let mode = if *replace { FillMode::Replace } else { FillMode::Add };
                graph::fill(&mut session, graph, content, mode).await
            }
            Change::Delete(graph) => graph::delete(&mut session, graph).await,
            Change::Patch { patch, context } => patch::apply(&mut session, patch, context).await,
        };
        let outcome = outcome.map_err(|error| session.allow_for_earlier_requests(error));
        let remaining = match &outcome {
            Err(error) if must_keep_staging_graphs(&write.change, error) => {
                session.into_staging_graphs()
            }
            _ => session.drop_staging_graphs().await,
        };

        let mut note = String::new();
        for graph in remaining {
            tracing::warn!("the staging graph {graph} may remain");
            note += &format!(". The staging graph {graph} may remain");
        }
        match outcome {
            Ok(http_status) => Ok(Written { http_status, durable: None, counts: None }),
            Err(error) => Err(error.map_message(|message| format!("{message}{note}"))),
        }
    }
}

/// Staging graphs are kept while the store may yet read them, and after a failed MOVE, when one may
/// be the only whole copy.
fn must_keep_staging_graphs(change: &Change, error: &Error) -> bool {
    let ends_in_move = matches!(change, Change::Fill { replace: true, .. });
    may_land_later(error) || (ends_in_move && has_unknown_outcome(error))
}
