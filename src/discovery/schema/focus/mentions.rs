//! Finds the things that a question speaks of by name, to learn their classes.

use futures_util::future::join_all;
use itertools::Itertools;
use oxrdf::NamedNode;

use super::question::{Question, content_stems};
use crate::dataset::Reader;
use crate::discovery::schema::patience::if_quick;
use crate::discovery::search::{Found, search_by_words};

/// The words that are searched for: in an index of our own, and in a store that is to be spared.
const MAX_SEARCHES: usize = 12;
const MAX_SEARCHES_WITHOUT_SCANS: usize = 2;
const HITS: usize = 10;
/// The share of a hit's name that the question must have, and of one that it writes with a capital.
const MIN_SHARE: f32 = 0.6;
const MIN_SHARE_OF_PROPER_NAME: f32 = 0.2;

pub struct Mention {
    pub class: NamedNode,
    /// The property whose value the question has, unless that is a name.
    pub predicate: Option<NamedNode>,
    /// From 0 to 1.
    pub score: f32,
}

/// The classes of the things that the question names. A search that fails or takes long only makes
/// the answer less well aimed.
pub async fn mentions(reader: &Reader, question: &Question) -> Vec<Mention> {
    let reader = &reader.quietly();
    let most =
        if reader.dialect().forbids_scans { MAX_SEARCHES_WITHOUT_SCANS } else { MAX_SEARCHES };
    let words: Vec<_> = words_by_promise(question).into_iter().take(most).collect();
    let searches =
        words.iter().map(|(word, _)| if_quick(reader, search_by_words(reader, word, None, HITS)));
    let outcomes = join_all(searches).await;
    let mut mentions = Vec::new();
    for ((_, is_proper_name), hits) in words.iter().zip(outcomes) {
        let min_share = if *is_proper_name { MIN_SHARE_OF_PROPER_NAME } else { MIN_SHARE };
        let mut of_word = Vec::new();
        for hit in hits.unwrap_or_default() {
            of_word.extend(mentions_in(&hit, question));
        }
        let best = of_word.iter().map(|mention| mention.score).fold(min_share, f32::max);
        mentions.extend(of_word.into_iter().filter(|mention| mention.score >= best));
    }
    mentions
}

/// The words that are no fillers or numbers, each with whether it looks like a proper name. Those
/// come first.
fn words_by_promise(question: &Question) -> Vec<(&str, bool)> {
    let mut words = Vec::new();
    let all = question.text.split(|character: char| !character.is_alphanumeric());
    for (place, word) in all.filter(|word| !word.is_empty()).enumerate() {
        if word.len() > 2 && word.contains(char::is_alphabetic) && !content_stems(word).is_empty() {
            words.push((word, place > 0 && word.starts_with(char::is_uppercase)));
        }
    }
    words.sort_by_key(|(_, is_proper_name)| !is_proper_name);
    words.into_iter().unique().collect()
}

fn mentions_in(hit: &Found, question: &Question) -> Vec<Mention> {
    let score = question.share_of(&hit.matched.text);
    let predicate = if hit.matched.is_value { hit.matched.predicate.as_ref() } else { None };
    let mention = |class: &String| Mention {
        class: NamedNode::new_unchecked(class),
        predicate: predicate.cloned(),
        score,
    };
    hit.types.iter().map(mention).collect()
}
