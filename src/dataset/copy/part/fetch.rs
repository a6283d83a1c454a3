//! Has a store answer batches of requests.

use futures_util::future::try_join_all;
use oxrdf::{GraphName, Quad, Term};

use super::request::{Batch, Graphs};
use crate::dataset::copy::gather::{Selection, too_large};
use crate::dataset::copy::table::all_rows;
use crate::dataset::reader::Reader;
use crate::error::{Code, Error, Result};
use crate::rdf::{Row, row_as_triple};
use crate::sparql::sparql;

const CONCURRENT_QUERIES: usize = 2;

pub struct BatchFetcher<'a> {
    pub reader: &'a Reader,
    pub graphs: Graphs<'a>,
    pub max_triples: usize,
}

impl BatchFetcher<'_> {
    /// All the quads that the requests ask for. Fails with `too_large` if they are far more than
    /// `max_triples`.
    pub async fn fetch_all(&self, batches: &[Batch]) -> Result<Vec<Quad>> {
        let mut quads = Vec::new();
        for batches in batches.chunks(CONCURRENT_QUERIES) {
            let replies = try_join_all(batches.iter().map(|batch| self.fetch(batch))).await?;
            quads.extend(replies.into_iter().flatten());
            // A store whose default graph is the union gives each triple twice.
            if quads.len() / 2 > self.max_triples {
                return Err(too_large(self.max_triples));
            }
        }
        Ok(quads)
    }

    async fn fetch(&self, batch: &Batch) -> Result<Vec<Quad>> {
        let pattern = batch.pattern(&self.graphs);
        let selection =
            Selection { columns: sparql!("?s ?p ?o ?g"), distinct: false, pattern: &pattern };
        let forbids_scans = self.graphs.dialect.forbids_scans;
        match all_rows(self.reader, &selection, self.max_triples).await {
            Ok(Some(rows)) => rows.iter().map(row_as_quad).collect(),
            Ok(None) if forbids_scans => Err(self.refusal_to_scan()),
            Ok(None) => Err(too_large(self.max_triples)),
            Err(error) if forbids_scans && error.code == Code::Unsupported => {
                Err(self.refusal_to_scan())
            }
            Err(error) => Err(error),
        }
    }

    fn refusal_to_scan(&self) -> Error {
        let advice = "Name the entities, and keep to a few that little else points to.";
        self.reader.refusal_to_scan("fetching the data that this depends on", advice)
    }
}

/// The quad in a row of `?s ?p ?o ?g`.
pub fn row_as_quad(row: &Row) -> Result<Quad> {
    let graph = match row.get(3).cloned().flatten() {
        Some(Term::NamedNode(iri)) => iri.into(),
        Some(Term::BlankNode(node)) => node.into(),
        _ => GraphName::DefaultGraph,
    };
    Ok(row_as_triple(row)?.into_owned().in_graph(graph))
}
