//! The subclass axioms that count in validation though they lie outside the data: in `ontology` and
//! in schema graphs.

use oxrdf::vocab::rdfs;
use oxrdf::{NamedNode, NamedNodeRef, Term, Triple};

use crate::copy;
use crate::error::Result;
use crate::graph::Quads;
use crate::router::{Call, Dataset};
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
    pub fn new(dataset: &Dataset) -> Self {
        Self {
            ontology: dataset.inputs.ontology.quads.clone(),
            schema_graphs: dataset
                .settings
                .schema_graphs
                .iter()
                .map(|graph| graph.0.clone())
                .collect(),
            system_graphs: dataset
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
            found.extend(axioms(&Snapshot {
                merged: self.schema_graphs.as_slice().into(),
                ..Snapshot::new(snapshot.quads.clone(), true)
            }));
        }
        for axiom in found {
            snapshot.quads.insert(axiom.in_graph(GRAPH));
        }
        if !snapshot.merged.is_empty() {
            snapshot.merged = snapshot.merged.iter().cloned().chain([GRAPH.into()]).collect();
        }
        snapshot.hidden = self
            .schema_graphs
            .iter()
            .chain(&self.system_graphs)
            .filter_map(|graph| snapshot.graph_id(graph))
            .collect();
        snapshot
    }
}

/// The axioms for a remote store of which only a part is copied.
pub async fn of_remote(call: &Call) -> Result<Quads> {
    let dataset = call.dataset()?;
    let mut quads: Quads =
        axioms(&Snapshot::new(dataset.inputs.ontology.quads.clone(), true)).into_iter().collect();
    if dataset.dialect().lacks_named_graphs || dataset.settings.schema_graphs.is_empty() {
        return Ok(quads);
    }
    let in_graph = |graph: &crate::config::Iri| {
        format!("{{ GRAPH {} {{ ?s {} ?o }} }}", graph.0, rdfs::SUB_CLASS_OF)
    };
    let graphs: Vec<_> = dataset.settings.schema_graphs.iter().map(in_graph).collect();
    let pattern = format!("{} BIND({} AS ?p)", graphs.join(" UNION "), rdfs::SUB_CLASS_OF);
    let stored = copy::matching(call, "", &pattern, call.limits().max_copy_triples).await?;
    for axiom in axioms(&Snapshot::new(stored, true)) {
        quads.insert(axiom.in_graph(oxrdf::GraphName::DefaultGraph));
    }
    Ok(quads)
}

/// Those between named classes. A restriction is the class of no instance.
fn axioms(snapshot: &Snapshot) -> Vec<Triple> {
    let all = snapshot.triples([None, Some(&Term::from(rdfs::SUB_CLASS_OF)), None]);
    all.filter(|axiom| axiom.subject.is_named_node() && axiom.object.is_named_node()).collect()
}
