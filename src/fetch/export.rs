//! The file that an export goes to. Everything here blocks.

use std::fs::File;
use std::io::{self, Read, Seek, Write};
use std::path::Path;

use cap_std::fs::OpenOptions;

use super::files::{FileRoot, Place, failed};
use crate::encoding::HEAD_BYTES;
use crate::error::{Code, Error, Result};
use crate::rdf::{choice, takes_n_triples};

/// What an export does with a file that has content.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum IfExists {
    #[default]
    Fail,
    Append,
    Replace,
}

choice!(IfExists {
    Self::Fail => ["fail", "error"],
    Self::Append => ["append"],
    Self::Replace => ["replace", "overwrite"],
});

/// An export in the making. Its target changes only when it is committed.
#[derive(Debug)]
pub struct Export {
    place: Place,
    if_exists: IfExists,
}

impl Export {
    pub fn begin(files: &FileRoot, name: &str, if_exists: IfExists) -> Result<Self> {
        let export = Self { place: files.writable(name)?, if_exists };
        let is_rdf = |path: &Path| {
            path.extension().is_some_and(|end| {
                end.eq_ignore_ascii_case("ttl") || end.eq_ignore_ascii_case("nt")
            })
        };
        if !is_rdf(export.path()) || !is_rdf(Path::new(name)) {
            return Err(Code::InvalidArgument.error(
                format!("`{name}` does not end in .ttl or .nt"),
                "Name a .ttl or .nt file.",
            ));
        }
        let mut head = Vec::new();
        if export.place.folder.exists(&export.place.relative) {
            export
                .place
                .open()?
                .take(HEAD_BYTES)
                .read_to_end(&mut head)
                .map_err(|cause| export.failed(&cause))?;
        }
        match if_exists {
            IfExists::Fail if !head.is_empty() => Err(export.conflict()),
            IfExists::Append if !takes_n_triples(&head) => {
                let what = format!(
                    "`{name}` holds something other than Turtle in UTF-8, which an export would \
                     spoil"
                );
                Err(Code::InvalidArgument.error(what, "Name another file."))
            }
            _ => Ok(export),
        }
    }

    pub fn path(&self) -> &Path {
        &self.place.path
    }

    /// A scratch file on the target's disk, which vanishes when it is closed.
    pub fn scratch(&self) -> Result<File> {
        let folder =
            self.path().ancestors().skip(1).find(|folder| folder.is_dir()).unwrap_or(self.path());
        tempfile::tempfile_in(folder).map_err(|cause| self.failed(&cause))
    }

    /// Puts all of `scratch` into the target, or nothing, and gives its size.
    pub fn commit(&self, mut scratch: &File) -> Result<u64> {
        let Place { folder, relative, .. } = &self.place;
        let mut commit = || {
            relative.parent().map(|parent| folder.create_dir_all(parent)).transpose()?;
            scratch.rewind()?;
            if self.if_exists == IfExists::Replace {
                self.replace(scratch)
            } else {
                self.append(scratch)
            }
        };
        commit().map_err(|cause| match cause.kind() {
            io::ErrorKind::AlreadyExists => self.conflict(),
            _ => self.failed(&cause),
        })
    }

    fn append(&self, mut scratch: &File) -> io::Result<u64> {
        let Place { folder, relative, .. } = &self.place;
        let mut target =
            folder.open_with(relative, OpenOptions::new().create(true).append(true))?.into_std();
        target.lock()?;
        let before = target.metadata()?.len();
        // Another export may have ended since this one began.
        if before > 0 && self.if_exists == IfExists::Fail {
            return Err(io::ErrorKind::AlreadyExists.into());
        }
        // The file may end in a comment without a line feed.
        let separator: &[u8] = if before > 0 { b"\n" } else { b"" };
        let written = target
            .write_all(separator)
            .and_then(|()| io::copy(&mut scratch, &mut target))
            .and_then(|bytes| target.sync_all().map(|()| bytes));
        written.inspect_err(|_| _ = target.set_len(before))
    }

    /// The old file stays whole until the new one takes its name.
    fn replace(&self, mut scratch: &File) -> io::Result<u64> {
        let Place { folder, relative, .. } = &self.place;
        let temporary =
            relative.with_file_name(format!(".export-{}", oxrdf::BlankNode::default().as_str()));
        let mut write = || {
            let mut file = folder.create(&temporary)?;
            if let Ok(old) = folder.metadata(relative) {
                file.set_permissions(old.permissions())?;
            }
            let bytes = io::copy(&mut scratch, &mut file)?;
            file.sync_all()?;
            folder.rename(&temporary, folder, relative)?;
            Ok(bytes)
        };
        write().inspect_err(|_| _ = folder.remove_file(&temporary))
    }

    fn conflict(&self) -> Error {
        Code::Conflict.error(
            format!("`{}` has content already", self.path().display()),
            "Name another file, or set `if_exists` to `replace` or `append`.",
        )
    }

    pub fn failed(&self, cause: &io::Error) -> Error {
        failed(self.path(), cause)
    }
}
