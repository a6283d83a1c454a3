//! Ends a connection whose client has stopped reading.

use std::io::{self, IoSlice, Write};
use std::pin::Pin;
use std::task::{Context, Poll, ready};
use std::time::Duration;

use tokio::io::{AsyncRead, AsyncWrite, ReadBuf};
use tokio::net::TcpStream;
use tokio::time::{Instant, Interval, interval_at};

/// How long a write may go without progress.
const WRITE_TIMEOUT: Duration = Duration::from_secs(20);

/// How often a blocked write is tried again. The system calls a socket writable only once much of
/// its buffer is free, which may be megabytes, so a slow reader would look like one that has
/// stopped.
const RETRY_INTERVAL: Duration = Duration::from_secs(1);

/// A stream whose writes fail after [`WRITE_TIMEOUT`] without progress. No time runs while there
/// is nothing to write.
pub struct WriteDeadline {
    stream: TcpStream,
    stall: Option<Stall>,
}

/// A write that is blocked.
struct Stall {
    deadline: Instant,
    retries: Interval,
}

impl WriteDeadline {
    pub fn new(stream: TcpStream) -> Self {
        Self { stream, stall: None }
    }

    fn poll_blocked_write(
        &mut self,
        context: &mut Context<'_>,
        buffers: &[IoSlice<'_>],
    ) -> Poll<io::Result<usize>> {
        let stall = self.stall.get_or_insert_with(Stall::begin);
        loop {
            let tick = ready!(stall.retries.poll_tick(context));
            // Without a spare file descriptor, this retry is left out.
            if let Ok(mut socket) = duplicate(&self.stream) {
                match socket.write_vectored(buffers) {
                    Err(error) if error.kind() == io::ErrorKind::WouldBlock => {}
                    outcome => return Poll::Ready(outcome),
                }
            }
            if tick >= stall.deadline {
                // After an orderly close, the system would keep what is unsent.
                let _ = self.stream.set_zero_linger();
                return Poll::Ready(Err(io::ErrorKind::TimedOut.into()));
            }
        }
    }
}

impl Stall {
    fn begin() -> Self {
        let now = Instant::now();
        let retries = interval_at(now + RETRY_INTERVAL, RETRY_INTERVAL);
        Self { deadline: now + WRITE_TIMEOUT, retries }
    }
}

/// Another handle to the same non-blocking socket. Tokio's would not try a write before the system
/// has called the socket writable.
fn duplicate(stream: &TcpStream) -> io::Result<std::net::TcpStream> {
    #[cfg(unix)]
    let handle = std::os::fd::AsFd::as_fd(stream);
    #[cfg(windows)]
    let handle = std::os::windows::io::AsSocket::as_socket(stream);
    Ok(handle.try_clone_to_owned()?.into())
}

impl AsyncWrite for WriteDeadline {
    fn poll_write(
        self: Pin<&mut Self>,
        context: &mut Context<'_>,
        buffer: &[u8],
    ) -> Poll<io::Result<usize>> {
        self.poll_write_vectored(context, &[IoSlice::new(buffer)])
    }

    fn poll_write_vectored(
        mut self: Pin<&mut Self>,
        context: &mut Context<'_>,
        buffers: &[IoSlice<'_>],
    ) -> Poll<io::Result<usize>> {
        let outcome = match Pin::new(&mut self.stream).poll_write_vectored(context, buffers) {
            Poll::Ready(outcome) => outcome,
            Poll::Pending => ready!(self.poll_blocked_write(context, buffers)),
        };
        self.stall = None;
        Poll::Ready(outcome)
    }

    /// Otherwise hyper would copy each reply, and the copy would not count against the memory pool.
    fn is_write_vectored(&self) -> bool {
        true
    }

    fn poll_flush(mut self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<io::Result<()>> {
        Pin::new(&mut self.stream).poll_flush(context)
    }

    fn poll_shutdown(mut self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<io::Result<()>> {
        Pin::new(&mut self.stream).poll_shutdown(context)
    }
}

impl AsyncRead for WriteDeadline {
    fn poll_read(
        mut self: Pin<&mut Self>,
        context: &mut Context<'_>,
        buffer: &mut ReadBuf<'_>,
    ) -> Poll<io::Result<()>> {
        Pin::new(&mut self.stream).poll_read(context, buffer)
    }
}
