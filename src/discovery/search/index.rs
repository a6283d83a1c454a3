//! The local index of a dataset's names, values and descriptions.

use std::collections::BTreeSet;
use std::sync::Arc;

use indexmap::IndexSet;
use oxrdf::NamedNode;

use super::entity::{Entity, TERM_CLASSES};
use super::found::{Found, Matched};
use super::gaps::Gaps;
use super::layers::Layers;
use super::roles::Roles;
use super::score::SearchText;
use super::text_index::Filter;
use super::wanted::Wanted;
use crate::config::Languages;
use crate::cpu;
use crate::dataset::Reader;
use crate::discovery::meaning::{counts_for_more, fuse, nearest, nearness};
use crate::embeddings::{Corpus, Key};
use crate::error::Result;

/// Candidates that the text index gives for a closer look.
const MAX_CANDIDATES: usize = 150;
/// Further ones, among which the terms that the data uses are looked for.
const MAX_TERMS_SEEN: usize = 3_000;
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

impl SearchIndex {
    /// Candidates by words and by meaning, in no order. `part` tells this index's vectors from the
    /// dataset's others.
    pub async fn ask(
        &self,
        reader: &Reader,
        wanted: &Wanted,
        part: &'static str,
    ) -> Result<Vec<Found>> {
        let index = Arc::new(self.clone());
        let mut near = None;
        if wanted.is_by_meaning_too {
            near = nearness(reader, part, &wanted.text.given, index.clone()).await;
        }
        let wanted = wanted.clone();
        cpu::run(move || index.search(&wanted, &near.unwrap_or_default())).await
    }

    /// Candidates, in no order. An index without types cannot keep them to a class. `nearness` is
    /// that of the gist at each place, or else empty. Blocks.
    pub fn search(&self, wanted: &Wanted, nearness: &[f32]) -> Result<Vec<Found>> {
        let mut filter = Filter::default();
        if let Some(class) = &wanted.class
            && !self.gaps.types
        {
            let admitted = self.layers.classes()?.into_iter().filter(|own| class.admits(own));
            let admitted: BTreeSet<_> = admitted.map(NamedNode::into_string).collect();
            if admitted.is_empty() {
                return Ok(Vec::new());
            }
            filter.each_of.push(admitted);
        }
        let words = &wanted.text.words;
        let candidates = self.layers.search(words, &filter, MAX_CANDIDATES)?;
        let mut places = IndexSet::<usize>::from_iter(candidates.places);
        // A large ontology must not crowd out the terms that are used, or the things of the data.
        if let Some(used) = &wanted.used_terms
            && places.len() == MAX_CANDIDATES
            && places.iter().any(|place| self.layers.entity(*place).is_term())
        {
            let further = self.layers.search(words, &filter, MAX_TERMS_SEEN)?.places;
            let is_used = |place: &usize| used.contains(&self.layers.iri(*place).into_owned());
            places.extend(further.into_iter().filter(is_used).take(MAX_CANDIDATES));
            let things =
                Filter { none_of: TERM_CLASSES.map(String::from).into(), ..filter.clone() };
            places.extend(self.layers.search(words, &things, MAX_CANDIDATES)?.places);
        }
        let is_admitted = |place: &usize| self.layers.entity(*place).passes(&filter);
        places.extend(nearest(nearness).filter(is_admitted).take(MAX_NEAREST));
        Ok(self.scored(places, &wanted.text, &candidates.word_weights, nearness))
    }

    /// How well the entity at each of the places fits the text. Blocks.
    pub fn scored(
        &self,
        places: IndexSet<usize>,
        text: &SearchText,
        word_weights: &[f32],
        nearness: &[f32],
    ) -> Vec<Found> {
        let mut all = Vec::new();
        for place in places {
            let entity = self.layers.entity(place);
            let fit = text.fit(&entity, word_weights);
            let mut found = Found::new(&entity, &fit, &self.languages);
            if let Some(nearness) = nearness.get(place) {
                self.add_meaning(&mut found, &entity, *nearness);
            }
            all.push(found);
        }
        all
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
