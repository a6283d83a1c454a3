//! A dataset's changes, kept in a file. Everything here blocks.
//!
//! A change has two records: one with its statements before it is made, and one with its outcome
//! after. So a crash can leave a change whose outcome is unknown, and never one that is not listed.
//! Several processes may share the file. Each locks it for one operation, and first reads what the
//! others have added.

mod entry;
mod ledger;
#[cfg(test)]
mod tests;

use std::fs::{self, File};
use std::io::{self, Write};
use std::path::PathBuf;
use std::time::Duration;

use oxsdatatypes::{DateTime, DayTimeDuration};
use parking_lot::Mutex;

use crate::config::HistoryConfig;
use crate::error::{Code, Error, Remedy, Result};
use crate::fetch::real_path;
use crate::journal::{Access, Journal, beside, cannot_use};
use crate::text::clip;
pub use entry::{Ending, Entry, Since};
use ledger::{FORMAT, Ledger};

pub struct History {
    path: PathBuf,
    lifetime: Duration,
    /// Stands for the files that the blank nodes have their labels from. `None` if the dataset is
    /// remote, or keeps its labels.
    pub label_scope: Option<u64>,
    /// `None` until the file has been read.
    ledger: Mutex<Option<Ledger>>,
}

/// Some changes, the newest first.
pub struct Listing {
    pub entries: Vec<Entry>,
    pub has_more: bool,
}

impl History {
    /// Fails if the file is there and is no history. It reads only the first line.
    pub fn open(config: &HistoryConfig, label_scope: Option<u64>) -> Result<Self> {
        let path = real_path(&config.path).map_err(|cause| cannot_use(&config.path, &cause))?;
        Journal::open(&path, FORMAT, Access::Read)?;
        Ok(Self { path, lifetime: config.lifetime, label_scope, ledger: Mutex::new(None) })
    }

    /// Notes a change that is about to be made. `write_statements` must give whole lines.
    pub fn begin(
        &self,
        entry: Entry,
        write_statements: impl FnOnce(&mut dyn Write) -> io::Result<()>,
    ) -> Result<()> {
        self.with_ledger(|ledger| ledger.begin(entry, write_statements))
    }

    pub fn end(&self, id: &str, ending: Ending) -> Result<()> {
        self.with_ledger(|ledger| ledger.end(id, ending))
    }

    pub fn list(&self, since: Option<&Since>, offset: usize, limit: usize) -> Result<Listing> {
        self.with_ledger(|ledger| {
            let is_wanted = |entry: &&Entry| match since {
                Some(Since::Change(id)) => entry.id != *id,
                Some(Since::Time(time)) => entry.time >= *time,
                None => true,
            };
            if let Some(Since::Change(id)) = since
                && ledger.entry(id).is_none()
            {
                let hint = "Give `since` a change's id, or a time such as 2026-01-31T12:00:00Z.";
                return Err(no_change(id).with_hint(hint));
            }
            let mut wanted = ledger.entries().rev().take_while(is_wanted).skip(offset).peekable();
            let entries = wanted.by_ref().take(limit).map(|entry| self.listed(entry)).collect();
            Ok(Listing { entries, has_more: wanted.peek().is_some() })
        })
    }

    /// A change, and the lines that were written with it.
    pub fn change(&self, id: &str) -> Result<(Entry, String)> {
        self.with_ledger(|ledger| {
            let entry = ledger.entry(id).ok_or_else(|| no_change(id))?;
            Ok((self.listed(entry), ledger.statements(id)?))
        })
    }

    fn listed(&self, entry: &Entry) -> Entry {
        let mut entry = entry.clone();
        if entry.label_scope.is_some_and(|scope| Some(scope) != self.label_scope) {
            let reason = "it has blank nodes, and the dataset has since been read from other files";
            entry.obstacle = Some(reason.into());
        }
        entry
    }

    fn with_ledger<T>(&self, work: impl FnOnce(&mut Ledger) -> Result<T>) -> Result<T> {
        let mut kept = self.ledger.lock();
        let _lock = self.lock_file().map_err(|cause| cannot_use(&self.path, &cause))?;
        let mut ledger = match kept.take() {
            Some(ledger) if !ledger.was_replaced() => ledger,
            _ => Ledger::open(&self.path)?,
        };
        ledger.catch_up()?;
        let lifetime = DayTimeDuration::try_from(self.lifetime).map_err(Error::internal)?;
        if let Some(deadline) = DateTime::now().checked_sub_day_time_duration(lifetime) {
            ledger.expire(deadline);
        }
        work(kept.insert(ledger))
    }

    /// The lock is a file of its own, since dropping old changes replaces the history's.
    fn lock_file(&self) -> io::Result<File> {
        if let Some(folder) = self.path.parent() {
            fs::create_dir_all(folder)?;
        }
        let file = File::options().create(true).append(true).open(beside(&self.path, ".lock"))?;
        file.lock()?;
        Ok(file)
    }
}

fn no_change(id: &str) -> Error {
    let message = format!("it has no change `{}`", clip(id, 60));
    let hint = "Check the id and `dataset`. A change is kept for the dataset's `history_days`.";
    Code::NotFound.error(message, hint).with_remedy(Remedy::ListChanges)
}
