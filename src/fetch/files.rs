//! Files that callers name, all of which lie under `files.root`.

use std::fs::{self, File};
use std::io::{self, Read, Seek, Write};
use std::path::{Component, Path, PathBuf};

use cap_std::fs::{Dir, OpenOptions};

use crate::encoding::HEAD_BYTES;
use crate::error::{Code, Error, Result};
use crate::rdf::takes_n_triples;

#[derive(Debug)]
pub struct FileRoot {
    root: Option<PathBuf>,
    /// Files that the configuration names. No export lands on one.
    protected: Vec<PathBuf>,
}

/// An export in the making. Its target changes only when it is committed.
#[derive(Debug)]
pub struct Export {
    folder: Dir,
    relative: PathBuf,
    pub path: PathBuf,
}

impl FileRoot {
    pub fn new(root: Option<PathBuf>, protected: impl IntoIterator<Item = PathBuf>) -> Self {
        Self { root, protected: protected.into_iter().collect() }
    }

    fn root(&self) -> Result<&Path> {
        self.root.as_deref().ok_or_else(|| {
            Code::Forbidden.error("callers may not name files here", "The operator can set `files.root`.")
        })
    }

    /// Opens a file to read. One that the configuration names may hold a dataset, so not every caller may. Blocks.
    pub fn open(&self, name: &str, may_read_all: bool) -> Result<File> {
        let (folder, relative, path) = self.locate(name)?;
        if !may_read_all {
            self.refuse_protected(name, &path)?;
        }
        // Opening a pipe would wait for ever.
        let is_file = folder.metadata(&relative).map_err(|cause| failed(&path, &cause))?.is_file();
        let file = if is_file { folder.open(&relative) } else { Err(io::Error::other("it is not a file")) };
        file.map(cap_std::fs::File::into_std).map_err(|cause| failed(&path, &cause))
    }

    /// Checks the target of an export. Blocks.
    pub fn export(&self, name: &str) -> Result<Export> {
        let root = self.root()?;
        fs::create_dir_all(root).map_err(|cause| failed(root, &cause))?;
        let (folder, relative, path) = self.locate(name)?;
        let is_rdf = |path: &Path| {
            path.extension().is_some_and(|end| end.eq_ignore_ascii_case("ttl") || end.eq_ignore_ascii_case("nt"))
        };
        if !is_rdf(&path) || !is_rdf(Path::new(name)) {
            return Err(Code::InvalidArgument
                .error(format!("`{name}` does not end in .ttl or .nt"), "Name a .ttl or .nt file."));
        }
        self.refuse_protected(name, &path)?;
        let mut head = Vec::new();
        if folder.exists(&relative) {
            self.open(name, true)?.take(HEAD_BYTES).read_to_end(&mut head).map_err(|cause| failed(&path, &cause))?;
        }
        if !takes_n_triples(&head) {
            let what = format!("`{name}` holds something other than Turtle in UTF-8, which an export would spoil");
            return Err(Code::InvalidArgument.error(what, "Name another file."));
        }
        Ok(Export { folder, relative, path })
    }

    fn refuse_protected(&self, name: &str, path: &Path) -> Result<()> {
        let is_same = |file: &PathBuf| {
            real_path(file).is_ok_and(|file| file == path) || same_file::is_same_file(file, path).unwrap_or(false)
        };
        if self.protected.iter().any(is_same) {
            return Err(
                Code::Forbidden.error(format!("`{name}` is a file that the configuration names"), "Name another file.")
            );
        }
        Ok(())
    }

    /// The root, and where `name` really lies: relative to the root, and in full.
    ///
    /// Files are then opened through the root's handle, so a link that appears after this check cannot lead out either.
    fn locate(&self, name: &str) -> Result<(Dir, PathBuf, PathBuf)> {
        let root = self.root().and_then(|root| root.canonicalize().map_err(|cause| failed(root, &cause)))?;
        let outside = || {
            Code::Forbidden.error(
                format!("`{name}` lies outside `files.root`"),
                "Give a path inside `files.root`, without `..` or links that lead out of it.",
            )
        };
        let path = real_path(&root.join(name)).map_err(|_| outside())?;
        let relative = path.strip_prefix(&root).map_err(|_| outside())?.to_owned();
        let folder =
            Dir::open_ambient_dir(&root, cap_std::ambient_authority()).map_err(|cause| failed(&root, &cause))?;
        Ok((folder, relative, path))
    }
}

impl Export {
    /// A scratch file on the target's disk, which vanishes when it is closed.
    pub fn scratch(&self) -> Result<File> {
        let folder = self.path.ancestors().skip(1).find(|folder| folder.is_dir()).unwrap_or(&self.path);
        tempfile::tempfile_in(folder).map_err(|cause| self.failed(&cause))
    }

    /// Appends all of `scratch` to the target, or nothing, and gives its size. Blocks.
    pub fn commit(&self, mut scratch: &File) -> Result<u64> {
        let mut append = || {
            self.relative.parent().map(|parent| self.folder.create_dir_all(parent)).transpose()?;
            let mut target =
                self.folder.open_with(&self.relative, OpenOptions::new().create(true).append(true))?.into_std();
            target.lock()?;
            let before = target.metadata()?.len();
            scratch.rewind()?;
            // The file may end in a comment without a line feed.
            let separator: &[u8] = if before > 0 { b"\n" } else { b"" };
            let written = target
                .write_all(separator)
                .and_then(|()| io::copy(&mut scratch, &mut target))
                .and_then(|bytes| target.sync_all().map(|()| bytes));
            written.inspect_err(|_| _ = target.set_len(before))
        };
        append().map_err(|cause| self.failed(&cause))
    }

    pub fn failed(&self, cause: &io::Error) -> Error {
        failed(&self.path, cause)
    }
}

/// Like `canonicalize`, for a path whose last parts may not exist yet.
pub fn real_path(path: &Path) -> io::Result<PathBuf> {
    let path = std::path::absolute(path)?;
    let existing =
        path.ancestors().find(|ancestor| ancestor.symlink_metadata().is_ok()).ok_or(io::ErrorKind::NotFound)?;
    let missing = path.strip_prefix(existing).map_err(io::Error::other)?;
    if !missing.components().all(|part| matches!(part, Component::Normal(_))) {
        return Err(io::ErrorKind::InvalidInput.into());
    }
    Ok(existing.canonicalize()?.components().chain(missing.components()).collect())
}

fn failed(path: &Path, cause: &io::Error) -> Error {
    let code = match cause.kind() {
        io::ErrorKind::NotFound => Code::NotFound,
        io::ErrorKind::StorageFull | io::ErrorKind::FileTooLarge | io::ErrorKind::QuotaExceeded => Code::TooLarge,
        _ => Code::InvalidArgument,
    };
    code.error(
        format!("cannot use `{}`: {cause}", path.display()),
        "Check the path, its permissions and the free space under `files.root`.",
    )
}
