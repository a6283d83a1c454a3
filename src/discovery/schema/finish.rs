//! What every schema gets once its classes are known, however they were found.

use oxrdf::NamedNode;

use super::glossary::{is_opaque, terms_to_label};
use super::machinery::mark_machinery;
use super::model::Schema;
use super::parents::parents;
use super::patience::if_quick;
use super::prefixes::declared_prefixes;
use crate::dataset::Reader;
use crate::discovery::labels::labels;
use crate::error::Result;

/// Classes that get labels.
const MAX_LABELLED: usize = 500;

impl Schema {
    /// Puts the classes in order, and adds labels, the hierarchy and the vocabularies' prefixes.
    pub(super) async fn finish(mut self, reader: &Reader) -> Result<Self> {
        self.classes.retain(|class| class.instances > 0);
        let type_predicates = reader.dialect().type_predicates();
        for class in &mut self.classes {
            class.properties.retain(|predicate, _| !type_predicates.contains(predicate));
        }
        mark_machinery(&mut self);
        self.sort();
        self.add_hierarchy(reader).await;

        let terms = self.terms_to_label(reader);
        let (labels, prefixes) =
            tokio::try_join!(labels(reader, &terms), declared_prefixes(reader))?;
        self.labels = labels;
        self.prefixes = reader.dataset.prefixes().clone().with_unused(prefixes);
        Ok(self)
    }

    async fn add_hierarchy(&mut self, reader: &Reader) {
        // The hierarchy's age is not to count as that of the counts.
        let reader = reader.quietly();
        let classes = self.classes.iter().map(|class| &class.iri).collect();
        match if_quick(&reader, parents(&reader, classes)).await {
            Some(parents) => self.parents = parents,
            None => self.lacks_hierarchy = true,
        }
    }

    /// A Wikibase has so many properties that their labels are read only for an answer.
    fn terms_to_label(&self, reader: &Reader) -> Vec<NamedNode> {
        let classes = self.classes.iter().map(|class| &class.iri);
        let superclasses = self.parents.values().flatten().filter(|class| is_opaque(class));
        let mut terms: Vec<_> = classes.chain(superclasses).take(MAX_LABELLED).cloned().collect();
        if !reader.dialect().is_wikibase {
            let lists = self.classes.iter().map(|class| &class.properties);
            terms.extend(terms_to_label(lists.chain([&self.untyped])));
        }
        terms
    }
}
