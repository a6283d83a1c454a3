//! A store inside this process, loaded from files and evaluated by the engine.

mod apply;
mod load;
mod persist;
mod snapshot;

use std::sync::Arc;

use tokio::sync::{OwnedSemaphorePermit, Semaphore, watch};
use tokio_util::task::AbortOnDropHandle;

use super::dialect::DefaultGraph;
use super::{Counts, Dialect, Impact, LoadedChange, Typing, Write, Written};
use crate::config::{DatasetConfig, EmbeddedConfig, log_of};
use crate::cpu;
use crate::error::{Code, Error, Result};
use crate::fetch::Contexts;
use crate::graph::Delta;
use crate::journal::Access;
pub use apply::Observer;
pub use load::{FileNotes, Files, load};
pub use snapshot::Snapshot;

use persist::{Claim, Persisted, Recovered};

pub struct Embedded {
    /// Empty while the files load.
    data: watch::Sender<Option<Result<Loaded>>>,
    /// One permit, since each write starts from the result of the last. It is closed once a reload
    /// has replaced the data.
    writing: Arc<Semaphore>,
    /// What the data was loaded by.
    origin: EmbeddedConfig,
    /// It holds the lock of its `persist` file.
    was_opened_for_writing: bool,
    dialect: Dialect,
    /// It loads the files, and then folds the log.
    background: Arc<AbortOnDropHandle<()>>,
}

/// Holds back writes while it lasts.
pub struct Pause(OwnedSemaphorePermit);

impl Pause {
    /// Has the writes that wait refused, and all later ones.
    pub fn make_final(self) {
        self.0.semaphore().close();
    }
}

#[derive(Clone)]
struct Loaded {
    snapshot: Snapshot,
    file: Option<Arc<Persisted>>,
    has_unsaved_writes: bool,
    notes: Arc<FileNotes>,
}

impl Embedded {
    pub fn open(config: &DatasetConfig, embedded: &EmbeddedConfig, contexts: Contexts) -> Self {
        let data = watch::Sender::new(None);
        let settings = embedded.clone();
        let is_writable = config.writable;
        let loaded = data.clone();
        let background = tokio::spawn(async move {
            let outcome = cpu::run(move || Loaded::new(&settings, is_writable, &contexts))
                .await
                .map_err(|cause| {
                    let hint = format!("{} Then restart sparqlmux, or send it SIGHUP.", cause.hint);
                    Code::Unreachable
                        .error(format!("the data did not load: {cause}"), hint)
                        .with_retryable(false)
                });
            let file = outcome.as_ref().ok().and_then(|loaded| loaded.file.clone());
            loaded.send_replace(Some(outcome));
            if let Some(file) = file {
                file.keep_folding().await;
            }
        });
        Self {
            data,
            writing: Arc::new(Semaphore::new(1)),
            origin: embedded.clone(),
            was_opened_for_writing: is_writable,
            dialect: dialect(config),
            background: Arc::new(AbortOnDropHandle::new(background)),
        }
    }

    async fn loaded(&self) -> Result<Loaded> {
        self.ready().await;
        let mut loaded = self
            .data
            .borrow()
            .clone()
            .unwrap_or_else(|| Err(Error::internal("the data is gone")))?;
        loaded.snapshot.union_default_graph = self.dialect.default_graph == DefaultGraph::Union;
        loaded.snapshot.merged = self.dialect.default_graphs.as_slice().into();
        Ok(loaded)
    }
}

fn dialect(config: &DatasetConfig) -> Dialect {
    let default_graphs: Vec<_> =
        config.default_graphs.iter().map(|graph| graph.0.clone()).collect();
    let is_union = config.union_default_graph != Some(false) || !default_graphs.is_empty();
    let default_graph = if is_union { DefaultGraph::Union } else { DefaultGraph::Unknown };
    Dialect {
        default_graph,
        default_graphs,
        is_in_process: true,
        forbids_scans: config.scan == Some(false),
        typing: Typing::default().configured(config, &[]),
        checks_source_graphs: true,
        repeatable_order: true,
        stable_labels: true,
        ..Dialect::default()
    }
}

impl Loaded {
    fn new(config: &EmbeddedConfig, is_writable: bool, contexts: &Contexts) -> Result<Self> {
        let seeds = &config.files;
        let mut file = None;
        let Files { quads, notes } = match &config.persist {
            Some(path) if is_writable => {
                let claim = Claim::new(path)?;
                let recovered = Recovered::read(&claim.path, Access::Append, seeds, contexts)?;
                let files = recovered.files.clone();
                file = Some(Arc::new(Persisted::new(claim, recovered)));
                files
            }
            Some(path) => Recovered::read(path, Access::Read, seeds, contexts)?.files,
            None => load(seeds, contexts)?,
        };
        for warning in &notes.warnings {
            tracing::warn!("{warning}");
        }
        Ok(Self {
            snapshot: Snapshot::new(quads, true),
            file,
            has_unsaved_writes: false,
            notes: Arc::new(notes),
        })
    }

    /// Makes a change to this copy. Blocks.
    fn change(&mut self, change: &LoadedChange) -> Result<Delta> {
        let after = cpu::metered(|| self.snapshot.after(change, &()))?.quads;
        let delta = Delta::between(&self.snapshot.quads, after.clone());
        if self.file.is_some() {
            for ids in &delta.added {
                persist::check_readable(&after, *ids)?;
            }
        }
        self.snapshot.quads = after.compacted();
        self.has_unsaved_writes = self.file.is_none();
        Ok(delta)
    }
}

/// A write that has been made and saved, and that no reader sees yet. The next write waits for it.
pub struct Staged {
    pub impact: Impact,
    written: Written,
    loaded: Loaded,
    data: watch::Sender<Option<Result<Loaded>>>,
    _turn: OwnedSemaphorePermit,
}

impl Staged {
    pub fn publish(self) -> Written {
        self.data.send_replace(Some(Ok(self.loaded)));
        self.written
    }
}

impl Embedded {
    /// Makes a change, once. The future must be driven to its end, and its result published.
    pub async fn stage(&self, write: Write) -> Result<Staged> {
        let prepared = write.prepare(async {
            let replaced = |_| {
                Code::Busy.error("a reload has just replaced its data", "Send the write again.")
            };
            let turn = self.writing.clone().acquire_owned().await.map_err(replaced)?;
            let mut loaded = self.loaded().await?;
            let change = LoadedChange::load(&write.change, &write.fetcher, &write.progress).await?;
            let changed = cpu::run(move || {
                let delta = loaded.change(&change)?;
                Ok((loaded, delta))
            });
            Ok((turn, changed.await?))
        });
        let (turn, (loaded, delta)) = prepared.await?;
        let data = self.data.clone();
        cpu::run(move || {
            let impact = Impact::of_delta(&delta);
            (write.review)(&delta)?;
            if let Some(file) = &loaded.file {
                file.save(&delta, &loaded.snapshot.quads)?;
            }
            let written = Written {
                http_status: 200,
                durable: Some(loaded.file.is_some()),
                counts: Some(Counts { added: delta.added.len(), removed: delta.removed.len() }),
            };
            Ok(Staged { impact, written, loaded, data, _turn: turn })
        })
        .await
    }

    /// Folds any log into the `persist` file, so that the file alone is whole.
    pub async fn fold_log(&self) {
        let has_log = self.origin.persist.as_ref().is_some_and(|path| log_of(path).exists());
        if has_log
            && self.was_opened_for_writing
            && let Ok(Loaded { file: Some(file), .. }) = self.loaded().await
        {
            file.fold_now().await;
        }
    }

    pub async fn snapshot(&self) -> Result<Snapshot> {
        Ok(self.loaded().await?.snapshot)
    }

    /// Resolves once the files have loaded, or have failed to.
    pub async fn ready(&self) {
        if self.data.borrow().is_none() {
            let _ = self.data.subscribe().wait_for(Option::is_some).await;
        }
    }

    /// The same data under new settings, if they leave it as it is.
    pub fn reconfigured(&self, settings: &DatasetConfig) -> Option<Self> {
        let config = settings.embedded()?;
        let Self { data, writing, origin, background, .. } = self;
        let has_same_files = if self.has_unsaved_writes() {
            // Those writes count for more than an edit to a file.
            config.names_same_files(origin)
        } else {
            config.files == origin.files
        };
        // A `persist` file stands in for `files`, and only a dataset that was opened for writing
        // holds its lock. Another process may have written one that was not.
        let has_same_data =
            if config.persist.is_some() { self.was_opened_for_writing } else { has_same_files };
        let is_same = config.persist == origin.persist && has_same_data;
        let same = || Self {
            data: data.clone(),
            writing: writing.clone(),
            origin: origin.clone(),
            was_opened_for_writing: self.was_opened_for_writing,
            dialect: dialect(settings),
            background: background.clone(),
        };
        (is_same && !self.has_failed()).then(same)
    }

    /// Holds back writes, once the one under way has ended. `None` if they have been ended for
    /// good.
    pub async fn pause_writes(&self) -> Option<Pause> {
        self.writing.clone().acquire_owned().await.ok().map(Pause)
    }

    /// Whether it has had writes that exist only in this process.
    pub fn has_unsaved_writes(&self) -> bool {
        matches!(*self.data.borrow(), Some(Ok(Loaded { has_unsaved_writes: true, .. })))
    }

    /// Whether its files did not load.
    pub fn has_failed(&self) -> bool {
        matches!(*self.data.borrow(), Some(Err(_)))
    }

    pub fn dialect(&self) -> &Dialect {
        &self.dialect
    }

    pub fn is_loading(&self) -> bool {
        self.data.borrow().is_none()
    }

    /// What its files say beside their statements, once they have loaded.
    pub fn notes(&self) -> Option<Arc<FileNotes>> {
        Some(self.data.borrow().as_ref()?.as_ref().ok()?.notes.clone())
    }

    /// The number of its quads, once they have loaded.
    pub fn size(&self) -> Option<usize> {
        Some(self.data.borrow().as_ref()?.as_ref().ok()?.snapshot.quads.len())
    }
}
