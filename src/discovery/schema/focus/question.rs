//! The words of a question that may name something.

use itertools::Itertools;

use crate::discovery::words::{is_filler, likeness, stems, words};

/// The words of a question that are looked at.
const MAX_WORDS: usize = 60;

#[derive(Clone)]
pub struct Question {
    pub text: String,
    /// The stems of its words, fillers aside, each once.
    pub stems: Vec<String>,
}

impl Question {
    pub fn new(text: &str) -> Self {
        let stems = content_stems(text).into_iter().unique().take(MAX_WORDS).collect();
        Self { text: text.to_owned(), stems }
    }

    /// The share of a text's words that the question has, from 0 to 1.
    pub fn share_of(&self, text: &str) -> f32 {
        self.share_of_stems(&content_stems(text))
    }

    pub fn share_of_stems(&self, stems: &[String]) -> f32 {
        let found = stems.iter().map(|stem| best_kinship(stem, &self.stems));
        found.sum::<f32>() / stems.len().max(1) as f32
    }
}

pub fn content_stems(text: &str) -> Vec<String> {
    let pairs = words(text).into_iter().zip(stems(text));
    pairs.filter(|(word, _)| !is_filler(word)).map(|(_, stem)| stem).collect()
}

/// How well the nearest of some stems stands for this one, from 0 to 1.
pub fn best_kinship(stem: &str, others: &[String]) -> f32 {
    others.iter().map(|other| kinship(stem, other)).fold(0.0, f32::max)
}

/// How closely two stems are related, from 0 to 1. It allows for other endings (`reliable`,
/// `reliability`), compounds (`telephone`) and typos.
fn kinship(one: &str, other: &str) -> f32 {
    if one == other {
        return 1.0;
    }
    let (short, long) = if one.len() <= other.len() { (one, other) } else { (other, one) };
    if short.len() < 4 || short.contains(|character: char| character.is_ascii_digit()) {
        return 0.0;
    }
    let common = short.bytes().zip(long.bytes()).take_while(|(own, other)| own == other).count();
    let is_inflected = common == short.len() && long.len() <= common + 3;
    if is_inflected || (common >= 5 && common + 2 >= short.len()) {
        return 0.8;
    }
    if long.ends_with(short) && long.len() >= short.len() + 3 {
        return 0.6;
    }
    if short.len() >= 7 { likeness(short, long) } else { 0.0 }
}
