//! Facts in order, so that an entity can be read from them. Everything here blocks.

use oxrdf::{NamedNodeRef, TermRef};
use rustc_hash::FxHashMap;

use super::entity::Entity;
use super::facts::Facts;
use super::roles::{DEPRECATED, Roles};
use crate::discovery::naming::{Role, Text};
use crate::graph::{Dictionary, Id};
use crate::rdf::parse_boolean;

/// How many texts of one entity are searched.
const MAX_TEXTS: usize = 5_000;

/// Its entities are numbered in the order of their IRIs.
pub struct Table {
    terms: Dictionary,
    /// Sorted, and each once.
    triples: Vec<[Id; 3]>,
    entities: Vec<Id>,
    /// The role that each predicate had when the table was made.
    roles: FxHashMap<Id, Role>,
}

impl Table {
    pub fn new(Facts { terms, mut triples, nodes }: Facts, roles: &Roles) -> Self {
        triples.sort_unstable();
        triples.dedup();
        let mut entities = nodes;
        entities.extend(triples.chunk_by(|a, b| a[0] == b[0]).map(|facts| facts[0][0]));
        entities.sort_unstable();
        entities.dedup();
        entities.shrink_to_fit();
        entities.sort_by_cached_key(|id| iri(&terms, *id).as_str());
        let mut roles_by_id = FxHashMap::default();
        for [_, predicate, _] in &triples {
            let role = || roles.role(&iri(&terms, *predicate).into_owned());
            roles_by_id.entry(*predicate).or_insert_with(role);
        }
        Self { terms, triples, entities, roles: roles_by_id }
    }

    pub fn len(&self) -> usize {
        self.entities.len()
    }

    pub fn bytes(&self) -> usize {
        self.terms.bytes() + size_of_val(&*self.triples) + size_of_val(&*self.entities)
    }

    pub fn iri(&self, number: usize) -> NamedNodeRef<'_> {
        iri(&self.terms, self.entities[number])
    }

    pub fn number_of(&self, wanted: NamedNodeRef<'_>) -> Option<usize> {
        self.entities
            .binary_search_by_key(&wanted.as_str(), |id| iri(&self.terms, *id).as_str())
            .ok()
    }

    /// The facts of one entity, as [`Facts::add_triple`] takes them.
    pub fn facts(&self, number: usize) -> impl Iterator<Item = [TermRef<'_>; 3]> {
        self.triples_of(number).map(|triple| triple.map(|id| self.terms.term(id)))
    }

    pub fn entity(&self, number: usize) -> Entity<'_> {
        let mut entity = Entity::new(self.iri(number));
        for [_, id, object] in self.triples_of(number) {
            let predicate = iri(&self.terms, *id);
            match self.terms.term(*object) {
                TermRef::NamedNode(class) => entity.classes.push(class),
                TermRef::Literal(flag) if predicate == DEPRECATED => {
                    entity.is_deprecated |= parse_boolean(flag.value()) == Some(true);
                }
                TermRef::Literal(literal) => {
                    entity.texts.push(Text { role: self.roles[id], predicate, literal });
                }
                TermRef::BlankNode(_) | TermRef::Triple(_) => {}
            }
        }
        // The order of ids is that of arrival, on which no result may depend.
        entity.classes.sort_unstable();
        entity.texts.sort_unstable_by_key(|text| (text.role, text.predicate, text.literal.value()));
        entity.texts.truncate(MAX_TEXTS);
        entity
    }

    pub fn entities(&self) -> impl ExactSizeIterator<Item = Entity<'_>> {
        (0..self.len()).map(|number| self.entity(number))
    }

    fn triples_of(&self, number: usize) -> impl Iterator<Item = &[Id; 3]> {
        let subject = self.entities[number];
        let start = self.triples.partition_point(|triple| triple[0] < subject);
        self.triples[start..].iter().take_while(move |triple| triple[0] == subject)
    }
}

fn iri(terms: &Dictionary, id: Id) -> NamedNodeRef<'_> {
    match terms.term(id) {
        TermRef::NamedNode(iri) => iri,
        _ => unreachable!("the subjects and predicates of facts are IRIs"),
    }
}
