//! Adds to the links of a schema what only the data can tell.

use std::collections::BTreeMap;

use indexmap::IndexSet;
use itertools::Itertools;
use oxrdf::{NamedNode, Term};

use crate::dataset::Reader;
use crate::discovery::labels::types;
use crate::discovery::schema::Class;
use crate::discovery::schema::links::{Hop, Link, Links, Node};
use crate::discovery::wikibase;
use crate::error::Result;
use crate::sparql::sparql;

/// The triples of an entity that are read in each direction.
const MAX_TRIPLES: usize = 2_000;
/// The nodes whose classes are looked up: in all, and of one predicate.
const MAX_NODES: usize = 500;
const MAX_NODES_OF_PREDICATE: usize = 20;
/// The strength of a link that an entity may have, since others of its class do.
const PRESUMED: f32 = 0.2;

/// The first triples around an entity.
pub struct Surroundings {
    entity: NamedNode,
    neighbours: BTreeMap<Hop, Vec<Term>>,
    /// The values of `is_inverse` for which there are more triples than were read.
    cut_directions: Vec<bool>,
}

impl Surroundings {
    pub async fn read(reader: &Reader, entity: &NamedNode) -> Result<Self> {
        let mut own = Self {
            entity: entity.clone(),
            neighbours: BTreeMap::new(),
            cut_directions: Vec::new(),
        };
        let dialect = reader.dialect();
        let type_predicates = dialect.type_predicates();
        let outgoing = sparql!("$entity ?p ?node FILTER(!isLiteral(?node))", entity);
        for (is_inverse, pattern) in
            [(false, outgoing), (true, sparql!("?node ?p $entity", entity))]
        {
            let query =
                sparql!("SELECT ?p ?node $triples", triples = reader.in_data(&pattern, "g"));
            let rows = reader.rows::<(NamedNode, Term)>(&query, MAX_TRIPLES).await?;
            if rows.has_more {
                own.cut_directions.push(is_inverse);
            }
            for (predicate, node) in rows.items {
                let is_secondary = dialect.is_wikibase && wikibase::is_secondary(&predicate);
                if !is_secondary && !type_predicates.contains(&predicate) {
                    own.neighbours.entry(Hop { predicate, is_inverse }).or_default().push(node);
                }
            }
        }
        Ok(own)
    }

    /// Links the entity to its neighbours' classes. Where not all of those were seen, its own
    /// classes tell what else they may be. `other` is the path's other end, if that is an entity.
    pub async fn add_to(
        &self,
        links: &mut Links,
        reader: &Reader,
        other: Option<&NamedNode>,
    ) -> Result<()> {
        let mut nodes = vec![self.entity.clone()];
        for place in 0..MAX_NODES_OF_PREDICATE {
            let at_place = self.neighbours.values().filter_map(|own| own.get(place).cloned());
            nodes.extend(at_place.filter_map(|node| node.try_into().ok()));
        }
        let looked_up: IndexSet<_> = nodes.into_iter().unique().take(MAX_NODES).collect();
        let types = types(reader, &Vec::from_iter(looked_up.iter().cloned())).await?;
        let nodes_of = |iri| classes_as_nodes(types.get(iri));

        let mut found = Vec::new();
        let mut unseen = IndexSet::new();
        for (hop, neighbours) in &self.neighbours {
            for neighbour in neighbours {
                match neighbour {
                    Term::NamedNode(iri) if looked_up.contains(iri) => {
                        found.extend(nodes_of(iri).into_iter().map(|node| (hop, node)));
                    }
                    _ => {
                        unseen.insert(hop);
                    }
                }
            }
            if let Some(other) = other
                && neighbours.contains(&other.clone().into())
            {
                found.push((hop, Node::Entity(other.clone())));
            }
        }
        let mut own = Vec::new();
        for (hop, node) in found {
            own.push(Link { hop: hop.clone(), to: links.number(node), strength: 1.0 });
        }
        for class in nodes_of(&self.entity) {
            let class = links.number(class);
            for link in links.leaving(class) {
                let may_have = unseen.contains(&link.hop)
                    || self.cut_directions.contains(&link.hop.is_inverse);
                if may_have && !matches!(links.node(link.to), Node::Entity(_)) {
                    own.push(Link { strength: link.strength * PRESUMED, ..link.clone() });
                }
            }
        }
        let entity = links.number(Node::Entity(self.entity.clone()));
        for link in own.into_iter().unique_by(|link| (link.hop.clone(), link.to)) {
            links.connect(entity, link);
        }
        Ok(())
    }
}

/// A schema that was not counted as a whole lacks the classes of some values, such as those in
/// another member of a union. The properties' examples make up for that.
pub async fn add_links_of_examples<'a>(
    links: &mut Links,
    reader: &Reader,
    classes: impl Iterator<Item = &'a Class>,
) -> Result<()> {
    let mut open = Vec::new();
    for class in classes {
        for (predicate, property) in &class.properties {
            if let Some(Term::NamedNode(example)) = &property.example
                && property.targets.is_empty()
                && open.len() < MAX_NODES
            {
                open.push((&class.iri, predicate, example));
            }
        }
    }
    let examples: Vec<_> = open.iter().map(|(.., example)| (*example).clone()).collect();
    let types = types(reader, &examples).await?;
    for (class, predicate, example) in open {
        let Some(targets) = types.get(example) else { continue };
        let from = links.number(Node::Class(class.clone()));
        for target in classes_as_nodes(Some(targets)) {
            let hop = Hop { predicate: predicate.clone(), is_inverse: false };
            let to = links.number(target);
            links.connect(from, Link { hop, to, strength: 1.0 });
        }
    }
    Ok(())
}

fn classes_as_nodes(classes: Option<&Vec<Term>>) -> Vec<Node> {
    let Some(classes) = classes else { return vec![Node::Untyped] };
    classes.iter().filter_map(|class| class.clone().try_into().ok()).map(Node::Class).collect()
}
