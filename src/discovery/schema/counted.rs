//! The exact schema, as a derived index.

use std::sync::Arc;

use super::count;
use super::model::Schema;
use super::recount::Counting;
use super::tally::Tally;
use crate::cpu;
use crate::dataset::copy::{Needs, Transition, part_to_catch_up};
use crate::dataset::{Derived, Index, Reader, Update};
use crate::error::{Code, Result};
use crate::graph::Patch;

/// With more ranges than this to look up after a write, counting anew costs less.
const MAX_LOST_ENDS: usize = 20;

/// A dataset's counts. `None` if the store could not count. That outcome is kept too, since asking
/// again at once would only burden the store.
pub struct Counted(Option<Counts>);

struct Counts {
    tally: Tally,
    schema: Arc<Schema>,
}

impl Counted {
    pub fn schema(&self) -> Option<&Arc<Schema>> {
        Some(&self.0.as_ref()?.schema)
    }

    async fn count(reader: &Reader) -> Result<Self> {
        let counting = Counting::new(reader);
        let tally = match reader.snapshot().await? {
            Some(data) => cpu::run(move || Ok(cpu::metered(|| counting.all(&data)))).await?,
            None => count::by_store(reader).await?,
        };
        Self::of(tally, reader).await
    }

    async fn of(tally: Tally, reader: &Reader) -> Result<Self> {
        let (mut schema, tally) = cpu::run(move || Ok((tally.schema(), tally))).await?;
        let default_graphs = &reader.dialect().default_graphs;
        schema.graphs.extend(default_graphs.iter().map(|graph| graph.as_str().to_owned()));
        Ok(Self(Some(Counts { tally, schema: Arc::new(schema.finish(reader).await?) })))
    }
}

impl Index for Counted {
    const NAME: &'static str = "schema";

    async fn build(reader: &Reader) -> Result<Self> {
        match Self::count(reader).await {
            // Other calls may have held the memory, which says nothing about the store.
            Err(error) if error.code == Code::TooLarge && error.retryable => Err(error),
            Err(error)
                if matches!(error.code, Code::Timeout | Code::TooLarge | Code::StoreError) =>
            {
                Ok(Self(None))
            }
            outcome => outcome,
        }
    }

    async fn after(old: Derived<Self>, patch: Arc<Patch>, reader: &Reader) -> Result<Update<Self>> {
        let old = match &old.0 {
            Some(counts) if !counts.tally.is_cut => counts.tally.clone(),
            _ => return Ok(Update::Rebuild),
        };
        let lost_before = old.lost_ends();
        let counting = Counting::new(reader);
        let recount = move |data, needs: &Needs| {
            let mut tally = old.clone();
            counting.change(&mut tally, &Transition::ending_in(data, &patch, needs)?, needs);
            Ok(tally)
        };
        let mut tally = part_to_catch_up(reader).await?.compute(recount).await?;
        if !tally.tidy() {
            return Ok(Update::Rebuild);
        }
        // A store may have given no well-formed value for an end, and is not asked for it again.
        let mut lost = tally.lost_ends();
        lost.retain(|end| !lost_before.contains(end));
        if lost.len() > MAX_LOST_ENDS {
            return Ok(Update::Rebuild);
        }
        count::restore_ranges(reader, &mut tally, &lost).await?;
        Self::of(tally, reader).await.map(Update::New)
    }

    fn bytes(&self) -> usize {
        self.0.as_ref().map_or(0, |counts| counts.tally.bytes() + counts.schema.bytes())
    }
}
