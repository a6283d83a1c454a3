//! The part of a dataset that a computation needs.
//!
//! The computation runs on what has been fetched, and says what it looks for. What is missing is
//! fetched, and it runs again, until that brings nothing new. That last run is the one that the
//! whole dataset would give. Data in this process is all there, so one run does.

mod default_graph;
mod fetch;
mod held;
mod needs;
mod reply;
mod request;
mod route;

use std::sync::Arc;

use indexmap::IndexSet;

use super::gather::too_large;
use super::lookup::Lookup;
use crate::cpu::{self, Pool, Reservation};
use crate::dataset::reader::Reader;
use crate::error::{Code, Result};
use crate::graph::Quads;
use crate::store::Snapshot;
use fetch::BatchFetcher;
pub use fetch::row_as_quad;
use held::Held;
use needs::Missing;
pub use needs::Needs;
pub use request::MAX_VALUES;
use request::{Graphs, Request};

/// Each round follows the data one step further. After this many, it is worth trying to fetch
/// whole predicates.
const ROUNDS_BEFORE_WIDENING: usize = 30;
/// It is worth trying, too, in place of this many lookups in one round.
const LOOKUPS_BEFORE_WIDENING: usize = 50_000;
/// A lookup costs about as much as this many triples of a scan.
const TRIPLES_PER_LOOKUP: usize = 10;
const MAX_ROUNDS: usize = 1_000;
/// The most triples that are fetched on a guess, to save a round.
const MAX_GUESSED_TRIPLES: usize = 1_000;
/// So few quads take less time to insert than to hand to a worker.
const FEW_QUADS: usize = 50;

pub struct Part {
    reader: Reader,
    /// `None` unless the data is in this process.
    whole: Option<Snapshot>,
    quads: Quads,
    held: Arc<Held>,
    /// Where a label holds for one reply only: the requests whose replies had blank nodes.
    with_blank_nodes: IndexSet<Request>,
    /// Whether the stored default graph is the union of the named ones. `None` until that matters.
    shows_named_graphs: Option<bool>,
    with_system_graphs: bool,
    max_triples: usize,
    reservation: Reservation,
}

impl Part {
    /// An empty part of a remote store, or all the data in this process as it is now.
    pub async fn open(reader: &Reader) -> Result<Self> {
        Ok(Self {
            // An update's template means the stored default graph, so that is kept apart.
            reader: reader.on_stored_default_graph(),
            whole: reader.snapshot().await?,
            quads: Quads::default(),
            held: Arc::default(),
            with_blank_nodes: IndexSet::new(),
            shows_named_graphs: None,
            with_system_graphs: false,
            max_triples: reader.limits().max_copy_triples,
            reservation: Pool::shared().open(),
        })
    }

    /// The same part, which also fetches from the vendor's own graphs.
    pub fn with_system_graphs(self) -> Self {
        Self { with_system_graphs: true, ..self }
    }

    /// Another part that starts with what this one has, and may add up to `room` triples.
    pub fn branch(&self, room: usize) -> Self {
        Self {
            reader: self.reader.clone(),
            whole: self.whole.clone(),
            quads: self.quads.clone(),
            held: self.held.clone(),
            with_blank_nodes: self.with_blank_nodes.clone(),
            max_triples: self.max_triples.min(self.quads.len().saturating_add(room)),
            reservation: Pool::shared().open(),
            ..*self
        }
    }

    /// Takes over what a branch had to scan for, so that later branches need not scan again.
    pub async fn learn_from(&mut self, branch: Self) -> Result<()> {
        self.shows_named_graphs = branch.shows_named_graphs;
        let scans = branch.held.scans_beyond(&self.held);
        drop(branch);
        if scans.is_empty() {
            return Ok(());
        }
        self.add_requests(scans, self.max_triples).await
    }

    /// Whether it is all the data, because that is in this process.
    pub fn is_whole(&self) -> bool {
        self.whole.is_some()
    }

    /// The reader that sees the store as the part does.
    pub fn reader(&self) -> &Reader {
        &self.reader
    }

    /// The number of quads that have been fetched.
    pub fn fetched(&self) -> usize {
        self.quads.len()
    }

    /// What `work` gives on the whole dataset. It must require each lookup that its result depends
    /// on. Blank nodes may have other labels in each run. Fails with `too_large` if it needs more
    /// than the part may hold.
    pub async fn compute<T: Send + 'static>(
        &mut self,
        work: impl Fn(Snapshot, &Needs) -> Result<T> + Send + Sync + 'static,
    ) -> Result<T> {
        if let Some(whole) = self.whole.clone() {
            return cpu::run(move || cpu::metered(|| work(whole, &Needs::default()))).await;
        }
        let work = Arc::new(work);
        for round in 1..=MAX_ROUNDS {
            let work = work.clone();
            let snapshot = self.snapshot();
            let held = self.held.clone();
            let (outcome, missing) = cpu::run(move || {
                let needs = Needs::beyond(held);
                let outcome = cpu::metered(|| work(snapshot, &needs));
                Ok((outcome, needs.take_missing()))
            })
            .await?;
            if missing.lookups.is_empty() {
                return outcome;
            }
            let fetched = self.fetched();
            // A run that makes up UUIDs looks for new ones each time, so only this can end it.
            if self.supply(missing, round).await? && self.fetched() == fetched {
                return outcome;
            }
        }
        let message = format!("this follows the data for more than {MAX_ROUNDS} steps");
        let hint = "Ask the operator to raise `limits.max_copy_triples`, so that the predicates \
                    can be copied whole.";
        Err(Code::TooLarge.error(message, hint))
    }

    /// Whether the default graph shows the named graphs' triples, or is only a view of those. Until
    /// this is asked, or a reply suggests it, a snapshot takes the default graph to be its own.
    pub async fn has_opaque_default_graph(&mut self) -> Result<bool> {
        if self.is_whole() {
            return Ok(false);
        }
        if self.has_default_graph() && self.shows_named_graphs.is_none() {
            self.shows_named_graphs = Some(default_graph::shows_named_graphs(&self.reader).await?);
        }
        Ok(self.is_known_to_be_opaque())
    }

    fn is_known_to_be_opaque(&self) -> bool {
        !self.has_default_graph() || self.shows_named_graphs == Some(true)
    }

    /// Whether the store has a default graph that may hold triples of its own.
    pub fn has_default_graph(&self) -> bool {
        self.graphs().has_default()
    }

    fn graphs(&self) -> Graphs<'_> {
        Graphs { dialect: self.reader.dialect(), with_system_graphs: self.with_system_graphs }
    }

    fn snapshot(&self) -> Snapshot {
        let dialect = self.reader.dialect();
        let mut quads = self.quads.clone();
        quads.literals = dialect.literals;
        Snapshot {
            merged: dialect.default_graphs.as_slice().into(),
            stored_literals: dialect.literals,
            ..Snapshot::new(quads, self.is_known_to_be_opaque() || dialect.is_made_union)
        }
    }

    /// Fetches what a run lacked, and tells whether that was all of it.
    async fn supply(&mut self, missing: Missing, round: usize) -> Result<bool> {
        let Missing { lookups, certain } = missing;
        let may_widen = round == ROUNDS_BEFORE_WIDENING || certain > LOOKUPS_BEFORE_WIDENING;
        if may_widen && !self.reader.dialect().forbids_scans {
            let widened: IndexSet<_> = lookups[..certain].iter().map(Lookup::widened).collect();
            let mut room = self.max_triples;
            if round != ROUNDS_BEFORE_WIDENING {
                room = room.min(certain * TRIPLES_PER_LOOKUP);
            }
            if self.try_adding(&Vec::from_iter(widened), room).await? {
                return Ok(certain == lookups.len());
            }
        }
        let is_worth_guessing = certain < lookups.len() && lookups.len() <= MAX_VALUES;
        if is_worth_guessing && self.try_adding(&lookups, MAX_GUESSED_TRIPLES).await? {
            return Ok(true);
        }
        self.add(&lookups[..certain], self.max_triples).await?;
        Ok(certain == lookups.len())
    }

    /// Fetches the lookups if they have at most `room` triples, and tells whether they do.
    async fn try_adding(&mut self, lookups: &[Lookup], room: usize) -> Result<bool> {
        match self.add(lookups, room.min(self.max_triples)).await {
            Err(error) if matches!(error.code, Code::TooLarge | Code::Unsupported) => Ok(false),
            outcome => outcome.map(|()| true),
        }
    }

    async fn add(&mut self, lookups: &[Lookup], room: usize) -> Result<()> {
        let dialect = self.reader.dialect();
        let requests = lookups.iter().map(|lookup| self.held.request_for(lookup.clone(), dialect));
        self.add_requests(requests.collect(), room).await
    }

    /// If it fails, the part stays as it was.
    async fn add_requests(&mut self, requests: IndexSet<Request>, room: usize) -> Result<()> {
        let fetcher =
            BatchFetcher { reader: &self.reader, graphs: self.graphs(), max_triples: room };
        let mut reply = reply::ask(&fetcher, requests, &self.with_blank_nodes).await?;
        let may_show_named_graphs =
            self.has_default_graph() && self.shows_named_graphs != Some(false);
        if may_show_named_graphs
            && default_graph::mirrors_named_graphs(&reply.quads)
            && self.has_opaque_default_graph().await?
        {
            default_graph::remove_mirrored(&mut reply.quads);
        }
        let mut quads = self.quads.clone();
        let is_brief = reply.quads.len() <= FEW_QUADS && reply.with_blank_nodes.is_none();
        let (quads, reply) = cpu::run_unless(is_brief, move || {
            reply.insert_into(&mut quads);
            Ok((quads, reply))
        })
        .await?;
        if quads.len() > self.max_triples {
            return Err(too_large(self.max_triples));
        }
        self.reservation.resize(quads.bytes() + self.held.bytes())?;

        self.quads = quads;
        let held = Arc::make_mut(&mut self.held);
        if let Some(requests) = reply.with_blank_nodes {
            self.with_blank_nodes = requests;
            held.forget_blank_nodes();
        }
        for request in reply.requests {
            held.add(request);
        }
        held.add_blank_nodes(&reply.quads, self.reader.dialect());
        Ok(())
    }
}
