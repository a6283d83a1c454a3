//! What a dataset says about one resource. Stores disagree on DESCRIBE, so it is never used.

use std::collections::{HashMap, HashSet};
use std::fmt::Write;

use indexmap::IndexSet;
use oxrdf::vocab::rdf;
use oxrdf::{BlankNode, NamedNode, NamedNodeRef, TermRef, Triple};

use crate::error::Result;
use crate::rdf::{reach, relabel, row_as_triple};
use crate::router::Call;

/// How far blank nodes are followed, in attempts. A label from one reply means nothing in the next
/// query, so each attempt starts again from the resource. An RDF list counts as one step, however
/// long it is.
const DEPTHS: [usize; 3] = [0, 3, 10];

/// Lists are followed if they begin within so many steps. Each such step costs the store two paths.
const LIST_DEPTH: usize = 3;

pub struct Description {
    /// Outgoing triples, then those of the resource's blank nodes, then incoming ones.
    pub triples: Vec<Triple>,
    pub is_whole: bool,
}

pub async fn describe(call: &Call, resource: &NamedNode) -> Result<Description> {
    let (mut outgoing, incoming) =
        tokio::try_join!(outgoing(call, resource), incoming(call, resource))?;
    let own: IndexSet<_> = outgoing.triples.into_iter().chain(incoming.triples).collect();
    let most = call.limits().max_rows;
    outgoing.is_whole &= incoming.is_whole && own.len() <= most;
    outgoing.triples = own.into_iter().take(most).collect();
    Ok(outgoing)
}

/// Whether any triple has the resource as its subject or object.
pub async fn exists(call: &Call, resource: &NamedNode) -> Result<bool> {
    let pattern = format!("{{ {resource} ?p ?o }} UNION {{ ?s ?p {resource} }}");
    Ok(!call
        .select(&format!("SELECT ?p {}", call.dataset()?.dialect().in_any_graph(&pattern, "g")), 1)
        .await?
        .rows
        .is_empty())
}

/// Whether any triple has the IRI, in any place.
pub(super) async fn occurs(call: &Call, iri: &NamedNode) -> Result<bool> {
    let pattern = format!("{{ ?s {iri} ?o }} UNION {{ {iri} ?p ?o }} UNION {{ ?s ?p {iri} }}");
    let query = format!(
        "SELECT (1 AS ?one) {} LIMIT 1",
        call.dataset()?.dialect().in_any_graph(&pattern, "g")
    );
    Ok(!call.select(&query, 1).await?.rows.is_empty())
}

/// The resource's own triples and those of its blank nodes, from one reply.
pub async fn outgoing(call: &Call, resource: &NamedNode) -> Result<Description> {
    let mut description = Description { triples: Vec::new(), is_whole: false };
    for depth in DEPTHS {
        let pattern = call.dataset()?.dialect().in_any_graph(&closure(resource, depth), "g");
        let page = call
            .select(&format!("SELECT DISTINCT ?s ?p ?o {pattern}"), call.limits().max_rows)
            .await?;
        let mut triples = Vec::new();
        for row in &page.rows {
            let mut row = row.clone();
            row[0].get_or_insert_with(|| resource.clone().into());

            triples.push(row_as_triple(&row)?.into_owned());
        }
        if page.has_more && depth > 0 {
            // The resource's own triples are worth more than an arbitrary part of its blank nodes'.
            break;
        }
        triples.sort_by_cached_key(|triple| (triple.subject.is_blank_node(), triple.to_string()));
        let is_closed = !has_frontier(&triples, resource, depth);
        description = Description { triples, is_whole: is_closed && !page.has_more };
        if is_closed || page.has_more {
            break;
        }
    }
    Ok(description)
}

/// The resource's triples, for which `?s` stays unbound, and those of blank nodes up to `depth`
/// steps from it.
fn closure(resource: &NamedNode, depth: usize) -> String {
    let mut pattern = format!("{{ {resource} ?p ?o }}");
    let (mut path, mut last) = (String::new(), resource.to_string());
    for step in 1..=depth {
        let _ =
            write!(pattern, " UNION {{ {path} {last} ?p{step} ?s FILTER(isBlank(?s)) ?s ?p ?o }}");
        let _ = write!(path, "{last} ?p{step} ?b{step} FILTER(isBlank(?b{step})) ");
        last = format!("?b{step}");
        if step <= LIST_DEPTH {
            let cells = format!("{path} {last} {}+", rdf::REST);
            let _ = write!(pattern, " UNION {{ {cells} ?s FILTER(isBlank(?s)) ?s ?p ?o }}");
            let _ = write!(
                pattern,
                " UNION {{ {cells} ?cell . ?cell {} ?s FILTER(isBlank(?s)) ?s ?p ?o }}",
                rdf::FIRST
            );
        }
    }
    pattern
}

/// Whether a blank node has no triples that are known, and lies too deep to have been looked at.
fn has_frontier<'a>(triples: &'a [Triple], resource: &'a NamedNode, depth: usize) -> bool {
    let mut links = HashMap::<TermRef<'a>, Vec<&Triple>>::new();
    triples
        .iter()
        .for_each(|triple| links.entry(triple.subject.as_ref().into()).or_default().push(triple));
    let follow = |node: &TermRef<'a>, by: Option<NamedNodeRef<'_>>| -> Vec<TermRef<'a>> {
        let own = links.get(node).into_iter().flatten();
        own.filter(|triple| by.is_none_or(|by| triple.predicate == by))
            .map(|triple| triple.object.as_ref())
            .collect()
    };
    // The same nodes as in `closure`.
    let (mut level, mut looked_at) = (HashSet::from([TermRef::from(resource)]), HashSet::new());
    for step in 1..=depth {
        level = level
            .iter()
            .flat_map(|node| follow(node, None))
            .filter(TermRef::is_blank_node)
            .collect();
        looked_at.extend(level.iter().copied());
        if step <= LIST_DEPTH {
            let rest = |cell: &TermRef<'a>| follow(cell, Some(rdf::REST));
            let cells = reach(level.iter().flat_map(rest), rest);
            looked_at.extend(
                cells
                    .iter()
                    .flat_map(|cell| follow(cell, Some(rdf::FIRST)))
                    .chain(cells.iter().copied()),
            );
        }
    }
    let mut objects = triples.iter().map(|triple| triple.object.as_ref());
    objects.any(|object| {
        object.is_blank_node() && !links.contains_key(&object) && !looked_at.contains(&object)
    })
}

async fn incoming(call: &Call, resource: &NamedNode) -> Result<Description> {
    let dialect = call.dataset()?.dialect();
    let pattern = dialect.in_any_graph(&format!("?s ?p {resource}"), "g");
    let page =
        call.select(&format!("SELECT DISTINCT ?s ?p {pattern}"), call.limits().max_rows).await?;
    let mut triples = Vec::new();
    for row in &page.rows {
        let row: Vec<_> =
            row.iter().take(2).cloned().chain([Some(resource.clone().into())]).collect();

        let mut triple = row_as_triple(&row)?.into_owned();
        if !dialect.stable_labels {
            relabel(&mut triple, &mut |node| {
                BlankNode::new_unchecked(format!("in-{}", node.as_str()))
            });
        }
        triples.push(triple);
    }
    triples.sort_by_cached_key(ToString::to_string);
    Ok(Description { triples, is_whole: !page.has_more })
}
