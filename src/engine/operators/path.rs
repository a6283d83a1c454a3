//! Follows a property path, by a breadth-first search over pairs of a node and a state.

use std::ops::ControlFlow;

use super::leaves::within;
use super::{Context, Pipe};
use crate::engine::automaton::{Automaton, Edge, Label};
use crate::engine::dataset::Within;
use crate::engine::logical::Path;
use crate::engine::row_set::RowSet;
use crate::engine::slot::{Place, UNBOUND, unify};
use crate::error::Result;
use crate::graph::Id;

/// A path in the direction in which it is walked, in one graph.
#[derive(Clone, Copy)]
struct Route<'a> {
    automaton: &'a Automaton,
    from: Place,
    to: Place,
    within: Within,
}

struct Walker<'a> {
    context: Context<'a>,
    pipe: Pipe<'a>,
    /// The nodes that the search has reached, each with a state. Their order makes it the queue.
    reached: RowSet,
    ends: RowSet,
    /// The input's row, with the start of the search in it.
    row: Vec<Id>,
}

pub async fn follow<'a>(
    context: Context<'a>,
    pipe: Pipe<'a>,
    path: &'a Path,
    prefers_forward: bool,
) -> Result<()> {
    let mut walker =
        Walker { context, pipe, reached: RowSet::new(2), ends: RowSet::new(1), row: Vec::new() };
    while let Some(batch) = walker.pipe.next_batch().await? {
        for row in batch.rows() {
            let is_forward = match (path.subject.value(row), path.object.value(row)) {
                (Some(_), None) => true,
                (None, Some(_)) => false,
                _ => prefers_forward,
            };
            let route = Route::new(path, is_forward, row);
            if let Some(Place::Variable(slot)) = path.graph
                && row[slot] == UNBOUND
            {
                let mut row = Box::<[Id]>::from(row);
                let graphs = candidate_graphs(context, path, route, &row)?;
                for number in 0..graphs.len() {
                    let graph = graphs.row(number)[0];
                    row[slot] = graph;
                    let route = Route { within: Within::Named(graph), ..route };
                    walker.follow(path, route, &row).await?;
                }
                continue;
            }
            // A path of no steps needs no triple, but it does need its graph.
            let graph = path.graph.and_then(|name| name.value(row));
            if graph.is_none_or(|graph| context.dataset().has_named_graph(graph)) {
                walker.follow(path, route, row).await?;
            }
        }
    }
    Ok(())
}

impl<'a> Route<'a> {
    fn new(path: &'a Path, is_forward: bool, row: &[Id]) -> Self {
        let within = within(path.graph, row);
        if is_forward {
            Self { automaton: &path.forward, from: path.subject, to: path.object, within }
        } else {
            Self { automaton: &path.backward, from: path.object, to: path.subject, within }
        }
    }
}

/// Whether the path leads from its start to itself, whether or not the graph has that term.
fn is_reflexive_anywhere(path: &Path, row: &[Id]) -> bool {
    let has_constant_end = path.subject.constant().or(path.object.constant()).is_some()
        || path.parameters.iter().any(|parameter| row[*parameter] != UNBOUND);
    path.is_reflexive && has_constant_end
}

/// The steps with which a match may begin. For a path that may be empty, any node is a start.
fn first_edges(automaton: &Automaton) -> &[Edge] {
    static ANY: [Edge; 2] = [
        Edge { label: Label::AnyBut(Vec::new()), is_forward: true, to: 0 },
        Edge { label: Label::AnyBut(Vec::new()), is_forward: false, to: 0 },
    ];
    if automaton.start().accepts { &ANY } else { &automaton.start().edges }
}

/// The named graphs in which the path may have a match for the row.
fn candidate_graphs(
    context: Context<'_>,
    path: &Path,
    route: Route<'_>,
    row: &[Id],
) -> Result<RowSet> {
    let mut graphs = RowSet::new(1);
    let start = route.from.value(row);
    if start.is_none() || is_reflexive_anywhere(path, row) {
        for graph in context.dataset().named_graphs() {
            context.work().step()?;
            graphs.insert(&[graph])?;
        }
        return Ok(graphs);
    }
    for edge in first_edges(route.automaton) {
        let mut lookup = context.dataset().lookup(edge.pattern(start), Within::AnyNamed);
        while let Some([.., graph]) = lookup.next(context.work())? {
            graphs.insert(&[graph])?;
        }
    }
    Ok(graphs)
}

impl Walker<'_> {
    async fn follow(&mut self, path: &Path, route: Route<'_>, row: &[Id]) -> Result<()> {
        let dataset = self.context.dataset();
        let work = self.context.work();
        if let Some(start) = route.from.value(row) {
            let must_be_node = route.automaton.start().accepts && !is_reflexive_anywhere(path, row);
            if !must_be_node || dataset.has_node(start, route.within, work)? {
                self.search(route, row, start).await?;
            }
            return Ok(());
        }
        let mut starts = RowSet::new(1);
        for edge in first_edges(route.automaton) {
            let mut lookup = dataset.lookup(edge.pattern(None), route.within);
            while self.context.wants(row)
                && let Some([s, p, o, _]) = lookup.next(work)?
            {
                if let Some((start, _)) = edge.ends([s, p, o])
                    && starts.insert(&[start])?
                {
                    self.search(route, row, start).await?;
                }
            }
        }
        Ok(())
    }

    /// Joins the row with each end that the route reaches from `start`.
    async fn search(&mut self, route: Route<'_>, row: &[Id], start: Id) -> Result<()> {
        self.row.clear();
        self.row.extend_from_slice(row);
        if let Place::Variable(slot) = route.from {
            unify(&mut self.row, slot, start);
        }
        self.reached.clear();
        self.ends.clear();
        self.context.work().step()?;
        if self.arrive(route, start, 0).await?.is_break() {
            return Ok(());
        }
        let mut expanded = 0;
        while expanded < self.reached.len() {
            let node = self.reached.row(expanded)[0];
            let state = self.reached.row(expanded)[1];
            expanded += 1;
            for edge in &route.automaton.states[state as usize].edges {
                let mut lookup =
                    self.context.dataset().lookup(edge.pattern(Some(node)), route.within);
                while let Some([s, p, o, _]) = lookup.next(self.context.work())? {
                    if let Some((_, next)) = edge.ends([s, p, o])
                        && self.arrive(route, next, edge.to).await?.is_break()
                    {
                        return Ok(());
                    }
                }
            }
        }
        Ok(())
    }

    /// Notes that a node is reached in a state. Breaks if the search has nothing more to find.
    async fn arrive(
        &mut self,
        route: Route<'_>,
        node: Id,
        state: usize,
    ) -> Result<ControlFlow<()>> {
        let is_new = self.reached.insert(&[node, state as Id])?;
        if !is_new || !route.automaton.states[state].accepts {
            return Ok(ControlFlow::Continue(()));
        }
        let wanted = route.to.value(&self.row);
        if wanted.is_none_or(|wanted| wanted == node) && self.ends.insert(&[node])? {
            self.pipe.push_joined(&self.row, route.to.slot().map(|slot| (slot, node)));
            if self.pipe.is_full() {
                self.pipe.flush().await;
            }
        }
        let is_done = wanted == Some(node) || !self.context.wants(&self.row);
        Ok(if is_done { ControlFlow::Break(()) } else { ControlFlow::Continue(()) })
    }
}
