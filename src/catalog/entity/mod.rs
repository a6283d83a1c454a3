//! Reads entities, with their columns and the names of what they refer to.

mod assembly;
mod model;
mod queries;

use std::collections::HashSet;

use itertools::Itertools;
use oxrdf::NamedNode;

use super::reference::{MAX_NESTING, Reference, holders, references};
use super::vocabulary::{HAS_EXTENSION, link_predicates};
use crate::cpu;
use crate::dataset::Reader;
use crate::error::Result;
use assembly::Assembly;
pub use model::{Detail, Entity};
use queries::{WithColumns, extension, with_columns};

/// So many entities and columns are put together in less time than a hand-over to a worker takes.
const FEW_NODES: usize = 20;

/// The entities in the order of the IRIs. One that the graph says nothing of is left out.
pub async fn entities(reader: &Reader, iris: &[NamedNode], detail: Detail) -> Result<Vec<Entity>> {
    let WithColumns { statements, deepest_parents } = with_columns(reader, iris, detail).await?;
    if !deepest_parents.is_empty() {
        reader.context.warn(format!(
            "Columns that are nested more than {MAX_NESTING} deep are left out. The details of a \
             column show those inside it."
        ));
    }
    let known = iris.iter().filter(|iri| statements.contains(iri)).cloned().collect_vec();
    let mut columns = Vec::new();
    let mut extended = HashSet::new();
    for iri in &known {
        let node = statements.node(iri);
        if Reference::of(node).entity_type.is_column() {
            columns.push(iri.clone());
        }
        if node.has(HAS_EXTENSION) {
            extended.insert(iri.clone());
        }
    }
    let holders = holders(reader, &columns).await?;

    let mut linked: HashSet<_> = holders.values().collect();
    for node in statements.nodes() {
        linked.extend(link_predicates().flat_map(|predicate| node.links(predicate)));
    }
    let references = references(reader, &linked.into_iter().cloned().collect_vec()).await?;

    let is_brief = statements.nodes().count() <= FEW_NODES;
    let assembly = Assembly { statements, deepest_parents, holders, references };
    let assemble = move || Ok(known.iter().map(|iri| assembly.entity(iri)).collect_vec());
    let mut entities = cpu::run_unless(is_brief, assemble).await?;
    for entity in &mut entities {
        if extended.contains(&entity.reference.iri) {
            entity.extension = extension(reader, &entity.reference.iri).await?;
        }
    }
    Ok(entities)
}
