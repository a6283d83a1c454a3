//! What search takes from the data: texts and classes, under the IRIs that have them.

use std::collections::HashSet;

use oxrdf::vocab::rdf;
use oxrdf::{Literal, LiteralRef, NamedNodeRef, Term, TermRef};

use super::roles::Sharing;
use crate::cpu;
use crate::dataset::copy::Gather;
use crate::error::Result;
use crate::graph::{Dictionary, Id};
use crate::rdf::Row;
use crate::text::clip;

/// How much of one text is kept.
const MAX_TEXT_BYTES: usize = 500;

/// Each term is held once. A fact whose object is an IRI gives a class, and any other a text.
#[derive(Default)]
pub struct Facts {
    pub terms: Dictionary,
    /// Subject, predicate and object. They may repeat.
    pub triples: Vec<[Id; 3]>,
    /// IRIs that are to be found even if they have no fact. They may repeat.
    pub nodes: Vec<Id>,
}

impl Facts {
    pub fn add_node(&mut self, iri: NamedNodeRef<'_>) {
        self.nodes.push(self.terms.intern(iri.into()));
    }

    pub fn add_class(&mut self, iri: NamedNodeRef<'_>, class: NamedNodeRef<'_>) {
        self.add_triple([iri.into(), rdf::TYPE.into(), class.into()]);
    }

    pub fn add_text(
        &mut self,
        iri: NamedNodeRef<'_>,
        predicate: NamedNodeRef<'_>,
        text: LiteralRef<'_>,
    ) {
        let [iri, predicate] = [iri, predicate].map(|own| self.terms.intern(own.into()));
        let text = self.intern_text(text);
        self.triples.push([iri, predicate, text]);
    }

    /// The id of a text, or of its start if it is long.
    pub fn intern_text(&mut self, text: LiteralRef<'_>) -> Id {
        if text.value().len() <= MAX_TEXT_BYTES {
            return self.terms.intern(text.into());
        }
        let start = clip(text.value(), MAX_TEXT_BYTES);
        let start = match text.language() {
            Some(tag) => Literal::new_language_tagged_literal_unchecked(start, tag),
            None => Literal::new_simple_literal(start),
        };
        self.terms.intern(start.as_ref().into())
    }

    /// Adds a fact as other facts hold it.
    pub fn add_triple(&mut self, triple: [TermRef<'_>; 3]) {
        self.triples.push(triple.map(|term| self.terms.intern(term)));
    }

    /// The facts of both. Blocks.
    pub fn merged(mut self, other: Self) -> Self {
        if other.terms.len() > 2 * self.terms.len() {
            return other.merged(self);
        }
        let mut ids = Vec::with_capacity(other.terms.len());
        for id in 0..other.terms.len() as Id {
            cpu::checkpoint();
            ids.push(self.terms.intern(other.terms.term(id)));
        }
        drop(other.terms);
        self.triples.reserve_exact(other.triples.len());
        self.triples.extend(other.triples.iter().map(|triple| triple.map(|id| ids[id as usize])));
        self.nodes.extend(other.nodes.iter().map(|id| ids[*id as usize]));
        self
    }

    /// The facts that have this predicate.
    fn having(&self, predicate: NamedNodeRef<'_>) -> impl Iterator<Item = &[Id; 3]> {
        let id = self.terms.id(predicate.into());
        self.triples.iter().filter(move |[_, own, _]| Some(*own) == id)
    }

    /// How far the entities share the values of this predicate. Blocks.
    pub fn sharing(&self, predicate: NamedNodeRef<'_>) -> Sharing {
        let triples: HashSet<_> = self.having(predicate).collect();
        let values: HashSet<_> = triples.iter().map(|[.., value]| value).collect();
        Sharing::new(values.len(), triples.len())
    }
}

impl Gather for Facts {
    /// A row has an IRI, and then a predicate and a text, or no predicate and a class, or nothing.
    fn add(&mut self, row: Row) -> Result<()> {
        let column = |place: usize| row.get(place).and_then(Option::as_ref);
        let Some(Term::NamedNode(iri)) = column(0) else { return Ok(()) };
        match (column(1), column(2)) {
            (Some(Term::NamedNode(predicate)), Some(Term::Literal(text))) => {
                self.add_text(iri.as_ref(), predicate.as_ref(), text.as_ref());
            }
            (None, Some(Term::NamedNode(class))) => self.add_class(iri.as_ref(), class.as_ref()),
            (None, None) => self.add_node(iri.as_ref()),
            _ => {}
        }
        Ok(())
    }

    fn bytes(&self) -> usize {
        self.terms.bytes() + size_of_val(&*self.triples) + size_of_val(&*self.nodes)
    }
}
