//! The words that go with the terms of a schema.

use std::cmp::Reverse;

use itertools::Itertools;
use oxrdf::{NamedNode, Term};

use super::model::{Class, Properties, Schema};
use crate::dataset::Reader;
use crate::discovery::labels::{Labels, comments, labels, labels_of_opaque};
use crate::error::Result;
use crate::rdf::local_name;

/// The terms that one look-up is for.
pub const MAX_TERMS: usize = 1_000;

#[derive(Default)]
pub struct Glossary {
    pub labels: Labels,
    pub comments: Labels,
}

impl Glossary {
    /// What an overview needs beside the schema's own labels. Only a Wikibase is asked for any.
    pub async fn of_overview(reader: &Reader, schema: &Schema) -> Result<Self> {
        let mut glossary = Self::default();
        if reader.dialect().is_wikibase {
            let terms = terms_to_label(schema.classes.iter().map(|class| &class.properties));
            glossary.labels = labels_of_opaque(reader, &terms).await?;
        }
        Ok(glossary)
    }

    /// The labels and comments of some classes, and of the properties that they or `more` have.
    pub async fn of_classes(
        reader: &Reader,
        schema: &Schema,
        classes: &[Class],
        more: &[Properties],
    ) -> Result<Self> {
        let lists = || classes.iter().map(|class| &class.properties).chain(more);
        let mut terms: Vec<_> = classes.iter().map(|class| class.iri.clone()).collect();
        terms.truncate(MAX_TERMS);
        let mut unlabelled = terms.clone();
        terms.extend(lists().flat_map(Properties::keys).unique().take(MAX_TERMS).cloned());
        unlabelled.extend(terms_to_label(lists()));
        unlabelled.retain(|term| !schema.labels.contains_key(term));
        let (labels, comments) =
            tokio::try_join!(labels(reader, &unlabelled), comments(reader, &terms))?;
        Ok(Self { labels, comments })
    }

    pub fn label<'a>(&'a self, schema: &'a Schema, term: &NamedNode) -> Option<&'a str> {
        self.labels.get(term).or_else(|| schema.labels.get(term)).map(String::as_str)
    }
}

/// The predicates of some lists of properties, and the opaque IRIs among their types and values, as
/// far as one look-up goes. Each list's most frequent properties come first.
pub fn terms_to_label<'a>(lists: impl Iterator<Item = &'a Properties>) -> Vec<NamedNode> {
    let mut ranked = Vec::new();
    for properties in lists {
        ranked.extend(properties.iter().sorted_by_key(|(_, own)| Reverse(own.count)).enumerate());
    }
    ranked.sort_by_key(|(place, _)| *place);
    let mut terms: Vec<_> = ranked.iter().map(|(_, (predicate, _))| *predicate).collect();
    for (_, (_, property)) in ranked {
        terms.extend(property.types.keys().filter(|iri| is_opaque(iri)));
        for value in property.values.iter().map(|(value, _)| value).chain(&property.example) {
            if let Term::NamedNode(iri) = value
                && is_opaque(iri)
            {
                terms.push(iri);
            }
        }
    }
    terms.into_iter().unique().take(MAX_TERMS).cloned().collect()
}

/// Whether an IRI ends in an id, such as `RO_0002604` or `Q5`, and not in a name.
pub fn is_opaque(iri: &NamedNode) -> bool {
    let name = local_name(iri.as_str());
    let longest_run = |is_kind: fn(char) -> bool| {
        name.split(|character| !is_kind(character)).map(str::len).max().unwrap_or(0)
    };
    let digits = longest_run(|character| character.is_ascii_digit());
    digits >= 4 || (digits > 0 && longest_run(char::is_alphabetic) < 3)
}
