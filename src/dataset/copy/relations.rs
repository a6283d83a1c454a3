//! Copies the statements that match a pattern, and no others.

use super::download::{matching, mirrored};
use super::gather::{Gather, too_large};
use super::table::MAX_UNCAPPED_ROWS;
use crate::cpu::{self, Pool, Reserved};
use crate::dataset::reader::Reader;
use crate::error::Result;
use crate::graph::{Builder, Quads};
use crate::rdf::Row;
use crate::sparql::{Sparql, sparql};

/// The statements that `pattern` binds to `?s ?p ?o` and perhaps `?g`, as they are now. Fails with
/// `too_large` past `max_triples`, and past a few on a store that forbids scans.
pub async fn relations(
    reader: &Reader,
    pattern: &Sparql,
    max_triples: usize,
) -> Result<Reserved<Quads>> {
    let dialect = reader.dialect();
    // A default graph that was made the union would give each statement a second time.
    let reader = reader.on_stored_default_graph();
    let query = sparql!("SELECT ?s ?p ?o ?g { $pattern }", pattern);
    let first = reader.rows::<Row>(&query, MAX_UNCAPPED_ROWS).await?;
    let mut has_all = !first.has_more && !first.truncated;
    if has_all && dialect.may_cut_silently && !dialect.forbids_scans {
        has_all = reader.count(&query).await? == first.items.len() as u64;
    }
    let part = if has_all {
        cpu::run(move || of_rows(first.items)).await?
    } else if dialect.forbids_scans {
        return Err(too_large(MAX_UNCAPPED_ROWS));
    } else {
        matching(&reader, pattern, max_triples).await?
    };
    if part.value.len() <= max_triples {
        return Ok(part);
    }
    cpu::run(move || {
        let shown_twice = mirrored(&part.value).map_or(0, |quads| quads.len());
        if part.value.len() - shown_twice > max_triples {
            return Err(too_large(max_triples));
        }
        Ok(part)
    })
    .await
}

fn of_rows(rows: Vec<Row>) -> Result<Reserved<Quads>> {
    let mut builder = Builder::default();
    for row in rows {
        builder.add(row)?;
    }
    let quads = builder.finish();
    let mut reservation = Pool::shared().open();
    reservation.resize(quads.bytes())?;
    Ok(Reserved { value: quads, reservation })
}
