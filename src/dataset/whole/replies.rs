//! Asks a store until it has given all of an answer. Most do that in one reply. Some stop at a
//! limit of their own, and one rounds numbers unless it is asked for their digits.

use std::ops::ControlFlow::{self, Break, Continue};
use std::ops::RangeInclusive;
use std::sync::Arc;

use oxrdf::Literal;
use parking_lot::Mutex;

use super::chunks::ChunkWriter;
use super::sink::AnswerSink;
use crate::cpu;
use crate::dataset::reader::{Feed, Reader};
use crate::error::{Code, Error, Result};
use crate::rdf::{AnswerFormat, AnswerWriter, ESCAPED_IRI, Item, Page, Prefixes, Sink};
use crate::sparql::{CheckedQuery, Slice, sparql};
use crate::store::Ending;

/// The limits on rows that stores are configured with. Outside them, a further request is not
/// worth its cost.
const LIKELY_CAPS: RangeInclusive<u64> = 1_000..=1 << 20;

pub struct Replies {
    reader: Reader,
    query: Arc<CheckedQuery>,
}

impl Replies {
    pub fn new(reader: &Reader, query: &Arc<CheckedQuery>) -> Self {
        Self { reader: reader.clone(), query: query.clone() }
    }

    /// Writes the answer from its start, and gives the number of its rows or triples.
    pub async fn write(
        self,
        first_page: Arc<Page>,
        format: AnswerFormat,
        prefixes: Prefixes,
        output: ChunkWriter,
    ) -> Result<u64> {
        let mut exact_columns = None;
        if self.rounds_numbers(&first_page).await? {
            exact_columns = Some(first_page.roundable_columns.clone());
        }
        let columns = first_page.columns.clone();
        let writer =
            cpu::run(move || AnswerWriter::begin(format, &first_page, &prefixes, output)).await?;
        let sink = AnswerSink::new(writer, columns, exact_columns, self.reader.dialect());
        let sink = Arc::new(Mutex::new(sink));
        let written = self.read_all(&sink).await?;

        let writer = sink.lock().writer.take();
        let writer = writer.ok_or_else(|| Error::internal("an answer was finished twice"))?;
        if writer.has_escaped_iris {
            self.reader.context.warn(ESCAPED_IRI);
        }
        cpu::run(move || writer.finish()).await?;
        Ok(written)
    }

    /// Whether a store of which nothing is known has stopped at `count` rows or triples.
    pub async fn is_cut_silently(&self, count: u64) -> Result<bool> {
        if !LIKELY_CAPS.contains(&count) || !self.reader.dialect().may_have_cut_at(count) {
            return Ok(false);
        }
        if self.query.form().gives_graph() {
            return self.caps_at(count).await;
        }
        if self.query.limit() == Some(count) {
            return Ok(false);
        }
        // A store that gives more than the one row has not skipped the others either.
        Ok(self.count_rows(self.query.clone(), count, 1).await? == 1)
    }

    /// A graph has no next row to ask for, so this asks for one row more of a made-up table. A
    /// store that cannot give that table has shown no limit.
    async fn caps_at(&self, count: u64) -> Result<bool> {
        let numbers: Vec<_> = (0..=count.isqrt()).map(Literal::from).collect();
        let table = sparql!("SELECT * { VALUES ?a { $numbers } VALUES ?b { $numbers } }", numbers);
        match self.count_rows(self.reader.check(&table).await?, 0, count + 1).await {
            Err(error) if error.code == Code::StoreError => Ok(false),
            rows => Ok(rows? == count),
        }
    }

    /// The number of rows that the store gives for a slice. It stops at one more than the `limit`.
    async fn count_rows(&self, query: Arc<CheckedQuery>, offset: u64, limit: u64) -> Result<u64> {
        let slice = Slice { offset, limit: Some(limit), break_ties: false };
        let counter = Arc::new(Mutex::new(RowCounter { rows: 0, limit }));
        let sink = counter.clone();
        self.reader.feed(Feed { query, slice, exact_columns: Vec::new(), sink }).await?;
        let rows = counter.lock().rows;
        Ok(rows)
    }

    async fn rounds_numbers(&self, first_page: &Page) -> Result<bool> {
        let columns = self.query.columns();
        Ok(self.reader.dialect().rounds_numbers
            && !columns.is_empty()
            && columns == first_page.columns
            && self.reader.snapshot().await?.is_none())
    }

    async fn read_all(&self, sink: &Arc<Mutex<AnswerSink>>) -> Result<u64> {
        // A store that rounds is likely to be asked again, and must then keep to its order.
        let mut break_ties = sink.lock().exact_columns.is_some() && self.query.may_tie();
        loop {
            let before = sink.lock().written;
            let ending = match self.read_on(sink, break_ties).await {
                // Some columns cannot be sorted. Should ties then fall differently in the next
                // reply, its overlap shows that.
                Err(error)
                    if break_ties && error.code == Code::StoreError && sink.lock().written == 0 =>
                {
                    break_ties = false;
                    continue;
                }
                outcome => outcome?,
            };
            if sink.lock().needs_more_digits {
                continue;
            }
            let written = sink.lock().written;
            // A store also reports its cap when the answer just reaches it, which the next reply
            // then shows. One that has cut a reply without a sign may cut the next as well.
            let may_go_on = match ending {
                Ending::Capped => true,
                Ending::Complete if before > 0 => self.reader.dialect().may_cut_silently,
                Ending::Complete => self.is_cut_silently(written).await?,
            };
            if may_go_on && self.query.form().gives_graph() {
                return Err(capped("a graph cannot be read on", "Ask for the same with a SELECT"));
            }
            if written == before && ending == Ending::Capped {
                return Err(capped("that is too low to read on", "Ask for fewer rows"));
            }
            if written == before || !may_go_on || self.query.limit() == Some(written) {
                return Ok(written);
            }
        }
    }

    /// Feeds the sink one reply, which starts where the one before it ended.
    async fn read_on(&self, sink: &Arc<Mutex<AnswerSink>>, break_ties: bool) -> Result<Ending> {
        let offset = sink.lock().begin_reply();
        let limit = if offset > 0 { Some(Slice::MAX_LIMIT) } else { None };
        let exact_columns = sink.lock().exact_columns.iter().flatten().copied().collect();
        let slice = Slice { offset, limit, break_ties };
        let feed = Feed { query: self.query.clone(), slice, exact_columns, sink: sink.clone() };
        let ending = self.reader.feed(feed).await?;
        sink.lock().confirm_overlap()?;
        Ok(ending)
    }
}

struct RowCounter {
    rows: u64,
    limit: u64,
}

impl Sink for RowCounter {
    fn accept(&mut self, item: Item) -> Result<ControlFlow<()>> {
        if let Item::Row(_) = item {
            self.rows += 1;
        }
        Ok(if self.rows > self.limit { Break(()) } else { Continue(()) })
    }
}

fn capped(consequence: &str, advice: &str) -> Error {
    let message = format!("the store stopped at its own limit on results, and {consequence}");
    Code::TooLarge.error(message, format!("{advice}, or raise the store's limit."))
}
