//! A schema as a dataset's [VoID](https://www.w3.org/TR/void/#class-property-partitions) files
//! describe it.

use std::collections::BTreeMap;
use std::sync::Arc;

use oxrdf::{NamedNode, NamedNodeRef, Term};

use super::model::{Class, MAX_GRAPHS, Properties, Schema, add_count};
use crate::cpu;
use crate::dataset::{Compiled, Inputs, Reader};
use crate::error::Result;
use crate::namespaces::void;
use crate::rdf::lexical;
use crate::store::Snapshot;

const DATATYPE_PARTITION: NamedNodeRef<'_> =
    NamedNodeRef::new_unchecked("http://ldf.fi/void-ext#datatypePartition");
const DATATYPE: NamedNodeRef<'_> = NamedNodeRef::new_unchecked("http://ldf.fi/void-ext#datatype");
const GRAPH_NAME: NamedNodeRef<'_> =
    NamedNodeRef::new_unchecked("http://www.w3.org/ns/sparql-service-description#name");

/// What the files say. It is empty if there are none.
pub struct Void {
    /// Its classes are in no order, and have no labels.
    pub schema: Schema,
    /// The properties of the dataset as a whole.
    pub properties: Properties,
}

pub async fn void(reader: &Reader) -> Result<Arc<Void>> {
    let inputs = reader.dataset.inputs.clone();
    cpu::run(move || inputs.compiled()).await
}

impl Compiled for Void {
    fn compile(inputs: &Inputs) -> Result<Self> {
        let description = Description(Snapshot::new(inputs.void.quads.clone(), true));
        let mut classes = BTreeMap::new();
        for partition in description.outermost(void::CLASS_PARTITION) {
            let Some(iri) = description.iri(&partition, void::CLASS) else { continue };
            let class = classes.entry(iri.clone()).or_insert_with(|| Class::new(iri, 0));
            let size = description.number(&partition, void::ENTITIES);
            let size = size.or_else(|| description.number(&partition, void::DISTINCT_SUBJECTS));
            // That a class is listed says that it has an instance.
            class.instances = class.instances.saturating_add(size.unwrap_or(1));
            for inner in description.values(&partition, void::PROPERTY_PARTITION) {
                description.add_property(&inner, &mut class.properties);
            }
        }
        description.add_linksets(&mut classes);

        let mut properties = Properties::new();
        for partition in description.outermost(void::PROPERTY_PARTITION) {
            description.add_property(&partition, &mut properties);
        }
        let graphs = description.pairs(GRAPH_NAME).take(MAX_GRAPHS);
        let schema = Schema {
            graphs: graphs.map(|(_, name)| lexical(&name).into_owned()).collect(),
            untyped: if classes.is_empty() { properties.clone() } else { Properties::new() },
            classes: classes.into_values().collect(),
            is_approximate: true,
            ..Schema::default()
        };
        Ok(Self { schema, properties })
    }
}

struct Description(Snapshot);

impl Description {
    /// The partitions of whole datasets. Those of a partition are left out, and so are those of a
    /// subset whose dataset has its own, which would count the same things again.
    fn outermost(&self, partitioning: NamedNodeRef<'_>) -> Vec<Term> {
        let mut partitions = Vec::new();
        for (owner, partition) in self.pairs(partitioning) {
            let is_partition = self.iri(&owner, void::CLASS).is_some()
                || self.iri(&owner, void::PROPERTY).is_some();
            let subset = Term::from(void::SUBSET);
            let is_covered = self
                .0
                .triples([None, Some(&subset), Some(&owner)])
                .any(|triple| !self.values(&triple.subject.into(), partitioning).is_empty());
            if !is_partition && !is_covered {
                partitions.push(partition);
            }
        }
        partitions
    }

    fn add_property(&self, partition: &Term, properties: &mut Properties) {
        let Some(predicate) = self.iri(partition, void::PROPERTY) else { return };
        let property = properties.entry(predicate).or_default();
        property.count = property.count.saturating_add(self.triples(partition));
        for inner in self.values(partition, void::CLASS_PARTITION) {
            if let Some(class) = self.iri(&inner, void::CLASS) {
                property.add_target(&class, self.triples(&inner));
            }
        }
        for inner in self.values(partition, DATATYPE_PARTITION) {
            if let Some(datatype) = self.iri(&inner, DATATYPE) {
                add_count(&mut property.types, &datatype, self.triples(&inner));
            }
        }
    }

    /// A linkset between two class partitions says which class a property leads to.
    fn add_linksets(&self, classes: &mut BTreeMap<NamedNode, Class>) {
        for (linkset, predicate) in self.pairs(void::LINK_PREDICATE) {
            let class_at = |end| self.iri(self.values(&linkset, end).first()?, void::CLASS);
            if let Term::NamedNode(predicate) = predicate
                && let Some(source) = class_at(void::SUBJECTS_TARGET)
                && let Some(target) = class_at(void::OBJECTS_TARGET)
                && let Some(class) = classes.get_mut(&source)
            {
                let property = class.properties.entry(predicate).or_default();
                property.count = property.count.max(self.triples(&linkset));
                property.add_target(&target, self.triples(&linkset));
            }
        }
    }

    /// The subject and the object of each triple with this predicate.
    fn pairs(&self, predicate: NamedNodeRef<'_>) -> impl Iterator<Item = (Term, Term)> {
        let triples = self.0.triples([None, Some(&predicate.into()), None]);
        triples.map(|triple| (triple.subject.into(), triple.object))
    }

    fn values(&self, node: &Term, predicate: NamedNodeRef<'_>) -> Vec<Term> {
        let triples = self.0.triples([Some(node), Some(&predicate.into()), None]);
        triples.map(|triple| triple.object).collect()
    }

    fn iri(&self, node: &Term, predicate: NamedNodeRef<'_>) -> Option<NamedNode> {
        self.values(node, predicate).pop()?.try_into().ok()
    }

    fn number(&self, node: &Term, predicate: NamedNodeRef<'_>) -> Option<u64> {
        lexical(&self.values(node, predicate).pop()?).parse().ok()
    }

    /// A partition that gives no number has at least one triple.
    fn triples(&self, partition: &Term) -> u64 {
        self.number(partition, void::TRIPLES).unwrap_or(1)
    }
}
