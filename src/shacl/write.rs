//! Finds the violations that a write would add, by checking only what it can affect.

use std::collections::HashMap;
use std::hash::Hash;
use std::sync::Arc;

use oxrdf::Term;

use super::comparison::{Comparison, Judge, Precision, Side};
use super::engine;
use super::report::Finding;
use super::stored::StoredShapes;
use crate::cpu;
use crate::dataset::copy::{Needs, Part, Replay};
use crate::dataset::{Reader, Turn};
use crate::error::{Code, Error, Result};

pub struct Verdict {
    /// Those that the data would have after the write, and does not have now.
    pub violations: Vec<Finding>,
    keeps_shapes: bool,
}

impl Verdict {
    /// Spares the next write the reading of the stored shapes, if this one leaves them as they are.
    pub fn keep_shapes(&self, turn: &mut Turn) {
        if self.keeps_shapes {
            turn.keep::<StoredShapes>();
        }
    }
}

/// Judges a write under the shapes that it leaves and, if it changes them, under the present ones
/// too.
pub async fn judge_write(reader: &Reader, part: &mut Part, replay: &Replay) -> Result<Verdict> {
    let judge = Judge::new(reader, replay.clone()).await?;
    // Most writes leave no violation near them, and then it does not matter what was there before.
    if !part.is_whole() {
        match judge_with(reader, &judge, part, Precision::Suspicious).await {
            Ok(verdict) if verdict.violations.is_empty() => return Ok(verdict),
            // It may come from a node that is no target.
            Err(error) if !may_come_from_a_node(&error) => return Err(error),
            _ => {}
        }
    }
    judge_with(reader, &judge, part, Precision::Exact).await.map_err(|error| {
        if error.code != Code::TooLarge || part.is_whole() {
            return error;
        }
        error.context("validating the write").with_hint(
            "Change less at a time. A write that changes the shapes has all their targets \
             checked, and one that changes a class all its instances. The operator can raise \
             `limits.max_copy_triples`.",
        )
    })
}

fn may_come_from_a_node(error: &Error) -> bool {
    matches!(error.code, Code::TooLarge | Code::Unsupported | Code::InvalidArgument)
}

async fn judge_with(
    reader: &Reader,
    judge: &Judge,
    part: &mut Part,
    precision: Precision,
) -> Result<Verdict> {
    let judge = judge.clone();
    let case = part.compute(move |data, needs| judge.prepare(data, needs, precision)).await?;
    if case.leaves_no_shapes {
        reader.context.warn(
            "The write leaves no shapes, so other writes are refused until there are some again.",
        );
    }
    cpu::run(move || {
        let mut violations = Vec::new();
        for comparison in &case.comparisons {
            violations = added_violations(comparison)?;
            if !violations.is_empty() {
                break;
            }
        }
        Ok(Verdict { violations, keeps_shapes: case.keeps_shapes })
    })
    .await
}

fn added_violations(Comparison { before, after }: &Comparison) -> Result<Vec<Finding>> {
    let mut found = violations(after)?;
    let Some(before) = before else { return Ok(found) };
    if found.is_empty() {
        return Ok(found);
    }
    let same_shapes = Arc::ptr_eq(&before.validator.shapes, &after.validator.shapes);
    let mut known = HashMap::<_, usize>::new();
    for finding in violations(before)? {
        *known.entry(identity(&finding, same_shapes)).or_default() += 1;
    }
    found.retain(|finding| match known.get_mut(&identity(finding, same_shapes)) {
        Some(count) if *count > 0 => {
            *count -= 1;
            false
        }
        _ => true,
    });
    Ok(found)
}

fn violations(Side { validator, snapshot, checks }: &Side) -> Result<Vec<Finding>> {
    let data = validator.data(snapshot.clone(), &Needs::default());
    let checks = checks.iter().cloned();
    let findings = engine::run(&validator.shapes, &data, checks, usize::MAX, &|_| {})?;
    let mut findings = findings.into_report(Vec::new()).findings;
    findings.retain(Finding::is_violation);
    Ok(findings)
}

/// What makes two findings the same. Replacing a graph renames its blank nodes, so those of the
/// data are all alike here, and those of shapes that have changed are told apart by their messages.
fn identity(finding: &Finding, same_shapes: bool) -> impl Hash + Eq + use<> {
    let named = |term: &Term| if term.is_blank_node() { None } else { Some(term.clone()) };
    let source = |term: &Term| if same_shapes { Some(term.clone()) } else { named(term) };
    let place = (named(&finding.focus), finding.path.clone(), finding.value.as_ref().map(named));
    let cause = (
        source(&finding.shape),
        finding.constraint.as_ref().map(source),
        finding.component.clone(),
    );
    let messages = if same_shapes { None } else { Some(finding.messages.clone()) };
    (place, cause, messages)
}
