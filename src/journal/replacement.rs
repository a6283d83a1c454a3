//! Replaces a file, so that a crash leaves either the old one or the new one.

use std::ffi::OsString;
use std::fs::{self, File, Permissions};
use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};

use super::cannot_use;
use super::checksum::{Checksum, Summing};
use crate::error::{Result, WriteOutcome};

const BUFFER_BYTES: usize = 64 << 10;

/// A whole file on disk, beside the one that it is to replace. Dropping it removes it.
pub struct Replacement {
    file: File,
    target: PathBuf,
    temporary: Temporary,
    pub checksum: Checksum,
}

/// A file that is removed on drop, unless it has been renamed.
struct Temporary(PathBuf);

impl Drop for Temporary {
    fn drop(&mut self) {
        let _ = fs::remove_file(&self.0);
    }
}

impl Replacement {
    /// The temporary file has a fixed name, so crashes leave at most one. The caller must hold a
    /// lock on the target.
    pub fn write(
        target: &Path,
        permissions: Option<Permissions>,
        write: impl FnOnce(&mut dyn Write) -> io::Result<()>,
    ) -> Result<Self> {
        let temporary = Temporary(beside(target, ".tmp"));
        let (file, checksum) = write_synced(&temporary.0, permissions, write)
            .map_err(|cause| cannot_use(target, &cause))?;
        Ok(Self { file, target: target.into(), temporary, checksum })
    }

    /// Puts it in the target's place, and gives it open.
    pub fn install(self) -> Result<File> {
        let (file, synced) = self.rename()?;
        synced.map_err(|error| error.with_outcome(WriteOutcome::Unknown))?;
        Ok(file)
    }

    /// Like [`Self::install`], but gives the file even if the rename may not be on disk.
    pub(super) fn rename(self) -> Result<(File, Result<()>)> {
        let failed = |cause| cannot_use(&self.target, &cause);
        fs::rename(&self.temporary.0, &self.target).map_err(failed)?;
        // A rename is on disk only once its folder is.
        let synced = match self.target.parent() {
            Some(folder) if cfg!(unix) => File::open(folder).and_then(|folder| folder.sync_all()),
            _ => Ok(()),
        };
        Ok((self.file, synced.map_err(failed)))
    }
}

fn write_synced(
    path: &Path,
    permissions: Option<Permissions>,
    write: impl FnOnce(&mut dyn Write) -> io::Result<()>,
) -> io::Result<(File, Checksum)> {
    let file = File::options().read(true).write(true).create(true).truncate(true).open(path)?;
    if let Some(permissions) = permissions {
        file.set_permissions(permissions)?;
    }
    let mut out = BufWriter::with_capacity(BUFFER_BYTES, Summing::new(&file));
    write(&mut out)?;
    let checksum = out.into_inner()?.checksum();
    file.sync_all()?;
    Ok((file, checksum))
}

/// The path with an ending added to its name.
pub fn beside(path: &Path, ending: &str) -> PathBuf {
    let mut name = OsString::from(path);
    name.push(ending);
    name.into()
}
