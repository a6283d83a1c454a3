//! Judges an answer without a request to any store, and keeps the verdict with its page.

use std::sync::Arc;
use std::time::Duration;

use super::case::Case;
use super::cause::Cause;
use super::doctor::Doctor;
use super::holdings::{Holdings, lexicons};
use super::lexicon::Lexicon;
use super::reading::Reading;
use super::{lacking, subclasses, ties};
use crate::dataset::Derived;
use crate::error::Result;
use crate::inference::Level;

/// How long data in this process may be probed.
const TIME: Duration = Duration::from_secs(1);

struct Verdict {
    basis: Basis,
    causes: Vec<Cause>,
}

/// What a verdict depends on, beside its page.
#[derive(PartialEq)]
struct Basis {
    /// A page outlives the writes that cannot change it, and those may still add a term.
    generation: u64,
    knows_terms: bool,
    inference_level: Level,
}

pub async fn review(case: Case<'_>) -> Vec<Cause> {
    let lexicons = lexicons(case);
    let basis = case.reader.dataset.settled_generation().map(|generation| Basis {
        generation,
        knows_terms: lexicons.is_some(),
        inference_level: case.inference_level,
    });
    if let Some(verdict) = case.page.memo.get::<Verdict>()
        && Some(&verdict.basis) == basis.as_ref()
    {
        return verdict.causes.clone();
    }
    let causes = Box::pin(examine(case, lexicons)).await;
    if let Some(basis) = basis {
        case.page.memo.set(Verdict { basis, causes: causes.clone() });
    }
    causes
}

async fn examine(case: Case<'_>, lexicons: Option<Vec<Derived<Lexicon>>>) -> Vec<Cause> {
    let mut causes = Vec::new();
    if case.offset == 0 && (lexicons.is_some() || case.is_empty()) {
        causes = examine_patterns(case, lexicons).await.unwrap_or_default();
    }
    causes.extend(ties::at_edge(case));
    if ties::may_have_hidden_tie(case) {
        let doctor = Doctor::new(case.reader, None, TIME);
        causes.extend(doctor.in_time(ties::by_hidden_keys(case, &doctor.reader)).await.flatten());
    }
    causes
}

async fn examine_patterns(
    case: Case<'_>,
    lexicons: Option<Vec<Derived<Lexicon>>>,
) -> Result<Vec<Cause>> {
    let reading = Reading::of(case.query).await?;
    let mut causes = if case.is_empty() { reading.aliases_in_having.clone() } else { Vec::new() };
    let Some(lexicons) = lexicons else { return Ok(causes) };
    let dialect = case.reader.dialect();
    let classes =
        || reading.all_branches().flat_map(|own| subclasses::class_patterns(own, dialect));
    if reading.blocks.is_empty() && classes().next().is_none() {
        return Ok(causes);
    }
    let holdings = Arc::new(Holdings::of(case, lexicons).await?);
    causes.extend(lacking::unknown_terms(case, &reading, &holdings).await?);

    // A true ASK is true with more instances too.
    if case.inference_level != Level::None || case.page.boolean {
        return Ok(causes);
    }
    if !case.is_local() {
        if let [lexicon] = holdings.lexicons.as_slice() {
            causes.extend(subclasses::by_lexicon(lexicon, &reading, dialect));
        }
    } else if classes().any(|(_, class)| holdings.has_subclass(class, dialect)) {
        let doctor = Doctor::new(case.reader, reading.from.clone(), TIME);
        doctor.in_time(subclasses::by_probes(&doctor, &reading, Some(&holdings))).await;
        causes.extend(doctor.into_causes());
    }
    Ok(causes)
}
