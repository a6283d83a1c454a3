//! Copies a remote store's graphs.

use std::sync::Arc;

use oxrdf::vocab::xsd;
use oxrdf::{GraphNameRef, Literal, NamedNode, Term, Triple};

use super::gather::{Gather, Selection, gather, too_large};
use super::part::Needs;
use super::transition::{Transition, part_to_catch_up};
use crate::cpu::{self, Reserved};
use crate::dataset::reader::Reader;
use crate::error::Result;
use crate::graph::{Builder, DEFAULT_GRAPH, Id, Ids, Patch, Quads};
use crate::rdf::{Row, parse_boolean, row_as_triple};
use crate::sparql::{Sparql, sparql};
use crate::store::{DefaultGraph, Snapshot};

/// The graphs that tools look in: all the users' graphs, or else `default_graphs` and the schema
/// graphs.
pub async fn download(reader: &Reader) -> Result<Snapshot> {
    let dialect = reader.dialect();
    let max_triples = reader.limits().max_copy_triples;
    let Reserved { value: mut quads, reservation } =
        matching(reader, &in_data_graphs(&sparql!("?s ?p ?o"), reader), max_triples).await?;

    let mirrored = shown_in_default_graph(reader, &quads).await?;
    let has_opaque_default_graph = dialect.default_graph == DefaultGraph::Absent
        || !mirrored.is_empty()
        || !dialect.default_graphs.is_empty();
    let is_union = has_opaque_default_graph || dialect.is_made_union;
    let quads = cpu::run(move || {
        for ids in mirrored {
            quads.remove_ids(ids);
        }
        Ok(quads)
    })
    .await?;
    if quads.len() > max_triples {
        return Err(too_large(max_triples));
    }
    Ok(Snapshot {
        merged: dialect.default_graphs.as_slice().into(),
        stored_literals: dialect.literals,
        reservation: Some(Arc::new(reservation)),
        ..Snapshot::new(quads, is_union)
    })
}

/// The statements that `pattern` binds to `?s ?p ?o` and perhaps `?g`.
pub async fn matching(
    reader: &Reader,
    pattern: &Sparql,
    max_triples: usize,
) -> Result<Reserved<Quads>> {
    let selection = Selection { columns: sparql!("?s ?p ?o ?g"), distinct: false, pattern };
    let gathered = gather::<Builder>(reader, &selection, max_triples).await?;
    let Reserved { value: builder, mut reservation } =
        gathered.ok_or_else(|| too_large(max_triples))?;
    let quads = cpu::run(move || Ok(builder.finish())).await?;
    reservation.resize(quads.bytes())?;
    Ok(Reserved { value: quads, reservation })
}

/// Matches `pattern` in each graph that [`download`] copies, and binds `?g` to the named ones.
pub fn in_data_graphs(pattern: &Sparql, reader: &Reader) -> Sparql {
    let dialect = reader.dialect();
    if dialect.lacks_named_graphs {
        return pattern.clone();
    }
    if !dialect.default_graphs.is_empty() {
        let in_graph =
            |graph| sparql!("GRAPH $graph { $pattern } BIND($graph AS ?g)", graph, pattern);
        let graphs = [dialect.default_graphs.clone(), reader.schema_graphs().graphs].concat();
        return Sparql::union(graphs.iter().map(in_graph));
    }
    if dialect.default_graph == DefaultGraph::Absent {
        return dialect.in_named_graph(pattern, "g");
    }
    sparql!("{ $pattern } UNION { GRAPH ?g { $pattern } }", pattern)
}

/// A change, as far as it is to the graphs that [`download`] copies.
pub struct CopiedChanges {
    /// Its terms are as the store has them.
    pub patch: Patch,
    /// The triples that it removed from the last of those graphs that had them.
    pub lost: Vec<Triple>,
}

/// Fails if the data does not bear the patch out.
pub async fn copied_changes(reader: &Reader, patch: Arc<Patch>) -> Result<CopiedChanges> {
    let schema_graphs = reader.schema_graphs().graphs;
    let work = move |data, needs: &Needs| {
        let Transition { after, mut delta, .. } = Transition::ending_in(data, &patch, needs)?;
        let is_listed = |graph: Id, list: &[NamedNode]| {
            graph != DEFAULT_GRAPH && list.iter().any(|iri| after.quads.term(graph) == iri.into())
        };
        let is_copied =
            |[.., graph]: &Ids| after.is_in_union(*graph) || is_listed(*graph, &schema_graphs);
        delta.added.retain(is_copied);
        delta.removed.retain(is_copied);
        let is_lost = |[s, p, o, _]: &&Ids| {
            !after.quads.matching([Some(*s), Some(*p), Some(*o), None]).any(|ids| is_copied(&ids))
        };
        let lost = delta.removed.iter().filter(is_lost).filter_map(|ids| after.quads.quad(*ids));
        Ok(CopiedChanges { lost: lost.map(Triple::from).collect(), patch: delta.to_patch() })
    };
    part_to_catch_up(reader).await?.compute(work).await
}

/// The quads of the default graph that are there only because it is the union of the named graphs.
async fn shown_in_default_graph(reader: &Reader, quads: &Quads) -> Result<Vec<Ids>> {
    let quads = quads.clone();
    let mirrored = cpu::run(move || Ok(mirrored(&quads).unwrap_or_default())).await?;
    // A backup of the default graph looks the same as a union, so the store is asked.
    if !mirrored.is_empty()
        && let Some(store) = reader.dataset.remote()
        && store.claims_union(reader.context.deadline.instant()).await == Some(false)
    {
        return Ok(Vec::new());
    }
    Ok(mirrored)
}

/// The named graphs' triples as the default graph shows them. `None` unless it shows them all.
pub(super) fn mirrored(quads: &Quads) -> Option<Vec<Ids>> {
    let named = quads.matching([None; 4]).filter(|ids| ids[3] != DEFAULT_GRAPH);
    named.map(|[s, p, o, _]| quads.matching([s, p, o, DEFAULT_GRAPH].map(Some)).next()).collect()
}

impl Gather for Builder {
    const KEEPS_BLANK_NODES: bool = true;

    fn add(&mut self, mut row: Row) -> Result<()> {
        row.iter_mut().flatten().for_each(tidy);
        let graph = match row.get(3).and_then(Option::as_ref) {
            Some(Term::NamedNode(iri)) => iri.into(),
            Some(Term::BlankNode(node)) => node.into(),
            _ => GraphNameRef::DefaultGraph,
        };
        self.insert(row_as_triple(&row)?.in_graph(graph));
        Ok(())
    }

    fn bytes(&self) -> usize {
        Self::bytes(self)
    }
}

/// Undoes what stores do to terms. Virtuoso gives `true` back as `1`, which no shape or query would
/// match.
pub fn tidy(term: &mut Term) {
    if let Term::Literal(literal) = term
        && literal.datatype() == xsd::BOOLEAN
        && let Some(value) = parse_boolean(literal.value())
    {
        *literal = Literal::from(value);
    }
}
