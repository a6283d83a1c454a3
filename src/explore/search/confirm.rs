//! Holds the hits of an expired index against the store as it is now.

use std::collections::HashMap;

use oxrdf::vocab::rdf;
use oxrdf::{NamedNode, Term};

use super::Found;
use super::entity::{Entity, Role, Wanted};
use crate::error::Result;
use crate::explore::describe::occurs;
use crate::rdf::is_nameable;
use crate::router::Call;

/// Entities in one query, and the texts and types that they may have in all.
const BATCH: usize = 20;
const MAX_ROWS: usize = 9_000;

/// The best `limit` of the `candidates` that still match, with the labels and types that they have
/// now.
pub async fn confirm(
    call: &Call,
    candidates: &[Found],
    roles: &HashMap<NamedNode, Role>,
    wanted: &Wanted,
    limit: usize,
) -> Result<Vec<Found>> {
    let dialect = call.dataset()?.dialect();
    let mut predicates: Vec<_> =
        roles.keys().map(ToString::to_string).chain([rdf::TYPE.to_string()]).collect();
    predicates.sort();
    let iris: Vec<_> = candidates
        .iter()
        .map(|found| NamedNode::new_unchecked(&found.iri))
        .filter(is_nameable)
        .collect();
    let weights = vec![1.0; wanted.words.len()];
    let mut confirmed = Vec::new();
    for batch in iris.chunks(BATCH) {
        if confirmed.len() >= limit {
            break;
        }
        let subjects: Vec<_> = batch.iter().map(ToString::to_string).collect();
        let pattern = format!(
            "VALUES ?s {{ {} }} ?s ?p ?o FILTER(?p IN ({}))",
            subjects.join(" "),
            predicates.join(", ")
        );
        let page = call
            .select(
                &format!("SELECT DISTINCT ?s ?p ?o {}", dialect.in_any_graph(&pattern, "g")),
                MAX_ROWS,
            )
            .await?;
        for iri in batch {
            let mut entity = Entity::new(iri.as_str());
            let mut types = Vec::new();
            let mut is_described = false;
            for row in &page.rows {
                let [Some(Term::NamedNode(subject)), Some(Term::NamedNode(predicate)), Some(value)] =
                    row.as_slice()
                else {
                    continue;
                };
                if subject != iri {
                    continue;
                }
                is_described = true;
                match (roles.get(predicate), value) {
                    (Some(role), Term::Literal(_)) => _ = entity.add(*role, value),
                    (None, Term::NamedNode(class)) => types.push(class.as_str().to_owned()),
                    _ => {}
                }
            }
            let score = entity.score(wanted, &weights);
            if score > 0.0 && (is_described || occurs(call, iri).await?) {
                confirmed.push(Found { types, ..Found::new(&entity, score) });
            }
        }
    }
    Ok(confirmed)
}
