//! An entity with its columns, and the names of what it refers to.

use std::collections::BTreeMap;

use itertools::Itertools;
use oxrdf::Literal;

use crate::catalog::reference::Reference;
use crate::catalog::vocabulary::Link;

/// The statuses of a glossary term that counts. The second says that no review applies to it.
const IN_FORCE: [&str; 2] = ["Approved", "Unprocessed"];

/// How much of an entity is read.
#[derive(Clone, Copy, PartialEq)]
pub enum Detail {
    /// What a search needs. Columns have only their names and tags.
    Summary,
    Whole,
}

pub struct Entity {
    pub reference: Reference,
    pub description: Option<String>,
    pub synonyms: Vec<String>,
    /// What it refers to, in the order of their names and without those that are deleted.
    pub(super) links: Vec<(Link, Reference)>,
    /// An asset's columns, or those inside a column. They are in the table's order if the graph has
    /// that, and else in that of their names.
    pub columns: Vec<Entity>,
    /// Further columns lie inside it, too deep to have been read.
    pub has_unread_columns: bool,
    /// Values under the names that OpenMetadata's results give them.
    pub fields: BTreeMap<&'static str, Literal>,
    /// All other values, under the local names of their predicates.
    pub other_values: BTreeMap<String, Vec<Literal>>,
    /// Its custom properties.
    pub extension: BTreeMap<String, Literal>,
}

impl Entity {
    pub fn linked(&self, link: Link) -> impl Iterator<Item = &Reference> {
        self.links.iter().filter(move |(own, _)| *own == link).map(|(_, target)| target)
    }

    /// Its columns at every depth, each before those inside it.
    pub fn all_columns(&self) -> Vec<&Self> {
        let mut all = Vec::new();
        for column in &self.columns {
            all.push(column);
            all.extend(column.all_columns());
        }
        all
    }

    /// The tags and glossary terms of its columns, each once.
    pub fn column_tags(&self) -> Vec<&Reference> {
        let tags = self.all_columns().into_iter().flat_map(|column| column.linked(Link::Tag));
        tags.unique_by(|tag| &tag.iri).sorted_by_key(|tag| &tag.fqn).collect()
    }

    /// Whether it is a glossary term that is a draft, in review or withdrawn.
    pub fn is_unapproved(&self) -> bool {
        let status = self.fields.get("entityStatus").map(Literal::value);
        self.reference.entity_type.is("glossaryTerm")
            && status.is_some_and(|status| !IN_FORCE.contains(&status))
    }

    /// The name of its service, by a link or else by its own name.
    pub fn service(&self) -> Option<&str> {
        let linked = self.linked(Link::Service).next().map(|service| service.fqn.as_str());
        linked.or(self.reference.service())
    }
}
