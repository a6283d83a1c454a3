//! What a search of the catalogue can be narrowed by.

use std::collections::BTreeSet;

use crate::catalog::entity::Entity;
use crate::catalog::entity_type::EntityType;
use crate::catalog::reference::{Reference, parts_of};
use crate::catalog::vocabulary::Link;
use crate::discovery::Filter;
use crate::discovery::listing::key;
use crate::rdf::{Choice, choice};

/// The field of the keys that say why an entity may be left out.
const STATE: &str = "state";
const DELETED: &str = "deleted";
const UNAPPROVED: &str = "unapproved";

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Facet {
    EntityType,
    Tags,
    Tier,
    Owners,
    Domains,
    Certification,
    Service,
    ServiceType,
    Database,
    DatabaseSchema,
    MetricType,
    Granularity,
    UnitOfMeasurement,
}

choice!(Facet {
    Self::EntityType => ["entityType"],
    Self::Tags => ["tags"],
    Self::Tier => ["tier"],
    Self::Owners => ["owners"],
    Self::Domains => ["domains"],
    Self::Certification => ["certification"],
    Self::Service => ["service"],
    Self::ServiceType => ["serviceType"],
    Self::Database => ["database"],
    Self::DatabaseSchema => ["databaseSchema"],
    Self::MetricType => ["metricType"],
    Self::Granularity => ["granularity"],
    Self::UnitOfMeasurement => ["unitOfMeasurement"],
});

/// Which entities a search may find.
#[derive(Clone, Default)]
pub struct Criteria {
    /// For each of these facets, an entity needs one of the values.
    pub facets: Vec<(Facet, Vec<String>)>,
    pub excluded_types: Vec<EntityType>,
    pub include_deleted: bool,
    /// Glossary terms count only once they are approved.
    pub needs_approval: bool,
}

impl Facet {
    /// The keys of the entities that have one of the values, as a whole name or as a short one.
    pub(super) fn keys_for(self, values: &[String]) -> BTreeSet<String> {
        let mut keys = BTreeSet::new();
        for value in values {
            if self == Self::EntityType {
                keys.insert(type_key(&EntityType::new(value)));
            } else {
                keys.extend([key(self.name(), value.trim()), self.short_key(value.trim())]);
            }
        }
        keys
    }

    fn short_key(self, name: &str) -> String {
        key(&format!("{}.name", self.name()), name)
    }
}

impl Criteria {
    pub(super) fn filter(&self) -> Filter {
        let mut none_of: BTreeSet<_> = self.excluded_types.iter().map(type_key).collect();
        if !self.include_deleted {
            none_of.insert(key(STATE, DELETED));
        }
        if self.needs_approval {
            none_of.insert(key(STATE, UNAPPROVED));
        }
        let each_of = self.facets.iter().map(|(facet, values)| facet.keys_for(values)).collect();
        Filter { each_of, none_of }
    }

    /// The types that it is kept to. Empty if any will do.
    pub(super) fn types(&self) -> Vec<EntityType> {
        let lists = self.facets.iter().filter(|(facet, _)| *facet == Facet::EntityType);
        lists.flat_map(|(_, names)| names).map(|name| EntityType::new(name)).collect()
    }
}

fn type_key(entity_type: &EntityType) -> String {
    key(Facet::EntityType.name(), &entity_type.folded())
}

/// An asset has the tags of its columns too, as it has in OpenMetadata's own index.
pub(super) fn keys_of(entity: &Entity) -> Vec<String> {
    let Reference { entity_type, fqn, is_deleted, .. } = &entity.reference;
    let mut keys = vec![type_key(entity_type)];
    if *is_deleted {
        keys.push(key(STATE, DELETED));
    }
    if entity.is_unapproved() {
        keys.push(key(STATE, UNAPPROVED));
    }
    let mut add = |facet: Facet, whole: &str, short: &str| {
        keys.extend([key(facet.name(), whole), facet.short_key(short)]);
    };
    let links = [
        (Facet::Tags, Link::Tag),
        (Facet::Tags, Link::Tier),
        (Facet::Tier, Link::Tier),
        (Facet::Owners, Link::Owner),
        (Facet::Domains, Link::Domain),
        (Facet::Certification, Link::Certification),
        (Facet::Database, Link::Database),
        (Facet::DatabaseSchema, Link::Schema),
    ];
    for (facet, link) in links {
        for target in entity.linked(link) {
            add(facet, &target.fqn, &target.name);
        }
    }
    for tag in entity.column_tags() {
        add(Facet::Tags, &tag.fqn, &tag.name);
    }
    if let Some(service) = entity.service() {
        add(Facet::Service, service, service);
    }
    if entity_type.is("table")
        && let [service, database, _, _] = parts_of(fqn).as_slice()
    {
        add(Facet::Database, &format!("{service}.{database}"), database);
    }
    for facet in
        [Facet::ServiceType, Facet::MetricType, Facet::Granularity, Facet::UnitOfMeasurement]
    {
        if let Some(value) = entity.fields.get(facet.name()) {
            add(facet, value.value(), value.value());
        }
    }
    keys
}
