//! Some datasets at a level of inference, which are queried by rewriting or through a copy.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use itertools::Itertools;
use spargebra::algebra::GraphPattern;
use spargebra::term::NamedNodePattern;

use super::copy::{Demand, Inferred, goal_of};
use super::premises::Part;
use super::rewrite::{Omission, Schema, SchemaRecipe, Schemas, rewrite};
use super::saturation::{Ontologies, Regime};
use super::size::is_small;
use crate::dataset::{Dataset, Derived, Reader, Recipe, index};
use crate::error::{Code, Result};
use crate::sparql::walk::{self, Visitor};
use crate::sparql::{CheckedQuery, DATASET_SCHEME};
use crate::{cpu, federation};

#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub enum Level {
    #[default]
    None,
    Rdfs,
    /// [OWL 2 RL](https://www.w3.org/TR/owl2-profiles/#OWL_2_RL).
    Owl,
    /// The dataset's `rules`.
    Custom,
}

#[derive(Clone)]
pub struct Entailment {
    /// It reads the asserted data, without any SERVICE.
    pub(super) reader: Reader,
    /// Empty unless the call has put a union together.
    union: Vec<Arc<Dataset>>,
    /// `None` for the dataset's own rules.
    regime: Option<Regime>,
}

pub(super) struct Rewritten {
    pub query: Arc<CheckedQuery>,
    pub omissions: BTreeSet<Omission>,
    /// It is evaluated here: it reads several datasets, or its store might get it wrong as a whole.
    pub is_sent_in_parts: bool,
}

/// A part of the data with all that follows for it.
#[derive(Clone)]
pub(super) struct Copied {
    pub part: Part,
    pub inferred: Derived<Inferred>,
}

impl Entailment {
    /// The `union` of datasets or, if that is empty, the reader's own. `None` at [`Level::None`].
    pub fn new(reader: &Reader, union: &[Arc<Dataset>], level: Level) -> Result<Option<Self>> {
        let name = &reader.dataset.name;
        let regime = match level {
            Level::None => return Ok(None),
            Level::Rdfs => Some(Regime::Rdfs),
            Level::Owl => Some(Regime::Owl),
            Level::Custom if !union.is_empty() => {
                let message = "`inferenceLevel` custom cannot be used with `datasets`";
                let hint = "Ask the operator for a dataset of the kind `union` that has the rules.";
                return Err(Code::Unsupported.error(message, hint));
            }
            Level::Custom if reader.settings().rules.is_empty() => {
                let message = "it has no rules for `inferenceLevel` custom";
                let hint = format!(
                    "Use another level, or ask the operator to set `datasets.{name}.rules`."
                );
                return Err(Code::Unsupported.error(message, hint));
            }
            Level::Custom => None,
        };
        let mut reader = reader.clone();
        if !union.is_empty() {
            reader = reader.through(federation::unite(union.to_vec()));
        }
        Ok(Some(Self { reader, union: union.to_vec(), regime }))
    }

    /// The reader for a rewritten query. `plain` would answer the query without inference.
    pub(super) fn reader_for(&self, rewritten: &Rewritten, plain: &Reader) -> Reader {
        if !rewritten.is_sent_in_parts {
            return plain.clone();
        }
        plain.through(federation::unite_for_inference(self.datasets().to_vec()))
    }

    fn datasets(&self) -> &[Arc<Dataset>] {
        if self.union.is_empty() { std::slice::from_ref(&self.reader.dataset) } else { &self.union }
    }

    /// Whether the query reads several datasets.
    pub(super) fn is_join(&self, query: &CheckedQuery) -> bool {
        !self.union.is_empty()
            || !self.reader.dataset.members().is_empty()
            || federation::is_join(query, self.reader.dialect())
    }

    /// The schemas that a query needs. `None` for a dataset's own rules, which have none.
    pub(super) async fn schemas(&self, query: &Arc<CheckedQuery>) -> Result<Option<Schemas>> {
        let Some(regime) = self.regime else { return Ok(None) };
        let own = await_index(&self.reader, SchemaRecipe { regime, ontologies: self.ontologies() });
        let mut schemas = self.schemas_with(own.await?, query);
        for (iri, is_silent) in service_datasets(query).await? {
            let Some(dataset) = self.reader.allowlist.service(&iri)? else { continue };
            let ontologies = ontologies_of(std::slice::from_ref(&dataset));
            match await_index(&self.reader.of(dataset), SchemaRecipe { regime, ontologies }).await {
                Ok(schema) => schemas.services.insert(iri, Some(schema)),
                Err(_) if is_silent => schemas.services.insert(iri, None),
                Err(error) => return Err(error.context(format!("SERVICE <{iri}>"))),
            };
        }
        Ok(Some(schemas))
    }

    /// The schemas that a query needs. `None` if it would take a request to get them.
    pub(super) fn schemas_at_hand(&self, query: &CheckedQuery) -> Option<Schemas> {
        if query.names_datasets() {
            return None;
        }
        let recipe = SchemaRecipe { regime: self.regime?, ontologies: self.ontologies() };
        Some(self.schemas_with(index::at_hand_by(&self.reader, &recipe)?, query))
    }

    fn schemas_with(&self, own: Derived<Schema>, query: &CheckedQuery) -> Schemas {
        let needs_lateral = self.reader.dialect().needs_lateral && !self.is_join(query);
        Schemas { own, services: BTreeMap::new(), needs_lateral }
    }

    /// `None` if the query cannot be rewritten, or would then pass the guard's bounds.
    pub(super) async fn rewrite(
        &self,
        query: &Arc<CheckedQuery>,
        schemas: Schemas,
    ) -> Result<Option<Rewritten>> {
        let original = query.clone();
        let rewriting = cpu::run(move || Ok(rewrite(&original, &schemas))).await?;
        let Some(rewriting) = rewriting else { return Ok(None) };
        let checked = match &rewriting.text {
            Some(text) => federation::check(&self.reader, &self.union, text).await,
            None => Ok(query.clone()),
        };
        let may_be_misjudged = !rewriting.is_simple && self.reader.dialect().is_loose_with_types;
        let is_sent_in_parts = may_be_misjudged || self.is_join(query);
        let omissions = rewriting.omissions;
        match checked {
            Ok(query) => Ok(Some(Rewritten { query, omissions, is_sent_in_parts })),
            Err(error) if error.is_past_limit() => Ok(None),
            Err(error) => Err(error),
        }
    }

    /// A copy that answers the query. Fails with `too_large` if none may be made.
    pub(super) async fn copy(&self, query: &Arc<CheckedQuery>) -> Result<Copied> {
        if is_small(&self.reader).await? {
            match self.copy_of(Part::whole()).await {
                Err(error) if error.is_past_limit() => {}
                outcome => return outcome,
            }
        }
        let query = query.clone();
        self.copy_of(cpu::run(move || Ok(goal_of(&query))).await?).await
    }

    async fn copy_of(&self, part: Part) -> Result<Copied> {
        let demand =
            Demand { regime: self.regime, ontologies: self.ontologies(), goal: part.clone() };
        Ok(Copied { part, inferred: await_index(&self.reader, demand).await? })
    }

    fn ontologies(&self) -> Ontologies {
        ontologies_of(self.datasets())
    }
}

/// The ontologies of the datasets, and of their members.
fn ontologies_of(datasets: &[Arc<Dataset>]) -> Ontologies {
    let members = datasets.iter().flat_map(|dataset| dataset.members());
    Ontologies(datasets.iter().chain(members).unique_by(|own| Arc::as_ptr(own)).cloned().collect())
}

/// Waits for an index until just before the call ends, so that the error can say for what.
async fn await_index<R: Recipe>(reader: &Reader, recipe: R) -> Result<Derived<R::Index>> {
    let patience = reader.context.deadline.time_left().mul_f32(0.98);
    match tokio::time::timeout(patience, index::current_by(reader, recipe)).await {
        Ok(outcome) => outcome,
        Err(_) => {
            let message = "the triples that inference starts from are still being read";
            Err(Code::Timeout.error(message, "That goes on, so ask again shortly."))
        }
    }
}

/// The IRI of each `SERVICE <dataset:NAME>`, and whether it is always silent.
async fn service_datasets(query: &Arc<CheckedQuery>) -> Result<BTreeMap<String, bool>> {
    struct Search(BTreeMap<String, bool>);

    impl Visitor for Search {
        fn pattern(&mut self, pattern: &mut GraphPattern) {
            if let GraphPattern::Service { name: NamedNodePattern::NamedNode(iri), silent, .. } =
                pattern
                && iri.as_str().starts_with(DATASET_SCHEME)
            {
                *self.0.entry(iri.as_str().into()).or_insert(true) &= *silent;
            }
        }
    }

    let mut search = Search(BTreeMap::new());
    if !query.names_datasets() {
        return Ok(search.0);
    }
    let query = query.clone();
    cpu::run(move || {
        if let Some(algebra) = query.algebra() {
            walk::pattern(walk::root(&mut algebra.clone()), &mut search);
        }
        Ok(search.0)
    })
    .await
}
