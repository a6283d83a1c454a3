//! Search by what the store can look up: in its text index, or as whole labels.

use indexmap::{IndexMap, IndexSet};
use itertools::Itertools;
use oxrdf::{Literal, NamedNode, Term};

use super::download::having_texts;
use super::entity::Entity;
use super::found::{Found, UNKNOWN_PREDICATE};
use super::score::SearchText;
use crate::dataset::Reader;
use crate::discovery::naming::{Role, Text, label_predicates, leads_to_label_node};
use crate::discovery::spellings::string_spellings;
use crate::error::Result;
use crate::rdf::{Row, lexical};
use crate::sparql::{Sparql, sparql};

const MAX_ROWS: usize = 500;

/// The score of the first hit, if the store ranks them. Its order stands, since it knows aliases
/// and popularity, which a label does not show.
const FIRST_SCORE: f32 = 0.8;
/// A label's likeness to the text then only decides between hits of one rank.
const LIKENESS_WEIGHT: f32 = 0.002;
/// The rank that counts half as much as the first.
const HALVING_RANK: f32 = 10.0;

/// One label that the store has found.
pub struct Hit {
    iri: NamedNode,
    predicate: NamedNode,
    label: Option<Literal>,
    description: Option<String>,
    /// Its place in the store's order, from 0.
    rank: Option<f32>,
}

pub struct Hits {
    pub hits: Vec<Hit>,
    pub has_more: bool,
}

/// The labels `?o` that a pattern gives each `?s` under a predicate `?p`.
pub async fn select(reader: &Reader, pattern: &Sparql) -> Result<Hits> {
    let query = sparql!(
        "SELECT $distinct ?s ?p ?o $pattern",
        distinct = reader.dialect().distinct_if_affordable(),
        pattern = reader.dialect().in_any_graph(pattern, "g"),
    );
    let rows = reader.rows(&query, MAX_ROWS).await?;
    let hit = |(iri, predicate, label)| Hit {
        iri,
        predicate,
        label: Some(label),
        description: None,
        rank: None,
    };
    Ok(Hits { hits: rows.items.into_iter().map(hit).collect(), has_more: rows.has_more })
}

/// What the store's own search finds. `None` if the store has no way to search.
pub async fn by_index(reader: &Reader, text: &str) -> Result<Option<Hits>> {
    let mut predicates = label_predicates(reader.settings());
    predicates.retain(|predicate| !leads_to_label_node(predicate.as_ref()));
    let Some(page) = reader.search_store(text, &predicates, MAX_ROWS).await? else {
        return Ok(None);
    };
    let value = |row: &Row, name: &str| {
        row.get(page.columns.iter().position(|column| column == name)?)?.clone()
    };
    let mut hits = Vec::new();
    for row in &page.rows {
        let Some(Term::NamedNode(iri)) = value(row, "uri") else { continue };
        let rank = value(row, "rank").and_then(|rank| lexical(&rank).parse::<u32>().ok());
        hits.push(Hit {
            iri,
            predicate: UNKNOWN_PREDICATE.into_owned(),
            label: value(row, "label").and_then(|label| label.try_into().ok()),
            description: value(row, "description").map(|text| lexical(&text).into_owned()),
            rank: rank.map(|rank| rank as f32),
        });
    }
    Ok(Some(Hits { hits, has_more: page.has_more || page.truncated }))
}

/// What has just the text as a label, with its capitals in any of the usual places.
pub async fn by_whole_label(reader: &Reader, text: &str) -> Result<Hits> {
    let text = text.trim();
    let lower = text.to_lowercase();
    let title = lower.split(' ').map(capitalized).join(" ");
    let cases = IndexSet::from([text.to_owned(), capitalized(&lower), title, lower]);
    let mut labels = Vec::new();
    for case in cases {
        labels.extend(string_spellings(reader.dialect(), &Literal::from(case)));
    }
    let start = sparql!("VALUES ?o { $labels }", labels);
    select(reader, &having_texts(&start, &label_predicates(reader.settings()))).await
}

fn capitalized(word: &str) -> String {
    let mut letters = word.chars();
    letters.next().into_iter().flat_map(char::to_uppercase).chain(letters).collect()
}

/// Each entity among the hits once, with its score.
pub fn scored(reader: &Reader, hits: &[Hit], text: &str) -> Vec<Found> {
    let mut entities = IndexMap::new();
    for hit in hits {
        let (entity, _) =
            entities.entry(&hit.iri).or_insert_with(|| (Entity::new(hit.iri.as_ref()), hit));
        if let Some(label) = &hit.label {
            let predicate = hit.predicate.as_ref();
            entity.texts.push(Text { role: Role::Label(0), predicate, literal: label.as_ref() });
        }
    }
    let wanted = SearchText::new(text);
    let mut found = Vec::new();
    for (entity, first_hit) in entities.values() {
        let mut fit = wanted.plain_fit(entity);
        if fit.score == 0.0 {
            // The store knows more names than it has given.
            fit.matched = entity.texts.first().copied();
        }
        if let Some(rank) = first_hit.rank {
            fit.score = FIRST_SCORE / (1.0 + rank / HALVING_RANK) + LIKENESS_WEIGHT * fit.score;
        }
        found.push(Found {
            description: first_hit.description.clone(),
            ..Found::new(entity, &fit, &reader.settings().languages)
        });
    }
    found
}
