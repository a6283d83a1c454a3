//! Finds the call that a [cancellation] means, where the two arrive in separate HTTP requests.
//!
//! [cancellation]: https://modelcontextprotocol.io/specification/2025-11-25/basic/utilities/cancellation

use std::collections::HashMap;
use std::collections::hash_map::Entry;
use std::sync::Arc;

use parking_lot::Mutex;
use rmcp::ErrorData;
use rmcp::model::RequestId;
use tokio_util::sync::CancellationToken;

/// The calls that a notification can cancel, of all clients.
#[derive(Default)]
pub struct CallsInProgress(Mutex<HashMap<CallKey, Namesakes>>);

/// One client's part of the [`CallsInProgress`].
///
/// A principal's clients that name no session cannot be told apart, so they count as one.
#[derive(Clone)]
pub struct ClientCalls {
    all: Arc<CallsInProgress>,
    client: ClientKey,
}

/// Keeps a call cancellable until it is dropped.
pub(super) struct Registration<'a> {
    all: &'a CallsInProgress,
    key: CallKey,
}

#[derive(Clone, PartialEq, Eq, Hash)]
struct ClientKey {
    principal: Arc<str>,
    session_id: Option<Arc<[u8]>>,
}

#[derive(Clone, PartialEq, Eq, Hash)]
struct CallKey {
    client: ClientKey,
    request_id: RequestId,
}

/// The calls in progress that have one key.
struct Namesakes {
    count: usize,
    /// Stops the only call. It is `None` once there have been two, even after one has ended, since
    /// a client may hang up first and send its cancellation afterwards.
    token: Option<CancellationToken>,
}

/// The response to a request that its client has cancelled.
pub(super) fn cancelled_error() -> ErrorData {
    ErrorData::internal_error("cancelled", None)
}

impl CallsInProgress {
    pub fn of_client(
        self: &Arc<Self>,
        principal: Arc<str>,
        session_id: Option<&[u8]>,
    ) -> ClientCalls {
        let client = ClientKey { principal, session_id: session_id.map(Arc::from) };
        ClientCalls { all: self.clone(), client }
    }
}

impl ClientCalls {
    /// Stops the call with this id. It does nothing if there is none, or if the id is ambiguous.
    pub fn cancel(&self, request_id: RequestId) {
        if let Some(namesakes) = self.all.0.lock().get(&self.key(request_id))
            && let Some(token) = &namesakes.token
        {
            token.cancel();
        }
    }

    pub(super) fn register(
        &self,
        request_id: RequestId,
        token: CancellationToken,
    ) -> Registration<'_> {
        let key = self.key(request_id);
        match self.all.0.lock().entry(key.clone()) {
            Entry::Vacant(entry) => {
                entry.insert(Namesakes { count: 1, token: Some(token) });
            }
            Entry::Occupied(entry) => {
                let namesakes = entry.into_mut();
                namesakes.count += 1;
                namesakes.token = None;
            }
        }
        Registration { all: &self.all, key }
    }

    fn key(&self, request_id: RequestId) -> CallKey {
        CallKey { client: self.client.clone(), request_id }
    }
}

impl Drop for Registration<'_> {
    fn drop(&mut self) {
        let mut calls = self.all.0.lock();
        let Some(namesakes) = calls.get_mut(&self.key) else { return };
        namesakes.count -= 1;
        if namesakes.count == 0 {
            calls.remove(&self.key);
        }
    }
}
