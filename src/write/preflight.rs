//! All that is found out about a change before it is sent: by validation, by a dry run, and for
//! `max_removed`, the history and the derived indexes.

use std::sync::Arc;

use super::ceiling::Ceiling;
use super::forecast::{Expectation, Forecast};
use super::nondeterminism::may_differ;
use super::options::{Mode, Outcome};
use super::trial::{Removals, Trial};
use crate::dataset::{Reader, Turn};
use crate::error::{Code, Error, Remedy, Result};
use crate::shacl::{self, Finding};
use crate::store::Change;

pub struct Preflight<'a> {
    pub reader: &'a Reader,
    pub change: &'a Change,
    pub mode: Mode,
    pub ceiling: Option<Ceiling>,
    /// Whether a derived index could catch up with the change, if its patch were foreseen.
    pub wants_patch: bool,
}

pub enum Decision {
    /// The change is not to be sent, and this is the caller's answer.
    Stop(Outcome),
    /// The change may be sent. It has an expectation if the store is remote and has a history.
    Send(Option<Arc<Expectation>>),
}

impl Preflight<'_> {
    /// `trial` is `None` unless the change has been tried already. `turn` is told how the change
    /// affects the derived indexes.
    pub async fn run(self, trial: Option<Trial>, turn: &mut Turn) -> Result<Decision> {
        let reader = self.reader;
        let _worker = if self.needs_trial() {
            Some(reader.context.caller.lanes().worker([reader.dataset.name.as_str()]).await?)
        } else {
            None
        };
        let mut forecast = Forecast::new(reader, self.change, trial);
        if reader.settings().validate_writes {
            let violations = self.validate(&mut forecast, turn).await?;
            if !violations.is_empty() {
                return Ok(Decision::Stop(Outcome::Invalid(violations)));
            }
        }
        if self.mode == Mode::DryRun {
            return Ok(Decision::Stop(self.dry_run(&mut forecast).await?));
        }
        // An embedded store knows the exact change, and has that reviewed as it makes it.
        if reader.dialect().is_in_process {
            return Ok(Decision::Send(None));
        }
        let expectation = self.foresee(&mut forecast, turn).await?;
        Ok(Decision::Send(expectation.map(Arc::new)))
    }

    fn needs_trial(&self) -> bool {
        let settings = self.reader.settings();
        let is_remote = !self.reader.dialect().is_in_process;
        settings.validate_writes
            || self.mode == Mode::DryRun
            || (is_remote && (self.ceiling.is_some() || settings.history.is_some()))
    }

    /// Gives the violations that the change would add.
    async fn validate(&self, forecast: &mut Forecast<'_>, turn: &mut Turn) -> Result<Vec<Finding>> {
        if may_differ(self.change, self.reader.dialect()).await? {
            return Err(cannot_foresee());
        }
        let trial = forecast.trial(Removals::Listed).await?;
        let verdict = shacl::judge_write(self.reader, &mut trial.part, &trial.replay).await?;
        verdict.keep_shapes(turn);
        Ok(verdict.violations)
    }

    async fn dry_run(&self, forecast: &mut Forecast<'_>) -> Result<Outcome> {
        let context = &self.reader.context;
        let preview = forecast.preview().await?;
        if may_differ(self.change, self.reader.dialect()).await? {
            context.warn(
                "The real write may differ: it leaves a choice to chance or to the store, or the \
                 store will fetch the document itself.",
            );
        }
        let removed = preview.removed_count();
        if self.ceiling.is_some_and(|ceiling| ceiling.check(removed).is_err()) {
            context.warn(format!(
                "That is more than the dataset's `max_removed`, so the real write needs \
                 `expect_removed: {removed}`."
            ));
        }
        Ok(Outcome::DryRun(Box::new(preview)))
    }

    /// Finds out what a remote store will change, and gives what its history is to be told. `None`
    /// if it has no history.
    async fn foresee(
        &self,
        forecast: &mut Forecast<'_>,
        turn: &mut Turn,
    ) -> Result<Option<Expectation>> {
        if let Some(ceiling) = self.ceiling {
            forecast.check_ceiling(ceiling).await?;
        }
        let mut expectation = None;
        if self.reader.settings().history.is_some() {
            expectation = Some(forecast.expectation().await?);
        }
        if self.wants_patch
            && let Some(patch) = forecast.patch(expectation.as_ref()).await
        {
            turn.foresee(patch);
        }
        Ok(expectation)
    }
}

fn cannot_foresee() -> Error {
    let message = "its writes are validated, and this one may come out differently when it is made";
    let hint = "Leave out RAND, SAMPLE and choices by UUID, give a LIMIT an ORDER BY, and in place \
                of LOAD upload the document by its `source_url`.";
    Code::Unsupported.error(message, hint).with_remedy(Remedy::Upload)
}
