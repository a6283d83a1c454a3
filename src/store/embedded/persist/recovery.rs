//! Reads a `persist` file and its log. Everything here blocks.

use std::fs::File;
use std::io::{self, Seek};
use std::path::Path;

use super::{FILE_MARK, LOG_FORMAT};
use crate::config::{DataFile, log_of};
use crate::error::{Code, Error, Result};
use crate::fetch::Contexts;
use crate::graph::{Patch, Quads};
use crate::journal::{Access, Checksum, Journal, Summing, cannot_use};
use crate::store::embedded::load::{Files, load, load_saved};

/// A dataset as it was after its last write.
pub struct Recovered {
    pub files: Files,
    /// `None` if there is no `persist` file yet.
    pub(super) checksum: Option<Checksum>,
    /// `None` unless it holds changes.
    pub(super) log: Option<Journal>,
}

impl Recovered {
    /// Reads `seeds` instead if nothing has been saved yet. With [`Access::Read`], another process
    /// may be writing meanwhile.
    pub fn read(
        path: &Path,
        access: Access,
        seeds: &[DataFile],
        contexts: &Contexts,
    ) -> Result<Self> {
        // The log is opened first, because a fold names the new file in it before it replaces it.
        let log = Journal::open(&log_of(path), LOG_FORMAT, access)?;
        let file = match File::open(path) {
            Ok(file) => file,
            Err(cause) if cause.kind() != io::ErrorKind::NotFound => {
                return Err(cannot_use(path, &cause));
            }
            Err(_) if log.is_some() => return Err(stray_log(path, "is missing")),
            Err(_) => return Ok(Self { files: load(seeds, contexts)?, checksum: None, log: None }),
        };
        let checksum = checksum_of(&file).map_err(|cause| cannot_use(path, &cause))?;
        let open = || (&file).rewind().map(|()| &file).map_err(|cause| cannot_use(path, &cause));
        let mut files = load_saved(path, open, seeds, contexts)?;

        let Some(mut log) = log else { return Ok(Self { files, checksum: Some(checksum), log }) };
        let Replayed { named_files, changes } = replay(&mut log, &mut files.quads)?;
        if changes > 0 && !named_files.contains(&checksum) {
            return Err(stray_log(path, "has been changed or replaced"));
        }
        if access == Access::Append && log.has_torn_tail() {
            let warning = "its last record is torn, as a crash leaves it, and is dropped";
            files.notes.warnings.push(format!("{}: {warning}", log_of(path).display()));
        }
        if changes == 0 && access == Access::Append {
            std::fs::remove_file(log_of(path)).map_err(|cause| cannot_use(path, &cause))?;
        }
        let log = if changes > 0 { Some(log) } else { None };
        Ok(Self { files, checksum: Some(checksum), log })
    }
}

fn checksum_of(mut file: &File) -> io::Result<Checksum> {
    let mut summed = Summing::new(io::sink());
    io::copy(&mut file, &mut summed)?;
    Ok(summed.checksum())
}

#[derive(Default)]
struct Replayed {
    named_files: Vec<Checksum>,
    changes: usize,
}

fn replay(log: &mut Journal, quads: &mut Quads) -> Result<Replayed> {
    let mut replayed = Replayed::default();
    log.read_on(|record| {
        if let Some(file) = Checksum::parse_line(record.text.as_bytes(), FILE_MARK) {
            replayed.named_files.push(file);
        } else {
            Patch::parse(&record.text)?.apply_to(quads);
            replayed.changes += 1;
        }
        Ok(())
    })?;
    // The file has no way to keep an empty graph, so the log keeps none either.
    for graph in quads.empty_graphs() {
        quads.clear_graph(graph, true);
    }
    *quads = std::mem::take(quads).compacted();
    Ok(replayed)
}

fn stray_log(path: &Path, problem: &str) -> Error {
    let log = log_of(path);
    let message =
        format!("`{}` holds writes to `{}`, which {problem}", log.display(), path.display());
    let hint = "Put back the file as it was, or remove the log to give up those writes.";
    Code::StoreError.error(message, hint)
}
