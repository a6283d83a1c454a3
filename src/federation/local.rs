//! Runs the engine on a part of a join, so that a supplier can give the rows of that part.

use std::collections::HashSet;
use std::ops::ControlFlow;
use std::sync::Arc;

use async_fn_stream::try_fn_stream;
use futures_util::StreamExt;
use futures_util::stream::BoxStream;
use oxrdf::Variable;
use spargebra::Query;
use spargebra::algebra::GraphPattern;

use super::scope::Scope;
use crate::cpu::{Pool, Reservation};
use crate::dataset::Summary;
use crate::engine::{
    Chunk, Column, Data, Demand, Evaluation, Merge, Profile, Supplier, Suppliers, Supply,
};
use crate::error::Result;
use crate::graph::{DEFAULT_GRAPH, Quads};
use crate::rdf::{Item, Row, row_weight};

/// A pattern with suppliers of its own, as one supplier.
pub struct Nested {
    scope: Arc<Scope>,
    pattern: GraphPattern,
    suppliers: Suppliers,
    profile: Profile,
}

/// Rows, and the memory that they take.
pub struct Solutions {
    pub rows: Vec<Row>,
    memory: Reservation,
}

impl Nested {
    pub fn new(
        scope: &Arc<Scope>,
        pattern: GraphPattern,
        suppliers: Suppliers,
        columns: Vec<Variable>,
        certain: &HashSet<Variable>,
    ) -> Self {
        let column =
            |variable| Column { is_certain: certain.contains(&variable), variable, key: None };
        let columns = columns.into_iter().map(column).collect();
        let profile = Profile { columns, size: Summary::MANY as f64, ..Profile::default() };
        Self { scope: scope.clone(), pattern, suppliers, profile }
    }
}

impl Supplier for Nested {
    fn profile(&self) -> &Profile {
        &self.profile
    }

    fn describe(&self) -> String {
        format!("a join of its own ({})", self.suppliers.describe().join("; "))
    }

    fn supply(self: Arc<Self>, _: Demand) -> Supply {
        let solve = async move {
            let pattern = self.pattern.clone();
            solve(&self.scope, &Quads::default(), pattern, &self.profile, self.suppliers.clone())
                .await
        };
        Supply { is_lasting: true, chunks: in_chunks(solve) }
    }
}

/// What the engine sees of some quads: the default graph as it is, and each named graph.
pub fn data(quads: &Quads) -> Data<'_> {
    Data { quads, default_graph: Merge::Only(vec![DEFAULT_GRAPH]) }
}

/// All of a pattern's solutions, with the columns of a profile.
pub async fn solve(
    scope: &Scope,
    quads: &Quads,
    pattern: GraphPattern,
    profile: &Profile,
    suppliers: Suppliers,
) -> Result<Solutions> {
    let query = Query::Select { dataset: None, pattern, base_iri: scope.session.base.clone() };
    let columns: Vec<_> = profile.columns.iter().map(|column| column.variable.as_str()).collect();
    let evaluation = Evaluation::supplied(data(quads), &query, &columns, suppliers)?;
    let mut solutions = Solutions { rows: Vec::new(), memory: Pool::shared().open() };
    let mut bytes = 0;
    let take = |item| {
        if let Item::Row(row) = item {
            bytes += row_weight(&row);
            if bytes > solutions.memory.bytes() {
                solutions.memory.resize(bytes + bytes / 8)?;
            }
            solutions.rows.push(row);
        }
        Ok(ControlFlow::Continue(()))
    };
    evaluation.run_supplied(take).await?;
    Ok(solutions)
}

/// Gives the solutions a chunk at a time, and holds their memory until the last has been taken.
pub fn in_chunks(
    solve: impl Future<Output = Result<Solutions>> + Send + 'static,
) -> BoxStream<'static, Result<Chunk>> {
    let chunks = try_fn_stream(|emitter| async move {
        let Solutions { rows, memory: _held } = solve.await?;
        let mut rows = rows.into_iter();
        while rows.len() > 0 {
            let some = rows.by_ref().take(Chunk::MAX_ROWS).collect();
            emitter.emit(Chunk { rows: some, ends_rank: false }).await;
        }
        Ok(())
    });
    chunks.boxed()
}
