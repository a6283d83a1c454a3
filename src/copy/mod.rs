//! The one bounded local copy of a dataset's graphs.

mod download;
mod gather;
mod nondeterminism;
mod preview;

use std::sync::Arc;

use oxrdf::NamedNode;

use crate::cpu;
use crate::error::{Code, Error, Result};
use crate::graph::DEFAULT_GRAPH;
use crate::router::Call;
use crate::store::Snapshot;
pub use download::{matching, tidy};
pub use gather::{Gather, gather};
pub use preview::{Preview, preview};

/// Which graphs to copy. The copy of an embedded dataset costs nothing, so it always has them all.
#[derive(Debug, Clone)]
pub enum Scope {
    /// Those that tools look in: all the users' graphs, or else `default_graphs` and the schema
    /// graphs.
    Data,
    /// All that an update can reach.
    Store { with_system_graphs: bool },
    /// These named graphs, and with `default` the default graph.
    Graphs { named: Vec<NamedNode>, default: bool },
}

/// The data as it is now. Its default graph is the union if the store's is.
pub async fn fresh(call: &Call, scope: &Scope) -> Result<Snapshot> {
    let Some(snapshot) = call.snapshot().await? else {
        return download::download(&call.afresh(), scope).await;
    };
    let (scope, most) = (scope.clone(), call.limits().max_copy_triples);
    cpu::run(move || {
        let size = match scope {
            Scope::Data | Scope::Store { .. } => snapshot.quads.len(),
            Scope::Graphs { named, default } => {
                let graphs = named
                    .iter()
                    .filter_map(|graph| snapshot.graph_id(graph))
                    .chain(default.then_some(DEFAULT_GRAPH));
                graphs
                    .map(|graph| snapshot.quads.matching([None, None, None, Some(graph)]).count())
                    .sum()
            }
        };
        if size > most { Err(too_large(most)) } else { Ok(snapshot) }
    })
    .await
}

/// All the data, copied once for each generation and cache lifetime.
pub async fn cached(call: &Call) -> Result<Arc<Snapshot>> {
    call.derived("copy", async |call| fresh(&call, &Scope::Data).await).await
}

pub fn too_large(most: usize) -> Error {
    Code::TooLarge.error(
        format!("this needs a local copy of more than {most} triples"),
        "Ask the operator to raise `limits.max_copy_triples`.",
    )
}
