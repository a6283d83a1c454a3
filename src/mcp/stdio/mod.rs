//! One client on standard input and output.

mod intake;
mod outbox;
mod plain_calls;
mod reader;
mod streams;
mod transport;

use std::io;
use std::sync::Arc;
use std::time::Duration;

use rmcp::ServiceExt;
use rmcp::service::ServerInitializeError;
use tokio_util::sync::CancellationToken;

use super::handler::Handler;
use crate::cpu::Pool;
use crate::router::Router;
use outbox::Outbox;
use streams::Streams;
use transport::PacedTransport;

/// How long the client gets to read its last replies, once the server is to stop.
const LAST_REPLIES_TIMEOUT: Duration = Duration::from_secs(2);

/// Serves until the client has hung up and has its replies, or until `stop` is cancelled and no
/// call is in progress.
pub async fn serve(router: Arc<Router>, stop: CancellationToken) -> io::Result<()> {
    let Streams { input, output } = Streams::open();
    let (outbox, writer) = Outbox::start(output, Pool::shared().clone());
    let transport = PacedTransport::new(&router, input, outbox);
    let outcome = run_service(router, transport, &stop).await;

    let give_up = async {
        stop.cancelled().await;
        tokio::time::sleep(LAST_REPLIES_TIMEOUT).await;
    };
    tokio::select! {
        _ = writer => {}
        () = give_up => {}
    }
    outcome
}

async fn run_service(
    router: Arc<Router>,
    transport: PacedTransport,
    stop: &CancellationToken,
) -> io::Result<()> {
    let handler = Handler::for_stdio(router.clone(), stop.clone());
    let service = match stop.run_until_cancelled(handler.serve(transport)).await {
        Some(Ok(service)) => service,
        None | Some(Err(ServerInitializeError::ConnectionClosed(_))) => return Ok(()),
        Some(Err(error)) => return Err(io::Error::other(error)),
    };
    let end_service = service.cancellation_token();
    let drain = async {
        stop.cancelled().await;
        router.drained().await;
        // rmcp still sends the replies that it has.
        end_service.cancel();
        std::future::pending().await
    };
    tokio::select! {
        outcome = service.waiting() => outcome.map(drop).map_err(io::Error::other),
        never = drain => never,
    }
}
