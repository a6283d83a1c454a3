//! Search by meaning, and how it joins search by words.

use std::sync::Arc;

use itertools::Itertools;

use super::words::words;
use crate::dataset::Reader;
use crate::embeddings::{Corpus, Patience, Topic, Unready};
use crate::text::one_line;

/// A description says what a thing is in its first sentence or two.
const MAX_DESCRIPTION_BYTES: usize = 200;
/// Of fewer texts, the mean says too little about what an unrelated one scores.
const MIN_TEXTS_FOR_MEAN: usize = 20;
/// A text that is less near has nothing to do with the question.
const MIN_NEARNESS: f32 = 0.2;
/// A model is never sure, so words still decide between two texts that it takes for the same.
const MAX_NEARNESS: f32 = 0.95;
/// The most that [`fuse`] gives, so that an exact name stays first.
const MAX_FUSED: f32 = 0.75;

/// Like [`unfloored_nearness`], with 0 for each text that has too little to do with the question.
pub async fn nearness(
    reader: &Reader,
    part: &'static str,
    question: &str,
    corpus: Arc<dyn Corpus>,
) -> Option<Vec<f32>> {
    let mut all = unfloored_nearness(reader, part, question, corpus).await?;
    for own in all.iter_mut().filter(|own| **own < MIN_NEARNESS) {
        *own = 0.0;
    }
    Some(all)
}

/// How near the text at each place is to the question, from 0 to 1. `part` tells the corpus from
/// the dataset's others.
///
/// `None` without `[embeddings]`, and with a warning while vectors are missing. A reader that
/// bypasses the cache waits for them.
pub async fn unfloored_nearness(
    reader: &Reader,
    part: &'static str,
    question: &str,
    corpus: Arc<dyn Corpus>,
) -> Option<Vec<f32>> {
    let embedder = reader.allowlist.embedder()?;
    let dataset = &reader.dataset.name;
    let topic = Topic { dataset: dataset.clone(), part };
    let patience = if reader.bypasses_cache() { Patience::Full } else { Patience::Brief };
    let reason = match embedder.compare(question, topic, corpus, patience, &reader.context).await {
        Ok(cosines) => return Some(calibrated(&cosines)),
        Err(Unready::Failed(error)) => format!("{error}. {}", error.hint),
        Err(unready) => format!("so far {unready}. That goes on, and `fresh` waits for it."),
    };
    reader.context.warn(format!("`{dataset}` was searched by words, and not by meaning: {reason}"));
    None
}

/// A nearness for each cosine. Models differ in the cosine that they give unrelated texts, so the
/// mean of all becomes 0.
fn calibrated(cosines: &[Option<f32>]) -> Vec<f32> {
    let count = cosines.iter().flatten().count();
    let mut mean = 0.0;
    if count >= MIN_TEXTS_FOR_MEAN {
        let sum: f64 = cosines.iter().flatten().copied().map(f64::from).sum();
        mean = (sum / count as f64).clamp(0.0, 0.9) as f32;
    }
    let nearness = |cosine: &Option<f32>| {
        let above_mean = (cosine.unwrap_or(0.0) - mean) / (1.0 - mean);
        above_mean.clamp(0.0, MAX_NEARNESS)
    };
    cosines.iter().map(nearness).collect()
}

/// The places that are near at all, the nearest first.
pub fn nearest(nearness: &[f32]) -> impl Iterator<Item = usize> {
    let near = nearness.iter().positions(|own| *own > 0.0);
    near.sorted_by(|a, b| nearness[*b].total_cmp(&nearness[*a]))
}

/// One score from a score by words and a nearness, as if each were a chance of being right.
pub fn fuse(by_words: f32, nearness: f32) -> f32 {
    MAX_FUSED * (1.0 - (1.0 - chance(by_words)) * (1.0 - nearness))
}

/// Whether a nearness adds more to a fused score than the words do.
pub fn counts_for_more(nearness: f32, by_words: f32) -> bool {
    nearness > chance(by_words)
}

/// A score by words as a chance of being right. A few shared words are mostly an accident, so a low
/// score counts for even less.
fn chance(by_words: f32) -> f32 {
    by_words * by_words
}

/// What a sentence model is given of a thing: its name in plain words, and the start of its
/// description. `None` if it has nothing but an opaque id.
pub fn gist(local_name: &str, label: Option<&str>, description: Option<&str>) -> Option<String> {
    // This is stricter than a schema's test for opaque IRIs: `item12` tells a model nothing either.
    let may_be_id = local_name.contains(|c: char| c.is_ascii_digit());
    let name = match label {
        Some(label) if label.contains(' ') => one_line(label),
        Some(label) => words_of(label),
        None if may_be_id => String::new(),
        None => words_of(local_name),
    };
    let description = one_line(description.unwrap_or_default());
    let description = &description[..description.floor_char_boundary(MAX_DESCRIPTION_BYTES)];
    let parts = [name.as_str(), description];
    let gist = parts.iter().filter(|part| !part.is_empty()).join(": ");
    if gist.is_empty() { None } else { Some(gist) }
}

/// Splits an identifier such as `GasStation`. A name in another script stays as it is.
fn words_of(name: &str) -> String {
    if name.is_ascii() { words(name).join(" ") } else { name.to_owned() }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_gist_is_made_of_what_says_something() {
        assert_eq!(gist("GasStation", None, None).unwrap(), "gas station");
        assert_eq!(
            gist("Q42", Some("Douglas Adams"), Some("A\nwriter")).unwrap(),
            "Douglas Adams: A writer"
        );
        assert_eq!(gist("Q42", None, None), None);
    }

    #[test]
    fn a_model_that_finds_all_texts_alike_still_tells_the_near_one() {
        let mut cosines = vec![Some(0.75); 40];
        cosines.extend([None, Some(0.9)]);
        assert_eq!(nearest(&calibrated(&cosines)).collect_vec(), [41]);
    }
}
