//! A change, tried on a copy.

use indexmap::IndexSet;
use oxrdf::NamedNode;
use spargebra::GraphUpdateOperation as Operation;
use spargebra::algebra::GraphTarget;
use spargebra::term::GraphName;

use super::nondeterminism::is_nondeterministic;
use crate::cpu;
use crate::dataset::Reader;
use crate::dataset::copy::{self, Scope};
use crate::error::{Code, Result};
use crate::sparql::{CheckedUpdate, Statement, Target, sparql};
use crate::store::{Change, Dialect, Snapshot};

/// Graphs to name in one query. Past this, all of them are copied.
const MAX_NAMED_GRAPHS: usize = 50;

/// The data before and after a change. Both snapshots use the same ids for the same terms.
pub struct Preview {
    pub before: Snapshot,
    pub after: Snapshot,
    /// The real write may come out differently: it involves chance, or the store fetches a
    /// document again.
    pub may_differ: bool,
}

/// How much of the dataset a preview must hold.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Extent {
    WholeDataset,
    /// The graphs that the change reads and writes, if it names them all.
    NamedGraphs,
}

/// Applies `change` to a fresh copy.
pub async fn preview(reader: &Reader, change: &Change, extent: Extent) -> Result<Preview> {
    let dialect = reader.dialect();
    let is_remote = !dialect.is_in_process;
    let mut before = copy::fresh(reader, &scope(change, extent, dialect)).await?;
    before.quads.literals = dialect.literals;
    let mut may_differ = is_remote && change.loads();
    if let Change::Update(update) = change {
        check_foreseeable(update, &before)?;
        if is_remote {
            add_empty_graphs(reader, &mut before, update).await?;
        }
        let update = update.clone();
        let involves_chance = move || {
            Ok(update.operations().any(|operation| is_nondeterministic(operation, is_remote)))
        };
        may_differ |= cpu::run(involves_chance).await?;
    }
    let after =
        before.clone().after(change, reader.allowlist.fetcher(), &reader.context.progress).await?;
    let max_triples = reader.limits().max_copy_triples;
    if extent == Extent::WholeDataset && after.quads.len() > max_triples {
        return Err(copy::too_large(max_triples));
    }
    Ok(Preview { before, after, may_differ })
}

fn scope(change: &Change, extent: Extent, dialect: &Dialect) -> Scope {
    let named = match change {
        Change::Update(update) => named_graphs(update),
        Change::Fill { graph, .. } | Change::Delete(graph) => Some(vec![graph.clone()]),
    };
    if let Some(named) = named
        && extent == Extent::NamedGraphs
    {
        return Scope::Graphs { named, default: false };
    }
    let with_system_graphs = match change {
        Change::Update(update) => {
            update.statements.iter().any(|statement| reaches_system_graphs(statement, dialect))
        }
        Change::Fill { .. } | Change::Delete(_) => false,
    };
    Scope::Store { with_system_graphs }
}

fn check_foreseeable(update: &CheckedUpdate, before: &Snapshot) -> Result<()> {
    let copies_default =
        update.statements.iter().any(|statement| statement.source == Some(GraphName::DefaultGraph));
    if before.has_opaque_default_graph && (update.deletes_from_default() || copies_default) {
        let message = "this store's default graph is the union of its graphs, and what it does \
                       with a deletion or a copy from there cannot be foreseen";
        return Err(Code::Unsupported.error(message, "Name the graph, with GRAPH or WITH."));
    }
    Ok(())
}

/// The graphs that an update reads and writes. `None` unless it names them all, and they are few.
fn named_graphs(update: &CheckedUpdate) -> Option<Vec<NamedNode>> {
    let mut graphs = IndexSet::new();
    for statement in &update.statements {
        if let Some(source) = &statement.source {
            graphs.insert(iri_of(source)?.clone());
            for target in statement.targets() {
                let Target::Named(graph) = target else { return None };
                graphs.insert(graph);
            }
            continue;
        }
        for operation in &statement.operations {
            graphs.extend(graphs_of(operation)?.into_iter().cloned());
        }
    }
    if graphs.len() > MAX_NAMED_GRAPHS {
        return None;
    }
    Some(graphs.into_iter().collect())
}

fn graphs_of(operation: &Operation) -> Option<IndexSet<&NamedNode>> {
    match operation {
        Operation::InsertData { data } => {
            data.iter().map(|quad| iri_of(&quad.graph_name)).collect()
        }
        Operation::DeleteData { data } => {
            data.iter().map(|quad| iri_of(&quad.graph_name)).collect()
        }
        Operation::Load { destination, .. } => Some([iri_of(destination)?].into()),
        Operation::Create { graph, .. }
        | Operation::Clear { graph: GraphTarget::NamedNode(graph), .. }
        | Operation::Drop { graph: GraphTarget::NamedNode(graph), .. } => Some([graph].into()),
        _ => None,
    }
}

fn iri_of(graph: &GraphName) -> Option<&NamedNode> {
    match graph {
        GraphName::NamedNode(iri) => Some(iri),
        GraphName::DefaultGraph => None,
    }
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

/// A copy lacks the store's empty graphs, which matter to CREATE, CLEAR and DROP. A store that
/// keeps them is asked. Others let a missing graph pass as an empty one.
async fn add_empty_graphs(
    reader: &Reader,
    snapshot: &mut Snapshot,
    update: &CheckedUpdate,
) -> Result<()> {
    for operation in update.operations() {
        let (graph, is_assumed) = match operation {
            Operation::Clear { graph: GraphTarget::NamedNode(graph), silent: false }
            | Operation::Drop { graph: GraphTarget::NamedNode(graph), silent: false } => {
                (graph, true)
            }
            Operation::Create { graph, silent: false } => (graph, false),
            _ => continue,
        };
        if snapshot.graph_id(graph).is_some() {
            continue;
        }
        let exists = if reader.dialect().keeps_empty_graphs {
            reader.bypass_cache().ask(&sparql!("ASK { GRAPH $graph { } }", graph)).await?
        } else {
            is_assumed
        };
        if exists {
            let id = snapshot.quads.intern(graph.clone().into());
            snapshot.quads.create_graph(id);
        }
    }
    Ok(())
}
