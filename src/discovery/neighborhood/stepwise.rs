//! Walks from an entity with one query for each hop. Each part of such a query names a node and has
//! a limit, so a hub costs no more than any other node.

use std::collections::HashSet;

use oxrdf::{BlankNode, NamedNode, Term, Triple};

use super::model::{Direction, Edge, Neighborhood, Path, by_importance};
use crate::dataset::Reader;
use crate::discovery::wikibase;
use crate::error::Result;
use crate::rdf::{is_nameable, relabel};
use crate::sparql::{Sparql, sparql};

/// The nodes from which one hop goes on.
const MAX_NODES: usize = 20;
/// The triples that are read in each direction from a node, however many nodes there are.
const MIN_ROWS_OF_STEP: usize = 10;

/// One direction from the end of a path.
struct Step {
    path: Path,
    node: NamedNode,
    direction: Direction,
}

struct Walk<'a> {
    reader: &'a Reader,
    type_predicates: Vec<NamedNode>,
    triples: HashSet<Triple>,
    /// The nodes that a path has reached.
    nodes: HashSet<Term>,
    is_whole: bool,
}

/// Each hop gets its share of `limit` paths.
pub async fn walk(
    reader: &Reader,
    entity: &NamedNode,
    depth: usize,
    limit: usize,
) -> Result<Neighborhood> {
    if reader.dialect().is_wikibase {
        let tags = reader.settings().languages.tags().join(", ");
        reader.context.warn(format!(
            "Statement nodes, sitelinks and texts in other languages than {tags} are left out."
        ));
    }
    let mut walk = Walk {
        reader,
        type_predicates: reader.dialect().type_predicates(),
        triples: HashSet::new(),
        nodes: HashSet::from([entity.clone().into()]),
        is_whole: true,
    };
    let mut steps = Vec::from(Step::both_ways(Path::new(), entity.clone()));
    let mut paths = Vec::new();
    let mut edges = Vec::new();
    for hop in 1..=depth {
        let mut next_steps = Vec::new();
        for (step, triple) in walk.take(&steps, limit.div_ceil(depth)).await? {
            let mut path = step.path.clone();
            path.push(triple.clone());
            let edge = Edge::new(step.direction, triple);
            if hop < depth {
                walk.go_on(&path, &edge, &mut next_steps);
            }
            if hop == 1 {
                edges.push(edge);
            }
            paths.push(path);
        }
        steps = next_steps;
        if steps.is_empty() {
            break;
        }
    }
    Ok(Neighborhood { triples: by_importance(&paths, depth), edges, is_whole: walk.is_whole })
}

impl Walk<'_> {
    /// Up to `share` triples that are new to the walk, spread evenly over the steps.
    async fn take<'s>(
        &mut self,
        steps: &'s [Step],
        share: usize,
    ) -> Result<Vec<(&'s Step, Triple)>> {
        let rows_of_step = (2 * share).div_ceil(steps.len()).max(MIN_ROWS_OF_STEP);
        let mut found = Vec::new();
        for (number, mut triples) in self.read(steps, rows_of_step).await?.into_iter().enumerate() {
            let step = &steps[number];
            triples
                .retain(|triple| self.shows(step, triple) && self.triples.insert(triple.clone()));
            for (place, triple) in triples.into_iter().enumerate() {
                found.push((place, number, triple));
            }
        }
        self.is_whole &= found.len() <= share;
        found.sort_by_key(|(place, ..)| *place);
        found.truncate(share);
        found.sort_by_cached_key(|(_, number, triple)| (*number, triple.to_string()));
        Ok(found.into_iter().map(|(_, number, triple)| (&steps[number], triple)).collect())
    }

    /// The first triples of each step.
    async fn read(&mut self, steps: &[Step], rows_of_step: usize) -> Result<Vec<Vec<Triple>>> {
        let mut subqueries = Vec::new();
        for (number, step) in steps.iter().enumerate() {
            subqueries.push(step.subquery(self.reader, number, rows_of_step + 1));
        }
        let query = sparql!("SELECT ?step ?p ?far { $union }", union = Sparql::union(subqueries));
        let max_rows = steps.len() * (rows_of_step + 1);
        let rows = self.reader.rows::<(u64, NamedNode, Term)>(&query, max_rows).await?;
        let mut triples = vec![Vec::new(); steps.len()];
        for (number, predicate, far) in rows.items {
            let number = (number as usize).min(steps.len() - 1);
            triples[number].extend(steps[number].triple(self.reader, predicate, far));
        }
        self.is_whole &= !rows.has_more && !rows.truncated;
        self.is_whole &= triples.iter().all(|triples| triples.len() <= rows_of_step);
        Ok(triples)
    }

    /// Whether a triple belongs in the neighborhood. What points to a node is sifted here, since a
    /// filter might have the store read all of it.
    fn shows(&self, step: &Step, triple: &Triple) -> bool {
        if step.direction == Direction::Outgoing {
            return true;
        }
        let leads_to_instance = self.type_predicates.contains(&triple.predicate);
        let is_secondary = self.reader.dialect().is_wikibase
            && wikibase::is_secondary(&triple.predicate)
            && !wikibase::is_statement(&step.node);
        !is_secondary && (step.path.is_empty() || !leads_to_instance)
    }

    /// Adds the steps from the end of a path. A class is not walked through.
    fn go_on(&mut self, path: &Path, last: &Edge, steps: &mut Vec<Step>) {
        if last.neighbor.is_literal()
            || self.type_predicates.contains(&last.predicate)
            || !self.nodes.insert(last.neighbor.clone())
        {
            return;
        }
        match &last.neighbor {
            Term::NamedNode(node) if is_nameable(node) && steps.len() < 2 * MAX_NODES => {
                steps.extend(Step::both_ways(path.clone(), node.clone()));
            }
            _ => self.is_whole = false,
        }
    }
}

impl Step {
    fn both_ways(path: Path, node: NamedNode) -> [Self; 2] {
        [Direction::Outgoing, Direction::Incoming].map(|direction| Self {
            path: path.clone(),
            node: node.clone(),
            direction,
        })
    }

    fn subquery(&self, reader: &Reader, number: usize, limit: usize) -> Sparql {
        let node = &self.node;
        let mut order = None;
        let pattern = match self.direction {
            Direction::Incoming => sparql!("?far ?p $node", node),
            Direction::Outgoing
                if reader.dialect().is_wikibase && !wikibase::is_statement(node) =>
            {
                // An item's links tell more than its hundreds of identifiers.
                order = Some(sparql!("ORDER BY isLiteral(?far)"));
                let languages = &reader.settings().languages;
                let filter = wikibase::only_primary(languages, &sparql!("?p"), &sparql!("?far"));
                sparql!("$node ?p ?far $filter", node, filter)
            }
            Direction::Outgoing => sparql!("$node ?p ?far", node),
        };
        sparql!(
            "SELECT ($number AS ?step) ?p ?far $pattern $order LIMIT $limit",
            number,
            pattern = reader.in_data(&pattern, "g"),
            order,
            limit,
        )
    }

    /// `None` if the terms make no triple.
    fn triple(&self, reader: &Reader, predicate: NamedNode, far: Term) -> Option<Triple> {
        let near = Term::from(self.node.clone());
        let mut triple = match self.direction {
            Direction::Outgoing => Triple::from_terms(near, predicate, far).ok()?,
            Direction::Incoming => Triple::from_terms(far, predicate, near).ok()?,
        };
        // The same label may mean another node in the reply of another hop.
        if !reader.dialect().stable_labels {
            relabel(&mut triple, &mut |node| {
                BlankNode::new_unchecked(format!("hop{}-{}", self.path.len() + 1, node.as_str()))
            });
        }
        Some(triple)
    }
}
