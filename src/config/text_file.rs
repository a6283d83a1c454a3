//! Reads a text file that the operator named.

use std::fs::File;
use std::io::{self, Read};
use std::path::Path;

use super::error::ConfigError;
use super::paths::expand_home;
use crate::encoding::decode;

/// The file's text. Fails if the file cannot be read, or is not UTF-8 once it is decoded.
pub fn read_text(path: &Path) -> Result<String, ConfigError> {
    let unreadable = |cause| ConfigError(format!("cannot read `{}`: {cause}", path.display()));
    let bytes = read_decoded(path).map_err(|cause| unreadable(cause.to_string()))?;
    String::from_utf8(bytes).map_err(|error| {
        let valid = &error.as_bytes()[..error.utf8_error().valid_up_to()];
        let line = valid.split(|byte| *byte == b'\n').count();
        unreadable(format!("line {line} is not UTF-8; save the file in that encoding"))
    })
}

/// The file's bytes, without a byte order mark, and in UTF-8 if it is marked as anything else.
pub(super) fn read_decoded(path: &Path) -> io::Result<Vec<u8>> {
    let (_, mut reader) = decode(File::open(expand_home(path))?)?;
    let mut bytes = Vec::new();
    reader.read_to_end(&mut bytes)?;
    Ok(bytes)
}
