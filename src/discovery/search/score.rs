//! How well an entity's words fit those that are searched for.

use super::entity::{Entity, Spelling};
use crate::discovery::naming::{Role, Text};
use crate::discovery::words::{initials, likeness, stems};

/// The IRI's last part counts as a name, or this much if the entity has a name besides.
const LOCAL_NAME_WEIGHT: f32 = 0.8;
/// How well a name's initials stand for a word that equals them.
const INITIALS_LIKENESS: f32 = 0.6;

// The shares of a score, which add up to 1.
const BEST_TEXT_SHARE: f32 = 0.70;
/// Half is for the same words, and half for the same letters.
const EXACTNESS_SHARE: f32 = 0.07;
/// Words count a little wherever they are found, even in a description.
const ANY_TEXT_SHARE: f32 = 0.23;

/// A text that is searched for.
#[derive(Clone)]
pub struct SearchText {
    pub given: String,
    /// The same, trimmed and in lower case.
    text: String,
    /// The stems of its words.
    pub words: Vec<String>,
}

/// How an entity fits a [`SearchText`].
pub struct Fit<'a> {
    /// From 0 to 1, and comparable between datasets.
    pub score: f32,
    /// The text that fits best. `None` if that is the last part of the IRI, or if none fits.
    pub matched: Option<Text<'a>>,
    /// One of its names has all the words and no others.
    pub is_exact: bool,
}

impl SearchText {
    pub fn new(given: &str) -> Self {
        let text = given.trim().to_lowercase();
        Self { given: given.to_owned(), words: stems(&text), text }
    }

    /// The same as [`Self::fit`], if all words count alike.
    pub fn plain_fit<'a>(&self, entity: &Entity<'a>) -> Fit<'a> {
        self.fit(entity, &vec![1.0; self.words.len()])
    }

    /// Each of the words counts as much as `word_weights` says.
    pub fn fit<'a>(&self, entity: &Entity<'a>, word_weights: &[f32]) -> Fit<'a> {
        let mut fit = Fit { score: 0.0, matched: None, is_exact: false };
        let mut best_reason = 0.0;
        let mut best_fits = vec![0.0_f32; self.words.len()];
        for spelling in entity.spellings() {
            let words = stems(&spelling.text);
            let fits = self.word_fits(&spelling, &words);
            for (best, fit) in best_fits.iter_mut().zip(&fits) {
                *best = best.max(*fit);
            }
            // How much of the query the text covers, and how much of the text the query uses.
            let covered = weighted_mean(&fits, word_weights);
            let fitting_words = fits.iter().filter(|fit| **fit > 0.0).count();
            let used = (fitting_words as f32 / words.len().max(1) as f32).min(1.0);
            let has_same_words = words == self.words;
            let is_same_text = spelling.text.to_lowercase() == self.text;
            let exactness = (f32::from(has_same_words) + f32::from(is_same_text)) / 2.0;
            let closeness = BEST_TEXT_SHARE * covered * (0.7 + 0.3 * used);
            let score = weight(entity, &spelling) * (closeness + EXACTNESS_SHARE * exactness);

            fit.score = fit.score.max(score);
            fit.is_exact |= has_same_words && spelling.role() <= Role::Code;
            let reason = score + ANY_TEXT_SHARE * covered;
            if reason > best_reason {
                best_reason = reason;
                fit.matched = spelling.source;
            }
        }
        fit.score += ANY_TEXT_SHARE * weighted_mean(&best_fits, word_weights);
        fit
    }

    /// For each wanted word, how well a text with these `words` has it, from 0 to 1.
    fn word_fits(&self, spelling: &Spelling<'_>, words: &[String]) -> Vec<f32> {
        let is_name = spelling.role() <= Role::Code;
        let initials = if is_name { initials(&spelling.text) } else { None };
        let fit = |wanted: &String| {
            let least = if initials.as_ref() == Some(wanted) { INITIALS_LIKENESS } else { 0.0 };
            words.iter().map(|word| likeness(wanted, word)).fold(least, f32::max)
        };
        self.words.iter().map(fit).collect()
    }
}

/// How much a match counts in one of an entity's texts.
fn weight(entity: &Entity<'_>, spelling: &Spelling<'_>) -> f32 {
    if spelling.source.is_none() && entity.has_name() {
        return LOCAL_NAME_WEIGHT;
    }
    match spelling.role() {
        Role::Label(_) => 1.0,
        Role::Name | Role::Synonym | Role::Code => 0.95,
        Role::Value => 0.75,
        Role::Description => 0.0,
    }
}

fn weighted_mean(values: &[f32], weights: &[f32]) -> f32 {
    let sum: f32 = values.iter().zip(weights).map(|(value, weight)| value * weight).sum();
    sum / weights.iter().sum::<f32>()
}
