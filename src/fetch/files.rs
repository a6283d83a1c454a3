//! Files that callers name, all of which lie under `files.root`.

use std::fs::{self, File};
use std::io;
use std::path::{Component, Path, PathBuf};
use std::sync::Arc;

use cap_std::fs::Dir;
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};

use crate::config::expand_home;
use crate::error::{Code, Error, Result};

/// The folder of the root in which each principal has a folder of its own.
const PRINCIPALS: &str = "principals";
/// The folder there of the caller on stdio or the command line. No principal's name is written with
/// an `@`.
const OPERATOR: &str = "@operator";
const ESCAPED_IN_NAME: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'_').remove(b'.');

/// The files that one caller may name.
#[derive(Debug, Clone)]
pub struct FileRoot {
    root: Option<PathBuf>,
    /// Files that the configuration names. No export lands on one.
    protected: Arc<[PathBuf]>,
    /// Where the caller writes, relative to the root. It is the root itself unless there are
    /// principals.
    own: PathBuf,
    may_read_protected: bool,
}

/// Where a name really leads. The file is opened through `folder`, so a link that appears later
/// cannot lead out of it.
#[derive(Debug)]
pub(super) struct Place {
    pub folder: Dir,
    pub relative: PathBuf,
    pub path: PathBuf,
}

impl FileRoot {
    pub fn new(root: Option<PathBuf>, protected: impl IntoIterator<Item = PathBuf>) -> Self {
        Self {
            root,
            protected: protected.into_iter().collect(),
            own: PathBuf::new(),
            may_read_protected: true,
        }
    }

    /// The working directory, unless it is the home folder or above it. Desktop clients start their
    /// servers there.
    pub fn default_root() -> Option<PathBuf> {
        let here = std::env::current_dir().ok()?.canonicalize().ok()?;
        let home = std::env::home_dir().and_then(|home| home.canonicalize().ok());
        let is_too_wide =
            here.parent().is_none() || home.is_some_and(|home| home.starts_with(&here));
        (!is_too_wide).then_some(here)
    }

    /// The same root for one of several callers: a principal, or with `None` the operator. A file
    /// that the configuration names may hold a dataset, so only a caller who `may_read_all` may
    /// read one.
    pub fn shared(&self, principal: Option<&str>, may_read_all: bool) -> Self {
        let folder = match principal {
            Some(name) if name.starts_with('.') => {
                utf8_percent_encode(name, NON_ALPHANUMERIC).to_string()
            }
            Some("") => "%".to_owned(),
            Some(name) => utf8_percent_encode(name, ESCAPED_IN_NAME).to_string(),
            None => OPERATOR.to_owned(),
        };
        Self {
            own: Path::new(PRINCIPALS).join(folder),
            may_read_protected: may_read_all,
            ..self.clone()
        }
    }

    /// Opens a file to read: the caller's own of that name, or else the operator's. Blocks.
    pub fn open(&self, name: &str) -> Result<File> {
        let place = match self.locate(name, &self.own) {
            Ok(own) if own.folder.exists(&own.relative) => own,
            _ => self.locate(name, Path::new(""))?,
        };
        if !self.may_read_protected {
            self.refuse_protected(name, &place.path)?;
        }
        place.open()
    }

    /// Where the caller may write a file of that name. Blocks.
    pub(super) fn writable(&self, name: &str) -> Result<Place> {
        let root = self.root()?;
        fs::create_dir_all(root).map_err(|cause| failed(root, &cause))?;
        let place = self.locate(name, &self.own)?;
        if !place.relative.starts_with(&self.own) {
            let what = format!(
                "`{name}` lies outside your own folder, `{}` in `files.root`",
                self.own.display()
            );
            return Err(Code::Forbidden.error(what, "Give a file name without a folder."));
        }
        self.refuse_protected(name, &place.path)?;
        Ok(place)
    }

    fn root(&self) -> Result<&Path> {
        self.root.as_deref().ok_or_else(|| {
            Code::Forbidden
                .error("callers may not name files here", "The operator can set `files.root`.")
        })
    }

    /// Rotated logs and unfinished saves lie beside a protected file, under its name with an
    /// ending.
    fn refuse_protected(&self, name: &str, path: &Path) -> Result<()> {
        let is_or_derives_from = |file: &PathBuf| {
            let Ok(file) = real_path(file) else { return false };
            let ending = path
                .as_os_str()
                .as_encoded_bytes()
                .strip_prefix(file.as_os_str().as_encoded_bytes());
            matches!(ending, Some([] | [b'.' | b'-', ..]))
                || same_file::is_same_file(file, path).unwrap_or(false)
        };
        if self.protected.iter().any(is_or_derives_from) {
            return Err(Code::Forbidden.error(
                format!("`{name}` is a file that the configuration names"),
                "Name another file.",
            ));
        }
        Ok(())
    }

    /// Follows `name` from the folder `start` of the root.
    fn locate(&self, name: &str, start: &Path) -> Result<Place> {
        let root = self
            .root()
            .and_then(|root| root.canonicalize().map_err(|cause| failed(root, &cause)))?;
        let outside = || {
            Code::Forbidden.error(
                format!("`{name}` lies outside `files.root`"),
                "Give a path inside `files.root`, without `..` or links that lead out of it.",
            )
        };
        let path = real_path(&root.join(start).join(expand_home(Path::new(name))))
            .map_err(|_| outside())?;
        let relative = path.strip_prefix(&root).map_err(|_| outside())?.to_owned();
        let is_in_principals =
            relative.iter().next().is_some_and(|first| first.eq_ignore_ascii_case(PRINCIPALS));
        if is_in_principals && !relative.starts_with(&self.own) {
            return Err(Code::Forbidden.error(
                format!("`{name}` lies in another principal's folder"),
                "Name another file.",
            ));
        }
        // A parser's error would quote a `.env` or a key.
        if relative.iter().any(|part| part.as_encoded_bytes().starts_with(b".")) {
            return Err(
                Code::Forbidden.error(format!("`{name}` is a hidden file"), "Name another file.")
            );
        }
        let folder = Dir::open_ambient_dir(&root, cap_std::ambient_authority())
            .map_err(|cause| failed(&root, &cause))?;
        Ok(Place { folder, relative, path })
    }
}

impl Place {
    pub fn open(&self) -> Result<File> {
        let failed = |cause| failed(&self.path, &cause);
        // Opening a pipe would wait for ever.
        if !self.folder.metadata(&self.relative).map_err(failed)?.is_file() {
            return Err(failed(io::Error::other("it is not a file")));
        }
        self.folder.open(&self.relative).map(cap_std::fs::File::into_std).map_err(failed)
    }
}

/// Like `canonicalize`, for a path whose last parts may not exist yet.
pub fn real_path(path: &Path) -> io::Result<PathBuf> {
    let path = std::path::absolute(path)?;
    let existing = path
        .ancestors()
        .find(|ancestor| ancestor.symlink_metadata().is_ok())
        .ok_or(io::ErrorKind::NotFound)?;
    let missing = path.strip_prefix(existing).map_err(io::Error::other)?;
    if !missing.components().all(|part| matches!(part, Component::Normal(_))) {
        return Err(io::ErrorKind::InvalidInput.into());
    }
    Ok(existing.canonicalize()?.components().chain(missing.components()).collect())
}

pub(super) fn failed(path: &Path, cause: &io::Error) -> Error {
    let code = match cause.kind() {
        io::ErrorKind::NotFound => Code::NotFound,
        io::ErrorKind::StorageFull | io::ErrorKind::FileTooLarge | io::ErrorKind::QuotaExceeded => {
            Code::TooLarge
        }
        _ => Code::InvalidArgument,
    };
    code.error(
        format!("cannot use `{}`: {cause}", path.display()),
        "Check the path, its permissions and the free space under `files.root`.",
    )
}
