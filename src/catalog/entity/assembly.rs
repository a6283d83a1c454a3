//! Puts entities together from what has been read. Everything here blocks.

use std::collections::{BTreeMap, HashMap, HashSet};

use itertools::Itertools;
use oxrdf::{Literal, NamedNode};

use super::model::Entity;
use crate::catalog::reference::{Reference, References};
use crate::catalog::statements::{Node, Statements};
use crate::catalog::vocabulary::{
    DESCRIPTIONS, DETAIL_FIELDS, HAS_CHILD_COLUMN, HAS_COLUMN, LINKS, Link, SUMMARY_FIELDS,
    SYNONYM, summary_predicates,
};
use crate::rdf::local_name;

/// The classification whose tags are tiers.
const TIERS: &str = "Tier.";

pub struct Assembly {
    pub statements: Statements,
    /// The columns whose own columns were not asked for.
    pub deepest_parents: HashSet<NamedNode>,
    /// For each entity that is a column, the asset that it is in.
    pub holders: HashMap<NamedNode, NamedNode>,
    pub references: References,
}

impl Assembly {
    /// The entity with its columns, but without its custom properties.
    pub fn entity(&self, iri: &NamedNode) -> Entity {
        let mut entity = self.with_columns(iri, &mut HashSet::new());
        if let Some(holder) = self.holders.get(iri).and_then(|own| self.references.get(own)) {
            entity.reference.is_deleted |= holder.is_deleted;
            entity.links.push((Link::Holder, holder.clone()));
        }
        entity
    }

    /// `seen` keeps a column that is inside itself from being shown without end.
    fn with_columns<'a>(&'a self, iri: &'a NamedNode, seen: &mut HashSet<&'a NamedNode>) -> Entity {
        let node = self.statements.node(iri);
        let mut has_unread_columns = false;
        let mut inner = Vec::new();
        for column in node.links(HAS_COLUMN).chain(node.links(HAS_CHILD_COLUMN)).sorted() {
            if self.deepest_parents.contains(iri) && !self.statements.contains(column) {
                has_unread_columns = true;
            } else if seen.insert(column) {
                inner.push(column);
            }
        }
        let mut columns = inner.into_iter().map(|own| self.with_columns(own, seen)).collect_vec();
        columns.sort_by_cached_key(|column| {
            let position =
                column.fields.get("ordinalPosition").and_then(|own| own.value().parse().ok());
            (position.unwrap_or(i64::MAX), column.reference.name.clone())
        });
        Entity {
            reference: Reference::of(node),
            description: node.text(&DESCRIPTIONS),
            synonyms: node.values(SYNONYM).map(|text| text.value().to_owned()).sorted().collect(),
            links: links_of(node, &self.references),
            columns,
            has_unread_columns,
            fields: fields_of(node),
            other_values: other_values(node),
            extension: BTreeMap::new(),
        }
    }
}

fn fields_of(node: Node<'_>) -> BTreeMap<&'static str, Literal> {
    let mut fields = BTreeMap::new();
    for (name, predicate) in SUMMARY_FIELDS.into_iter().chain(DETAIL_FIELDS) {
        if let Some(value) = node.value(&[predicate]) {
            fields.entry(name).or_insert_with(|| value.clone());
        }
    }
    fields
}

fn links_of(node: Node<'_>, references: &References) -> Vec<(Link, Reference)> {
    let mut links = Vec::new();
    for (link, predicate) in LINKS {
        let targets = node.links(predicate).filter_map(|iri| references.get(iri));
        for target in targets.filter(|target| !target.is_deleted) {
            let is_tier = link == Link::Tag && target.fqn.starts_with(TIERS);
            links.push((if is_tier { Link::Tier } else { link }, target.clone()));
        }
    }
    links.sort_by(|(a, of_a), (b, of_b)| (a, &of_a.fqn, &of_a.iri).cmp(&(b, &of_b.fqn, &of_b.iri)));
    links.dedup_by(|(a, of_a), (b, of_b)| a == b && of_a.iri == of_b.iri);
    links
}

fn other_values(node: Node<'_>) -> BTreeMap<String, Vec<Literal>> {
    let mut values = BTreeMap::<_, Vec<_>>::new();
    for (predicate, value) in node.literals().sorted_by_key(|(_, value)| value.value()) {
        let mut known = summary_predicates().chain(DETAIL_FIELDS.map(|(_, known)| known));
        if !known.any(|known| *predicate == known) {
            values
                .entry(local_name(predicate.as_str()).to_owned())
                .or_default()
                .push(value.clone());
        }
    }
    values
}
