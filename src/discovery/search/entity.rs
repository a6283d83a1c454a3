//! What search knows about an entity, and how well that fits a query.

use oxrdf::{NamedNode, Term};

use super::text_index::Document;
use super::words::{initials, likeness, stems};
use crate::config::Iri;
use crate::rdf::{Prefixes, is_foreign, lexical, local_name};
use crate::text::clip;

/// What is kept of one text, and how many texts of one entity.
const MAX_BYTES: usize = 500;
const MAX_TEXTS: usize = 5_000;

const LABELS: &str = "rdfs:label skos:prefLabel foaf:name schema:name dct:title";
/// The last words of predicates' names, as stems.
const NAME_ENDINGS: [&str; 5] = ["label", "nam", "titl", "synonym", "alia"];
const CODE_ENDINGS: [&str; 5] = ["id", "identifier", "cod", "symbol", "notation"];
const DESCRIPTION_ENDINGS: [&str; 6] =
    ["comment", "description", "definition", "abstract", "summari", "not"];

/// What a text is to its entity, the most telling first.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Role {
    /// By its predicate's place in `label_predicates`.
    Label(u8),
    Name,
    /// A name if few entities share it. A country's code on each address only describes them.
    Code,
    Description,
}

#[derive(Debug, Clone, Default)]
pub struct Entity {
    pub iri: Box<str>,
    /// Each with whether it is in a foreign language. Sorted, so the first is the one to show.
    texts: Vec<(Role, bool, Box<str>)>,
}

/// A text that is searched for.
pub struct Wanted {
    text: String,
    pub words: Vec<String>,
}

impl Wanted {
    pub fn new(text: &str) -> Self {
        let text = text.trim().to_lowercase();
        Self { words: stems(&text), text }
    }
}

/// The predicates that hold labels by configuration or by convention.
pub fn label_predicates(configured: &[Iri]) -> Vec<NamedNode> {
    let prefixes = Prefixes::default();
    let all = configured
        .iter()
        .map(|iri| iri.0.clone())
        .chain(LABELS.split(' ').filter_map(|name| prefixes.expand(name)));
    all.collect::<indexmap::IndexSet<_>>().into_iter().collect()
}

impl Role {
    /// Any vocabulary's `fullName` or `productCode` is a name.
    pub fn of(predicate: &NamedNode, labels: &[NamedNode]) -> Option<Self> {
        let last = stems(local_name(predicate.as_str())).pop().unwrap_or_default();
        match labels.iter().position(|label| label == predicate) {
            Some(place) => Some(Self::Label(place.try_into().unwrap_or(u8::MAX))),
            None if NAME_ENDINGS.contains(&last.as_str()) => Some(Self::Name),
            None if CODE_ENDINGS.contains(&last.as_str()) => Some(Self::Code),
            None => DESCRIPTION_ENDINGS.contains(&last.as_str()).then_some(Self::Description),
        }
    }
}

impl Entity {
    pub fn new(iri: &str) -> Self {
        Self { iri: iri.into(), texts: Vec::new() }
    }

    pub fn named(self, iri: Box<str>) -> Self {
        Self { iri, ..self }
    }

    /// Tells whether the text is new.
    pub fn add(&mut self, role: Role, value: &Term) -> bool {
        let entry = (role, is_foreign(value), clip(&lexical(value), MAX_BYTES).into());
        let Err(place) = self.texts.binary_search(&entry) else { return false };
        // Most entities have one text or two.
        self.texts.reserve_exact(usize::from(self.texts.len() < 4));
        self.texts.insert(place, entry);
        self.texts.truncate(MAX_TEXTS);
        true
    }

    pub fn label(&self) -> Option<&str> {
        self.texts.first().filter(|(role, ..)| *role != Role::Description).map(|(.., text)| &**text)
    }

    /// Each text, with how much a match in it counts. The IRI's last part is a name too.
    fn weighted(&self) -> impl Iterator<Item = (f32, std::borrow::Cow<'_, str>)> {
        let weight = |role: &Role| match role {
            Role::Label(_) => 1.0,
            Role::Name | Role::Code => 0.95,
            Role::Description => 0.0,
        };
        let local = percent_encoding::percent_decode_str(local_name(&self.iri)).decode_utf8_lossy();
        let texts = self
            .texts
            .iter()
            .map(move |(role, _, text)| (weight(role), (**text).into()))
            .chain([(if self.label().is_some() { 0.8 } else { 0.95 }, local)]);
        // `YouTube` is one word as well as two.
        texts.flat_map(|(weight, text): (f32, std::borrow::Cow<'_, str>)| {
            let is_camel = text
                .chars()
                .zip(text.chars().skip(1))
                .any(|(a, b)| a.is_lowercase() && b.is_uppercase());
            is_camel
                .then(|| (weight, text.to_lowercase().into()))
                .into_iter()
                .chain([(weight, text)])
        })
    }

    pub fn document(&self, keys: Vec<String>) -> Document {
        let mut document = Document { keys, ..Document::default() };
        for (weight, text) in self.weighted() {
            if weight > 0.0 { &mut document.primary } else { &mut document.secondary }
                .extend(stems(&text));
            document.primary.extend(initials(&text).filter(|_| weight > 0.0));
        }
        // Ten translations of a name make it no better or worse a match.
        document.primary.sort();
        document.primary.dedup();
        document
    }

    /// From 0 to about 1, and comparable between datasets. A name that has all the words and no
    /// others is best.
    pub fn score(&self, Wanted { text: whole, words: wanted }: &Wanted, weights: &[f32]) -> f32 {
        let total: f32 = weights.iter().sum();
        let mut anywhere = vec![0.0_f32; wanted.len()];
        let best = self.weighted().map(|(weight, text)| {
            let found = stems(&text);
            let is_initials =
                |word: &String| weight > 0.0 && initials(&text).as_ref() == Some(word);
            let fit = |word: &String| {
                found
                    .iter()
                    .map(|other| likeness(word, other))
                    .fold(if is_initials(word) { 0.6 } else { 0.0 }, f32::max)
            };
            let fits: Vec<_> = wanted.iter().map(fit).collect();
            anywhere.iter_mut().zip(&fits).for_each(|(best, fit)| *best = best.max(*fit));
            let covered =
                fits.iter().zip(weights).map(|(fit, weight)| fit * weight).sum::<f32>() / total;
            let used = (fits.iter().filter(|fit| **fit > 0.0).count() as f32
                / found.len().max(1) as f32)
                .min(1.0);
            weight * covered * (0.7 + 0.3 * used)
                + weight
                    * 0.05
                    * (f32::from(found == *wanted) + f32::from(text.to_lowercase() == *whole))
        });
        let best = best.fold(0.0, f32::max);
        0.75 * best
            + 0.25 * anywhere.iter().zip(weights).map(|(fit, weight)| fit * weight).sum::<f32>()
                / total
    }
}
