//! OpenMetadata's tools for searching and reading a catalogue, answered from its graph.

mod details;
mod find_context;
mod get_entity_details;
mod get_entity_lineage;
mod identity;
mod knowledge;
mod lineage_edge;
mod page;
mod search_metadata;
mod semantic_search;
mod summary;
mod target;
mod values;

use super::kit::{About, Entry, Family};

pub fn all() -> [Entry; 5] {
    [
        Entry::new(search_metadata::SearchMetadata),
        Entry::new(semantic_search::SemanticSearch),
        Entry::new(find_context::FindContext),
        Entry::new(get_entity_details::GetEntityDetails),
        Entry::new(get_entity_lineage::GetEntityLineage),
    ]
}

fn about(name: &'static str, title: &'static str, description: &'static str) -> About {
    About::new(name, title, description).with_payload().in_family(Family::Catalog)
}
