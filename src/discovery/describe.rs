//! What a dataset says about one resource. Stores disagree on DESCRIBE, so it is never used.

use std::collections::{HashMap, HashSet};

use indexmap::IndexSet;
use oxrdf::vocab::rdf;
use oxrdf::{BlankNode, NamedNode, NamedNodeRef, Term, TermRef, Triple, Variable};

use super::wikibase;
use crate::dataset::Reader;
use crate::error::{Code, Result};
use crate::rdf::{Row, reach, relabel, row_as_triple};
use crate::sparql::{Sparql, sparql};

/// How far blank nodes are followed, in attempts. A label from one reply means nothing in the next
/// query, so each attempt starts again from the resource. An RDF list counts as one step, however
/// long it is.
const DEPTHS: [usize; 3] = [0, 3, 10];
/// Lists are followed if they begin within so many steps. Each such step costs the store two paths.
const LIST_DEPTH: usize = 3;
/// The incoming triples that are read from a store that may not be scanned.
const MAX_INCOMING_WITHOUT_SCANS: usize = 500;

pub struct Description {
    /// Outgoing triples, then those of the resource's blank nodes, then incoming ones.
    pub triples: Vec<Triple>,
    pub is_whole: bool,
}

pub async fn describe(reader: &Reader, resource: &NamedNode) -> Result<Description> {
    let is_wikibase = reader.dialect().is_wikibase;
    let mut filter = Sparql::default();
    if is_wikibase {
        let languages = &reader.settings().languages;
        let tags = languages.tags().join(", ");
        reader.context.warn(format!("Texts in other languages than {tags} are left out."));
        filter = wikibase::only_in(languages, &sparql!("?o"));
    }
    let (outgoing, incoming) =
        tokio::try_join!(outgoing(reader, resource, &filter), incoming(reader, resource))?;
    let mut triples: IndexSet<_> = outgoing.triples.into_iter().chain(incoming.triples).collect();
    if is_wikibase {
        triples.sort_by_cached_key(|triple| wikibase::is_secondary(&triple.predicate));
    }
    let max_rows = reader.limits().max_rows;
    Ok(Description {
        is_whole: outgoing.is_whole && incoming.is_whole && triples.len() <= max_rows,
        triples: triples.into_iter().take(max_rows).collect(),
    })
}

/// Whether any triple has the resource as its subject or object.
pub async fn exists(reader: &Reader, resource: &NamedNode) -> Result<bool> {
    let pattern = sparql!("{ $resource ?p ?o } UNION { ?s ?p $resource }", resource);
    let pattern = reader.dialect().in_any_graph(&pattern, "g");
    reader.has_rows(&sparql!("SELECT ?p $pattern", pattern)).await
}

/// Whether any triple has the IRI, in any place.
pub(super) async fn occurs(reader: &Reader, iri: &NamedNode) -> Result<bool> {
    let pattern = sparql!("{ ?s $iri ?o } UNION { $iri ?p ?o } UNION { ?s ?p $iri }", iri);
    let pattern = reader.dialect().in_any_graph(&pattern, "g");
    reader.has_rows(&sparql!("SELECT (1 AS ?one) $pattern", pattern)).await
}

/// The resource's own triples and those of its blank nodes, from one reply. `filter` tests the
/// values `?o`.
async fn outgoing(reader: &Reader, resource: &NamedNode, filter: &Sparql) -> Result<Description> {
    let mut description = Description { triples: Vec::new(), is_whole: false };
    for depth in DEPTHS {
        let pattern = sparql!("$closure $filter", closure = closure(resource, depth), filter);
        let pattern = reader.dialect().in_any_graph(&pattern, "g");
        let query = sparql!("SELECT DISTINCT ?s ?p ?o $pattern", pattern);
        let rows = match reader.rows::<Row>(&query, reader.limits().max_rows).await {
            // A union finds blank nodes by a scan of its members.
            Err(error) if depth > 0 && error.code == Code::Unsupported => break,
            outcome => outcome?,
        };
        if rows.has_more && depth > 0 {
            // The resource's own triples are worth more than an arbitrary part of its blank nodes'.
            break;
        }
        let mut triples = Vec::new();
        for mut row in rows.items {
            row[0].get_or_insert_with(|| resource.clone().into());
            triples.push(row_as_triple(&row)?.into_owned());
        }
        triples.sort_by_cached_key(|triple| (triple.subject.is_blank_node(), triple.to_string()));
        let is_closed = !has_frontier(&triples, resource, depth);
        description = Description { triples, is_whole: is_closed && !rows.has_more };
        if is_closed || rows.has_more {
            break;
        }
    }
    Ok(description)
}

/// The resource's triples, for which `?s` stays unbound, and those of blank nodes up to `depth`
/// steps from it.
fn closure(resource: &NamedNode, depth: usize) -> Sparql {
    let mut branches = vec![sparql!("$resource ?p ?o", resource)];
    let of_blank_node = sparql!("FILTER(isBlank(?s)) ?s ?p ?o");
    // These patterns lead from the resource to the node `last`.
    let mut path = Vec::new();
    let mut last = sparql!("$resource", resource);
    for step in 1..=depth {
        let link = Variable::new_unchecked(format!("p{step}"));
        let node = Variable::new_unchecked(format!("b{step}"));
        branches.push(sparql!(
            "$path $last $link ?s $of_blank_node",
            path,
            last,
            link,
            of_blank_node
        ));
        path.push(sparql!("$last $link $node FILTER(isBlank($node))", last, link, node));
        last = sparql!("$node", node);
        if step <= LIST_DEPTH {
            let cells = sparql!("$path $last rdf:rest+", path, last);
            branches.push(sparql!("$cells ?s $of_blank_node", cells, of_blank_node));
            branches.push(sparql!(
                "$cells ?cell . ?cell rdf:first ?s $of_blank_node",
                cells,
                of_blank_node
            ));
        }
    }
    Sparql::union(branches)
}

/// Whether a blank node has no triples that are known, and lies too deep to have been looked at.
fn has_frontier<'a>(triples: &'a [Triple], resource: &'a NamedNode, depth: usize) -> bool {
    let mut by_subject = HashMap::<TermRef<'a>, Vec<&Triple>>::new();
    for triple in triples {
        by_subject.entry(triple.subject.as_ref().into()).or_default().push(triple);
    }
    let follow = |node: &TermRef<'a>, predicate: Option<NamedNodeRef<'_>>| -> Vec<TermRef<'a>> {
        let own = by_subject.get(node).into_iter().flatten();
        let own = own.filter(|triple| predicate.is_none_or(|wanted| triple.predicate == wanted));
        own.map(|triple| triple.object.as_ref()).collect()
    };
    // These are the same nodes as in `closure`.
    let mut looked_at = HashSet::new();
    let mut level = HashSet::from([TermRef::from(resource)]);
    for step in 1..=depth {
        level = level
            .iter()
            .flat_map(|node| follow(node, None))
            .filter(TermRef::is_blank_node)
            .collect();
        looked_at.extend(level.iter().copied());
        if step <= LIST_DEPTH {
            let rest = |cell: &TermRef<'a>| follow(cell, Some(rdf::REST));
            for cell in reach(level.iter().flat_map(rest), rest) {
                looked_at.insert(cell);
                looked_at.extend(follow(&cell, Some(rdf::FIRST)));
            }
        }
    }
    let mut objects = triples.iter().map(|triple| triple.object.as_ref());
    objects.any(|object| {
        object.is_blank_node() && !by_subject.contains_key(&object) && !looked_at.contains(&object)
    })
}

async fn incoming(reader: &Reader, resource: &NamedNode) -> Result<Description> {
    let dialect = reader.dialect();
    let pattern = dialect.in_any_graph(&sparql!("?s ?p $resource", resource), "g");
    let query = sparql!(
        "SELECT $distinct ?s ?p $pattern",
        distinct = dialect.distinct_if_affordable(),
        pattern
    );
    let mut max_rows = reader.limits().max_rows;
    if dialect.forbids_scans {
        max_rows = max_rows.min(MAX_INCOMING_WITHOUT_SCANS);
    }
    let rows = reader.rows::<(Option<Term>, Option<Term>)>(&query, max_rows).await?;
    let mut triples = Vec::new();
    for (subject, predicate) in rows.items {
        let mut triple =
            row_as_triple(&vec![subject, predicate, Some(resource.clone().into())])?.into_owned();
        // The same label may mean another node in the reply with the outgoing triples.
        if !dialect.stable_labels {
            relabel(&mut triple, &mut |node| {
                BlankNode::new_unchecked(format!("in-{}", node.as_str()))
            });
        }
        triples.push(triple);
    }
    triples.sort_by_cached_key(ToString::to_string);
    Ok(Description { triples, is_whole: !rows.has_more })
}
