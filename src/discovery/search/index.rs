//! The local index of a dataset's names, values and descriptions.

use std::collections::BTreeSet;
use std::sync::Arc;

use indexmap::IndexSet;
use oxrdf::NamedNode;

use super::entity::{Entity, TERM_CLASSES};
use super::found::{Found, Matched};
use super::layers::Layers;
use super::roles::Roles;
use super::score::SearchText;
use super::text_index::Filter;
use super::wanted_class::WantedClass;
use crate::config::Languages;
use crate::discovery::meaning::{counts_for_more, fuse, nearest};
use crate::discovery::naming::Role;
use crate::embeddings::{Corpus, Key};
use crate::error::Result;

/// Candidates that the text index gives for a closer look.
const MAX_CANDIDATES: usize = 150;
/// Candidates that are chosen by their meaning.
const MAX_NEAREST: usize = 100;

/// A clone shares nearly all its memory.
#[derive(Clone)]
pub struct SearchIndex {
    pub layers: Layers,
    pub roles: Roles,
    /// The predicates that the data uses.
    pub predicates: Arc<BTreeSet<NamedNode>>,
    pub languages: Languages,
    pub gaps: Gaps,
}

/// What the store has too many of to copy.
#[derive(Clone, Copy, Default)]
pub struct Gaps {
    pub types: bool,
    /// Names beside the labels.
    pub names: bool,
    pub values: bool,
    pub descriptions: bool,
    /// Nodes that have neither a text nor a type.
    pub bare_nodes: bool,
}

impl Gaps {
    /// Whether the texts of a role are missing.
    pub fn has(self, role: Role) -> bool {
        match role {
            Role::Label(_) => false,
            Role::Name | Role::Synonym | Role::Code => self.names,
            Role::Value => self.values,
            Role::Description => self.descriptions,
        }
    }
}

impl SearchIndex {
    /// Candidates, in no order. An index without types cannot keep them to a class. `nearness` is
    /// that of the gist at each place, or else empty. Blocks.
    pub fn search(
        &self,
        wanted: &SearchText,
        class: Option<&WantedClass>,
        nearness: &[f32],
    ) -> Result<Vec<Found>> {
        let mut filter = Filter::default();
        if let Some(class) = class
            && !self.gaps.types
        {
            let admitted = self.layers.classes()?.into_iter().filter(|own| class.admits(own));
            filter.any_of = admitted.map(NamedNode::into_string).collect();
            if filter.any_of.is_empty() {
                return Ok(Vec::new());
            }
        }
        let candidates = self.layers.search(&wanted.words, &filter, MAX_CANDIDATES)?;
        let mut places = IndexSet::<usize>::from_iter(candidates.places);
        // A large ontology must not crowd out the things that it describes.
        if places.len() == MAX_CANDIDATES
            && places.iter().any(|place| self.layers.entity(*place).is_term())
        {
            filter.none_of = TERM_CLASSES.map(String::from).into();
            places.extend(self.layers.search(&wanted.words, &filter, MAX_CANDIDATES)?.places);
        }
        let is_admitted = |place: &usize| {
            let classes = self.layers.entity(*place).classes;
            filter.any_of.is_empty()
                || classes.iter().any(|own| filter.any_of.contains(own.as_str()))
        };
        places.extend(nearest(nearness).filter(is_admitted).take(MAX_NEAREST));

        let mut all = Vec::new();
        for place in places {
            let entity = self.layers.entity(place);
            let fit = wanted.fit(&entity, &candidates.word_weights);
            let mut found = Found::new(&entity, &fit, &self.languages);
            if let Some(nearness) = nearness.get(place) {
                self.add_meaning(&mut found, &entity, *nearness);
            }
            all.push(found);
        }
        Ok(all)
    }

    fn add_meaning(&self, found: &mut Found, entity: &Entity<'_>, nearness: f32) {
        if found.is_exact {
            return;
        }
        if counts_for_more(nearness, found.score) {
            let text = entity.description(&self.languages).or(entity.label(&self.languages));
            found.matched = Matched { is_by_meaning: true, ..Matched::new(entity, text) };
        }
        found.score = fuse(found.score, nearness);
    }
}

impl Corpus for SearchIndex {
    fn keys(&self) -> Vec<Option<Key>> {
        self.layers.gist_keys(&self.languages)
    }

    fn text(&self, place: usize) -> String {
        self.layers.entity(place).gist(&self.languages).unwrap_or_default()
    }
}
