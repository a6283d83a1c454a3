//! The subclass axioms that count in validation though they lie outside the data: in `ontology` and
//! in schema graphs.

use oxrdf::vocab::rdfs;
use oxrdf::{NamedNode, NamedNodeRef, Term, Triple};

use crate::dataset::{Index, Reader, copy};
use crate::error::Result;
use crate::graph::Quads;
use crate::sparql::{Sparql, sparql};
use crate::store::Snapshot;

/// The graph that holds them beside the data.
const GRAPH: NamedNodeRef<'_> = NamedNodeRef::new_unchecked("urn:sparqlmux:hierarchy");

/// Makes of a dataset's content the graph that is validated.
pub struct DataGraph {
    ontology: Quads,
    schema_graphs: Vec<NamedNode>,
    system_graphs: Vec<NamedNode>,
}

impl DataGraph {
    pub fn new(reader: &Reader) -> Self {
        Self {
            ontology: reader.dataset.inputs.ontology.quads.clone(),
            schema_graphs: reader.schema_graphs().graphs,
            system_graphs: reader
                .dialect()
                .system_graphs
                .iter()
                .map(NamedNode::new_unchecked)
                .collect(),
        }
    }

    /// The snapshot without its schema graphs, but with their subclass axioms and the ontology's.
    /// Blocks.
    pub fn of(&self, mut snapshot: Snapshot) -> Snapshot {
        let mut found = axioms(&Snapshot::new(self.ontology.clone(), true));
        if !self.schema_graphs.is_empty() {
            let merged = self.schema_graphs.as_slice().into();
            found.extend(axioms(&Snapshot {
                merged,
                ..Snapshot::new(snapshot.quads.clone(), true)
            }));
        }
        for axiom in found {
            snapshot.quads.insert(axiom.in_graph(GRAPH));
        }
        if !snapshot.merged.is_empty() {
            snapshot.merged = snapshot.merged.iter().cloned().chain([GRAPH.into()]).collect();
        }
        let hidden = self.schema_graphs.iter().chain(&self.system_graphs);
        snapshot.hidden = hidden.filter_map(|graph| snapshot.graph_id(graph)).collect();
        snapshot
    }
}

/// The axioms for a remote store of which only a part is copied.
pub struct Hierarchy(pub Quads);

impl Index for Hierarchy {
    const NAME: &'static str = "hierarchy";

    async fn build(reader: &Reader) -> Result<Self> {
        let mut found = axioms(&Snapshot::new(reader.dataset.inputs.ontology.quads.clone(), true));
        let graphs = reader.schema_graphs().graphs;
        if !reader.dialect().lacks_named_graphs && !graphs.is_empty() {
            let in_graph = |graph| sparql!("GRAPH $graph { ?s rdfs:subClassOf ?o }", graph);
            let in_any = Sparql::union(graphs.iter().map(in_graph));
            let pattern = sparql!("$in_any BIND(rdfs:subClassOf AS ?p)", in_any);
            let stored = copy::matching(reader, &pattern, reader.limits().max_copy_triples).await?;
            found.extend(axioms(&Snapshot::new(stored.value, true)));
        }
        Ok(Self(found.into_iter().collect()))
    }

    fn bytes(&self) -> usize {
        self.0.bytes()
    }
}

/// The axioms between named classes. A restriction is the class of no instance.
fn axioms(snapshot: &Snapshot) -> Vec<Triple> {
    let all = snapshot.triples([None, Some(&Term::from(rdfs::SUB_CLASS_OF)), None]);
    all.filter(|axiom| axiom.subject.is_named_node() && axiom.object.is_named_node()).collect()
}
