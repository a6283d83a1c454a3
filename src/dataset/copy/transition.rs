//! The data before and after a change.

use std::sync::Arc;

use oxrdf::Quad;

use super::part::{Needs, Part};
use crate::dataset::reader::Reader;
use crate::error::{Code, Error, Result};
use crate::graph::{Delta, Patch};
use crate::rdf::blank_nodes;
use crate::store::Snapshot;

/// The most that is fetched from a remote store for an index to catch up.
const MAX_CATCH_UP_TRIPLES: usize = 50_000;

/// Makes a change to a part of the data, and requires all that its outcome depends on. Blocks.
pub type Replay = Arc<dyn Fn(Snapshot, &Needs) -> Result<Transition> + Send + Sync>;

/// Both snapshots use the same ids for the same terms.
pub struct Transition {
    pub before: Snapshot,
    pub after: Snapshot,
    pub delta: Delta,
    /// Quads that it inserts or deletes to no effect, unless a remote store holds them in a
    /// spelling that was not foreseen.
    pub doubtful: Vec<Quad>,
}

impl Transition {
    /// `after` must descend from `before`. Blocks.
    pub fn new(before: Snapshot, after: Snapshot) -> Self {
        let delta = Delta::between(&before.quads, after.quads.clone());
        Self { before, after, delta, doubtful: Vec::new() }
    }

    /// The transition by which a patch has led to the data. Fails if the data does not bear that
    /// out. Blocks.
    pub fn ending_in(mut after: Snapshot, patch: &Patch, needs: &Needs) -> Result<Self> {
        for quad in patch.changed() {
            // The store has labels of its own.
            if needs.is_partial() && !blank_nodes(quad.as_ref().into()).is_empty() {
                return Err(not_borne_out());
            }
            needs.require_quad(quad);
        }
        let mut intern = |quad: &Quad| after.quads.intern_quad(quad.clone());
        let added: Vec<_> = patch.added.iter().map(&mut intern).collect();
        let removed: Vec<_> = patch.removed.iter().map(&mut intern).collect();
        let mut before = after.clone();
        for ids in &added {
            if !before.quads.contains(*ids) {
                return Err(not_borne_out());
            }
            before.quads.remove_ids(*ids);
        }
        for ids in &removed {
            if after.quads.contains(*ids) {
                return Err(not_borne_out());
            }
            before.quads.insert_ids(*ids);
        }
        let delta = Delta { quads: after.quads.clone(), added, removed };
        Ok(Self { before, after, delta, doubtful: Vec::new() })
    }
}

fn not_borne_out() -> Error {
    Code::Conflict.error("the data is not as the change should have left it", "Read it again.")
}

/// The part of a dataset from which an index catches up. It is kept small, since a build is there
/// to fall back on.
pub async fn part_to_catch_up(reader: &Reader) -> Result<Part> {
    Ok(Part::open(reader).await?.branch(MAX_CATCH_UP_TRIPLES))
}
