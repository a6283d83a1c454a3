//! Whether a dataset is small enough to be copied whole, so that one copy serves all queries.

use std::sync::Arc;

use crate::dataset::copy::in_data_graphs;
use crate::dataset::{Derived, Index, Reader, Update, index};
use crate::error::Result;
use crate::graph::Patch;
use crate::sparql::sparql;

const SMALL_TRIPLES: usize = 100_000;

/// The number of a remote store's triples or, if the store is not small, a lower bound.
struct Size(usize);

pub async fn is_small(reader: &Reader) -> Result<bool> {
    if let Some(snapshot) = reader.snapshot().await? {
        return Ok(snapshot.quads.len() <= max_small_triples(reader));
    }
    if reader.dialect().forbids_scans {
        return Ok(false);
    }
    Ok(index::current::<Size>(reader).await?.0 <= max_small_triples(reader))
}

fn max_small_triples(reader: &Reader) -> usize {
    reader.limits().max_copy_triples.min(SMALL_TRIPLES)
}

impl Index for Size {
    const NAME: &'static str = "size";

    async fn build(reader: &Reader) -> Result<Self> {
        let triples = in_data_graphs(&sparql!("?s ?p ?o"), reader);
        let limit = max_small_triples(reader) + 1;
        let some = sparql!("SELECT ?s { $triples } LIMIT $limit", triples, limit);
        Ok(Self(reader.quietly().count(&some).await? as usize))
    }

    async fn after(old: Derived<Self>, patch: Arc<Patch>, reader: &Reader) -> Result<Update<Self>> {
        let size = (old.0 + patch.added.len()).saturating_sub(patch.removed.len());
        let was_cut = old.0 > max_small_triples(reader);
        if was_cut && size <= max_small_triples(reader) {
            return Ok(Update::Rebuild);
        }
        Ok(Update::New(Self(size)))
    }

    fn bytes(&self) -> usize {
        size_of::<Self>()
    }
}
