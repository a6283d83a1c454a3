//! Writes to the cache folder, which several processes may share.

use std::io::{self, Write};
use std::path::Path;

use tempfile::NamedTempFile;

/// Makes a file appear whole or not at all, and readable only by its owner. Blocks.
pub fn write_whole(path: &Path, bytes: &[u8]) -> io::Result<()> {
    let folder = path.parent().unwrap_or(path);
    std::fs::create_dir_all(folder)?;
    let mut file = NamedTempFile::new_in(folder)?;
    file.write_all(bytes)?;
    file.persist(path)?;
    Ok(())
}
