//! Quads as they were at one moment, as queries see them.

use std::sync::Arc;

use oxrdf::{NamedNode, Term, Triple};
use spargebra::Query;

use crate::cpu;
use crate::engine::{Data, Evaluation, Merge};
use crate::error::{Code, Result};
use crate::graph::{DEFAULT_GRAPH, Id, Literals, Quads};
use crate::rdf::{Item, Sink};
use crate::sparql::{CheckedQuery, Slice};
use crate::store::{Ending, Read};

/// Data, and what its default graph is.
#[derive(Clone, Default)]
pub struct Snapshot {
    pub quads: Quads,
    pub union_default_graph: bool,
    /// The graphs that make up the union. If there are none, all graphs do.
    pub merged: Arc<[NamedNode]>,
    /// Graphs that the union leaves out.
    pub hidden: Vec<Id>,
    /// What the store of which it is a copy does to literals.
    pub stored_literals: Literals,
    /// The memory of a copy. `None` for an embedded dataset's own data, which is not counted.
    pub reservation: Option<Arc<cpu::Reservation>>,
}

impl Snapshot {
    pub fn new(quads: Quads, union_default_graph: bool) -> Self {
        Self { quads, union_default_graph, ..Self::default() }
    }

    /// What the engine evaluates a query on.
    pub fn data(&self) -> Data<'_> {
        let default_graph = if !self.union_default_graph {
            Merge::Only(vec![DEFAULT_GRAPH])
        } else if self.merged.is_empty() {
            Merge::AllBut(self.hidden.clone())
        } else {
            let graphs = self.merged.iter().filter_map(|graph| self.graph_id(graph));
            Merge::Only(graphs.filter(|graph| !self.hidden.contains(graph)).collect())
        };
        Data { quads: &self.quads, default_graph }
    }

    /// Whether the union has this graph.
    pub fn is_in_union(&self, graph: Id) -> bool {
        let is_merged =
            |name: &NamedNode| graph != DEFAULT_GRAPH && self.quads.term(graph) == name.into();
        !self.hidden.contains(&graph)
            && (self.merged.is_empty() || self.merged.iter().any(is_merged))
    }

    /// The id of a named graph, if it exists.
    pub fn graph_id(&self, graph: &NamedNode) -> Option<Id> {
        self.quads.id(graph.into()).filter(|id| self.quads.has_graph(*id))
    }

    /// The matching triples of the union, each once.
    pub fn triples(&self, pattern: [Option<&Term>; 3]) -> impl Iterator<Item = Triple> + use<'_> {
        let ids = pattern.map(|term| term.map(|term| self.quads.id(term.as_ref())));
        let [s, p, o] = ids.map(Option::flatten);
        // A term that the data lacks matches nothing.
        let lacks_term = ids.contains(&Some(None));
        let quads = if lacks_term { None } else { Some(self.quads.matching([s, p, o, None])) };
        // The quads of one triple follow each other.
        let mut previous = None;
        quads
            .into_iter()
            .flatten()
            .filter(move |[.., graph]| self.is_in_union(*graph))
            .map(|[s, p, o, _]| [s, p, o])
            .filter(move |triple| previous.replace(*triple) != Some(*triple))
            .filter_map(|ids| {
                let [s, p, o] = ids.map(|id| self.quads.term(id).into_owned());
                Triple::from_terms(s, p, o).ok()
            })
    }

    /// Feeds a slice of the answer to `sink`, with a SELECT's `columns` in their order. Blocks.
    pub fn feed(
        &self,
        query: &Query,
        columns: &[String],
        slice: Slice,
        sink: &mut dyn Sink,
    ) -> Result<()> {
        let rows = |count: u64| usize::try_from(count).unwrap_or(usize::MAX);
        let evaluation = Evaluation::new(self.data(), query, columns, &[])?
            .sliced(rows(slice.offset), slice.limit.map_or(usize::MAX, rows));
        if let Query::Select { .. } = query {
            let _ = sink.accept(Item::Columns(columns.to_vec()))?;
        }
        evaluation.run(|item| sink.accept(item))
    }

    /// How a query would be evaluated, with its terms as `show` writes them. Blocks.
    pub fn explain(&self, query: &CheckedQuery, show: &dyn Fn(&Term) -> String) -> Result<String> {
        Evaluation::new(self.data(), standard_algebra(query)?, query.columns(), &[])?.explain(show)
    }

    pub async fn read(self, Read { query, slice, sink, .. }: Read) -> Result<Ending> {
        let answer =
            move || self.feed(standard_algebra(&query)?, query.columns(), slice, &mut *sink.lock());
        cpu::run(answer).await?;
        Ok(Ending::Complete)
    }
}

fn standard_algebra(query: &CheckedQuery) -> Result<&Query> {
    query.algebra().ok_or_else(|| {
        Code::Unsupported
            .error("vendor syntax cannot be evaluated on local data", "Write standard SPARQL.")
    })
}
