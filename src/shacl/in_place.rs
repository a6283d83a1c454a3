//! Validates all of some data that is in this process, with only an id for each focus node.

use super::data::Data;
use super::engine;
use super::focus::visit_nodes;
use super::shape::Check;
use super::validator::{Judged, Validator, progress_text};
use crate::cpu;
use crate::dataset::copy::Needs;
use crate::error::Result;
use crate::graph::{Id, Quads};
use crate::progress::Progress;
use crate::store::Snapshot;

/// Validates every focus node, and keeps `max_listed` of the findings. Blocks.
pub fn judge_all(
    validator: &Validator,
    snapshot: Snapshot,
    max_listed: usize,
    progress: &Progress,
) -> Result<Judged> {
    // A target may name a node that the data lacks, which gets its id in this clone.
    let mut terms = snapshot.quads.clone();
    let data = validator.data(snapshot, &Needs::default());
    let by_shape = cpu::metered(|| focus_ids(validator, &data, &mut terms))?;
    let checked = by_shape.iter().map(Vec::len).sum();
    let checks = by_shape.iter().enumerate().flat_map(|(number, ids)| {
        Check::each(number, ids.iter().map(|id| terms.term(*id).into_owned()))
    });
    let report = |done| progress.report(progress_text(done, checked));
    let findings = engine::run(&validator.shapes, &data, checks, max_listed, &report)?;
    Ok(Judged { findings, checked })
}

fn focus_ids(validator: &Validator, data: &Data, terms: &mut Quads) -> Result<Vec<Vec<Id>>> {
    let mut by_shape = Vec::new();
    for shape in &validator.shapes.all {
        let mut ids = Vec::new();
        visit_nodes(&shape.targets, data, |node| ids.push(terms.intern(node)))?;
        ids.sort_unstable();
        ids.dedup();
        by_shape.push(ids);
    }
    Ok(by_shape)
}
