//! Keeps an embedded dataset in an N-Quads file, and its latest changes in a log beside that.
//!
//! A change is a set of statements to remove and to add. So the log can be replayed on the data as
//! it was after any of its records, and gives the same. That is why a crash may come at any point
//! of a fold.

mod folding;
mod recovery;

use std::fs::{self, File, Permissions, TryLockError};
use std::io::Write;
use std::path::{Path, PathBuf};

use parking_lot::Mutex;
use tokio::sync::watch;

use crate::config::log_of;
use crate::error::{Code, Result, WriteOutcome};
use crate::fetch::real_path;
use crate::graph::{Delta, Ids, Quads};
use crate::journal::{Checksum, Journal, Replacement, beside, cannot_use};
use crate::rdf::Document;
use crate::store::change::mark_outcome_unknown;
use folding::Backlog;
pub use recovery::Recovered;

const LOG_FORMAT: &str = "sparqlmux write log 1";
/// Starts a record of the log that names, by its checksum, a file to which the log applies.
const FILE_MARK: &str = "file ";

/// The parser holds a token whole, in a buffer of 16 MiB.
const MAX_LINE_BYTES: usize = 12 << 20;

/// The right to write a `persist` file. The system releases it when the process ends.
pub struct Claim {
    pub path: PathBuf,
    /// It is a file of its own, since a fold replaces the data's.
    _lock: File,
}

pub struct Persisted {
    claim: Claim,
    state: Mutex<State>,
    /// Held throughout a fold.
    folding: Mutex<()>,
    backlog: watch::Sender<Backlog>,
}

struct State {
    /// `None` until the first write.
    file: Option<Checksum>,
    /// `None` while the file alone is whole.
    log: Option<Journal>,
    /// What the two hold together.
    quads: Quads,
}

impl Claim {
    pub fn new(path: &Path) -> Result<Self> {
        let open = || {
            let path = real_path(path)?;
            path.parent().map(fs::create_dir_all).transpose()?;
            Ok((File::options().create(true).append(true).open(beside(&path, ".lock"))?, path))
        };
        let (lock, path) = open().map_err(|cause| cannot_use(path, &cause))?;
        match lock.try_lock() {
            Ok(()) => Ok(Self { path, _lock: lock }),
            Err(TryLockError::WouldBlock) => Err(Code::Busy.error(
                format!("`{}` is locked by another process or dataset", path.display()),
                "End the other process, or give this dataset a `persist` file of its own.",
            )),
            Err(TryLockError::Error(cause)) => Err(cannot_use(&path, &cause)),
        }
    }
}

impl Persisted {
    /// Goes on from what was `recovered` under the claim.
    pub fn new(claim: Claim, recovered: Recovered) -> Self {
        let Recovered { files, checksum, log } = recovered;
        let state = State { file: checksum, log, quads: files.quads };
        Self {
            claim,
            backlog: watch::Sender::new(Backlog::of(&state)),
            state: Mutex::new(state),
            folding: Mutex::new(()),
        }
    }

    /// Puts a change on disk. `quads` is the data after it. Blocks.
    pub fn save(&self, delta: &Delta, quads: &Quads) -> Result<()> {
        let mut state = self.state.lock();
        let saved = match state.file {
            Some(_) if delta.is_empty() => Ok(()),
            Some(file) => self.append(&mut state.log, file, delta),
            // A log needs something to apply to, and `files` may be edited.
            None => self.write_file(quads).and_then(|replacement| {
                let checksum = replacement.checksum;
                replacement.install()?;
                state.file = Some(checksum);
                Ok(())
            }),
        };
        match saved {
            Err(error) if error.outcome == Some(WriteOutcome::Unknown) => {
                return Err(mark_outcome_unknown(error));
            }
            saved => saved?,
        }
        state.quads = quads.clone();
        self.backlog.send_replace(Backlog::of(&state));
        Ok(())
    }

    fn append(&self, log: &mut Option<Journal>, file: Checksum, delta: &Delta) -> Result<()> {
        let log = match log {
            Some(log) => log,
            None => {
                let path = log_of(&self.claim.path);
                let mut new = Journal::create(&path, LOG_FORMAT, self.permissions())?;
                name_file(&mut new, file)?;
                log.insert(new)
            }
        };
        log.append(|out| delta.write_lines(out))
    }

    /// Writes the data whole, and shortens the log to the changes that came meanwhile. Blocks.
    fn fold(&self) -> Result<()> {
        let _folding = self.folding.lock();
        let (quads, folded_end) = match &*self.state.lock() {
            State { log: Some(log), quads, .. } => (quads.clone(), log.end()),
            State { log: None, .. } => return Ok(()),
        };
        let replacement = self.write_file(&quads)?;
        let checksum = replacement.checksum;

        let mut state = self.state.lock();
        let Some(log) = &mut state.log else { return Ok(()) };
        let has_later_changes = log.end() > folded_end;
        name_file(log, checksum)?;
        replacement.install()?;
        if has_later_changes {
            log.drop_before(folded_end)?;
        } else {
            let path = log_of(&self.claim.path);
            fs::remove_file(&path).map_err(|cause| cannot_use(&path, &cause))?;
            state.log = None;
        }
        state.file = Some(checksum);
        self.backlog.send_replace(Backlog::of(&state));
        Ok(())
    }

    fn write_file(&self, quads: &Quads) -> Result<Replacement> {
        let write = |out: &mut dyn Write| quads.write_marked(out, "", quads.matching([None; 4]));
        Replacement::write(&self.claim.path, self.permissions(), write)
    }

    fn permissions(&self) -> Option<Permissions> {
        Some(self.claim.path.metadata().ok()?.permissions())
    }
}

fn name_file(log: &mut Journal, file: Checksum) -> Result<()> {
    log.append(|out| writeln!(out, "{FILE_MARK}{file}"))
}

/// Refuses a quad that could be written but not read again. SPARQL can compute such terms.
pub fn check_readable(quads: &Quads, ids: Ids) -> Result<()> {
    let line = format!("{} .", quads.statement(ids));
    if line.len() > MAX_LINE_BYTES {
        return Err(Code::TooLarge.error(
            format!("one statement is larger than {} MiB", MAX_LINE_BYTES >> 20),
            "Store a link to the value instead.",
        ));
    }
    Document::check_line(&line)
}
