//! The file of a history, and an index of the changes in it. The caller holds the file's lock.

use std::collections::{HashMap, VecDeque};
use std::fs::Permissions;
use std::io::{self, Write};
use std::path::Path;

use oxsdatatypes::{DateTime, DayTimeDuration};
use serde::{Deserialize, Serialize};

use super::entry::{Ending, Entry};
use crate::error::{Error, Result};
use crate::journal::{Access, Journal};

pub const FORMAT: &str = "sparqlmux history 1";

/// Expired changes are cut from the file when they take this share of it, or a day after the first
/// of them expired. Cutting copies the rest.
const BYTES_PER_EXPIRED_BYTE: u64 = 4;
const MAX_OVERSTAY_SECONDS: i64 = 24 * 60 * 60;

/// The first line of a record.
#[derive(Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
enum Head {
    Begin(Entry),
    End { id: String, ending: Ending },
}

pub struct Ledger {
    journal: Journal,
    index: Index,
    /// The time of the oldest expired change that is still in the file.
    oldest_expired: Option<DateTime>,
}

#[derive(Default)]
struct Index {
    /// The changes that have not expired, the oldest first, each with the offset of its record.
    changes: VecDeque<(u64, Entry)>,
    offsets: HashMap<String, u64>,
}

impl Ledger {
    /// Opens the file, or makes it. It has read no change yet.
    pub fn open(path: &Path) -> Result<Self> {
        let journal = match Journal::open(path, FORMAT, Access::Append)? {
            Some(journal) => journal,
            None => Journal::create(path, FORMAT, owner_only())?,
        };
        Ok(Self { journal, index: Index::default(), oldest_expired: None })
    }

    pub fn was_replaced(&self) -> bool {
        self.journal.was_replaced()
    }

    /// Reads the records that other processes have added.
    pub fn catch_up(&mut self) -> Result<()> {
        self.journal.read_on(|record| {
            let head = serde_json::from_str(record.text.lines().next().unwrap_or_default());
            self.index.note(record.offset, head.map_err(Error::internal)?);
            Ok(())
        })
    }

    /// The changes that are listed, the oldest first.
    pub fn entries(&self) -> impl DoubleEndedIterator<Item = &Entry> {
        self.index.changes.iter().map(|(_, entry)| entry).filter(|entry| is_listed(entry))
    }

    pub fn entry(&self, id: &str) -> Option<&Entry> {
        let (_, entry) = &self.index.changes[self.index.place_of(id)?];
        if is_listed(entry) { Some(entry) } else { None }
    }

    /// The lines of a change's record. They are empty if there is no such change.
    pub fn statements(&self, id: &str) -> Result<String> {
        self.index.offsets.get(id).map_or(Ok(String::new()), |at| self.journal.read_at(*at))
    }

    pub fn begin(
        &mut self,
        mut entry: Entry,
        write_statements: impl FnOnce(&mut dyn Write) -> io::Result<()>,
    ) -> Result<()> {
        // The time is taken under the lock, so that the file is in order.
        entry.time = DateTime::now();
        self.append(Head::Begin(entry), write_statements)
    }

    pub fn end(&mut self, id: &str, ending: Ending) -> Result<()> {
        self.append(Head::End { id: id.into(), ending }, |_| Ok(()))
    }

    fn append(
        &mut self,
        head: Head,
        write_rest: impl FnOnce(&mut dyn Write) -> io::Result<()>,
    ) -> Result<()> {
        let offset = self.journal.end();
        self.journal.append(|out| {
            writeln!(out, "{}", serde_json::to_string(&head)?)?;
            write_rest(out)
        })?;
        self.index.note(offset, head);
        Ok(())
    }

    /// Forgets the changes from before `deadline`, and cuts them from the file if that is due.
    pub fn expire(&mut self, deadline: DateTime) {
        let Index { changes, offsets } = &mut self.index;
        while let Some((_, entry)) = changes.pop_front_if(|(_, entry)| entry.time < deadline) {
            offsets.remove(&entry.id);
            self.oldest_expired.get_or_insert(entry.time);
        }
        let Some(oldest) = self.oldest_expired else { return };
        let end = self.journal.end();
        let first_kept = changes.front().map_or(end, |(offset, _)| *offset);
        let has_overstayed =
            deadline.checked_sub(oldest) > Some(DayTimeDuration::new(MAX_OVERSTAY_SECONDS));
        if first_kept < end / BYTES_PER_EXPIRED_BYTE && !has_overstayed {
            return;
        }
        match self.journal.drop_before(first_kept) {
            Ok(()) => self.oldest_expired = None,
            Err(error) => tracing::error!("expired changes may still be in the history: {error}"),
        }
        let shift = end - self.journal.end();
        for offset in changes.iter_mut().map(|(offset, _)| offset).chain(offsets.values_mut()) {
            *offset -= shift;
        }
    }
}

impl Index {
    fn note(&mut self, offset: u64, head: Head) {
        match head {
            Head::Begin(entry) => {
                self.offsets.insert(entry.id.clone(), offset);
                self.changes.push_back((offset, entry));
            }
            Head::End { id, ending } => {
                if let Some(place) = self.place_of(&id) {
                    self.changes[place].1.ending = Some(ending);
                }
            }
        }
    }

    fn place_of(&self, id: &str) -> Option<usize> {
        self.changes.binary_search_by_key(self.offsets.get(id)?, |(offset, _)| *offset).ok()
    }
}

fn is_listed(entry: &Entry) -> bool {
    entry.ending != Some(Ending::Refused)
}

/// A history holds data that a store may guard by passwords.
fn owner_only() -> Option<Permissions> {
    #[cfg(unix)]
    return Some(std::os::unix::fs::PermissionsExt::from_mode(0o600));
    #[cfg(not(unix))]
    None
}
