//! The search index of a dataset's `ontology` files.

use std::collections::BTreeSet;
use std::sync::Arc;

use super::extraction::Extraction;
use super::facts::Facts;
use super::gaps::Gaps;
use super::index::SearchIndex;
use super::layers::Layers;
use super::reading::Reading;
use super::roles::Roles;
use crate::cpu;
use crate::dataset::{Derived, Index, Reader, Update};
use crate::discovery::ontology_files::ontology_files;
use crate::error::Result;
use crate::graph::Patch;

pub struct OntologyIndex(pub SearchIndex);

impl Index for OntologyIndex {
    const NAME: &'static str = "ontology search";

    async fn build(reader: &Reader) -> Result<Self> {
        let files = ontology_files(reader);
        let dataset = reader.dataset.clone();
        let mut type_predicates = reader.dialect().type_predicates();
        type_predicates.push(oxrdf::vocab::rdf::TYPE.into());
        cpu::run(move || {
            let mut predicates = BTreeSet::new();
            for quads in files.iter().map(|file| &file.quads) {
                let terms = quads.predicates().map(|id| quads.term(id).into_owned());
                predicates.extend(terms.filter_map(|term| term.try_into().ok()));
            }
            let roles = Roles::choose(&dataset.settings, &predicates);
            // An IRI that the files only mention is of no use to anyone.
            let gaps = Gaps { bare_nodes: true, ..Gaps::default() };
            let mut facts = Facts::default();
            for data in &files {
                let reading = Reading { data, roles: &roles, type_predicates: &type_predicates };
                facts = facts.merged(Extraction::new(reading).facts(gaps));
            }
            Ok(Self(SearchIndex {
                layers: Layers::of(facts, &roles)?,
                roles,
                predicates: Arc::default(),
                languages: dataset.settings.languages.clone(),
                gaps,
            }))
        })
        .await
    }

    async fn after(_: Derived<Self>, _: Arc<Patch>, _: &Reader) -> Result<Update<Self>> {
        Ok(Update::Same)
    }

    fn bytes(&self) -> usize {
        self.0.layers.bytes()
    }
}
