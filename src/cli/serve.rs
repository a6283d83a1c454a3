//! `sparqlmux serve`

use std::io::{self, IsTerminal};
use std::net::SocketAddr;
use std::sync::Arc;
use std::time::Duration;

use tokio::net::{TcpListener, TcpSocket};
use tokio::time::timeout;
use tokio_util::sync::CancellationToken;

use super::failure::Failure;
use super::signals::{Signal, Signals};
use super::start::{self, Settings};
use crate::cpu;
use crate::router::{Router, Transport};
use crate::{http, mcp};

/// How long calls in progress get after SIGTERM. It is below the 30 s after which Kubernetes kills.
const DRAIN_TIMEOUT: Duration = Duration::from_secs(25);

/// The connections that may wait to be accepted.
const MAX_BACKLOG: u32 = 1024;

/// Serves over HTTP at `address`, or without one on standard input and output.
pub async fn run(settings: &Settings, address: Option<SocketAddr>) -> Result<(), Failure> {
    let transport = match address {
        None => Transport::Local,
        Some(address) if address.ip().is_loopback() => Transport::LoopbackHttp,
        Some(_) => Transport::PublicHttp,
    };
    let router = Arc::new(start::router(settings, transport).await?);
    let signals = Signals::listen()?;
    let stop = CancellationToken::new();
    tokio::select! {
        outcome = serve_and_fold(&router, address, &stop) => outcome,
        () = obey_signals(signals, &router, settings, &stop) => Ok(()),
        never = cpu::keep_releasing_memory() => match never {},
    }
}

async fn serve_and_fold(
    router: &Arc<Router>,
    address: Option<SocketAddr>,
    stop: &CancellationToken,
) -> Result<(), Failure> {
    let outcome = serve(router, address, stop).await;
    router.fold_logs().await;
    outcome
}

async fn serve(
    router: &Arc<Router>,
    address: Option<SocketAddr>,
    stop: &CancellationToken,
) -> Result<(), Failure> {
    if let Some(address) = address {
        let listener = listen(address)
            .map_err(|cause| Failure::Usage(format!("cannot listen on {address}: {cause}")))?;
        let scheme = router.registry().config.http.scheme();
        let origin = format!("{scheme}://{}", listener.local_addr()?);
        eprintln!("sparqlmux is listening on {origin}/mcp");
        eprintln!("The console is at {origin}/ and the SPARQL endpoint at {origin}/sparql");
        http::serve(router.clone(), listener, stop.clone()).await?;
    } else {
        if io::stdin().is_terminal() {
            eprintln!(
                "sparqlmux is waiting for an MCP client to speak on standard input. Ctrl-C ends \
                 it.\nTo try a tool by hand: sparqlmux call dataset_list"
            );
        }
        mcp::stdio::serve(router.clone(), stop.clone()).await?;
    }
    // A write goes on after its caller has left.
    let _ = timeout(DRAIN_TIMEOUT, router.drained()).await;
    Ok(())
}

fn listen(address: SocketAddr) -> io::Result<TcpListener> {
    let socket = if address.is_ipv4() { TcpSocket::new_v4()? } else { TcpSocket::new_v6()? };
    socket.set_reuseaddr(cfg!(unix))?;
    socket.bind(address)?;
    socket.listen(MAX_BACKLOG)
}

/// Reloads on each SIGHUP. Ends when a stop has run out of time, or has been asked for twice.
async fn obey_signals(
    mut signals: Signals,
    router: &Router,
    settings: &Settings,
    stop: &CancellationToken,
) {
    while signals.next().await == Signal::Reload {
        reload(router, settings).await;
    }
    stop.cancel();
    let second_stop = async { while signals.next().await != Signal::Stop {} };
    let _ = timeout(DRAIN_TIMEOUT, second_stop).await;
    tracing::warn!("stopping with calls still in progress");
}

async fn reload(router: &Router, settings: &Settings) {
    match router.reload(settings.load()).await {
        Ok(()) => eprintln!("sparqlmux has reloaded its configuration"),
        Err(cause) => {
            eprintln!("sparqlmux keeps its configuration, because the new one is refused: {cause}");
        }
    }
}
