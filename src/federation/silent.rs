//! SERVICE SILENT, which has one empty solution if its source fails.

use std::sync::Arc;

use futures_util::StreamExt;

use crate::context::Context;
use crate::engine::{Chunk, Demand, Pace, Profile, Supplier, Supply};
use crate::error::Code;

pub struct Silent {
    block: Arc<dyn Supplier>,
    context: Context,
    profile: Profile,
}

impl Silent {
    pub fn new(block: Arc<dyn Supplier>, context: Context) -> Self {
        let mut profile = block.profile().clone();
        for column in &mut profile.columns {
            column.is_certain = false;
        }
        Self { block, context, profile }
    }
}

impl Supplier for Silent {
    fn profile(&self) -> &Profile {
        &self.profile
    }

    fn describe(&self) -> String {
        format!("unless that fails, {}", self.block.describe())
    }

    /// The block is read at full pace, so that it fails before it gives any row. Only one that
    /// takes more requests than are sent at once can fail later, and the warning covers that.
    fn supply(self: Arc<Self>, demand: Demand) -> Supply {
        let Supply { is_lasting, chunks } =
            self.block.clone().supply(Demand { pace: Pace::All, ..demand });
        let chunks = chunks.map(move |chunk| match chunk {
            Err(error)
                if matches!(
                    error.code,
                    Code::StoreError | Code::Unreachable | Code::Timeout | Code::Busy
                ) =>
            {
                self.context.note_read(false);
                self.context.warn(format!(
                    "A SERVICE SILENT was skipped, so the answer may be partial: {error}."
                ));
                Ok(Chunk { rows: vec![vec![None; self.profile.columns.len()]], ends_rank: false })
            }
            chunk => chunk,
        });
        Supply { is_lasting, chunks: chunks.boxed() }
    }
}
