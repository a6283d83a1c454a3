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
    let transport =
        AsyncRwTransport::new_server(input, output).with_max_line_length(registry.config.limits.max_message_bytes());
    let handler = Handler { router: router.clone(), caller: registry.local.clone() };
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

/// Tokio's own hand each read and write to another thread, which takes longer than a cached call does. A pipe can be
/// polled instead. It is opened anew, so that its being non-blocking does not reach another process that shares it.
fn streams() -> (Input, Output) {
    #[cfg(target_os = "linux")]
    {
        use std::os::unix::fs::FileTypeExt;
        let is_pipe = |path: &str| std::fs::metadata(path).is_ok_and(|file| file.file_type().is_fifo());
        let (options, [input, output]) =
            (tokio::net::unix::pipe::OpenOptions::new(), ["/proc/self/fd/0", "/proc/self/fd/1"]);
        if is_pipe(input)
            && is_pipe(output)
            && let (Ok(input), Ok(output)) = (options.open_receiver(input), options.open_sender(output))
        {
            return (Box::new(input), Box::new(output));
        }
    }
    (Box::new(tokio::io::stdin()), Box::new(tokio::io::stdout()))
}
