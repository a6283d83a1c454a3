//! Writes to an embedded store, one at a time.

use tokio::sync::{OwnedSemaphorePermit, watch};

use super::Embedded;
use super::loaded::Loaded;
use crate::cpu;
use crate::error::{Code, Result};
use crate::store::{Counts, Impact, LoadedChange, Write, Written};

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

/// Holds back writes while it lasts.
pub struct Pause(OwnedSemaphorePermit);

impl Pause {
    /// Has the writes that wait refused, and all later ones.
    pub fn make_final(self) {
        self.0.semaphore().close();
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

    /// Holds back writes, once the one under way has ended. `None` if they have been ended for
    /// good.
    pub async fn pause_writes(&self) -> Option<Pause> {
        self.writing.clone().acquire_owned().await.ok().map(Pause)
    }
}
