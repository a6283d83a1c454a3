//! Decides when a request that has been read may start.
//!
//! Requests are read ahead of their start. So a cancellation is seen behind them, and a client can
//! write thousands of calls before it reads its first reply.

use std::collections::{HashMap, VecDeque};
use std::time::Duration;

use rmcp::model::{ClientRequest, JsonRpcRequest, RequestId};
use tokio::time::Instant;

use crate::mcp::plain_call::PlainCall;

/// With this much read but not started, no more is read.
const MAX_WAITING: Load = Load { requests: 10_000, bytes: 8 << 20 };

/// With this many started but not answered, no more is started. The router answers `busy` before
/// that, so calls on a hung dataset never hold up those on the others.
const MAX_UNANSWERED: usize = 20_000;
/// With this much started in one [`WINDOW`] and not answered, large requests wait for the next.
const MAX_WINDOW_BYTES: usize = 16 << 20;
const WINDOW: Duration = Duration::from_millis(500);

/// A request up to this size starts however full the window is.
const MAX_SMALL_REQUEST_BYTES: usize = 4 << 10;

/// After this many starts with no reply in between, there is a [`PAUSE`]. Only replies show whether
/// the client reads, and without a pause thousands of calls would start before the first had one.
const MAX_BURST: usize = 32;
const PAUSE: Duration = Duration::from_millis(25);

pub enum Request {
    Plain(PlainCall),
    ForRmcp(Box<JsonRpcRequest<ClientRequest>>),
}

/// The requests that have been read and not yet answered.
pub struct Intake {
    waiting: VecDeque<Waiting>,
    waiting_bytes: usize,
    /// The requests that have started. Of several with one id, rmcp answers only one.
    unanswered: HashMap<RequestId, Load>,
    unanswered_count: usize,
    window_bytes: usize,
    window_end: Instant,
    /// How many more may start before a pause. Each reply adds one.
    burst_left: usize,
    pause_end: Instant,
}

struct Waiting {
    request: Request,
    bytes: usize,
}

#[derive(Default)]
struct Load {
    requests: usize,
    bytes: usize,
}

impl Intake {
    pub fn new() -> Self {
        Self {
            waiting: VecDeque::new(),
            waiting_bytes: 0,
            unanswered: HashMap::new(),
            unanswered_count: 0,
            window_bytes: 0,
            window_end: Instant::now(),
            burst_left: MAX_BURST,
            pause_end: Instant::now(),
        }
    }

    /// Whether another request may be read.
    pub fn has_room(&self) -> bool {
        self.waiting.len() < MAX_WAITING.requests && self.waiting_bytes < MAX_WAITING.bytes
    }

    /// Whether every request that has been read has its reply.
    pub fn is_empty(&self) -> bool {
        self.waiting.is_empty() && self.unanswered.is_empty()
    }

    pub fn push(&mut self, request: Request, bytes: usize) {
        self.waiting_bytes += bytes;
        self.waiting.push_back(Waiting { request, bytes });
    }

    /// The oldest request that may start now, which counts as unanswered from here on.
    pub fn start_next(&mut self) -> Option<Request> {
        if self.burst_left == 0 {
            if Instant::now() < self.pause_end {
                return None;
            }
            self.burst_left = MAX_BURST;
        }
        if self.waiting.is_empty() {
            return None;
        }
        if Instant::now() >= self.window_end {
            self.window_bytes = 0;
            self.window_end = Instant::now() + WINDOW;
        }
        let Waiting { request, bytes } = self.waiting.remove(self.next_position()?)?;
        self.waiting_bytes -= bytes;
        self.unanswered.entry(request.id().clone()).or_default().add_request(bytes);
        self.unanswered_count += 1;
        self.window_bytes += bytes;
        self.burst_left -= 1;
        if self.burst_left == 0 {
            self.pause_end = Instant::now() + PAUSE;
        }
        Some(request)
    }

    fn next_position(&self) -> Option<usize> {
        if self.unanswered_count >= MAX_UNANSWERED {
            return None;
        }
        let takes_large = self.window_bytes < MAX_WINDOW_BYTES;
        self.waiting.iter().position(|next| takes_large || next.bytes <= MAX_SMALL_REQUEST_BYTES)
    }

    /// When the large requests that wait may start. `None` if none waits for that.
    pub fn next_window(&self) -> Option<Instant> {
        let is_full = self.window_bytes >= MAX_WINDOW_BYTES;
        if is_full && !self.waiting.is_empty() { Some(self.window_end) } else { None }
    }

    /// When the pause ends. `None` if there is none.
    pub fn pause_end(&self) -> Option<Instant> {
        if self.burst_left == 0 { Some(self.pause_end) } else { None }
    }

    /// Frees the place of a request that has its reply.
    pub fn finish(&mut self, id: &RequestId) {
        let Some(load) = self.unanswered.remove(id) else { return };
        self.unanswered_count -= load.requests;
        self.window_bytes = self.window_bytes.saturating_sub(load.bytes);
        self.burst_left = MAX_BURST.min(self.burst_left + 1);
    }

    /// Frees the place of a request that will get no reply, whether or not it has started.
    pub fn cancel(&mut self, id: &RequestId) {
        if self.unanswered.contains_key(id) {
            self.finish(id);
        } else if let Some(position) = self.waiting.iter().position(|next| next.request.id() == id)
            && let Some(cancelled) = self.waiting.remove(position)
        {
            self.waiting_bytes -= cancelled.bytes;
        }
    }
}

impl Request {
    fn id(&self) -> &RequestId {
        match self {
            Self::Plain(call) => &call.id,
            Self::ForRmcp(request) => &request.id,
        }
    }
}

impl Load {
    fn add_request(&mut self, bytes: usize) {
        self.requests += 1;
        self.bytes += bytes;
    }
}
