//! A persistent sorted set. Unlike `imbl`'s, it can be read from a given key on without allocating,
//! which every lookup of a pattern does.

use std::sync::Arc;

use rustc_hash::FxHashSet;

use super::order::Key;

/// A node splits when it has this many items.
const NODE_ITEMS: usize = if cfg!(test) { 4 } else { 64 };

/// A B-tree whose clones share their nodes. Nodes are never merged, since a set lasts only until
/// the next fold.
#[derive(Clone, Default)]
pub struct KeySet {
    root: Arc<Node>,
    /// The levels of branches above the leaves.
    height: usize,
}

/// Only the root may be empty.
#[derive(Clone)]
enum Node {
    Leaf(Vec<Key>),
    Branch(Vec<Child>),
}

#[derive(Clone)]
struct Child {
    last_key: Key,
    node: Arc<Node>,
}

impl KeySet {
    /// The next few keys from `low` on. It is empty only if there are none.
    #[inline]
    pub fn keys_from(&self, low: Key) -> &[Key] {
        let mut node = &*self.root;
        loop {
            match node {
                Node::Leaf(keys) => return &keys[keys.partition_point(|key| *key < low)..],
                Node::Branch(children) => {
                    let place = children.partition_point(|child| child.last_key < low);
                    let Some(child) = children.get(place) else { return &[] };
                    node = &child.node;
                }
            }
        }
    }

    pub fn contains(&self, key: Key) -> bool {
        self.keys_from(key).first() == Some(&key)
    }

    /// Removes the key if it is there, and else adds it.
    pub fn toggle(&mut self, key: Key) {
        let root = Arc::make_mut(&mut self.root);
        root.toggle(key);
        if root.last_key().is_none() {
            *self = Self::default();
        } else if let Some(upper_half) = root.split() {
            let halves = [self.root.clone(), Arc::new(upper_half)];
            self.root = Arc::new(Node::Branch(halves.into_iter().filter_map(Child::new).collect()));
            self.height += 1;
        }
    }

    /// The keys that only one of the sets has, sorted. It passes over the nodes that they share.
    pub fn symmetric_difference(&self, other: &Self) -> Vec<Key> {
        let mut ours = vec![&*self.root];
        let mut theirs = vec![&*other.root];
        for level in (1..=self.height.max(other.height)).rev() {
            if level <= self.height {
                ours = children(&ours);
            }
            if level <= other.height {
                theirs = children(&theirs);
            }
            (ours, theirs) = (without(&ours, &theirs), without(&theirs, &ours));
        }
        let mut keys = Vec::new();
        for node in ours.into_iter().chain(theirs) {
            if let Node::Leaf(leaf) = node {
                keys.extend(leaf);
            }
        }
        keys.sort();
        keys.chunk_by(Key::eq).filter(|copies| copies.len() == 1).map(|copies| copies[0]).collect()
    }
}

fn children<'a>(nodes: &[&'a Node]) -> Vec<&'a Node> {
    let mut found = Vec::new();
    for node in nodes {
        if let Node::Branch(children) = node {
            found.extend(children.iter().map(|child| &*child.node));
        }
    }
    found
}

fn without<'a>(nodes: &[&'a Node], excluded: &[&Node]) -> Vec<&'a Node> {
    let excluded: FxHashSet<*const Node> = excluded.iter().map(|node| &raw const **node).collect();
    nodes.iter().copied().filter(|node| !excluded.contains(&&raw const **node)).collect()
}

impl Child {
    /// `None` if the node is empty.
    fn new(node: Arc<Node>) -> Option<Self> {
        Some(Self { last_key: node.last_key()?, node })
    }
}

impl Default for Node {
    fn default() -> Self {
        Self::Leaf(Vec::new())
    }
}

impl Node {
    fn last_key(&self) -> Option<Key> {
        match self {
            Self::Leaf(keys) => keys.last().copied(),
            Self::Branch(children) => children.last().map(|child| child.last_key),
        }
    }

    fn toggle(&mut self, key: Key) {
        match self {
            Self::Leaf(keys) => match keys.binary_search(&key) {
                Ok(place) => _ = keys.remove(place),
                Err(place) => keys.insert(place, key),
            },
            Self::Branch(children) => {
                let place = children.partition_point(|child| child.last_key < key);
                let place = place.min(children.len() - 1);
                let node = Arc::make_mut(&mut children[place].node);
                node.toggle(key);
                let upper_half = node.split();
                match node.last_key() {
                    Some(last_key) => children[place].last_key = last_key,
                    None => _ = children.remove(place),
                }
                if let Some(child) = upper_half.map(Arc::new).and_then(Child::new) {
                    children.insert(place + 1, child);
                }
            }
        }
    }

    /// Takes the upper half out of a node that is full.
    fn split(&mut self) -> Option<Self> {
        match self {
            Self::Leaf(keys) if keys.len() >= NODE_ITEMS => {
                Some(Self::Leaf(keys.split_off(NODE_ITEMS / 2)))
            }
            Self::Branch(children) if children.len() >= NODE_ITEMS => {
                Some(Self::Branch(children.split_off(NODE_ITEMS / 2)))
            }
            _ => None,
        }
    }
}
