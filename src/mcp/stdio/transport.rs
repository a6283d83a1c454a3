//! A transport that starts requests only as fast as the client reads their replies.
//!
//! With its own, rmcp reads and starts every request at once, and keeps every reply in a task.

use std::io;
use std::sync::Arc;

use rmcp::RoleServer;
use rmcp::model::{
    ClientJsonRpcMessage, ClientNotification, JsonRpcMessage, ServerJsonRpcMessage, ServerResult,
};
use rmcp::transport::Transport;

use super::intake::{Intake, Request};
use super::outbox::Outbox;
use super::plain_calls::PlainCalls;
use super::reader::{Incoming, Reader};
use super::streams::Input;
use crate::mcp::structured;
use crate::router::Router;

pub struct PacedTransport {
    reader: Reader,
    input_has_ended: bool,
    intake: Intake,
    plain_calls: PlainCalls,
    outbox: Outbox,
}

impl PacedTransport {
    pub fn new(router: &Arc<Router>, input: Input, outbox: Outbox) -> Self {
        let max_message_bytes = router.registry().config.limits.max_message_bytes();
        Self {
            reader: Reader::new(input, outbox.clone(), max_message_bytes),
            input_has_ended: false,
            intake: Intake::new(),
            plain_calls: PlainCalls::new(router.clone(), outbox.clone()),
            outbox,
        }
    }

    fn queue(&mut self, message: &ServerJsonRpcMessage) -> io::Result<()> {
        let answered = match message {
            JsonRpcMessage::Response(response) => {
                if let ServerResult::InitializeResult(greeting) = &response.result {
                    self.reader.takes_plain_calls = greeting.protocol_version.has_initialize();
                }
                Some(&response.id)
            }
            JsonRpcMessage::Error(error) => error.id.as_ref(),
            _ => None,
        };
        if let Some(id) = answered {
            self.intake.finish(id);
        }
        self.outbox.push_message(structured::to_json(message)?);
        Ok(())
    }

    fn note_cancellation(&mut self, message: &ClientJsonRpcMessage) {
        if let JsonRpcMessage::Notification(message) = message
            && let ClientNotification::CancelledNotification(cancelled) = &message.notification
            && let Some(id) = &cancelled.params.request_id
        {
            self.intake.cancel(id);
            self.plain_calls.cancel(id);
        }
    }
}

impl Transport<RoleServer> for PacedTransport {
    type Error = io::Error;

    /// Queues the message at once. The future waits for room, which holds back progress reports.
    fn send(
        &mut self,
        message: ServerJsonRpcMessage,
    ) -> impl Future<Output = io::Result<()>> + Send + 'static {
        let queued = self.queue(&message);
        let room = if self.outbox.has_room() { None } else { Some(self.outbox.room()) };
        async move {
            if let Some(room) = room {
                room.await;
            }
            queued
        }
    }

    /// The next request that may start, or the next message of another kind.
    ///
    /// rmcp drops this future whenever it has something to send, and nothing is lost by that. So
    /// it need not wait for a reply to free a place.
    async fn receive(&mut self) -> Option<ClientJsonRpcMessage> {
        loop {
            let client_keeps_up = self.outbox.has_room();
            if client_keeps_up && let Some(request) = self.intake.start_next() {
                match request {
                    Request::Plain(call) => self.plain_calls.start(call),
                    Request::ForRmcp(request) => return Some(JsonRpcMessage::Request(*request)),
                }
                continue;
            }
            // rmcp would give the calls in progress only five more seconds.
            if self.input_has_ended && self.intake.is_empty() {
                return None;
            }
            let pause_end = self.intake.pause_end();
            // Reading in a pause would keep the one thread from the calls that have just started.
            let is_pausing = client_keeps_up && pause_end.is_some();
            let may_read = !self.input_has_ended && !is_pausing && self.intake.has_room();
            let next_start = pause_end.or(self.intake.next_window());
            let time_to_start = async {
                match next_start {
                    Some(time) if client_keeps_up => tokio::time::sleep_until(time).await,
                    _ => std::future::pending().await,
                }
            };
            let incoming = tokio::select! {
                biased;
                () = self.outbox.closed() => return None,
                Some(id) = self.plain_calls.next_answered() => {
                    self.intake.finish(&id);
                    continue;
                }
                () = time_to_start => continue,
                () = self.outbox.room(), if !client_keeps_up => continue,
                incoming = self.reader.next(), if may_read => incoming,
            };
            match incoming {
                Some(Incoming::Paced { request, bytes }) => self.intake.push(request, bytes),
                Some(Incoming::Immediate(message)) => {
                    self.note_cancellation(&message);
                    return Some(*message);
                }
                None => self.input_has_ended = true,
            }
        }
    }

    async fn close(&mut self) -> io::Result<()> {
        self.plain_calls.finish().await;
        self.reader.close().await
    }
}
