//! What a dry run shows.

use oxrdf::Quad;

use super::trial::Trial;
use crate::dataset::copy::{Transition, first_rows, row_as_quad};
use crate::error::Result;
use crate::graph::{Delta, Quads};

/// The statements that are listed, at least, of graphs that are only counted.
const SAMPLE_SIZE: usize = 10;

/// What a change would do.
pub struct Preview {
    /// The change. It may list only a sample of what is removed by emptying a remote graph.
    pub delta: Delta,
    /// The further statements that it removes by emptying graphs of a remote store.
    unlisted_removals: usize,
}

impl Preview {
    pub(super) async fn of(trial: &mut Trial) -> Result<Self> {
        let Transition { before, delta, .. } = trial.run().await?;
        let queries = trial.unfetched.queries(&mut trial.part).await?;
        let reader = trial.part.reader();
        let mut stored = 0;
        for query in &queries {
            stored += reader.count(query).await? as usize;
        }
        let unlisted_removals = stored.saturating_sub(trial.unfetched.count_in(&before.quads));
        let mut preview = Self { delta, unlisted_removals };
        for query in &queries {
            if preview.unlisted_removals == 0 || preview.delta.removed.len() >= SAMPLE_SIZE {
                break;
            }
            for row in first_rows(reader, query, SAMPLE_SIZE).await? {
                preview.list_removal(row_as_quad(&row)?, &before.quads);
            }
        }
        preview.delta.removed.sort_unstable();
        Ok(preview)
    }

    pub fn removed_count(&self) -> usize {
        self.delta.removed.len() + self.unlisted_removals
    }

    /// Lists a quad of an emptied graph. One that was `fetched` has been accounted for.
    fn list_removal(&mut self, quad: Quad, fetched: &Quads) {
        let ids = self.delta.quads.intern_quad(quad);
        if self.unlisted_removals > 0 && !fetched.contains(ids) {
            self.delta.removed.push(ids);
            self.unlisted_removals -= 1;
        }
    }
}
