//! What search knows about an entity, and how well that fits a query.

use std::borrow::Cow;

use indexmap::IndexSet;
use oxrdf::{NamedNode, Term};
use percent_encoding::percent_decode_str;

use super::text_index::Document;
use crate::config::Iri;
use crate::discovery::words::{initials, likeness, stems};
use crate::rdf::{Prefixes, is_non_english, lexical, local_name};
use crate::text::clip;

/// How much of one text is kept.
const MAX_TEXT_BYTES: usize = 500;
/// How many texts of one entity are kept.
const MAX_TEXTS: usize = 5_000;

const CONVENTIONAL_LABELS: [&str; 5] =
    ["rdfs:label", "skos:prefLabel", "foaf:name", "schema:name", "dct:title"];

// The last words of predicates' names, as stems.
const NAME_ENDINGS: [&str; 5] = ["label", "nam", "titl", "synonym", "alia"];
const CODE_ENDINGS: [&str; 5] = ["id", "identifier", "cod", "symbol", "notation"];
const DESCRIPTION_ENDINGS: [&str; 6] =
    ["comment", "description", "definition", "abstract", "summari", "not"];

// How much a match counts in each kind of text.
const LABEL_WEIGHT: f32 = 1.0;
const NAME_WEIGHT: f32 = 0.95;
/// The IRI's last part counts as a name, or this much if the entity has a name besides.
const LOCAL_NAME_WEIGHT: f32 = 0.8;
const DESCRIPTION_WEIGHT: f32 = 0.0;

/// How well a name's initials stand for a word that equals them.
const INITIALS_LIKENESS: f32 = 0.6;

/// What a text is to its entity, the most telling first.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Role {
    /// A label, with its predicate's place in [`label_predicates`].
    Label(u8),
    Name,
    /// A name if few entities share it. A country's code on each address only describes them.
    Code,
    Description,
}

/// An IRI, and the texts that it can be found by.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Entity {
    pub iri: Box<str>,
    /// Sorted, so the first is the one to show.
    texts: Vec<Text>,
}

/// A text of an entity. The order of the fields is the order of preference.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
struct Text {
    role: Role,
    is_non_english: bool,
    value: Box<str>,
}

/// A text to compare with a query, and how much a match in it counts.
struct WeightedText<'a> {
    text: Cow<'a, str>,
    weight: f32,
}

/// A text that is searched for.
pub struct SearchText {
    /// The whole text, trimmed and in lower case.
    text: String,
    /// The stems of its words.
    pub words: Vec<String>,
}

impl SearchText {
    pub fn new(text: &str) -> Self {
        let text = text.trim().to_lowercase();
        Self { words: stems(&text), text }
    }
}

/// The predicates that hold labels: the configured ones, followed by the conventional ones.
pub fn label_predicates(configured: &[Iri]) -> Vec<NamedNode> {
    let prefixes = Prefixes::default();
    let mut predicates: IndexSet<_> = configured.iter().map(|iri| iri.0.clone()).collect();
    predicates.extend(CONVENTIONAL_LABELS.iter().filter_map(|name| prefixes.expand(name)));
    predicates.into_iter().collect()
}

impl Role {
    /// The role of a predicate's values. Unless it is one of `labels`, the last word of its name
    /// decides, so any vocabulary's `fullName` or `productCode` has a role. `None` if its values
    /// are not searched.
    pub fn of(predicate: &NamedNode, labels: &[NamedNode]) -> Option<Self> {
        if let Some(place) = labels.iter().position(|label| label == predicate) {
            return Some(Self::Label(place.try_into().unwrap_or(u8::MAX)));
        }
        let ending = stems(local_name(predicate.as_str())).pop()?;
        if NAME_ENDINGS.contains(&ending.as_str()) {
            Some(Self::Name)
        } else if CODE_ENDINGS.contains(&ending.as_str()) {
            Some(Self::Code)
        } else if DESCRIPTION_ENDINGS.contains(&ending.as_str()) {
            Some(Self::Description)
        } else {
            None
        }
    }

    fn weight(self) -> f32 {
        match self {
            Self::Label(_) => LABEL_WEIGHT,
            Self::Name | Self::Code => NAME_WEIGHT,
            Self::Description => DESCRIPTION_WEIGHT,
        }
    }
}

impl Entity {
    pub fn new(iri: &str) -> Self {
        Self { iri: iri.into(), texts: Vec::new() }
    }

    /// The same texts, under this IRI.
    pub fn with_iri(self, iri: Box<str>) -> Self {
        Self { iri, ..self }
    }

    /// Adds a text, and tells whether it is new.
    pub fn add(&mut self, role: Role, value: &Term) -> bool {
        let text = Text {
            role,
            is_non_english: is_non_english(value),
            value: clip(&lexical(value), MAX_TEXT_BYTES).into(),
        };
        let Err(place) = self.texts.binary_search(&text) else { return false };
        // Most entities have one text or two, and a vector would start with room for four.
        if self.texts.len() < 4 {
            self.texts.reserve_exact(1);
        }
        self.texts.insert(place, text);
        self.texts.truncate(MAX_TEXTS);
        true
    }

    /// The text to show. `None` if the entity has no texts other than descriptions.
    pub fn label(&self) -> Option<&str> {
        let best = self.texts.first()?;
        if best.role == Role::Description {
            return None;
        }
        Some(&best.value)
    }

    /// An estimate of the memory that the entity holds on the heap, without its own size.
    pub fn bytes(&self) -> usize {
        let text_bytes: usize = self.texts.iter().map(|text| text.value.len()).sum();
        self.iri.len() + self.texts.capacity() * size_of::<Text>() + text_bytes
    }

    /// The entity as the index takes it, with `keys` to filter by.
    pub fn document(&self, keys: Vec<String>) -> Document {
        let mut document = Document { keys, ..Document::default() };
        for text in self.weighted_texts() {
            if !text.is_name() {
                document.secondary.extend(stems(&text.text));
                continue;
            }
            document.primary.extend(stems(&text.text));
            if let Some(initials) = initials(&text.text) {
                document.primary.push(initials);
            }
        }
        // Ten translations of a name make it no better or worse a match.
        document.primary.sort();
        document.primary.dedup();
        document
    }

    /// How well the entity fits a query whose words count as much as `word_weights` say. It is from
    /// 0 to about 1, and comparable between datasets. A name that has all the words and no others
    /// is best.
    pub fn score(&self, wanted: &SearchText, word_weights: &[f32]) -> f32 {
        let mut best_text = 0.0_f32;
        let mut best_fits = vec![0.0_f32; wanted.words.len()];
        for text in self.weighted_texts() {
            let words = stems(&text.text);
            let fits: Vec<_> = wanted.words.iter().map(|word| text.fit(word, &words)).collect();
            for (best, fit) in best_fits.iter_mut().zip(&fits) {
                *best = best.max(*fit);
            }
            // How much of the query the text covers, and how much of the text the query uses.
            let covered = weighted_mean(&fits, word_weights);
            let fitting_words = fits.iter().filter(|fit| **fit > 0.0).count();
            let used = (fitting_words as f32 / words.len().max(1) as f32).min(1.0);
            let has_same_words = words == wanted.words;
            let is_same_text = text.text.to_lowercase() == wanted.text;
            let exactness = f32::from(has_same_words) + f32::from(is_same_text);
            let score = text.weight * covered * (0.7 + 0.3 * used) + text.weight * 0.05 * exactness;
            best_text = best_text.max(score);
        }
        // Words count a little wherever they are found, even in a description.
        0.75 * best_text + 0.25 * weighted_mean(&best_fits, word_weights)
    }

    /// The entity's texts, followed by the last part of its IRI, each in all its spellings.
    fn weighted_texts(&self) -> impl Iterator<Item = WeightedText<'_>> {
        let local_name = WeightedText {
            text: percent_decode_str(local_name(&self.iri)).decode_utf8_lossy(),
            weight: if self.label().is_some() { LOCAL_NAME_WEIGHT } else { NAME_WEIGHT },
        };
        let texts = self.texts.iter().map(Text::weighted).chain([local_name]);
        texts.flat_map(|text| [text.without_camel_case(), Some(text)]).flatten()
    }
}

impl Text {
    fn weighted(&self) -> WeightedText<'_> {
        WeightedText { text: Cow::Borrowed(&self.value), weight: self.role.weight() }
    }
}

impl<'a> WeightedText<'a> {
    fn is_name(&self) -> bool {
        self.weight > DESCRIPTION_WEIGHT
    }

    /// The text in lower case, since `YouTube` is one word as well as two. `None` if it has no
    /// camel case.
    fn without_camel_case(&self) -> Option<WeightedText<'a>> {
        let mut neighbours = self.text.chars().zip(self.text.chars().skip(1));
        if !neighbours.any(|(a, b)| a.is_lowercase() && b.is_uppercase()) {
            return None;
        }
        Some(Self { text: self.text.to_lowercase().into(), weight: self.weight })
    }

    /// How well the text, whose stems are `words`, has the word `wanted`. It is from 0 to 1.
    fn fit(&self, wanted: &str, words: &[String]) -> f32 {
        let is_initials = self.is_name() && initials(&self.text).as_deref() == Some(wanted);
        let mut best = if is_initials { INITIALS_LIKENESS } else { 0.0 };
        for word in words {
            best = best.max(likeness(wanted, word));
        }
        best
    }
}

fn weighted_mean(values: &[f32], weights: &[f32]) -> f32 {
    let sum: f32 = values.iter().zip(weights).map(|(value, weight)| value * weight).sum();
    sum / weights.iter().sum::<f32>()
}
