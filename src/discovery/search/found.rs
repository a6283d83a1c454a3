//! One match of a search.

use super::entity::Entity;

pub struct Found {
    pub iri: String,
    pub label: Option<String>,
    pub types: Vec<String>,
    /// From 0 to about 1, and comparable between datasets.
    pub score: f32,
}

impl Found {
    pub(super) fn new(entity: &Entity, score: f32) -> Self {
        Self {
            iri: entity.iri.to_string(),
            label: entity.label().map(Into::into),
            types: Vec::new(),
            score,
        }
    }
}
