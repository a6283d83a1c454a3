//! Datasets' generations in Redis or Valkey, so that a write through one replica is read through all.
//!
//! A generation there is a random token, not a counter: after Redis has lost its data, a counter would repeat itself.

use std::time::Duration;

use oxrdf::BlankNode;
use redis::aio::MultiplexedConnection;
use redis::{Client, Cmd, FromRedisValue};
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
}

/// It differs from the last whenever the data may. A new connection makes it differ too, because a Redis that has
/// restarted from a snapshot may have gone back to an old token.
pub type Stamp = (u64, String);

impl Cluster {
    /// Does not connect yet.
    pub fn new(url: &Secret) -> Result<Self, &'static str> {
        let client =
            Client::open(url.expose()).map_err(|_| "`cluster.redis_url` must be a URL such as redis://HOST:PORT/")?;
        Ok(Self { client, link: Mutex::default() })
    }

    /// Nothing while Redis cannot be reached.
    pub async fn stamp(&self, dataset: &str) -> Option<Stamp> {
        match self.send(redis::cmd("GET").arg(key(dataset)), false).await? {
            (number, Some(token)) => Some((number, token)),
            (_, None) => {
                self.send::<()>(redis::cmd("SET").arg(key(dataset)).arg(token()).arg("NX"), false).await?;
                self.send(redis::cmd("GET").arg(key(dataset)), false).await
            }
        }
    }

    pub async fn answers(&self) -> bool {
        self.send::<()>(&redis::cmd("PING"), false).await.is_some()
    }

    /// Tells whether Redis took it.
    pub async fn advance(&self, dataset: &str) -> bool {
        self.send::<()>(redis::cmd("SET").arg(key(dataset)).arg(token()), true).await.is_some()
    }

    /// Tries twice, since a connection that has been idle may have been closed.
    async fn send<T: FromRedisValue>(&self, command: &Cmd, insists: bool) -> Option<(u64, T)> {
        let attempts = async {
            for _ in 0..2 {
                let (number, mut connection) = self.connect(insists).await?;
                if let Ok(value) = command.query_async(&mut connection).await {
                    return Some(Some((number, value)));
                }
                let mut link = self.link.lock().await;
                if link.number == number {
                    link.connection = None;
                }
            }
            Some(None)
        };
        match timeout(PATIENCE, attempts).await {
            Ok(Some(Some(answer))) => return Some(answer),
            Ok(None) => {}
            _ => self.link.lock().await.fail(),
        }
        None
    }

    async fn connect(&self, insists: bool) -> Option<(u64, MultiplexedConnection)> {
        let mut link = self.link.lock().await;
        if link.connection.is_none() && (insists || link.failed.is_none_or(|failed| failed.elapsed() > PATIENCE)) {
            match self.client.get_multiplexed_async_connection().await {
                Ok(connection) => *link = Link { connection: Some(connection), number: link.number + 1, failed: None },
                Err(_) => link.fail(),
            }
        }
        Some((link.number, link.connection.clone()?))
    }
}

impl Link {
    fn fail(&mut self) {
        self.connection = None;
        if self.failed.replace(Instant::now()).is_none() {
            tracing::warn!("Redis does not answer, so reads bypass the cache");
        }
    }
}

fn key(dataset: &str) -> String {
    format!("sparqlmux:generation:{dataset}")
}

fn token() -> String {
    BlankNode::default().into_string()
}
