//! The prefixes that a dataset's schema shows beyond those of its configuration and its files.
//!
//! A dataset learns them when it shows them. Those that were shown before a restart, or by another
//! replica, are found again when a caller first uses one.

use std::collections::BTreeSet;
use std::time::Duration;

use super::schema::{declared_prefixes, schema};
use crate::dataset::Reader;
use crate::rdf::{Prefixes, is_made_up};

/// How long a call with a mistyped prefix may wait for the declarations.
const PATIENCE: Duration = Duration::from_secs(5);

/// Looks for the meanings of those prefixes that the dataset does not know yet, and tells whether
/// it has learnt any. It never fails.
pub async fn learn_prefixes(reader: &Reader, names: &BTreeSet<String>) -> bool {
    let dataset = &reader.dataset;
    let unknown = || {
        let known = dataset.known_prefixes();
        let is_unknown = |name: &&String| known.get(name).is_none() && Prefixes::may_learn(name);
        names.iter().filter(is_unknown).collect::<Vec<_>>()
    };
    let at_first = unknown().len();
    if at_first == 0 {
        return false;
    }
    let reader = reader.quietly();
    let patience = PATIENCE.min(reader.context.deadline.time_left() / 4);
    if let Ok(Ok(declared)) = tokio::time::timeout(patience, declared_prefixes(&reader)).await {
        dataset.learn_prefixes(declared);
    }
    let made_up: Vec<_> = unknown().into_iter().filter(|name| is_made_up(name)).collect();
    if !made_up.is_empty()
        && let Ok(schema) = schema(&reader.allow_cache()).await
    {
        for name in made_up {
            schema.learn_made_up(&reader, name);
        }
    }
    unknown().len() < at_first
}

/// The dataset's prefixes, with that of this prefixed name if it can be found.
pub async fn prefixes_for(reader: &Reader, name: &str) -> Prefixes {
    if let Some(prefix) = Prefixes::prefix_of(name) {
        Box::pin(learn_prefixes(reader, &BTreeSet::from([prefix.to_owned()]))).await;
    }
    reader.dataset.known_prefixes()
}
