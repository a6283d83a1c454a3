//! Carries a document from the thread that writes it to the task that sends it.

use std::io::{self, Write};
use std::mem;

use bytes::Bytes;
use tokio::sync::mpsc::{self, Receiver, Sender};

const CHUNK_BYTES: usize = 64 << 10;
const MAX_QUEUED_CHUNKS: usize = 4;

/// An output that blocks while the receiver is behind, and fails once that has gone. Unlike a
/// `BufWriter`, it sends nothing when it is dropped.
pub struct ChunkWriter {
    chunk: Vec<u8>,
    sender: Sender<Bytes>,
}

pub fn channel() -> (ChunkWriter, Receiver<Bytes>) {
    let (sender, receiver) = mpsc::channel(MAX_QUEUED_CHUNKS);
    (ChunkWriter { chunk: Vec::new(), sender }, receiver)
}

impl ChunkWriter {
    /// Sends a document that is at hand as one chunk.
    pub async fn send(self, document: Bytes) {
        if !document.is_empty() {
            // A receiver that has gone has no use for it.
            self.sender.send(document).await.ok();
        }
    }
}

impl Write for ChunkWriter {
    #[inline]
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.write_all(bytes)?;
        Ok(bytes.len())
    }

    #[inline]
    fn write_all(&mut self, bytes: &[u8]) -> io::Result<()> {
        if self.chunk.len() + bytes.len() > CHUNK_BYTES {
            self.flush()?;
        }
        self.chunk.extend_from_slice(bytes);
        Ok(())
    }

    #[cold]
    fn flush(&mut self) -> io::Result<()> {
        if self.chunk.is_empty() {
            return Ok(());
        }
        let chunk = mem::replace(&mut self.chunk, Vec::with_capacity(CHUNK_BYTES));
        self.sender.blocking_send(chunk.into()).map_err(|_| io::ErrorKind::BrokenPipe.into())
    }
}
