//! A transport that starts requests only as fast as the client reads their replies.
//!
//! With its own, rmcp reads and starts every request at once, and keeps every reply in a task.

use std::io;

use rmcp::RoleServer;
use rmcp::model::{ClientJsonRpcMessage, ClientNotification, JsonRpcMessage, ServerJsonRpcMessage};
use rmcp::transport::Transport;
use rmcp::transport::async_rw::AsyncRwTransport;
use tokio::io::{AsyncBufReadExt, BufReader, DuplexStream};

use super::intake::Intake;
use super::outbox::Outbox;
use super::streams::Input;
use crate::mcp::structured;

/// With this much of the parser's refusals waiting for room in the outbox, it stops reading.
const MAX_REFUSAL_BYTES: usize = 1 << 20;

pub struct PacedTransport {
    /// It reads the client's lines, and writes only its refusals of those that are no message.
    parser: AsyncRwTransport<RoleServer, Input, DuplexStream>,
    input_has_ended: bool,
    intake: Intake,
    outbox: Outbox,
}

impl PacedTransport {
    pub fn new(input: Input, outbox: Outbox, max_message_bytes: usize) -> Self {
        let (parser_output, refusals) = tokio::io::duplex(MAX_REFUSAL_BYTES);
        tokio::spawn(forward_lines(refusals, outbox.clone()));
        let parser = AsyncRwTransport::new_server(input, parser_output)
            .with_max_line_length(max_message_bytes);
        Self { parser, input_has_ended: false, intake: Intake::new(), outbox }
    }

    fn queue(&mut self, message: &ServerJsonRpcMessage) -> io::Result<()> {
        let answered = match message {
            JsonRpcMessage::Response(response) => Some(&response.id),
            JsonRpcMessage::Error(error) => error.id.as_ref(),
            _ => None,
        };
        if let Some(id) = answered {
            self.intake.finish(id);
        }
        let mut line = structured::to_json(message)?;
        line.push(b'\n');
        self.outbox.push(line);
        Ok(())
    }

    fn note_cancellation(&mut self, message: &ClientJsonRpcMessage) {
        if let JsonRpcMessage::Notification(message) = message
            && let ClientNotification::CancelledNotification(cancelled) = &message.notification
            && let Some(id) = &cancelled.params.request_id
        {
            self.intake.cancel(id);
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
                return Some(JsonRpcMessage::Request(request));
            }
            if self.input_has_ended && !self.intake.has_waiting() {
                return None;
            }
            if client_keeps_up && let Some(pause_end) = self.intake.pause_end() {
                // Reading on would keep the one thread from the calls that have just started.
                tokio::time::sleep_until(pause_end).await;
                continue;
            }
            let may_read = !self.input_has_ended && self.intake.has_room();
            let next_window = self.intake.next_window();
            let window_ends = async {
                match next_window {
                    Some(end) if client_keeps_up => tokio::time::sleep_until(end).await,
                    _ => std::future::pending().await,
                }
            };
            let message = tokio::select! {
                () = window_ends => continue,
                message = self.parser.receive(), if may_read => message,
                () = self.outbox.room(), if !client_keeps_up => continue,
                () = self.outbox.closed() => return None,
            };
            match message {
                None => self.input_has_ended = true,
                Some(JsonRpcMessage::Request(request)) => self.intake.push(request),
                Some(message) => {
                    self.note_cancellation(&message);
                    return Some(message);
                }
            }
        }
    }

    async fn close(&mut self) -> io::Result<()> {
        self.parser.close().await
    }
}

async fn forward_lines(lines: DuplexStream, outbox: Outbox) -> io::Result<()> {
    let mut lines = BufReader::new(lines);
    loop {
        let mut line = Vec::new();
        if lines.read_until(b'\n', &mut line).await? == 0 {
            return Ok(());
        }
        outbox.push(line);
        outbox.room().await;
    }
}
