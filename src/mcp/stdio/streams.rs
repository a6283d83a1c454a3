//! Standard input and output, in the fastest form that they allow.

use tokio::io::{AsyncRead, AsyncWrite};

pub type Input = Box<dyn AsyncRead + Send + Unpin>;
pub type Output = Box<dyn AsyncWrite + Send + Unpin>;

pub struct Streams {
    pub input: Input,
    pub output: Output,
}

impl Streams {
    /// Tokio's own streams hand each read and write to another thread, which takes longer than a
    /// cached call does. The sockets or pipes that clients start a server with are polled instead.
    pub fn open() -> Self {
        #[cfg(unix)]
        if let Some(streams) = unix::sockets().or_else(unix::pipes) {
            return streams;
        }
        Self { input: Box::new(tokio::io::stdin()), output: Box::new(tokio::io::stdout()) }
    }
}

#[cfg(unix)]
mod unix {
    use std::os::fd::{AsFd, AsRawFd};
    use std::os::unix::net::UnixStream;

    use tokio::net::unix::pipe;

    use super::Streams;

    /// `None` unless both streams are sockets, as Node gives to its children.
    pub fn sockets() -> Option<Streams> {
        let input = as_socket(std::io::stdin())?;
        let output = as_socket(std::io::stdout())?;
        Some(Streams { input: Box::new(polled(input)?), output: Box::new(polled(output)?) })
    }

    fn as_socket(stream: impl AsFd) -> Option<UnixStream> {
        let socket = UnixStream::from(stream.as_fd().try_clone_to_owned().ok()?);
        // Only a socket has an address.
        socket.local_addr().ok()?;
        Some(socket)
    }

    fn polled(socket: UnixStream) -> Option<tokio::net::UnixStream> {
        socket.set_nonblocking(true).ok()?;
        tokio::net::UnixStream::from_std(socket).ok()
    }

    /// `None` unless both streams are anonymous pipes, on Linux.
    ///
    /// They are opened anew, so that they stay blocking for any process that shares them. That
    /// will not do for a named pipe: opened after its writer has left, it never reports its end.
    pub fn pipes() -> Option<Streams> {
        let options = pipe::OpenOptions::new();
        let input = options.open_receiver(anonymous_pipe_path(std::io::stdin())?).ok()?;
        let output = options.open_sender(anonymous_pipe_path(std::io::stdout())?).ok()?;
        Some(Streams { input: Box::new(input), output: Box::new(output) })
    }

    fn anonymous_pipe_path(stream: impl AsRawFd) -> Option<String> {
        let path = format!("/proc/self/fd/{}", stream.as_raw_fd());
        let target = std::fs::read_link(&path).ok()?;
        if target.to_string_lossy().starts_with("pipe:") { Some(path) } else { None }
    }
}
