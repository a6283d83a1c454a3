//! Reads the client's lines: a [`PlainCall`] directly, and any other line through rmcp's parser.

use std::future::poll_fn;
use std::io;
use std::pin::Pin;
use std::sync::Arc;
use std::task::{Context, Poll, ready};

use parking_lot::Mutex;
use rmcp::RoleServer;
use rmcp::model::{ClientJsonRpcMessage, ClientRequest, JsonRpcMessage, JsonRpcRequest};
use rmcp::transport::Transport;
use rmcp::transport::async_rw::AsyncRwTransport;
use tokio::io::{
    AsyncBufRead, AsyncBufReadExt, AsyncRead, AsyncReadExt, BufReader, DuplexStream, ReadBuf,
};

use super::intake::Request;
use super::outbox::Outbox;
use super::streams::Input;
use crate::mcp::plain_call::PlainCall;

/// With this much of the parser's refusals waiting for room in the outbox, it stops reading.
const MAX_REFUSAL_BYTES: usize = 1 << 20;

pub struct Reader {
    lines: Lines,
    /// It writes only its refusals of lines that are no message.
    parser: AsyncRwTransport<RoleServer, Lines, DuplexStream>,
    /// Whether the parser may hold the start of a line.
    is_parser_busy: bool,
    /// A call without `_meta` is valid only once the client has sent `initialize`.
    pub takes_plain_calls: bool,
}

pub enum Incoming {
    /// A request that waits for its turn in the intake.
    Paced { request: Request, bytes: usize },
    /// A message that goes to rmcp at once.
    Immediate(Box<ClientJsonRpcMessage>),
}

/// The input, of which no read goes past the end of a line. Its clones share it.
#[derive(Clone)]
struct Lines(Arc<Mutex<BufReader<Input>>>);

impl Reader {
    pub fn new(input: Input, outbox: Outbox, max_message_bytes: usize) -> Self {
        // The last line may lack its line break.
        let input: Input = Box::new(input.chain(&b"\n"[..]));
        let lines = Lines(Arc::new(Mutex::new(BufReader::new(input))));
        let (parser_output, refusals) = tokio::io::duplex(MAX_REFUSAL_BYTES);
        tokio::spawn(forward_lines(refusals, outbox));
        let parser = AsyncRwTransport::new_server(lines.clone(), parser_output)
            .with_max_line_length(max_message_bytes);
        Self { lines, parser, is_parser_busy: false, takes_plain_calls: false }
    }

    /// The next message. `None` at the end of the input. Dropping the future loses nothing.
    pub async fn next(&mut self) -> Option<Incoming> {
        if self.takes_plain_calls
            && !self.is_parser_busy
            && let Some(call) = poll_fn(|context| self.lines.poll_plain_call(context)).await
        {
            return Some(call);
        }
        self.is_parser_busy = true;
        let message = self.parser.receive().await?;
        self.is_parser_busy = false;
        Some(Incoming::from(message))
    }

    pub async fn close(&mut self) -> io::Result<()> {
        self.parser.close().await
    }
}

impl From<ClientJsonRpcMessage> for Incoming {
    fn from(message: ClientJsonRpcMessage) -> Self {
        let JsonRpcMessage::Request(request) = message else {
            return Self::Immediate(Box::new(message));
        };
        // A subscription lasts as long as the client does, so nothing may wait for its end.
        if let ClientRequest::SubscriptionsListenRequest(_) = request.request {
            return Self::Immediate(Box::new(JsonRpcMessage::Request(request)));
        }
        let bytes = json_length(&request);
        Self::Paced { request: Request::ForRmcp(Box::new(request)), bytes }
    }
}

impl Lines {
    /// Takes the next line if it has arrived whole and is a plain call. An error is left for the
    /// parser to meet.
    fn poll_plain_call(&self, context: &mut Context<'_>) -> Poll<Option<Incoming>> {
        let mut input = self.0.lock();
        let line = first_line(ready!(Pin::new(&mut *input).poll_fill_buf(context)).unwrap_or(&[]));
        let bytes = line.len();
        let Some(call) = line.strip_suffix(b"\n").and_then(PlainCall::parse) else {
            return Poll::Ready(None);
        };
        input.consume(bytes);
        Poll::Ready(Some(Incoming::Paced { request: Request::Plain(call), bytes }))
    }
}

impl AsyncRead for Lines {
    fn poll_read(
        self: Pin<&mut Self>,
        context: &mut Context<'_>,
        buffer: &mut ReadBuf<'_>,
    ) -> Poll<io::Result<()>> {
        let mut input = self.0.lock();
        let line = first_line(ready!(Pin::new(&mut *input).poll_fill_buf(context))?);
        let bytes = line.len().min(buffer.remaining());
        buffer.put_slice(&line[..bytes]);
        input.consume(bytes);
        Poll::Ready(Ok(()))
    }
}

/// The text up to and with its first line break, or all of it.
fn first_line(text: &[u8]) -> &[u8] {
    memchr::memchr(b'\n', text).map_or(text, |end| &text[..=end])
}

/// A request's size as JSON. rmcp does not tell how long its line was.
fn json_length(request: &JsonRpcRequest<ClientRequest>) -> usize {
    struct Counter(usize);

    impl io::Write for Counter {
        fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
            self.0 += bytes.len();
            Ok(bytes.len())
        }

        fn flush(&mut self) -> io::Result<()> {
            Ok(())
        }
    }

    let mut counter = Counter(0);
    // What was read from JSON can be written as JSON, and counting cannot fail.
    let _ = serde_json::to_writer(&mut counter, request);
    counter.0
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

#[cfg(test)]
mod tests {
    use futures_util::FutureExt;
    use tokio::io::AsyncWriteExt;

    use super::*;
    use crate::cpu::Pool;

    const PLAIN: &str = r#"{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":"a"}}"#;
    const PING: &str = r#"{"jsonrpc":"2.0","id":2,"method":"ping"}"#;

    /// Which way each message goes, if the input arrives in these pieces.
    async fn ways(pieces: &[&str]) -> Vec<&'static str> {
        let (input, mut client) = tokio::io::duplex(1 << 10);
        let (outbox, _) = Outbox::start(Box::new(tokio::io::sink()), Pool::new(usize::MAX));
        let mut reader = Reader::new(Box::new(input), outbox, 1 << 10);
        reader.takes_plain_calls = true;
        let mut ways = Vec::new();
        for piece in pieces {
            client.write_all(piece.as_bytes()).await.unwrap();
            while let Some(incoming) = reader.next().now_or_never() {
                ways.push(match incoming.unwrap() {
                    Incoming::Paced { request: Request::Plain(_), .. } => "plain",
                    _ => "rmcp",
                });
            }
        }
        ways
    }

    #[tokio::test]
    async fn lines_keep_their_order_whichever_way_they_go() {
        let input = format!("{PLAIN}\n{PING}\n{PLAIN}\r\n{PING}\n");
        assert_eq!(ways(&[&input]).await, ["plain", "rmcp", "plain", "rmcp"]);
    }

    #[tokio::test]
    async fn a_call_that_arrives_in_pieces_goes_to_the_parser() {
        let (start, rest) = PLAIN.split_at(20);
        assert_eq!(ways(&[start, rest, &format!("\n{PLAIN}\n")]).await, ["rmcp", "plain"]);
    }

    #[tokio::test]
    async fn the_end_of_a_line_is_not_taken_for_a_call() {
        assert!(ways(&["noise ", &format!("{PLAIN}\n")]).await.is_empty());
    }
}
