//! Why a query's answer is empty, or how one with rows may mislead.
//!
//! An empty answer is worth probes, and each claim about it rests on one that the store answered.
//! One with rows is judged only by what this process knows. Samples only supply suggestions.

mod aggregates;
mod branches;
mod case;
mod cause;
mod conventions;
mod doctor;
mod elsewhere;
mod empty;
mod holdings;
mod joins;
mod lacking;
mod lexicon;
mod pattern;
mod place;
mod reading;
mod review;
mod single;
mod spelling;
mod subclasses;
mod terms;
mod ties;

pub use case::Case;
pub use cause::{Cause, CauseKind};
pub use lexicon::learn_terms;

const MAX_CAUSES: usize = 5;

/// The causes that are found in time. It never fails.
pub async fn diagnose(case: Case<'_>) -> Vec<Cause> {
    // Diagnosis by probes needs a vocabulary, which is kept only for a dataset that has a name.
    let mut causes = if case.has_found_nothing() && case.joined.is_empty() {
        Box::pin(empty::examine(case)).await
    } else {
        review::review(case).await
    };
    if let Some(pattern) = case.unmatched
        && case.has_found_nothing()
        && !causes.iter().any(|cause| cause.kind == CauseKind::MoreWithSubclasses)
    {
        causes.push(Cause::unmatched(pattern));
    }
    causes.truncate(MAX_CAUSES);
    causes
}
