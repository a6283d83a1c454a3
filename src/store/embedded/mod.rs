//! A store inside this process, loaded from files and evaluated by Oxigraph's engine.

mod conform;
mod evaluate;
mod functions;
mod load;
mod originals;
mod quads;
mod rewrite;
mod view;

use async_trait::async_trait;
use tokio::sync::watch;
use tokio::time::Instant;
use tokio_util::task::AbortOnDropHandle;

use super::dialect::DefaultGraph;
use super::{Dialect, Ending, Read, Store};
use crate::config::DatasetConfig;
use crate::cpu;
use crate::error::{Code, Error, Result};
use evaluate::Snapshot;

pub struct Embedded {
    /// Empty while the files load.
    data: watch::Sender<Option<Result<Snapshot>>>,
    dialect: Dialect,
    _loading: AbortOnDropHandle<()>,
}

impl Embedded {
    pub fn open(config: &DatasetConfig) -> Self {
        let data = watch::Sender::new(None);
        let (files, union_default_graph, loaded) = (config.files.clone(), config.union_default_graph, data.clone());
        let loading = tokio::spawn(async move {
            let outcome = cpu::run(move || load::load(&files)).await.map_err(|cause| {
                let hint = format!("{} Then restart sparqlmux.", cause.hint);
                Code::Unreachable.error(format!("the data did not load: {cause}"), hint).with_retryable(false)
            });
            loaded.send_replace(Some(outcome.map(|quads| Snapshot { quads, union_default_graph })));
        });
        let default_graph = if union_default_graph { DefaultGraph::Union } else { DefaultGraph::Unknown };
        let dialect = Dialect { default_graph, repeatable_order: true, stable_labels: true, ..Dialect::default() };
        Self { data, dialect, _loading: AbortOnDropHandle::new(loading) }
    }

    async fn snapshot(&self) -> Result<Snapshot> {
        self.ready().await;
        self.data.borrow().clone().unwrap_or_else(|| Err(Error::internal("the data is gone")))
    }
}

#[async_trait]
impl Store for Embedded {
    async fn read(&self, read: Read) -> Result<Ending> {
        let snapshot = self.snapshot().await?;
        cpu::run(move || snapshot.answer(&read.query, read.slice, &mut *read.sink.lock())).await?;
        Ok(Ending::Complete)
    }

    async fn ping(&self, _: Instant) -> Result<u16> {
        self.snapshot().await.map(|_| 200)
    }

    async fn ready(&self) {
        if self.data.borrow().is_none() {
            let _ = self.data.subscribe().wait_for(Option::is_some).await;
        }
    }

    fn dialect(&self) -> &Dialect {
        &self.dialect
    }
}
