//! The TLS handshake of a connection.

use std::io;
use std::sync::Arc;
use std::time::Duration;

use rustls::ServerConfig;
use tokio::io::AsyncWriteExt;
use tokio::net::TcpStream;
use tokio::time::timeout;
use tokio_rustls::TlsAcceptor;
use tokio_rustls::server::TlsStream;

use super::write_deadline::WriteDeadline;

const HANDSHAKE_TIMEOUT: Duration = Duration::from_secs(10);

const PLAIN_HTTP_REFUSAL: &str = "HTTP/1.1 400 Bad Request\r\n\
                                  Content-Type: application/json\r\n\
                                  Connection: close\r\n\r\n\
                                  {\"error\":\"This port speaks TLS. Use https://.\"}";

/// The encrypted stream. `None` if the handshake fails, or takes too long.
pub async fn accept(
    stream: TcpStream,
    settings: Arc<ServerConfig>,
) -> Option<TlsStream<WriteDeadline>> {
    let outcome = timeout(HANDSHAKE_TIMEOUT, shake_hands(stream, settings)).await;
    match outcome.unwrap_or_else(|elapsed| Err(elapsed.into())) {
        Ok(stream) => Some(stream),
        Err(cause) => {
            // This is no warning, since each of a balancer's TCP probes ends here.
            tracing::debug!("a TLS handshake failed: {cause}");
            None
        }
    }
}

async fn shake_hands(
    mut stream: TcpStream,
    settings: Arc<ServerConfig>,
) -> io::Result<TlsStream<WriteDeadline>> {
    // A request starts with its method, and no TLS record starts with a letter.
    let mut first_byte = [0];
    stream.peek(&mut first_byte).await?;
    if first_byte[0].is_ascii_uppercase() {
        refuse_plain_http(&mut stream).await?;
        return Err(io::Error::other("the client speaks plain HTTP"));
    }
    TlsAcceptor::from(settings).accept(WriteDeadline::new(stream)).await
}

async fn refuse_plain_http(stream: &mut TcpStream) -> io::Result<()> {
    stream.write_all(PLAIN_HTTP_REFUSAL.as_bytes()).await?;
    stream.shutdown().await?;
    // To close with the request unread would reset the connection, and lose the reply.
    tokio::io::copy(stream, &mut tokio::io::sink()).await?;
    Ok(())
}

#[cfg(test)]
mod tests {
    use rustls::pki_types::PrivateKeyDer;
    use rustls::{ClientConfig, RootCertStore};
    use tokio::net::TcpListener;
    use tokio_rustls::TlsConnector;

    use super::*;

    /// A server's settings, and a client that trusts it.
    #[allow(deprecated, reason = "the build has only one provider")]
    fn peers() -> (Arc<ServerConfig>, TlsConnector) {
        let identity = rcgen::generate_simple_self_signed(["localhost".to_owned()]).unwrap();
        let certificate = identity.cert.der().clone();
        let key = PrivateKeyDer::Pkcs8(identity.signing_key.serialize_der().into());
        let mut roots = RootCertStore::empty();
        roots.add(certificate.clone()).unwrap();
        let client = ClientConfig::builder().with_root_certificates(roots).with_no_client_auth();
        let server =
            ServerConfig::builder().with_no_client_auth().with_single_cert(vec![certificate], key);
        (Arc::new(server.unwrap()), Arc::new(client).into())
    }

    /// The server's end of a connection, and the client's.
    async fn connection() -> (TcpStream, TcpStream) {
        let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
        let client = TcpStream::connect(listener.local_addr().unwrap()).await.unwrap();
        (listener.accept().await.unwrap().0, client)
    }

    #[tokio::test(start_paused = true)]
    async fn a_silent_client_is_given_up() {
        let (server, _client) = connection().await;
        assert!(accept(server, peers().0).await.is_none());
    }

    #[tokio::test]
    async fn a_client_that_stops_reading_is_cut_off() {
        let (settings, connector) = peers();
        let (server, client) = connection().await;
        let name = "localhost".try_into().unwrap();
        let (server, _client) =
            tokio::join!(accept(server, settings), connector.connect(name, client));
        tokio::time::pause();
        let outcome = tokio::io::copy(&mut tokio::io::repeat(0), &mut server.unwrap()).await;
        assert_eq!(outcome.unwrap_err().kind(), io::ErrorKind::TimedOut);
    }
}
