//! The file that an export goes to. Everything here blocks.

use std::fs::File;
use std::io::{self, Seek, Write};
use std::path::Path;

use cap_std::fs::OpenOptions;

use super::files::{FileRoot, Place, file_error};
use crate::encoding::read_head;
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
    /// Checks that the caller may write the file `name`, that it has one of the `extensions`, and
    /// that `if_exists` allows it.
    pub fn begin(
        files: &FileRoot,
        name: &str,
        extensions: &[&str],
        if_exists: IfExists,
    ) -> Result<Self> {
        let export = Self { place: files.writable(name)?, if_exists };
        // The two differ if the name is a link.
        if !has_extension(export.path(), extensions) || !has_extension(Path::new(name), extensions)
        {
            let endings = extensions.join(" or .");
            let message = format!("`{name}` does not end in .{endings}");
            return Err(Code::InvalidArgument.error(message, format!("Name a .{endings} file.")));
        }
        let head = export.existing_head()?;
        match if_exists {
            IfExists::Fail if !head.is_empty() => Err(export.conflict()),
            IfExists::Append if !takes_n_triples(&head) => {
                let message = format!(
                    "`{name}` holds something other than Turtle in UTF-8, which an export would \
                     spoil"
                );
                Err(Code::InvalidArgument.error(message, "Name another file."))
            }
            _ => Ok(export),
        }
    }

    pub fn path(&self) -> &Path {
        &self.place.path
    }

    /// A scratch file on the target's disk, which vanishes when it is closed.
    pub fn scratch(&self) -> Result<File> {
        let mut folders = self.path().ancestors().skip(1);
        let folder = folders.find(|folder| folder.is_dir()).unwrap_or(self.path());
        tempfile::tempfile_in(folder).map_err(|cause| self.failed(&cause))
    }

    /// Puts all of `scratch` into the target, or nothing, and gives its size.
    pub fn commit(&self, scratch: &File) -> Result<u64> {
        self.write_target(scratch).map_err(|cause| match cause.kind() {
            io::ErrorKind::AlreadyExists => self.conflict(),
            _ => self.failed(&cause),
        })
    }

    /// The error for a failure to write the export.
    pub fn failed(&self, cause: &io::Error) -> Error {
        file_error(self.path(), cause)
    }

    /// The start of the target. It is empty if there is no such file yet.
    fn existing_head(&self) -> Result<Vec<u8>> {
        if !self.place.exists() {
            return Ok(Vec::new());
        }
        read_head(self.place.open()?).map_err(|cause| self.failed(&cause))
    }

    fn write_target(&self, mut scratch: &File) -> io::Result<u64> {
        if let Some(parent) = self.place.relative.parent() {
            self.place.root.create_dir_all(parent)?;
        }
        scratch.rewind()?;
        match self.if_exists {
            IfExists::Replace => self.replace(scratch),
            IfExists::Append | IfExists::Fail => self.append(scratch),
        }
    }

    fn append(&self, scratch: &File) -> io::Result<u64> {
        let Place { root, relative, .. } = &self.place;
        let target =
            root.open_with(relative, OpenOptions::new().create(true).append(true))?.into_std();
        target.lock()?;
        let old_length = target.metadata()?.len();
        // Another export may have ended since this one began.
        if old_length > 0 && self.if_exists == IfExists::Fail {
            return Err(io::ErrorKind::AlreadyExists.into());
        }
        // The file may end in a comment without a line feed.
        let separator = if old_length > 0 { "\n" } else { "" };
        let outcome = write_durably(&target, separator, scratch);
        if outcome.is_err() {
            // If this fails too, the first error still says more.
            target.set_len(old_length).ok();
        }
        outcome
    }

    /// The old file stays whole until the new one takes its name.
    fn replace(&self, scratch: &File) -> io::Result<u64> {
        let random = oxrdf::BlankNode::default();
        let temporary = self.place.relative.with_file_name(format!(".export-{}", random.as_str()));
        let outcome = self.replace_through(&temporary, scratch);
        if outcome.is_err() {
            // It may never have been created.
            self.place.root.remove_file(&temporary).ok();
        }
        outcome
    }

    fn replace_through(&self, temporary: &Path, scratch: &File) -> io::Result<u64> {
        let Place { root, relative, .. } = &self.place;
        let file = root.create(temporary)?;
        if let Ok(old) = root.metadata(relative) {
            file.set_permissions(old.permissions())?;
        }
        let bytes = write_durably(&file.into_std(), "", scratch)?;
        root.rename(temporary, root, relative)?;
        Ok(bytes)
    }

    fn conflict(&self) -> Error {
        let message = format!("`{}` has content already", self.path().display());
        let hint = "Name another file, or set `if_exists` to `replace` or `append`.";
        Code::Conflict.error(message, hint)
    }
}

/// Whether the path ends in one of the `extensions`, in any case.
pub fn has_extension(path: &Path, extensions: &[&str]) -> bool {
    let Some(own) = path.extension() else { return false };
    extensions.iter().any(|extension| own.eq_ignore_ascii_case(extension))
}

/// Writes `separator` and then `content` through to the disk. Gives the size of `content`.
fn write_durably(mut target: &File, separator: &str, mut content: &File) -> io::Result<u64> {
    target.write_all(separator.as_bytes())?;
    let bytes = io::copy(&mut content, &mut target)?;
    target.sync_all()?;
    Ok(bytes)
}
