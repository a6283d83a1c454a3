//! Finds the entity that a caller names.

use itertools::Itertools;
use oxrdf::{Literal, NamedNode};

use super::entity_type::EntityType;
use super::reference::{Reference, holder_of, references};
use crate::dataset::Reader;
use crate::discovery::string_spellings;
use crate::error::{Code, Error, Remedy, Result};
use crate::sparql::{Sparql, sparql};
use crate::text::clip;

/// Entities of different types may share a name.
const MAX_NAMESAKES: usize = 100;
const MAX_ECHO_BYTES: usize = 200;

/// The entity with this fully qualified name. Its type is needed only where several have the name.
pub async fn find(
    reader: &Reader,
    entity_type: Option<&EntityType>,
    fqn: &str,
    include_deleted: bool,
) -> Result<Reference> {
    let mut named = all_named(reader, fqn.trim()).await?;
    let fqn = clip(fqn.trim(), MAX_ECHO_BYTES);
    if named.is_empty() {
        let message = format!("no entity has the fully qualified name `{fqn}`");
        let hint = "Give the whole name, in the case in which the catalogue has it.";
        return Err(Code::NotFound.error(message, hint).with_remedy(Remedy::SearchCatalog));
    }
    let types = named.iter().map(|entity| entity.entity_type.as_str()).unique().join(" or ");
    if let Some(wanted) = entity_type {
        named.retain(|entity| entity.entity_type == *wanted);
    }
    if named.iter().any(|entity| !entity.is_deleted) {
        named.retain(|entity| !entity.is_deleted);
    }
    if !named.iter().map(|entity| &entity.entity_type).all_equal() {
        let message = format!("entities of several types have the name `{fqn}`");
        return Err(Code::InvalidArgument.error(message, format!("Give `entityType`: {types}.")));
    }
    match named.into_iter().next() {
        Some(entity) if entity.is_deleted && !include_deleted => Err(deleted(&fqn)),
        Some(entity) => Ok(entity),
        None => {
            let message = format!("`{fqn}` is not of that `entityType`");
            Err(Code::NotFound.error(message, format!("Its `entityType` is {types}.")))
        }
    }
}

fn deleted(fqn: &str) -> Error {
    Code::NotFound
        .error(format!("`{fqn}` is soft-deleted"), "Pass `includeDeleted: true` to see it.")
}

/// The entities with the name, in the order of their IRIs. A column is deleted if its table is.
pub(super) async fn all_named(reader: &Reader, fqn: &str) -> Result<Vec<Reference>> {
    let branch = |name| sparql!("?s om:fullyQualifiedName $name", name);
    let spellings = string_spellings(reader.dialect(), &Literal::from(fqn));
    let pattern = Sparql::union(spellings.into_iter().map(branch));
    let group = reader.dialect().in_any_graph(&pattern, "any");
    let query = sparql!("SELECT ?s $group", group);
    let iris = reader.rows::<NamedNode>(&query, MAX_NAMESAKES).await?.items;
    let mut named = references(reader, &iris).await?.into_values().collect_vec();
    named.sort_by(|a, b| a.iri.cmp(&b.iri));
    for column in named.iter_mut().filter(|entity| entity.entity_type.is_column()) {
        column.is_deleted |= holder_of(reader, column).await?.is_some_and(|table| table.is_deleted);
    }
    Ok(named)
}
