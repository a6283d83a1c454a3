//! What is particular to a data catalogue in OpenMetadata's conventions.

mod concepts;
mod entity;
mod entity_iri;
mod entity_type;
pub mod lineage;
mod lookup;
mod reference;
pub mod search;
mod statements;
mod tags;
mod vocabulary;

pub use concepts::{Candidates, candidate_assets, concepts_of};
pub use entity::{Detail, Entity, entities};
pub use entity_iri::entity_iri;
pub use entity_type::EntityType;
pub use lookup::find;
pub use reference::Reference;
pub use tags::{Tagged, TaggedEntities, tagged_entities};
pub use vocabulary::Link;
