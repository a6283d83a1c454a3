//! The length and the CRC-32 of some bytes.

use std::fmt;
use std::io::{self, Write};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Checksum {
    pub bytes: u64,
    crc: u32,
}

/// Sums up what is written through it.
pub struct Summing<W> {
    out: W,
    bytes: u64,
    hasher: crc32fast::Hasher,
}

impl Checksum {
    pub fn of(bytes: &[u8]) -> Self {
        Self { bytes: bytes.len() as u64, crc: crc32fast::hash(bytes) }
    }

    /// The checksum on a line that starts with `mark`. `None` for any other line.
    pub fn parse_line(line: &[u8], mark: &str) -> Option<Self> {
        let text = str::from_utf8(line.strip_prefix(mark.as_bytes())?).ok()?;
        let (bytes, crc) = text.trim_end().split_once(' ')?;
        Some(Self { bytes: bytes.parse().ok()?, crc: u32::from_str_radix(crc, 16).ok()? })
    }
}

impl fmt::Display for Checksum {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} {:08x}", self.bytes, self.crc)
    }
}

impl<W> Summing<W> {
    pub fn new(out: W) -> Self {
        Self { out, bytes: 0, hasher: crc32fast::Hasher::new() }
    }

    pub fn checksum(&self) -> Checksum {
        Checksum { bytes: self.bytes, crc: self.hasher.clone().finalize() }
    }
}

impl<W: Write> Write for Summing<W> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let count = self.out.write(bytes)?;
        self.bytes += count as u64;
        self.hasher.update(&bytes[..count]);
        Ok(count)
    }

    fn flush(&mut self) -> io::Result<()> {
        self.out.flush()
    }
}
