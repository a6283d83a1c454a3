//! Reads a dataset's texts, types and nodes in bulk. Each read gives `None` if there are too many.

use oxrdf::NamedNode;

use super::facts::Facts;
use super::roles::{DEPRECATED, MAX_VALUE_CHARS, Roles};
use crate::cpu::{Pool, Reserved};
use crate::dataset::Reader;
use crate::dataset::copy::{Selection, gather};
use crate::discovery::naming::{LITERAL_FORM, leads_to_label_node};
use crate::error::{Code, Result};
use crate::sparql::{Sparql, sparql};

pub type Download = Option<Reserved<Facts>>;

/// A pattern that binds each `?s` to each of its texts `?o` under one of the predicates `?p`.
/// `start` is repeated before each.
pub fn having_texts(start: &Sparql, predicates: &[NamedNode]) -> Sparql {
    let pattern = |predicate: &NamedNode| {
        let mut triples = sparql!("?s $predicate ?o", predicate);
        if leads_to_label_node(predicate.as_ref()) {
            triples =
                sparql!("?s $predicate ?node . ?node $form ?o", predicate, form = LITERAL_FORM);
        }
        sparql!("$start $triples BIND($predicate AS ?p)", start, triples, predicate)
    };
    Sparql::union(predicates.iter().map(pattern))
}

/// The texts under some predicates.
pub async fn texts(reader: &Reader, predicates: &[NamedNode]) -> Result<Download> {
    if predicates.is_empty() {
        return Ok(Some(Reserved { value: Facts::default(), reservation: Pool::shared().open() }));
    }
    let pattern = having_texts(&Sparql::default(), predicates);
    facts(reader, &pattern, reader.limits().max_copy_triples).await
}

/// The short strings under all other predicates. The store reads every triple to find them, so a
/// remote one gets the time of one call, and its failure leaves the rest of the index whole.
pub async fn values(reader: &Reader, roles: &Roles) -> Result<Download> {
    let mut others = roles.predicates(|_| true);
    others.push(LITERAL_FORM.into());
    let pattern = sparql!(
        r#"?s ?p ?o FILTER(?p NOT IN ($others) && isLiteral(?o) && isIRI(?s))
           FILTER(?p = $deprecated
             || ((LANG(?o) != "" || DATATYPE(?o) = xsd:string) && STRLEN(STR(?o)) <= $length))"#,
        others = Sparql::join(others, ", "),
        deprecated = DEPRECATED,
        length = MAX_VALUE_CHARS,
    );
    let download = facts(reader, &pattern, reader.limits().max_copy_triples / 2);
    let outcome = if reader.dialect().is_in_process {
        download.await
    } else {
        tokio::time::timeout(reader.settings().timeout_s.0, download).await.unwrap_or(Ok(None))
    };
    match outcome {
        Err(error) if matches!(error.code, Code::TooLarge | Code::Timeout | Code::StoreError) => {
            tracing::debug!("values are not indexed: {error}");
            Ok(None)
        }
        outcome => outcome,
    }
}

pub async fn types(reader: &Reader) -> Result<Download> {
    let typed = reader.dialect().typed(&sparql!("?s"), &sparql!("?o"));
    facts(reader, &typed, reader.limits().max_copy_triples.saturating_mul(2)).await
}

/// Every IRI of a subject or an object, for what has no label or type. Finding those reads every
/// triple, so it gives `None` unless the store would fit a copy.
pub async fn nodes(reader: &Reader) -> Result<Download> {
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

async fn facts(reader: &Reader, pattern: &Sparql, max_triples: usize) -> Result<Download> {
    let pattern = &reader.dialect().in_any_graph(pattern, "g");
    let selection = Selection { columns: sparql!("?s ?p ?o"), distinct: false, pattern };
    gather(reader, &selection, max_triples).await
}
