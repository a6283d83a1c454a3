//! The sorted arrays that snapshots share. They never change.

use super::ids::{GRAPH, Id, Ids, OBJECT, PREDICATE, SUBJECT};
use super::index::{Index, narrow};
use super::order::Order;
use super::statistics::Census;

/// Reading this many adjacent rows is faster than a search of a large array.
const NEARBY_ROWS: usize = 32;

#[derive(Default)]
pub struct Base {
    /// An index for each [`Order`].
    indexes: [Index; 3],
    /// The same orders within each graph. `None` unless there are several graphs.
    by_graph: Option<[Index; 3]>,
    pub census: Census,
}

impl Base {
    /// The rows must be sorted and distinct.
    pub fn new(mut rows: Vec<Ids>) -> Self {
        rows.shrink_to_fit();
        let has_several_graphs = rows.iter().any(|row| row[GRAPH] != rows[0][GRAPH]);
        // Grouping is stable, so each order follows from another in linear time.
        let spo = Index::of_grouped(rows, SUBJECT);
        let osp = Index::grouping(spo.rows().iter(), OBJECT);
        let pos = Index::grouping(osp.rows().iter(), PREDICATE);
        let census = Census::new(&spo, &pos, &osp);
        let indexes = [spo, pos, osp];
        let mut by_graph = None;
        if has_several_graphs {
            let group_by_graph = |index: &Index| Index::grouping(index.rows().iter(), GRAPH);
            by_graph = Some(indexes.each_ref().map(group_by_graph));
        }
        Self { indexes, by_graph, census }
    }

    pub fn len(&self) -> usize {
        self.rows(Order::Spo).len()
    }

    pub fn bytes(&self) -> usize {
        let indexes = self.indexes.iter().chain(self.by_graph.iter().flatten());
        indexes.map(Index::bytes).sum::<usize>() + self.census.bytes()
    }

    pub fn rows(&self, order: Order) -> &[Ids] {
        self.indexes[order as usize].rows()
    }

    /// The rows of each graph.
    pub fn graphs(&self) -> Vec<&[Ids]> {
        match &self.by_graph {
            Some([index, ..]) => index.groups().collect(),
            None if self.len() == 0 => Vec::new(),
            None => vec![self.rows(Order::Spo)],
        }
    }

    pub fn contains(&self, [subject, predicate, object, graph]: Ids) -> bool {
        let copies = self.in_all_graphs([Some(subject), Some(predicate), Some(object)]);
        copies.binary_search_by_key(&graph, |row| row[GRAPH]).is_ok()
    }

    /// The matching rows, in the [`Order`] of the pattern.
    #[inline]
    pub fn matching(&self, pattern: [Option<Id>; 4]) -> &[Ids] {
        let [subject, predicate, object, graph] = pattern;
        let rows = self.in_all_graphs([subject, predicate, object]);
        let Some(graph) = graph else { return rows };
        let Some(by_graph) = &self.by_graph else {
            let is_sole_graph = rows.first().is_some_and(|row| row[GRAPH] == graph);
            return if is_sole_graph { rows } else { &[] };
        };
        if let Some(rows) = nearby(rows, GRAPH, graph) {
            return rows;
        }
        let order = Order::of(pattern);
        let mut rows = by_graph[order as usize].group(graph);
        for position in order.positions() {
            let Some(id) = pattern[position] else { break };
            rows = narrow(rows, position, id);
        }
        rows
    }

    #[inline]
    fn in_all_graphs(&self, pattern: [Option<Id>; 3]) -> &[Ids] {
        let [spo, pos, osp] = &self.indexes;
        match pattern {
            [None, None, None] => spo.rows(),
            [Some(subject), None, None] => spo.group(subject),
            [None, Some(predicate), None] => pos.group(predicate),
            [None, None, Some(object)] => osp.group(object),
            [Some(subject), Some(predicate), None] => {
                narrow(spo.group(subject), PREDICATE, predicate)
            }
            [Some(subject), Some(predicate), Some(object)] => {
                narrow(narrow(spo.group(subject), PREDICATE, predicate), OBJECT, object)
            }
            [Some(subject), None, Some(object)] => narrow(osp.group(object), SUBJECT, subject),
            // Both indexes have these rows in the order of their subjects.
            [None, Some(predicate), Some(object)] => {
                nearby(osp.group(object), PREDICATE, predicate)
                    .unwrap_or_else(|| narrow(pos.group(predicate), OBJECT, object))
            }
        }
    }
}

/// The rows that have `id` in a position by which they are not sorted. `None` if there are too many
/// to read through, or if those that have it are not adjacent.
#[inline]
fn nearby(rows: &[Ids], position: usize, id: Id) -> Option<&[Ids]> {
    if rows.len() > NEARBY_ROWS {
        return None;
    }
    let has_id = |row: &&Ids| row[position] == id;
    let rows = &rows[rows.iter().take_while(|row| !has_id(row)).count()..];
    let (found, rest) = rows.split_at(rows.iter().take_while(has_id).count());
    if rest.iter().any(|row| has_id(&row)) { None } else { Some(found) }
}
