//! Datasets' generations in Redis or Valkey, so that a write through one replica is read through
//! all.
//!
//! A generation there is a random token, not a counter: after Redis has lost its data, a counter
//! would repeat itself.

use std::time::Duration;

use oxrdf::BlankNode;
use parking_lot::Mutex;
use redis::aio::{ConnectionManager, ConnectionManagerConfig};
use redis::{
    Client, Cmd, ConnectionAddr, ConnectionInfo, ErrorKind, FromRedisValue, IntoConnectionInfo,
    ProtocolVersion, RedisError, RedisResult,
};
use tokio::time::{Instant, timeout};

use crate::config::Secret;

/// How long a call waits for Redis, and how long reads then do without asking it.
const PATIENCE: Duration = Duration::from_millis(500);

pub struct Cluster {
    client: Client,
    link: Mutex<Link>,
}

struct Link {
    manager: ConnectionManager,
    /// How often a command has failed. Each new connection follows such a failure.
    failures: u64,
    outage: Option<Outage>,
}

struct Outage {
    last_failure: Instant,
    /// Words that follow "Redis" in a message.
    cause: String,
}

/// A value that differs from the last whenever the data may.
#[derive(Clone, PartialEq, Eq)]
pub struct Stamp {
    token: String,
    /// A Redis that has restarted from a snapshot may have gone back to an old token, so a new
    /// connection makes a new stamp.
    failures: u64,
}

/// The stamps on either side of one replica's write.
pub struct Restamp {
    pub before: Stamp,
    pub after: Stamp,
}

impl Cluster {
    /// Does not connect yet.
    pub fn new(url: &Secret) -> Result<Self, &'static str> {
        const MALFORMED: &str =
            "`cluster.redis_url` must be a URL such as redis://HOST:PORT/ or rediss://HOST:PORT/";
        let address = url.expose().into_connection_info().map_err(|_| MALFORMED)?;
        if let ConnectionAddr::TcpTls { insecure: true, .. } = address.addr() {
            return Err("`cluster.redis_url` may not end in `#insecure`. To trust a private \
                        authority, name its certificate in SSL_CERT_FILE");
        }
        Self::open(address).map_err(|_| MALFORMED)
    }

    fn open(address: ConnectionInfo) -> RedisResult<Self> {
        // With RESP3 the manager would reconnect without a failed command to show it.
        let settings = address.redis_settings().clone().set_protocol(ProtocolVersion::RESP2);
        let client = Client::open(address.set_redis_settings(settings))?;
        let link = Link { manager: manager(&client)?, failures: 0, outage: None };
        Ok(Self { client, link: Mutex::new(link) })
    }

    /// The dataset's stamp. `None` while Redis cannot be reached.
    pub async fn stamp(&self, dataset: &str) -> Option<Stamp> {
        if self.recent_failure().is_some() {
            return None;
        }
        let get = redis::cmd("GET").arg(key(dataset)).clone();
        let mut token: Option<String> = self.send(&get).await.ok()?;
        if token.is_none() {
            self.send::<()>(set_to_new_token(&key(dataset)).arg("NX")).await.ok()?;
            token = self.send(&get).await.ok()?;
        }
        Some(Stamp { token: token?, failures: self.link.lock().failures })
    }

    /// Fails, in words that follow "Redis", if it does not take a write. A read-only replica would
    /// answer a PING.
    pub async fn check(&self) -> Result<(), String> {
        match self.recent_failure() {
            Some(cause) => Err(cause),
            None => self.send(&set_to_new_token("sparqlmux:check")).await,
        }
    }

    /// Gives the dataset a new generation. `None` if Redis did not take it.
    pub async fn advance(&self, dataset: &str) -> Option<Restamp> {
        let token = new_token();
        let swap = redis::cmd("GETSET").arg(key(dataset)).arg(&token).clone();
        let replaced: Option<String> = self.send(&swap).await.ok()?;
        let failures = self.link.lock().failures;
        Some(Restamp {
            before: Stamp { token: replaced.unwrap_or_default(), failures },
            after: Stamp { token, failures },
        })
    }

    fn recent_failure(&self) -> Option<String> {
        let link = self.link.lock();
        let outage =
            link.outage.as_ref().filter(|outage| outage.last_failure.elapsed() <= PATIENCE)?;
        Some(outage.cause.clone())
    }

    /// An error is in words that follow "Redis".
    pub(super) async fn send<T: FromRedisValue>(&self, command: &Cmd) -> Result<T, String> {
        let mut manager = self.link.lock().manager.clone();
        let attempts = async {
            match command.query_async(&mut manager).await {
                // An idle connection may have been closed. The manager has begun another.
                Err(error) if error.is_connection_dropped() => {
                    self.link.lock().failures += 1;
                    command.query_async(&mut manager).await
                }
                outcome => outcome,
            }
        };
        let cause = match timeout(PATIENCE, attempts).await {
            Ok(Ok(value)) => {
                self.link.lock().outage = None;
                return Ok(value);
            }
            Ok(Err(error)) => explain(&error),
            Err(_) => "is down: it does not answer".into(),
        };
        self.note_outage(cause.clone());
        Err(cause)
    }

    fn note_outage(&self, cause: String) {
        let mut link = self.link.lock();
        if link.outage.is_none() {
            tracing::warn!("Redis {cause}, so reads bypass the cache");
        }
        link.failures += 1;
        link.outage = Some(Outage { last_failure: Instant::now(), cause });
        // A manager stays with a server that has gone silent or become a replica.
        if let Ok(manager) = manager(&self.client) {
            link.manager = manager;
        }
    }
}

/// It connects on first use, and makes no call wait for a second try.
fn manager(client: &Client) -> RedisResult<ConnectionManager> {
    let settings = ConnectionManagerConfig::new().set_number_of_retries(0);
    ConnectionManager::new_lazy_with_config(client.clone(), settings)
}

/// What follows "Redis" in a message.
fn explain(error: &RedisError) -> String {
    const WRONG_PASSWORD: &str = "refuses the password in `cluster.redis_url`";
    // The client passes on only the text of a failed handshake.
    if let Some((_, reason)) = error.to_string().split_once("invalid peer certificate: ") {
        return format!(
            "has a certificate that is not trusted ({reason}); it must name the host of \
             `cluster.redis_url`, and come from an authority of the system or of SSL_CERT_FILE"
        );
    }
    let cause = match error.code() {
        Some("READONLY") => {
            "is a read-only replica; give `cluster.redis_url` the primary's address"
        }
        Some("NOAUTH") => "wants a password, which `cluster.redis_url` lacks",
        Some("NOPERM") => "denies the account of `cluster.redis_url` the keys `sparqlmux:*`",
        Some("WRONGPASS") => WRONG_PASSWORD,
        _ if error.kind() == ErrorKind::AuthenticationFailed => WRONG_PASSWORD,
        _ => return format!("is down: {error}"),
    };
    cause.into()
}

fn key(dataset: &str) -> String {
    format!("sparqlmux:generation:{dataset}")
}

fn set_to_new_token(key: &str) -> Cmd {
    redis::cmd("SET").arg(key).arg(new_token()).clone()
}

pub(super) fn new_token() -> String {
    BlankNode::default().into_string()
}
