//! Validates one entity of a remote store, fetching only what its shapes look at.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use oxrdf::{BlankNode, GraphName, NamedNode, Term, Triple};

use super::data::{Data, Lookup};
use super::report::Report;
use super::shapes::Shapes;
use crate::copy::tidy;
use crate::error::Result;
use crate::graph::Quads;
use crate::rdf::{is_nameable, relabel, row_as_triple};
use crate::router::Call;
use crate::store::Snapshot;
use crate::{cpu, explore};

/// Each round follows the shapes one step further. Past these bounds, a copy of everything is the
/// cheaper way.
const MAX_ROUNDS: usize = 30;
const MAX_QUERIES: usize = 200;
const MAX_ROWS: usize = 50_000;
const BATCH: usize = 500;

/// Validates, fetches what the validation looked for, and repeats until it looks for nothing new.
/// That last run is the one that the whole graph would give. Gives nothing where only the whole
/// graph will do.
pub async fn validate(
    call: &Call,
    shapes: &Arc<Shapes>,
    entity: &NamedNode,
) -> Result<Option<Report>> {
    let hierarchy =
        call.derived("hierarchy", async |call| super::hierarchy::of_remote(&call).await).await?;
    let stored_literals = call.dataset()?.dialect().literals;
    let mut part =
        Part { call, quads: Quads::clone(&hierarchy), known: HashSet::new(), queries: 0 };
    for _ in 0..MAX_ROUNDS {
        let (shapes, entity, quads) =
            (shapes.clone(), Term::from(entity.clone()), part.quads.clone());
        let (report, lookups) = cpu::run(move || {
            let data = Data::partial(Snapshot { stored_literals, ..Snapshot::new(quads, true) });
            Ok((super::validate(&shapes, &data, Some(&entity)), data.into_lookups()))
        })
        .await?;
        let missing: Vec<_> = lookups.into_iter().filter(|lookup| !part.holds(lookup)).collect();
        if missing.is_empty() {
            return report.map(Some);
        }
        if !part.fetch(missing).await? {
            break;
        }
    }
    Ok(None)
}

struct Part<'a> {
    call: &'a Call,
    quads: Quads,
    known: HashSet<Lookup>,
    queries: usize,
}

impl Part<'_> {
    fn holds(&self, lookup: &Lookup) -> bool {
        self.known.contains(lookup) || self.known.contains(&[lookup[0].clone(), None, None])
    }

    /// Tells whether all of it could be fetched.
    async fn fetch(&mut self, missing: Vec<Lookup>) -> Result<bool> {
        let mut groups = HashMap::<_, Vec<_>>::new();
        for lookup in missing {
            // A query can name no blank node, and stores match literals by value.
            match &lookup {
                [Some(Term::NamedNode(subject)), predicate, _] if is_nameable(subject) => {
                    groups.entry(("s", predicate.clone())).or_default().push(subject.to_string())
                }
                [None, predicate, Some(Term::NamedNode(object))] if is_nameable(object) => {
                    groups.entry(("o", predicate.clone())).or_default().push(object.to_string())
                }
                _ => return Ok(false),
            }
            self.known.insert(lookup);
        }
        for ((end, predicate), mut nodes) in groups {
            nodes.sort();
            for nodes in nodes.chunks(BATCH) {
                let pattern = format!(
                    "?s {} ?o",
                    predicate.as_ref().map_or("?p".into(), ToString::to_string)
                );
                let data = self
                    .call
                    .dataset()?
                    .in_data(&format!("VALUES ?{end} {{ {} }} {pattern}", nodes.join(" ")), "g");
                let page =
                    self.call.select(&format!("SELECT DISTINCT ?s ?p ?o {data}"), MAX_ROWS).await?;
                let triple = |mut row: crate::rdf::Row| {
                    row[1] = predicate.clone().or(row[1].take());
                    row_as_triple(&row).map(Triple::from)
                };
                let triples = page.rows.iter().cloned().map(triple).collect::<Result<Vec<_>>>()?;
                self.queries += 1;
                if page.has_more
                    || page.truncated
                    || self.queries > MAX_QUERIES
                    || !self.add(triples).await?
                {
                    return Ok(false);
                }
            }
        }
        Ok(self.quads.len() <= self.call.limits().max_copy_triples)
    }

    /// A blank node's triples can only be had in the same reply as the triple that leads to it.
    async fn add(&mut self, triples: Vec<Triple>) -> Result<bool> {
        let (to_blank, plain): (Vec<_>, Vec<_>) =
            triples.into_iter().partition(|triple| triple.object.is_blank_node());
        if plain.iter().any(|triple| triple.subject.is_blank_node()) {
            return Ok(false);
        }
        self.insert(plain);
        for triple in to_blank {
            let Term::NamedNode(subject) = triple.subject.into() else { return Ok(false) };
            let blank_objects =
                [Some(subject.clone().into()), None, Some(BlankNode::new_unchecked("any").into())];
            if !self.known.insert(blank_objects) {
                continue;
            }
            let description = explore::outgoing(self.call, &subject).await?;
            self.queries += 1;
            if !description.is_whole || self.queries > MAX_QUERIES {
                return Ok(false);
            }
            self.insert(
                description
                    .triples
                    .into_iter()
                    .filter(|triple| {
                        triple.subject.is_blank_node() || triple.object.is_blank_node()
                    })
                    .collect(),
            );
        }
        Ok(true)
    }

    fn insert(&mut self, triples: Vec<Triple>) {
        let scope = if self.call.dataset().is_ok_and(|dataset| dataset.dialect().stable_labels) {
            0
        } else {
            self.queries
        };
        for mut triple in triples {
            tidy(&mut triple.object);
            relabel(&mut triple, &mut |node| {
                let node = BlankNode::new_unchecked(format!("r{scope}-{}", node.as_str()));
                self.known.insert([Some(node.clone().into()), None, None]);
                node
            });
            self.quads.insert(triple.in_graph(GraphName::DefaultGraph));
        }
    }
}
