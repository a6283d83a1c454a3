//! A file of checksummed records that grows only at its end. Everything here blocks.
//!
//! Its first line names its format and version. A record is some lines of text, and then a seal:
//! the line `= BYTES CRC32`. A record without its seal is a torn tail, which is dropped. A seal
//! that does not fit its record is damage, and an error.

mod checksum;
mod replacement;
#[cfg(test)]
mod tests;

use std::fs::{File, Permissions};
use std::io::{self, BufRead, BufReader, BufWriter, Read, Seek, SeekFrom, Write};
use std::path::{Path, PathBuf};

use crate::error::{Code, Error, Result, WriteOutcome};
pub use checksum::{Checksum, Summing};
pub use replacement::{Replacement, beside};

const SEAL: &str = "= ";

pub struct Journal {
    path: PathBuf,
    /// Its first line, without the line break.
    format: &'static str,
    file: File,
    /// Where the last record ends that has been read or written.
    end: u64,
}

pub struct Record {
    /// Where it starts in the file.
    pub offset: u64,
    pub text: String,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Access {
    Read,
    Append,
}

impl Journal {
    /// Makes an empty journal, in place of any file at `path`.
    pub fn create(
        path: &Path,
        format: &'static str,
        permissions: Option<Permissions>,
    ) -> Result<Self> {
        let replacement = Replacement::write(path, permissions, |out| writeln!(out, "{format}"))?;
        let file = replacement.install()?;
        Ok(Self { path: path.into(), format, file, end: first_offset(format) })
    }

    /// Opens a journal before its first record. `None` if the file is missing or empty.
    pub fn open(path: &Path, format: &'static str, access: Access) -> Result<Option<Self>> {
        let file = match File::options().read(true).write(access == Access::Append).open(path) {
            Err(cause) if cause.kind() == io::ErrorKind::NotFound => return Ok(None),
            file => file.map_err(|cause| cannot_use(path, &cause))?,
        };
        let end = first_offset(format);
        let mut first_line = Vec::new();
        (&file).take(end).read_to_end(&mut first_line).map_err(|cause| cannot_use(path, &cause))?;
        if first_line.is_empty() {
            return Ok(None);
        }
        if first_line != format!("{format}\n").as_bytes() {
            let message = format!("`{}` does not start with the line `{format}`", path.display());
            let hint = "If a later version of sparqlmux wrote it, use that version. Otherwise \
                        move the file away.";
            return Err(Code::StoreError.error(message, hint));
        }
        Ok(Some(Self { path: path.into(), format, file, end }))
    }

    /// Where the next record will start.
    pub fn end(&self) -> u64 {
        self.end
    }

    /// Whether its path no longer leads to the file that is open.
    pub fn was_replaced(&self) -> bool {
        let own = self.file.try_clone().and_then(same_file::Handle::from_file).ok();
        own.is_none() || own != same_file::Handle::from_path(&self.path).ok()
    }

    /// Whether bytes follow the last record.
    pub fn has_torn_tail(&self) -> bool {
        self.file.metadata().is_ok_and(|metadata| metadata.len() > self.end)
    }

    /// Hands each record that has not been read or written yet to `take`.
    pub fn read_on(&mut self, mut take: impl FnMut(Record) -> Result<()>) -> Result<()> {
        let mut input = BufReader::new(&self.file);
        input.seek(SeekFrom::Start(self.end)).map_err(|cause| cannot_use(&self.path, &cause))?;
        while let Some((text, bytes)) = self.next_record(&mut input, self.end)? {
            take(Record { offset: self.end, text })?;
            self.end += bytes;
        }
        Ok(())
    }

    /// The text of the record that starts at `offset`.
    pub fn read_at(&self, offset: u64) -> Result<String> {
        let mut input = BufReader::new(&self.file);
        input.seek(SeekFrom::Start(offset)).map_err(|cause| cannot_use(&self.path, &cause))?;
        let (text, _) =
            self.next_record(&mut input, offset)?.ok_or_else(|| self.damaged(offset))?;
        Ok(text)
    }

    /// A record's text, and the bytes that it takes with its seal. `None` at the end of the file
    /// and at a torn tail.
    fn next_record(&self, input: &mut impl BufRead, offset: u64) -> Result<Option<(String, u64)>> {
        let failed = |cause| cannot_use(&self.path, &cause);
        let mut text = Vec::new();
        let (expected, seal_bytes) = loop {
            let line_start = text.len();
            if input.read_until(b'\n', &mut text).map_err(failed)? == 0 || !text.ends_with(b"\n") {
                return Ok(None);
            }
            if let Some(seal) = Checksum::parse_line(&text[line_start..], SEAL) {
                break (seal, text.split_off(line_start).len());
            }
        };
        if Checksum::of(&text) == expected {
            let text = String::from_utf8(text).map_err(|_| self.damaged(offset))?;
            return Ok(Some((text, expected.bytes + seal_bytes as u64)));
        }
        // After a power cut, the blocks of the last record that never reached the disk are zeros.
        let has_hole = expected.bytes == text.len() as u64 && text.contains(&0);
        if has_hole && input.fill_buf().map_err(failed)?.is_empty() {
            return Ok(None);
        }
        Err(self.damaged(offset))
    }

    /// Adds a record in place of any torn tail, and waits until it is on disk. All earlier records
    /// must have been read. `write` must give whole lines. If this fails the journal is as it was,
    /// unless the error's outcome is unknown.
    pub fn append(&mut self, write: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> Result<()> {
        let cause = match self.write_record(write) {
            Ok(end) => {
                self.end = end;
                return Ok(());
            }
            Err(cause) => cause,
        };
        let error = cannot_use(&self.path, &cause);
        match self.file.set_len(self.end).and_then(|()| self.file.sync_data()) {
            Ok(()) => Err(error),
            Err(_) => Err(error.with_outcome(WriteOutcome::Unknown)),
        }
    }

    /// Writes a record with its seal, and gives the offset of its end.
    fn write_record(
        &mut self,
        write: impl FnOnce(&mut dyn Write) -> io::Result<()>,
    ) -> io::Result<u64> {
        if self.has_torn_tail() {
            self.file.set_len(self.end)?;
        }
        self.file.seek(SeekFrom::Start(self.end))?;
        let mut out = Summing::new(BufWriter::new(&self.file));
        write(&mut out)?;
        let checksum = out.checksum();
        writeln!(out, "{SEAL}{checksum}")?;
        out.flush()?;
        self.file.sync_data()?;
        Ok(self.end + out.checksum().bytes)
    }

    /// Replaces the file by one with only the records from `offset` on. The others move up.
    pub fn drop_before(&mut self, offset: u64) -> Result<()> {
        let permissions = self.file.metadata().ok().map(|metadata| metadata.permissions());
        let kept_bytes = self.end - offset;
        let replacement = Replacement::write(&self.path, permissions, |out| {
            writeln!(out, "{}", self.format)?;
            (&self.file).seek(SeekFrom::Start(offset))?;
            io::copy(&mut (&self.file).take(kept_bytes), out).map(drop)
        })?;
        // From the rename on, the old file must get no record, whatever else fails.
        let (file, synced) = replacement.rename()?;
        self.file = file;
        self.end = first_offset(self.format) + kept_bytes;
        synced
    }

    fn damaged(&self, offset: u64) -> Error {
        let message =
            format!("`{}` is damaged in the record at byte {offset}", self.path.display());
        let hint = format!(
            "It has been left as it is. Restore it from a backup or, to give up that record and \
             all later ones, cut the file to {offset} bytes."
        );
        Code::StoreError.error(message, hint)
    }
}

fn first_offset(format: &str) -> u64 {
    format.len() as u64 + 1
}

/// The error for a file that sparqlmux keeps.
pub fn cannot_use(path: &Path, cause: &io::Error) -> Error {
    Code::StoreError.error(
        format!("cannot use `{}`: {cause}", path.display()),
        "Check the free space and the permissions of its folder.",
    )
}
