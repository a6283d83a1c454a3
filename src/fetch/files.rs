//! Files that callers name, all of which lie under `files.root`.

use std::fs::{self, File};
use std::path::{self, Component, Path, PathBuf};
use std::sync::Arc;
use std::{env, io};

use cap_std::fs::Dir;
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use sha2::{Digest, Sha256};

use crate::access::Caller;
use crate::config::{SUBJECT_PREFIX, expand_home};
use crate::error::{Code, Error, Result};

/// The folder of the root in which each principal has a folder of its own.
const PRINCIPALS_FOLDER: &str = "principals";
/// The own folder of the caller on stdio or the command line. No principal's has an `@`.
const OPERATOR_FOLDER: &str = "@operator";
const ESCAPED_IN_NAME: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'_').remove(b'.');
/// How much of a subject shows in the name of its folder.
const MAX_SHOWN_SUBJECT_CHARS: usize = 40;

/// The files that one caller may name.
#[derive(Debug, Clone)]
pub struct FileRoot {
    /// `None` if callers may name no files.
    root: Option<PathBuf>,
    /// Files that the configuration names. No export lands on one.
    protected: Arc<[PathBuf]>,
    /// Those of them that nobody reads either, since a parser's error would quote them.
    secrets: Arc<[PathBuf]>,
    /// Where the caller writes, relative to the root. It is the root itself unless there are
    /// principals.
    own_folder: PathBuf,
    may_read_protected: bool,
}

/// Where a name really leads. The file is opened through `root`, so a link that appears later
/// cannot lead out of it.
#[derive(Debug)]
pub(super) struct Place {
    pub root: Dir,
    /// The path from `root`.
    pub relative: PathBuf,
    /// The absolute path.
    pub path: PathBuf,
}

impl FileRoot {
    pub fn new(root: Option<PathBuf>, protected: impl IntoIterator<Item = PathBuf>) -> Self {
        Self {
            root,
            protected: protected.into_iter().collect(),
            secrets: Arc::default(),
            own_folder: PathBuf::new(),
            may_read_protected: true,
        }
    }

    pub fn with_secrets(self, secrets: impl IntoIterator<Item = PathBuf>) -> Self {
        Self { secrets: secrets.into_iter().collect(), ..self }
    }

    /// The working directory. `None` if it is the home folder or above it, where desktop clients
    /// start their servers.
    pub fn default_root() -> Option<PathBuf> {
        let here = env::current_dir().ok()?.canonicalize().ok()?;
        let home = env::home_dir().and_then(|home| home.canonicalize().ok());
        let holds_home = home.is_some_and(|home| home.starts_with(&here));
        if holds_home || here.parent().is_none() { None } else { Some(here) }
    }

    /// The same root for one of several callers. A file that the configuration names may hold a
    /// dataset, so only a caller who may read them all may read one.
    pub fn shared(&self, caller: &Caller) -> Self {
        let own_folder = Path::new(PRINCIPALS_FOLDER).join(folder_name(caller));
        Self { own_folder, may_read_protected: caller.rights.may_read_all(), ..self.clone() }
    }

    /// Opens a file to read: the caller's own of that name, or else the operator's. Blocks.
    pub fn open(&self, name: &str) -> Result<File> {
        let place = match self.locate(name, &self.own_folder) {
            Ok(own) if own.exists() => own,
            _ => self.locate(name, Path::new(""))?,
        };
        if self.secrets.iter().any(|file| is_or_derives_from(&place.path, file)) {
            return Err(forbidden(name, "holds a secret of the server"));
        }
        if !self.may_read_protected {
            self.refuse_protected(name, &place.path)?;
        }
        place.open()
    }

    /// Where the caller may write a file of that name. Blocks.
    pub(super) fn writable(&self, name: &str) -> Result<Place> {
        let root = self.root()?;
        fs::create_dir_all(root).map_err(|cause| file_error(root, &cause))?;
        let place = self.locate(name, &self.own_folder)?;
        if !place.relative.starts_with(&self.own_folder) {
            let own = self.own_folder.display();
            let message = format!("`{name}` lies outside your own folder, `{own}` in `files.root`");
            return Err(Code::Forbidden.error(message, "Give a file name without a folder."));
        }
        self.refuse_protected(name, &place.path)?;
        Ok(place)
    }

    fn root(&self) -> Result<&Path> {
        let Some(root) = &self.root else {
            let hint = "The operator can set `files.root`.";
            return Err(Code::Forbidden.error("callers may not name files here", hint));
        };
        Ok(root)
    }

    fn refuse_protected(&self, name: &str, path: &Path) -> Result<()> {
        if self.protected.iter().any(|file| is_or_derives_from(path, file)) {
            return Err(forbidden(name, "is a file that the configuration names"));
        }
        Ok(())
    }

    /// Follows `name` from the folder `start` of the root. Fails if it leads out of the root, into
    /// another principal's folder, or to a hidden file.
    fn locate(&self, name: &str, start: &Path) -> Result<Place> {
        let root = self.root()?;
        let root = root.canonicalize().map_err(|cause| file_error(root, &cause))?;
        let given = root.join(start).join(expand_home(Path::new(name)));
        let path = real_path(&given).map_err(|_| outside_root(name))?;
        let relative = path.strip_prefix(&root).map_err(|_| outside_root(name))?.to_owned();

        let top_folder = relative.iter().next().unwrap_or_default();
        if top_folder.eq_ignore_ascii_case(PRINCIPALS_FOLDER)
            && !relative.starts_with(&self.own_folder)
        {
            return Err(forbidden(name, "lies in another principal's folder"));
        }
        // A parser's error would quote a `.env` or a key.
        if relative.iter().any(|part| part.as_encoded_bytes().starts_with(b".")) {
            return Err(forbidden(name, "is a hidden file"));
        }
        let root = Dir::open_ambient_dir(&root, cap_std::ambient_authority())
            .map_err(|cause| file_error(&root, &cause))?;
        Ok(Place { root, relative, path })
    }
}

impl Place {
    pub fn exists(&self) -> bool {
        self.root.exists(&self.relative)
    }

    /// Opens the file to read. Fails if it is not a regular file.
    pub fn open(&self) -> Result<File> {
        self.open_regular_file().map_err(|cause| file_error(&self.path, &cause))
    }

    fn open_regular_file(&self) -> io::Result<File> {
        // Opening a pipe would wait for ever.
        if !self.root.metadata(&self.relative)?.is_file() {
            return Err(io::Error::other("it is not a file"));
        }
        Ok(self.root.open(&self.relative)?.into_std())
    }
}

/// The name of a caller's own folder. It is never empty or hidden, and no two callers share one.
fn folder_name(caller: &Caller) -> String {
    if !caller.is_configured {
        return OPERATOR_FOLDER.to_owned();
    }
    if caller.is_group_member() {
        return member_folder_name(&caller.id);
    }
    let name = &*caller.id;
    if name.is_empty() {
        return "%".to_owned();
    }
    let escaped = if name.starts_with('.') { NON_ALPHANUMERIC } else { ESCAPED_IN_NAME };
    utf8_percent_encode(name, escaped).to_string()
}

/// A subject may be too long for a file's name, or differ from another only in case, which some
/// file systems ignore. So a digest tells them apart, and the rest is for the operator to read.
fn member_folder_name(id: &str) -> String {
    let shown = id.trim_start_matches(SUBJECT_PREFIX).chars().take(MAX_SHOWN_SUBJECT_CHARS);
    let shown: String = shown.map(|c| if c.is_ascii_alphanumeric() { c } else { '-' }).collect();
    format!("@{shown}-{:.32x}", Sha256::digest(id))
}

/// Rotated logs and unfinished saves lie beside a protected file, under its name with an ending.
fn is_or_derives_from(path: &Path, protected: &Path) -> bool {
    let Ok(protected) = real_path(protected) else { return false };
    let path_bytes = path.as_os_str().as_encoded_bytes();
    let ending = path_bytes.strip_prefix(protected.as_os_str().as_encoded_bytes());
    matches!(ending, Some([] | [b'.' | b'-', ..]))
        || same_file::is_same_file(protected, path).unwrap_or(false)
}

/// Like `canonicalize`, for a path whose last parts may not exist yet. Fails if those hold `..`.
pub fn real_path(path: &Path) -> io::Result<PathBuf> {
    let path = path::absolute(path)?;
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

fn forbidden(name: &str, reason: &str) -> Error {
    Code::Forbidden.error(format!("`{name}` {reason}"), "Name another file.")
}

fn outside_root(name: &str) -> Error {
    let hint = "Give a path inside `files.root`, without `..` or links that lead out of it.";
    Code::Forbidden.error(format!("`{name}` lies outside `files.root`"), hint)
}

pub(super) fn file_error(path: &Path, cause: &io::Error) -> Error {
    let code = match cause.kind() {
        io::ErrorKind::NotFound => Code::NotFound,
        io::ErrorKind::StorageFull | io::ErrorKind::FileTooLarge | io::ErrorKind::QuotaExceeded => {
            Code::TooLarge
        }
        _ => Code::InvalidArgument,
    };
    let hint = "Check the path, its permissions and the free space under `files.root`.";
    code.error(format!("cannot use `{}`: {cause}", path.display()), hint)
}
