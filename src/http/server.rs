//! Accepts connections, and bounds their number and their times, which `axum::serve` does not.

use std::pin::pin;
use std::sync::Arc;
use std::time::Duration;

use hyper::server::conn::http1;
use hyper::service::service_fn;
use hyper_util::rt::{TokioIo, TokioTimer};
use rustls::ServerConfig;
use tokio::io::{AsyncRead, AsyncWrite};
use tokio::net::{TcpListener, TcpStream};
use tokio::sync::Semaphore;
use tokio::time::timeout;
use tokio_util::sync::CancellationToken;
use tokio_util::task::TaskTracker;

use super::routes::Routes;
use super::site::Site;
use super::tls;
use super::write_deadline::WriteDeadline;
use crate::router::Router;

/// Further connections wait in the system's backlog.
const MAX_CONNECTIONS: usize = 2_048;
const MAX_HEADER_BYTES: usize = 64 << 10;

/// The time for a request's head to arrive, counted from the end of the last reply.
const HEAD_TIMEOUT: Duration = Duration::from_secs(20);

/// A connection takes no new request after this long.
const MAX_CONNECTION_AGE: Duration = Duration::from_secs(600);

/// Its last reply, which may be a whole answer, is then cut after this long.
const MAX_LAST_REPLY_TIME: Duration = Duration::from_secs(3600);

const ACCEPT_RETRY_PAUSE: Duration = Duration::from_millis(100);

/// Serves until `stop` is cancelled, and then until each request in progress has its reply.
pub async fn serve(
    router: Arc<Router>,
    listener: TcpListener,
    stop: CancellationToken,
) -> std::io::Result<()> {
    let site = Site::new(router.clone(), listener.local_addr()?.ip(), stop.clone());
    let routes = Arc::new(Routes::new(site));
    let permits = Arc::new(Semaphore::new(MAX_CONNECTIONS));
    let connections = TaskTracker::new();
    while let Some(permit) = stop.run_until_cancelled(permits.clone().acquire_owned()).await
        && let Some(stream) = stop.run_until_cancelled(accept(&listener)).await
    {
        // Each connection gets the certificate that is in force, which a reload may change.
        let tls_settings = router.registry().config.http.tls.as_ref().map(|tls| tls.server.clone());
        let connection = serve_connection(stream, tls_settings, routes.clone(), stop.clone());
        connections.spawn(async move {
            connection.await;
            drop(permit);
        });
    }
    drop(listener);
    connections.close();
    connections.wait().await;
    Ok(())
}

async fn accept(listener: &TcpListener) -> TcpStream {
    loop {
        match listener.accept().await {
            Ok((stream, _)) => return stream,
            // Most likely the process is out of file descriptors, until some connection ends.
            Err(cause) => tracing::warn!("cannot accept a connection: {cause}"),
        }
        tokio::time::sleep(ACCEPT_RETRY_PAUSE).await;
    }
}

async fn serve_connection(
    stream: TcpStream,
    tls_settings: Option<Arc<ServerConfig>>,
    routes: Arc<Routes>,
    stop: CancellationToken,
) {
    let _ = stream.set_nodelay(true);
    let Some(settings) = tls_settings else {
        return serve_requests(WriteDeadline::new(stream), routes, stop).await;
    };
    if let Some(Some(stream)) = stop.run_until_cancelled(tls::accept(stream, settings)).await {
        serve_requests(stream, routes, stop).await;
    }
}

async fn serve_requests(
    stream: impl AsyncRead + AsyncWrite + Unpin,
    routes: Arc<Routes>,
    stop: CancellationToken,
) {
    let stream = TokioIo::new(stream);
    let connection = http1::Builder::new()
        .timer(TokioTimer::new())
        .header_read_timeout(HEAD_TIMEOUT)
        .max_buf_size(MAX_HEADER_BYTES)
        .serve_connection(stream, service_fn(|request| routes.answer(request)));
    let mut connection = pin!(connection);
    tokio::select! {
        _ = connection.as_mut() => return,
        _ = timeout(MAX_CONNECTION_AGE, stop.cancelled()) => {}
    }
    connection.as_mut().graceful_shutdown();
    let _ = timeout(MAX_LAST_REPLY_TIME, connection).await;
}
