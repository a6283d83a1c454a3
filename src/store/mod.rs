//! What every triplestore can do, whether it is remote or embedded.

mod change;
mod dialect;
mod embedded;
mod remote;

use std::sync::Arc;

use async_trait::async_trait;
use parking_lot::Mutex;
use tokio::sync::OwnedSemaphorePermit;
use tokio::time::Instant;

use crate::config::{DatasetConfig, Kind};
use crate::error::Result;
use crate::rdf::Sink;
use crate::sparql::{Checked, Slice};
pub use change::{Change, Content, Write, Written, may_land_later, with_outcome};
pub use dialect::{DefaultGraph, Dialect, Literals};
pub use embedded::{DEFAULT_GRAPH, Id, Ids, Quads, Snapshot, as_constant, load, value_order};

#[async_trait]
pub trait Store: Send + Sync {
    /// Feeds the answer to the sink until that has enough. Dropping the future ends the work.
    async fn read(&self, read: Read) -> Result<Ending>;

    /// Makes a change, once. The future must be driven to its end.
    async fn write(&self, write: Write) -> Result<Written>;

    /// The data itself, if it is in this process.
    async fn snapshot(&self) -> Result<Option<Snapshot>> {
        Ok(None)
    }

    /// What the store itself says on whether its default graph is the union of its graphs.
    async fn claims_union(&self, _deadline: Instant) -> Option<bool> {
        None
    }

    /// Asks the store something trivial, and gives the HTTP status of its answer.
    async fn ping(&self, deadline: Instant) -> Result<u16>;

    /// Resolves once the store has what it needs to answer, or has failed to get it.
    async fn ready(&self) {}

    fn dialect(&self) -> &Dialect;

    /// The same data under new settings, if they leave it as it is.
    fn reconfigured(&self, _: &DatasetConfig) -> Option<Arc<dyn Store>> {
        None
    }

    /// Holds back writes to data that is in this process, once the one under way has ended.
    async fn pause_writes(&self) -> Option<Pause> {
        None
    }

    /// Whether it has had writes that exist only in this process.
    fn has_unsaved_writes(&self) -> bool {
        false
    }

    /// Whether its files did not load.
    fn has_failed(&self) -> bool {
        false
    }

    fn urls(&self) -> Urls {
        Urls::default()
    }
}

/// No write is made while it lasts.
pub struct Pause(OwnedSemaphorePermit);

impl Pause {
    /// Has the writes that wait refused, and all later ones.
    pub fn make_final(self) {
        self.0.semaphore().close();
    }
}

pub struct Read {
    pub query: Arc<Checked>,
    /// Applies to SELECT only.
    pub slice: Slice,
    pub sink: Arc<Mutex<dyn Sink>>,
    pub deadline: Instant,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Ending {
    /// The sink had all that there is, or all that it wanted.
    Complete,
    /// The store stopped at its own limit on results, so more may exist.
    Capped,
}

/// A store's URLs, without secrets.
#[derive(Debug, Default)]
pub struct Urls {
    pub query: Option<String>,
    pub update: Option<String>,
    pub graph_store: Option<String>,
}

/// Never waits: files load in the background, and connections open on first use.
pub fn open(config: &DatasetConfig) -> Result<Arc<dyn Store>> {
    Ok(match config.kind {
        Kind::Embedded => Arc::new(embedded::Embedded::open(config)),
        _ => Arc::new(remote::Remote::open(config)?),
    })
}
