//! A store inside this process, loaded from files and evaluated by the engine.

mod apply;
mod load;
mod loaded;
mod persist;
mod snapshot;
mod writes;

use std::sync::Arc;

use tokio::sync::{Semaphore, watch};
use tokio_util::task::AbortOnDropHandle;

use super::{DefaultGraph, Dialect, Typing};
use crate::config::{DatasetConfig, EmbeddedConfig, log_of};
use crate::cpu;
use crate::error::{Code, Error, Result};
use crate::fetch::Contexts;
pub use apply::Observer;
pub use load::{FileNotes, Files, load};
use loaded::Loaded;
pub use snapshot::Snapshot;

pub struct Embedded {
    /// Empty while the files load.
    data: watch::Sender<Option<Result<Loaded>>>,
    /// One permit, since each write starts from the result of the last. It is closed once a reload
    /// has replaced the data.
    writing: Arc<Semaphore>,
    /// The settings with which the data was loaded.
    origin: EmbeddedConfig,
    /// It holds the lock of its `persist` file.
    was_opened_for_writing: bool,
    dialect: Dialect,
    /// It loads the files, and then folds the log.
    background: Arc<AbortOnDropHandle<()>>,
}

impl Embedded {
    pub fn open(config: &DatasetConfig, embedded: &EmbeddedConfig, contexts: Contexts) -> Self {
        let data = watch::Sender::new(None);
        let settings = embedded.clone();
        let is_writable = config.writable;
        let loaded = data.clone();
        let background = tokio::spawn(async move {
            let loading = cpu::run(move || Loaded::new(&settings, is_writable, &contexts));
            let outcome = loading.await.map_err(not_loaded);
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

    /// The same data under new settings, if they leave it as it is. `None` if it must load anew.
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
        if !is_same || self.has_failed() {
            return None;
        }
        Some(Self {
            data: data.clone(),
            writing: writing.clone(),
            origin: origin.clone(),
            was_opened_for_writing: self.was_opened_for_writing,
            dialect: dialect(settings),
            background: background.clone(),
        })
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

/// The error that each use of the dataset gives after its files have failed to load.
fn not_loaded(cause: Error) -> Error {
    let hint = format!("{} Then restart sparqlmux, or send it SIGHUP.", cause.hint);
    Code::Unreachable.error(format!("the data did not load: {cause}"), hint).with_retryable(false)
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
