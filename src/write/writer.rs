//! The commit path.

use std::sync::Arc;
use std::time::Duration;

use super::adapt::adapt;
use super::ceiling::Ceiling;
use super::operations::operations;
use super::options::{Mode, Options, Outcome};
use super::preflight::{Decision, Preflight};
use super::recording::{Recording, ending_of};
use super::trial::Trial;
use super::undo::{Force, Imprint, Undo, to_change};
use crate::context::{ChangeNote, Context};
use crate::cpu;
use crate::dataset::{Allowlist, CachePolicy, Datasets, Reader, Turn, WriteAccess};
use crate::error::{Code, Error, Remedy, Result};
use crate::federation;
use crate::history::{Ending, Entry};
use crate::store::{Change, Content, Review, Written};

// These are the deadlines of writes, unless the dataset's `timeout_s` is longer.
const UPDATE_TIMEOUT: Duration = Duration::from_secs(60);
const GRAPH_TIMEOUT: Duration = Duration::from_secs(120);
const LOAD_TIMEOUT: Duration = Duration::from_secs(300);

/// Gives out writers, and nothing else of the datasets that it holds.
pub struct Gate(Arc<Datasets>);

/// One dataset as one call writes it. There is none before the caller's right has been checked.
pub struct Writer {
    reader: Reader,
    access: WriteAccess,
}

/// A change that its store can be sent, and that has its turn.
struct Pending {
    change: Change,
    /// `None` until the change has been tried.
    trial: Option<Trial>,
    turn: Turn,
    /// The change that it takes back.
    reverts: Option<String>,
}

impl Gate {
    pub fn new(datasets: Arc<Datasets>) -> Self {
        Self(datasets)
    }

    /// A writer of the dataset with this name, if the caller has the right.
    pub fn writer(&self, name: Option<&str>, context: Context) -> Result<Writer> {
        let access = self.0.write_access(name, &context.caller)?;
        let allowlist = Allowlist::new(self.0.clone(), context.caller.clone());
        let dataset = access.dataset().clone();
        let reader = Reader::new(dataset, allowlist, context, CachePolicy::Use, federation::unite);
        Ok(Writer { reader, access })
    }
}

impl Writer {
    pub fn reader(&self) -> &Reader {
        &self.reader
    }

    /// Refuses early what [`Self::apply`] would refuse.
    pub fn fail_if_read_only(&self) -> Result<()> {
        self.access.fail_if_read_only()
    }

    /// Puts a caller's update through the guard.
    pub async fn check_update(&self, text: &str) -> Result<Change> {
        let update = self.reader.dataset.guard.check_update(text).await?;
        for iri in update.loads() {
            self.reader.allowlist.fetcher().allow(iri.as_str())?;
        }
        self.reader.context.warn_of_added_prefixes(&update.added_prefixes);
        Ok(Change::Update(update))
    }

    pub async fn apply(&self, mut change: Change, options: Options) -> Result<Outcome> {
        let context = &self.reader.context;
        context.note_operations(operations(&change));
        context.deadline.extend(timeout(&change));
        self.fail_if_read_only()?;
        self.fetch_content(&mut change).await?;
        let turn = self.turn(options.mode).await?;
        let change = adapt(&self.reader, change).await?;
        self.commit(Pending { change, trial: None, turn, reverts: None }, options).await
    }

    /// Takes back a change that the dataset's history has.
    pub async fn revert(&self, id: &str, force: Force, options: Options) -> Result<Outcome> {
        let reader = &self.reader;
        reader.context.deadline.extend(GRAPH_TIMEOUT);
        let history = reader.dataset.history()?.clone();
        let reverts = Some(id.to_owned());
        let id = id.to_owned();
        let undo = cpu::run(move || {
            let (entry, statements) = history.change(&id)?;
            match entry.why_not_revertible() {
                Some(reason) => Err(not_revertible(reason)),
                None => cpu::metered(|| Undo::parse(&statements)),
            }
        });
        let replay = undo.await?.into_replay(force);

        let turn = self.turn(options.mode).await?;
        let worker = reader.context.caller.lanes().worker([reader.dataset.name.as_str()]).await?;
        let mut trial = Trial::of_replay(&reader.quietly(), replay).await?;
        let change = trial.run_and(to_change).await?;
        drop(worker);
        reader.context.note_operations(operations(&change));
        self.commit(Pending { change, trial: Some(trial), turn, reverts }, options).await
    }

    /// Fetches a document that the change names by URL, if its triples must be examined before the
    /// write. The store is then sent those triples, since a second fetch could give others.
    async fn fetch_content(&self, change: &mut Change) -> Result<()> {
        let reader = &self.reader;
        let settings = reader.settings();
        let Change::Fill { content, replace, .. } = change else { return Ok(()) };
        let is_needed = settings.validate_writes || (*replace && settings.max_removed.is_some());
        if !is_needed && settings.history.is_none() {
            return Ok(());
        }
        match content.fetch(reader.allowlist.fetcher(), &reader.context.progress).await {
            Ok(triples) => *content = Content::Triples(triples),
            // A remote store can still fetch it, and the history then says that it cannot revert.
            Err(error)
                if error.is_past_limit() && !is_needed && !reader.dialect().is_in_process => {}
            Err(error) => return Err(error),
        }
        Ok(())
    }

    async fn turn(&self, mode: Mode) -> Result<Turn> {
        match mode {
            Mode::Commit => self.access.turn().await,
            Mode::DryRun => self.fail_if_read_only().map(|()| Turn::default()),
        }
    }

    async fn commit(&self, pending: Pending, options: Options) -> Result<Outcome> {
        let Pending { change, trial, mut turn, reverts } = pending;
        let reader = &self.reader;
        let ceiling = Ceiling::of(reader.settings(), options.expect_removed);
        let preflight = Preflight {
            reader,
            change: &change,
            mode: options.mode,
            ceiling,
            wants_patch: !reader.dialect().is_in_process && self.access.has_indexes(),
        };
        let expectation = match preflight.run(trial, &mut turn).await? {
            Decision::Stop(outcome) => return Ok(outcome),
            Decision::Send(expectation) => expectation,
        };

        let mut recording = None;
        if let Ok(history) = reader.dataset.history() {
            let entry = Entry { reverts, ..Entry::new(&reader.context.caller.name, &options.tool) };
            recording = Some(Arc::new(Recording::new(history.clone(), entry)));
        }
        let review = review(ceiling, recording.clone());
        let admitted = self.access.admit(reader, change, review, &turn).await?;
        // A remote store calls no review, so its change enters the history here.
        if let Some(recording) = recording.clone()
            && let Some(expectation) = expectation.clone()
        {
            let obstacle = expectation.obstacle.clone();
            cpu::run(move || recording.begin(expectation.imprint.as_ref(), obstacle)).await?;
        }
        let sent = self.access.send(reader, admitted, &turn).await;

        let ending = ending_of(reader, &sent, expectation).await;
        if sent.is_ok() && ending != Ending::Made {
            self.access.outdate_everything().await;
        }
        let entry = match recording {
            Some(recording) => recording.end(ending).await,
            None => None,
        };
        report(&reader.context, sent, entry)
    }
}

/// Tells the audit log and the caller what became of a write that was sent. `entry` is the change
/// as its history lists it.
fn report(context: &Context, mut sent: Result<Written>, entry: Option<Entry>) -> Result<Outcome> {
    if let (Ok(written), Some(entry)) = (&mut sent, &entry) {
        written.counts = entry.counts();
        if let Some(reason) = entry.why_not_revertible() {
            context.warn(format!("The write was made, and cannot be reverted: {reason}."));
        }
    }
    let change_id = entry.map(|entry| entry.id);
    let counts = sent.as_ref().ok().and_then(|written| written.counts);
    context.note_change(ChangeNote {
        change_id: change_id.clone(),
        added: counts.map(|counts| counts.added),
        removed: counts.map(|counts| counts.removed),
    });
    match (sent, change_id) {
        (Ok(written), change_id) => Ok(Outcome::Written { written, change_id }),
        (Err(error), Some(id)) => Err(error.with("change_id", id)),
        (Err(error), None) => Err(error),
    }
}

/// What an embedded store calls with the exact change, just before it makes that.
fn review(ceiling: Option<Ceiling>, recording: Option<Arc<Recording>>) -> Review {
    Arc::new(move |delta| {
        if let Some(ceiling) = ceiling {
            ceiling.check(delta.removed.len())?;
        }
        match &recording {
            Some(recording) => recording.begin(Some(&Imprint::of_delta(delta)), None),
            None => Ok(()),
        }
    })
}

fn not_revertible(reason: &str) -> Error {
    let message = format!("the change cannot be reverted: {reason}");
    let hint = "Read the data, and write an update that corrects it.";
    Code::Unsupported.error(message, hint).with_remedy(Remedy::ListChanges)
}

fn timeout(change: &Change) -> Duration {
    if change.loads() {
        return LOAD_TIMEOUT;
    }
    match change {
        Change::Update(_) => UPDATE_TIMEOUT,
        Change::Fill { .. } | Change::Delete(_) | Change::Patch { .. } => GRAPH_TIMEOUT,
    }
}
