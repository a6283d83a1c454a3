//! Reads a large answer whole, in pages if it must, and checks it against a count.

use std::ops::ControlFlow::{self, Continue};
use std::sync::Arc;

use oxrdf::Term;
use parking_lot::Mutex;

use crate::cpu::{Pool, Reservation, Reserved};
use crate::dataset::reader::Reader;
use crate::dataset::rows::FromTerm;
use crate::error::{Code, Error, Result};
use crate::rdf::{Item, Row, Sink};
use crate::sparql::{Slice, Sparql, sparql};
use crate::store::Ending;

/// Tries at a reply that agrees with its own count. Some stores let one query see a write halfway.
const SELF_COUNTED_TRIES: usize = 4;
/// The column of a reply that holds its own count.
const COUNT_COLUMN: &str = "sparqlmux_rows";

/// What rows are gathered into.
pub trait Gather: Default + Send + 'static {
    /// Whether it matters that a blank node is the same node in each row.
    const KEEPS_BLANK_NODES: bool = false;
    /// What progress reports call the rows.
    const ROWS: &'static str = "statements";

    fn add(&mut self, row: Row) -> Result<()>;

    /// An estimate of the memory that it holds. It is asked after each row.
    fn bytes(&self) -> usize;
}

/// `SELECT [DISTINCT] columns { pattern }`
pub struct Selection<'a> {
    pub columns: Sparql,
    pub distinct: bool,
    pub pattern: &'a Sparql,
}

impl Selection<'_> {
    pub(super) fn query(&self) -> Sparql {
        let Self { columns, distinct, pattern } = self;
        if *distinct {
            return sparql!("SELECT DISTINCT $columns { $pattern }", columns, pattern);
        }
        sparql!("SELECT $columns { $pattern }", columns, pattern)
    }
}

/// The whole answer, or an error. `None` if it has too many rows.
///
/// It may have twice `max_triples` rows, because a store whose default graph is the union gives
/// each triple twice.
pub async fn gather<T: Gather>(
    reader: &Reader,
    selection: &Selection<'_>,
    max_triples: usize,
) -> Result<Option<Reserved<T>>> {
    let select = selection.query();
    let gathering = Gathering { reader, columns: &selection.columns, select, max_triples };
    let counted = gathering.count().await?;
    if counted > max_rows(max_triples) {
        return Ok(None);
    }
    gathering.all(counted).await.map(Some)
}

pub fn too_large(max_triples: usize) -> Error {
    let message = format!("this needs a local copy of more than {max_triples} triples");
    Code::TooLarge.error(message, "Ask the operator to raise `limits.max_copy_triples`.")
}

struct Gathering<'a> {
    reader: &'a Reader,
    columns: &'a Sparql,
    select: Sparql,
    max_triples: usize,
}

impl Gathering<'_> {
    async fn all<T: Gather>(&self, counted: u64) -> Result<Reserved<T>> {
        if counted == 0 {
            return Ok(Download::new(self.max_triples).into_gathered());
        }
        self.reader.context.progress.report(format!("Copying {counted} {}", T::ROWS));
        let reply = self.in_one_reply::<T>(&self.select).await?;
        if reply.rows == counted {
            return Ok(reply.into_gathered());
        }
        // Either the store cut its answer, or the data changed after it was counted.
        let Download { ending, rows, .. } = reply;
        drop(reply);
        if ending == Ending::Complete
            && let Some(whole) = self.with_own_count(rows).await
        {
            return Ok(whole);
        }
        self.in_pages().await
    }

    /// The number of rows, up to one more than may be gathered.
    async fn count(&self) -> Result<u64> {
        let max_rows = max_rows(self.max_triples);
        let limited = sparql!(
            "$select LIMIT $limit",
            select = self.select,
            limit = max_rows.saturating_add(1)
        );
        self.reader.bypass_cache().count(&limited).await
    }

    async fn in_one_reply<T: Gather>(&self, query: &Sparql) -> Result<Download<T>> {
        let sink = Arc::new(Mutex::new(Download::new(self.max_triples)));
        let ending = self
            .reader
            .stream(self.reader.check(query).await?, Slice::default(), sink.clone())
            .await?;
        let download = sink.lock().take();
        Ok(Download { ending, ..download })
    }

    /// Asks for the rows and their count in one query, which sees one state of the data. `None` if
    /// they never agree, or if the replies all stop after the same number of rows, as at a cap.
    async fn with_own_count<T: Gather>(&self, mut previous_rows: u64) -> Option<Reserved<T>> {
        let query = sparql!(
            "SELECT $columns $count { { SELECT (COUNT(*) AS $count) { $select } } \
             UNION { $select } }",
            columns = self.columns,
            count = oxrdf::Variable::new_unchecked(COUNT_COLUMN),
            select = self.select,
        );
        for _ in 0..SELF_COUNTED_TRIES {
            let reply = self.in_one_reply::<T>(&query).await.ok()?;
            if reply.own_count == Some(reply.rows) {
                return Some(reply.into_gathered());
            }
            let rows = reply.rows + u64::from(reply.own_count.is_some());
            if reply.ending == Ending::Capped || rows == previous_rows {
                break;
            }
            previous_rows = rows;
        }
        None
    }

    async fn in_pages<T: Gather>(&self) -> Result<Reserved<T>> {
        let expected = self.count().await?;
        let ordered =
            sparql!("$select ORDER BY $columns", select = self.select, columns = self.columns);
        let query = self.reader.check(&ordered).await?;
        let sink = Arc::new(Mutex::new(Download::<T>::new(self.max_triples)));
        let mut offset = 0;
        while offset <= expected {
            let slice = Slice { offset, limit: Some(expected - offset + 1), break_ties: false };
            let ending = self.reader.stream(query.clone(), slice, sink.clone()).await?;
            let rows = sink.lock().rows;
            if rows == offset || (rows == expected && ending == Ending::Complete) {
                break;
            }
            offset = rows;
        }
        let download = sink.lock().take();
        if T::KEEPS_BLANK_NODES && download.has_blank_nodes && !self.reader.dialect().stable_labels
        {
            let message =
                "the store gives its data only in pages, and relabels blank nodes in each";
            let hint = "Raise the store's limit on results, or set the dataset's `kind`.";
            return Err(Code::Unsupported.error(message, hint));
        }
        if download.rows != expected {
            let message = "the store's answer does not match its own count of triples";
            let hint = "If the data was being changed, try again.";
            return Err(Code::StoreError.error(message, hint).with_retryable(true));
        }
        Ok(download.into_gathered())
    }
}

fn max_rows(max_triples: usize) -> u64 {
    (max_triples as u64).saturating_mul(2)
}

/// The rows that have arrived.
struct Download<T> {
    gathered: T,
    reservation: Reservation,
    max_triples: usize,
    rows: u64,
    has_blank_nodes: bool,
    count_column: Option<usize>,
    own_count: Option<u64>,
    ending: Ending,
}

impl<T: Gather> Download<T> {
    fn new(max_triples: usize) -> Self {
        Self {
            gathered: T::default(),
            reservation: Pool::shared().open(),
            max_triples,
            rows: 0,
            has_blank_nodes: false,
            count_column: None,
            own_count: None,
            ending: Ending::Complete,
        }
    }

    fn take(&mut self) -> Self {
        std::mem::replace(self, Self::new(self.max_triples))
    }

    fn into_gathered(self) -> Reserved<T> {
        Reserved { value: self.gathered, reservation: self.reservation }
    }

    fn add(&mut self, mut row: Row) -> Result<()> {
        if let Some(column) = self.count_column {
            if let Some(Some(count)) = row.get(column) {
                self.own_count = u64::from_term(Some(count))?;
                return Ok(());
            }
            row.truncate(column);
        }
        self.rows += 1;
        if self.rows > max_rows(self.max_triples) {
            return Err(too_large(self.max_triples));
        }
        self.has_blank_nodes |= row.iter().flatten().any(Term::is_blank_node);
        self.gathered.add(row)?;
        self.reservation.resize(self.gathered.bytes())
    }
}

impl<T: Gather> Sink for Download<T> {
    fn accept(&mut self, item: Item) -> Result<ControlFlow<()>> {
        match item {
            Item::Columns(columns) => {
                self.count_column = columns.iter().position(|name| name == COUNT_COLUMN)
            }
            Item::Row(row) => self.add(row)?,
            Item::Triple(_) | Item::Boolean(_) => {}
        }
        Ok(Continue(()))
    }
}
