//! The local index of a dataset's names and descriptions. Everything here blocks.

use std::collections::HashMap;

use oxrdf::NamedNode;

use super::entity::{Entity, Role, SearchText};
use super::found::Found;
use super::text_index::TextIndex;
use crate::discovery::class_name::ClassName;
use crate::error::Result;

/// Candidates that the text index gives for a closer look.
const MAX_CANDIDATES: usize = 150;

pub struct SearchIndex {
    entries: Vec<Entry>,
    classes: Vec<String>,
    text: TextIndex,
    /// The predicates whose values it holds.
    pub roles: HashMap<NamedNode, Role>,
    pub gaps: Gaps,
}

#[derive(Default)]
pub struct Entry {
    pub entity: Entity,
    /// Its classes, by their places in the index's list.
    pub classes: Vec<u32>,
}

/// What the store has too many of to copy.
#[derive(Default)]
pub struct Gaps {
    pub types: bool,
    /// Names and descriptions, beside the labels.
    pub texts: bool,
    /// Predicates that hold those.
    pub predicates: bool,
}

impl SearchIndex {
    pub fn new(
        entries: Vec<Entry>,
        classes: Vec<String>,
        roles: HashMap<NamedNode, Role>,
        gaps: Gaps,
    ) -> Result<Self> {
        let documents = entries
            .iter()
            .map(|entry| entry.entity.document(entry.classes.iter().map(u32::to_string).collect()));
        Ok(Self { text: TextIndex::build(documents)?, entries, classes, roles, gaps })
    }

    pub fn has(&self, iri: &str) -> bool {
        self.entries.iter().any(|entry| *entry.entity.iri == *iri)
    }

    /// Candidates, in no order. An index without types cannot keep them to a class.
    pub fn search(&self, wanted: &SearchText, class: Option<&ClassName>) -> Result<Vec<Found>> {
        let mut keys = Vec::new();
        if let Some(class) = class
            && !self.gaps.types
        {
            let covered = self.classes.iter().enumerate().filter(|(_, iri)| class.covers(iri));
            keys.extend(covered.map(|(number, _)| number.to_string()));
            if keys.is_empty() {
                return Ok(Vec::new());
            }
        }
        let hits = self.text.search(&wanted.words, &keys, MAX_CANDIDATES)?;
        let mut found = Vec::new();
        for number in hits.documents {
            let Entry { entity, classes } = &self.entries[number];
            let types = classes.iter().map(|class| self.classes[*class as usize].clone()).collect();
            found.push(Found { types, ..Found::new(entity, entity.score(wanted, &hits.weights)) });
        }
        Ok(found)
    }

    pub fn memory_bytes(&self) -> usize {
        let entry_bytes = |entry: &Entry| {
            size_of_val(entry) + entry.entity.bytes() + size_of_val(&*entry.classes)
        };
        self.text.bytes() + self.entries.iter().map(entry_bytes).sum::<usize>()
    }
}
