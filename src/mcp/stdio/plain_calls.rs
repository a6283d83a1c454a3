//! The plain calls that are in progress. rmcp does not know of them, so they are cancelled and
//! waited for here.

use std::collections::HashMap;
use std::sync::Arc;
use std::time::Duration;

use rmcp::model::RequestId;
use tokio::task::{AbortHandle, JoinSet};

use super::outbox::Outbox;
use crate::mcp::plain_call::PlainCall;
use crate::router::{Caller, Direct, Router};

/// How long the last calls get once the service ends. rmcp gives its own as long.
const LAST_CALLS_TIMEOUT: Duration = Duration::from_secs(2);

pub struct PlainCalls {
    router: Arc<Router>,
    caller: Arc<Caller>,
    outbox: Outbox,
    tasks: JoinSet<RequestId>,
    by_id: HashMap<RequestId, AbortHandle>,
}

impl PlainCalls {
    pub fn new(router: Arc<Router>, outbox: Outbox) -> Self {
        let caller = router.registry().local.clone();
        Self { router, caller, outbox, tasks: JoinSet::new(), by_id: HashMap::new() }
    }

    /// Runs the call in a task, which puts the response in the outbox.
    pub fn start(&mut self, call: PlainCall) {
        let id = call.id.clone();
        let router = self.router.clone();
        let caller = self.caller.clone();
        let outbox = self.outbox.clone();
        let task = self.tasks.spawn(Box::pin(async move {
            let id = call.id.clone();
            if let Ok(response) = call.answer(&router, &caller, Direct::default()).await {
                outbox.push_message(response);
            }
            id
        }));
        self.by_id.insert(id, task);
    }

    /// Stops a call, which then gets no response.
    pub fn cancel(&mut self, id: &RequestId) {
        if let Some(task) = self.by_id.remove(id) {
            task.abort();
        }
    }

    /// The id of the next call that has its response. `None` if no call is in progress.
    pub async fn next_answered(&mut self) -> Option<RequestId> {
        loop {
            if let Ok(id) = self.tasks.join_next().await? {
                self.by_id.remove(&id);
                return Some(id);
            }
        }
    }

    /// Waits a while for the calls in progress, and then stops them.
    pub async fn finish(&mut self) {
        let all_answered = async { while self.next_answered().await.is_some() {} };
        let _ = tokio::time::timeout(LAST_CALLS_TIMEOUT, all_answered).await;
        self.tasks.shutdown().await;
    }
}
