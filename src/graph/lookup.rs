//! The ways to find and count quads.

use std::iter;

use super::changes::Cursor;
use super::ids::{DEFAULT_GRAPH, GRAPH, Id, OBJECT, PREDICATE};
use super::index::gallop;
use super::matches::Matches;
use super::order::Order;
use super::quads::Quads;
use super::statistics::Statistics;

impl Quads {
    pub fn len(&self) -> usize {
        self.len
    }

    /// The quads that have the given ids in the given positions. Their order depends only on the
    /// ids, and the copies of a triple in several graphs are adjacent.
    #[inline]
    pub fn matching(&self, pattern: [Option<Id>; 4]) -> Matches<'_> {
        Matches::new(self.base.matching(pattern), self.first_change(pattern))
    }

    #[inline]
    fn first_change(&self, pattern: [Option<Id>; 4]) -> Option<Cursor<'_>> {
        if self.changes.len() == 0 {
            return None;
        }
        let order = Order::of(pattern);
        let low = order.key(pattern.map(|id| id.unwrap_or(Id::MIN)));
        let high = order.key(pattern.map(|id| id.unwrap_or(Id::MAX)));
        self.changes.between(order, pattern[GRAPH], low, high)
    }

    /// The number of matching quads in all graphs. Of these it reads only the changed ones.
    pub fn count(&self, [subject, predicate, object]: [Option<Id>; 3]) -> usize {
        match [subject, predicate, object] {
            [None, None, None] | [None, Some(_), None] => return self.statistics(predicate).quads,
            _ => {}
        }
        let pattern = [subject, predicate, object, None];
        let mut rows = self.base.matching(pattern);
        let mut count = rows.len();
        for change in iter::successors(self.first_change(pattern), Cursor::following) {
            rows = &rows[gallop(rows, |row| change.is_after(*row))..];
            let is_removal = rows.first() == Some(&change.ids());
            count = if is_removal { count - 1 } else { count + 1 };
        }
        count
    }

    /// The statistics of one predicate or of the whole, in constant time. The number of quads is
    /// exact. The others are estimates once there have been changes.
    pub fn statistics(&self, predicate: Option<Id>) -> Statistics {
        self.drift.applied_to(&self.base.census, predicate)
    }

    /// Each predicate that is in use, in ascending order, found without reading its triples.
    pub fn predicates(&self) -> impl Iterator<Item = Id> + Send {
        self.distinct(None, PREDICATE)
    }

    /// Each object of a predicate, in ascending order, found without reading its triples.
    pub fn objects_of(&self, predicate: Id) -> impl Iterator<Item = Id> + Send {
        self.distinct(Some(predicate), OBJECT)
    }

    /// Skips from each id to the next, in the first position of [`Order::Pos`] that is not bound.
    fn distinct(&self, predicate: Option<Id>, position: usize) -> impl Iterator<Item = Id> + Send {
        let pattern = [None, predicate, None, None];
        let mut rows = match predicate {
            Some(_) => self.base.matching(pattern),
            None => self.base.rows(Order::Pos),
        };
        let mut low = pattern.map(|id| id.unwrap_or(Id::MIN));
        let high = Order::Pos.key(pattern.map(|id| id.unwrap_or(Id::MAX)));
        iter::from_fn(move || {
            rows = &rows[gallop(rows, |row| row[position] < low[position])..];
            let change = self.changes.between(Order::Pos, None, Order::Pos.key(low), high);
            let id = Matches::new(rows, change).next()?[position];
            low[position] = id + 1;
            Some(id)
        })
    }

    pub fn named_graphs(&self) -> impl Iterator<Item = Id> + '_ {
        self.graphs.iter().copied()
    }

    /// The named graphs that hold no quad. If there are none, that takes no time.
    pub fn empty_graphs(&self) -> Vec<Id> {
        let has_default = self.graph_lens.contains_key(&DEFAULT_GRAPH);
        if self.graphs.len() + usize::from(has_default) == self.graph_lens.len() {
            return Vec::new();
        }
        self.named_graphs().filter(|graph| self.graph_len(*graph) == 0).collect()
    }

    pub fn has_graph(&self, graph: Id) -> bool {
        self.graphs.contains(&graph)
    }

    /// The number of quads in a graph.
    pub fn graph_len(&self, graph: Id) -> usize {
        self.graph_lens.get(&graph).copied().unwrap_or(0)
    }

    /// The graph that holds all the quads. `None` if several hold some, or if there are no quads.
    pub fn sole_graph(&self) -> Option<Id> {
        let (graph, len) = self.graph_lens.get_min()?;
        if *len == self.len { Some(*graph) } else { None }
    }
}
