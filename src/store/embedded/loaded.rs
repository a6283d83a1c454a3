//! An embedded dataset's data, as it was loaded and as writes have left it.

use std::sync::Arc;

use super::load::{FileNotes, Files, load};
use super::persist::{self, Claim, Persisted, Recovered};
use super::snapshot::Snapshot;
use crate::config::EmbeddedConfig;
use crate::cpu;
use crate::error::Result;
use crate::fetch::Contexts;
use crate::graph::Delta;
use crate::journal::Access;
use crate::store::LoadedChange;

#[derive(Clone)]
pub struct Loaded {
    pub snapshot: Snapshot,
    /// Where writes are saved. `None` unless the dataset is writable and has a `persist` file.
    pub file: Option<Arc<Persisted>>,
    pub has_unsaved_writes: bool,
    pub notes: Arc<FileNotes>,
}

impl Loaded {
    /// Reads the `persist` file, or else the `files`. Blocks.
    pub fn new(config: &EmbeddedConfig, is_writable: bool, contexts: &Contexts) -> Result<Self> {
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
    pub fn change(&mut self, change: &LoadedChange) -> Result<Delta> {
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
