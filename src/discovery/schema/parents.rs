//! The hierarchy above a schema's classes.

use std::collections::{BTreeMap, BTreeSet};

use oxrdf::{NamedNode, Term};

use crate::dataset::{Reader, index};
use crate::discovery::hierarchy::Hierarchy;
use crate::discovery::ontology_files::ontology_files;
use crate::error::Result;
use crate::rdf::is_nameable;
use crate::sparql::{Sparql, sparql};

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
    let mut pending = classes;
    while let Some(class) = pending.pop() {
        let own: Vec<_> = hierarchy.parents(class).collect();
        if !own.is_empty() && !parents.contains_key(class) {
            parents.insert(class.clone(), own.iter().copied().cloned().collect());
            pending.extend(own);
        }
    }
    Ok(parents)
}

/// A Wikibase is asked only for the first level, above which its classes are very abstract.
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
        let links = links_from(reader, &std::mem::take(&mut level)).await?;
        for (class, parent) in links.into_iter().filter(|(class, parent)| class != parent) {
            if seen.insert(parent.clone()) {
                level.push(parent.clone());
            }
            parents.entry(class).or_default().push(parent);
        }
    }
    Ok(parents)
}

/// The links in the store and in the `ontology` files, each as a class and its parent.
async fn links_from(
    reader: &Reader,
    classes: &[NamedNode],
) -> Result<BTreeSet<(NamedNode, NamedNode)>> {
    let mut links = BTreeSet::new();
    let mut patterns = Vec::new();
    for predicate in reader.dialect().subclass_predicates() {
        patterns.push(sparql!("VALUES ?s { $classes } ?s $predicate ?o", classes, predicate));
        let predicate = Term::from(predicate);
        for file in ontology_files(reader) {
            for class in classes {
                let triples = file.triples([Some(&class.clone().into()), Some(&predicate), None]);
                let parents = triples.filter_map(|triple| triple.object.try_into().ok());
                links.extend(parents.map(|parent| (class.clone(), parent)));
            }
        }
    }
    let pattern = reader.dialect().in_any_graph(&Sparql::union(patterns), "g");
    let query = sparql!("SELECT ?s ?o $pattern", pattern);
    links.extend(reader.rows::<(NamedNode, NamedNode)>(&query, MAX_LINKS_OF_LEVEL).await?.items);
    Ok(links)
}
