//! `sparqlmux serve`, and the signals that steer it.

use std::io::IsTerminal;
use std::net::{SocketAddr, ToSocketAddrs};
use std::sync::Arc;
use std::time::Duration;

use tokio::net::TcpSocket;
use tokio_util::sync::CancellationToken;

use super::Failure;
use crate::config::{Config, Source};
use crate::router::{Router, Transport};
use crate::{mcp, tools};

/// How long calls in progress get after SIGTERM. It is below the 30 s after which Kubernetes kills.
const DRAIN: Duration = Duration::from_secs(25);
const BACKLOG: u32 = 1024;

/// `HOST:PORT`, or a port on loopback.
pub fn address(text: &str) -> Result<SocketAddr, String> {
    let whole = text
        .trim_start_matches(':')
        .parse::<u16>()
        .map_or_else(|_| text.to_owned(), |port| format!("127.0.0.1:{port}"));
    let found =
        whole.to_socket_addrs().ok().and_then(|found| found.min_by_key(SocketAddr::is_ipv6));
    found.ok_or_else(|| "expected a port, or an address such as 127.0.0.1:8080".into())
}

pub async fn run(source: Source, http: Option<SocketAddr>) -> Result<(), Failure> {
    let transport = http.map_or(Transport::Local, |address| {
        if address.ip().is_loopback() { Transport::LoopbackHttp } else { Transport::PublicHttp }
    });
    let router = Arc::new(Router::start(Config::load(&source)?, tools::all(), transport).await?);
    let (stop, signals) = (
        CancellationToken::new(),
        Signals::listen().map_err(|cause| Failure::Other(cause.into()))?,
    );
    let serving = async {
        match http {
            Some(address) => {
                crate::http::serve(router.clone(), listen(address)?, stop.clone()).await
            }
            None => {
                if std::io::stdin().is_terminal() {
                    eprintln!(
                        "sparqlmux is waiting for an MCP client to speak on standard input. \
                         Ctrl-C ends it.\nTo try a tool by hand: sparqlmux call dataset_list"
                    );
                }
                mcp::stdio::serve(router.clone(), stop.clone()).await
            }
        }
        .map_err(|cause| Failure::Other(cause.into()))?;
        // A write goes on after its caller has left.
        let _ = tokio::time::timeout(DRAIN, router.drained()).await;
        Ok(())
    };
    tokio::select! {
        outcome = serving => outcome,
        () = steer(signals, &router, &source, &stop) => Ok(()),
    }
}

fn listen(address: SocketAddr) -> Result<tokio::net::TcpListener, Failure> {
    let bind = || {
        let socket = if address.is_ipv4() { TcpSocket::new_v4() } else { TcpSocket::new_v6() }?;
        socket.set_reuseaddr(cfg!(unix))?;
        socket.bind(address)?;
        let listener = socket.listen(BACKLOG)?;
        eprintln!("sparqlmux is listening on http://{}/mcp", listener.local_addr()?);
        std::io::Result::Ok(listener)
    };
    bind().map_err(|cause| Failure::Usage(format!("cannot listen on {address}: {cause}")))
}

/// Reloads on each SIGHUP. Ends when a stop has run out of time, or has been asked for twice.
async fn steer(mut signals: Signals, router: &Router, source: &Source, stop: &CancellationToken) {
    while signals.next_is_hang_up().await {
        match router.reload(Config::load(source)).await {
            Ok(()) => eprintln!("sparqlmux has reloaded its configuration"),
            Err(cause) => eprintln!(
                "sparqlmux keeps its configuration, because the new one is refused: {cause}"
            ),
        }
    }
    stop.cancel();
    let _ = tokio::time::timeout(DRAIN, async { while signals.next_is_hang_up().await {} }).await;
    tracing::warn!("stopping with calls still in progress");
}

#[cfg(unix)]
struct Signals([tokio::signal::unix::Signal; 3]);

#[cfg(unix)]
impl Signals {
    fn listen() -> std::io::Result<Self> {
        use tokio::signal::unix::{SignalKind, signal};
        Ok(Self([
            signal(SignalKind::hangup())?,
            signal(SignalKind::terminate())?,
            signal(SignalKind::interrupt())?,
        ]))
    }

    async fn next_is_hang_up(&mut self) -> bool {
        futures_util::future::select_all(self.0.iter_mut().map(|signal| Box::pin(signal.recv())))
            .await
            .1
            == 0
    }
}

#[cfg(not(unix))]
struct Signals;

#[cfg(not(unix))]
impl Signals {
    fn listen() -> std::io::Result<Self> {
        Ok(Self)
    }

    async fn next_is_hang_up(&mut self) -> bool {
        let _ = tokio::signal::ctrl_c().await;
        false
    }
}
