//! Which terms the data uses, beside those that are only declared.

use std::collections::BTreeSet;
use std::sync::Arc;

use oxrdf::NamedNode;

use super::entity::TERM_CLASSES;
use super::index::SearchIndex;
use crate::cpu;
use crate::dataset::Reader;
use crate::dataset::index::refreshed;
use crate::discovery::hierarchy::Hierarchy;
use crate::discovery::ontology_files::ontology_files;
use crate::error::Result;
use crate::rdf::reach;

/// The predicates of the data, the classes that have instances, and the classes above those. `None`
/// if the data has no index, or if no term is declared.
pub async fn used_terms(
    reader: &Reader,
    indexes: &[&SearchIndex],
) -> Result<Option<Arc<BTreeSet<NamedNode>>>> {
    let declares =
        |index: &&SearchIndex| TERM_CLASSES.iter().any(|own| index.layers.has_class(own));
    let has_terms = indexes.iter().any(declares) || !ontology_files(reader).is_empty();
    if indexes.is_empty() || !has_terms {
        return Ok(None);
    }
    // It only adds to the ranking, so a search does without it if it must.
    let hierarchy = match refreshed::<Hierarchy>(reader).await {
        Ok(Some(refreshed)) => refreshed.index.value.clone(),
        Ok(None) | Err(_) => Hierarchy::default(),
    };
    let indexes: Vec<_> = indexes.iter().copied().cloned().collect();
    cpu::run(move || {
        let mut used = BTreeSet::new();
        for index in indexes {
            let classes = index.layers.classes()?;
            used.extend(reach(&classes, |&class| hierarchy.parents(class)).into_iter().cloned());
            used.extend(index.predicates.iter().cloned());
        }
        Ok(Some(Arc::new(used)))
    })
    .await
}
