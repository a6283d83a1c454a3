//! A change, tried on a copy.

use oxrdf::NamedNode;
use spargebra::GraphUpdateOperation as Operation;
use spargebra::algebra::GraphTarget;
use spargebra::term::GraphName;

use super::chance::involves_chance;
use super::{Scope, fresh, too_large};
use crate::config::Kind;
use crate::error::{Code, Result};
use crate::router::Call;
use crate::sparql::CheckedUpdate;
use crate::store::{Change, Snapshot};

/// Graphs to name in one query. Past this, all of them are copied.
const MOST_NAMED: usize = 50;

/// Both snapshots use the same ids for the same terms.
#[derive(Clone)]
pub struct Preview {
    pub before: Snapshot,
    pub after: Snapshot,
    /// The real write may come out differently: it involves chance, or the store fetches a document again.
    pub may_differ: bool,
}

/// Applies `change` to a fresh copy: of the whole dataset, or else of only the graphs that it names.
pub async fn preview(call: &Call, change: &Change, whole: bool) -> Result<Preview> {
    let is_remote = call.dataset()?.settings.kind != Kind::Embedded;
    let named = match change {
        Change::Update(update) => named_graphs(update),
        Change::Fill { graph, .. } | Change::Delete(graph) => Some(vec![graph.clone()]),
    };
    let scope = named.filter(|_| !whole).map_or(Scope::All, |named| Scope::Graphs { named, default: false });
    let mut before = fresh(call, &scope).await?;
    // On an embedded dataset the union is for queries only.
    before.union_default_graph &= is_remote;
    before.quads.literals = call.dataset()?.dialect().literals;
    let mut may_differ = is_remote && change.loads();
    if let Change::Update(update) = change {
        if before.union_default_graph && update.deletes_from_default() {
            return Err(Code::Unsupported.error(
                "this store's default graph is the union of its graphs, and what it does with a deletion from there cannot be foreseen",
                "Name the graph, with GRAPH or WITH.",
            ));
        }
        if is_remote {
            assume_graphs_exist(&mut before, update);
        }
        let update = update.clone();
        may_differ |=
            crate::cpu::run(move || Ok(update.operations().any(|operation| involves_chance(operation, is_remote))))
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
    for operation in update.operations() {
        match operation {
            Operation::InsertData { data } => data.iter().try_for_each(|quad| note(&quad.graph_name))?,
            Operation::DeleteData { data } => data.iter().try_for_each(|quad| note(&quad.graph_name))?,
            Operation::Load { destination, .. } => note(destination)?,
            Operation::Create { graph, .. }
            | Operation::Clear { graph: GraphTarget::NamedNode(graph), .. }
            | Operation::Drop { graph: GraphTarget::NamedNode(graph), .. } => {
                note(&graph.clone().into())?;
            }
            _ => return None,
        }
    }
    (graphs.len() <= MOST_NAMED).then(|| graphs.into_iter().collect())
}

/// A copy lacks the store's empty graphs, and many stores let a missing one pass as empty. For COPY and MOVE that is the
/// reading that loses data, so it is the one to show.
fn assume_graphs_exist(snapshot: &mut Snapshot, update: &CheckedUpdate) {
    let sources = update.statements.iter().filter_map(|statement| statement.source.as_ref());
    let sources = sources.filter(|source| !update.required_graphs().any(|required| required == *source));
    let cleared = update.operations().filter_map(|operation| match operation {
        Operation::Clear { graph: GraphTarget::NamedNode(graph), silent: false } => Some(graph),
        _ => None,
    });
    for graph in sources.chain(cleared) {
        let id = snapshot.quads.intern(graph.clone().into());
        snapshot.quads.create_graph(id);
    }
}
