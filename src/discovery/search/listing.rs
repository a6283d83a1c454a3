//! A search index of entries that the caller composes, where one triple says too little of a thing.
//! Everything here blocks, unless it is async.

use std::collections::{BTreeMap, HashMap};
use std::sync::Arc;

use indexmap::IndexSet;
use oxrdf::vocab::{rdf, rdfs};
use oxrdf::{LiteralRef, NamedNode, NamedNodeRef};
use percent_encoding::{AsciiSet, CONTROLS, percent_decode_str, utf8_percent_encode};

use super::facts::Facts;
use super::found::Found;
use super::gaps::Gaps;
use super::index::SearchIndex;
use super::layers::{Layers, Matches};
use super::rank::sort;
use super::roles::Roles;
use super::score::SearchText;
use super::text_index::{Filter, Keywords};
use super::{MAX_WORDS, check_word_count};
use crate::config::Languages;
use crate::cpu;
use crate::dataset::Reader;
use crate::dataset::copy::Gather;
use crate::discovery::meaning::{nearest, unfloored_nearness};
use crate::discovery::naming::Role;
use crate::discovery::words::{is_filler, stems, words};
use crate::error::Result;

/// The predicates under which an entry's texts are kept.
const LABEL: NamedNodeRef<'_> = rdfs::LABEL;
const NAME: NamedNodeRef<'_> = rdfs::SEE_ALSO;
const VALUE: NamedNodeRef<'_> = rdf::VALUE;
const DESCRIPTION: NamedNodeRef<'_> = rdfs::COMMENT;

/// The text index splits keys at spaces.
const ESCAPED_IN_KEYS: &AsciiSet = &CONTROLS.add(b' ').add(b'%');

/// What one thing is found by.
pub struct Entry<'a> {
    pub iri: NamedNodeRef<'a>,
    pub label: &'a str,
    pub other_names: Vec<&'a str>,
    /// Its words count as a value's, and the whole of it as a name.
    pub identifier: &'a str,
    pub values: Vec<&'a str>,
    pub description: Option<&'a str>,
    /// Each was made by [`key`].
    pub keys: Vec<String>,
}

/// Entries that wait to be indexed.
#[derive(Default)]
pub struct Entries {
    facts: Facts,
    count: usize,
}

/// A clone shares nearly all its memory.
#[derive(Clone)]
pub struct Listing(SearchIndex);

/// The entries that have some keywords.
pub struct Listed {
    /// The best first. Asking for more only adds to the end.
    pub best: Vec<NamedNode>,
    /// The places of them all.
    pub all: Vec<usize>,
    /// None has all the words, so these have some.
    pub is_partial: bool,
    /// A word that no entry has.
    pub unknown_word: Option<String>,
}

/// The entries that are nearest to a question.
pub struct Ranked {
    /// The best first.
    pub found: Vec<Found>,
    /// There may be more than were asked for.
    pub is_cut: bool,
}

/// The key that says that a field has a value, in whichever case.
pub fn key(field: &str, value: &str) -> String {
    format!("{field}:{}", utf8_percent_encode(&value.to_lowercase(), ESCAPED_IN_KEYS))
}

/// The key of the names that have just these words, and that of those which are spelt just so.
fn name_keys(name: &str) -> [String; 2] {
    let spelling = utf8_percent_encode(name, ESCAPED_IN_KEYS);
    [key("words", &stems(name).join(" ")), format!("spelling:{spelling}")]
}

impl Entries {
    pub fn add(&mut self, entry: &Entry<'_>) {
        let texts = [
            (LABEL, &[entry.label][..]),
            (NAME, &entry.other_names),
            (VALUE, &[entry.identifier]),
            (VALUE, &entry.values),
            (DESCRIPTION, entry.description.as_slice()),
        ];
        for (predicate, texts) in texts {
            for text in texts {
                self.facts.add_text(entry.iri, predicate, LiteralRef::new_simple_literal(text));
            }
        }
        let names = entry.other_names.iter().chain([&entry.label, &entry.identifier]);
        let exact_names: Vec<_> = names.flat_map(|name| name_keys(name)).collect();
        for key in entry.keys.iter().chain(&exact_names) {
            self.facts.add_class(entry.iri, NamedNodeRef::new_unchecked(key));
        }
        self.count += 1;
    }

    pub fn bytes(&self) -> usize {
        self.facts.bytes()
    }
}

impl Listing {
    pub fn new(entries: Entries) -> Result<Self> {
        let by_name = BTreeMap::from([
            (LABEL.into(), Role::Label(0)),
            (NAME.into(), Role::Name),
            (DESCRIPTION.into(), Role::Description),
        ]);
        let roles = Roles { by_name, is_cut: false, codes: HashMap::new() };
        Ok(Self(SearchIndex {
            layers: Layers::of(entries.facts, &roles)?,
            roles,
            predicates: Arc::default(),
            languages: Languages::default(),
            gaps: Gaps::default(),
        }))
    }

    /// Removes the `stale` entries, and adds the `fresh` ones, which must be among those.
    pub fn replace(&mut self, stale: &[NamedNode], fresh: Entries) -> Result<()> {
        for iri in stale {
            self.0.layers.remove(iri.as_ref());
        }
        self.0.layers.add(fresh.facts, fresh.count, &self.0.roles)
    }

    pub fn bytes(&self) -> usize {
        self.0.layers.bytes()
    }

    /// The entries that have all the words of the text, or else all that name something, or else
    /// any of those. Without a text, all that pass the filter.
    pub fn find(&self, text: Option<&str>, filter: &Filter, limit: usize) -> Result<Listed> {
        let layers = &self.0.layers;
        let all_words = stems(text.unwrap_or_default());
        if text.is_some() {
            check_word_count("query", all_words.len())?;
        }
        let preferred_keys = &name_keys(text.unwrap_or_default());
        let search = |words: &[String], needs_all: bool| {
            layers.search_keywords(&Keywords { words, needs_all, preferred_keys }, filter, limit)
        };
        let telling = telling_words(text.unwrap_or_default());
        let stemmed = stems(&telling.join(" "));
        let mut matches = search(&all_words, true)?;
        if matches.all.is_empty() && stemmed.len() < all_words.len() {
            matches = search(&stemmed, true)?;
        }
        let is_partial = matches.all.is_empty() && stemmed.len() > 1;
        if is_partial {
            matches = search(&stemmed, false)?;
        }
        let Matches { best, all } = matches;
        let unknown = telling.into_iter().zip(&stemmed).find(|(_, stem)| !layers.has_word(stem));
        Ok(Listed {
            best: best.into_iter().map(|place| layers.iri(place).into_owned()).collect(),
            all,
            is_partial,
            unknown_word: unknown.map(|(word, _)| word),
        })
    }

    /// For each of the fields, how many of the entries at these places have each value.
    pub fn count_values(&self, places: &[usize], fields: &[&str]) -> Vec<BTreeMap<String, usize>> {
        if fields.is_empty() {
            return Vec::new();
        }
        let mut counts = vec![BTreeMap::new(); fields.len()];
        for place in places {
            cpu::checkpoint();
            for key in self.0.layers.entity(*place).classes {
                if let Some((field, value)) = key.as_str().split_once(':')
                    && let Some(position) = fields.iter().position(|wanted| *wanted == field)
                {
                    let value = percent_decode_str(value).decode_utf8_lossy().into_owned();
                    *counts[position].entry(value).or_default() += 1;
                }
            }
        }
        counts
    }

    /// The best `limit` entries by words and by meaning. `part` tells this listing's vectors from
    /// the dataset's others.
    pub async fn rank(
        &self,
        reader: &Reader,
        part: &'static str,
        question: &str,
        filter: Filter,
        limit: usize,
    ) -> Result<Ranked> {
        let mut words = telling_words(question);
        words.truncate(MAX_WORDS);
        check_word_count("query", words.len())?;
        let index = Arc::new(self.0.clone());
        // Entries of one listing are much alike, so even the right one is little above their mean.
        let nearness =
            unfloored_nearness(reader, part, question, index.clone()).await.unwrap_or_default();
        cpu::run(move || {
            let text = SearchText::new(&words.join(" "));
            let candidates = index.layers.search(&text.words, &filter, limit + 1)?;
            let mut places = IndexSet::<usize>::from_iter(candidates.places);
            let is_admitted = |place: &usize| index.layers.entity(*place).passes(&filter);
            places.extend(nearest(&nearness).filter(is_admitted).take(limit + 1));
            let mut found = index.scored(places, &text, &candidates.word_weights, &nearness);
            sort(&mut found);
            let is_cut = found.len() > limit;
            found.truncate(limit);
            Ok(Ranked { found, is_cut })
        })
        .await
    }
}

/// The words that name something. If none does, the text is a name that is made of fillers.
fn telling_words(text: &str) -> Vec<String> {
    let mut words = words(text);
    if !words.iter().all(|word| is_filler(word)) {
        words.retain(|word| !is_filler(word));
    }
    words
}
