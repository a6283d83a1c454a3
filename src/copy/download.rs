//! Copies a remote store's graphs.

use oxrdf::vocab::xsd;
use oxrdf::{GraphName, Literal, Term};

use super::{Gather, Scope, gather, too_large};
use crate::cpu;
use crate::error::Result;
use crate::graph::{DEFAULT_GRAPH, Ids, Quads};
use crate::rdf::{Row, row_as_triple, truth};
use crate::router::Call;
use crate::store::{DefaultGraph, Dialect, Snapshot};

pub async fn download(call: &Call, scope: &Scope) -> Result<Snapshot> {
    let dataset = call.dataset()?;
    let dialect = dataset.dialect();
    let most = call.limits().max_copy_triples;
    let chosen;
    let scope = match scope {
        Scope::Data if !dialect.default_graphs.is_empty() => {
            let schema = dataset.settings.schema_graphs.iter().map(|graph| graph.0.clone());
            chosen = Scope::Graphs {
                named: dialect.default_graphs.iter().cloned().chain(schema).collect(),
                default: false,
            };
            &chosen
        }
        scope => scope,
    };
    // An update's template means the stored default graph, so a copy for updates keeps that apart
    // from the union.
    let reader =
        if matches!(scope, Scope::Store { .. }) { &call.on_stored_default_graph() } else { call };
    let quads = matching(reader, "", &pattern(dialect, scope), most).await?;
    let (mut quads, mut mirrored) = cpu::run(move || Ok((quads.clone(), mirrored(&quads)))).await?;
    // A backup of the default graph looks the same as a union.
    if matches!(scope, Scope::Graphs { .. })
        || (!mirrored.is_empty() && call.claims_union().await == Some(false))
    {
        mirrored.clear();
    }
    let has_opaque_default_graph = dialect.default_graph == DefaultGraph::Absent
        || !mirrored.is_empty()
        || !dialect.default_graphs.is_empty();
    let is_union = has_opaque_default_graph
        || (dialect.is_made_union && !matches!(scope, Scope::Graphs { .. }));
    let merged = dialect.default_graphs.as_slice().into();
    let literals = dialect.literals;
    let snapshot = cpu::run(move || {
        mirrored.into_iter().for_each(|ids| quads.remove_ids(ids));
        Ok(Snapshot {
            merged,
            has_opaque_default_graph,
            stored_literals: literals,
            ..Snapshot::new(quads, is_union)
        })
    });
    Some(snapshot.await?)
        .filter(|snapshot| snapshot.quads.len() <= most)
        .ok_or_else(|| too_large(most))
}

/// The statements that `pattern` binds to `?s ?p ?o` and perhaps `?g`, of which there should be at
/// most `most`.
pub async fn matching(call: &Call, prologue: &str, pattern: &str, most: usize) -> Result<Quads> {
    gather(call, prologue, "?s ?p ?o ?g", pattern, most).await
}

fn pattern(dialect: &Dialect, scope: &Scope) -> String {
    let has_default =
        dialect.default_graph != DefaultGraph::Absent && dialect.default_graphs.is_empty();
    match scope {
        _ if dialect.lacks_named_graphs => "?s ?p ?o".into(),
        Scope::Data | Scope::Store { .. } if has_default => {
            "{ ?s ?p ?o } UNION { GRAPH ?g { ?s ?p ?o } }".into()
        }
        Scope::Store { with_system_graphs: true } => "GRAPH ?g { ?s ?p ?o }".into(),
        Scope::Data | Scope::Store { .. } => dialect.in_named_graph("?s ?p ?o", "g"),
        Scope::Graphs { named, default } => {
            let named = named
                .iter()
                .map(|graph| format!("{{ GRAPH {graph} {{ ?s ?p ?o }} BIND({graph} AS ?g) }}"));
            let parts: Vec<_> =
                named.chain((*default && has_default).then(|| "{ ?s ?p ?o }".into())).collect();
            if parts.is_empty() {
                "GRAPH <urn:sparqlmux:none> { ?s ?p ?o }".into()
            } else {
                parts.join(" UNION ")
            }
        }
    }
}

/// The named graphs' triples as the default graph shows them, if it shows them all.
fn mirrored(quads: &Quads) -> Vec<Ids> {
    let named = quads
        .matching([None; 4])
        .filter(|ids| ids[3] != DEFAULT_GRAPH)
        .map(|[s, p, o, _]| [s, p, o, DEFAULT_GRAPH]);
    named.map(|ids| quads.matching(ids.map(Some)).next()).collect::<Option<_>>().unwrap_or_default()
}

impl Gather for Quads {
    const KEEPS_BLANK_NODES: bool = true;

    fn add(&mut self, mut row: Row) -> Result<()> {
        row.iter_mut().flatten().for_each(tidy);
        let graph = match row.get(3).cloned().flatten() {
            Some(Term::NamedNode(iri)) => iri.into(),
            Some(Term::BlankNode(node)) => node.into(),
            _ => GraphName::DefaultGraph,
        };
        self.insert(row_as_triple(&row)?.into_owned().in_graph(graph));
        Ok(())
    }
}

/// Undoes what stores do to terms. Virtuoso gives `true` back as `1`, which no shape or query would
/// match.
pub fn tidy(term: &mut Term) {
    if let Term::Literal(literal) = term
        && let Some(value) = truth(literal.value()).filter(|_| literal.datatype() == xsd::BOOLEAN)
    {
        *literal = Literal::from(value);
    }
}
