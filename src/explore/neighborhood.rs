//! What lies within a few hops of an entity.

use indexmap::IndexSet;
use oxrdf::vocab::rdf;
use oxrdf::{NamedNode, Term, Triple};

use crate::error::Result;
use crate::rdf::{Row, lexical, number};
use crate::router::{Call, Dataset};
use crate::store::DefaultGraph;

/// A literal longer than this gives way to the rest of its hop, and to deeper hops, when the budget
/// is short.
const LONG_BYTES: usize = 500;

pub struct Neighborhood {
    /// In the order in which a cut should keep them: one path of each length, then hop by hop.
    pub triples: Vec<Triple>,
    /// The first hop: whether it is outgoing, its predicate and the neighbour.
    pub edges: Vec<(bool, NamedNode, Term)>,
    pub is_whole: bool,
}

/// There is one branch for each sequence of directions, and each gets its share of `limit` paths.
pub async fn neighborhood(
    call: &Call,
    entity: &NamedNode,
    depth: usize,
    limit: usize,
) -> Result<Neighborhood> {
    let directions = |length: usize| {
        (0..1 << length)
            .map(move |bits| (0..length).map(|hop| bits >> hop & 1 == 0).collect::<Vec<_>>())
    };
    let branches: Vec<_> = (1..=depth).flat_map(directions).collect();
    let (dataset, share) = (call.dataset()?, limit.div_ceil(branches.len()));
    // One query, because a blank node's label holds only within one reply.
    let parts: Vec<_> = branches
        .iter()
        .enumerate()
        .map(|(number, branch)| subquery(dataset, entity, number, branch, share + 1))
        .collect();
    let query = format!("SELECT ?branch {} {{ {} }}", variables(depth), parts.join(" UNION "));
    let page = call.select(&query, branches.len() * (share + 1)).await?;

    let mut paths = vec![Vec::new(); branches.len()];
    for row in &page.rows {
        let number = (number(Some(row), 0)? as usize).min(branches.len() - 1);
        paths[number].extend(path(entity, &branches[number], row));
    }
    let is_whole =
        !page.has_more && !page.truncated && paths.iter().all(|paths| paths.len() <= share);
    for paths in &mut paths {
        paths.truncate(share);
        paths.sort_by_cached_key(|path| path.iter().map(ToString::to_string).collect::<Vec<_>>());
    }
    let is_long = |triple: &Triple| lexical(&triple.object).len() > LONG_BYTES;
    let all = || paths.iter().flatten();
    let samples = (1..=depth)
        .filter_map(|length| all().find(|path| path.len() == length && !path.iter().any(is_long)))
        .flatten();
    let by_hop = |long| {
        (0..depth)
            .flat_map(move |hop| all().filter_map(move |path| path.get(hop)))
            .filter(move |triple| is_long(triple) == long)
    };
    let triples: IndexSet<_> = samples.chain(by_hop(false)).chain(by_hop(true)).cloned().collect();
    let edge = |is_outgoing, Triple { subject, predicate, object }| {
        (is_outgoing, predicate, if is_outgoing { object } else { subject.into() })
    };
    let edges = paths.iter().zip([true, false]).flat_map(|(paths, is_outgoing)| {
        paths.iter().map(move |path| edge(is_outgoing, path[0].clone()))
    });
    Ok(Neighborhood { triples: triples.into_iter().collect(), edges: edges.collect(), is_whole })
}

fn variables(depth: usize) -> String {
    (1..=depth).map(|hop| format!("?p{hop} ?n{hop} ")).collect()
}

fn subquery(
    dataset: &Dataset,
    entity: &NamedNode,
    number: usize,
    outgoing: &[bool],
    limit: usize,
) -> String {
    let node = |hop: usize| if hop == 0 { entity.to_string() } else { format!("?n{hop}") };
    let (mut patterns, mut filters) = (String::new(), String::new());
    for (hop, is_outgoing) in (1..).zip(outgoing) {
        let (near, far, is_last) = (node(hop - 1), node(hop), hop == outgoing.len());
        let mut pattern = if *is_outgoing {
            format!("{near} ?p{hop} {far}")
        } else {
            format!("{far} ?p{hop} {near}")
        };
        // A class is neither walked through, nor left towards its instances.
        if !is_last || (hop > 1 && !is_outgoing) {
            pattern += &format!(" FILTER(?p{hop} != {})", rdf::TYPE);
        }
        if !is_last && *is_outgoing {
            pattern += &format!(" FILTER(!isLiteral({far}))");
        }
        // Virtuoso may otherwise take the third hop before it drops the ways back, which squares a
        // hub's edges.
        if hop == 3 && dataset.dialect().default_graph == DefaultGraph::Absent {
            patterns = format!("{{ SELECT DISTINCT {}{{ {patterns}{filters} }} }}", variables(2));
            filters.clear();
        }
        patterns += &dataset.in_data(&pattern, &format!("g{hop}"));
        // A way back shows only what a shorter branch has shown.
        for earlier in 0..hop - usize::from(is_last) {
            filters += &format!(" FILTER(!sameTerm({far}, {}))", node(earlier));
        }
    }
    let variables = variables(outgoing.len());
    format!(
        "{{ SELECT DISTINCT ({number} AS ?branch) {variables}{{ {patterns}{filters} }} LIMIT \
         {limit} }}"
    )
}

fn path(entity: &NamedNode, outgoing: &[bool], row: &Row) -> Option<Vec<Triple>> {
    let mut terms = row.iter().skip(1).cloned();
    let mut near = Term::from(entity.clone());
    let step = |is_outgoing: &bool| {
        let (predicate, far) = (terms.next()??, terms.next()??);
        let from = std::mem::replace(&mut near, far.clone());
        if *is_outgoing {
            Triple::from_terms(from, predicate, far)
        } else {
            Triple::from_terms(far, predicate, from)
        }
        .ok()
    };
    outgoing.iter().map(step).collect()
}
