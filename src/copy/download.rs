//! Copies a remote store's graphs, and checks that the copy is whole.

use std::ops::ControlFlow::{self, Continue};
use std::sync::Arc;

use oxrdf::vocab::xsd;
use oxrdf::{GraphName, Literal, Term};
use parking_lot::Mutex;

use super::{Scope, too_large};
use crate::cpu;
use crate::error::{Code, Error, Result};
use crate::rdf::{Item, Sink, make_writable, number, row_as_triple, truth};
use crate::router::Call;
use crate::sparql::Slice;
use crate::store::{DEFAULT_GRAPH, DefaultGraph, Dialect, Ending, Ids, Quads, Snapshot};

pub async fn download(call: &Call, scope: &Scope) -> Result<Snapshot> {
    let (dialect, most) = (call.dataset()?.dialect(), call.limits().max_copy_triples);
    let quads = matching(call, "", &pattern(dialect, scope), most).await?;
    let (mut quads, mut mirrored) = cpu::run(move || Ok((quads.clone(), mirrored(&quads)))).await?;
    // A backup of the default graph looks the same as a union.
    if !matches!(scope, Scope::All) || (!mirrored.is_empty() && call.claims_union().await == Some(false)) {
        mirrored.clear();
    }
    let is_union = dialect.default_graph == DefaultGraph::Absent || !mirrored.is_empty();
    let snapshot = cpu::run(move || {
        mirrored.into_iter().for_each(|ids| quads.remove_ids(ids));
        Ok(Snapshot::new(quads, is_union))
    });
    Some(snapshot.await?).filter(|snapshot| snapshot.quads.len() <= most).ok_or_else(|| too_large(most))
}

/// The statements that `pattern` binds to `?s ?p ?o` and perhaps `?g`, of which there should be at most `most`.
pub async fn matching(call: &Call, prologue: &str, pattern: &str, most: usize) -> Result<Quads> {
    // A store whose default graph is the union gives each triple twice.
    let most_rows = most.saturating_mul(2);
    let count = format!(
        "{prologue} SELECT (COUNT(*) AS ?n) {{ SELECT ?s {{ {pattern} }} LIMIT {} }}",
        most_rows.saturating_add(1)
    );
    let counted = number(call.afresh().select(&count, 1).await?.rows.first(), 0)?;
    if counted > most_rows as u64 {
        return Err(too_large(most));
    }
    call.progress().report(format!("Copying {counted} statements"));
    let select = format!("{prologue} SELECT ?s ?p ?o ?g {{ {pattern} }}");
    let mut copy = Copy::fetch(call, &select, counted, false).await?;
    if copy.rows < counted {
        copy = Copy::fetch(call, &format!("{select} ORDER BY ?g ?s ?p ?o"), counted, true).await?;
        if copy.has_blank_nodes && !call.dataset()?.dialect().stable_labels {
            return Err(Code::Unsupported.error(
                "the store gives its data only in pages, and relabels blank nodes in each",
                "Raise the store's limit on results, or set the dataset's `kind`.",
            ));
        }
    }
    if copy.rows == counted { Ok(copy.quads) } else { Err(changed()) }
}

fn pattern(dialect: &Dialect, scope: &Scope) -> String {
    let has_default = dialect.default_graph != DefaultGraph::Absent;
    match scope {
        _ if dialect.lacks_named_graphs => "?s ?p ?o".into(),
        Scope::All if has_default => dialect.in_any_graph("?s ?p ?o", "g"),
        Scope::All => dialect.in_named_graph("?s ?p ?o", "g"),
        Scope::Graphs { named, default } => {
            let named = named.iter().map(|graph| format!("{{ GRAPH {graph} {{ ?s ?p ?o }} BIND({graph} AS ?g) }}"));
            let parts: Vec<_> = named.chain((*default && has_default).then(|| "{ ?s ?p ?o }".into())).collect();
            if parts.is_empty() { "GRAPH <urn:sparqlmux:none> { ?s ?p ?o }".into() } else { parts.join(" UNION ") }
        }
    }
}

/// The named graphs' triples as the default graph shows them, if it shows them all.
fn mirrored(quads: &Quads) -> Vec<Ids> {
    let named =
        quads.matching([None; 4]).filter(|ids| ids[3] != DEFAULT_GRAPH).map(|[s, p, o, _]| [s, p, o, DEFAULT_GRAPH]);
    named.map(|ids| quads.matching(ids.map(Some)).next()).collect::<Option<_>>().unwrap_or_default()
}

fn changed() -> Error {
    Code::StoreError
        .error(
            "the store's answer does not match its own count of triples",
            "If the data was being changed, try again.",
        )
        .with_retryable(true)
}

#[derive(Default)]
struct Copy {
    quads: Quads,
    rows: u64,
    expected: u64,
    has_blank_nodes: bool,
}

impl Copy {
    /// One reply or, with `paged`, as many as it takes.
    async fn fetch(call: &Call, query: &str, expected: u64, paged: bool) -> Result<Self> {
        let query = call.own(query).await?;
        let copy = Arc::new(Mutex::new(Self { expected, ..Self::default() }));
        loop {
            let offset = copy.lock().rows;
            let slice = if paged {
                Slice { offset, limit: Some(expected - offset + 1), break_ties: false }
            } else {
                Slice::default()
            };
            let ending = call.stream(query.clone(), slice, copy.clone()).await?;
            let mut copy = copy.lock();
            if !paged || copy.rows == offset || (copy.rows == expected && ending == Ending::Complete) {
                return Ok(std::mem::take(&mut copy));
            }
        }
    }
}

impl Sink for Copy {
    fn accept(&mut self, item: Item) -> Result<ControlFlow<()>> {
        let Item::Row(mut row) = item else { return Ok(Continue(())) };
        self.rows += 1;
        if self.rows > self.expected {
            return Err(changed());
        }
        row.iter_mut().flatten().for_each(tidy);
        self.has_blank_nodes |= row.iter().flatten().any(Term::is_blank_node);
        let graph = match row.get(3).cloned().flatten() {
            Some(Term::NamedNode(iri)) => iri.into(),
            Some(Term::BlankNode(node)) => node.into(),
            _ => GraphName::DefaultGraph,
        };
        self.quads.insert(row_as_triple(&row)?.into_owned().in_graph(graph));
        Ok(Continue(()))
    }
}

/// Undoes what stores do to terms. Virtuoso gives `true` back as `1`, which no shape or query would match.
pub fn tidy(term: &mut Term) {
    make_writable(term);
    if let Term::Literal(literal) = term
        && let Some(value) = truth(literal.value()).filter(|_| literal.datatype() == xsd::BOOLEAN)
    {
        *literal = Literal::from(value);
    }
}
