//! Which classes lie above and below which.

use std::collections::BTreeSet;
use std::sync::Arc;

use imbl::OrdSet;
use itertools::Itertools;
use oxrdf::{NamedNode, Quad, Term};

use super::ontology_files::ontology_files;
use crate::cpu;
use crate::dataset::copy::{Gather, Selection, gather};
use crate::dataset::{Derived, FromRow, Index, Reader, Update, index};
use crate::error::Result;
use crate::graph::Patch;
use crate::rdf::{Row, is_nameable, reach};
use crate::sparql::{Sparql, sparql};
use crate::store::Snapshot;

/// The links that are read from a store that has too many, or may not be scanned.
const MAX_SAMPLED: usize = 5_000;
/// The links that one query asks about.
const BATCH: usize = 200;
/// What a link takes in both directions, with its IRIs.
const LINK_BYTES: usize = 400;

/// A class, and one that is directly above it.
type Link = (NamedNode, NamedNode);

/// The subclass links of the data, the schema graphs and the `ontology` files. It may have cycles.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Hierarchy {
    upwards: OrdSet<Link>,
    /// The same pairs, reversed.
    downwards: OrdSet<Link>,
    /// The store may have more links than were read.
    pub is_cut: bool,
}

/// The dataset's hierarchy. One that has expired serves while the next is built.
pub async fn hierarchy(reader: &Reader) -> Result<Derived<Hierarchy>> {
    match index::refreshed(reader).await? {
        Some(refreshed) => Ok(refreshed.index),
        None => index::current(reader).await,
    }
}

/// The links from some classes to their parents, for a store whose hierarchy is not read whole.
/// They are all those in the `ontology` files, and up to `limit` from the store.
pub async fn look_up_links(
    reader: &Reader,
    classes: &[NamedNode],
    limit: usize,
) -> Result<BTreeSet<Link>> {
    let in_files = LinksInFiles::new(reader);
    let mut links: BTreeSet<_> =
        classes.iter().flat_map(|class| in_files.matching(Some(class))).collect();
    let mut patterns = Vec::new();
    for predicate in reader.dialect().subclass_predicates() {
        patterns.push(sparql!("VALUES ?s { $classes } ?s $predicate ?o", classes, predicate));
    }
    let pattern = reader.dialect().in_any_graph(&Sparql::union(patterns), "g");
    let query = sparql!("SELECT ?s ?o $pattern", pattern);
    links.extend(reader.rows::<Link>(&query, limit).await?.items);
    Ok(links)
}

impl Hierarchy {
    /// The classes directly above one, in order.
    pub fn parents<'a>(&'a self, class: &'a NamedNode) -> impl Iterator<Item = &'a NamedNode> {
        next_to(&self.upwards, class)
    }

    /// All the classes above one, without itself.
    pub fn ancestors(&self, class: &NamedNode) -> BTreeSet<NamedNode> {
        reached(&self.upwards, class)
    }

    /// All the classes below one, without itself.
    pub fn descendants(&self, class: &NamedNode) -> BTreeSet<NamedNode> {
        reached(&self.downwards, class)
    }

    fn insert(&mut self, (class, parent): Link) {
        if class != parent {
            self.downwards.insert((parent.clone(), class.clone()));
            self.upwards.insert((class, parent));
        }
    }

    fn remove(&mut self, link: Link) {
        self.upwards.remove(&link);
        self.downwards.remove(&(link.1, link.0));
    }
}

fn next_to<'a>(
    links: &'a OrdSet<Link>,
    class: &'a NamedNode,
) -> impl Iterator<Item = &'a NamedNode> {
    let first = (class.clone(), NamedNode::new_unchecked(""));
    links.range(first..).take_while(move |(from, _)| from == class).map(|(_, to)| to)
}

/// All that the links lead to from a class, without itself.
fn reached(links: &OrdSet<Link>, class: &NamedNode) -> BTreeSet<NamedNode> {
    reach([class], |&from| next_to(links, from)).into_iter().skip(1).cloned().collect()
}

impl Index for Hierarchy {
    const NAME: &'static str = "hierarchy";

    async fn build(reader: &Reader) -> Result<Self> {
        let mut hierarchy = match all_stored(reader).await? {
            Some(whole) => whole,
            None => first_stored(reader).await?,
        };
        let in_files = LinksInFiles::new(reader);
        cpu::run(move || {
            for link in in_files.matching(None) {
                hierarchy.insert(link);
            }
            Ok(hierarchy)
        })
        .await
    }

    /// The store is asked about each changed link, since another graph may hold it too.
    async fn after(old: Derived<Self>, patch: Arc<Patch>, reader: &Reader) -> Result<Update<Self>> {
        let predicates = reader.dialect().subclass_predicates();
        let link_of = |quad: &Quad| link(quad.subject.clone().into(), quad.object.clone());
        let changed = patch.changed().filter(|quad| predicates.contains(&quad.predicate));
        let changed: Vec<_> = changed.filter_map(link_of).unique().collect();
        if changed.is_empty() {
            return Ok(Update::Same);
        }
        if old.is_cut || !changed.iter().all(|link| is_nameable(&link.0) && is_nameable(&link.1)) {
            return Ok(Update::Rebuild);
        }
        let mut new = old.value.clone();
        let in_files = LinksInFiles::new(reader);
        for link in changed.iter().filter(|link| !in_files.contains(link)) {
            new.remove(link.clone());
        }
        for batch in changed.chunks(BATCH) {
            let pairs = batch.iter().map(|(from, to)| sparql!("($from $to)", from, to));
            let query = sparql!(
                "SELECT ?class ?parent { VALUES (?class ?parent) { $pairs } FILTER EXISTS $links }",
                pairs = Sparql::join(pairs, " "),
                links = links(reader),
            );
            for link in reader.rows(&query, BATCH).await?.items {
                new.insert(link);
            }
        }
        Ok(Update::New(new))
    }

    fn bytes(&self) -> usize {
        self.upwards.len() * LINK_BYTES
    }
}

impl Gather for Hierarchy {
    fn add(&mut self, row: Row) -> Result<()> {
        if let Some(link) = Link::from_row(&row)? {
            self.insert(link);
        }
        Ok(())
    }

    fn bytes(&self) -> usize {
        Index::bytes(self)
    }
}

/// The subclass links that the `ontology` files hold.
struct LinksInFiles {
    files: Vec<Snapshot>,
    predicates: Vec<NamedNode>,
}

impl LinksInFiles {
    fn new(reader: &Reader) -> Self {
        Self { files: ontology_files(reader), predicates: reader.dialect().subclass_predicates() }
    }

    /// The links from one class to its parents, or with `None` all the links.
    fn matching(&self, class: Option<&NamedNode>) -> Vec<Link> {
        let class = class.cloned().map(Term::from);
        let mut links = Vec::new();
        for (file, predicate) in self.files.iter().cartesian_product(&self.predicates) {
            for triple in file.triples([class.as_ref(), Some(&predicate.clone().into()), None]) {
                links.extend(link(triple.subject.into(), triple.object));
            }
        }
        links
    }

    fn contains(&self, link: &Link) -> bool {
        self.matching(Some(&link.0)).contains(link)
    }
}

/// `None` unless both ends are IRIs.
fn link(class: Term, parent: Term) -> Option<Link> {
    Some((class.try_into().ok()?, parent.try_into().ok()?))
}

/// A pattern that binds each `?class` to each `?parent`.
fn links(reader: &Reader) -> Sparql {
    let predicates = reader.dialect().subclass_predicates();
    let pattern = |predicate| sparql!("?class $predicate ?parent", predicate);
    reader.dialect().in_any_graph(&Sparql::union(predicates.iter().map(pattern)), "g")
}

/// `None` if the store may not be scanned, or has too many links.
async fn all_stored(reader: &Reader) -> Result<Option<Hierarchy>> {
    if reader.dialect().forbids_scans {
        return Ok(None);
    }
    let pattern = &links(reader);
    let selection = Selection { columns: sparql!("?class ?parent"), distinct: false, pattern };
    let gathered = gather(reader, &selection, reader.limits().max_copy_triples / 4).await?;
    Ok(gathered.map(|hierarchy| hierarchy.value))
}

async fn first_stored(reader: &Reader) -> Result<Hierarchy> {
    // A few of a Wikibase's millions of links would be of no use.
    if reader.dialect().is_wikibase {
        return Ok(Hierarchy { is_cut: true, ..Hierarchy::default() });
    }
    let query = sparql!("SELECT ?class ?parent $links", links = links(reader));
    let rows = reader.rows(&query, MAX_SAMPLED).await?;
    let mut hierarchy = Hierarchy { is_cut: rows.has_more, ..Hierarchy::default() };
    for link in rows.items {
        hierarchy.insert(link);
    }
    Ok(hierarchy)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::dataset::testing::{Fixture, iri, random_updates, sole};

    #[tokio::test]
    async fn a_cycle_ends_and_leaves_out_the_class_itself() {
        let data = ":A rdfs:subClassOf :B, [] . :B rdfs:subClassOf :C . :C rdfs:subClassOf :B .";
        let hierarchy = hierarchy(&Fixture::new(data).await.reader()).await.unwrap();
        assert_eq!(Vec::from_iter(hierarchy.parents(&iri("A"))), [&iri("B")]);
        assert_eq!(hierarchy.ancestors(&iri("A")), [iri("B"), iri("C")].into());
        assert_eq!(hierarchy.descendants(&iri("B")), [iri("A"), iri("C")].into());
    }

    #[tokio::test]
    async fn it_catches_up_with_writes() {
        let updates = random_updates(1, 60, &[":A|:B|:C rdfs:subClassOf|:p :A|:B|:C|[]"]);
        let fixture = Fixture::new("").await;
        assert_eq!(fixture.rebuilds_over(updates, sole(), Hierarchy::clone).await, 0);
    }
}
