//! Datasets' generations in Redis or Valkey, so that a write through one replica is read through
//! all.
//!
//! A generation there is a random token, not a counter: after Redis has lost its data, a counter
//! would repeat itself.

use std::time::Duration;

use oxrdf::BlankNode;
use redis::aio::MultiplexedConnection;
use redis::{Client, Cmd, ErrorKind, FromRedisValue, RedisError};
use tokio::sync::Mutex;
use tokio::time::{Instant, timeout};

use crate::config::Secret;

/// How long a call waits for Redis, and how long reads then do without asking it.
const PATIENCE: Duration = Duration::from_millis(500);

pub struct Cluster {
    client: Client,
    link: Mutex<Link>,
}

#[derive(Default)]
struct Link {
    connection: Option<MultiplexedConnection>,
    /// Connections made so far.
    number: u64,
    failed: Option<Instant>,
    /// Why it last failed.
    cause: String,
}

/// It differs from the last whenever the data may. A new connection makes it differ too, because a
/// Redis that has restarted from a snapshot may have gone back to an old token.
pub type Stamp = (u64, String);

impl Cluster {
    /// Does not connect yet.
    pub fn new(url: &Secret) -> Result<Self, &'static str> {
        let client = Client::open(url.expose())
            .map_err(|_| "`cluster.redis_url` must be a URL such as redis://HOST:PORT/")?;
        Ok(Self { client, link: Mutex::default() })
    }

    /// Nothing while Redis cannot be reached.
    pub async fn stamp(&self, dataset: &str) -> Option<Stamp> {
        match self.send(redis::cmd("GET").arg(key(dataset)), false).await? {
            (number, Some(token)) => Some((number, token)),
            (_, None) => {
                self.send::<()>(redis::cmd("SET").arg(key(dataset)).arg(token()).arg("NX"), false)
                    .await?;
                self.send(redis::cmd("GET").arg(key(dataset)), false).await
            }
        }
    }

    /// Fails with the reason if it does not take a write. A read-only replica answers a PING.
    pub async fn check(&self) -> Result<(), String> {
        match self.send::<()>(redis::cmd("SET").arg("sparqlmux:check").arg(token()), false).await {
            Some(_) => Ok(()),
            None => Err(self.link.lock().await.cause.clone()),
        }
    }

    /// Tells whether Redis took it.
    pub async fn advance(&self, dataset: &str) -> bool {
        self.send::<()>(redis::cmd("SET").arg(key(dataset)).arg(token()), true).await.is_some()
    }

    /// Tries twice, since a connection that has been idle may have been closed.
    async fn send<T: FromRedisValue>(&self, command: &Cmd, insists: bool) -> Option<(u64, T)> {
        let attempts = async {
            let mut cause = String::new();
            for _ in 0..2 {
                let (number, mut connection) = self.connect(insists).await?;
                match command.query_async(&mut connection).await {
                    Ok(value) => return Some(Ok((number, value))),
                    Err(error) => cause = explain(&error),
                }
                let mut link = self.link.lock().await;
                if link.number == number {
                    link.connection = None;
                }
            }
            Some(Err(cause))
        };
        match timeout(PATIENCE, attempts).await {
            Ok(Some(Ok(answer))) => return Some(answer),
            Ok(Some(Err(cause))) => self.link.lock().await.fail(cause),
            Ok(None) => {}
            Err(_) => self.link.lock().await.fail("is down: it does not answer".into()),
        }
        None
    }

    async fn connect(&self, insists: bool) -> Option<(u64, MultiplexedConnection)> {
        let mut link = self.link.lock().await;
        if link.connection.is_none()
            && (insists || link.failed.is_none_or(|failed| failed.elapsed() > PATIENCE))
        {
            match self.client.get_multiplexed_async_connection().await {
                Ok(connection) => {
                    *link = Link {
                        connection: Some(connection),
                        number: link.number + 1,
                        ..Link::default()
                    }
                }
                Err(error) => link.fail(explain(&error)),
            }
        }
        Some((link.number, link.connection.clone()?))
    }
}

impl Link {
    fn fail(&mut self, cause: String) {
        self.connection = None;
        if self.failed.replace(Instant::now()).is_none() {
            tracing::warn!("Redis {cause}, so reads bypass the cache");
        }
        self.cause = cause;
    }
}

/// What follows "Redis" in a message.
fn explain(error: &RedisError) -> String {
    match error.code() {
        Some("READONLY") => {
            "is a read-only replica; give `cluster.redis_url` the primary's address".into()
        }
        Some("NOAUTH") => "wants a password, which `cluster.redis_url` lacks".into(),
        Some("NOPERM") => "denies the account of `cluster.redis_url` the keys `sparqlmux:*`".into(),
        _ if error.kind() == ErrorKind::AuthenticationFailed
            || error.code() == Some("WRONGPASS") =>
        {
            "refuses the password in `cluster.redis_url`".into()
        }
        _ => format!("is down: {error}"),
    }
}

fn key(dataset: &str) -> String {
    format!("sparqlmux:generation:{dataset}")
}

fn token() -> String {
    BlankNode::default().into_string()
}
