//! One match of a search.

use std::collections::BTreeMap;

use oxrdf::{NamedNode, NamedNodeRef};

use super::entity::Entity;
use super::score::Fit;
use crate::config::Languages;
use crate::discovery::naming::{Role, Text};

/// It stands for the predicate of a label that a store's own search has given.
pub(super) const UNKNOWN_PREDICATE: NamedNodeRef<'_> = NamedNodeRef::new_unchecked("");

#[derive(Debug, PartialEq)]
pub struct Found {
    pub iri: NamedNode,
    pub label: Option<String>,
    /// Only a store's own search gives one.
    pub description: Option<String>,
    pub types: Vec<String>,
    /// The labels of those types whose IRIs are opaque.
    pub type_labels: BTreeMap<String, String>,
    /// From 0 to 1, and comparable between datasets.
    pub score: f32,
    pub matched: Matched,
    pub is_deprecated: bool,
    /// One of its names has just the words that were searched for.
    pub(super) is_exact: bool,
    /// It is declared as a class, a property or a shape, or is known from the ontology alone.
    pub(super) is_term: bool,
}

/// Why something was found.
#[derive(Debug, Clone, PartialEq)]
pub struct Matched {
    /// `None` if the text is the last part of the IRI, or if the store has not told.
    pub predicate: Option<NamedNode>,
    pub text: String,
    /// The text is neither a name nor a description.
    pub is_value: bool,
    /// It counts more for its meaning than for its words.
    pub is_by_meaning: bool,
}

impl Found {
    pub(super) fn new(entity: &Entity<'_>, fit: &Fit<'_>, languages: &Languages) -> Self {
        Self {
            iri: entity.iri.into_owned(),
            label: entity.label(languages).map(|text| text.literal.value().to_owned()),
            description: None,
            types: entity.classes.iter().map(|class| class.as_str().to_owned()).collect(),
            type_labels: BTreeMap::new(),
            score: fit.score,
            matched: Matched::new(entity, fit.matched),
            is_deprecated: entity.is_deprecated,
            is_exact: fit.is_exact,
            is_term: entity.is_term(),
        }
    }
}

impl Matched {
    /// By one of the entity's texts, or without one by the last part of its IRI.
    pub(super) fn new(entity: &Entity<'_>, text: Option<Text<'_>>) -> Self {
        let Some(text) = text else {
            let text = entity.local_name().into_owned();
            return Self { predicate: None, text, is_value: false, is_by_meaning: false };
        };
        let is_known = text.predicate != UNKNOWN_PREDICATE;
        Self {
            predicate: if is_known { Some(text.predicate.into_owned()) } else { None },
            text: text.literal.value().to_owned(),
            is_value: text.role == Role::Value,
            is_by_meaning: false,
        }
    }
}
