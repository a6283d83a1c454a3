//! Removes and adds given statements: in one request, where the store makes that atomic.

use std::sync::Arc;

use indexmap::IndexMap;
use itertools::Itertools;
use oxrdf::vocab::xsd;
use oxrdf::{GraphName, NamedNode, Quad, Term, Triple};

use super::batches::{MAX_BATCH_TRIPLES, batches};
use super::graph::{self, FillMode};
use super::molecule::{self, Edit, block, in_conventional_case};
use super::requests;
use super::session::{Extent, WriteSession};
use crate::cpu;
use crate::error::Result;
use crate::graph::Patch;
use crate::rdf::{blank_nodes, molecules};
use crate::sparql::{Sparql, sparql};
use crate::store::remote::vendor::Vendor;
use crate::store::{Content, Dialect};

/// What to send, in this order.
#[derive(Default)]
struct Plan {
    operations: Vec<Sparql>,
    uploads: IndexMap<NamedNode, Vec<Triple>>,
}

/// Gives the HTTP status of the last request.
pub async fn apply(
    session: &mut WriteSession<'_>,
    patch: &Arc<Patch>,
    context: &Arc<[Quad]>,
) -> Result<u16> {
    let store = session.store;
    let vendor = store.vendor();
    let dialect = store.dialect().clone();
    let patch = patch.clone();
    let context = context.clone();
    let plan = cpu::run(move || Ok(Plan::new(&patch, &context, vendor, &dialect)));
    let Plan { operations, uploads } = session.write.prepare(plan).await?;

    let mut status = 200;
    let respell = vendor.respell.unwrap_or(str::to_owned);
    let per_request = if vendor.has_atomic_updates { usize::MAX } else { 1 };
    for operations in operations.chunks(per_request) {
        let text = respell(Sparql::join(operations, " ;\n").as_str());
        status =
            session.commit(&requests::update(store, &text, &[])?, Extent::OneOperation).await?;
    }
    for (graph, triples) in uploads {
        status = graph::fill(session, &graph, &Content::triples(triples)?, FillMode::Add).await?;
    }
    Ok(status)
}

impl Plan {
    /// Removals come first, since a store may keep only one of two equal numbers.
    fn new(patch: &Patch, context: &[Quad], vendor: &Vendor, dialect: &Dialect) -> Self {
        let mut plan = Self::default();
        let mut rest = Patch::default();
        for edit in Edit::split(patch, context) {
            if edit.can_be_matched() && dialect.blank_node_prefix.is_none() {
                plan.operations.push(edit.operation(dialect));
                continue;
            }
            // Its molecules are replaced whole, and get new nodes.
            rest.removed.extend(edit.removed.iter().chain(&edit.context).copied().cloned());
            rest.added.extend(edit.added.iter().chain(&edit.context).copied().cloned());
        }
        plan.remove(&rest.removed, dialect);
        plan.add(&rest.added, vendor, dialect);
        plan
    }

    fn remove(&mut self, quads: &[Quad], dialect: &Dialect) {
        let mut by_graph = IndexMap::<&GraphName, Vec<Sparql>>::new();
        for molecule in into_molecules(quads) {
            let is_ground = blank_nodes(molecule[0].as_ref().into()).is_empty();
            if !is_ground && dialect.blank_node_prefix.is_none() {
                let deletion = Edit { removed: molecule, ..Edit::default() };
                self.operations.push(deletion.operation(dialect));
                continue;
            }
            for quad in molecule {
                by_graph.entry(&quad.graph_name).or_default().extend(spellings(quad, dialect));
            }
        }
        // Virtuoso 7.2.5 leaves some literals, if one operation has several graphs.
        for (graph, triples) in by_graph {
            for triples in triples.chunks(MAX_BATCH_TRIPLES) {
                let block = block(graph, &sparql!("$triples", triples));
                self.operations.push(sparql!("DELETE DATA { $block }", block));
            }
        }
    }

    fn add(&mut self, quads: &[Quad], vendor: &Vendor, dialect: &Dialect) {
        let quads: Vec<_> = quads.iter().map(in_conventional_case).collect();
        let mut by_update = Vec::new();
        for molecule in into_molecules(&quads) {
            match molecule.iter().map(|quad| &quad.graph_name).all_equal_value() {
                // Such a store takes more values, and larger molecules, in an upload.
                Ok(GraphName::NamedNode(graph)) if vendor.needs_staging => {
                    let triples = molecule.into_iter().map(|quad| Triple::from(quad.clone()));
                    self.uploads.entry(graph.clone()).or_default().extend(triples);
                }
                _ => by_update.push(molecule),
            }
        }
        for batch in batches(by_update, MAX_BATCH_TRIPLES) {
            self.operations.push(insertion(&batch, dialect));
        }
    }
}

fn into_molecules(quads: &[Quad]) -> Vec<Vec<&Quad>> {
    molecules(&Vec::from_iter(quads), |quad| blank_nodes(quad.as_ref().into()))
}

fn insertion(quads: &[&Quad], dialect: &Dialect) -> Sparql {
    let blocks = molecule::blocks(quads, |term| sparql!("$term", term));
    if !dialect.misreads_updates {
        return sparql!("INSERT DATA { $blocks }", blocks);
    }
    // Virtuoso 7.2.5 takes blank nodes only in a template, and several graphs only beside a DELETE.
    let none = NamedNode::new_unchecked("urn:sparqlmux:none");
    sparql!(
        "DELETE { GRAPH $none { $none $none $none } } INSERT { $blocks } WHERE {}",
        none,
        blocks
    )
}

/// The quad's triple in each spelling that the store may have it in.
fn spellings(quad: &Quad, dialect: &Dialect) -> Vec<Sparql> {
    let named = |term: Term| match (term, dialect.blank_node_prefix) {
        (Term::BlankNode(node), Some(prefix)) => {
            NamedNode::new_unchecked(format!("{prefix}{}", node.as_str())).into()
        }
        (term, _) => term,
    };
    let subject = named(quad.subject.clone().into());
    let objects = [named(quad.object.clone()), named(in_conventional_case(quad).object)];
    let mut objects: Vec<_> = objects.iter().dedup().map(|term| sparql!("$term", term)).collect();
    if let Term::Literal(text) = &quad.object
        && text.datatype() == xsd::STRING
        && dialect.is_loose_with_types
    {
        objects.push(sparql!("$text^^xsd:string", text));
    }
    let predicate = &quad.predicate;
    let triple = |object| sparql!("$subject $predicate $object .", subject, predicate, object);
    objects.iter().map(triple).collect()
}
