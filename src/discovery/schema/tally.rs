//! The counts behind a schema, in a form that can go down as well as up.

use std::cmp::Reverse;
use std::sync::Arc;

use hashbrown::HashMap;
use itertools::Itertools;
use oxrdf::NamedNode;

use super::model::{Class, MAX_GRAPHS, Properties, Schema};
use super::usage::Usage;
use super::values::{End, Values};

/// The classes that a schema lists.
pub const MAX_CLASSES: usize = 50_000;

/// A clone shares nearly all its memory. Its keys are IRIs.
#[derive(Clone, Default)]
pub struct Tally {
    graph_sizes: imbl::OrdMap<String, u64>,
    graphs_by_size: imbl::OrdSet<(Reverse<u64>, String)>,
    classes: HashMap<String, Arc<Subjects>>,
    untyped: Arc<Subjects>,
    /// The store had more groups than were read.
    pub is_cut: bool,
    /// The store could not tell which values occur, or their ranges.
    pub lacks_values: bool,
}

/// The instances of one class, or the subjects that have none.
#[derive(Clone, Default)]
pub struct Subjects {
    pub instances: u64,
    predicates: HashMap<String, Arc<Usage>>,
    /// The triples that point to them, by predicate.
    incoming: HashMap<String, u64>,
}

/// An end of a range that has to be looked up again.
#[derive(PartialEq)]
pub struct LostEnd {
    /// `None` for the subjects without a class.
    pub class: Option<NamedNode>,
    pub predicate: NamedNode,
    pub datatype: NamedNode,
    pub end: End,
}

/// Whether something is counted in or out.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Sign {
    Plus,
    Minus,
}

impl Sign {
    pub fn apply(self, total: &mut u64, count: u64) {
        *total = match self {
            Self::Plus => total.saturating_add(count),
            Self::Minus => total.saturating_sub(count),
        };
    }
}

impl Tally {
    pub fn count_in_graph(&mut self, graph: String, sign: Sign, count: u64) {
        let mut size = self.graph_sizes.remove(&graph).unwrap_or_default();
        self.graphs_by_size.remove(&(Reverse(size), graph.clone()));
        sign.apply(&mut size, count);
        if size > 0 {
            self.graphs_by_size.insert((Reverse(size), graph.clone()));
            self.graph_sizes.insert(graph, size);
        }
    }

    pub fn has_graphs(&self) -> bool {
        !self.graph_sizes.is_empty()
    }

    pub fn has_graph(&self, graph: &NamedNode) -> bool {
        self.graph_sizes.contains_key(graph.as_str())
    }

    /// The instances of a class, or with `None` the subjects that have none.
    pub fn subjects(&mut self, class: Option<&str>) -> &mut Subjects {
        Arc::make_mut(match class {
            Some(class) => self.classes.entry_ref(class).or_default(),
            None => &mut self.untyped,
        })
    }

    pub fn usage(&mut self, class: Option<&NamedNode>, predicate: &NamedNode) -> &mut Usage {
        self.subjects(class.map(NamedNode::as_str)).usage(predicate.as_str())
    }

    /// Each usage with its class, if any, and its predicate.
    pub fn usages(&self) -> impl Iterator<Item = (Option<&str>, &str, &Usage)> {
        let typed = self.classes.iter().map(|(class, subjects)| (Some(class.as_str()), subjects));
        typed.chain([(None, &self.untyped)]).flat_map(|(class, subjects)| {
            let predicates = subjects.predicates.iter();
            predicates.map(move |(predicate, usage)| (class, predicate.as_str(), &**usage))
        })
    }

    /// Forgets what is no longer in use, and tells whether enough is left of the rest's values.
    pub fn tidy(&mut self) -> bool {
        self.classes.retain(|_, subjects| subjects.instances > 0);
        let mut has_enough = true;
        // What is shared has not changed.
        for subjects in
            self.classes.values_mut().chain([&mut self.untyped]).filter_map(Arc::get_mut)
        {
            subjects.incoming.retain(|_, count| *count > 0);
            subjects.predicates.retain(|_, usage| usage.count() > 0);
            for usage in subjects.predicates.values_mut().filter_map(Arc::get_mut) {
                usage.targets.retain(|_, count| *count > 0);
                usage.by_datatype.retain(|_, values| values.count() > 0);
                has_enough &= usage.has_examples();
                has_enough &= self.lacks_values || usage.can_tell_values();
            }
        }
        has_enough
    }

    pub fn lost_ends(&self) -> Vec<LostEnd> {
        let mut lost = Vec::new();
        if self.lacks_values {
            return lost;
        }
        for (class, predicate, usage) in self.usages() {
            for (datatype, values) in &usage.by_datatype {
                for end in [End::Low, End::High].into_iter().filter(|end| values.has_lost(*end)) {
                    lost.push(LostEnd {
                        class: class.map(NamedNode::new_unchecked),
                        predicate: NamedNode::new_unchecked(predicate),
                        datatype: NamedNode::new_unchecked(datatype),
                        end,
                    });
                }
            }
        }
        lost
    }

    /// A schema without labels, hierarchy and prefixes.
    pub fn schema(&self) -> Schema {
        let by_size =
            self.classes.iter().sorted_by_key(|(iri, own)| (Reverse(own.instances), *iri));
        let mut classes = Vec::new();
        for (iri, subjects) in by_size.take(MAX_CLASSES) {
            let mut class = Class::new(NamedNode::new_unchecked(iri), subjects.instances);
            class.properties = self.properties(subjects);
            for (predicate, count) in &subjects.incoming {
                class.incoming.insert(NamedNode::new_unchecked(predicate), *count);
            }
            classes.push(class);
        }
        let largest_graphs = self.graphs_by_size.iter().take(MAX_GRAPHS);
        Schema {
            graphs: largest_graphs.map(|(_, graph)| graph.clone()).collect(),
            classes,
            untyped: self.properties(&self.untyped),
            has_values: !self.lacks_values,
            is_cut: self.is_cut
                || self.graph_sizes.len() > MAX_GRAPHS
                || self.classes.len() > MAX_CLASSES,
            ..Schema::default()
        }
    }

    fn properties(&self, subjects: &Subjects) -> Properties {
        let mut properties = Properties::new();
        for (predicate, usage) in &subjects.predicates {
            let mut property = usage.property();
            if !self.lacks_values {
                property.values = usage.listed_values().unwrap_or_default();
                property.range = usage.range();
            }
            properties.insert(NamedNode::new_unchecked(predicate), property);
        }
        properties
    }

    /// An estimate of the memory that it holds.
    pub fn bytes(&self) -> usize {
        const ENTRY_BYTES: usize = 200;
        let mut entries = 2 * self.graph_sizes.len();
        entries += self.classes.values().map(|own| 1 + own.incoming.len()).sum::<usize>();
        for (.., usage) in self.usages() {
            entries += 1 + usage.targets.len();
            entries += usage.by_datatype.values().map(Values::kept).sum::<usize>();
        }
        entries * ENTRY_BYTES
    }
}

impl Subjects {
    pub fn usage(&mut self, predicate: &str) -> &mut Usage {
        Arc::make_mut(self.predicates.entry_ref(predicate).or_default())
    }

    pub fn incoming(&mut self, predicate: &str) -> &mut u64 {
        self.incoming.entry_ref(predicate).or_default()
    }
}
