//! The terms in which OpenMetadata writes its entities. Where there are several for one thing, the
//! later ones are those of earlier versions.

use oxrdf::NamedNodeRef;
use oxrdf::vocab::{rdf, rdfs};

pub type Predicate = NamedNodeRef<'static>;

macro_rules! om {
    ($local:literal) => {
        oxrdf::NamedNodeRef::new_unchecked(concat!("https://open-metadata.org/ontology/", $local))
    };
}
pub(super) use om;

const fn iri(text: &'static str) -> Predicate {
    NamedNodeRef::new_unchecked(text)
}

/// Where OpenMetadata keeps what its own rules have inferred.
pub const INFERRED_GRAPHS: &str = "https://open-metadata.org/graph/inferred/";
/// Classes that nearly every entity has, by their local names in lower case.
pub const GENERAL_CLASSES: [&str; 5] =
    ["entity", "dataasset", "thing", "resource", "namedindividual"];

pub const FQN: Predicate = om!("fullyQualifiedName");
pub const TAG_FQN: Predicate = om!("tagFQN");
pub const DISPLAY_NAME: Predicate = iri("http://www.w3.org/2004/02/skos/core#prefLabel");
pub const SYNONYM: Predicate = iri("http://www.w3.org/2004/02/skos/core#altLabel");
pub const IS_DELETED: Predicate = om!("isDeleted");
pub const HAS_COLUMN: Predicate = om!("hasColumn");
pub const HAS_CHILD_COLUMN: Predicate = om!("hasChildColumn");
pub const ORDINAL_POSITION: Predicate = om!("ordinalPosition");
pub const HAS_EXTENSION: Predicate = om!("hasExtension");
pub const WAS_GENERATED_BY: Predicate = iri("http://www.w3.org/ns/prov#wasGeneratedBy");

/// What a reference to an entity is made of.
pub const NAMING: [Predicate; 6] = [rdf::TYPE, FQN, TAG_FQN, rdfs::LABEL, DISPLAY_NAME, IS_DELETED];

pub const DESCRIPTIONS: [Predicate; 3] = [
    iri("http://purl.org/dc/terms/description"),
    iri("http://www.w3.org/2004/02/skos/core#definition"),
    om!("columnDescription"),
];

/// The fields that a search shows or filters by, with their predicates.
pub const SUMMARY_FIELDS: [(&str, Predicate); 9] = [
    ("tableType", om!("tableType")),
    ("serviceType", om!("serviceType")),
    ("metricType", om!("metricType")),
    ("metricExpression", om!("metricExpression")),
    ("granularity", om!("granularity")),
    ("unitOfMeasurement", om!("unitOfMeasurement")),
    ("entityStatus", om!("entityStatus")),
    ("entityStatus", om!("hasStatus")),
    ("ordinalPosition", ORDINAL_POSITION),
];

/// Further fields that have a name of their own in OpenMetadata's results.
pub const DETAIL_FIELDS: [(&str, Predicate); 16] = [
    ("dataType", om!("columnDataType")),
    ("dataType", om!("dataType")),
    ("dataTypeDisplay", om!("dataTypeDisplay")),
    ("dataLength", om!("dataLength")),
    ("constraint", om!("constraint")),
    ("isPrimaryKey", om!("isPrimaryKey")),
    ("isNullable", om!("isNullable")),
    ("schemaDefinition", om!("schemaDefinition")),
    ("project", om!("project")),
    ("scheduleInterval", om!("scheduleInterval")),
    ("partitions", om!("partitions")),
    ("replicationFactor", om!("replicationFactor")),
    ("sourceHash", om!("sourceHash")),
    ("updatedAt", iri("http://purl.org/dc/terms/modified")),
    ("version", iri("http://www.w3.org/ns/dcat#version")),
    ("version", iri("http://purl.org/dc/terms/hasVersion")),
];

/// What one entity is to another that refers to it.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Link {
    /// A classification's tag, or a glossary term.
    Tag,
    Tier,
    Certification,
    Owner,
    Domain,
    DataProduct,
    Schema,
    Database,
    Service,
    /// The table or other asset that a column is in. No predicate leads there.
    Holder,
}

pub const LINKS: [(Link, Predicate); 12] = [
    (Link::Tag, om!("hasTag")),
    (Link::Tag, om!("hasGlossaryTerm")),
    (Link::Tier, om!("hasTier")),
    (Link::Certification, om!("hasCertification")),
    (Link::Owner, om!("hasOwner")),
    (Link::Owner, om!("owners")),
    (Link::Domain, om!("belongsToDomain")),
    (Link::Domain, om!("domains")),
    (Link::DataProduct, om!("hasDataProduct")),
    (Link::Schema, om!("belongsToSchema")),
    (Link::Database, om!("belongsToDatabase")),
    (Link::Service, om!("belongsToService")),
];

pub fn link_predicates() -> impl Iterator<Item = Predicate> {
    LINKS.into_iter().map(|(_, predicate)| predicate)
}

/// The predicates of all that a search knows of an entity.
pub fn summary_predicates() -> impl Iterator<Item = Predicate> {
    let others = [SYNONYM, HAS_COLUMN, HAS_CHILD_COLUMN];
    let fields = SUMMARY_FIELDS.map(|(_, predicate)| predicate);
    NAMING.into_iter().chain(DESCRIPTIONS).chain(others).chain(fields).chain(link_predicates())
}
