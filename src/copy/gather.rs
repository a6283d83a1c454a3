//! Reads a large answer whole, in pages if it must, and checks it against a count.

use std::ops::ControlFlow::{self, Continue};
use std::sync::Arc;

use oxrdf::Term;
use parking_lot::Mutex;

use super::too_large;
use crate::error::{Code, Error, Result};
use crate::rdf::{Item, Row, Sink, number};
use crate::router::Call;
use crate::sparql::Slice;
use crate::store::Ending;

/// What rows are gathered into.
pub trait Gather: Default + Send + 'static {
    /// Whether it matters that a blank node is the same node in each row.
    const KEEPS_BLANK_NODES: bool = false;

    fn add(&mut self, row: Row) -> Result<()>;
}

/// The answer to `SELECT columns { pattern }`. It may have twice `most` rows, because a store whose
/// default graph is the union gives each triple twice.
pub async fn gather<T: Gather>(
    call: &Call,
    prologue: &str,
    columns: &str,
    pattern: &str,
    most: usize,
) -> Result<T> {
    let (select, most_rows) = (format!("SELECT {columns} {{ {pattern} }}"), most.saturating_mul(2));
    let count = format!(
        "{prologue} SELECT (COUNT(*) AS ?n) {{ {select} LIMIT {} }}",
        most_rows.saturating_add(1)
    );
    let counted = number(call.afresh().select(&count, 1).await?.rows.first(), 0)?;
    if counted > most_rows as u64 {
        return Err(too_large(most));
    }
    call.progress().report(format!("Copying {counted} statements"));
    let mut copy = Copy::<T>::fetch(call, &format!("{prologue} {select}"), counted, false).await?;
    if copy.rows < counted {
        copy = Copy::fetch(
            call,
            &format!("{prologue} {select} ORDER BY {}", columns.trim_start_matches("DISTINCT")),
            counted,
            true,
        )
        .await?;
        if T::KEEPS_BLANK_NODES && copy.has_blank_nodes && !call.dataset()?.dialect().stable_labels
        {
            return Err(Code::Unsupported.error(
                "the store gives its data only in pages, and relabels blank nodes in each",
                "Raise the store's limit on results, or set the dataset's `kind`.",
            ));
        }
    }
    if copy.rows == counted { Ok(copy.gathered) } else { Err(changed()) }
}

fn changed() -> Error {
    let error = Code::StoreError.error(
        "the store's answer does not match its own count of triples",
        "If the data was being changed, try again.",
    );
    error.with_retryable(true)
}

#[derive(Default)]
struct Copy<T> {
    gathered: T,
    rows: u64,
    expected: u64,
    has_blank_nodes: bool,
}

impl<T: Gather> Copy<T> {
    /// One reply or, with `paged`, as many as it takes.
    async fn fetch(call: &Call, query: &str, expected: u64, paged: bool) -> Result<Self> {
        if expected == 0 {
            return Ok(Self::default());
        }
        let query = call.own(query).await?;
        let copy = Arc::new(Mutex::new(Self { expected, ..Self::default() }));
        loop {
            let offset = copy.lock().rows;
            let slice = if paged {
                Slice { offset, limit: Some(expected - offset + 1), break_ties: false }
            } else {
                Slice::default()
            };
            let ending = call.stream(query.clone(), slice, copy.clone()).await?;
            let mut copy = copy.lock();
            if !paged
                || copy.rows == offset
                || (copy.rows == expected && ending == Ending::Complete)
            {
                return Ok(std::mem::take(&mut copy));
            }
        }
    }
}

impl<T: Gather> Sink for Copy<T> {
    fn accept(&mut self, item: Item) -> Result<ControlFlow<()>> {
        let Item::Row(row) = item else { return Ok(Continue(())) };
        self.rows += 1;
        if self.rows > self.expected {
            return Err(changed());
        }
        self.has_blank_nodes |= row.iter().flatten().any(Term::is_blank_node);
        self.gathered.add(row).map(Continue)
    }
}
