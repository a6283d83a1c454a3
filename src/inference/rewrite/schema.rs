//! What rewriting needs to know of a dataset, as a derived index.

use std::sync::Arc;

use futures_util::future::join;
use oxrdf::{Quad, TermRef};

use super::layout::Layout;
use crate::dataset::{Derived, Reader, Recipe, Update};
use crate::error::Result;
use crate::graph::{Id, Patch, Quads};
use crate::inference::closure::{Closure, Fact};
use crate::inference::data_rules::{DataRules, SAME_AS};
use crate::inference::premises::Part;
use crate::inference::relation::Relations;
use crate::inference::saturation::{Ontologies, Regime, Saturated, Saturation};
use crate::sparql::sparql;
use crate::store::Typing;

/// The axioms that are read from a store, whatever `limits.max_copy_triples` is.
const MAX_AXIOMS: usize = 100_000;
/// What may follow from those and from the `ontology` files.
const MAX_CONSEQUENCES: usize = 2_000_000;

#[derive(Clone, Hash)]
pub struct SchemaRecipe {
    pub regime: Regime,
    pub ontologies: Ontologies,
}

pub struct Schema {
    /// The store's axioms, the `ontology` files, and all that follows from them.
    pub closure: Closure,
    /// The store's axioms. They have the same ids as in the closure.
    stored: Quads,
    /// The relations that `stored` holds whole.
    pub relations: Relations,
    pub rules: DataRules,
    pub layout: Layout,
    /// Something is, or may turn out to be, `owl:sameAs` something else.
    pub has_equality: bool,
    /// The axioms are too many to read. The store then follows its hierarchy of classes itself, by
    /// these predicates.
    pub unread_hierarchy: Option<Typing>,
}

impl Recipe for SchemaRecipe {
    type Index = Schema;

    const NAME: &'static str = "axioms";

    async fn build(&self, reader: &Reader) -> Result<Schema> {
        let saturation = Saturation {
            regime: self.regime,
            ontologies: self.ontologies.clone(),
            goal: Part { relations: Relations::default(), has_graphs: false },
            max_triples: MAX_AXIOMS,
            max_inferred: MAX_CONSEQUENCES,
        };
        let (layout, saturated) = join(Layout::of(reader), saturation.run(reader)).await;
        let mut schema = Schema::empty(layout?);
        match saturated {
            Ok(Saturated { premises, relations, closure, rules, .. }) => {
                schema = Schema { closure, stored: premises.quads, relations, rules, ..schema };
            }
            Err(error) if error.is_past_limit() => {
                schema.unread_hierarchy = Some(reader.dialect().typing.clone());
            }
            Err(error) => return Err(error),
        }
        if self.regime == Regime::Owl {
            let same = reader.dialect().in_any_graph(&sparql!("?s owl:sameAs ?o"), "g");
            schema.has_equality = schema.implies_equality()
                || reader.has_rows(&sparql!("SELECT ?s $same", same)).await?;
        }
        Ok(schema)
    }

    async fn after(
        &self,
        old: Derived<Schema>,
        patch: Arc<Patch>,
        reader: &Reader,
    ) -> Result<Update<Schema>> {
        let axioms = self.regime.axioms();
        let may_matter = |quad: &Quad| {
            old.relations.may_have(quad) || axioms.may_have(quad) || quad.predicate == SAME_AS
        };
        if patch.changed().any(may_matter) || !old.layout.holds_after(&patch, reader).await? {
            return Ok(Update::Rebuild);
        }
        Ok(Update::Same)
    }

    fn bytes(schema: &Schema) -> usize {
        schema.closure.bytes() + schema.rules.bytes()
    }
}

impl Schema {
    fn empty(layout: Layout) -> Self {
        Self {
            closure: Closure::new(Quads::default(), 0),
            stored: Quads::default(),
            relations: Relations::default(),
            rules: DataRules::default(),
            layout,
            has_equality: false,
            unread_hierarchy: None,
        }
    }

    fn implies_equality(&self) -> bool {
        let Some(same_as) = self.closure.quads.id(SAME_AS.into()) else { return false };
        !self.rules.deriving([Some(same_as), None]).is_empty()
            || self.closure.matching([None, Some(same_as), None]).next().is_some()
    }

    /// Whether the store has a triple that matches, among its axioms.
    pub fn stores(&self, [subject, predicate, object]: [Option<Id>; 3]) -> bool {
        self.stored.matching([subject, predicate, object, None]).next().is_some()
    }

    /// Whether the term is a blank node of an `ontology` file, which no triple of the store has.
    pub fn is_blank_node_of_file(&self, id: Id, term: TermRef<'_>) -> bool {
        term.is_blank_node() && id as usize >= self.stored.term_count()
    }

    /// The matching facts that the store lacks. With `all_derived`, they are instead all those that
    /// some rule gives, whether or not the store has them.
    pub fn facts(&self, pattern: [Option<Id>; 3], all_derived: bool) -> impl Iterator<Item = Fact> {
        self.closure.matching(pattern).filter(move |fact| {
            let is_rdf = self.closure.quads.term(fact[1]).is_named_node();
            let is_wanted = if all_derived {
                self.closure.was_derived(fact)
            } else {
                !self.stores(fact.map(Some))
            };
            is_rdf && is_wanted
        })
    }
}
