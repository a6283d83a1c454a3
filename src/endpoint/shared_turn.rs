//! The right to make the next write to a dataset, among all replicas. It is a lease in Redis.

use std::time::Duration;

use redis::Cmd;
use tokio::time::sleep;
use tokio_util::task::AbortOnDropHandle;

use super::cluster::new_token;
use super::generation::Sharing;
use super::under_way::WRITES;
use crate::error::{Code, Error, Result};

/// How long the others wait for a replica that has crashed during its turn.
const LEASE: Duration = Duration::from_secs(10);
const RENEWAL_INTERVAL: Duration = Duration::from_secs(2);
const POLL_INTERVAL: Duration = Duration::from_millis(10);

/// `KEYS[1]` names the holder. `KEYS[2]` names the replica that is next, for as long as that keeps
/// asking, so that a busy one cannot starve the others.
const TAKE: &str = "
    local next = redis.call('GET', KEYS[2]) or ARGV[1]
    if next ~= ARGV[1] then return 0 end
    if (redis.call('GET', KEYS[1]) or ARGV[1]) ~= ARGV[1] then
        redis.call('SET', KEYS[2], ARGV[1], 'PX', 500)
        return 0
    end
    redis.call('SET', KEYS[1], ARGV[1], 'PX', ARGV[2])
    redis.call('DEL', KEYS[2])
    return 1";

/// Has the holder's lease last `ARGV[2]` milliseconds from now. Zero gives it back.
const EXTEND: &str = "
    if redis.call('GET', KEYS[1]) ~= ARGV[1] then return 0 end
    return redis.call('PEXPIRE', KEYS[1], ARGV[2])";

/// One replica's turn to write. Its lease is renewed until it is dropped.
pub struct SharedTurn {
    lease: Lease,
    _renewing: AbortOnDropHandle<()>,
}

#[derive(Clone)]
struct Lease {
    sharing: Sharing,
    token: String,
}

impl SharedTurn {
    /// Waits for the turn. Fails if Redis cannot be reached.
    pub async fn take(sharing: &Sharing) -> Result<Self> {
        let lease = Lease { sharing: sharing.clone(), token: new_token() };
        // It exists before the lease does, so that a caller who leaves gives that back.
        let renewing = AbortOnDropHandle::new(tokio::spawn(lease.clone().keep_renewing()));
        let turn = Self { lease, _renewing: renewing };
        while !turn.lease.run(TAKE, LEASE).await? {
            sleep(POLL_INTERVAL).await;
        }
        Ok(turn)
    }

    /// Fails unless this replica still has the turn.
    pub async fn confirm(&self) -> Result<()> {
        if self.lease.run(EXTEND, LEASE).await? {
            return Ok(());
        }
        let message = "this replica lost its turn to write, so another may have changed the data";
        Err(Code::Busy.error(message, "Send the write again."))
    }
}

impl Drop for SharedTurn {
    fn drop(&mut self) {
        let lease = self.lease.clone();
        WRITES.spawn(async move { lease.run(EXTEND, Duration::ZERO).await });
    }
}

impl Lease {
    async fn keep_renewing(self) {
        loop {
            sleep(RENEWAL_INTERVAL).await;
            let _ = self.run(EXTEND, LEASE).await;
        }
    }

    async fn run(&self, script: &str, time: Duration) -> Result<bool> {
        let Sharing { cluster, dataset } = &self.sharing;
        let keys = ["turn", "next"].map(|name| format!("sparqlmux:{name}:{dataset}"));
        let mut command = Cmd::new();
        command.arg("EVAL").arg(script).arg(keys.len()).arg(&keys);
        command.arg(&self.token).arg(time.as_millis() as u64);
        cluster.send(&command).await.map_err(no_redis)
    }
}

fn no_redis(cause: String) -> Error {
    let message = format!("replicas take turns at its writes through Redis, which {cause}");
    Code::Unreachable.error(message, "Send the write again once Redis is back.")
}
