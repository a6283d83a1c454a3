//! One client on standard input and output.

use std::sync::Arc;

use rmcp::ServiceExt;
use rmcp::service::ServerInitializeError;
use rmcp::transport::async_rw::AsyncRwTransport;
use tokio::io::{AsyncRead, AsyncWrite};
use tokio_util::sync::CancellationToken;

use super::handler::Handler;
use crate::router::Router;

type Input = Box<dyn AsyncRead + Send + Unpin>;
type Output = Box<dyn AsyncWrite + Send + Unpin>;

/// Serves until the client hangs up, or until `stop` is cancelled and no call is in progress.
pub async fn serve(router: Arc<Router>, stop: CancellationToken) -> std::io::Result<()> {
    let (registry, (input, output)) = (router.registry(), streams());
    let transport = AsyncRwTransport::new_server(input, output)
        .with_max_line_length(registry.config.limits.max_message_bytes());
    let handler = Handler {
        router: router.clone(),
        caller: registry.local.clone(),
        has_session: true,
        stopping: stop.clone(),
    };
    drop(registry);
    let service = match stop.run_until_cancelled(handler.serve(transport)).await {
        Some(Ok(service)) => service,
        None | Some(Err(ServerInitializeError::ConnectionClosed(_))) => return Ok(()),
        Some(Err(error)) => return Err(std::io::Error::other(error)),
    };
    let end = service.cancellation_token();
    let drain = async {
        stop.cancelled().await;
        router.drained().await;
        // rmcp still sends the replies that it has.
        end.cancel();
        std::future::pending().await
    };
    tokio::select! {
        outcome = service.waiting() => outcome.map(drop).map_err(std::io::Error::other),
        never = drain => never,
    }
}

/// Tokio's own hand each read and write to another thread, which takes longer than a cached call
/// does. What clients start a server with can be polled instead.
fn streams() -> (Input, Output) {
    #[cfg(unix)]
    if let Some(streams) = sockets().or_else(pipes) {
        return streams;
    }
    (Box::new(tokio::io::stdin()), Box::new(tokio::io::stdout()))
}

/// Node gives its children these.
#[cfg(unix)]
fn sockets() -> Option<(Input, Output)> {
    use std::os::fd::{AsFd, BorrowedFd};
    use std::os::unix::net::UnixStream;
    let socket = |stream: BorrowedFd<'_>| {
        Some(UnixStream::from(stream.try_clone_to_owned().ok()?))
            .filter(|socket| socket.local_addr().is_ok())
    };
    let polled = |socket: UnixStream| {
        socket
            .set_nonblocking(true)
            .and_then(|()| tokio::net::UnixStream::from_std(socket))
            .ok()
            .map(Box::new)
    };
    let (input, output) = (socket(std::io::stdin().as_fd())?, socket(std::io::stdout().as_fd())?);
    Some((polled(input)?, polled(output)?))
}

/// On Linux they can be opened anew, so that their being non-blocking does not reach a process that
/// shares them. Not so a named pipe: opened after its writer has left, it would never report its
/// end.
#[cfg(unix)]
fn pipes() -> Option<(Input, Output)> {
    let is_nameless = |path: &String| {
        std::fs::read_link(path).is_ok_and(|to| to.to_string_lossy().starts_with("pipe:"))
    };
    let path = |number: u8| Some(format!("/proc/self/fd/{number}")).filter(is_nameless);
    let options = tokio::net::unix::pipe::OpenOptions::new();
    Some((
        Box::new(options.open_receiver(path(0)?).ok()?),
        Box::new(options.open_sender(path(1)?).ok()?),
    ))
}
