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
use crate::fetch::Contexts;
use crate::rdf::Sink;
use crate::sparql::{Checked, Slice};
pub use change::{Change, Content, Write, Written, may_land_later, no_graph, with_outcome};
pub use dialect::{DefaultGraph, Dialect, Excluded, Literals, ValueLimits};
pub use embedded::{DEFAULT_GRAPH, Id, Ids, Quads, Snapshot, as_constant, value_order};
pub use embedded::{FileNotes, Files, load};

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

    /// The configured kind, or the one that the store's replies have shown.
    fn kind(&self) -> Kind;

    /// Whether its dialect and its [`Self::notes`] are final. A ping that is answered makes them so.
    fn is_known(&self) -> bool;

    /// What its files say beside their statements, once they have loaded.
    fn notes(&self) -> Option<Arc<FileNotes>> {
        None
    }

    /// The number of its quads, if they are in this process and have loaded.
    fn size(&self) -> Option<usize> {
        None
    }

    /// After a 404: an address near the configured one that answers queries, with the kind of store there.
    async fn find_address(&self, _deadline: Instant) -> Option<(String, Kind)> {
        None
    }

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
    /// The rows of a SELECT. For a CONSTRUCT, its `limit` is the most triples that the sink will take.
    pub slice: Slice,
    /// Columns of a SELECT whose numbers must have all their digits, from a store that rounds them.
    pub exact_columns: Vec<usize>,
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
pub fn open(config: &DatasetConfig, contexts: Contexts) -> Result<Arc<dyn Store>> {
    if config.is_embedded() {
        return Ok(Arc::new(embedded::Embedded::open(config, contexts)));
    }
    Ok(Arc::new(remote::Remote::open(config)?))
}
