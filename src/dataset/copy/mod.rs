//! Bounded local copies: of a dataset's graphs, or of the part that a computation needs.

mod batches;
mod download;
mod footprint;
mod gather;
mod lookup;
mod part;
mod relations;
mod table;
mod transition;

use std::sync::Arc;

use crate::cpu;
use crate::dataset::index::Index;
use crate::dataset::index_cache::{Derived, Update};
use crate::dataset::reader::Reader;
use crate::error::Result;
use crate::graph::Patch;
use crate::store::Snapshot;
pub use batches::rows_about;
pub use download::{CopiedChanges, copied_changes, in_data_graphs, matching, tidy};
pub use footprint::{Footprint, Place, Position, Start, Walker};
pub use gather::{Gather, Selection, gather, too_large};
pub use lookup::{Lookup, Step};
pub use part::{MAX_VALUES, Needs, Part, row_as_quad};
pub use relations::relations;
pub use table::{all_rows, first_rows};
pub use transition::{Replay, Transition, part_to_catch_up};

/// All the data, copied once for each cache lifetime.
pub struct DataCopy {
    pub snapshot: Snapshot,
    bytes: usize,
}

impl Index for DataCopy {
    const NAME: &'static str = "copy";

    async fn build(reader: &Reader) -> Result<Self> {
        let mut snapshot = download::download(&reader.bypass_cache()).await?;
        // From here on it is reserved as an index, which can be evicted.
        let bytes = snapshot.reservation.take().map_or(0, |reservation| reservation.bytes());
        Ok(Self { snapshot, bytes })
    }

    async fn after(
        copy: Derived<Self>,
        patch: Arc<Patch>,
        reader: &Reader,
    ) -> Result<Update<Self>> {
        let patch = copied_changes(reader, patch).await?.patch;
        cpu::run(move || {
            let mut snapshot = copy.snapshot.clone();
            patch.apply_to(&mut snapshot.quads);
            Ok(Update::New(Self { bytes: snapshot.quads.bytes(), snapshot }))
        })
        .await
    }

    fn bytes(&self) -> usize {
        self.bytes
    }
}
