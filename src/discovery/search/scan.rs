//! Search without a local index: by the store's own text search, or by a bounded scan of its
//! labels.

use indexmap::IndexMap;
use oxrdf::{Literal, NamedNode, Term};

use super::entity::{Entity, Role, SearchText, label_predicates};
use super::found::Found;
use crate::dataset::{Reader, Rows};
use crate::error::Result;
use crate::sparql::{Sparql, sparql};

const MAX_ROWS: usize = 500;
/// Letters to leave off a word that may be a plural.
const ENDING: usize = 3;
/// Letters that such a word keeps.
const MIN_START: usize = 4;

/// Candidates, in no order.
pub async fn scan(reader: &Reader, text: &str) -> Result<Vec<Found>> {
    let words =
        text.split(|letter: char| !letter.is_alphanumeric()).filter(|word| !word.is_empty());
    let starts: Vec<_> = words.map(start_of).collect();
    let has_all = having_all(reader, &starts);
    let mut rows = match by_text_index(reader, &starts).await {
        Some(rows) => rows,
        None => select(reader, &has_all).await?,
    };
    if rows.has_more {
        // Among many longer labels, the one that is just the text may not have come.
        let length = text.chars().count() + ENDING;
        let short = sparql!("$has_all FILTER(STRLEN(STR(?label)) <= $length)", has_all, length);
        let patience = reader.context.deadline.time_left() / 2;
        if let Ok(Ok(short)) = tokio::time::timeout(patience, select(reader, &short)).await {
            rows.items.extend(short.items);
        }
    }
    let mut entities = IndexMap::new();
    for (iri, label) in &rows.items {
        entities.entry(iri).or_insert_with(|| Entity::new(iri.as_str())).add(Role::Label(0), label);
    }
    let wanted = SearchText::new(text);
    let weights = vec![1.0; wanted.words.len()];
    Ok(entities
        .values()
        .map(|entity| Found::new(entity, entity.score(&wanted, &weights)))
        .collect())
}

/// The start that a word shares with its singular, in lower case.
fn start_of(word: &str) -> String {
    let mut letters = word.chars().count();
    if word.ends_with(['s', 'S']) {
        letters = letters.saturating_sub(ENDING).max(letters.min(MIN_START));
    }
    word.to_lowercase().chars().take(letters).collect()
}

/// `None` if the store has no text index, or one that finds nothing and may be behind.
async fn by_text_index(reader: &Reader, starts: &[String]) -> Option<Rows<(NamedNode, Term)>> {
    let search = reader.dialect().text_search?(starts);
    let rows = select(reader, &any_label(reader, &search)).await.ok()?;
    if rows.items.is_empty() { None } else { Some(rows) }
}

fn having_all(reader: &Reader, starts: &[String]) -> Sparql {
    let contains = |start: &String| {
        sparql!("CONTAINS(LCASE(STR(?label)), $start)", start = Literal::from(start.as_str()))
    };
    sparql!(
        "$labels FILTER($all)",
        labels = any_label(reader, &Sparql::default()),
        all = Sparql::join(starts.iter().map(contains), " && "),
    )
}

/// Binds each `?s` to each `?label` that meets the condition.
fn any_label(reader: &Reader, condition: &Sparql) -> Sparql {
    let predicates = label_predicates(&reader.settings().label_predicates);
    Sparql::union(
        predicates
            .iter()
            .map(|predicate| sparql!("?s $predicate ?label . $condition", predicate, condition)),
    )
}

async fn select(reader: &Reader, pattern: &Sparql) -> Result<Rows<(NamedNode, Term)>> {
    let pattern = reader.dialect().in_any_graph(pattern, "g");
    reader.rows(&sparql!("SELECT DISTINCT ?s ?label $pattern", pattern), MAX_ROWS).await
}
