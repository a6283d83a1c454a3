//! What names an entity.

use std::collections::HashMap;

use itertools::Itertools;
use oxrdf::NamedNode;
use oxrdf::vocab::{rdf, rdfs};

use super::entity_iri::entity_id;
use super::entity_type::EntityType;
use super::statements::{Node, Statements, with_predicates};
use super::vocabulary::{
    DISPLAY_NAME, FQN, HAS_CHILD_COLUMN, HAS_COLUMN, IS_DELETED, NAMING, TAG_FQN,
};
use crate::dataset::Reader;
use crate::error::Result;
use crate::rdf::parse_boolean;
use crate::sparql::sparql;

/// How deep columns are followed into one another.
pub(super) const MAX_NESTING: usize = 20;

#[derive(Debug, Clone)]
pub struct Reference {
    pub iri: NamedNode,
    pub entity_type: EntityType,
    pub name: String,
    pub display_name: Option<String>,
    /// Its fully qualified name, or its name if the graph has none.
    pub fqn: String,
    /// The graph gives it a fully qualified name, so it is an entity of this catalogue.
    pub is_catalogued: bool,
    pub is_deleted: bool,
}

pub type References = HashMap<NamedNode, Reference>;

impl Reference {
    pub(super) fn of(node: Node<'_>) -> Self {
        let fqn = node.text(&[FQN, TAG_FQN]);
        let last_part = || fqn.as_deref().and_then(|fqn| parts_of(fqn).pop().map(Into::into));
        let name = node.text(&[rdfs::LABEL]).or_else(last_part);
        let name = name.unwrap_or_else(|| entity_id(node.iri));
        Self {
            iri: node.iri.clone(),
            entity_type: EntityType::of(node.iri, node.links(rdf::TYPE)),
            display_name: node.text(&[DISPLAY_NAME]),
            is_catalogued: node.value(&[FQN]).is_some(),
            fqn: fqn.unwrap_or_else(|| name.clone()),
            name,
            is_deleted: node
                .values(IS_DELETED)
                .any(|flag| parse_boolean(flag.value()) == Some(true)),
        }
    }

    pub fn id(&self) -> String {
        entity_id(&self.iri)
    }

    /// The name of the service that its fully qualified name starts with.
    pub fn service(&self) -> Option<&str> {
        match parts_of(&self.fqn).as_slice() {
            [service, _, ..] if self.entity_type.is_in_a_service() => {
                Some(service.trim_matches('"'))
            }
            _ => None,
        }
    }
}

/// The parts of a fully qualified name. One that holds a dot stands in quotes.
pub(super) fn parts_of(fqn: &str) -> Vec<&str> {
    let mut is_quoted = false;
    let is_separator = |character: char| {
        is_quoted ^= character == '"';
        character == '.' && !is_quoted
    };
    fqn.split(is_separator).collect()
}

/// A reference for each of the IRIs, even for one that the graph says nothing of.
pub(super) async fn references(reader: &Reader, iris: &[NamedNode]) -> Result<References> {
    // A team or a tag may have a link to each asset, so only the wanted triples are read.
    let group = |batch: &[&NamedNode]| {
        reader.dialect().in_any_graph(&with_predicates(&sparql!("?s"), batch, NAMING), "any")
    };
    let statements = Statements::read(reader, iris, group).await?;
    let mut references = References::new();
    for iri in iris {
        references.entry(iri.clone()).or_insert_with(|| Reference::of(statements.node(iri)));
    }
    Ok(references)
}

/// For each of the nodes that is a column, the table or other asset that it is in. A column that
/// lies deeper than [`MAX_NESTING`] has none.
pub(super) async fn holders(
    reader: &Reader,
    nodes: &[NamedNode],
) -> Result<HashMap<NamedNode, NamedNode>> {
    let group = |batch: &[&NamedNode]| {
        let pattern = with_predicates(&sparql!("?o"), batch, [HAS_COLUMN, HAS_CHILD_COLUMN]);
        reader.dialect().in_any_graph(&pattern, "any")
    };
    let mut parents = HashMap::new();
    let mut open = nodes.to_vec();
    for _ in 0..MAX_NESTING {
        let statements = Statements::read(reader, &std::mem::take(&mut open), group).await?;
        for parent in statements.nodes() {
            for column in parent.links(HAS_COLUMN).chain(parent.links(HAS_CHILD_COLUMN)) {
                parents.insert(column.clone(), parent.iri.clone());
            }
            if parent.has(HAS_CHILD_COLUMN) {
                open.push(parent.iri.clone());
            }
        }
    }
    let mut holders = HashMap::new();
    for node in nodes {
        let above = std::iter::successors(parents.get(node), |column| parents.get(*column));
        // What is still open is a column itself.
        if let Some(outermost) = above.take(MAX_NESTING).last()
            && !open.contains(outermost)
        {
            holders.insert(node.clone(), outermost.clone());
        }
    }
    Ok(holders)
}

/// The table or other asset that a column is in. `None` if the graph has none.
pub(super) async fn holder_of(reader: &Reader, column: &Reference) -> Result<Option<Reference>> {
    let holder = holders(reader, std::slice::from_ref(&column.iri)).await?.into_values();
    Ok(references(reader, &holder.collect_vec()).await?.into_values().next())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_dot_in_quotes_separates_nothing() {
        assert_eq!(parts_of(r#"pg."sales.eu".orders"#), ["pg", r#""sales.eu""#, "orders"]);
    }
}
