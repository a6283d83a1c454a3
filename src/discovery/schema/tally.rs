//! The counts behind a schema, in a form that can go down as well as up.

use std::cmp::Reverse;
use std::hash::BuildHasher;
use std::sync::Arc;

use hashbrown::HashMap;
use itertools::Itertools;
use oxrdf::{NamedNode, Term, TermRef};
use rustc_hash::FxBuildHasher;

use super::model::{Class, MAX_GRAPHS, Properties, Property, Schema};

/// The classes that a schema lists.
pub const MAX_CLASSES: usize = 50_000;
/// The values that are kept of one kind, so that the example can be replaced when it is deleted.
const MAX_EXAMPLES: usize = 8;

/// In the place of a datatype, it stands for the values that are no literals.
pub const LINKS: &str = "";

/// A clone shares nearly all its memory. Its keys are IRIs.
#[derive(Clone, Default)]
pub struct Tally {
    graph_sizes: imbl::OrdMap<String, u64>,
    graphs_by_size: imbl::OrdSet<(Reverse<u64>, String)>,
    classes: HashMap<String, Arc<Subjects>>,
    untyped: Arc<Subjects>,
    /// The store had more groups than were read.
    pub is_cut: bool,
}

/// The instances of one class, or the subjects that have none.
#[derive(Clone, Default)]
pub struct Subjects {
    pub instances: u64,
    predicates: HashMap<String, Usage>,
}

/// The triples of some subjects that have one predicate.
#[derive(Clone, Default)]
pub struct Usage {
    by_datatype: HashMap<String, Values>,
    /// By the class of the object.
    targets: HashMap<String, u64>,
}

/// Values of one datatype. The example is the one with the least hash, which depends only on the
/// data, and which a deletion seldom hits.
#[derive(Clone, Default)]
struct Values {
    count: u64,
    /// The values with the least hashes, in that order.
    examples: Vec<Example>,
}

#[derive(Clone)]
struct Example {
    hash: u64,
    value: Term,
    count: u64,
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

    /// Forgets what is no longer in use, and tells whether all the rest still has an example.
    pub fn tidy(&mut self) -> bool {
        self.classes.retain(|_, subjects| subjects.instances > 0);
        let mut has_examples = true;
        // What is shared has not changed.
        for subjects in
            self.classes.values_mut().chain([&mut self.untyped]).filter_map(Arc::get_mut)
        {
            subjects.predicates.retain(|_, usage| {
                usage.targets.retain(|_, count| *count > 0);
                usage.by_datatype.retain(|_, values| values.count > 0);
                has_examples &= usage.by_datatype.values().all(|own| !own.examples.is_empty());
                !usage.by_datatype.is_empty()
            });
        }
        has_examples
    }

    /// A schema without labels and prefixes.
    pub fn schema(&self) -> Schema {
        let by_size =
            self.classes.iter().sorted_by_key(|(iri, own)| (Reverse(own.instances), *iri));
        let class = |(iri, subjects): (&String, &Arc<Subjects>)| Class {
            properties: subjects.properties(),
            ..Class::new(NamedNode::new_unchecked(iri), subjects.instances)
        };
        let largest_graphs = self.graphs_by_size.iter().take(MAX_GRAPHS);
        Schema {
            graphs: largest_graphs.map(|(_, graph)| graph.clone()).collect(),
            classes: by_size.take(MAX_CLASSES).map(class).collect(),
            untyped: self.untyped.properties(),
            is_cut: self.is_cut
                || self.graph_sizes.len() > MAX_GRAPHS
                || self.classes.len() > MAX_CLASSES,
            ..Schema::default()
        }
    }

    /// An estimate of the memory that it holds.
    pub fn bytes(&self) -> usize {
        const ENTRY_BYTES: usize = 200;
        let all = self.classes.values().chain([&self.untyped]);
        let mut entries = 2 * self.graph_sizes.len() + self.classes.len();
        for usage in all.flat_map(|subjects| subjects.predicates.values()) {
            entries += 1 + usage.targets.len();
            entries += usage.by_datatype.values().map(|own| own.examples.len()).sum::<usize>();
        }
        entries * ENTRY_BYTES
    }
}

impl Subjects {
    pub fn usage(&mut self, predicate: &str) -> &mut Usage {
        self.predicates.entry_ref(predicate).or_default()
    }

    fn properties(&self) -> Properties {
        let all = self.predicates.iter();
        all.map(|(iri, usage)| (NamedNode::new_unchecked(iri), usage.property())).collect()
    }
}

impl Usage {
    pub fn count_value(&mut self, datatype: &str, value: TermRef<'_>, sign: Sign) {
        let values = self.by_datatype.entry_ref(datatype).or_default();
        match sign {
            Sign::Plus => values.add(value),
            Sign::Minus => values.remove(value),
        }
    }

    /// Adds values of which only their number and one example are known.
    pub fn add_sampled(&mut self, datatype: &str, count: u64, example: Option<Term>) {
        let values = self.by_datatype.entry_ref(datatype).or_default();
        let total = values.count.saturating_add(count);
        if let Some(example) = example {
            values.add(example.as_ref());
        }
        values.count = total;
    }

    pub fn count_target(&mut self, class: &str, sign: Sign, count: u64) {
        sign.apply(self.targets.entry_ref(class).or_default(), count);
    }

    fn property(&self) -> Property {
        let mut property = Property::default();
        for (datatype, values) in &self.by_datatype {
            property.count += values.count;
            if datatype == LINKS {
                property.links = values.count;
            } else {
                property.types.insert(NamedNode::new_unchecked(datatype), values.count);
            }
        }
        for (class, count) in &self.targets {
            *property.types.entry(NamedNode::new_unchecked(class)).or_default() += count;
        }
        let commonest =
            self.by_datatype.iter().max_by_key(|(datatype, own)| (own.count, *datatype));
        let example = commonest.and_then(|(_, values)| values.examples.first());
        property.example = example.map(|example| example.value.clone());
        property
    }
}

impl Values {
    fn add(&mut self, value: TermRef<'_>) {
        let hash = FxBuildHasher.hash_one(value);
        match self.examples.binary_search_by_key(&hash, |example| example.hash) {
            Ok(place) => self.examples[place].count += 1,
            // After the last example, a value that is not kept might come before this one.
            Err(place) if place == self.examples.len() && !self.has_room_and_all() => {}
            Err(place) => {
                self.examples.insert(place, Example { hash, value: value.into_owned(), count: 1 });
                self.examples.truncate(MAX_EXAMPLES);
            }
        }
        self.count += 1;
    }

    fn has_room_and_all(&self) -> bool {
        self.examples.len() < MAX_EXAMPLES
            && self.examples.iter().map(|example| example.count).sum::<u64>() == self.count
    }

    fn remove(&mut self, value: TermRef<'_>) {
        let hash = FxBuildHasher.hash_one(value);
        if let Ok(place) = self.examples.binary_search_by_key(&hash, |example| example.hash) {
            self.examples[place].count -= 1;
            self.examples.retain(|example| example.count > 0);
        }
        self.count = self.count.saturating_sub(1);
    }
}
