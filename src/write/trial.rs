//! A change, tried on the part of the data that it depends on.

use std::sync::Arc;

use oxrdf::NamedNode;
use spargebra::GraphUpdateOperation as Operation;
use spargebra::algebra::GraphTarget;
use spargebra::term::GraphName;

use super::cleared::Cleared;
use super::replay::Script;
use super::solutions::with_solutions;
use crate::dataset::Reader;
use crate::dataset::copy::{Lookup, Needs, Part, Replay, Transition};
use crate::error::{Code, Result};
use crate::sparql::{CheckedUpdate, Statement, Target, sparql};
use crate::store::{Change, Dialect, LoadedChange, no_graph};

pub struct Trial {
    pub part: Part,
    pub replay: Replay,
    /// The graphs that the change empties, and of which the part may hold only a little.
    pub unfetched: Cleared,
}

/// What must be known of the graphs that a change empties.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Removals {
    Listed,
    Counted,
}

impl Trial {
    /// Prepares the trial of a change. Fails if what the store will do cannot be foreseen.
    pub async fn new(reader: &Reader, change: &Change) -> Result<Self> {
        let mut part = Part::open(reader).await?;
        let progress = &reader.context.progress;
        let loaded = LoadedChange::load(change, reader.allowlist.fetcher(), progress).await?;
        let mut script = Script::new(loaded);
        if part.is_whole() {
            return Ok(Self { part, replay: script.into_replay(), unfetched: Cleared::default() });
        }
        match &mut script.change {
            LoadedChange::Update(update, _) => {
                let dialect = reader.dialect();
                if update.statements.iter().any(|own| reaches_system_graphs(own, dialect)) {
                    part = part.with_system_graphs();
                }
                check_foreseeable(update, &mut part).await?;
                script.existing_graphs = existing_graphs(reader, update).await?;
                script.required.extend(transfer_sources(update).map(Lookup::graph));
                let solved = with_solutions(reader, update).await?;
                if solved.reads_default_graph {
                    part.has_opaque_default_graph().await?;
                }
                *update = Arc::new(solved.update);
            }
            LoadedChange::Delete(graph) => {
                if !holds_triples_now(reader, graph).await? {
                    return Err(no_graph(graph));
                }
                let graph = graph.clone();
                script.change = LoadedChange::Fill { graph, triples: [].into(), replace: true };
            }
            LoadedChange::Fill { .. } | LoadedChange::Patch(_) => {}
        }
        let mut trial = Self { part, replay: script.into_replay(), unfetched: Cleared::by(change) };
        // A count reads the whole graph, where a fetch stops at its limit.
        if reader.dialect().forbids_scans {
            trial.list_removals();
        }
        Ok(trial)
    }

    /// The trial of a change that says itself what it needs.
    pub async fn of_replay(reader: &Reader, replay: Replay) -> Result<Self> {
        Ok(Self { part: Part::open(reader).await?, replay, unfetched: Cleared::default() })
    }

    /// Has the graphs that the change empties fetched whole.
    pub fn list_removals(&mut self) {
        let lookups = std::mem::take(&mut self.unfetched).lookups();
        let replay = self.replay.clone();
        self.replay = Arc::new(move |before, needs| {
            for lookup in &lookups {
                needs.require(lookup.clone());
            }
            replay(before, needs)
        });
    }

    /// Fetches what the change depends on, and makes it to that.
    pub async fn run(&mut self) -> Result<Transition> {
        self.run_and(|transition, _| transition).await
    }

    /// As [`Self::run`], and then looks at the data around the change, which may need more of it.
    pub async fn run_and<T: Send + 'static>(
        &mut self,
        look: fn(Transition, &Needs) -> T,
    ) -> Result<T> {
        let replay = self.replay.clone();
        let work = move |before, needs: &Needs| Ok(look(replay(before, needs)?, needs));
        match self.part.compute(work).await {
            Err(error) if error.code == Code::TooLarge && !self.part.is_whole() => Err(error
                .with_hint(
                    "Change less at a time, and send a statement that reads what an earlier one \
                     writes in a call of its own. The operator can raise \
                     `limits.max_copy_triples`.",
                )),
            outcome => outcome,
        }
    }

    /// Whether the graph has any triple after the change.
    pub async fn leaves_triples_in(mut self, graph: &NamedNode) -> Result<bool> {
        let Transition { before, after, .. } = self.run().await?;
        let holds_triples = after.holds_triples(graph);
        if holds_triples || self.part.is_whole() || self.unfetched.includes(graph) {
            return Ok(holds_triples);
        }
        // All that was fetched of it is gone, so it is a question of whether there is more.
        let fetched = before.graph_id(graph).map_or(0, |id| before.quads.graph_len(id));
        let further = sparql!(
            "SELECT ?s { GRAPH $graph { ?s ?p ?o } } LIMIT 1 OFFSET $fetched",
            graph,
            fetched
        );
        Ok(!self.part.reader().rows::<()>(&further, 1).await?.items.is_empty())
    }
}

pub async fn holds_triples_now(reader: &Reader, graph: &NamedNode) -> Result<bool> {
    reader.bypass_cache().ask(&sparql!("ASK { GRAPH $graph { ?s ?p ?o } }", graph)).await
}

async fn check_foreseeable(update: &CheckedUpdate, part: &mut Part) -> Result<()> {
    let copies_default = transfer_sources(update).any(|source| source.is_default_graph());
    if (update.deletes_from_default() || copies_default) && part.has_opaque_default_graph().await? {
        let message = "this store's default graph is the union of its graphs, and what it does \
                       with a deletion or a copy from there cannot be foreseen";
        return Err(Code::Unsupported.error(message, "Name the graph, with GRAPH or WITH."));
    }
    let empties_all = update.statements.iter().any(|own| own.targets().contains(&Target::All));
    if empties_all && part.reader().dialect().hides_default_graph() {
        let message = "ALL takes in the store's own default graph, which `default_graphs` hides";
        return Err(Code::Unsupported.error(message, "Use NAMED, or name each graph."));
    }
    Ok(())
}

/// The graphs that ADD, COPY and MOVE read.
fn transfer_sources(update: &CheckedUpdate) -> impl Iterator<Item = oxrdf::GraphName> {
    update.statements.iter().filter_map(|statement| match statement.source.clone()? {
        GraphName::NamedNode(iri) => Some(iri.into()),
        GraphName::DefaultGraph => Some(oxrdf::GraphName::DefaultGraph),
    })
}

/// Whether the statement names one of the store's system graphs, or has a WHERE that matches in
/// them.
fn reaches_system_graphs(statement: &Statement, dialect: &Dialect) -> bool {
    if let Some(clause) = &statement.where_clause {
        let graphs = &clause.graphs;
        if graphs.depends_on_default()
            || graphs.reads_any_named
            || graphs.named.iter().any(|graph| dialect.is_system_graph(graph))
        {
            return true;
        }
    }
    statement
        .targets()
        .iter()
        .any(|target| matches!(target, Target::Named(graph) if dialect.is_system_graph(graph)))
}

/// The graphs that exist, among those for which that decides whether a CREATE, CLEAR or DROP fails.
/// A store that keeps no empty graphs lets CLEAR and DROP take a missing graph for an empty one.
async fn existing_graphs(reader: &Reader, update: &CheckedUpdate) -> Result<Vec<NamedNode>> {
    let mut existing = Vec::new();
    for operation in update.operations() {
        let (graph, is_created) = match operation {
            Operation::Clear { graph: GraphTarget::NamedNode(graph), silent: false }
            | Operation::Drop { graph: GraphTarget::NamedNode(graph), silent: false } => {
                (graph, false)
            }
            Operation::Create { graph, silent: false } => (graph, true),
            _ => continue,
        };
        let exists = if reader.dialect().keeps_empty_graphs {
            reader.bypass_cache().ask(&sparql!("ASK { GRAPH $graph { } }", graph)).await?
        } else {
            !is_created || holds_triples_now(reader, graph).await?
        };
        if exists {
            existing.push(graph.clone());
        }
    }
    Ok(existing)
}
