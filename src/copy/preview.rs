//! A change, tried on a copy.

use oxrdf::NamedNode;
use spargebra::GraphUpdateOperation as Operation;
use spargebra::algebra::GraphTarget;
use spargebra::term::GraphName;

use super::nondeterminism::is_nondeterministic;
use super::{Scope, fresh, too_large};

use crate::error::{Code, Result};
use crate::router::Call;
use crate::sparql::{CheckedUpdate, Target};
use crate::store::{Change, Dialect, Snapshot};

/// Graphs to name in one query. Past this, all of them are copied.
const MAX_NAMED: usize = 50;

/// Both snapshots use the same ids for the same terms.
#[derive(Clone)]
pub struct Preview {
    pub before: Snapshot,
    pub after: Snapshot,
    /// The real write may come out differently: it involves chance, or the store fetches a
    /// document again.
    pub may_differ: bool,
}

/// Applies `change` to a fresh copy: of the whole dataset, or else of only the graphs that it
/// names.
pub async fn preview(call: &Call, change: &Change, whole: bool) -> Result<Preview> {
    let dataset = call.dataset()?;
    let is_remote = !dataset.dialect().is_in_process;
    let named = match change {
        Change::Update(update) => named_graphs(update),
        Change::Fill { graph, .. } | Change::Delete(graph) => Some(vec![graph.clone()]),
    };
    let scope = match named {
        Some(named) if !whole => Scope::Graphs { named, default: false },
        _ => Scope::Store {
            with_system_graphs: matches!(change, Change::Update(update) if reaches_system_graphs(update, dataset.dialect())),
        },
    };
    let mut before = fresh(call, &scope).await?;
    before.quads.literals = call.dataset()?.dialect().literals;
    let mut may_differ = is_remote && change.loads();
    if let Change::Update(update) = change {
        let copies_default = update
            .statements
            .iter()
            .any(|statement| statement.source == Some(GraphName::DefaultGraph));
        if before.has_opaque_default_graph && (update.deletes_from_default() || copies_default) {
            return Err(Code::Unsupported.error(
                "this store's default graph is the union of its graphs, and what it does with a \
                 deletion or a copy from there cannot be foreseen",
                "Name the graph, with GRAPH or WITH.",
            ));
        }
        if is_remote {
            add_empty_graphs(call, &mut before, update).await?;
        }
        let update = update.clone();
        may_differ |= crate::cpu::run(move || {
            Ok(update.operations().any(|operation| is_nondeterministic(operation, is_remote)))
        })
        .await?;
    }
    let after = before.clone().after(change, call.fetcher(), call.progress()).await?;
    let most = call.limits().max_copy_triples;
    if whole && after.quads.len() > most {
        return Err(too_large(most));
    }
    Ok(Preview { before, after, may_differ })
}

/// The graphs that an update reads and writes, if it names them all.
fn named_graphs(update: &CheckedUpdate) -> Option<Vec<NamedNode>> {
    let mut graphs = indexmap::IndexSet::new();
    let mut note = |name: &GraphName| match name {
        GraphName::NamedNode(iri) => Some(_ = graphs.insert(iri.clone())),
        GraphName::DefaultGraph => None,
    };
    for statement in update.statements.iter().filter(|statement| statement.source.is_some()) {
        statement.source.iter().try_for_each(&mut note)?;
        for target in statement.targets() {
            let Target::Named(graph) = target else { return None };
            note(&graph.into())?;
        }
    }
    let others = update.statements.iter().filter(|statement| statement.source.is_none());
    for operation in others.flat_map(|statement| &statement.operations) {
        match operation {
            Operation::InsertData { data } => {
                data.iter().try_for_each(|quad| note(&quad.graph_name))?
            }
            Operation::DeleteData { data } => {
                data.iter().try_for_each(|quad| note(&quad.graph_name))?
            }
            Operation::Load { destination, .. } => note(destination)?,
            Operation::Create { graph, .. }
            | Operation::Clear { graph: GraphTarget::NamedNode(graph), .. }
            | Operation::Drop { graph: GraphTarget::NamedNode(graph), .. } => {
                note(&graph.clone().into())?;
            }
            _ => return None,
        }
    }
    (graphs.len() <= MAX_NAMED).then(|| graphs.into_iter().collect())
}

/// Whether the update names one of the store's system graphs, or has a WHERE that matches in them.
fn reaches_system_graphs(update: &CheckedUpdate, dialect: &Dialect) -> bool {
    let is_system = |graph: &NamedNode| dialect.is_system_graph(graph);
    update.statements.iter().any(|statement| {
        let reads = statement.where_clause.as_ref().is_some_and(|clause| {
            let graphs = &clause.graphs;
            graphs.depends_on_default()
                || graphs.reads_any_named
                || graphs.named.iter().any(is_system)
        });
        reads
            || statement
                .targets()
                .iter()
                .any(|target| matches!(target, Target::Named(graph) if is_system(graph)))
    })
}

/// A copy lacks the store's empty graphs, which matter to CREATE, CLEAR and DROP. A store that
/// keeps them is asked. Others let a missing graph pass as an empty one.
async fn add_empty_graphs(
    call: &Call,
    snapshot: &mut Snapshot,
    update: &CheckedUpdate,
) -> Result<()> {
    let keeps_empty_graphs = call.dataset()?.dialect().keeps_empty_graphs;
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
        let exists = if keeps_empty_graphs {
            call.afresh().select(&format!("ASK {{ GRAPH {graph} {{ }} }}"), 1).await?.boolean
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
