//! The local index of a dataset's names and descriptions.

use std::sync::Arc;

use indexmap::IndexSet;
use itertools::Itertools;
use rustc_hash::FxBuildHasher;

use super::entity::SearchText;
use super::found::Found;
use super::layers::Layers;
use super::roles::Roles;
use crate::discovery::class_name::ClassName;
use crate::error::Result;

/// Candidates that the text index gives for a closer look.
const MAX_CANDIDATES: usize = 150;

/// The IRIs of classes, each under a number that never changes.
pub type Classes = IndexSet<String, FxBuildHasher>;

/// A clone shares nearly all its memory.
#[derive(Clone)]
pub struct SearchIndex {
    pub layers: Layers,
    pub classes: Arc<Classes>,
    pub roles: Roles,
    pub gaps: Gaps,
}

/// What the store has too many of to copy.
#[derive(Clone, Copy, Default)]
pub struct Gaps {
    pub types: bool,
    /// Names beside the labels.
    pub names: bool,
    pub descriptions: bool,
    /// Nodes that have neither a text nor a type.
    pub bare_nodes: bool,
}

impl SearchIndex {
    /// Candidates, in no order. An index without types cannot keep them to a class. Blocks.
    pub fn search(&self, wanted: &SearchText, class: Option<&ClassName>) -> Result<Vec<Found>> {
        let mut classes = Vec::new();
        if let Some(class) = class
            && !self.gaps.types
        {
            classes.extend(self.classes.iter().positions(|iri| class.covers(iri)));
            if classes.is_empty() {
                return Ok(Vec::new());
            }
        }
        let candidates = self.layers.search(&wanted.words, &classes, MAX_CANDIDATES)?;
        let mut found = Vec::new();
        for entry in candidates.entries {
            let score = entry.entity.score(wanted, &candidates.word_weights);
            let types = entry.classes.iter().map(|class| self.classes[*class as usize].clone());
            found.push(Found {
                types: types.sorted().collect(),
                ..Found::new(&entry.entity, score)
            });
        }
        Ok(found)
    }
}
