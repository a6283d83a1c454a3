//! The entries of a search index, in layers. Everything here blocks.
//!
//! A text index cannot change. So a changed entry is withdrawn from its layer and goes into a new
//! one, which takes in the layers that are no larger. An entry is then indexed again only a
//! logarithmic number of times.

use std::sync::Arc;

use itertools::Itertools;

use super::entity::Entity;
use super::text_index::{Document, Indexes, TextIndex};
use crate::error::Result;

/// A layer of so few entries is always taken into the next.
const MIN_LAYER_LEN: usize = 16;

/// The oldest and largest first. A clone costs next to nothing.
#[derive(Clone, Default)]
pub struct Layers(Vec<Layer>);

#[derive(Clone)]
struct Layer {
    /// Sorted by IRI. An entry's place is its number in the text index.
    entries: Arc<Vec<Entry>>,
    entry_bytes: usize,
    text: TextIndex,
}

#[derive(Clone, Default, PartialEq)]
pub struct Entry {
    pub entity: Entity,
    /// Its classes, by their places in the index's list, in ascending order.
    pub classes: Vec<u32>,
}

/// The best entries for some words, and how much each word tells.
pub struct Candidates<'a> {
    pub entries: Vec<&'a Entry>,
    pub word_weights: Vec<f32>,
}

impl Entry {
    pub fn add_class(&mut self, class: usize) {
        if let Err(place) = self.classes.binary_search(&(class as u32)) {
            self.classes.insert(place, class as u32);
        }
    }

    fn document(&self) -> Document {
        self.entity.document(self.classes.iter().map(u32::to_string).collect())
    }

    fn bytes(&self) -> usize {
        size_of::<Self>() + self.entity.bytes() + size_of_val(&*self.classes)
    }
}

impl Layers {
    pub fn get(&self, iri: &str) -> Option<&Entry> {
        self.0.iter().find_map(|layer| Some(&layer.entries[layer.number_of(iri)?]))
    }

    pub fn remove(&mut self, iri: &str) {
        for layer in &mut self.0 {
            if let Some(number) = layer.number_of(iri) {
                layer.text.withdraw(number, &layer.entries[number].document());
            }
        }
    }

    /// Adds entries whose IRIs it lacks.
    pub fn add(&mut self, mut entries: Vec<Entry>) -> Result<()> {
        let is_mostly_withdrawn = |layer: &Layer| 2 * layer.text.len() < layer.entries.len();
        if let Some(first) = self.0.iter().position(is_mostly_withdrawn) {
            for layer in self.0.split_off(first) {
                entries.extend(layer.entries().cloned());
            }
        }
        if entries.is_empty() {
            return Ok(());
        }
        while let Some(layer) =
            self.0.pop_if(|layer| layer.text.len() <= entries.len().max(MIN_LAYER_LEN))
        {
            entries.extend(layer.entries().cloned());
        }
        entries.sort_unstable_by(|a, b| a.entity.iri.cmp(&b.entity.iri));
        self.0.push(Layer {
            text: TextIndex::build(entries.iter().map(Entry::document))?,
            entry_bytes: entries.iter().map(Entry::bytes).sum(),
            entries: Arc::new(entries),
        });
        Ok(())
    }

    /// The best `limit` entries that have words like these, and one of the classes if any are
    /// given. Of equally good ones it takes the first by IRI, so the layers make no difference.
    pub fn search(
        &self,
        words: &[String],
        classes: &[usize],
        limit: usize,
    ) -> Result<Candidates<'_>> {
        let keys: Vec<_> = classes.iter().map(usize::to_string).collect();
        let indexes = Indexes(self.0.iter().map(|layer| &layer.text).collect());
        let hits = indexes.search(words, &keys, limit)?;
        let scored =
            hits.documents.iter().map(|hit| (hit.score, &self.0[hit.index].entries[hit.number]));
        let ranked = scored.sorted_by(|(a_score, a), (b_score, b)| {
            b_score.total_cmp(a_score).then_with(|| a.entity.iri.cmp(&b.entity.iri))
        });
        let entries = ranked.take(limit).map(|(_, entry)| entry).collect();
        Ok(Candidates { entries, word_weights: hits.weights })
    }

    pub fn bytes(&self) -> usize {
        self.0.iter().map(|layer| layer.entry_bytes + layer.text.bytes()).sum()
    }
}

impl Layer {
    fn number_of(&self, iri: &str) -> Option<usize> {
        let number = self.entries.binary_search_by_key(&iri, |entry| &entry.entity.iri).ok()?;
        if self.text.is_withdrawn(number) { None } else { Some(number) }
    }

    /// Those that have not been withdrawn.
    fn entries(&self) -> impl Iterator<Item = &Entry> {
        let numbered = self.entries.iter().enumerate();
        numbered.filter(|(number, _)| !self.text.is_withdrawn(*number)).map(|(_, entry)| entry)
    }
}
