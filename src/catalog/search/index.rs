//! The search index of a catalogue. It has an entry for each entity but the columns, which are
//! words of their table's entry.

use std::sync::Arc;
use std::time::Duration;

use itertools::Itertools;
use oxrdf::{NamedNode, NamedOrBlankNode, Quad};

use super::facets::keys_of;
use crate::catalog::entity::{Detail, Entity, entities};
use crate::catalog::reference::holders;
use crate::catalog::statements::{Statements, with_predicates};
use crate::catalog::vocabulary::{Link, NAMING, Predicate, link_predicates, summary_predicates};
use crate::cpu::{self, Pool};
use crate::dataset::copy::{Selection, all_rows, too_large};
use crate::dataset::{Derived, FromRow, Index, Reader, Update, index};
use crate::discovery::listing::{Entries, Entry, Listing};
use crate::error::{Code, Result};
use crate::graph::Patch;
use crate::sparql::sparql;

/// The entities that are read at once. With their columns, that mostly fits one reply.
const BATCH: usize = 100;
/// How long a search waits for the successor of an expired index.
const PATIENCE: Duration = Duration::from_secs(1);

pub struct CatalogIndex(pub Listing);

impl Index for CatalogIndex {
    const NAME: &'static str = "catalog";

    async fn build(reader: &Reader) -> Result<Self> {
        let pattern =
            sparql!("?s om:fullyQualifiedName ?name FILTER NOT EXISTS { ?s a om:Column }");
        let pattern = &reader.dialect().in_any_graph(&pattern, "g");
        let selection = Selection { columns: sparql!("?s"), distinct: true, pattern };
        let max_triples = reader.limits().max_copy_triples;
        let rows = all_rows(reader, &selection, max_triples).await?;
        let mut iris = Vec::new();
        for row in rows.ok_or_else(|| too_large(max_triples))? {
            iris.extend(NamedNode::from_row(&row)?);
        }
        let entries = entries(reader, &iris).await?;
        cpu::run(move || Listing::new(entries).map(Self)).await
    }

    async fn after(old: Derived<Self>, patch: Arc<Patch>, reader: &Reader) -> Result<Update<Self>> {
        let stale = stale_after(&patch, &reader.ignore_cache()).await?;
        if stale.is_empty() {
            return Ok(Update::Same);
        }
        let fresh = entries(reader, &stale).await?;
        let mut listing = old.0.clone();
        cpu::run(move || {
            listing.replace(&stale, fresh)?;
            Ok(Update::New(Self(listing)))
        })
        .await
    }

    fn bytes(&self) -> usize {
        self.0.bytes()
    }
}

/// The index. While a large one is built anew, it is the expired one, and the caller is told.
pub async fn listing(reader: &Reader) -> Result<Listing> {
    let Some(known) = index::refreshed::<CatalogIndex>(reader).await? else {
        return first_listing(reader).await;
    };
    if known.is_expired {
        match tokio::time::timeout(PATIENCE, index::current::<CatalogIndex>(reader)).await {
            Ok(current) => return Ok(current?.0.clone()),
            Err(_) => reader.context.warn(
                "The catalogue is being indexed again, so what has changed lately may be missing. \
                 `fresh` waits for that.",
            ),
        }
    }
    Ok(known.index.0.clone())
}

/// Waits for the first build for most of the call's time. The build goes on after that.
async fn first_listing(reader: &Reader) -> Result<Listing> {
    let patience = reader.context.deadline.time_left().mul_f32(0.9);
    match tokio::time::timeout(patience, index::current::<CatalogIndex>(reader)).await {
        Ok(built) => Ok(built?.0.clone()),
        Err(_) => Err(Code::Timeout.error(
            "the catalogue is still being indexed for its first search",
            "Call again. Details and lineage need no index.",
        )),
    }
}

async fn entries(reader: &Reader, iris: &[NamedNode]) -> Result<Entries> {
    let reader = reader.ignore_cache();
    let mut entries = Entries::default();
    let mut reservation = Pool::shared().open();
    for batch in iris.chunks(BATCH) {
        let entities = entities(&reader, batch, Detail::Summary).await?;
        entries = cpu::run(move || {
            for entity in entities.iter().filter(|entity| is_listed(entity)) {
                entries.add(&entry(entity));
            }
            Ok(entries)
        })
        .await?;
        reservation.resize(entries.bytes())?;
    }
    Ok(entries)
}

fn is_listed(entity: &Entity) -> bool {
    entity.reference.is_catalogued && !entity.reference.entity_type.is_column()
}

fn entry(entity: &Entity) -> Entry<'_> {
    let reference = &entity.reference;
    let mut values = vec![reference.entity_type.as_str()];
    values.extend(entity.all_columns().iter().map(|column| column.reference.name.as_str()));
    let links = [Link::Tag, Link::Tier, Link::Owner, Link::Domain, Link::DataProduct];
    let linked = links.into_iter().flat_map(|link| entity.linked(link));
    values.extend(linked.chain(entity.column_tags()).map(|target| target.fqn.as_str()));
    Entry {
        iri: reference.iri.as_ref(),
        label: &reference.name,
        other_names: reference
            .display_name
            .iter()
            .chain(&entity.synonyms)
            .map(AsRef::as_ref)
            .collect(),
        identifier: &reference.fqn,
        values,
        description: entity.description.as_deref(),
        keys: keys_of(entity),
    }
}

/// The nodes whose entries a change may have touched: those that it is about, those that show the
/// name of one of them, and the tables of the columns among all these.
async fn stale_after(patch: &Patch, reader: &Reader) -> Result<Vec<NamedNode>> {
    let mut stale = subjects_with(patch, &summary_predicates().collect_vec());
    let group = |batch: &[&NamedNode]| {
        let pattern = with_predicates(&sparql!("?o"), batch, link_predicates());
        reader.dialect().in_any_graph(&pattern, "any")
    };
    let referring = Statements::read(reader, &subjects_with(patch, &NAMING), group).await?;
    stale.extend(referring.nodes().map(|node| node.iri.clone()));
    stale.extend(holders(reader, &stale).await?.into_values());
    Ok(stale.into_iter().sorted().dedup().collect())
}

fn subjects_with(patch: &Patch, predicates: &[Predicate]) -> Vec<NamedNode> {
    let mut subjects = Vec::new();
    for Quad { subject, predicate, .. } in patch.changed() {
        if let NamedOrBlankNode::NamedNode(iri) = subject
            && predicates.contains(&predicate.as_ref())
        {
            subjects.push(iri.clone());
        }
    }
    subjects
}
