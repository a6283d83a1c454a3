//! A schema, however it was found.

use std::cmp::Reverse;
use std::collections::{BTreeMap, HashMap};

use indexmap::{IndexMap, IndexSet};
use itertools::Itertools;
use oxrdf::vocab::rdfs;
use oxrdf::{NamedNode, Term};

use crate::discovery::labels::Labels;
use crate::rdf::{Prefixes, lexical, reach};

/// Graphs that a schema names.
pub(super) const MAX_GRAPHS: usize = 20;
/// What an IRI takes in a map, with its text.
const ENTRY_BYTES: usize = 150;

#[derive(Clone, Default)]
pub struct Schema {
    pub graphs: Vec<String>,
    /// Those of the data and then the machinery, each with the largest first.
    pub classes: Vec<Class>,
    /// The properties of subjects that have no type.
    pub untyped: Properties,
    /// The classes directly above each of `classes`, and above those in turn.
    pub parents: BTreeMap<NamedNode, Vec<NamedNode>>,
    /// The labels of the first classes and properties, and of the opaque IRIs among their values.
    pub labels: Labels,
    /// The dataset's prefixes, with those that its vocabularies ask for.
    pub prefixes: Prefixes,
    pub is_approximate: bool,
    /// There are more graphs, classes or properties than were read.
    pub is_cut: bool,
    /// Its properties have their `values` and `range`, which takes a look at all the data.
    pub has_values: bool,
    /// The subclass links could not be read.
    pub lacks_hierarchy: bool,
}

#[derive(Debug, Clone, PartialEq)]
pub struct Class {
    pub iri: NamedNode,
    pub instances: u64,
    pub properties: Properties,
    /// The triples that point to its instances, by predicate. It is empty unless they were counted.
    pub incoming: Counts,
    /// It belongs to an ontology or the like, and not to the data.
    pub is_machinery: bool,
}

pub type Properties = BTreeMap<NamedNode, Property>;
pub type Counts = BTreeMap<NamedNode, u64>;

#[derive(Debug, Clone, Default, PartialEq)]
pub struct Property {
    /// The number of its triples.
    pub count: u64,
    /// Its values' datatypes and classes, with how often each occurs.
    pub types: Counts,
    /// The classes among those.
    pub targets: Counts,
    /// The number of its triples whose value is no literal.
    pub links: u64,
    pub example: Option<Term>,
    /// All its values with their counts, the commonest first. It is empty unless they are few.
    pub values: Vec<(Term, u64)>,
    /// The least and the greatest of its numbers or dates.
    pub range: Option<[Term; 2]>,
}

impl Class {
    pub(super) fn new(iri: NamedNode, instances: u64) -> Self {
        let properties = Properties::new();
        Self { iri, instances, properties, incoming: Counts::new(), is_machinery: false }
    }
}

impl Property {
    /// Notes that so many more of its values are of this class.
    pub(super) fn add_target(&mut self, class: &NamedNode, count: u64) {
        add_count(&mut self.types, class, count);
        add_count(&mut self.targets, class, count);
    }
}

impl Schema {
    pub fn class(&self, iri: &NamedNode) -> Option<&Class> {
        self.classes.iter().find(|class| class.iri == *iri)
    }

    pub fn parents_of(&self, class: &NamedNode) -> &[NamedNode] {
        self.parents.get(class).map_or(&[], Vec::as_slice)
    }

    /// All the classes above these, the nearest first.
    pub fn ancestors<'a>(
        &'a self,
        classes: impl IntoIterator<Item = &'a NamedNode>,
    ) -> IndexSet<&'a NamedNode> {
        let parents = classes.into_iter().flat_map(|class| self.parents_of(class));
        reach(parents, |&class| self.parents_of(class))
    }

    /// The classes that have instances only through their subclasses, the nearest first.
    pub(super) fn classes_without_instances(&self) -> impl Iterator<Item = &NamedNode> {
        let above = self.ancestors(self.classes.iter().map(|class| &class.iri));
        above.into_iter().filter(|class| self.class(class).is_none())
    }

    /// The classes that have instances and lie below this one, the largest first.
    pub fn subclasses(&self, class: &NamedNode) -> Vec<&Class> {
        let mut children = HashMap::<_, Vec<_>>::new();
        for (child, parents) in &self.parents {
            for parent in parents {
                children.entry(parent).or_default().push(child);
            }
        }
        let below = reach([class], |own| children.get(own).into_iter().flatten().copied());
        self.classes.iter().filter(|own| own.iri != *class && below.contains(&own.iri)).collect()
    }

    /// The properties that lead to a class. Their `types` are the classes that they come from.
    pub fn incoming(&self, class: &Class) -> Properties {
        let typed = self.classes.iter().map(|source| (source.iri.as_ref(), &source.properties));
        let mut incoming = Properties::new();
        for (source, properties) in typed.chain([(rdfs::RESOURCE, &self.untyped)]) {
            for (iri, property) in properties {
                if let Some(&count) = property.targets.get(&class.iri) {
                    let link = incoming.entry(iri.clone()).or_default();
                    // Two classes may have the same instances, so their counts cannot be added.
                    link.count = class.incoming.get(iri).copied().unwrap_or(link.count.max(count));
                    link.types.insert(source.into_owned(), count);
                }
            }
        }
        incoming
    }

    /// The schema of a union, from those of its members. What two of them hold counts twice.
    pub(super) fn sum(parts: &[impl AsRef<Self>], prefixes: Prefixes) -> Self {
        let mut sum = Self { prefixes, is_approximate: true, ..Self::default() };
        let mut classes = IndexMap::new();
        for part in parts.iter().map(AsRef::as_ref) {
            sum.graphs.extend_from_slice(&part.graphs);
            sum.is_cut |= part.is_cut;
            sum.lacks_hierarchy |= part.lacks_hierarchy;
            add_up(&mut sum.untyped, &part.untyped);
            for (term, label) in &part.labels {
                sum.labels.entry(term.clone()).or_insert_with(|| label.clone());
            }
            for (class, parents) in &part.parents {
                let all = sum.parents.entry(class.clone()).or_default();
                *all = all.iter().chain(parents).unique().cloned().collect();
            }
            for class in &part.classes {
                let total = classes.entry(&class.iri).or_insert_with(|| Class {
                    is_machinery: true,
                    ..Class::new(class.iri.clone(), 0)
                });
                total.instances = total.instances.saturating_add(class.instances);
                total.is_machinery &= class.is_machinery;
                add_up(&mut total.properties, &class.properties);
            }
        }
        sum.graphs = sum.graphs.into_iter().unique().take(MAX_GRAPHS).collect();
        sum.classes = classes.into_values().collect();
        sum.sort();
        sum
    }

    /// Puts the data's classes first, and the largest first. Those of one size keep their order.
    pub(super) fn sort(&mut self) {
        self.classes.sort_by_key(|class| (class.is_machinery, Reverse(class.instances)));
    }

    pub(super) fn bytes(&self) -> usize {
        let mut entries = self.classes.len() + 2 * self.parents.len() + self.labels.len();
        entries += self.classes.iter().map(|class| class.incoming.len()).sum::<usize>();
        let mut text_bytes = 0;
        let of_classes = self.classes.iter().flat_map(|class| class.properties.values());
        for property in of_classes.chain(self.untyped.values()) {
            entries += 3 + property.types.len() + property.targets.len() + property.values.len();
            text_bytes += property.example.as_ref().map_or(0, |example| lexical(example).len());
        }
        entries * ENTRY_BYTES + text_bytes
    }
}

/// Adds one member's properties to those of a union. Values and ranges are left out, since a member
/// that was not counted may have others.
fn add_up(totals: &mut Properties, more: &Properties) {
    for (predicate, property) in more {
        let total = totals.entry(predicate.clone()).or_default();
        total.count = total.count.saturating_add(property.count);
        total.links += property.links;
        total.example = total.example.take().or_else(|| property.example.clone());
        for (iri, count) in &property.types {
            add_count(&mut total.types, iri, *count);
        }
        for (iri, count) in &property.targets {
            add_count(&mut total.targets, iri, *count);
        }
    }
}

pub(super) fn add_count(counts: &mut Counts, iri: &NamedNode, count: u64) {
    let sum = counts.entry(iri.clone()).or_default();
    *sum = sum.saturating_add(count);
}
