//! The terms that a store has and its schema does not list.

use std::collections::BTreeSet;

use oxrdf::vocab::rdf;
use oxrdf::{NamedNode, Quad, Term};

use crate::dataset::Reader;
use crate::discovery::vocabulary::Vocabulary;
use crate::error::Result;
use crate::rdf::Prefixes;
use crate::sparql::{Sparql, sparql};

/// The terms that are read. That is below the cap that stores commonly put on an answer.
const MAX_TERMS: usize = 9_000;
/// No store cuts an answer that is shorter.
const LOWEST_CAP: usize = 100;

/// The classes whose instances are terms.
const KINDS_OF_TERM: &str = "rdf:Property owl:ObjectProperty owl:DatatypeProperty \
                             owl:AnnotationProperty rdfs:Class owl:Class";
/// The predicates that speak of terms.
const LINKS_OF_TERMS: &str = "rdfs:subClassOf rdfs:subPropertyOf rdfs:domain rdfs:range sh:path \
                              sh:class sh:targetClass";

/// The terms that are only declared, or only used in a schema graph or by things whose classes
/// have no names. `None` if there are more than were read.
pub async fn read(reader: &Reader, listed: &Vocabulary) -> Result<Option<BTreeSet<NamedNode>>> {
    let dialect = reader.dialect();
    let mut patterns = Vec::new();
    for kind in iris(KINDS_OF_TERM).filter(|kind| may_be_used(reader, listed, kind)) {
        patterns.push(dialect.in_any_graph(&sparql!("?term a $kind", kind), "g"));
    }
    for link in iris(LINKS_OF_TERMS).filter(|link| may_be_used(reader, listed, link)) {
        let ends = sparql!("{ ?term $link ?other } UNION { ?other $link ?term }", link);
        patterns.push(dialect.in_any_graph(&ends, "g"));
    }
    if !dialect.lacks_named_graphs {
        for graph in &reader.schema_graphs().graphs {
            patterns.push(sparql!("GRAPH $graph { { ?s ?term ?o } UNION { ?s a ?term } }", graph));
        }
    }
    let typed = dialect.typed(&sparql!("?s"), &sparql!("?class"));
    let nameless = dialect.in_any_graph(&sparql!("$typed FILTER(!isIRI(?class))", typed), "h");
    if reader.has_rows(&sparql!("SELECT (1 AS ?one) $nameless", nameless)).await? {
        let usage = dialect.in_any_graph(&sparql!("?s ?term ?o"), "g");
        patterns.push(sparql!("$nameless $usage", nameless, usage));
    }
    if patterns.is_empty() {
        return Ok(Some(BTreeSet::new()));
    }

    let query = sparql!(
        "SELECT DISTINCT ?term { { $patterns } FILTER(isIRI(?term)) }",
        patterns = Sparql::union(patterns)
    );
    let rows = reader.rows::<NamedNode>(&query, MAX_TERMS).await?;
    let may_be_cut = reader.dataset.stores().iter().any(|store| store.dialect().may_cut_silently)
        && rows.items.len() >= LOWEST_CAP;
    if rows.has_more || (may_be_cut && reader.count(&query).await? != rows.items.len() as u64) {
        return Ok(None);
    }
    Ok(Some(rows.items.into_iter().collect()))
}

/// The terms that these statements use or declare.
pub fn of_statements(quads: &[Quad]) -> BTreeSet<NamedNode> {
    let kinds: Vec<_> = iris(KINDS_OF_TERM).map(Term::from).collect();
    let links: Vec<_> = iris(LINKS_OF_TERMS).collect();
    let mut terms = BTreeSet::new();
    for Quad { subject, predicate, object, .. } in quads {
        terms.insert(predicate.clone());
        let is_link = links.contains(predicate);
        if is_link || kinds.contains(object) {
            terms.extend(NamedNode::try_from(Term::from(subject.clone())));
        }
        if is_link || *predicate == rdf::TYPE {
            terms.extend(NamedNode::try_from(object.clone()));
        }
    }
    terms
}

/// Whether the store may use a term. One that the schema does not list may be in a schema graph, or
/// be a class by `rdf:type` where the dataset has another type predicate.
fn may_be_used(reader: &Reader, listed: &Vocabulary, term: &NamedNode) -> bool {
    listed.contains(term)
        || !reader.settings().schema_graphs.is_empty()
        || !reader.dialect().type_predicates().contains(&rdf::TYPE.into_owned())
}

fn iris(names: &str) -> impl Iterator<Item = NamedNode> {
    let prefixes = Prefixes::default();
    names.split_whitespace().filter_map(move |name| prefixes.expand(name))
}
