//! The kinds of entity, by OpenMetadata's names for them.

use std::fmt;

use oxrdf::NamedNode;

use super::vocabulary::GENERAL_CLASSES;
use crate::namespaces::OPEN_METADATA;
use crate::text::fold;

pub(super) const COLUMN: &str = "tableColumn";
pub(super) const COLUMN_IN_IRIS: &str = "column";
/// What a node is that says nothing of its kind.
const UNKNOWN: &str = "entity";

/// The types whose fully qualified names do not start with a service's, in lower case.
const OUTSIDE_SERVICES: [&str; 11] = [
    "classification",
    "dataproduct",
    "domain",
    "glossary",
    "glossaryterm",
    "metric",
    "page",
    "tag",
    "team",
    "testsuite",
    "user",
];

/// Such as `table` or `glossaryTerm`. Two are equal whatever their case and separators.
#[derive(Debug, Clone)]
pub struct EntityType(String);

impl EntityType {
    pub fn new(name: &str) -> Self {
        let name = name.trim();
        Self(if name.eq_ignore_ascii_case(COLUMN_IN_IRIS) { COLUMN } else { name }.to_owned())
    }

    pub fn column() -> Self {
        Self::new(COLUMN)
    }

    /// The type in an IRI of OpenMetadata's form, or else that of the most specific class.
    pub(super) fn of<'a>(iri: &NamedNode, classes: impl Iterator<Item = &'a NamedNode>) -> Self {
        let mut segments = iri.as_str().rsplit('/').skip(1);
        if let Some(name) = segments.next()
            && segments.next() == Some("entity")
        {
            return Self::new(name);
        }
        let names = classes.filter_map(|class| class.as_str().strip_prefix(OPEN_METADATA));
        let specific = names.filter(|name| !GENERAL_CLASSES.contains(&&*name.to_lowercase()));
        // `DatabaseService` says more than `Service`.
        let Some(name) = specific.max_by_key(|name| (name.len(), *name)) else {
            return Self::new(UNKNOWN);
        };
        let (first, rest) = name.split_at(name.ceil_char_boundary(1));
        Self::new(&(first.to_lowercase() + rest))
    }

    /// The class that OpenMetadata gives most types. `None` if the name makes no IRI.
    pub(super) fn class(&self) -> Option<NamedNode> {
        let name = if self.is_column() { COLUMN_IN_IRIS } else { &self.0 };
        let (first, rest) = name.split_at(name.ceil_char_boundary(1));
        NamedNode::new(format!("{OPEN_METADATA}{}{rest}", first.to_uppercase())).ok()
    }

    pub fn as_str(&self) -> &str {
        &self.0
    }

    /// Its name in lower case, and without separators.
    pub fn folded(&self) -> String {
        fold(&self.0)
    }

    pub fn is_column(&self) -> bool {
        self.is(COLUMN)
    }

    pub fn is(&self, name: &str) -> bool {
        self.folded() == fold(name)
    }

    pub(super) fn is_in_a_service(&self) -> bool {
        !OUTSIDE_SERVICES.contains(&self.folded().as_str())
    }
}

impl PartialEq for EntityType {
    fn eq(&self, other: &Self) -> bool {
        self.is(&other.0)
    }
}

impl fmt::Display for EntityType {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn type_of(iri: &str, classes: &[&str]) -> String {
        let class = |local: &&str| NamedNode::new_unchecked(format!("{OPEN_METADATA}{local}"));
        let classes: Vec<_> = classes.iter().map(class).collect();
        EntityType::of(&NamedNode::new_unchecked(iri), classes.iter()).to_string()
    }

    #[test]
    fn the_iri_says_the_type_or_else_the_most_specific_class() {
        assert_eq!(type_of("https://om.example/entity/mlmodel/1", &["MLModel"]), "mlmodel");
        assert_eq!(type_of("https://om.example/entity/column/a.b", &[]), "tableColumn");
        assert_eq!(type_of("urn:a", &["DataAsset", "Table"]), "table");
        assert_eq!(type_of("urn:a", &["DatabaseService", "Service"]), "databaseService");
        assert_eq!(type_of("urn:a", &[]), "entity");
    }
}
