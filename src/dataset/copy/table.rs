//! Reads an answer that is expected to be small: in one request, if it is.

use std::ops::ControlFlow;
use std::sync::Arc;

use parking_lot::Mutex;

use super::download::tidy;
use super::gather::{Gather, Selection, gather};
use crate::cpu::{Pool, Reservation};
use crate::dataset::reader::Reader;
use crate::error::Result;
use crate::rdf::{Item, Row, Sink, row_weight};
use crate::sparql::{CheckedQuery, Slice, Sparql, sparql};
use crate::store::Ending;

/// A larger answer is counted before it is read, and read in pages if the store cuts it.
const MAX_UNCOUNTED_ROWS: usize = 50_000;
/// A number of rows that is below the cap which stores commonly put on an answer. No larger answer
/// is taken from a store that may not be scanned.
pub(super) const MAX_UNCAPPED_ROWS: usize = 9_000;

/// The rows of an answer, with their terms tidied.
#[derive(Default)]
struct Table {
    rows: Vec<Row>,
    bytes: usize,
}

/// The whole answer. `None` if it has over twice `max_triples` rows, or if it is not small and the
/// store may not be scanned.
pub async fn all_rows(
    reader: &Reader,
    selection: &Selection<'_>,
    max_triples: usize,
) -> Result<Option<Vec<Row>>> {
    let max_rows = max_triples.saturating_mul(2);
    let forbids_scans = reader.dialect().forbids_scans;
    let few = max_rows.min(if forbids_scans { MAX_UNCAPPED_ROWS } else { MAX_UNCOUNTED_ROWS });
    let query = sparql!("$select LIMIT $limit", select = selection.query(), limit = few + 1);
    let query = reader.check(&query).await?;
    let (table, ending) = read(reader, query.clone(), 0, few + 1).await?;
    let count = table.rows.len();
    if count > max_rows {
        return Ok(None);
    }
    let mut is_whole = count <= few && ending == Ending::Complete;
    if is_whole && count > 0 && reader.dialect().may_cut_silently {
        is_whole = read(reader, query, count, 1).await?.0.rows.is_empty();
    }
    if is_whole {
        return Ok(Some(table.rows));
    }
    if forbids_scans {
        return Ok(None);
    }
    let gathered = gather::<Table>(reader, selection, max_triples).await?;
    Ok(gathered.map(|table| table.value.rows))
}

/// The first `count` rows of a SELECT, or as many as the store gives in one reply.
pub async fn first_rows(reader: &Reader, select: &Sparql, count: usize) -> Result<Vec<Row>> {
    Ok(read(reader, reader.check(select).await?, 0, count).await?.0.rows)
}

async fn read(
    reader: &Reader,
    query: Arc<CheckedQuery>,
    offset: usize,
    limit: usize,
) -> Result<(Table, Ending)> {
    let reservation = Pool::shared().open();
    let sink = Arc::new(Mutex::new(Reply { table: Table::default(), limit, reservation }));
    let slice = Slice { offset: offset as u64, limit: Some(limit as u64), break_ties: false };
    let ending = reader.stream(query, slice, sink.clone()).await?;
    let table = std::mem::take(&mut sink.lock().table);
    Ok((table, ending))
}

impl Gather for Table {
    const KEEPS_BLANK_NODES: bool = true;

    fn add(&mut self, mut row: Row) -> Result<()> {
        row.iter_mut().flatten().for_each(tidy);
        self.bytes += row_weight(&row);
        self.rows.push(row);
        Ok(())
    }

    fn bytes(&self) -> usize {
        self.bytes
    }
}

struct Reply {
    table: Table,
    limit: usize,
    reservation: Reservation,
}

impl Sink for Reply {
    fn accept(&mut self, item: Item) -> Result<ControlFlow<()>> {
        let Item::Row(row) = item else { return Ok(ControlFlow::Continue(())) };
        if self.table.rows.len() == self.limit {
            return Ok(ControlFlow::Break(()));
        }
        self.table.add(row)?;
        self.reservation.resize(self.table.bytes)?;
        Ok(ControlFlow::Continue(()))
    }
}
