//! A store inside this process, loaded from files and evaluated by Oxigraph's engine.

mod apply;
mod conform;
mod evaluate;
mod exact;
mod functions;
mod load;
mod numbers;
mod originals;
mod persist;
mod quads;
mod rewrite;
mod view;

use std::sync::Arc;

use async_trait::async_trait;
use tokio::sync::{Semaphore, watch};
use tokio::time::Instant;
use tokio_util::task::AbortOnDropHandle;

use super::dialect::DefaultGraph;
use super::{Dialect, Ending, Pause, Read, Store, Write, Written};
use crate::config::{DatasetConfig, Kind};
use crate::cpu;
use crate::error::{Code, Error, Result};
use crate::fetch::Contexts;
pub use evaluate::Snapshot;
pub use load::{FileNotes, Files, load};
pub use originals::{as_constant, value_order};
use persist::Persisted;
pub use quads::{DEFAULT_GRAPH, Id, Ids, Quads};

pub struct Embedded {
    /// Empty while the files load.
    data: watch::Sender<Option<Result<Loaded>>>,
    /// One permit, since each write starts from the result of the last. It is closed once a reload has replaced the data.
    writing: Arc<Semaphore>,
    /// What the data was loaded by.
    origin: DatasetConfig,
    dialect: Dialect,
    loading: Arc<AbortOnDropHandle<()>>,
}

#[derive(Clone)]
struct Loaded {
    snapshot: Snapshot,
    file: Option<Arc<Persisted>>,
    has_unsaved_writes: bool,
    notes: Arc<FileNotes>,
}

impl Embedded {
    pub fn open(config: &DatasetConfig, contexts: Contexts) -> Self {
        let data = watch::Sender::new(None);
        let (settings, loaded) = (config.clone(), data.clone());
        let loading = tokio::spawn(async move {
            let outcome = cpu::run(move || Loaded::new(&settings, &contexts)).await.map_err(|cause| {
                let hint = format!("{} Then restart sparqlmux, or send it SIGHUP.", cause.hint);
                Code::Unreachable.error(format!("the data did not load: {cause}"), hint).with_retryable(false)
            });
            loaded.send_replace(Some(outcome));
        });
        Self {
            data,
            writing: Arc::new(Semaphore::new(1)),
            origin: config.clone(),
            dialect: dialect(config),
            loading: Arc::new(AbortOnDropHandle::new(loading)),
        }
    }

    async fn loaded(&self) -> Result<Loaded> {
        self.ready().await;
        let mut loaded = self.data.borrow().clone().unwrap_or_else(|| Err(Error::internal("the data is gone")))?;
        loaded.snapshot.union_default_graph = self.dialect.default_graph == DefaultGraph::Union;
        loaded.snapshot.merged = self.dialect.default_graphs.as_slice().into();
        Ok(loaded)
    }
}

fn dialect(config: &DatasetConfig) -> Dialect {
    let default_graphs: Vec<_> = config.default_graphs.iter().map(|graph| graph.0.clone()).collect();
    let is_union = config.union_default_graph != Some(false) || !default_graphs.is_empty();
    let default_graph = if is_union { DefaultGraph::Union } else { DefaultGraph::Unknown };
    Dialect { default_graph, default_graphs, repeatable_order: true, stable_labels: true, ..Dialect::default() }
}

impl Loaded {
    fn new(config: &DatasetConfig, contexts: &Contexts) -> Result<Self> {
        let file =
            config.persist.as_deref().filter(|_| config.writable).map(Persisted::claim).transpose()?.map(Arc::new);
        let Files { quads, notes } = match &config.persist {
            // When in doubt it exists: starting from `files` instead would overwrite it at the first write.
            Some(path) if path.try_exists().unwrap_or(true) => load::load_saved(path, &config.files, contexts)?,
            _ => load(&config.files, contexts)?,
        };
        for warning in &notes.warnings {
            tracing::warn!("{warning}");
        }
        Ok(Self { snapshot: Snapshot::new(quads, true), file, has_unsaved_writes: false, notes: Arc::new(notes) })
    }
}

impl Snapshot {
    pub async fn read(self, read: Read) -> Result<Ending> {
        cpu::run(move || self.answer(&read.query, read.slice, &mut *read.sink.lock())).await.map(|()| Ending::Complete)
    }
}

#[async_trait]
impl Store for Embedded {
    async fn read(&self, read: Read) -> Result<Ending> {
        self.loaded().await?.snapshot.read(read).await
    }

    async fn write(&self, write: Write) -> Result<Written> {
        let prepared = write.prepare(async {
            let replaced = |_| Code::Busy.error("a reload has just replaced its data", "Send the write again.");
            let turn = self.writing.acquire().await.map_err(replaced)?;
            let Loaded { snapshot: before, file, notes, .. } = self.loaded().await?;
            let after = before.clone().after(&write.change, &write.fetcher, &write.progress).await?.quads;
            let is_saved = file.is_some();
            let checked = cpu::run(move || {
                let (added, removed) = after.difference(&before.quads);
                added.iter().filter(|_| is_saved).try_for_each(|ids| persist::check_readable(&after, *ids))?;
                Ok((Snapshot { quads: after.compacted(), ..before }, (added.len(), removed.len())))
            });
            Ok((turn, file, notes, checked.await?))
        });
        let (_turn, file, notes, (snapshot, counts)) = prepared.await?;
        let (data, durable) = (self.data.clone(), file.is_some());
        // Memory follows the file, and only if that was written.
        cpu::run(move || {
            let loaded = Loaded { snapshot: snapshot.clone(), file: file.clone(), has_unsaved_writes: !durable, notes };
            let publish = || drop(data.send_replace(Some(Ok(loaded))));
            match &file {
                Some(file) => file.save(&snapshot.quads, publish)?,
                None => publish(),
            }
            Ok(Written { http_status: 200, durable: Some(durable), counts: Some(counts), is_unannounced: false })
        })
        .await
    }

    async fn snapshot(&self) -> Result<Option<Snapshot>> {
        Ok(Some(self.loaded().await?.snapshot))
    }

    async fn ping(&self, _: Instant) -> Result<u16> {
        self.loaded().await.map(|_| 200)
    }

    async fn ready(&self) {
        if self.data.borrow().is_none() {
            let _ = self.data.subscribe().wait_for(Option::is_some).await;
        }
    }

    fn reconfigured(&self, config: &DatasetConfig) -> Option<Arc<dyn Store>> {
        let Self { data, writing, origin, loading, .. } = self;
        let has_same_files = if self.has_unsaved_writes() {
            // Those writes count for more than an edit to a file.
            config.files.len() == origin.files.len()
                && config.files.iter().zip(&origin.files).all(|(new, old)| new.is_named_like(old))
        } else {
            config.files == origin.files
        };
        // A `persist` file stands in for `files`, and only a dataset that was opened for writing holds its lock.
        // Another process may have written one that was not.
        let has_same_data = if config.persist.is_some() { origin.writable } else { has_same_files };
        let is_same = config.kind == origin.kind && config.persist == origin.persist && has_same_data;
        let same = || Self {
            data: data.clone(),
            writing: writing.clone(),
            origin: origin.clone(),
            dialect: dialect(config),
            loading: loading.clone(),
        };
        (is_same && !self.has_failed()).then(|| Arc::new(same()) as _)
    }

    async fn pause_writes(&self) -> Option<Pause> {
        self.writing.clone().acquire_owned().await.ok().map(Pause)
    }

    fn has_unsaved_writes(&self) -> bool {
        matches!(*self.data.borrow(), Some(Ok(Loaded { has_unsaved_writes: true, .. })))
    }

    fn has_failed(&self) -> bool {
        matches!(*self.data.borrow(), Some(Err(_)))
    }

    fn dialect(&self) -> &Dialect {
        &self.dialect
    }

    fn kind(&self) -> Kind {
        Kind::Embedded
    }

    fn is_known(&self) -> bool {
        self.data.borrow().is_some()
    }

    fn notes(&self) -> Option<Arc<FileNotes>> {
        Some(self.data.borrow().as_ref()?.as_ref().ok()?.notes.clone())
    }

    fn size(&self) -> Option<usize> {
        Some(self.data.borrow().as_ref()?.as_ref().ok()?.snapshot.quads.len())
    }
}
