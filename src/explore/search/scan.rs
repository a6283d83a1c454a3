//! Search without a local index: by the store's own text search, or by a bounded scan of its
//! labels.

use indexmap::IndexMap;
use oxrdf::{Literal, Term};

use super::Found;
use super::entity::{Entity, Role, Wanted, label_predicates};
use crate::error::Result;
use crate::router::Call;

const MAX_ROWS: usize = 500;

/// Letters to leave off a word, which may be a plural's.
const ENDING: usize = 3;

/// Candidates, in no order.
pub async fn scan(call: &Call, text: &str) -> Result<Vec<Found>> {
    let dataset = call.dataset()?;
    let start = |word: &str| {
        let letters = word.chars().count();
        word.to_lowercase()
            .chars()
            .take(if word.ends_with(['s', 'S']) {
                letters.saturating_sub(ENDING).max(letters.min(4))
            } else {
                letters
            })
            .collect()
    };
    let starts: Vec<String> = text
        .split(|letter: char| !letter.is_alphanumeric())
        .filter(|word| !word.is_empty())
        .map(start)
        .collect();
    let labels = label_predicates(&dataset.settings.label_predicates);
    let any_label = |inner: &str| {
        labels
            .iter()
            .map(|label| format!("{{ ?s {label} ?label . {inner} }}"))
            .collect::<Vec<_>>()
            .join(" UNION ")
    };
    let select = async |pattern: String| {
        call.select(
            &format!("SELECT DISTINCT ?s ?label {}", dataset.dialect().in_any_graph(&pattern, "g")),
            MAX_ROWS,
        )
        .await
    };

    // The store may have no text index, or one that is behind.
    let by_store = match dataset.dialect().text_search {
        Some(search) => {
            select(any_label(&search(&starts))).await.ok().filter(|page| !page.rows.is_empty())
        }
        None => None,
    };
    let has_all: Vec<_> = starts
        .iter()
        .map(|start| format!("CONTAINS(LCASE(STR(?label)), {})", Literal::from(start.as_str())))
        .collect();
    let has_all = format!("{} FILTER({})", any_label(""), has_all.join(" && "));
    let mut pages = vec![match by_store {
        Some(page) => page,
        None => select(has_all.clone()).await?,
    }];
    if pages[0].has_more {
        // Among many longer labels, the one that is just the text may not have come.
        let short = select(format!(
            "{has_all} FILTER(STRLEN(STR(?label)) <= {})",
            text.chars().count() + ENDING
        ));
        pages.extend(
            tokio::time::timeout(call.time_left() / 2, short).await.ok().and_then(Result::ok),
        );
    }
    let mut entities = IndexMap::new();
    for row in pages.iter().flat_map(|page| &page.rows) {
        if let [Some(Term::NamedNode(iri)), Some(label)] = row.as_slice() {
            entities
                .entry(iri)
                .or_insert_with(|| Entity::new(iri.as_str()))
                .add(Role::Label(0), label);
        }
    }
    let wanted = Wanted::new(text);
    Ok(entities
        .values()
        .map(|entity| Found::new(entity, entity.score(&wanted, &vec![1.0; wanted.words.len()])))
        .collect())
}
