//! Reads the triples that rules start from: some relations of a dataset, and its ontology.

use std::collections::BTreeMap;
use std::sync::Arc;

use oxrdf::vocab::{rdf, rdfs};
use oxrdf::{BlankNode, GraphName, NamedNode, NamedNodeRef, Quad};

use super::relation::{Relation, Relations, UNNAMED};
use crate::cpu::{self, Reservation, Reserved};
use crate::dataset::copy::{self, DataCopy, in_data_graphs};
use crate::dataset::{Dataset, Reader, index};
use crate::error::Result;
use crate::graph::{DEFAULT_GRAPH, Quads};
use crate::rdf::{is_nameable, relabel};
use crate::sparql::{Sparql, sparql};
use crate::store::{Snapshot, Typing};

/// Inferred triples go into each graph that describes their subject. Where a graph does so only by
/// relations that are not copied, the copy has a triple with this as its predicate and its object.
const DESCRIBED: NamedNodeRef<'_> = NamedNodeRef::new_unchecked("urn:sparqlmux:described");

/// A part of a dataset.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub struct Part {
    pub relations: Relations,
    /// It shows which graphs describe each subject.
    pub has_graphs: bool,
}

pub struct Premises {
    pub quads: Quads,
    _reservation: Option<Reservation>,
}

impl Part {
    pub fn whole() -> Self {
        Self { relations: Relations::everything(), has_graphs: true }
    }

    pub fn covers(&self, other: &Self) -> bool {
        self.relations.covers_all(&other.relations) && (self.has_graphs || !other.has_graphs)
    }

    /// Fails with `too_large` if it would be a copy of more than `max_triples`.
    pub async fn read(&self, reader: &Reader, max_triples: usize) -> Result<Premises> {
        if self.relations.is_everything() {
            return read_whole(reader).await;
        }
        let mut pattern = in_data_graphs(&self.triples(), reader);
        if self.has_graphs && !reader.dialect().lacks_named_graphs {
            pattern = Sparql::union([pattern, self.other_subjects(reader)]);
        }
        let Reserved { value, reservation } =
            copy::relations(reader, &pattern, max_triples).await?;
        Ok(Premises { quads: value, _reservation: Some(reservation) })
    }

    /// Binds `?s ?p ?o` to the triples of its relations.
    fn triples(&self) -> Sparql {
        let mut objects_by_predicate = BTreeMap::<_, Vec<_>>::new();
        let mut branches = Vec::new();
        for Relation { predicate, object } in self.relations.iter() {
            let Some(predicate) = predicate else { continue };
            if !is_nameable(predicate) {
                continue;
            }
            let triple = sparql!("?s $predicate ?o BIND($predicate AS ?p)", predicate);
            match object {
                Some(object) if *object == UNNAMED => {
                    branches.push(sparql!("$triple FILTER(isBlank(?o))", triple));
                }
                Some(object) if is_nameable(object) => {
                    objects_by_predicate.entry(predicate).or_default().push(object);
                }
                _ => branches.push(triple),
            }
        }
        for (predicate, objects) in objects_by_predicate {
            branches.push(sparql!(
                "VALUES ?o { $objects } ?s $predicate ?o BIND($predicate AS ?p)",
                objects,
                predicate
            ));
        }
        Sparql::union(branches)
    }

    /// Binds `?s ?p ?o ?g` to the [`DESCRIBED`] statements.
    fn other_subjects(&self, reader: &Reader) -> Sparql {
        let mut filters = Vec::new();
        for relation in self.relations.iter() {
            if let Relation { predicate: Some(predicate), object: None } = relation {
                filters.push(sparql!(
                    "FILTER NOT EXISTS { GRAPH ?g { ?s $predicate ?value } }",
                    predicate
                ));
            }
        }
        sparql!(
            "{ SELECT DISTINCT ?s ?g { $quads FILTER(BOUND(?g)) } } $filters
             BIND($DESCRIBED AS ?p) BIND($DESCRIBED AS ?o)",
            quads = in_data_graphs(&sparql!("?s ?any ?other"), reader),
            filters,
            DESCRIBED,
        )
    }
}

/// All of a dataset. Embedded data is shared, and not copied.
async fn read_whole(reader: &Reader) -> Result<Premises> {
    let data = match reader.snapshot().await? {
        Some(snapshot) => snapshot,
        None if reader.dialect().forbids_scans => return Err(copy::too_large(0)),
        None => index::current::<DataCopy>(reader).await?.snapshot.clone(),
    };
    let schema_graphs = reader.schema_graphs().graphs;
    cpu::run(move || {
        let quads = without_foreign_graphs(&data, &schema_graphs);
        Ok(Premises { quads, _reservation: None })
    })
    .await
}

/// The quads without the graphs that `default_graphs` leaves out, but with the schema graphs.
fn without_foreign_graphs(data: &Snapshot, schema_graphs: &[NamedNode]) -> Quads {
    let schema_graphs: Vec<_> =
        schema_graphs.iter().filter_map(|graph| data.graph_id(graph)).collect();
    let mut quads = data.quads.clone();
    for graph in data.quads.named_graphs().chain([DEFAULT_GRAPH]) {
        if !data.is_in_union(graph) && !schema_graphs.contains(&graph) {
            quads.clear_graph(graph, true);
        }
    }
    quads
}

/// Adds the `ontology` files of the datasets. Blocks.
pub fn add_ontologies(quads: &mut Quads, datasets: &[Arc<Dataset>]) {
    for (number, dataset) in datasets.iter().enumerate() {
        let ontology = Snapshot::new(dataset.inputs.ontology.quads.clone(), true);
        for mut triple in ontology.triples([None; 3]) {
            // Files and datasets number their blank nodes alike.
            relabel(&mut triple, &mut |node| {
                BlankNode::new_unchecked(format!("ontology{number}-{}", node.as_str()))
            });
            quads.insert(triple.in_graph(GraphName::DefaultGraph));
        }
    }
}

/// Adds the axioms by which a dataset's own predicates for types and subclasses mean the same as
/// the standard ones.
pub fn add_typing(quads: &mut Quads, typing: &Typing) {
    let pairs = [
        (typing.type_predicate.as_ref(), rdf::TYPE),
        (typing.subclass_predicate.as_ref(), rdfs::SUB_CLASS_OF),
    ];
    for (own, standard) in pairs {
        if own != standard {
            quads.insert(Quad::new(own, rdfs::SUB_PROPERTY_OF, standard, GraphName::DefaultGraph));
            quads.insert(Quad::new(standard, rdfs::SUB_PROPERTY_OF, own, GraphName::DefaultGraph));
        }
    }
}
