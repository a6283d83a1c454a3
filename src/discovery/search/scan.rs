//! Search without a local index, on a store that may be scanned.

use oxrdf::Literal;

use super::by_store::{Hits, by_index, scored, select};
use super::download::having_texts;
use super::found::Found;
use crate::dataset::Reader;
use crate::discovery::naming::label_predicates;
use crate::error::Result;
use crate::sparql::{Sparql, sparql};
use crate::store::text_index::word_starts;

/// The letters by which a label may be longer than the text, and still be just that text.
const ENDING: usize = 3;

/// Candidates, in no order: from the store's text index, or else from a bounded scan of its labels.
pub async fn scan(reader: &Reader, text: &str) -> Result<Vec<Found>> {
    let has_all = having_all(reader, &word_starts(text));
    let Hits { mut hits, has_more } = match by_index(reader, text).await {
        // An index that finds nothing may be behind.
        Ok(Some(found)) if !found.hits.is_empty() => found,
        _ => select(reader, &has_all).await?,
    };
    if has_more {
        // Among many longer labels, the one that is just the text may not have come.
        let length = text.chars().count() + ENDING;
        let short = sparql!("$has_all FILTER(STRLEN(STR(?o)) <= $length)", has_all, length);
        let patience = reader.context.deadline.time_left() / 2;
        if let Ok(Ok(short)) = tokio::time::timeout(patience, select(reader, &short)).await {
            hits.extend(short.hits);
        }
    }
    Ok(scored(reader, &hits, text))
}

/// Binds each `?s` to each label `?o` that has all these starts of words.
fn having_all(reader: &Reader, starts: &[String]) -> Sparql {
    let contains = |start: &String| {
        sparql!("CONTAINS(LCASE(STR(?o)), $start)", start = Literal::from(start.as_str()))
    };
    sparql!(
        "$labels FILTER($all)",
        labels = having_texts(&Sparql::default(), &label_predicates(reader.settings())),
        all = Sparql::join(starts.iter().map(contains), " && "),
    )
}
