//! Asks the store why a query has found nothing.

use std::sync::Arc;
use std::time::Duration;

use futures_util::future::join_all;

use super::branches::Branch;
use super::case::Case;
use super::cause::{Cause, CauseKind};
use super::doctor::Doctor;
use super::holdings::Holdings;
use super::lacking::suspects;
use super::pattern::Pattern;
use super::reading::Reading;
use super::{conventions, joins, single, subclasses, terms};
use crate::error::{Remedy, Result};
use crate::inference::Level;
use crate::sparql::Form;

/// How long the probes may take. It is under the two seconds that are promised, with room for the
/// reply.
const TIME: Duration = Duration::from_millis(1800);
/// Probes at a time. More would take other callers' slots.
const AT_ONCE: usize = 3;

/// The causes that are found in time, the most telling first.
pub async fn examine(case: Case<'_>) -> Vec<Cause> {
    let dataset = &case.reader.dataset;
    if dataset.is_empty() {
        let message = format!(
            "The dataset `{}` is empty. Its warnings say which of its files hold no triples.",
            dataset.name
        );
        return vec![
            Cause::new(CauseKind::EmptyDataset, message).with_remedy(Remedy::ListDatasets),
        ];
    }
    let Ok(reading) = Reading::of(case.query).await else { return Vec::new() };
    let doctor = Doctor::new(case.reader, reading.from.clone(), TIME);
    doctor.in_time(probe(&doctor, case, &reading)).await;
    let mut causes = reading.aliases_in_having;
    causes.extend(doctor.into_causes());
    for kind in beside_the_point(case, &causes) {
        causes.retain(|cause| cause.kind != kind);
    }
    causes.sort_by_key(|cause| cause.kind.is_vague());
    causes
}

/// The kinds of cause that would add nothing to the answer or to the other causes.
fn beside_the_point(case: Case<'_>, causes: &[Cause]) -> Vec<CauseKind> {
    let has = |kind| causes.iter().any(|cause| cause.kind == kind);
    let mut kinds = Vec::new();
    // That nothing matches is all that a false ASK says anyway.
    if case.query.form() == Form::Ask {
        kinds.extend([CauseKind::EmptyPattern, CauseKind::Filtered]);
    }
    // Where the patterns match, a count may be 0 without any filter.
    if !case.is_empty() || has(CauseKind::AliasInHaving) {
        kinds.push(CauseKind::Filtered);
    }
    // The patterns are right, but for the subclasses. Only an ontology file may name the class.
    if has(CauseKind::MoreWithSubclasses) {
        kinds.extend([CauseKind::EmptyPattern, CauseKind::Reversed]);
        kinds.extend([CauseKind::UnknownClass, CauseKind::OtherDataset]);
    }
    kinds
}

async fn probe(doctor: &Doctor, case: Case<'_>, reading: &Reading) -> Result<()> {
    let holdings = Arc::new(Holdings::of(case, Vec::new()).await?);
    let patterns = async {
        for branch in &reading.branches {
            examine_branch(doctor, branch).await?;
        }
        examine_blocks(doctor, reading, &holdings).await
    };
    let subclasses = async {
        if case.inference_level == Level::None {
            let holdings = if case.is_local() { Some(&holdings) } else { None };
            let _ = subclasses::by_probes(doctor, reading, holdings).await;
        }
    };
    let required = reading.branches.iter().flat_map(|branch| &branch.patterns);
    let iris: Vec<_> = required.flat_map(Pattern::iris).collect();
    let (outcome, (), ()) = tokio::join!(patterns, subclasses, doctor.look_up_labels(&iris));
    outcome
}

/// Reports the unknown terms in the query's blocks. They matter only if the patterns that must
/// match have no clear fault.
async fn examine_blocks(doctor: &Doctor, reading: &Reading, holdings: &Holdings) -> Result<()> {
    if doctor.has_reported(|kind| !kind.is_vague() && kind != CauseKind::MoreWithSubclasses) {
        return Ok(());
    }
    for suspect in suspects(reading, doctor.reader.dialect()) {
        if !suspect.is_alternative && !holdings.declares(&suspect.iri) {
            terms::unknown(doctor, &suspect.iri, suspect.place).await?;
        }
    }
    Ok(())
}

async fn examine_branch(doctor: &Doctor, branch: &Branch) -> Result<()> {
    if let Ok(true) = conventions::examine(doctor, branch).await {
        return Ok(());
    }
    let mut unmatched = Vec::new();
    for patterns in branch.patterns.chunks(AT_ONCE) {
        let probes = patterns.iter().map(|pattern| doctor.matches(std::slice::from_ref(pattern)));
        for (pattern, outcome) in patterns.iter().zip(join_all(probes).await) {
            match outcome {
                Ok(false) => unmatched.push(pattern),
                Err(error) if branch.patterns.len() == 1 => return Err(error),
                // A store may refuse one probe, such as a path with both ends free.
                Ok(true) | Err(_) => {}
            }
        }
    }
    if unmatched.is_empty() {
        return joins::examine(doctor, branch).await;
    }
    for pattern in unmatched {
        single::examine(doctor, pattern).await?;
    }
    Ok(())
}
