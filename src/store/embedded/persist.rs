//! Keeps an embedded dataset in one N-Quads file. Everything here blocks.

use std::ffi::OsString;
use std::fs::{self, File, TryLockError};
use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};

use crate::error::{Code, Error, Result};
use crate::fetch::real_path;
use crate::graph::{Ids, Quads};
use crate::rdf::Document;
use crate::store::change::mark_outcome_unknown;

/// The parser holds a token whole, in a buffer of 16 MiB.
const MAX_LINE_BYTES: usize = 12 << 20;

pub struct Persisted {
    path: PathBuf,
    /// Beside the data, since the data's own file is replaced by each write. The system releases
    /// it when the process ends.
    _lock: File,
}

impl Persisted {
    /// Claims the file for this process.
    pub fn claim(path: &Path) -> Result<Self> {
        let open = || {
            let path = real_path(path)?;
            path.parent().map(fs::create_dir_all).transpose()?;
            Ok((File::options().create(true).append(true).open(beside(&path, ".lock"))?, path))
        };
        let (lock, path) = open().map_err(|cause| failed(path, &cause))?;
        match lock.try_lock() {
            Ok(()) => Ok(Self { path, _lock: lock }),
            Err(TryLockError::WouldBlock) => Err(Code::Busy.error(
                format!("`{}` is locked by another process or dataset", path.display()),
                "End the other process, or give this dataset a `persist` file of its own.",
            )),
            Err(TryLockError::Error(cause)) => Err(failed(&path, &cause)),
        }
    }

    /// Replaces the file, and calls `publish` at the moment at which the new one takes its place.
    pub fn save(&self, quads: &Quads, publish: impl FnOnce()) -> Result<()> {
        let temporary = beside(&self.path, ".tmp");
        if let Err(cause) =
            self.write(quads, &temporary).and_then(|()| fs::rename(&temporary, &self.path))
        {
            let _ = fs::remove_file(&temporary);
            return Err(failed(&self.path, &cause));
        }
        publish();
        // The rename itself is only on disk once the folder is.
        let folder = self.path.parent().filter(|_| cfg!(unix));
        folder
            .map_or(Ok(()), |folder| File::open(folder)?.sync_all())
            .map_err(|cause| mark_outcome_unknown(failed(&self.path, &cause)))
    }

    fn write(&self, quads: &Quads, temporary: &Path) -> io::Result<()> {
        let file = File::create(temporary)?;
        if let Ok(old) = fs::metadata(&self.path) {
            file.set_permissions(old.permissions())?;
        }
        let mut out = BufWriter::with_capacity(1 << 16, &file);
        quads
            .matching([None; 4])
            .try_for_each(|ids| writeln!(out, "{} .", quads.statement(ids)))?;
        out.flush()?;
        file.sync_all()
    }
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

fn beside(path: &Path, suffix: &str) -> PathBuf {
    let mut name = OsString::from(path);
    name.push(suffix);
    name.into()
}

fn failed(path: &Path, cause: &io::Error) -> Error {
    Code::StoreError.error(
        format!("cannot write `{}`: {cause}", path.display()),
        "Check the free space and the permissions of its folder.",
    )
}
