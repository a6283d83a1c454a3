//! Looks for a match of a path in a store that may not be scanned.
//!
//! A join that has no match would read on through all that its predicates have. So the path is
//! walked from a few things at one end, by queries that each start from the nodes of the last. A
//! match that is found is certain, and one that is not found may still be there.

use itertools::Itertools;
use oxrdf::NamedNode;

use super::candidate::{Candidate, Graphs, triple, variable};
use super::end::Anchor;
use crate::dataset::Reader;
use crate::discovery::schema::links::Hop;
use crate::error::Result;
use crate::rdf::is_nameable;
use crate::sparql::{Sparql, sparql};

/// The nodes that a query starts from, and the rows that are read of it.
const MAX_NODES: usize = 100;
const MAX_ROWS: usize = 2_000;

pub async fn finds_match(reader: &Reader, candidate: &Candidate, graphs: Graphs) -> Result<bool> {
    let Candidate { from, hops, to } = candidate;
    let backwards: Vec<_> = hops.iter().rev().map(Hop::reversed).collect();
    let mut walks = [(from, hops, to), (to, &backwards, from)];
    // All that an entity leads to can be seen, and only a few of a class's instances.
    walks.sort_by_key(|(start, ..)| matches!(start, Anchor::InstancesOf(_)));
    let walker = Walker { reader, graphs };
    for (start, hops, goal) in walks {
        if walker.arrives(start, hops, goal).await? {
            return Ok(true);
        }
    }
    Ok(false)
}

struct Walker<'a> {
    reader: &'a Reader,
    graphs: Graphs,
}

impl Walker<'_> {
    async fn arrives(&self, start: &Anchor, hops: &[Hop], goal: &Anchor) -> Result<bool> {
        let mut nodes = match start {
            Anchor::Entity(entity) => vec![entity.clone()],
            Anchor::InstancesOf(classes) => self.some_instances(classes).await?,
        };
        // What a subject has is little, so hops along links go in one query, and through blank
        // nodes. What points to a node may be any amount. A union's join may begin at either end
        // of a query, so there each hop is asked for alone.
        let is_one_store = self.reader.dataset.members().is_empty();
        let may_be_joined = |hop: &Hop| is_one_store && !hop.is_inverse;
        let mut legs: Vec<_> =
            hops.chunk_by(|one, next| may_be_joined(one) && may_be_joined(next)).collect();
        let (goals, reads_classes) = match goal {
            Anchor::Entity(entity) => (std::slice::from_ref(entity), false),
            Anchor::InstancesOf(classes) => (classes.as_slice(), true),
        };
        if reads_classes && hops.last().is_some_and(|last| !may_be_joined(last)) {
            legs.push(&[]);
        }
        for (number, leg) in legs.iter().enumerate() {
            if nodes.is_empty() {
                return Ok(false);
            }
            nodes.truncate(MAX_NODES);
            nodes = self.follow(&nodes, leg, reads_classes && number + 1 == legs.len()).await?;
        }
        Ok(nodes.iter().any(|node| goals.contains(node)))
    }

    async fn some_instances(&self, classes: &[NamedNode]) -> Result<Vec<NamedNode>> {
        let mut parts = Vec::new();
        for class in classes {
            let typed = self.reader.dialect().typed(&sparql!("?node"), &sparql!("$class", class));
            parts.push(sparql!(
                "SELECT ?node { $typed } LIMIT $limit",
                typed = self.graphs.place(self.reader, typed, 0),
                limit = MAX_NODES.div_ceil(classes.len()),
            ));
        }
        self.nodes(&sparql!("SELECT ?node { $parts }", parts = Sparql::union(parts))).await
    }

    /// Where the hops lead from the nodes, or the classes of what is there.
    async fn follow(
        &self,
        nodes: &[NamedNode],
        hops: &[Hop],
        reads_classes: bool,
    ) -> Result<Vec<NamedNode>> {
        let node = |number: usize| variable(format!("node{number}"));
        let mut pattern = vec![sparql!("VALUES $first { $nodes }", first = node(0), nodes)];
        for (number, hop) in hops.iter().enumerate() {
            pattern.push(triple(&node(number), hop, &node(number + 1)));
        }
        let mut last = node(hops.len());
        if reads_classes {
            pattern.push(self.reader.dialect().typed(&last, &sparql!("?class")));
            last = sparql!("?class");
        }
        // A store may read a UNION whole before it joins it, so the VALUES go inside.
        let pattern = self.graphs.place(self.reader, Sparql::join(pattern, " "), 0);
        self.nodes(&sparql!("SELECT $last { $pattern }", last, pattern)).await
    }

    async fn nodes(&self, query: &Sparql) -> Result<Vec<NamedNode>> {
        let rows = self.reader.rows::<NamedNode>(query, MAX_ROWS).await?;
        Ok(rows.items.into_iter().filter(is_nameable).unique().collect())
    }
}
