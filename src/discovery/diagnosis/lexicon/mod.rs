//! What an exact schema tells of a remote store, kept so that answers can be judged without it.

mod left_out;
mod unlisted;

use std::collections::{BTreeSet, HashMap};
use std::sync::Arc;
use std::time::Duration;

use oxrdf::NamedNode;

use super::place::Place;
use crate::cpu;
use crate::dataset::{Derived, Index, Reader, Update, index};
use crate::discovery::schema::{Schema, schema};
use crate::discovery::vocabulary::Vocabulary;
use crate::error::Result;
use crate::graph::Patch;
use crate::sparql::GraphUse;
pub use left_out::LeftOut;

/// How long a schema waits for its lexicon. The build goes on after that.
const PATIENCE: Duration = Duration::from_secs(2);
/// What an IRI takes in a collection, with its text.
const ENTRY_BYTES: usize = 150;

#[derive(Default)]
pub struct Lexicon {
    pub used: Vocabulary,
    /// The terms that the schema does not list. `None` if some may be missing here or in `used`.
    unlisted: Option<BTreeSet<NamedNode>>,
    /// For a class, its subclasses that have instances which it does not have itself.
    left_out: HashMap<NamedNode, Vec<LeftOut>>,
    /// It knows only the graphs that the operator has made the default graph.
    is_of_default_graph: bool,
}

/// Keeps what a schema that has just been read tells of a remote store. It never fails.
pub async fn learn_terms(reader: &Reader, schema: &Schema) {
    let is_remote = reader.dataset.stores().iter().any(|store| !store.dialect().is_in_process);
    if is_remote && is_exact(schema) && !reader.settings().cache_ttl_s.0.is_zero() {
        let patience = PATIENCE.min(reader.context.deadline.time_left() / 4);
        let _ = index::refreshed_within::<Lexicon>(&reader.quietly(), patience).await;
    }
}

impl Lexicon {
    /// A lexicon of what the schema lists. Its `unlisted` terms are yet to be set.
    async fn of(schema: &Schema, reader: &Reader) -> Self {
        let mut used = Vocabulary::of_schema(schema);
        used.predicates.extend(reader.dialect().type_predicates());
        let stores = reader.dataset.stores();
        Self {
            used,
            unlisted: None,
            left_out: left_out::by_class(reader, schema).await.unwrap_or_default(),
            is_of_default_graph: stores.iter().any(|own| !own.dialect().default_graphs.is_empty()),
        }
    }

    /// Whether it has every term of the graphs that a query looks in.
    pub fn covers(&self, graphs: &GraphUse) -> bool {
        let looks_further =
            graphs.has_own_dataset || graphs.reads_any_named || !graphs.named.is_empty();
        self.unlisted.is_some() && !(self.is_of_default_graph && looks_further)
    }

    pub fn contains(&self, iri: &NamedNode) -> bool {
        self.used.contains(iri) || self.unlisted.as_ref().is_some_and(|terms| terms.contains(iri))
    }

    /// The terms that could stand in the place.
    pub fn candidates(&self, place: &Place) -> impl Iterator<Item = &NamedNode> {
        match place {
            Place::Predicate => self.used.predicates.iter(),
            Place::Class => self.used.classes.iter(),
            Place::Node(_) => Default::default(),
        }
    }

    pub fn left_out_of(&self, class: &NamedNode) -> &[LeftOut] {
        self.left_out.get(class).map_or(&[], Vec::as_slice)
    }
}

impl Index for Lexicon {
    const NAME: &'static str = "lexicon";

    async fn build(reader: &Reader) -> Result<Self> {
        let schema = schema(&reader.allow_cache()).await?;
        if !is_exact(&schema) {
            return Ok(Self::default());
        }
        let mut lexicon = Self::of(&schema, reader).await;
        lexicon.unlisted = unlisted::read(reader, &lexicon.used).await?;
        Ok(lexicon)
    }

    /// A term that has gone stays until the next build. That only keeps it from being named.
    async fn after(old: Derived<Self>, patch: Arc<Patch>, reader: &Reader) -> Result<Update<Self>> {
        let schema = schema(&reader.allow_cache()).await?;
        if !is_exact(&schema) || old.unlisted.is_none() {
            return Ok(Update::Rebuild);
        }
        let mut new = Self::of(&schema, reader).await;
        cpu::run(move || {
            let mut terms = unlisted::of_statements(&patch.added);
            terms.extend(old.unlisted.iter().flatten().cloned());
            terms.extend(&old.used.predicates - &new.used.predicates);
            new.unlisted = Some(terms);
            Ok(Update::New(new))
        })
        .await
    }

    fn bytes(&self) -> usize {
        let unlisted = self.unlisted.as_ref().map_or(0, BTreeSet::len);
        let left_out: usize = self.left_out.values().map(Vec::len).sum();
        self.used.bytes() + (unlisted + 2 * left_out) * ENTRY_BYTES
    }
}

fn is_exact(schema: &Schema) -> bool {
    !schema.is_approximate && !schema.is_cut
}
