//! A schema as a graph: its classes, and the properties that lead from one to another.

use std::collections::HashSet;

use indexmap::IndexMap;
use oxrdf::NamedNode;

use super::machinery::are_machinery;
use super::model::{Class, Properties, Schema};

/// What a link is worth beside one between two classes of the data: if an end has no class, if the
/// counts leave it open whether it has, and if it is machinery.
const UNTYPED_WEIGHT: f32 = 0.3;
const DOUBTFUL_WEIGHT: f32 = 0.01;
const MACHINERY_WEIGHT: f32 = 0.05;

#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub enum Node {
    Class(NamedNode),
    /// All the things that have no class.
    Untyped,
    Entity(NamedNode),
}

/// The way from one end of a triple to the other.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Hop {
    pub predicate: NamedNode,
    /// It leads from the object to the subject.
    pub is_inverse: bool,
}

#[derive(Clone)]
pub struct Link {
    pub hop: Hop,
    /// The number of the node that it leads to.
    pub to: usize,
    /// From 0 to 1: how much of the things at its two ends it is likely to connect.
    pub strength: f32,
}

/// Each link is there in both directions. Nodes are numbered in the order in which they came.
#[derive(Default)]
pub struct Links {
    nodes: IndexMap<Node, Vec<Link>>,
    machinery: HashSet<usize>,
}

impl Hop {
    pub fn reversed(&self) -> Self {
        Self { predicate: self.predicate.clone(), is_inverse: !self.is_inverse }
    }

    /// Whether it goes back along the predicate that the other has come by.
    pub fn undoes(&self, other: &Self) -> bool {
        self.predicate == other.predicate && self.is_inverse != other.is_inverse
    }
}

impl Links {
    /// The links of a schema, and of classes that were sampled beside it.
    pub fn new(schema: &Schema, more: &[Class]) -> Self {
        let mut classes = IndexMap::new();
        for class in schema.classes.iter().chain(more) {
            classes.insert(&class.iri, class);
        }
        let mut links = Self::default();
        for class in classes.values() {
            links.add_properties(Some(class), &class.properties, &classes, schema);
        }
        links.add_properties(None, &schema.untyped, &classes, schema);
        let machinery = classes.values().filter(|class| class.is_machinery);
        let mut machinery: Vec<_> = machinery.map(|own| Node::Class(own.iri.clone())).collect();
        if are_machinery(&schema.untyped) {
            machinery.push(Node::Untyped);
        }
        links.machinery = machinery.into_iter().map(|node| links.number(node)).collect();
        links
    }

    pub fn len(&self) -> usize {
        self.nodes.len()
    }

    /// The number of a node, which is added if it is new.
    pub fn number(&mut self, node: Node) -> usize {
        let entry = self.nodes.entry(node);
        let number = entry.index();
        entry.or_default();
        number
    }

    pub fn node(&self, number: usize) -> &Node {
        self.nodes.get_index(number).expect("a number comes from these links").0
    }

    pub fn is_machinery(&self, node: usize) -> bool {
        self.machinery.contains(&node)
    }

    pub fn leaving(&self, node: usize) -> &[Link] {
        &self.nodes[node]
    }

    pub fn connect(&mut self, from: usize, link: Link) {
        self.nodes[link.to].push(Link {
            hop: link.hop.reversed(),
            to: from,
            strength: link.strength,
        });
        self.nodes[from].push(link);
    }

    fn add_properties(
        &mut self,
        source: Option<&Class>,
        properties: &Properties,
        classes: &IndexMap<&NamedNode, &Class>,
        schema: &Schema,
    ) {
        let from = self.number(source.map_or(Node::Untyped, |own| Node::Class(own.iri.clone())));
        for (predicate, property) in properties {
            let hop = Hop { predicate: predicate.clone(), is_inverse: false };
            for (target, &count) in &property.targets {
                let strength = share(source, count) * share(classes.get(target).copied(), count);
                let to = self.number(Node::Class(target.clone()));
                self.connect(from, Link { hop: hop.clone(), to, strength });
            }
            // A value may have several classes, so only the largest count is surely of typed ones.
            let surely_typed = property.targets.values().copied().max().unwrap_or(0);
            if property.links > surely_typed && (surely_typed == 0 || !schema.is_approximate) {
                let untyped = property.links.saturating_sub(property.targets.values().sum());
                let strength = (share(source, untyped) * UNTYPED_WEIGHT).max(DOUBTFUL_WEIGHT);
                let to = self.number(Node::Untyped);
                self.connect(from, Link { hop, to, strength });
            }
        }
    }
}

/// One end's part in the strength of a link that has `count` triples.
fn share(class: Option<&Class>, count: u64) -> f32 {
    let Some(class) = class else { return UNTYPED_WEIGHT };
    let share = (count as f32 / class.instances.max(1) as f32).min(1.0).sqrt();
    if class.is_machinery { share * MACHINERY_WEIGHT } else { share }
}
