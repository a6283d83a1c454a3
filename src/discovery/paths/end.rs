//! What a path starts or ends at.

use itertools::Itertools;
use oxrdf::NamedNode;

use crate::dataset::Reader;
use crate::discovery::describe::exists;
use crate::discovery::schema::links::{Hop, Links, Node};
use crate::discovery::schema::{Class, Schema, classes_named};
use crate::error::{Code, Remedy, Result};
use crate::rdf::is_nameable;
use crate::text::clip;

/// The classes that one end of a path is checked for.
const MAX_CLASSES: usize = 50;

pub enum End {
    /// The classes that were named, and then those below them that have instances.
    Classes(Vec<Class>),
    Entity(NamedNode),
}

/// The things at one end of a certain path.
pub enum Anchor {
    InstancesOf(Vec<NamedNode>),
    Entity(NamedNode),
}

impl End {
    /// A name that is both a class and an entity means the class. `argument` is for the error.
    pub async fn named(
        reader: &Reader,
        schema: &Schema,
        name: &str,
        argument: &str,
    ) -> Result<Self> {
        let no_class = match classes_named(reader, schema, name).await {
            Ok(named) => {
                let below = named.iter().flat_map(|class| schema.subclasses(&class.iri));
                let all = named.iter().chain(below).unique_by(|class| &class.iri);
                return Ok(Self::Classes(all.cloned().collect()));
            }
            Err(error) if error.code == Code::NotFound => error,
            Err(error) => return Err(error),
        };
        if let Some(iri) = schema.prefixes_for(reader, name).expand(name).filter(is_nameable)
            && exists(reader, &iri).await?
        {
            return Ok(Self::Entity(iri));
        }
        let message = format!(
            "`{argument}` is neither a class with instances nor the IRI of an entity: `{}`",
            clip(name, 200)
        );
        Err(Code::NotFound.error(message, no_class.hint.clone()).with_remedy(Remedy::Search))
    }

    pub fn classes(&self) -> &[Class] {
        match self {
            Self::Classes(classes) => classes,
            Self::Entity(_) => &[],
        }
    }

    /// The numbers of its nodes, which are added if they are new.
    pub fn nodes(&self, links: &mut Links) -> Vec<usize> {
        match self {
            Self::Classes(classes) => {
                classes.iter().map(|class| links.number(Node::Class(class.iri.clone()))).collect()
            }
            Self::Entity(iri) => vec![links.number(Node::Entity(iri.clone()))],
        }
    }

    /// What can be at this end of a path that leaves it by `hop`. `nodes` are its own.
    pub fn anchor(&self, links: &Links, nodes: &[usize], hop: &Hop) -> Anchor {
        let classes = match self {
            Self::Classes(classes) => classes,
            Self::Entity(iri) => return Anchor::Entity(iri.clone()),
        };
        let mut possible = Vec::new();
        for (class, node) in classes.iter().zip(nodes) {
            if is_nameable(&class.iri) && links.leaving(*node).iter().any(|link| link.hop == *hop) {
                possible.push(class.iri.clone());
            }
        }
        possible.truncate(MAX_CLASSES);
        Anchor::InstancesOf(possible)
    }

    /// The anchor's classes, if this end has several that they could be.
    pub fn telling_classes(&self, anchor: Anchor) -> Vec<NamedNode> {
        match anchor {
            Anchor::InstancesOf(classes) if self.classes().len() > 1 => classes,
            _ => Vec::new(),
        }
    }
}
