//! The layer of changes above the sorted arrays.

use imbl::OrdMap;

use super::ids::{GRAPH, Id, Ids};
use super::key_set::KeySet;
use super::order::{Key, Order};

/// What a key takes in a tree whose nodes are half full.
const KEY_BYTES: usize = 2 * size_of::<Key>();

/// What the sets of one graph take beside their keys.
const GRAPH_BYTES: usize = 400;

/// The quads in which the data differs from its base. One that the base has is removed, and any
/// other is added.
#[derive(Clone, Default)]
pub struct Changes {
    /// A set for each [`Order`].
    all: [KeySet; 3],
    by_graph: ByGraph,
    len: usize,
}

#[derive(Clone, Default)]
enum ByGraph {
    #[default]
    Untouched,
    /// All changes are in this graph, so it needs no sets of its own.
    Sole(Id),
    Several(OrdMap<Id, [KeySet; 3]>),
}

impl Changes {
    #[inline]
    pub fn len(&self) -> usize {
        self.len
    }

    pub fn bytes(&self) -> usize {
        let set_bytes = self.len * Order::ALL.len() * KEY_BYTES;
        match &self.by_graph {
            ByGraph::Several(graphs) => 2 * set_bytes + graphs.len() * GRAPH_BYTES,
            _ => set_bytes,
        }
    }

    pub fn contains(&self, ids: Ids) -> bool {
        self.all[Order::Spo as usize].contains(Order::Spo.key(ids))
    }

    /// Notes a change, or takes it back if it `is_noted` already.
    pub fn toggle(&mut self, ids: Ids, is_noted: bool) {
        let graph = ids[GRAPH];
        match self.by_graph {
            ByGraph::Untouched => self.by_graph = ByGraph::Sole(graph),
            ByGraph::Sole(sole) if sole != graph => {
                self.by_graph = ByGraph::Several(OrdMap::unit(sole, self.all.clone()));
            }
            _ => {}
        }
        if let ByGraph::Several(graphs) = &mut self.by_graph {
            toggle_in_each(graphs.entry(graph).or_default(), ids);
        }
        toggle_in_each(&mut self.all, ids);
        self.len = if is_noted { self.len - 1 } else { self.len + 1 };
    }

    /// The changes of one graph or of all, from the key `low` up to and including `high`. `None` if
    /// there are none.
    #[inline]
    pub fn between(
        &self,
        order: Order,
        graph: Option<Id>,
        low: Key,
        high: Key,
    ) -> Option<Cursor<'_>> {
        let sets = match (graph, &self.by_graph) {
            (Some(graph), ByGraph::Several(graphs)) => graphs.get(&graph)?,
            (Some(graph), ByGraph::Sole(sole)) if graph != *sole => return None,
            _ => &self.all,
        };
        let set = &sets[order as usize];
        Cursor::new(set, set.keys_from(low), order, high)
    }

    /// The quads that only one of the two layers has.
    pub fn symmetric_difference(&self, other: &Self) -> impl Iterator<Item = Ids> {
        let place = Order::Spo as usize;
        let keys = self.all[place].symmetric_difference(&other.all[place]);
        keys.into_iter().map(|key| Order::Spo.ids(key))
    }
}

fn toggle_in_each(sets: &mut [KeySet; 3], ids: Ids) {
    for (set, order) in sets.iter_mut().zip(Order::ALL) {
        set.toggle(order.key(ids));
    }
}

/// One change in a range of them.
#[derive(Clone, Copy)]
pub struct Cursor<'a> {
    set: &'a KeySet,
    /// The change's key, and some of those after it.
    keys: &'a [Key],
    order: Order,
    high: Key,
}

impl<'a> Cursor<'a> {
    #[inline]
    fn new(set: &'a KeySet, keys: &'a [Key], order: Order, high: Key) -> Option<Self> {
        if *keys.first()? > high {
            return None;
        }
        Some(Self { set, keys, order, high })
    }

    pub fn ids(&self) -> Ids {
        self.order.ids(self.keys[0])
    }

    /// Whether the change comes after this quad.
    pub fn is_after(&self, ids: Ids) -> bool {
        self.order.key(ids) < self.keys[0]
    }

    /// The next change. `None` at the end of the range.
    pub fn following(&self) -> Option<Self> {
        let keys = match self.keys {
            [last] => self.set.keys_from(last.checked_add(1)?),
            keys => &keys[1..],
        };
        Self::new(self.set, keys, self.order, self.high)
    }
}
