//! Streams a reply's body through a parser into a sink, holding little of it at a time.

use std::cell::Cell;
use std::io::{self, Read as _};
use std::ops::ControlFlow::{self, Continue};
use std::sync::Arc;
use std::time::Duration;

use bytes::{Buf, Bytes};
use parking_lot::Mutex;
use reqwest::Response;
use reqwest::header::CONTENT_TYPE;
use tokio::sync::mpsc;

use super::client::Client;
use super::fault::{TIMEOUT_HINT, reason, says_timeout};
use super::query::may_hide_cut;
use crate::cpu;
use crate::error::{Code, Error, Result};
use crate::fetch::root_cause;
use crate::rdf::{Item, ReplyError, ReplyFormat, Sink, lexical, row_as_triple, truth};
use crate::sparql::{Checked, Form};
use crate::store::Read;
use crate::text::{clip, one_line};

/// A parser holds a row whole, and a few copies of its longest value. The parsers' own buffers end
/// here too.
const MAX_ITEM_BYTES: usize = 15 << 20;

/// A parser scans an unfinished value again after each read, so past this size reads fill its
/// buffer.
const LONG_ITEM_BYTES: usize = 256 << 10;

/// What is gathered for the parser, and for how long. A reply that is whole by then is parsed in
/// place.
const BATCH_BYTES: usize = 8 << 10;
const BATCH_WAIT: Duration = Duration::from_millis(5);

/// How much of a broken reply's end to quote: that is where stores append their error.
const TAIL_BYTES: usize = 16 << 10;
const MAX_TRAILING_CHUNKS: usize = 4;

/// Gives the number of rows or triples read, unless the sink stopped the reading.
pub async fn stream(response: Response, read: &Read, client: &Arc<Client>) -> Result<Option<u64>> {
    let media_type = response
        .headers()
        .get(CONTENT_TYPE)
        .and_then(|value| value.to_str().ok())
        .unwrap_or("none")
        .to_owned();
    let format = ReplyFormat::from_media_type(&media_type, read.query.form().gives_graph());
    let is_json = matches!(format, Some(ReplyFormat::Json));
    let base = if is_json { String::new() } else { response.url().origin().ascii_serialization() };
    let parser = Parser {
        format: format.ok_or(media_type),
        may_hide_cut: may_hide_cut(&response),
        base,
        query: read.query.clone(),
        sink: read.sink.clone(),
        client: client.clone(),
    };
    let mut batches = Batches { response, end: None };
    let first = batches.next().await;
    if is_json && matches!(batches.end, Some(Ok(()))) && read.sink.lock().is_quick() {
        return parser.parse(first, None);
    }
    let (chunks, receiver) = mpsc::channel(4);
    let pump = async {
        while batches.end.is_none() && chunks.send(Ok(batches.next().await)).await.is_ok() {}
        if let Some(Err(cause)) = batches.end {
            let _ = chunks.send(Err(cause)).await;
        }
        drop(chunks);
        std::future::pending().await
    };
    tokio::select! {
        outcome = cpu::run(move || parser.parse(first, Some(receiver))) => outcome,
        never = pump => never,
    }
}

/// A reply in pieces that are worth waking a thread for. Stores send far smaller ones.
struct Batches {
    response: Response,
    end: Option<io::Result<()>>,
}

impl Batches {
    /// It is empty only at the end. One that has the end is at most [`BATCH_BYTES`].
    async fn next(&mut self) -> Bytes {
        let Some(first) = self.chunk().await else { return Bytes::new() };
        if first.len() > BATCH_BYTES {
            return first;
        }
        let mut batch = Vec::from(first);
        let fill = async {
            while batch.len() <= BATCH_BYTES
                && let Some(chunk) = self.chunk().await
            {
                batch.extend_from_slice(&chunk);
            }
        };
        let _ = tokio::time::timeout(BATCH_WAIT, fill).await;
        batch.into()
    }

    async fn chunk(&mut self) -> Option<Bytes> {
        match self.response.chunk().await {
            Ok(Some(chunk)) => return Some(chunk),
            Ok(None) => self.end = Some(Ok(())),
            Err(cause) => self.end = Some(Err(io::Error::other(root_cause(&cause.without_url())))),
        }
        None
    }
}

struct Parser {
    /// Or else the media type that the reply has.
    format: Result<ReplyFormat, String>,
    may_hide_cut: bool,
    base: String,
    query: Arc<Checked>,
    sink: Arc<Mutex<dyn Sink>>,
    client: Arc<Client>,
}

impl Parser {
    /// Blocks, if there is a `rest`.
    fn parse(
        self,
        first: Bytes,
        rest: Option<mpsc::Receiver<io::Result<Bytes>>>,
    ) -> Result<Option<u64>> {
        let Self { format, may_hide_cut, base, query, sink, client } = self;
        let (form, since_item) = (query.form(), Cell::new(0));
        let mut body =
            Body { chunks: rest, current: first, tail: Vec::new(), since_item: &since_item };
        let format = format.map_err(|media_type| {
            let mut start = Vec::new();
            let _ = body.by_ref().take(TAIL_BYTES as u64).read_to_end(&mut start);
            let start = reason(&client.scrub(&String::from_utf8_lossy(&start)));
            let message = format!(
                "the reply has the type {}, which is not a SPARQL result: {start}",
                clip(&media_type, 60)
            );
            Code::StoreError.error(
                message,
                "Check that the dataset's `url` and `kind` lead to a SPARQL endpoint.",
            )
        })?;
        let mut sink = sink.lock();
        let mut adapter = Adapter { form, count: 0, boolean: None };
        let outcome = format.read(&mut body, &base, query.columns(), &mut |item| {
            since_item.set(0);
            Ok(adapter.adapt(item)?.map_or(Ok(Continue(())), |item| sink.accept(item))?)
        });
        match outcome.and_then(|flow| body.confirm_end(flow, format)) {
            Ok(ControlFlow::Break(())) => Ok(None),
            Ok(Continue(())) if form == Form::Ask => {
                sink.accept(Item::Boolean(adapter.boolean.unwrap_or(false))).map(|_| None)
            }
            Ok(Continue(())) if may_hide_cut => Err(Code::StoreError.error(
                "the store sent a graph with no length and in no format that closes, so nothing \
                 shows that it is whole",
                "Ask for the same with a SELECT, or have the store or its proxy send a \
                 Content-Length or chunks.",
            )),
            Ok(Continue(())) => Ok(Some(adapter.count)),
            Err(ReplyError::Sink(error)) => Err(error),
            Err(_) if since_item.get() > MAX_ITEM_BYTES => Err(Code::TooLarge.error(
                format!("one row of the reply is larger than {} MiB", MAX_ITEM_BYTES >> 20),
                "Read its long values in parts with SUBSTR, or leave them out.",
            )),
            Err(cause) => {
                Err(broken(&client.scrub(&cause.to_string()), &client.scrub(&body.ending())))
            }
        }
    }
}

fn broken(cause: &str, ending: &str) -> Error {
    let is_timeout = says_timeout(cause) || says_timeout(ending);
    let ending = one_line(ending);
    let ending = &ending[ending.ceil_char_boundary(ending.len().saturating_sub(400))..];
    if is_timeout {
        return Code::Timeout.error(
            format!("the store ran out of time while it answered, and ends: {ending}"),
            TIMEOUT_HINT,
        );
    }
    Code::StoreError.error(
        format!("the reply is broken ({}), and ends: {ending}", clip(cause, 200)),
        "The store failed while it answered, so nothing of the answer is given. Make the query \
         cheaper, or try again.",
    )
}

/// Gives each query form the items that it should have, whatever the store sent.
struct Adapter {
    form: Form,
    count: u64,
    boolean: Option<bool>,
}

impl Adapter {
    fn adapt(&mut self, item: Item) -> Result<Option<Item>, ReplyError> {
        let mismatch = || ReplyError::Malformed(format!("it is not an answer to {}", self.form));
        let item = match (self.form, item) {
            (Form::Ask, Item::Boolean(value)) => return Ok(self.boolean.replace(value).and(None)),
            // Some Virtuosos answer ASK with a table, which is empty for false.
            (Form::Ask, Item::Columns(columns))
                if columns.is_empty() || columns == ["__ASK_RETVAL"] =>
            {
                return Ok(None);
            }
            (Form::Ask, Item::Row(row)) => {
                let value = row
                    .first()
                    .and_then(|term| truth(&lexical(term.as_ref()?)))
                    .ok_or_else(mismatch)?;
                return Ok(self.boolean.replace(value).and(None));
            }
            (Form::Select, columns @ Item::Columns(_)) => return Ok(Some(columns)),
            (Form::Select, row @ Item::Row(_)) => row,
            (Form::Construct | Form::Describe, triple @ Item::Triple(_)) => triple,
            // Virtuoso may answer CONSTRUCT with a table of three columns.
            (Form::Construct | Form::Describe, Item::Columns(columns)) if columns.len() == 3 => {
                return Ok(None);
            }
            (Form::Construct | Form::Describe, Item::Row(row)) => {
                Item::Triple(row_as_triple(&row)?.into_owned())
            }
            _ => return Err(mismatch()),
        };
        self.count += 1;
        Ok(Some(item))
    }
}

/// The blocking end of the channel.
struct Body<'a> {
    /// Nothing if `current` is the whole reply.
    chunks: Option<mpsc::Receiver<io::Result<Bytes>>>,
    current: Bytes,
    tail: Vec<u8>,
    since_item: &'a Cell<usize>,
}

impl Body<'_> {
    fn confirm_end(
        &mut self,
        flow: ControlFlow<()>,
        format: ReplyFormat,
    ) -> Result<ControlFlow<()>, ReplyError> {
        // Fuseki's notice of a timeout is a comment to Turtle's parser.
        let is_notice = |line: &str| line.starts_with("##") && says_timeout(line);
        if flow.is_continue()
            && format.is_open_ended()
            && String::from_utf8_lossy(&self.tail).lines().any(is_notice)
        {
            return Err(ReplyError::Malformed("it ends with a notice".into()));
        }
        if let (Continue(()), Some(closing)) = (flow, format.closing()) {
            io::copy(self, &mut io::sink())?;
            // A comment may follow the root element, and an empty root closes itself.
            let tail = self.tail.trim_ascii_end();
            let is_empty_root = tail.ends_with(b"/>")
                && tail
                    .windows(2)
                    .filter(|pair| pair[0] == b'<' && !b"?!".contains(&pair[1]))
                    .count()
                    == 1;
            if !(tail.ends_with(closing.as_bytes()) || tail.ends_with(b"-->") || is_empty_root) {
                return Err(ReplyError::Malformed("the document does not close".into()));
            }
        }
        Ok(flow)
    }

    /// The last text of the reply, with what follows soon after the place where the parser gave up.
    fn ending(&mut self) -> String {
        for _ in 0..MAX_TRAILING_CHUNKS {
            let chunk = std::mem::take(&mut self.current);
            self.remember(&chunk);
            let Some(Ok(next)) = self.chunks.as_mut().and_then(mpsc::Receiver::blocking_recv)
            else {
                break;
            };
            self.current = next;
        }
        String::from_utf8_lossy(&self.tail).into_owned()
    }

    fn remember(&mut self, bytes: &[u8]) {
        self.tail.extend_from_slice(&bytes[bytes.len().saturating_sub(TAIL_BYTES)..]);
        self.tail.drain(..self.tail.len().saturating_sub(TAIL_BYTES));
    }
}

impl io::Read for Body<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        cpu::checkpoint();
        if self.since_item.get() > MAX_ITEM_BYTES {
            return Err(io::ErrorKind::OutOfMemory.into());
        }
        let mut filled = 0;
        while filled < buffer.len() && (filled == 0 || self.since_item.get() > LONG_ITEM_BYTES) {
            if self.current.is_empty() {
                let Some(chunk) = self.chunks.as_mut().and_then(mpsc::Receiver::blocking_recv)
                else {
                    break;
                };
                self.current = chunk?;
            }
            let len = self.current.len().min(buffer.len() - filled);
            self.current.copy_to_slice(&mut buffer[filled..filled + len]);
            filled += len;
        }
        self.remember(&buffer[..filled]);
        self.since_item.set(self.since_item.get() + filled);
        Ok(filled)
    }
}
