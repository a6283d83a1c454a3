//! Prints a command's result.

use std::io::{self, Write};

/// Prints a line. A reader that has gone, as `head` does, is no error.
pub fn print_line(line: &str) -> io::Result<()> {
    match writeln!(io::stdout(), "{line}") {
        Err(cause) if cause.kind() == io::ErrorKind::BrokenPipe => Ok(()),
        outcome => outcome,
    }
}
