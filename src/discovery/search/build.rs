//! Builds the search index from a dataset's labels, names, descriptions and types.

use std::sync::Arc;

use indexmap::IndexMap;
use oxrdf::Term;
use rustc_hash::FxBuildHasher;

use super::catch_up::catch_up;
use super::entity::Role;
use super::facts::{Fact, Facts, nodes, texts, types};
use super::index::{Classes, Gaps, SearchIndex};
use super::layers::{Entry, Layers};
use super::roles::Roles;
use crate::cpu::{self, Reservation, Reserved};
use crate::dataset::{Derived, Index, Reader, Update, index};
use crate::discovery::vocabulary::Vocabulary;
use crate::error::{Code, Error, Result};
use crate::graph::Patch;

impl Index for SearchIndex {
    const NAME: &'static str = "search";

    /// Fails with `too_large` if the labels alone do not fit `limits.max_copy_triples`.
    async fn build(reader: &Reader) -> Result<Self> {
        let vocabulary = index::current::<Vocabulary>(reader).await?;
        let roles = Roles::choose(reader, &vocabulary);
        let labels = roles.predicates(|role| matches!(role, Role::Label(_)));
        let names = roles.predicates(|role| matches!(role, Role::Name | Role::Code));
        let descriptions = roles.predicates(|role| role == Role::Description);
        let mut builder = Builder::new(roles);

        let labels = texts(reader, &labels).await?;
        builder = builder.with(labels.ok_or_else(too_many_labels)?).await?;
        if builder.texts > reader.limits().max_copy_triples {
            return Err(too_many_labels());
        }
        let mut gaps = Gaps::default();
        match texts(reader, &names).await? {
            Some(names) => builder = builder.with(names).await?,
            None => gaps.names = true,
        }
        match texts(reader, &descriptions).await? {
            Some(descriptions) => builder = builder.with(descriptions).await?,
            None => gaps.descriptions = true,
        }
        match types(reader).await? {
            Some(types) => builder = builder.with(types).await?,
            None => gaps.types = true,
        }
        match nodes(reader).await? {
            Some(nodes) => builder = builder.with(nodes).await?,
            None => gaps.bare_nodes = true,
        }
        cpu::run(move || builder.finish(&vocabulary, gaps)).await
    }

    async fn after(old: Derived<Self>, patch: Arc<Patch>, reader: &Reader) -> Result<Update<Self>> {
        catch_up(old.value.clone(), &patch, reader).await
    }

    fn bytes(&self) -> usize {
        self.layers.bytes()
    }
}

fn too_many_labels() -> Error {
    Code::TooLarge.error(
        "it has more labels than `limits.max_copy_triples`",
        "Ask the operator to raise that limit.",
    )
}

struct Builder {
    roles: Roles,
    /// An entry's entity gets its IRI at the end, so that this is held once.
    entries: IndexMap<Box<str>, Entry, FxBuildHasher>,
    classes: Classes,
    /// The number of distinct texts so far.
    texts: usize,
    /// Those of the facts, whose strings it has taken over.
    reservations: Vec<Reservation>,
}

impl Builder {
    fn new(roles: Roles) -> Self {
        Self {
            roles,
            entries: IndexMap::default(),
            classes: Classes::default(),
            texts: 0,
            reservations: Vec::new(),
        }
    }

    async fn with(
        mut self,
        Reserved { value: facts, reservation }: Reserved<Facts>,
    ) -> Result<Self> {
        self.reservations.push(reservation);
        cpu::run(move || {
            for predicate in facts.predicates.iter().flatten() {
                if self.roles.get(predicate) == Some(Role::Code) {
                    self.roles.codes.insert(predicate.clone(), facts.sharing(predicate));
                }
            }
            let roles: Vec<_> =
                facts.predicates.iter().map(|own| self.roles.get(own.as_ref()?)).collect();
            for fact in facts.facts {
                cpu::checkpoint();
                self.add(roles[fact.predicate], fact);
            }
            Ok(self)
        })
        .await
    }

    fn add(&mut self, role: Option<Role>, fact: Fact) {
        let entry = self.entries.entry(fact.iri).or_default();
        match (role, fact.value) {
            (Some(role), Some(text @ Term::Literal(_))) => {
                self.texts += usize::from(entry.entity.add(role, &text));
            }
            (None, Some(Term::NamedNode(class))) => {
                entry.add_class(self.classes.insert_full(class.into_string()).0);
            }
            _ => {}
        }
    }

    /// Blocks.
    fn finish(mut self, vocabulary: &Vocabulary, gaps: Gaps) -> Result<SearchIndex> {
        for term in vocabulary.predicates.iter().chain(&vocabulary.classes) {
            self.entries.entry(term.as_str().into()).or_default();
        }
        let named =
            |(iri, entry): (Box<str>, Entry)| Entry { entity: entry.entity.with_iri(iri), ..entry };
        let mut layers = Layers::default();
        layers.add(self.entries.into_iter().map(named).collect())?;
        Ok(SearchIndex { layers, classes: Arc::new(self.classes), roles: self.roles, gaps })
    }
}
