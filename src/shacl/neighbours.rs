//! Validates one entity of a remote store, fetching only what its shapes look at.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use oxrdf::{BlankNode, GraphName, NamedNode, NamedOrBlankNode, Term, Triple};

use super::data::{Data, Lookup};
use super::hierarchy::Hierarchy;
use super::report::Report;
use super::shapes::Shapes;
use crate::dataset::copy::tidy;
use crate::dataset::{Reader, index};
use crate::error::Result;
use crate::graph::Quads;
use crate::rdf::{Row, is_nameable, relabel, row_as_triple};
use crate::sparql::sparql;
use crate::store::Snapshot;
use crate::{cpu, discovery};

// Each round follows the shapes one step further. Past these bounds, a copy of everything is the
// cheaper way.
const MAX_ROUNDS: usize = 30;
const MAX_QUERIES: usize = 200;
const MAX_ROWS: usize = 50_000;
/// Nodes in one query.
const BATCH: usize = 500;

/// Validates, fetches what the validation looked for, and repeats until it looks for nothing new.
/// That last run is the one that the whole graph would give. `None` where only the whole graph will
/// do.
pub async fn validate(
    reader: &Reader,
    shapes: &Arc<Shapes>,
    entity: &NamedNode,
) -> Result<Option<Report>> {
    let hierarchy = index::current::<Hierarchy>(reader).await?;
    let stored_literals = reader.dialect().literals;
    let mut part = Part {
        reader,
        quads: hierarchy.0.clone(),
        fetched: HashSet::new(),
        with_blank_nodes: HashSet::new(),
        queries: 0,
    };
    for _ in 0..MAX_ROUNDS {
        let shapes = shapes.clone();
        let entity = Term::from(entity.clone());
        let snapshot = Snapshot { stored_literals, ..Snapshot::new(part.quads.clone(), true) };
        let (report, mut lookups) = cpu::run(move || {
            let data = Data::partial(snapshot);
            let report = super::validate(&shapes, &data, Some(&entity));
            Ok((report, data.into_lookups()))
        })
        .await?;
        lookups.retain(|lookup| !part.holds(lookup));
        if lookups.is_empty() {
            return report.map(Some);
        }
        if !part.fetch(lookups).await? {
            break;
        }
    }
    Ok(None)
}

/// The part of the data that has been fetched.
struct Part<'a> {
    reader: &'a Reader,
    quads: Quads,
    fetched: HashSet<Lookup>,
    /// The subjects whose blank nodes have been fetched.
    with_blank_nodes: HashSet<NamedNode>,
    queries: usize,
}

/// The end of a triple that a lookup names.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum End {
    Subject,
    Object,
}

impl Part<'_> {
    fn holds(&self, lookup: &Lookup) -> bool {
        self.fetched.contains(lookup) || self.fetched.contains(&[lookup[0].clone(), None, None])
    }

    /// Tells whether all of it could be fetched.
    async fn fetch(&mut self, missing: HashSet<Lookup>) -> Result<bool> {
        let mut groups = HashMap::<_, Vec<_>>::new();
        for lookup in missing {
            // A query can name no blank node, and stores match literals by value.
            let (end, node) = match &lookup {
                [Some(Term::NamedNode(node)), _, _] if is_nameable(node) => (End::Subject, node),
                [None, _, Some(Term::NamedNode(node))] if is_nameable(node) => (End::Object, node),
                _ => return Ok(false),
            };
            groups.entry((end, lookup[1].clone())).or_default().push(node.clone());
            self.fetched.insert(lookup);
        }
        for ((end, predicate), mut nodes) in groups {
            nodes.sort();
            for batch in nodes.chunks(BATCH) {
                let Some(triples) = self.select(end, predicate.as_ref(), batch).await? else {
                    return Ok(false);
                };
                if !self.add(triples).await? {
                    return Ok(false);
                }
            }
        }
        Ok(self.quads.len() <= self.reader.limits().max_copy_triples)
    }

    /// The triples with one of the nodes at this end. `None` if there are too many.
    async fn select(
        &mut self,
        end: End,
        predicate: Option<&Term>,
        nodes: &[NamedNode],
    ) -> Result<Option<Vec<Triple>>> {
        let values = match end {
            End::Subject => sparql!("VALUES ?s { $nodes }", nodes),
            End::Object => sparql!("VALUES ?o { $nodes }", nodes),
        };
        let pattern = match predicate {
            Some(predicate) => sparql!("$values ?s $predicate ?o", values, predicate),
            None => sparql!("$values ?s ?p ?o", values),
        };
        let query = sparql!(
            "SELECT DISTINCT ?s ?p ?o $pattern",
            pattern = self.reader.in_data(&pattern, "g")
        );
        let rows = self.reader.rows::<Row>(&query, MAX_ROWS).await?;
        self.queries += 1;
        if rows.has_more || rows.truncated || self.queries > MAX_QUERIES {
            return Ok(None);
        }
        let mut triples = Vec::new();
        for mut row in rows.items {
            if let Some(predicate) = predicate {
                row[1] = Some(predicate.clone());
            }
            triples.push(row_as_triple(&row)?.into_owned());
        }
        Ok(Some(triples))
    }

    /// Tells whether all their blank nodes could be fetched. A blank node's triples can only be had
    /// in the same reply as the triple that leads to it.
    async fn add(&mut self, triples: Vec<Triple>) -> Result<bool> {
        if triples.iter().any(|triple| triple.subject.is_blank_node()) {
            return Ok(false);
        }
        let (to_blank, plain): (Vec<_>, Vec<_>) =
            triples.into_iter().partition(|triple| triple.object.is_blank_node());
        self.insert(plain);
        for triple in to_blank {
            if let NamedOrBlankNode::NamedNode(subject) = triple.subject
                && self.with_blank_nodes.insert(subject.clone())
            {
                let mut description = discovery::outgoing(self.reader, &subject).await?;
                self.queries += 1;
                if !description.is_whole || self.queries > MAX_QUERIES {
                    return Ok(false);
                }
                description.triples.retain(|triple| {
                    triple.subject.is_blank_node() || triple.object.is_blank_node()
                });
                self.insert(description.triples);
            }
        }
        Ok(true)
    }

    fn insert(&mut self, triples: Vec<Triple>) {
        let label_scope = if self.reader.dialect().stable_labels { 0 } else { self.queries };
        for mut triple in triples {
            tidy(&mut triple.object);
            relabel(&mut triple, &mut |node| {
                let node = BlankNode::new_unchecked(format!("r{label_scope}-{}", node.as_str()));
                self.fetched.insert([Some(node.clone().into()), None, None]);
                node
            });
            self.quads.insert(triple.in_graph(GraphName::DefaultGraph));
        }
    }
}
