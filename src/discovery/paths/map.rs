//! The links of a schema, with the two ends of a path among them.

use super::candidate::Candidate;
use super::end::End;
use super::surroundings::{Surroundings, add_links_of_examples};
use crate::dataset::Reader;
use crate::discovery::schema::Schema;
use crate::discovery::schema::links::{Hop, Links};
use crate::discovery::schema::routes::Routes;
use crate::error::Result;
use crate::rdf::is_nameable;

pub struct Map {
    pub from: End,
    pub to: End,
    links: Links,
    from_nodes: Vec<usize>,
    to_nodes: Vec<usize>,
}

impl Map {
    pub async fn new(reader: &Reader, schema: &Schema, from: End, to: End) -> Result<Self> {
        let at_ends = [from.classes(), to.classes()].concat();
        let mut links = Links::new(schema, &at_ends);
        if schema.is_approximate {
            let others = schema.classes.iter().filter(|class| !at_ends.contains(class));
            add_links_of_examples(&mut links, reader, at_ends.iter().chain(others)).await?;
        }
        for (end, other) in [(&from, &to), (&to, &from)] {
            let End::Entity(entity) = end else { continue };
            let other = match other {
                End::Entity(other) => Some(other),
                End::Classes(_) => None,
            };
            Surroundings::read(reader, entity).await?.add_to(&mut links, reader, other).await?;
        }
        let from_nodes = from.nodes(&mut links);
        let to_nodes = to.nodes(&mut links);
        Ok(Self { from, to, links, from_nodes, to_nodes })
    }

    /// The paths of so many hops that the links allow, the most promising first. Blocks.
    pub fn candidates(&self, length: usize, may_cross_machinery: bool) -> Vec<Candidate> {
        let mut routes =
            Routes::new(&self.links, &self.from_nodes, &self.to_nodes).of_length(length);
        routes.retain(|route| may_cross_machinery || !route.crosses_machinery(&self.links));
        let mut candidates = Vec::new();
        for hops in routes.into_iter().map(|route| route.hops) {
            if hops.iter().all(|Hop { predicate, .. }| is_nameable(predicate)) {
                candidates.push(Candidate {
                    from: self.from.anchor(&self.links, &self.from_nodes, &hops[0]),
                    to: self.to.anchor(&self.links, &self.to_nodes, &hops[length - 1].reversed()),
                    hops,
                });
            }
        }
        candidates
    }
}
