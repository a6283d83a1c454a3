//! Reads a dataset's texts, types and nodes in bulk.

use std::collections::HashSet;

use indexmap::IndexSet;
use oxrdf::{NamedNode, Term};
use rustc_hash::FxBuildHasher;

use super::roles::Sharing;
use crate::cpu::{self, Reserved};
use crate::dataset::Reader;
use crate::dataset::copy::{Gather, Selection, gather};
use crate::error::Result;
use crate::rdf::{Row, lexical};
use crate::sparql::{Sparql, sparql};

/// Rows of an IRI, perhaps with a predicate and a value. A value without a predicate is a type.
#[derive(Default)]
pub struct Facts {
    pub facts: Vec<Fact>,
    pub predicates: IndexSet<Option<NamedNode>, FxBuildHasher>,
    bytes: usize,
}

#[derive(PartialEq, Eq, Hash)]
pub struct Fact {
    pub iri: Box<str>,
    /// Its place in [`Facts::predicates`].
    pub predicate: usize,
    pub value: Option<Term>,
}

/// The values of some predicates. `None` if there are too many.
pub async fn texts(reader: &Reader, predicates: &[NamedNode]) -> Result<Option<Reserved<Facts>>> {
    if predicates.is_empty() {
        let reservation = cpu::Pool::shared().open();
        return Ok(Some(Reserved { value: Facts::default(), reservation }));
    }
    let pattern = |predicate| sparql!("?s $predicate ?o BIND($predicate AS ?p)", predicate);
    let patterns = Sparql::union(predicates.iter().map(pattern));
    facts(reader, &patterns, reader.limits().max_copy_triples).await
}

/// `None` if there are too many.
pub async fn types(reader: &Reader) -> Result<Option<Reserved<Facts>>> {
    let typed = reader.dialect().typed(&sparql!("?s"), &sparql!("?o"));
    facts(reader, &typed, reader.limits().max_copy_triples.saturating_mul(2)).await
}

/// Every IRI of a subject or an object, for what has no label or type. Finding those reads every
/// triple, so it gives `None` unless the store would fit a copy.
pub async fn nodes(reader: &Reader) -> Result<Option<Reserved<Facts>>> {
    let max_triples = reader.limits().max_copy_triples;
    let triples = reader.dialect().in_any_graph(&sparql!("?s ?p ?o"), "g");
    let first =
        sparql!("SELECT ?s $triples LIMIT $limit", triples, limit = max_triples.saturating_add(1));
    if reader.count(&first).await? > max_triples as u64 {
        return Ok(None);
    }
    let pattern = sparql!("{ ?s ?p ?o } UNION { ?o ?p ?s } FILTER(isIRI(?s))");
    let pattern = &reader.dialect().in_any_graph(&pattern, "g");
    gather(reader, &Selection { columns: sparql!("?s"), distinct: true, pattern }, max_triples)
        .await
}

async fn facts(
    reader: &Reader,
    pattern: &Sparql,
    max_triples: usize,
) -> Result<Option<Reserved<Facts>>> {
    let pattern = &reader.dialect().in_any_graph(pattern, "g");
    gather(
        reader,
        &Selection { columns: sparql!("?s ?p ?o"), distinct: false, pattern },
        max_triples,
    )
    .await
}

impl Gather for Facts {
    fn add(&mut self, row: Row) -> Result<()> {
        let mut row = row.into_iter();
        let Some(Some(Term::NamedNode(iri))) = row.next() else { return Ok(()) };
        let predicate = row.next().flatten().and_then(|term| term.try_into().ok());
        let (predicate, _) = self.predicates.insert_full(predicate);
        let value = row.next().flatten();
        self.bytes += size_of::<Fact>()
            + iri.as_str().len()
            + value.as_ref().map_or(0, |value| lexical(value).len());
        self.facts.push(Fact { iri: iri.into_string().into(), predicate, value });
        Ok(())
    }

    fn bytes(&self) -> usize {
        self.bytes
    }
}

impl Facts {
    /// Blocks.
    pub fn sharing(&self, predicate: &NamedNode) -> Sharing {
        let number = self.predicates.get_index_of(&Some(predicate.clone()));
        let facts: HashSet<_> =
            self.facts.iter().filter(|fact| Some(fact.predicate) == number).collect();
        let values: HashSet<_> = facts.iter().map(|fact| &fact.value).collect();
        Sharing::new(values.len(), facts.len())
    }
}
