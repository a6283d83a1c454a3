//! A reply's body as a blocking reader, which bounds each item and remembers how the reply ends.

use std::cell::Cell;
use std::io::{self, Read};

use bytes::{Buf, Bytes};
use tokio::sync::mpsc;

use crate::cpu;
use crate::rdf::{ReplyError, ReplyFormat};
use crate::store::remote::transport::reason::says_timeout;

/// The size of one row or triple. A parser holds it whole, and a few copies of its longest value.
/// The parsers' own buffers end here too.
pub const MAX_ITEM_BYTES: usize = 15 << 20;

/// Past this size of an item, each read fills its buffer, since a parser scans an unfinished value
/// again after every read.
const LONG_ITEM_BYTES: usize = 256 << 10;

/// How much of a reply is kept for an error. Stores append their own to a broken reply's end.
const MAX_EXCERPT_BYTES: usize = 16 << 10;

/// How far a reply is read past the place where the parser gave up.
const MAX_TRAILING_BATCHES: usize = 4;

pub type BatchReceiver = mpsc::Receiver<io::Result<Bytes>>;

/// The blocking end of the channel that carries a reply.
pub struct Body<'a> {
    /// What is unread of the latest batch.
    batch: Bytes,
    /// The batches after it. `None` if the first was the whole reply.
    rest: Option<BatchReceiver>,
    /// The last bytes that were read. It is cut back only now and then, since that moves them all.
    recent: Vec<u8>,
    /// The bytes read since the parser last gave an item. Whoever takes the items resets it.
    item_bytes: &'a Cell<usize>,
}

impl<'a> Body<'a> {
    pub fn new(first: Bytes, rest: Option<BatchReceiver>, item_bytes: &'a Cell<usize>) -> Self {
        Self { batch: first, rest, recent: Vec::new(), item_bytes }
    }

    /// Fails if a reply that its parser read to the end without complaint is not whole.
    pub fn check_end(&mut self, format: ReplyFormat) -> Result<(), ReplyError> {
        if format.is_open_ended() && has_timeout_notice(self.tail()) {
            return Err(ReplyError::Malformed("it ends with a notice".into()));
        }
        if let Some(closing) = format.closing() {
            io::copy(self, &mut io::sink())?;
            if !is_closed(self.tail(), closing) {
                return Err(ReplyError::Malformed("the document does not close".into()));
            }
        }
        Ok(())
    }

    /// The first text of a reply that is not parsed.
    pub fn start(self) -> String {
        let mut start = Vec::new();
        // If the reply breaks off, what came before is still worth quoting.
        self.take(MAX_EXCERPT_BYTES as u64).read_to_end(&mut start).ok();
        String::from_utf8_lossy(&start).into_owned()
    }

    /// The last text of the reply, with what follows soon after the place where the parser gave up.
    pub fn ending(mut self) -> String {
        for _ in 0..MAX_TRAILING_BATCHES {
            let unread = std::mem::take(&mut self.batch);
            self.remember(&unread);
            let Some(Ok(batch)) = self.receive() else { break };
            self.batch = batch;
        }
        String::from_utf8_lossy(self.tail()).into_owned()
    }

    /// Waits for the next batch. `None` at the reply's end.
    fn receive(&mut self) -> Option<io::Result<Bytes>> {
        self.rest.as_mut()?.blocking_recv()
    }

    fn remember(&mut self, bytes: &[u8]) {
        self.recent.extend_from_slice(&bytes[bytes.len().saturating_sub(MAX_EXCERPT_BYTES)..]);
        if self.recent.len() > 4 * MAX_EXCERPT_BYTES {
            self.recent.drain(..self.recent.len() - MAX_EXCERPT_BYTES);
        }
    }

    fn tail(&self) -> &[u8] {
        &self.recent[self.recent.len().saturating_sub(MAX_EXCERPT_BYTES)..]
    }
}

impl Read for Body<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        cpu::checkpoint();
        let item_bytes = self.item_bytes.get();
        if item_bytes > MAX_ITEM_BYTES {
            return Err(io::ErrorKind::OutOfMemory.into());
        }
        let must_fill = item_bytes > LONG_ITEM_BYTES;
        let mut filled = 0;
        while filled < buffer.len() && (filled == 0 || must_fill) {
            if self.batch.is_empty() {
                let Some(batch) = self.receive() else { break };
                self.batch = batch?;
            }
            let len = self.batch.len().min(buffer.len() - filled);
            self.batch.copy_to_slice(&mut buffer[filled..filled + len]);
            filled += len;
        }
        self.remember(&buffer[..filled]);
        self.item_bytes.set(item_bytes + filled);
        Ok(filled)
    }
}

/// Fuseki's notice of a timeout is a comment to Turtle's parser.
fn has_timeout_notice(tail: &[u8]) -> bool {
    String::from_utf8_lossy(tail).lines().any(|line| line.starts_with("##") && says_timeout(line))
}

/// Whether a document ends in `closing`, or in a comment after its root element.
fn is_closed(tail: &[u8], closing: &str) -> bool {
    let tail = tail.trim_ascii_end();
    tail.ends_with(closing.as_bytes()) || tail.ends_with(b"-->") || is_empty_root(tail)
}

/// Whether an XML document is one element that closes itself.
fn is_empty_root(document: &[u8]) -> bool {
    let tags = document.windows(2).filter(|pair| pair[0] == b'<' && !b"?!".contains(&pair[1]));
    document.ends_with(b"/>") && tags.count() == 1
}
