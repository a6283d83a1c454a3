//! The predicates and classes that a dataset uses.

use std::collections::BTreeSet;
use std::sync::Arc;

use oxrdf::{NamedNode, Quad, TermRef};

use super::schema::{Schema, void};
use crate::dataset::{Derived, Index, Reader, Update};
use crate::error::Result;
use crate::graph::Patch;
use crate::rdf::is_nameable;
use crate::sparql::{Sparql, sparql};
use crate::store::Dialect;

/// The terms of each kind that are read. That is below the cap that stores commonly put on answers.
const MAX_TERMS: usize = 9_000;
/// The terms that one query asks about.
const BATCH: usize = 250;

/// The terms that a dataset uses. It may lack some of a large store's, so it can suggest a term,
/// but never rule one out.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Vocabulary {
    pub predicates: BTreeSet<NamedNode>,
    pub classes: BTreeSet<NamedNode>,
}

impl Vocabulary {
    pub fn contains(&self, iri: &NamedNode) -> bool {
        self.predicates.contains(iri) || self.classes.contains(iri)
    }

    /// The terms that the dataset's VoID files name.
    async fn described(reader: &Reader) -> Result<Self> {
        let described = void(reader).await?;
        let mut terms = Self::of_schema(&described.schema);
        terms.predicates.extend(described.properties.keys().cloned());
        Ok(terms)
    }

    pub fn of_schema(schema: &Schema) -> Self {
        let mut terms = Self::default();
        terms.predicates.extend(schema.untyped.keys().cloned());
        for class in &schema.classes {
            terms.classes.insert(class.iri.clone());
            terms.predicates.extend(class.properties.keys().cloned());
        }
        terms
    }

    fn used_by(quads: &[Quad], dialect: &Dialect) -> Self {
        let type_predicates = dialect.type_predicates();
        let subclass_predicates = dialect.subclass_predicates();
        let mut terms = Self::default();
        for quad in quads.iter().map(Quad::as_ref) {
            insert(&mut terms.predicates, quad.predicate.into());
            if subclass_predicates.iter().any(|iri| *iri == quad.predicate) {
                insert(&mut terms.classes, quad.subject.into());
                insert(&mut terms.classes, quad.object);
            } else if type_predicates.iter().any(|iri| *iri == quad.predicate) {
                insert(&mut terms.classes, quad.object);
            }
        }
        terms
    }
}

impl Index for Vocabulary {
    const NAME: &'static str = "vocabulary";

    async fn build(reader: &Reader) -> Result<Self> {
        let mut predicates = terms(reader, &as_predicate()).await?;
        let mut classes = terms(reader, &as_class(reader.dialect())).await?;
        let described = Self::described(reader).await?;
        predicates.extend(described.predicates);
        classes.extend(described.classes);
        Ok(Self { predicates, classes })
    }

    /// The store is asked about the terms that are new, and those that a deletion may have ended.
    async fn after(old: Derived<Self>, patch: Arc<Patch>, reader: &Reader) -> Result<Update<Self>> {
        if old.predicates.len().max(old.classes.len()) >= MAX_TERMS {
            return Ok(Update::Rebuild);
        }
        let dialect = reader.dialect();
        let added = Self::used_by(&patch.added, dialect);
        let removed = Self::used_by(&patch.removed, dialect);
        let doubtful = Self {
            predicates: &(&added.predicates - &old.predicates) | &removed.predicates,
            classes: &(&added.classes - &old.classes) | &removed.classes,
        };
        if doubtful.predicates.is_empty() && doubtful.classes.is_empty() {
            return Ok(Update::Same);
        }
        let mut new = Self::described(reader).await?;
        new.predicates.extend(&old.predicates - &doubtful.predicates);
        new.predicates.extend(those_in_use(reader, &doubtful.predicates, &as_predicate()).await?);
        new.classes.extend(&old.classes - &doubtful.classes);
        new.classes.extend(those_in_use(reader, &doubtful.classes, &as_class(dialect)).await?);
        Ok(Update::New(new))
    }

    fn bytes(&self) -> usize {
        self.predicates
            .iter()
            .chain(&self.classes)
            .map(|iri| size_of_val(iri) + iri.as_str().len())
            .sum()
    }
}

/// A pattern in which `?term` is a predicate.
fn as_predicate() -> Sparql {
    sparql!("?s ?term ?o")
}

/// A pattern in which `?term` is a class.
fn as_class(dialect: &Dialect) -> Sparql {
    let mut patterns = vec![dialect.typed(&sparql!("?s"), &sparql!("?term"))];
    for predicate in dialect.subclass_predicates() {
        patterns.push(sparql!("?s $predicate ?term", predicate));
        patterns.push(sparql!("?term $predicate ?s", predicate));
    }
    Sparql::union(patterns)
}

fn insert(terms: &mut BTreeSet<NamedNode>, term: TermRef<'_>) {
    let TermRef::NamedNode(iri) = term else { return };
    let iri = iri.into_owned();
    if is_nameable(&iri) {
        terms.insert(iri);
    }
}

/// Those of the IRIs with which, as `?term`, the pattern has a match in some graph.
pub(super) async fn those_in_use(
    reader: &Reader,
    iris: &BTreeSet<NamedNode>,
    pattern: &Sparql,
) -> Result<BTreeSet<NamedNode>> {
    let pattern = reader.dialect().in_any_graph(pattern, "g");
    let mut in_use = BTreeSet::new();
    for batch in Vec::from_iter(iris).chunks(BATCH) {
        let query = sparql!(
            "SELECT ?term { VALUES ?term { $batch } FILTER EXISTS $pattern }",
            batch,
            pattern
        );
        in_use.extend(reader.rows::<NamedNode>(&query, BATCH).await?.items);
    }
    Ok(in_use)
}

/// The values of `?term`: all of them if the store may be scanned, and finds them in a part of a
/// call's time, or else those of a sample.
async fn terms(reader: &Reader, pattern: &Sparql) -> Result<BTreeSet<NamedNode>> {
    let pattern = reader.dialect().in_any_graph(pattern, "g");
    let patience = reader.context.deadline.time_left().min(reader.settings().timeout_s.0) / 3;
    let all = sparql!("SELECT DISTINCT ?term $pattern", pattern);
    let rows = match tokio::time::timeout(patience, reader.rows(&all, MAX_TERMS)).await {
        Ok(Ok(rows)) => rows,
        _ => reader.rows(&sparql!("SELECT ?term $pattern", pattern), MAX_TERMS).await?,
    };
    Ok(rows.items.into_iter().filter(is_nameable).collect())
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::dataset::index;
    use crate::dataset::testing::Fixture;

    #[tokio::test]
    async fn a_term_comes_with_its_first_triple_and_goes_with_its_last() {
        let fixture = Fixture::new(":a a :A ; :p 1 . :b a :B ; :q 1, 2 .").await;
        let reader = fixture.reader();
        let before = index::current::<Vocabulary>(&reader).await.unwrap();
        fixture.update("INSERT DATA { :b a :C ; :r 2 . GRAPH :g { :D rdfs:subClassOf :E } }").await;
        fixture.update("DELETE DATA { :a a :A ; :p 1 . :b :q 1 }").await;
        let updated = index::current::<Vocabulary>(&reader).await.unwrap();
        assert_ne!(updated.value, before.value);
        assert_eq!(updated.value, Vocabulary::build(&reader).await.unwrap());
    }
}
