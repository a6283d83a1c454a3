//! Computes what data would be after a change. The snapshot that it starts from stays as it is.

use std::collections::HashMap;
use std::sync::Arc;

use oxrdf::{BlankNode, GraphName, NamedNode, Quad, Term, Triple};

use spargebra::GraphUpdateOperation as Operation;
use spargebra::algebra::GraphTarget;
use spargebra::term::GraphName as Destination;

use super::Snapshot;
use crate::cpu;
use crate::engine::DeleteInsert;
use crate::error::{Code, Result};
use crate::fetch::Fetcher;
use crate::graph::DEFAULT_GRAPH;
use crate::progress::Progress;
use crate::rdf::relabel;
use crate::sparql::CheckedUpdate;
use crate::store::Change;
use crate::store::change::no_graph;

type Documents = HashMap<NamedNode, Result<Arc<[Triple]>>>;

impl Snapshot {
    /// An update's WHERE sees what a query on this snapshot sees. A template without GRAPH, and
    /// ADD, COPY and MOVE, mean the default graph itself.
    pub async fn after(
        mut self,
        change: &Change,
        fetcher: &Fetcher,
        progress: &Progress,
    ) -> Result<Self> {
        match change.clone() {
            Change::Update(update) => {
                let mut documents = Documents::new();
                for iri in update.loads() {
                    if !documents.contains_key(iri) {
                        documents.insert(
                            iri.clone(),
                            fetcher
                                .triples(&fetcher.allow(iri.as_str())?, None, progress)
                                .await
                                .map(Arc::from),
                        );
                    }
                }
                let work = move || cpu::metered(|| self.update(&update, &documents)).map(|()| self);
                cpu::run(work).await
            }
            Change::Fill { graph, content, replace } => {
                let triples = content.fetch(fetcher, progress).await?;
                cpu::run(move || {
                    if replace {
                        self.clear(&graph.clone().into(), true, false)?;
                    }
                    self.add(&triples, &graph.into());
                    Ok(self)
                })
                .await
            }
            Change::Delete(graph) => {
                if !self.holds_triples(&graph) {
                    return Err(no_graph(&graph));
                }
                cpu::run(move || self.clear(&graph.into(), false, true).map(|()| self)).await
            }
        }
    }

    /// An empty graph counts as missing, as it must on stores that keep none.
    pub fn holds_triples(&self, graph: &NamedNode) -> bool {
        self.graph_id(graph)
            .is_some_and(|id| self.quads.matching([None, None, None, Some(id)]).next().is_some())
    }

    fn update(&mut self, update: &CheckedUpdate, documents: &Documents) -> Result<()> {
        for statement in &update.statements {
            // Otherwise COPY from a misspelt graph would empty its destination.
            if let Some(Destination::NamedNode(source)) = &statement.source
                && !self.holds_triples(source)
            {
                if statement.silent {
                    continue;
                }
                return Err(no_graph(source));
            }
            let is_union = self.union_default_graph;
            self.union_default_graph &= statement.source.is_none();
            statement
                .operations
                .iter()
                .try_for_each(|operation| self.operate(operation, update, documents))?;
            self.union_default_graph = is_union;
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
                    self.quads.insert(triple.in_graph(graph_name(&quad.graph_name)));
                }
            }
            Operation::DeleteData { data } => {
                for quad in data.iter().cloned() {
                    self.quads.remove(Quad::new(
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
                let before = self.clone();
                let changes = DeleteInsert { delete, insert, using, pattern, base }
                    .evaluate(before.data())?;
                for quad in changes.deleted() {
                    self.quads.remove(quad);
                }
                for quad in changes.inserted() {
                    self.quads.insert(quad);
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
                if self.graph_id(graph).is_some() && !silent {
                    return Err(Code::InvalidArgument
                        .error(format!("the graph {graph} exists"), "Use CREATE SILENT."));
                }
                let id = self.quads.intern(graph.clone().into());
                self.quads.create_graph(id);
            }
            Operation::Clear { silent, graph } => self.clear(graph, *silent, false)?,
            Operation::Drop { silent, graph } => self.clear(graph, *silent, true)?,
        }
        Ok(())
    }

    fn add(&mut self, triples: &[Triple], graph: &GraphName) {
        let mut rename = fresh_labels();
        for mut triple in triples.iter().cloned() {
            relabel(&mut triple, &mut rename);
            self.quads.insert(triple.in_graph(graph.clone()));
        }
    }

    fn clear(&mut self, target: &GraphTarget, silent: bool, drop: bool) -> Result<()> {
        let graphs = match target {
            GraphTarget::NamedNode(graph) if silent => Vec::from_iter(self.graph_id(graph)),
            GraphTarget::NamedNode(graph) => {
                vec![self.graph_id(graph).ok_or_else(|| no_graph(graph))?]
            }
            GraphTarget::DefaultGraph => vec![DEFAULT_GRAPH],
            GraphTarget::NamedGraphs => self.quads.named_graphs().collect(),
            GraphTarget::AllGraphs => self.quads.named_graphs().chain([DEFAULT_GRAPH]).collect(),
        };
        graphs.into_iter().for_each(|graph| self.quads.clear_graph(graph, drop));
        Ok(())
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
