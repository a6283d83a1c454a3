//! The search index of a dataset's `ontology` files.

use std::collections::BTreeSet;
use std::sync::Arc;

use super::facts::Facts;
use super::index::{Gaps, SearchIndex};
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
            let mut facts = Facts::default();
            for data in &files {
                let reading = Reading { data, roles: &roles, type_predicates: &type_predicates };
                for triple in data.triples([None; 3]) {
                    cpu::checkpoint();
                    reading.add(&triple, &mut facts);
                }
            }
            Ok(Self(SearchIndex {
                layers: Layers::of(facts, &roles)?,
                roles,
                predicates: Arc::default(),
                languages: dataset.settings.languages.clone(),
                gaps: Gaps::default(),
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
