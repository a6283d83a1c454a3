//! A schema, however it was found.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use indexmap::IndexMap;
use itertools::Itertools;
use oxrdf::vocab::rdfs;
use oxrdf::{NamedNode, Term};

use crate::dataset::Reader;
use crate::discovery::labels::labels;
use crate::error::Result;
use crate::rdf::{Prefixes, lexical};
use crate::sparql::sparql;

/// Graphs that a schema names.
pub(super) const MAX_GRAPHS: usize = 20;
/// Classes that get labels, and prefixes that are read.
const MAX_LABELLED: usize = 500;
/// What an IRI takes in a map, with its text.
const ENTRY_BYTES: usize = 150;

#[derive(Clone, Default)]
pub struct Schema {
    pub graphs: Vec<String>,
    /// The largest first.
    pub classes: Vec<Class>,
    /// The properties of subjects that have no type.
    pub untyped: Properties,
    /// The dataset's prefixes, with those that its vocabularies ask for.
    pub prefixes: Prefixes,
    pub is_approximate: bool,
    /// There are more graphs, classes or properties than were read.
    pub is_cut: bool,
}

#[derive(Debug, Clone, PartialEq)]
pub struct Class {
    pub iri: NamedNode,
    pub label: Option<String>,
    pub instances: u64,
    pub properties: Properties,
}

pub type Properties = BTreeMap<NamedNode, Property>;

#[derive(Debug, Clone, Default, PartialEq)]
pub struct Property {
    /// The number of its triples.
    pub count: u64,
    /// Its values' datatypes and classes, with how often each occurs.
    pub types: BTreeMap<NamedNode, u64>,
    /// The number of its triples whose value is no literal.
    pub links: u64,
    pub example: Option<Term>,
}

impl Class {
    pub(super) fn new(iri: NamedNode, instances: u64) -> Self {
        Self { iri, label: None, instances, properties: Properties::new() }
    }
}

impl Schema {
    /// The properties that lead to a class. Their `types` are the classes that they come from.
    pub fn incoming(&self, class: &NamedNode) -> Properties {
        let typed = self.classes.iter().map(|source| (source.iri.as_ref(), &source.properties));
        let mut incoming = Properties::new();
        for (source, properties) in typed.chain([(rdfs::RESOURCE, &self.untyped)]) {
            for (iri, property) in properties {
                if let Some(count) = property.types.get(class) {
                    let link = incoming.entry(iri.clone()).or_default();
                    link.count += count;
                    link.types.insert(source.into_owned(), *count);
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
            add_up(&mut sum.untyped, &part.untyped);
            for class in &part.classes {
                let total =
                    classes.entry(&class.iri).or_insert_with(|| Class::new(class.iri.clone(), 0));
                total.instances = total.instances.saturating_add(class.instances);
                total.label = total.label.take().or_else(|| class.label.clone());
                add_up(&mut total.properties, &class.properties);
            }
        }
        sum.graphs = sum.graphs.into_iter().unique().take(MAX_GRAPHS).collect();
        sum.classes = classes.into_values().collect();
        sum.sort();
        sum
    }

    /// Puts the largest classes first. Those of one size keep their order.
    pub(super) fn sort(&mut self) {
        self.classes.sort_by_key(|class| Reverse(class.instances));
    }

    /// Puts the classes in order, and adds their labels and the vocabularies' own prefixes.
    pub(super) async fn finish(mut self, reader: &Reader) -> Result<Self> {
        self.classes.retain(|class| class.instances > 0);
        self.sort();
        let iris: Vec<_> =
            self.classes.iter().take(MAX_LABELLED).map(|class| class.iri.clone()).collect();
        let declared =
            reader.dialect().in_any_graph(&sparql!(include_str!("preferred_prefixes.rq")), "g");
        let declared = sparql!(
            "SELECT $distinct ?prefix ?namespace $declared",
            distinct = reader.dialect().distinct_if_affordable(),
            declared,
        );
        let (mut labels, prefixes) = tokio::try_join!(
            labels(reader, &iris),
            reader.rows::<(String, String)>(&declared, MAX_LABELLED)
        )?;
        let type_predicates = reader.dialect().type_predicates();
        for class in &mut self.classes {
            class.properties.retain(|predicate, _| !type_predicates.contains(predicate));
            class.label = labels.remove(&class.iri);
        }
        self.prefixes = reader.dataset.prefixes().clone().with_unused(prefixes.items);
        Ok(self)
    }

    pub(super) fn bytes(&self) -> usize {
        let mut bytes = self.classes.len() * ENTRY_BYTES;
        let of_classes = self.classes.iter().flat_map(|class| class.properties.values());
        for property in of_classes.chain(self.untyped.values()) {
            bytes += (2 + property.types.len()) * ENTRY_BYTES;
            bytes += property.example.as_ref().map_or(0, |example| lexical(example).len());
        }
        bytes
    }
}

fn add_up(totals: &mut Properties, more: &Properties) {
    for (predicate, property) in more {
        let total = totals.entry(predicate.clone()).or_default();
        total.count = total.count.saturating_add(property.count);
        total.links += property.links;
        total.example = total.example.take().or_else(|| property.example.clone());
        for (iri, count) in &property.types {
            let sum = total.types.entry(iri.clone()).or_default();
            *sum = sum.saturating_add(*count);
        }
    }
}
