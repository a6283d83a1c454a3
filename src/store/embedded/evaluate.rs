//! Runs queries over [`Quads`]. Everything here blocks, and belongs inside `cpu::run`.

use std::rc::Rc;
use std::sync::Arc;

use oxrdf::{GraphName, NamedNode, Term, Triple};
use spareval::{QueryDatasetSpecification, QueryEvaluationError, QueryEvaluator, QueryResults};
use spargebra::Query;
use spargebra::algebra::{GraphPattern, QueryDataset};

use super::conform;

use super::functions;
use super::originals::LastLiteral;
use super::rewrite::Rewriter;
use super::view::View;
use crate::cpu;
use crate::error::{Code, Error, Result};
use crate::graph::{DEFAULT_GRAPH, Id, Quads};
use crate::rdf::{Item, Sink};
use crate::sparql::{CheckedQuery, Slice, walk};

/// Data, and what its default graph is.
#[derive(Clone, Default)]
pub struct Snapshot {
    pub quads: Quads,
    pub union_default_graph: bool,
    /// If there are any, the union is of these graphs alone.
    pub merged: Arc<[NamedNode]>,
    /// Graphs that the union leaves out.
    pub hidden: Vec<Id>,
    /// What the store of which it is a copy does to literals.
    pub stored_literals: crate::graph::Literals,
    /// It is a copy of a store that shows its default graph only together with its named graphs.
    pub has_opaque_default_graph: bool,
    /// The memory of a copy. `None` for an embedded dataset's own data, which is not counted.
    pub reservation: Option<Arc<cpu::Reservation>>,
}

impl Snapshot {
    pub fn new(quads: Quads, union_default_graph: bool) -> Self {
        Self { quads, union_default_graph, ..Self::default() }
    }

    /// The graphs of the union, sorted, unless that is of all which are not hidden.
    pub(super) fn merged_ids(&self) -> Option<Rc<[Id]>> {
        if self.merged.is_empty() {
            return None;
        }
        let mut ids: Vec<_> = self.merged.iter().filter_map(|graph| self.graph_id(graph)).collect();
        ids.retain(|id| !self.hidden.contains(id));
        ids.sort_unstable();
        Some(ids.into())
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
        let is_known = !ids.contains(&Some(None));
        let [s, p, o] = ids.map(Option::flatten);
        let mut previous = None;
        let quads = is_known.then(|| self.quads.matching([s, p, o, None])).into_iter().flatten();
        quads
            .filter(move |[s, p, o, g]| {
                self.is_in_union(*g) && previous.replace([*s, *p, *o]) != Some([*s, *p, *o])
            })
            .filter_map(|[s, p, o, _]| {
                let [s, p, o] = [s, p, o].map(|id| self.quads.term(id).into_owned());
                Triple::from_terms(s, p, o).ok()
            })
    }

    pub(super) fn answer(
        &self,
        query: &CheckedQuery,
        slice: Slice,
        sink: &mut dyn Sink,
    ) -> Result<()> {
        let algebra = query.algebra().ok_or_else(|| {
            Code::Unsupported
                .error("vendor syntax cannot be evaluated on local data", "Write standard SPARQL.")
        })?;
        self.feed(algebra.clone(), query.columns(), slice, sink)
    }

    /// Feeds a slice of the answer to `sink`, with a SELECT's `columns` in their order.
    pub fn feed(
        &self,
        query: Query,
        columns: &[String],
        slice: Slice,
        sink: &mut dyn Sink,
    ) -> Result<()> {
        self.evaluate(query, |results| {
            match results {
                QueryResults::Boolean(value) => drop(sink.accept(Item::Boolean(value))?),
                QueryResults::Graph(triples) => {
                    feed(triples.map(|triple| triple.map(Item::Triple)), Slice::default(), sink)?
                }
                QueryResults::Solutions(solutions) => {
                    let places: Vec<_> = columns
                        .iter()
                        .map(|name| {
                            solutions
                                .variables()
                                .iter()
                                .position(|variable| variable.as_str() == name)
                        })
                        .collect();
                    let _ = sink.accept(Item::Columns(columns.to_vec()))?;
                    let rows = solutions.map(|solution| {
                        solution.map(|solution| {
                            Item::Row(
                                places
                                    .iter()
                                    .map(|place| solution.get((*place)?).cloned())
                                    .collect(),
                            )
                        })
                    });
                    feed(rows, slice, sink)?;
                }
            }
            Ok(())
        })
    }

    /// Gives the results to `consume`, within the bound on an evaluation's memory.
    pub fn evaluate<T>(
        &self,
        mut query: Query,
        consume: impl FnOnce(QueryResults<'_>) -> Result<T>,
    ) -> Result<T> {
        let from = query.dataset().cloned();
        let (evaluator, last_literal) = self.prepare(walk::root(&mut query), from.as_ref())?;
        let mut prepared = evaluator.prepare(&query);
        let view = self.view(prepared.dataset_mut(), last_literal);
        cpu::metered(|| consume(prepared.execute(view)?))
    }

    pub(super) fn prepare(
        &self,
        pattern: &mut GraphPattern,
        from: Option<&QueryDataset>,
    ) -> Result<(QueryEvaluator, Option<LastLiteral>)> {
        let needs_originals =
            Rewriter::rewrite(pattern, self.quads.has_long_numbers())?.needs_originals;
        conform::correct(pattern, self, from)?;
        let last_literal = LastLiteral::default();
        Ok((functions::evaluator(&last_literal), needs_originals.then_some(last_literal)))
    }

    /// Takes the default graph out of the evaluator's hands: it would repeat a triple for each
    /// graph that holds it.
    pub(super) fn view(
        &self,
        dataset: &mut QueryDatasetSpecification,
        last_literal: Option<LastLiteral>,
    ) -> View<'_> {
        let default_graphs = if dataset.is_default_dataset() && self.union_default_graph {
            self.merged_ids()
        } else {
            let id = |graph: &GraphName| match graph {
                GraphName::NamedNode(iri) => self.quads.id(iri.into()),
                _ => Some(DEFAULT_GRAPH),
            };
            let mut ids: Vec<_> =
                dataset.default_graph_graphs().unwrap_or_default().iter().filter_map(id).collect();
            ids.sort_unstable();
            Some(Rc::from(ids))
        };
        dataset.set_default_graph(vec![GraphName::DefaultGraph]);
        View { quads: &self.quads, default_graphs, hidden: &self.hidden, last_literal }
    }
}

fn feed(
    items: impl Iterator<Item = Result<Item, QueryEvaluationError>>,
    slice: Slice,
    sink: &mut dyn Sink,
) -> Result<()> {
    let end = slice.limit.map_or(u64::MAX, |limit| slice.offset.saturating_add(limit));
    for (position, item) in (0..end).zip(items) {
        cpu::checkpoint();
        let item = item?;
        if position >= slice.offset && sink.accept(item)?.is_break() {
            break;
        }
    }
    Ok(())
}

impl From<QueryEvaluationError> for Error {
    fn from(error: QueryEvaluationError) -> Self {
        match error {
            QueryEvaluationError::UnsupportedCustomFunction(_)
            | QueryEvaluationError::UnsupportedCustomFunctionArity { .. } => Code::Unsupported
                .error(
                    error.to_string(),
                    "Local evaluation has the standard SPARQL functions and the XSD casts.",
                ),
            _ => Code::StoreError.error(format!("evaluation failed: {error}"), "Change the query."),
        }
    }
}
