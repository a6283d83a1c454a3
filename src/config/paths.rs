//! Paths as people write them.

use std::fs;
use std::path::{Path, PathBuf};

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
    let literal = folder.join(path);
    if !path.starts_with("~") || literal == target || !literal.is_file() {
        return Ok(target);
    }
    let cannot_move = |why: String| {
        format!(
            "its data is in `{}`, but `persist` means `{}`, {why}",
            literal.display(),
            target.display()
        )
    };
    if target.exists() {
        return Err(cannot_move("which exists too. Remove the one that is not wanted".into()));
    }
    let moved = target
        .parent()
        .map_or(Ok(()), fs::create_dir_all)
        .and_then(|()| fs::rename(&literal, &target));
    moved.map_err(|cause| cannot_move(format!("and moving it failed ({cause}). Move it there")))?;
    Ok(target)
}
