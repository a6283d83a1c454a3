//! The hierarchy above a schema's classes.

use std::collections::{BTreeMap, BTreeSet};

use oxrdf::NamedNode;

use crate::dataset::{Reader, index};
use crate::discovery::hierarchy::{Hierarchy, look_up_links};
use crate::error::Result;
use crate::rdf::{is_nameable, reach};

/// Where the links are looked up, each level takes a query about so many classes.
const MAX_LEVELS: usize = 6;
const MAX_CLASSES_OF_LEVEL: usize = 500;
const MAX_LINKS_OF_LEVEL: usize = 5_000;

/// The classes directly above each class that has any.
pub type Parents = BTreeMap<NamedNode, Vec<NamedNode>>;

/// The parents of the classes, and theirs in turn.
pub async fn parents(reader: &Reader, classes: Vec<&NamedNode>) -> Result<Parents> {
    // A store that VoID describes is not to be read whole.
    if !reader.settings().void.is_empty() {
        return looked_up(reader, classes).await;
    }
    let hierarchy = index::current::<Hierarchy>(reader).await?;
    if hierarchy.is_cut {
        return looked_up(reader, classes).await;
    }
    let mut parents = Parents::new();
    for class in reach(classes, |&class| hierarchy.parents(class)) {
        let own: Vec<_> = hierarchy.parents(class).cloned().collect();
        if !own.is_empty() {
            parents.insert(class.clone(), own);
        }
    }
    Ok(parents)
}

/// Asks for the parents a level at a time. A Wikibase is asked only for the first level, above
/// which its classes are very abstract.
async fn looked_up(reader: &Reader, classes: Vec<&NamedNode>) -> Result<Parents> {
    let levels = if reader.dialect().is_wikibase { 1 } else { MAX_LEVELS };
    let mut parents = Parents::new();
    let mut seen: BTreeSet<_> = classes.iter().copied().cloned().collect();
    let mut level: Vec<_> = classes.into_iter().cloned().collect();
    for _ in 0..levels {
        level.retain(is_nameable);
        level.truncate(MAX_CLASSES_OF_LEVEL);
        if level.is_empty() {
            break;
        }
        let links = look_up_links(reader, &std::mem::take(&mut level), MAX_LINKS_OF_LEVEL).await?;
        for (class, parent) in links.into_iter().filter(|(class, parent)| class != parent) {
            if seen.insert(parent.clone()) {
                level.push(parent.clone());
            }
            parents.entry(class).or_default().push(parent);
        }
    }
    Ok(parents)
}
