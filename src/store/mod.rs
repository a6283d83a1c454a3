//! What every triplestore can do, whether it is remote or embedded.

mod change;
mod dialect;
mod embedded;
mod graph_patterns;
mod impact;
mod loaded_change;
mod priority;
mod remote;
pub mod text_index;
mod typing;

use std::sync::Arc;

use parking_lot::Mutex;
use tokio::time::Instant;

use crate::config::{Backend, DatasetConfig, EmbeddedConfig, StoreKind};
use crate::error::Result;
use crate::fetch::Contexts;
use crate::rdf::Sink;
use crate::sparql::{CheckedQuery, Slice};
pub use change::{
    Change, Content, Counts, MAX_MATCHED_STATEMENTS, Review, Write, Written,
    mark_unchanged_by_default, may_land_later, no_graph,
};
pub use dialect::{DefaultGraph, Dialect, ValueLimits};
pub use embedded::{Embedded, Files, Observer, Snapshot, load};
pub use graph_patterns::Excluded;
pub use impact::{Impact, KeptPatch, MAX_PATCH_BYTES};
pub use loaded_change::LoadedChange;
pub use priority::Priority;
pub use remote::Remote;
pub use text_index::IndexUse;
pub use typing::Typing;

/// A triplestore. Those who use one ask its [`Dialect`] what it can do, and not which it is.
#[derive(Clone)]
pub enum Store {
    Remote(Arc<Remote>),
    Embedded(Arc<Embedded>),
}

impl Store {
    /// Never waits: files load in the background, and connections open on first use. The requests
    /// of an `earlier` store that it replaces count against its `requests_per_minute`.
    pub fn open(
        config: &DatasetConfig,
        contexts: Contexts,
        earlier: Option<&Remote>,
    ) -> Result<Self> {
        Ok(match &config.backend {
            Backend::Remote(remote) => {
                Self::Remote(Arc::new(Remote::open(config, remote, earlier)?))
            }
            Backend::Embedded(embedded) => {
                Self::Embedded(Arc::new(Embedded::open(config, embedded, contexts)))
            }
            // A union's members have the data. Its own store is empty, and serves only its copies.
            Backend::Union(_) => {
                let empty = EmbeddedConfig::default();
                Self::Embedded(Arc::new(Embedded::open(config, &empty, contexts)))
            }
        })
    }

    /// Feeds the answer to the sink until that has enough. Dropping the future ends the work.
    pub async fn read(&self, read: Read) -> Result<Ending> {
        match self {
            Self::Remote(store) => Box::pin(store.read(read)).await,
            Self::Embedded(store) => store.snapshot().await?.read(read).await,
        }
    }

    /// Asks the store something trivial, and gives the HTTP status of its answer.
    pub async fn ping(&self, deadline: Instant) -> Result<u16> {
        match self {
            Self::Remote(store) => Box::pin(store.ping(deadline)).await,
            Self::Embedded(store) => store.snapshot().await.map(|_| 200),
        }
    }

    /// Resolves once the store has what it needs to answer, or has failed to get it.
    pub async fn ready(&self) {
        if let Self::Embedded(store) = self {
            store.ready().await;
        }
    }

    pub fn dialect(&self) -> &Dialect {
        match self {
            Self::Remote(store) => store.dialect(),
            Self::Embedded(store) => store.dialect(),
        }
    }

    /// The configured kind, or the one that the store's replies have shown. It is for display.
    pub fn kind(&self) -> StoreKind {
        match self {
            Self::Remote(store) => store.kind(),
            Self::Embedded(_) => StoreKind::Embedded,
        }
    }

    /// Whether its dialect and its files' prefixes are final. A ping that is answered makes them
    /// so.
    pub fn is_known(&self) -> bool {
        match self {
            Self::Remote(store) => store.is_known(),
            Self::Embedded(store) => !store.is_loading(),
        }
    }

    pub fn as_embedded(&self) -> Option<&Embedded> {
        match self {
            Self::Embedded(store) => Some(store),
            Self::Remote(_) => None,
        }
    }

    pub fn as_remote(&self) -> Option<&Remote> {
        match self {
            Self::Remote(store) => Some(store),
            Self::Embedded(_) => None,
        }
    }
}

/// A query, with what a store needs to answer it.
pub struct Read {
    pub query: Arc<CheckedQuery>,
    /// The rows of a SELECT. For a CONSTRUCT, its `limit` is the most triples that the sink will
    /// take.
    pub slice: Slice,
    /// Columns of a SELECT whose numbers must have all their digits, from a store that rounds
    /// them.
    pub exact_columns: Vec<usize>,
    pub sink: Arc<Mutex<dyn Sink>>,
    pub priority: Priority,
    pub deadline: Instant,
}

/// Why an answer has ended.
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
