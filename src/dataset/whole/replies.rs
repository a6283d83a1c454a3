//! Asks a store until it has given all of an answer. Most do that in one reply. Some stop at a
//! limit of their own, and one rounds numbers unless it is asked for their digits.

use std::ops::ControlFlow::{self, Break, Continue};
use std::ops::RangeInclusive;
use std::sync::Arc;

use parking_lot::Mutex;

use super::chunks::ChunkWriter;
use super::sink::AnswerSink;
use crate::cpu;
use crate::dataset::reader::{Feed, Reader};
use crate::error::{Code, Error, Result};
use crate::rdf::{AnswerFormat, AnswerWriter, ESCAPED_IRI, Item, Page, Prefixes, Sink};
use crate::sparql::{CheckedQuery, Form, Slice};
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

    /// Whether a store of which nothing is known has more rows than the `count` that it gave.
    pub async fn is_cut_silently(&self, count: u64) -> Result<bool> {
        let is_suspect = self.query.form() == Form::Select
            && self.query.limit() != Some(count)
            && LIKELY_CAPS.contains(&count)
            && self.reader.dialect().may_have_cut_at(count);
        if !is_suspect {
            return Ok(false);
        }
        let next_row = Slice { offset: count, limit: Some(1), break_ties: false };
        let rows = Arc::new(Mutex::new(RowCounter(0)));
        self.feed(next_row, Vec::new(), rows.clone()).await?;
        // A store that gives more than it was asked for has not skipped the others either.
        let has_next_row = rows.lock().0 == 1;
        Ok(has_next_row)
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
            if ending == Ending::Capped && self.query.form() != Form::Select {
                return Err(capped("a graph cannot be read on", "Ask for the same with a SELECT"));
            }
            // A store also reports its cap when the answer just reaches it, which the next reply
            // then shows. One that has cut a reply without a sign may cut the next as well.
            let may_go_on = match ending {
                Ending::Capped => true,
                Ending::Complete if before > 0 => self.reader.dialect().may_cut_silently,
                Ending::Complete => self.is_cut_silently(written).await?,
            };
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
        let ending = self.feed(slice, exact_columns, sink.clone()).await?;
        sink.lock().confirm_overlap()?;
        Ok(ending)
    }

    async fn feed(
        &self,
        slice: Slice,
        exact_columns: Vec<usize>,
        sink: Arc<Mutex<dyn Sink>>,
    ) -> Result<Ending> {
        self.reader.feed(Feed { query: self.query.clone(), slice, exact_columns, sink }).await
    }
}

/// Counts up to two rows.
struct RowCounter(u64);

impl Sink for RowCounter {
    fn accept(&mut self, item: Item) -> Result<ControlFlow<()>> {
        if let Item::Row(_) = item {
            self.0 += 1;
        }
        Ok(if self.0 > 1 { Break(()) } else { Continue(()) })
    }
}

fn capped(consequence: &str, advice: &str) -> Error {
    let message = format!("the store stopped at its own limit on results, and {consequence}");
    Code::TooLarge.error(message, format!("{advice}, or raise the store's limit."))
}
