//! Computes what data would be after a change. The snapshot that it starts from stays as it is.

use std::collections::HashMap;

use oxrdf::{BlankNode, GraphName, NamedNode, Quad, Term, Triple};
use spargebra::GraphUpdateOperation as Operation;
use spargebra::algebra::GraphTarget;
use spargebra::term::GraphName as Destination;

use super::Snapshot;
use crate::engine::DeleteInsert;
use crate::error::{Code, Result};
use crate::graph::{DEFAULT_GRAPH, Id};
use crate::rdf::relabel;
use crate::sparql::CheckedUpdate;
use crate::store::change::no_graph;
use crate::store::loaded_change::{Documents, LoadedChange};

/// Is told what a change depends on, for data that is only a part of a store's.
pub trait Observer {
    /// A WHERE is about to be evaluated on `data`.
    fn before_matching(&self, _data: &Snapshot, _operation: &DeleteInsert<'_>) {}

    /// A quad is about to be inserted or deleted.
    fn before_editing(&self, _quad: &Quad) {}
}

/// For data that is all there.
impl Observer for () {}

/// A change that is being made.
struct Editor<'a> {
    data: Snapshot,
    observer: &'a dyn Observer,
}

impl Snapshot {
    /// An update's WHERE sees what a query on this snapshot sees. A template without GRAPH, and
    /// ADD, COPY and MOVE, mean the default graph itself. Blocks.
    pub fn after(&self, change: &LoadedChange, observer: &dyn Observer) -> Result<Self> {
        let mut editor = Editor { data: self.clone(), observer };
        match change {
            LoadedChange::Update(update, documents) => editor.update(update, documents)?,
            LoadedChange::Fill { graph, triples, replace } => {
                if *replace && let Some(id) = self.graph_id(graph) {
                    editor.clear_graphs([id]);
                }
                editor.add(triples, &graph.clone().into());
            }
            LoadedChange::Delete(graph) if !self.holds_triples(graph) => {
                return Err(no_graph(graph));
            }
            LoadedChange::Delete(graph) => editor.drop_graphs(self.graph_id(graph)),
            LoadedChange::Patch(patch) => patch.apply_to(&mut editor.data.quads),
        }
        Ok(editor.data)
    }

    /// An empty graph counts as missing, as it must on stores that keep none.
    pub fn holds_triples(&self, graph: &NamedNode) -> bool {
        self.graph_id(graph)
            .is_some_and(|id| self.quads.matching([None, None, None, Some(id)]).next().is_some())
    }
}

impl Editor<'_> {
    fn update(&mut self, update: &CheckedUpdate, documents: &Documents) -> Result<()> {
        for statement in &update.statements {
            // Otherwise COPY from a misspelt graph would empty its destination.
            if let Some(Destination::NamedNode(source)) = &statement.source
                && !self.data.holds_triples(source)
            {
                if statement.silent {
                    continue;
                }
                return Err(no_graph(source));
            }
            // ADD, COPY and MOVE read the default graph itself, and not the union.
            let is_union = self.data.union_default_graph;
            self.data.union_default_graph &= statement.source.is_none();
            for operation in &statement.operations {
                self.operate(operation, update, documents)?;
            }
            self.data.union_default_graph = is_union;
        }
        Ok(())
    }

    fn operate(
        &mut self,
        operation: &Operation,
        update: &CheckedUpdate,
        documents: &Documents,
    ) -> Result<()> {
        match operation {
            Operation::InsertData { data } => {
                let mut rename = fresh_labels();
                for quad in data {
                    let mut triple = Triple::new(
                        quad.subject.clone(),
                        quad.predicate.clone(),
                        quad.object.clone(),
                    );
                    relabel(&mut triple, &mut rename);
                    self.insert(triple.in_graph(graph_name(&quad.graph_name)));
                }
            }
            Operation::DeleteData { data } => {
                for quad in data.iter().cloned() {
                    self.remove(Quad::new(
                        quad.subject,
                        quad.predicate,
                        Term::from(quad.object),
                        graph_name(&quad.graph_name),
                    ));
                }
            }
            Operation::DeleteInsert { delete, insert, using, pattern } => {
                let using = using.as_ref();
                let base = update.base.as_ref();
                let before = self.data.clone();
                let operation = DeleteInsert { delete, insert, using, pattern, base };
                self.observer.before_matching(&before, &operation);
                let changes = operation.evaluate(before.data())?;
                for quad in changes.deleted() {
                    self.remove(quad);
                }
                for quad in changes.inserted() {
                    self.insert(quad);
                }
            }
            Operation::Load { silent, source, destination } => match documents.get(source) {
                Some(Ok(triples)) => self.add(triples, &graph_name(destination)),
                Some(Err(error)) if !silent || error.code == Code::UrlNotAllowed => {
                    return Err(error.clone());
                }
                _ => {}
            },
            Operation::Create { silent, graph } => {
                if self.data.graph_id(graph).is_some() && !silent {
                    return Err(Code::InvalidArgument
                        .error(format!("the graph {graph} exists"), "Use CREATE SILENT."));
                }
                let id = self.data.quads.intern(graph.clone().into());
                self.data.quads.create_graph(id);
            }
            Operation::Clear { silent, graph } => self.clear_graphs(self.graphs(graph, *silent)?),
            Operation::Drop { silent, graph } => self.drop_graphs(self.graphs(graph, *silent)?),
        }
        Ok(())
    }

    fn insert(&mut self, quad: Quad) {
        self.observer.before_editing(&quad);
        self.data.quads.insert(quad);
    }

    fn remove(&mut self, quad: Quad) {
        self.observer.before_editing(&quad);
        self.data.quads.remove(quad);
    }

    fn add(&mut self, triples: &[Triple], graph: &GraphName) {
        let mut rename = fresh_labels();
        for mut triple in triples.iter().cloned() {
            relabel(&mut triple, &mut rename);
            self.insert(triple.in_graph(graph.clone()));
        }
    }

    /// The graphs that a CLEAR or a DROP means. Fails if it names a missing one, unless `silent`.
    fn graphs(&self, target: &GraphTarget, silent: bool) -> Result<Vec<Id>> {
        Ok(match target {
            GraphTarget::NamedNode(graph) if silent => Vec::from_iter(self.data.graph_id(graph)),
            GraphTarget::NamedNode(graph) => {
                vec![self.data.graph_id(graph).ok_or_else(|| no_graph(graph))?]
            }
            GraphTarget::DefaultGraph => vec![DEFAULT_GRAPH],
            GraphTarget::NamedGraphs => self.data.quads.named_graphs().collect(),
            GraphTarget::AllGraphs => {
                self.data.quads.named_graphs().chain([DEFAULT_GRAPH]).collect()
            }
        })
    }

    fn clear_graphs(&mut self, graphs: impl IntoIterator<Item = Id>) {
        for graph in graphs {
            self.data.quads.clear_graph(graph, false);
        }
    }

    fn drop_graphs(&mut self, graphs: impl IntoIterator<Item = Id>) {
        for graph in graphs {
            self.data.quads.clear_graph(graph, true);
        }
    }
}

/// Blank nodes in what is written are new nodes, whatever labels the dataset has.
fn fresh_labels() -> impl FnMut(&BlankNode) -> BlankNode {
    let mut labels = HashMap::<BlankNode, BlankNode>::new();
    move |node| labels.entry(node.clone()).or_default().clone()
}

fn graph_name(name: &Destination) -> GraphName {
    match name {
        Destination::NamedNode(iri) => iri.clone().into(),
        Destination::DefaultGraph => GraphName::DefaultGraph,
    }
}
