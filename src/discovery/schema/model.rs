//! A schema, however it was found.

use std::collections::BTreeMap;

use oxrdf::vocab::{rdf, rdfs};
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

#[derive(Clone)]
pub struct Class {
    pub iri: NamedNode,
    pub label: Option<String>,
    pub instances: u64,
    pub properties: Properties,
}

pub type Properties = BTreeMap<NamedNode, Property>;

#[derive(Clone, Default)]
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

    /// Puts the classes in order, and adds their labels and the vocabularies' own prefixes.
    pub(super) async fn finish(mut self, reader: &Reader) -> Result<Self> {
        self.classes.retain(|class| class.instances > 0);
        self.classes.sort_by(|a, b| b.instances.cmp(&a.instances).then_with(|| a.iri.cmp(&b.iri)));
        let iris: Vec<_> =
            self.classes.iter().take(MAX_LABELLED).map(|class| class.iri.clone()).collect();
        let declared =
            reader.dialect().in_any_graph(&sparql!(include_str!("preferred_prefixes.rq")), "g");
        let declared = sparql!("SELECT DISTINCT ?prefix ?namespace $declared", declared);
        let (mut labels, prefixes) = tokio::try_join!(
            labels(reader, &iris),
            reader.rows::<(String, String)>(&declared, MAX_LABELLED)
        )?;
        for class in &mut self.classes {
            class.properties.remove(&rdf::TYPE.into_owned());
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
