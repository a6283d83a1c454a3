//! Streamable HTTP, without sessions, and the routes for operators.

mod auth;
mod body;
mod discovery;
mod jwks;
mod origin;
mod routes;

use std::sync::Arc;
use std::time::Duration;

use hyper::server::conn::http1;
use hyper::service::service_fn;
use hyper_util::rt::{TokioIo, TokioTimer};
use tokio::net::{TcpListener, TcpStream};
use tokio::sync::Semaphore;
use tokio_util::sync::CancellationToken;
use tokio_util::task::TaskTracker;

use crate::router::Router;
use routes::Site;

/// Further connections wait in the system's backlog.
const MAX_CONNECTIONS: usize = 2_048;
const MAX_HEADER_BYTES: usize = 64 << 10;

/// For a request's head to arrive, counted from the end of the last reply.
const HEAD_TIMEOUT: Duration = Duration::from_secs(20);

/// A connection takes no new request after this long, and is cut after twice that: its client may
/// have stopped reading.
const CONNECTION_AGE: Duration = Duration::from_secs(600);

/// Serves until `stop` is cancelled, and then until each request in progress has its reply.
pub async fn serve(
    router: Arc<Router>,
    listener: TcpListener,
    stop: CancellationToken,
) -> std::io::Result<()> {
    let site = Arc::new(Site::new(router, listener.local_addr()?, stop.clone()));
    let (places, connections) = (Arc::new(Semaphore::new(MAX_CONNECTIONS)), TaskTracker::new());
    let accept = async || (places.clone().acquire_owned().await, listener.accept().await);
    while let Some((place, accepted)) = stop.run_until_cancelled(accept()).await {
        match accepted {
            Ok((stream, _)) => {
                let connection = connection(site.clone(), stream, stop.clone());
                connections.spawn(async move { (connection.await, drop(place)) });
            }
            // Most likely the process is out of file descriptors, until some connection ends.
            Err(cause) => {
                tracing::warn!("cannot accept a connection: {cause}");
                tokio::time::sleep(Duration::from_millis(100)).await;
            }
        }
    }
    drop(listener);
    connections.close();
    connections.wait().await;
    Ok(())
}

async fn connection(site: Arc<Site>, stream: TcpStream, stop: CancellationToken) {
    let _ = stream.set_nodelay(true);
    let service = service_fn(|request| async {
        Ok::<_, std::convert::Infallible>(site.answer(request).await)
    });
    let mut builder = http1::Builder::new();
    builder
        .timer(TokioTimer::new())
        .header_read_timeout(HEAD_TIMEOUT)
        .max_buf_size(MAX_HEADER_BYTES);
    let mut connection = std::pin::pin!(builder.serve_connection(TokioIo::new(stream), service));
    tokio::select! {
        _ = connection.as_mut() => return,
        _ = tokio::time::timeout(CONNECTION_AGE, stop.cancelled()) => connection.as_mut().graceful_shutdown(),
    }
    let _ = tokio::time::timeout(CONNECTION_AGE, connection).await;
}
