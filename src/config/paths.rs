//! Paths as people write them.

use std::path::{Path, PathBuf};
use std::{fs, io};

use crate::journal::beside;

/// The path with a leading `~` replaced by the home folder. No shell has done that for a
/// configuration file, or for the arguments that an MCP client starts a server with.
pub fn expand_home(path: &Path) -> PathBuf {
    match (path.strip_prefix("~"), std::env::home_dir()) {
        (Ok(rest), Some(home)) => home.join(rest),
        _ => path.to_owned(),
    }
}

/// Where a path of the configuration lies. A relative one starts at `folder`.
pub(super) fn anchor(folder: &Path, path: &Path) -> PathBuf {
    let path = expand_home(path);
    let anchored = folder.join(path.strip_prefix(".").unwrap_or(&path));
    if anchored.as_os_str().is_empty() { path } else { anchored }
}

/// Like [`anchor`], for a `persist` file. Version 0.1 took `~` for the name of a folder, so data
/// that it kept there is moved to where the path now leads.
pub(super) fn anchor_persisted(folder: &Path, path: &Path) -> Result<PathBuf, String> {
    let target = anchor(folder, path);
    let old_place = folder.join(path);
    if !path.starts_with("~") || old_place == target || !old_place.is_file() {
        return Ok(target);
    }
    let conflict = format!(
        "its data is in `{}`, but `persist` means `{}`",
        old_place.display(),
        target.display()
    );
    if target.exists() {
        return Err(format!("{conflict}, which exists too. Remove the one that is not wanted"));
    }
    if let Err(cause) = move_file(&old_place, &target) {
        return Err(format!("{conflict}, and moving it failed ({cause}). Move it there"));
    }
    Ok(target)
}

fn move_file(from: &Path, to: &Path) -> io::Result<()> {
    if let Some(folder) = to.parent() {
        fs::create_dir_all(folder)?;
    }
    fs::rename(from, to)
}

/// Where the log of a `persist` file lies. If that is a link, it is beside the file itself.
pub fn log_of(persist: &Path) -> PathBuf {
    beside(&persist.canonicalize().unwrap_or_else(|_| persist.to_owned()), ".log")
}
