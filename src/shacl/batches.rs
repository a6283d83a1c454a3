//! Validates a remote store in batches of focus nodes, each with only what its shapes look at.

use std::time::{Duration, Instant};

use super::data::Data;
use super::listing::{Listing, blank_nodes, list};
use super::report::Findings;
use super::shape::Check;
use super::shapes::Shapes;
use super::validator::{Judged, Validator, progress_text};
use crate::dataset::Reader;
use crate::dataset::copy::Part;
use crate::error::{Code, Error, Result};

const MAX_BATCH_CHECKS: usize = 1_000;
/// A batch that needs more is halved.
const MAX_BATCH_TRIPLES: usize = 20_000;

/// Validates every focus node, and keeps `max_listed` of the findings. Each batch has `timeout` at
/// least.
pub async fn judge_all(
    reader: &Reader,
    validator: &Validator,
    max_listed: usize,
    timeout: Duration,
) -> Result<Judged> {
    if reader.dialect().forbids_scans {
        let advice = "Validate entities one by one, with `entityUri`.";
        return Err(reader.refusal_to_scan("validating the whole dataset", advice));
    }
    let started = Instant::now();
    reader.context.progress.report("Listing the focus nodes");
    // It keeps what a batch had to scan for.
    let mut shared = Part::open(reader).await?;
    let listing = list(reader, validator, shared.branch(usize::MAX)).await;
    let Listing { mut checks, count, with_blank_nodes } =
        listing.map_err(|error| about(error, "listing the targets"))?;

    let mut all = Judged { findings: Findings::new(max_listed), checked: 0 };
    let mut pending = Vec::new();
    let mut size = MAX_BATCH_CHECKS;
    loop {
        for check in checks.by_ref().take(size.saturating_sub(pending.len())) {
            pending.push(check?);
        }
        let batch = pending[..size.min(pending.len())].to_vec();
        let Some(first) = batch.first().map(|check| check.focus.clone()) else { break };
        reader.context.progress.report(progress_text(all.checked, count));
        reader.context.deadline.extend(started.elapsed() + timeout);
        let length = batch.len();
        let mut part = shared.branch(if length > 1 { MAX_BATCH_TRIPLES } else { usize::MAX });
        let choose = move |_: &Shapes, _: &Data| Ok(batch.clone());
        match validator.judge(&mut part, choose, max_listed).await {
            Ok(judged) => all.append(judged),
            Err(error) if error.code == Code::TooLarge && length > 1 => {
                size = length / 2;
                continue;
            }
            Err(error) => return Err(about(error, format!("validating {first}"))),
        }
        pending.drain(..length);
        let room = MAX_BATCH_TRIPLES.min(reader.limits().max_copy_triples - shared.fetched());
        if part.fetched().saturating_sub(shared.fetched()) < room / 3 {
            size = MAX_BATCH_CHECKS.min(2 * size);
        }
        shared.learn_from(part).await?;
    }

    // No query can name a blank node, so those of one shape cannot be divided.
    for number in with_blank_nodes {
        let choose = move |shapes: &Shapes, data: &Data| {
            Ok(Check::each(number, blank_nodes(&shapes.all[number].targets, data)?).collect())
        };
        let mut part = shared.branch(usize::MAX);
        let judged = validator.judge(&mut part, choose, max_listed).await;
        all.append(judged.map_err(|error| about(error, "validating the blank focus nodes"))?);
    }
    Ok(all)
}

/// Says which part of the work was too large.
fn about(error: Error, work: impl std::fmt::Display) -> Error {
    if error.code == Code::TooLarge { error.context(work) } else { error }
}
