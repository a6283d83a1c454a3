//! Tests the operator's promise that a dataset shares no triple with any other.

use std::collections::HashSet;

use futures_util::future::join_all;
use itertools::Itertools;
use oxrdf::{NamedNode, Term};

use super::sameness::Variables;
use super::spellings::Spellings;
use crate::dataset::{Health, Reader};
use crate::error::Result;
use crate::rdf::is_nameable;
use crate::sparql::{Sparql, sparql};

/// The triples that are read of each dataset.
const SAMPLE: usize = 1_000;
/// The triples that are read of another dataset, for the sample's subjects and predicates.
const MAX_CANDIDATES: usize = 9_000;

type Statement = (NamedNode, NamedNode, Term);

/// A sentence for each pair of datasets that break a promise, and for each that failed to answer.
pub async fn find_overlaps(readers: &[Reader]) -> Vec<String> {
    // That a store is down is told elsewhere.
    let is_store = |reader: &&Reader| {
        reader.dataset.members().is_empty() && reader.dataset.health() != Health::Down
    };
    let stores: Vec<_> = readers.iter().filter(is_store).collect();
    let mut findings = Vec::new();
    let mut broken = HashSet::new();
    for sampled in &stores {
        let is_promised = |other: &&&Reader| {
            other.dataset.name != sampled.dataset.name
                && (sampled.settings().disjoint || other.settings().disjoint)
        };
        let others: Vec<_> = stores.iter().filter(is_promised).collect();
        if others.is_empty() {
            continue;
        }
        let name = &sampled.dataset.name;
        let sample = match statements(sampled, &Sparql::default(), SAMPLE).await {
            Ok(sample) => sample,
            Err(error) => {
                findings.push(format!("{name}: `disjoint` could not be tested: {error}"));
                continue;
            }
        };
        let shared = join_all(others.iter().map(|other| find_shared(&sample, other))).await;
        for (other, shared) in others.iter().zip(shared) {
            let other_name = &other.dataset.name;
            match shared {
                Ok(Some((s, p, o)))
                    if broken.insert([name.min(other_name), name.max(other_name)]) =>
                {
                    let promiser = if sampled.settings().disjoint { name } else { other_name };
                    findings.push(format!(
                        "{promiser}: `disjoint` is set, but both `{name}` and `{other_name}` \
                         hold {s} {p} {o}. Remove the key, or joins count such triples twice."
                    ));
                }
                Ok(_) => {}
                Err(error) => {
                    findings.push(format!("{other_name}: `disjoint` could not be tested: {error}"))
                }
            }
        }
    }
    findings.into_iter().unique().collect()
}

/// A triple of the sample that the other dataset has too. Its store is told only subjects and
/// predicates, since it may spell a value differently.
async fn find_shared(sample: &[Statement], other: &Reader) -> Result<Option<Statement>> {
    if sample.is_empty() {
        return Ok(None);
    }
    let pairs = sample.iter().map(|(s, p, _)| (s, p)).unique();
    let pairs: Vec<_> = pairs.map(|(s, p)| sparql!("($s $p)", s, p)).collect();
    let candidates =
        statements(other, &sparql!("VALUES (?s ?p) { $pairs }", pairs), MAX_CANDIDATES).await?;
    let spellings = Spellings::new(Some(Variables::default()));
    let by_value = |(s, p, o): &Statement| {
        (s.clone(), p.clone(), spellings.value(o).unwrap_or_else(|| o.clone()))
    };
    let held: HashSet<_> = candidates.iter().map(by_value).collect();
    Ok(sample.iter().find(|statement| held.contains(&by_value(statement))).cloned())
}

/// Some triples that have no blank node, of any graph.
async fn statements(reader: &Reader, restriction: &Sparql, limit: usize) -> Result<Vec<Statement>> {
    reader.dataset.prepare().await;
    let reader = reader.with_context(reader.context.with_timeout(reader.settings().timeout_s.0));
    let triples =
        reader.dialect().in_any_graph(&sparql!("$restriction ?s ?p ?o", restriction), "g");
    let query = sparql!("SELECT ?s ?p ?o { $triples }", triples);
    let rows = reader.context.deadline.limit(reader.rows::<Statement>(&query, limit)).await;
    let mut statements = rows.map_err(|elapsed| reader.dataset.timed_out(elapsed))??.items;
    statements.retain(|(s, p, o)| is_nameable(s) && is_nameable(p) && !o.is_blank_node());
    Ok(statements)
}
