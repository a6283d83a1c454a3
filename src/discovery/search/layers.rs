//! The entities of a search index, in layers. Everything here blocks.
//!
//! A text index cannot change. So a changed entity is withdrawn from its layer and goes into a new
//! one, which takes in the layers that are no larger. An entity is then indexed again only a
//! logarithmic number of times.

use std::collections::BTreeSet;
use std::sync::{Arc, OnceLock};

use itertools::Itertools;
use oxrdf::{NamedNode, NamedNodeRef, TermRef};

use super::entity::Entity;
use super::facts::Facts;
use super::roles::Roles;
use super::table::Table;
use super::text_index::{Filter, Hit, Indexes, Keywords, TextIndex};
use crate::config::Languages;
use crate::embeddings::Key;
use crate::error::Result;

/// A layer of so few entities is always taken into the next.
const MIN_LAYER_LEN: usize = 16;

/// The oldest and largest first. A clone costs next to nothing.
///
/// An entity's *place* counts through all layers, withdrawn entities included.
#[derive(Clone, Default)]
pub struct Layers(Vec<Layer>);

#[derive(Clone)]
struct Layer {
    /// An entity has the same number here and in the text index.
    table: Arc<Table>,
    text: TextIndex,
    /// The key of each entity's gist. Only a search by meaning needs them.
    gist_keys: Arc<OnceLock<Vec<Option<Key>>>>,
}

/// The places of the best entities for some words, and how much each word tells.
pub struct Candidates {
    pub places: Vec<usize>,
    pub word_weights: Vec<f32>,
}

/// The places of the entities that have some keywords.
pub struct Matches {
    pub best: Vec<usize>,
    pub all: Vec<usize>,
}

impl Layers {
    pub fn entity(&self, place: usize) -> Entity<'_> {
        let (table, number) = self.locate(place);
        table.entity(number)
    }

    pub fn iri(&self, place: usize) -> NamedNodeRef<'_> {
        let (table, number) = self.locate(place);
        table.iri(number)
    }

    pub fn has_class(&self, class: &str) -> bool {
        self.0.iter().any(|layer| layer.text.has_key(class))
    }

    pub fn contains(&self, iri: NamedNodeRef<'_>) -> bool {
        self.0.iter().any(|layer| layer.number_of(iri).is_some())
    }

    /// The facts of an entity. An IRI that the index lacks has none.
    pub fn facts(&self, iri: NamedNodeRef<'_>) -> impl Iterator<Item = [TermRef<'_>; 3]> {
        let found = self.0.iter().find_map(|layer| Some((&layer.table, layer.number_of(iri)?)));
        found.into_iter().flat_map(|(table, number)| table.facts(number))
    }

    /// The classes that have an instance among the entities.
    pub fn classes(&self) -> Result<BTreeSet<NamedNode>> {
        let keys: Vec<_> = self.0.iter().map(|layer| layer.text.keys()).try_collect()?;
        Ok(keys.into_iter().flatten().map(NamedNode::new_unchecked).collect())
    }

    /// The key of the gist at each place.
    pub fn gist_keys(&self, languages: &Languages) -> Vec<Option<Key>> {
        let mut all = Vec::new();
        for layer in &self.0 {
            let key = |entity: Entity<'_>| Key::of_text(&entity.gist(languages)?);
            let start = all.len();
            all.extend(layer.gist_keys.get_or_init(|| layer.table.entities().map(key).collect()));
            for number in layer.text.withdrawn() {
                all[start + number] = None;
            }
        }
        all
    }

    pub fn remove(&mut self, iri: NamedNodeRef<'_>) {
        for layer in &mut self.0 {
            if let Some(number) = layer.number_of(iri) {
                layer.text.withdraw(number, &layer.table.entity(number).document());
            }
        }
    }

    /// Adds entities whose IRIs it lacks. `count` is their number.
    pub fn add(&mut self, mut facts: Facts, mut count: usize, roles: &Roles) -> Result<()> {
        let is_mostly_withdrawn = |layer: &Layer| 2 * layer.text.len() < layer.table.len();
        if let Some(first) = self.0.iter().position(is_mostly_withdrawn) {
            for layer in self.0.split_off(first) {
                count += layer.copy_to(&mut facts);
            }
        }
        if count == 0 {
            return Ok(());
        }
        while let Some(layer) = self.0.pop_if(|layer| layer.text.len() <= count.max(MIN_LAYER_LEN))
        {
            count += layer.copy_to(&mut facts);
        }
        self.0.push(Layer::new(facts, roles)?);
        Ok(())
    }

    pub fn of(facts: Facts, roles: &Roles) -> Result<Self> {
        Ok(Self(vec![Layer::new(facts, roles)?]))
    }

    /// The best `limit` entities that have words like these and pass the filter. Of equally good
    /// ones it takes the first by IRI, so the layers make no difference.
    pub fn search(&self, words: &[String], filter: &Filter, limit: usize) -> Result<Candidates> {
        let hits = self.indexes().search(words, filter, limit)?;
        Ok(Candidates {
            places: self.best_places(hits.documents, limit),
            word_weights: hits.weights,
        })
    }

    /// Like [`Self::search`], and also gives all the other matches.
    pub fn search_keywords(
        &self,
        keywords: &Keywords<'_>,
        filter: &Filter,
        limit: usize,
    ) -> Result<Matches> {
        let hits = self.indexes().search_keywords(keywords, filter, limit)?;
        let mut all = Vec::new();
        for (layer, numbers) in hits.all.into_iter().enumerate() {
            let start = self.start_of(layer);
            all.extend(numbers.into_iter().map(|number| start + number));
        }
        Ok(Matches { best: self.best_places(hits.best, limit), all })
    }

    pub fn has_word(&self, word: &str) -> bool {
        self.indexes().has_word(word)
    }

    pub fn bytes(&self) -> usize {
        self.0.iter().map(|layer| layer.table.bytes() + layer.text.bytes()).sum()
    }

    fn indexes(&self) -> Indexes<'_> {
        Indexes(self.0.iter().map(|layer| &layer.text).collect())
    }

    fn best_places(&self, mut hits: Vec<Hit>, limit: usize) -> Vec<usize> {
        hits.sort_by(|a, b| {
            let iris = [a, b].map(|hit| self.0[hit.index].table.iri(hit.number));
            b.score.total_cmp(&a.score).then(iris[0].cmp(&iris[1]))
        });
        hits.iter().take(limit).map(|hit| self.start_of(hit.index) + hit.number).collect()
    }

    /// The place of a layer's first entity.
    fn start_of(&self, layer: usize) -> usize {
        self.0[..layer].iter().map(|layer| layer.table.len()).sum()
    }

    fn locate(&self, mut place: usize) -> (&Table, usize) {
        for layer in &self.0 {
            if place < layer.table.len() {
                return (&layer.table, place);
            }
            place -= layer.table.len();
        }
        unreachable!("places come from the same layers")
    }
}

impl Layer {
    fn new(facts: Facts, roles: &Roles) -> Result<Self> {
        let table = Table::new(facts, roles);
        let text = TextIndex::build(table.len(), |number| table.entity(number).document())?;
        Ok(Self { table: Arc::new(table), text, gist_keys: Arc::default() })
    }

    fn number_of(&self, iri: NamedNodeRef<'_>) -> Option<usize> {
        let number = self.table.number_of(iri)?;
        if self.text.is_withdrawn(number) { None } else { Some(number) }
    }

    /// Copies the entities that have not been withdrawn, and gives their number.
    fn copy_to(&self, facts: &mut Facts) -> usize {
        for number in (0..self.table.len()).filter(|number| !self.text.is_withdrawn(*number)) {
            facts.add_node(self.table.iri(number));
            for fact in self.table.facts(number) {
                facts.add_triple(fact);
            }
        }
        self.text.len()
    }
}
