//! Keeps the carriage returns of a document that is written as XML.

use std::io::{self, Write};

/// An output that escapes carriage returns if it `is_xml`. The serializers write them as they are,
/// and XML parsers would read them as line feeds.
pub struct Output<W> {
    pub inner: W,
    pub is_xml: bool,
}

impl<W: Write> Write for Output<W> {
    #[inline]
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.write_all(bytes)?;
        Ok(bytes.len())
    }

    #[inline]
    fn write_all(&mut self, mut bytes: &[u8]) -> io::Result<()> {
        while self.is_xml
            && let Some(position) = memchr::memchr(b'\r', bytes)
        {
            self.inner.write_all(&bytes[..position])?;
            self.inner.write_all(b"&#13;")?;
            bytes = &bytes[position + 1..];
        }
        self.inner.write_all(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        self.inner.flush()
    }
}
