//! The lines that the client has yet to read.

use std::io::{self, Read, Write};
use std::sync::Arc;

use futures_util::FutureExt;
use tokio::io::AsyncWriteExt;
use tokio::sync::{Mutex, mpsc, watch};
use tokio::task::JoinHandle;

use super::streams::Output;
use crate::cpu::{Pool, Reservation};

/// With this much unsent, the outbox is full. It still takes the replies of calls in progress.
const MAX_UNSENT_BYTES: usize = 1 << 20;

/// Behind this much, lines are kept compressed. A thousand calls may be waiting on a slow store by
/// the time that the client turns out not to read, and each may have a large reply.
const MAX_UNCOMPRESSED_BYTES: usize = 8 << 20;

/// A shorter line is not worth compressing.
const MIN_COMPRESSED_LINE_BYTES: usize = 4 << 10;

/// A queue of lines, which are written whole and in order.
#[derive(Clone)]
pub struct Outbox {
    output: Arc<Mutex<Output>>,
    lines: mpsc::UnboundedSender<UnsentLine>,
    unsent_bytes: watch::Sender<usize>,
    pool: Arc<Pool>,
}

/// A line, which counts against the outbox and the memory pool until it is dropped.
struct UnsentLine {
    text: Text,
    length: usize,
    unsent_bytes: watch::Sender<usize>,
    _memory: Reservation,
}

enum Text {
    Plain(Vec<u8>),
    Compressed(Vec<u8>),
}

impl Outbox {
    /// Starts the task that writes to `output`. It ends when a write fails, or when every handle
    /// is dropped and every line is written.
    pub fn start(output: Output, pool: Arc<Pool>) -> (Self, JoinHandle<io::Result<()>>) {
        let (lines, queue) = mpsc::unbounded_channel();
        let output = Arc::new(Mutex::new(output));
        let outbox =
            Self { output: output.clone(), lines, unsent_bytes: watch::Sender::new(0), pool };
        (outbox, tokio::spawn(write_lines(queue, output)))
    }

    /// Sends or queues a message, which has no line break yet.
    pub fn push_message(&self, mut json: Vec<u8>) {
        json.push(b'\n');
        self.push(json);
    }

    /// Sends or queues a line, with its line break, whether or not there is room. It is discarded
    /// if the outbox is closed.
    pub fn push(&self, mut line: Vec<u8>) {
        if self.write_at_once(&mut line) {
            return;
        }
        let length = line.len();
        let is_far_behind = *self.unsent_bytes.borrow() > MAX_UNCOMPRESSED_BYTES;
        let text = if is_far_behind
            && length >= MIN_COMPRESSED_LINE_BYTES
            && let Ok(compressed) = compress(&line)
        {
            Text::Compressed(compressed)
        } else {
            Text::Plain(line)
        };
        let (Text::Plain(held) | Text::Compressed(held)) = &text;
        let memory = self.pool.charge(held.capacity());
        let unsent_bytes = self.unsent_bytes.clone();
        unsent_bytes.send_modify(|bytes| *bytes += length);
        let _ = self.lines.send(UnsentLine { text, length, unsent_bytes, _memory: memory });
    }

    /// If no line is before it, writes what the client takes without waiting, and takes that off
    /// the line. Tells whether nothing is left to do. A failure is left for the task to find.
    fn write_at_once(&self, line: &mut Vec<u8>) -> bool {
        if *self.unsent_bytes.borrow() == 0
            && let Ok(mut output) = self.output.try_lock()
            && let Some(Ok(written)) = output.write(line).now_or_never()
        {
            line.drain(..written);
            return line.is_empty() && matches!(output.flush().now_or_never(), Some(Ok(())));
        }
        false
    }

    pub fn has_room(&self) -> bool {
        *self.unsent_bytes.borrow() < MAX_UNSENT_BYTES
    }

    /// Resolves when there is room.
    pub fn room(&self) -> impl Future<Output = ()> + Send + use<> {
        let mut unsent_bytes = self.unsent_bytes.subscribe();
        async move {
            let _ = unsent_bytes.wait_for(|bytes| *bytes < MAX_UNSENT_BYTES).await;
        }
    }

    /// Resolves when a write has failed, because the client is gone.
    pub async fn closed(&self) {
        self.lines.closed().await;
    }
}

impl Drop for UnsentLine {
    fn drop(&mut self) {
        self.unsent_bytes.send_modify(|bytes| *bytes -= self.length);
    }
}

async fn write_lines(
    mut queue: mpsc::UnboundedReceiver<UnsentLine>,
    output: Arc<Mutex<Output>>,
) -> io::Result<()> {
    while let Some(line) = queue.recv().await {
        let mut output = output.lock().await;
        match &line.text {
            Text::Plain(bytes) => output.write_all(bytes).await?,
            Text::Compressed(bytes) => output.write_all(&decompress(bytes, line.length)?).await?,
        }
        output.flush().await?;
    }
    Ok(())
}

fn compress(line: &[u8]) -> io::Result<Vec<u8>> {
    let mut compressed = Vec::new();
    niffler::get_writer(Box::new(&mut compressed), niffler::Format::Zstd, niffler::Level::One)
        .map_err(io::Error::other)?
        .write_all(line)?;
    compressed.shrink_to_fit();
    Ok(compressed)
}

fn decompress(compressed: &[u8], length: usize) -> io::Result<Vec<u8>> {
    let (mut reader, _) = niffler::get_reader(Box::new(compressed)).map_err(io::Error::other)?;
    let mut line = Vec::with_capacity(length);
    reader.read_to_end(&mut line)?;
    Ok(line)
}

#[cfg(test)]
mod tests {
    use tokio::io::AsyncReadExt;

    use super::*;

    #[tokio::test]
    async fn a_line_counts_against_the_pool_until_it_is_written() -> io::Result<()> {
        let pool = Pool::new(usize::MAX);
        let (output, mut client) = tokio::io::duplex(16);
        let (outbox, writer) = Outbox::start(Box::new(output), pool.clone());
        outbox.push(vec![b'x'; 1000]);
        drop(outbox);

        client.read_exact(&mut [0; 500]).await?;
        assert_eq!(pool.used(), 1000);
        client.read_exact(&mut [0; 500]).await?;
        writer.await??;
        assert_eq!(pool.used(), 0);
        Ok(())
    }

    #[tokio::test]
    async fn lines_are_given_back_when_the_client_is_gone() -> io::Result<()> {
        let pool = Pool::new(usize::MAX);
        let (output, client) = tokio::io::duplex(16);
        let (outbox, writer) = Outbox::start(Box::new(output), pool.clone());
        outbox.push(vec![b'x'; MAX_UNSENT_BYTES]);
        outbox.push(vec![b'y'; MAX_UNSENT_BYTES]);
        drop(client);

        assert!(writer.await?.is_err());
        assert_eq!(pool.used(), 0);
        Ok(())
    }
}
