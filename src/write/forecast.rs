//! Finds out what a remote store will change, since it does not say so afterwards.

use std::time::Duration;

use super::ceiling::{Ceiling, may_remove};
use super::nondeterminism::{involves_chance, is_volatile, may_differ, reads_clock};
use super::preview::Preview;
use super::trial::{Removals, Trial};
use super::undo::{Imprint, obstacle};
use crate::cpu;
use crate::dataset::Reader;
use crate::error::{Code, Error, Result};
use crate::store::{Change, KeptPatch};

/// How long a write waits to learn its patch, if only the derived indexes would use that.
const PATCH_PATIENCE: Duration = Duration::from_secs(1);

/// A change, with its trial once that has been needed.
pub struct Forecast<'a> {
    /// The call's reply does not speak of its reads.
    reader: Reader,
    change: &'a Change,
    trial: Option<Trial>,
}

/// What a history is told of a change.
#[derive(Default)]
pub struct Expectation {
    /// `None` if the change cannot be foreseen.
    pub imprint: Option<Imprint>,
    /// Whether the imprint has fingerprints, against which the store can be checked.
    pub is_checkable: bool,
    /// Why the change cannot be reverted.
    pub obstacle: Option<String>,
}

impl<'a> Forecast<'a> {
    pub fn new(reader: &Reader, change: &'a Change, trial: Option<Trial>) -> Self {
        Self { reader: reader.quietly(), change, trial }
    }

    pub async fn trial(&mut self, removals: Removals) -> Result<&mut Trial> {
        let mut trial = match self.trial.take() {
            Some(trial) => trial,
            None => Trial::new(&self.reader, self.change).await?,
        };
        if removals == Removals::Listed {
            trial.list_removals();
        }
        Ok(self.trial.insert(trial))
    }

    pub async fn preview(&mut self) -> Result<Preview> {
        Preview::of(self.trial(Removals::Counted).await?).await
    }

    pub async fn check_ceiling(&mut self, ceiling: Ceiling) -> Result<()> {
        if !may_remove(self.change) {
            return Ok(());
        }
        if involves_chance(self.change, self.reader.dialect()).await? {
            return Err(Ceiling::cannot_count());
        }
        match self.preview().await {
            Ok(preview) => ceiling.check(preview.removed_count()),
            Err(error) if is_unforeseeable(&error) => {
                Err(error.context("counting what it removes, for `max_removed`"))
            }
            Err(error) => Err(error),
        }
    }

    pub async fn expectation(&mut self) -> Result<Expectation> {
        let dialect = self.reader.dialect().clone();
        if reads_clock(self.change) || may_differ(self.change, &dialect).await? {
            let reason = "it depends on the time, leaves a choice to chance or to the store, or \
                          has the store fetch a document";
            return Ok(Expectation { obstacle: Some(reason.into()), ..Expectation::default() });
        }
        let trial = match self.trial(Removals::Listed).await {
            Ok(trial) => trial,
            Err(error) => return Expectation::hindered_by(error),
        };
        match trial.run_and(Imprint::of_transition).await {
            Ok(imprint) => {
                cpu::run(move || {
                    let obstacle = obstacle(&imprint, &dialect);
                    Ok(Expectation { imprint: Some(imprint), is_checkable: true, obstacle })
                })
                .await
            }
            // The change itself may be small enough to fetch, though the data around it is not.
            Err(error) => {
                let hindered = Expectation::hindered_by(error)?;
                let transition = trial.run().await.ok();
                let imprint = transition.map(|own| Imprint::without_fingerprints(&own.delta));
                Ok(Expectation { imprint, ..hindered })
            }
        }
    }

    /// Exactly what the store will change. `None` if that is not known, or not soon.
    pub async fn patch(&mut self, expectation: Option<&Expectation>) -> Option<KeptPatch> {
        let dialect = self.reader.dialect();
        let is_uncertain = dialect.may_reason
            || is_volatile(self.change)
            || may_differ(self.change, dialect).await.ok()?;
        if is_uncertain {
            return None;
        }
        let delta = match expectation {
            Some(expectation) => expectation.imprint.as_ref()?.to_delta(),
            None => {
                let run = async { self.trial(Removals::Listed).await?.run().await };
                tokio::time::timeout(PATCH_PATIENCE, run).await.ok()?.ok()?.delta
            }
        };
        cpu::run(move || Ok(KeptPatch::of(&delta))).await.ok()?
    }
}

impl Expectation {
    /// The expectation of a change that cannot be foreseen. Any other error is passed on.
    fn hindered_by(error: Error) -> Result<Self> {
        if !is_unforeseeable(&error) {
            return Err(error);
        }
        Ok(Self { obstacle: Some(error.message.clone()), ..Self::default() })
    }
}

fn is_unforeseeable(error: &Error) -> bool {
    error.is_past_limit() || error.code == Code::Unsupported
}
