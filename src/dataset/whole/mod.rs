//! An answer of any size, as the bytes of a document.
//!
//! Its first page is read like any other, so a small answer is cached and shared, and most faults
//! show before a byte is sent. If there is more, the query is sent again and its reply streams.

mod chunks;
mod replies;
mod sink;

use std::sync::Arc;
use std::time::Duration;

use bytes::Bytes;
use futures_util::future::{BoxFuture, MaybeDone, maybe_done};
use tokio::sync::mpsc::Receiver;
use tokio::time::timeout;

use super::reader::Reader;
use crate::cpu;
use crate::error::{Code, Error, Result};
use crate::rdf::{AnswerFormat, AnswerWriter, Budget, ESCAPED_IRI, Page, Prefixes, Shape, View};
use crate::sparql::{CheckedQuery, Form};
use replies::Replies;

const FIRST_PAGE_ROWS: usize = 5_000;
const FIRST_PAGE_BYTES: usize = 4 << 20;

/// How long an answer may stream, unless the dataset's `timeout_s` is longer.
const MAX_STREAM_TIME: Duration = Duration::from_secs(3600);

/// The start of an answer, and the means to read the rest.
pub struct FirstPage {
    pub reader: Reader,
    pub query: Arc<CheckedQuery>,
    /// What [`FirstPage::view`] shows of the answer.
    pub page: Arc<Page>,
}

/// An answer that is being written. The store is read only as fast as its chunks are taken.
pub struct WholeAnswer {
    chunks: Receiver<Bytes>,
    /// It gives the number of rows or triples.
    writing: MaybeDone<BoxFuture<'static, Result<u64>>>,
    /// How long a chunk is waited for.
    patience: Duration,
}

pub enum Piece {
    Chunk(Bytes),
    /// The answer is whole, and had so many rows or triples.
    End(u64),
}

impl FirstPage {
    pub fn view() -> View {
        View {
            shape: Shape::Terms,
            budget: Budget::internal(FIRST_PAGE_BYTES),
            offset: 0,
            limit: FIRST_PAGE_ROWS,
            paging: None,
        }
    }

    /// Goes on to the whole answer. The `format` must be one for the query's form.
    pub async fn into_whole(self, format: AnswerFormat) -> Result<WholeAnswer> {
        let patience = self.reader.settings().timeout_s.0;
        let replies = Replies::new(&self.reader, &self.query);
        let is_whole = !self.page.has_more
            && !self.page.truncated
            && !replies.is_cut_silently(self.page.count as u64).await?;
        let (output, chunks) = chunks::channel();
        let writing: BoxFuture<'static, _> = if is_whole {
            Box::pin(async move {
                let count = self.page.count as u64;
                let is_brief = self.page.is_quick();
                let document = cpu::run_unless(is_brief, move || self.write(format)).await?;
                output.send(document.into()).await;
                Ok(count)
            })
        } else {
            self.reader.context.deadline.extend(MAX_STREAM_TIME);
            let prefixes = self.prefixes();
            Box::pin(replies.write(self.page, format, prefixes, output))
        };
        Ok(WholeAnswer { chunks, writing: maybe_done(writing), patience })
    }

    /// The document that holds just this page.
    fn write(&self, format: AnswerFormat) -> Result<Vec<u8>> {
        if let (Form::Ask, AnswerFormat::Table(format)) = (self.query.form(), format) {
            return format.write_boolean(self.page.boolean).map(String::into_bytes);
        }
        let mut writer = AnswerWriter::begin(format, &self.page, &self.prefixes(), Vec::new())?;
        writer.write_all(&self.page.rows)?;
        if writer.has_escaped_iris {
            self.reader.context.warn(ESCAPED_IRI);
        }
        writer.finish()
    }

    fn prefixes(&self) -> Prefixes {
        self.reader.dataset.prefixes().clone().with(self.query.prefixes().iter().cloned())
    }
}

impl WholeAnswer {
    /// Fails if the answer breaks off. What came before is then no document.
    pub async fn next(&mut self) -> Result<Piece> {
        let patience = self.patience;
        timeout(patience, self.wait_for_next()).await.unwrap_or_else(|_| {
            let message = format!("the answer did not go on within {patience:?}");
            let hint = "Make the query cheaper, or ask the operator to raise `timeout_s`.";
            Err(Code::Timeout.error(message, hint))
        })
    }

    async fn wait_for_next(&mut self) -> Result<Piece> {
        if let MaybeDone::Future(_) = self.writing {
            tokio::select! {
                biased;
                () = &mut self.writing => {}
                Some(chunk) = self.chunks.recv() => return Ok(Piece::Chunk(chunk)),
            }
        }
        match &self.writing {
            MaybeDone::Done(Ok(count)) => match self.chunks.try_recv() {
                Ok(chunk) => Ok(Piece::Chunk(chunk)),
                Err(_) => Ok(Piece::End(*count)),
            },
            MaybeDone::Done(Err(error)) => Err(error.clone()),
            _ => Err(Error::internal("an answer was neither written nor being written")),
        }
    }
}
