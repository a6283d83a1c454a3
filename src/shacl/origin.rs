//! Where a dataset's shapes come from: its `shapes` files, or else its own data.

use std::collections::HashSet;
use std::sync::Arc;

use oxrdf::vocab::{rdf, rdfs};
use oxrdf::{Graph, NamedNode, Term, TermRef, Triple};

use super::shapes::Shapes;
use super::sparql::OWL_IMPORTS;
use super::vocabulary::{SH, shape_types};
use crate::cpu;
use crate::dataset::copy::{self, Scope};
use crate::dataset::{Compiled, Dataset, Index, Inputs, Reader, index};
use crate::error::{Code, Result};
use crate::sparql::{Sparql, sparql};
use crate::store::{DefaultGraph, Snapshot};

/// Graphs to copy by name. Past this, the whole store is copied.
const MAX_SHAPE_GRAPHS: usize = 50;
/// SHACL's properties whose value may have no SHACL property of its own: a shape with nothing but
/// its type or a custom component's parameter, or a set of prefixes with nothing but imports.
const REFERENCES: [&str; 5] = ["node", "not", "qualifiedValueShape", "target", "prefixes"];

struct FileShapes(Arc<Shapes>);

struct StoredShapes(Arc<Shapes>);

pub async fn shapes_of(reader: &Reader) -> Result<Arc<Shapes>> {
    match file_shapes(reader).await? {
        Some(shapes) => Ok(shapes),
        None => Ok(index::current::<StoredShapes>(reader).await?.0.clone()),
    }
}

/// `None` if the dataset has no `shapes`.
pub async fn file_shapes(reader: &Reader) -> Result<Option<Arc<Shapes>>> {
    if reader.settings().shapes.is_empty() {
        return Ok(None);
    }
    let inputs = reader.dataset.inputs.clone();
    cpu::run(move || Ok(Some(inputs.compiled::<FileShapes>()?.0.clone()))).await
}

/// Compiles a dataset's `shapes` as its configuration is accepted. Shapes that are unsound become a
/// warning and the error of each validation, since the dataset can be read all the same. Blocks.
pub fn compile_shape_files(dataset: &Dataset) {
    if !dataset.settings.shapes.is_empty()
        && let Err(cause) = dataset.inputs.compiled::<FileShapes>()
    {
        tracing::warn!("datasets.{}: {cause}", dataset.name);
    }
}

impl Compiled for FileShapes {
    fn compile(inputs: &Inputs) -> Result<Self> {
        let graph = Snapshot::new(inputs.shapes.quads.clone(), true).triples([None; 3]).collect();
        let shapes = Shapes::read(graph, &inputs.shapes.notes.prefixes);
        Ok(Self(Arc::new(shapes.map_err(|error| error.context("`shapes`"))?)))
    }
}

impl Index for StoredShapes {
    const NAME: &'static str = "shapes";

    async fn build(reader: &Reader) -> Result<Self> {
        let snapshot = match reader.snapshot().await? {
            Some(snapshot) => snapshot,
            None => copy_shape_graphs(reader).await?,
        };
        let prefixes = query_prefixes(reader);
        let read = move || cpu::metered(|| Shapes::read(shapes_in(&snapshot), &prefixes));
        Ok(Self(Arc::new(cpu::run(read).await?)))
    }

    fn bytes(&self) -> usize {
        self.0.bytes()
    }
}

/// The prefixes that the queries of shapes in the store may use.
pub fn query_prefixes(reader: &Reader) -> Vec<(String, String)> {
    let prefixes = reader.dataset.prefixes().beyond_default();
    prefixes.map(|(name, namespace)| (name.to_owned(), namespace.to_owned())).collect()
}

async fn copy_shape_graphs(reader: &Reader) -> Result<Snapshot> {
    match copy::fresh(reader, &shape_graphs(reader).await?).await {
        Err(error) if error.code == Code::TooLarge && !error.retryable => Err(error.with_hint(
            "The graphs that hold its shapes are copied whole. Move them to a graph of their own, \
             or ask the operator to set the dataset's `shapes` or raise `limits.max_copy_triples`.",
        )),
        outcome => outcome,
    }
}

/// The graphs of a remote store that hold shapes, and its schema graphs, which say which shapes are
/// classes.
async fn shape_graphs(reader: &Reader) -> Result<Scope> {
    let dialect = reader.dialect();
    if dialect.lacks_named_graphs {
        return Ok(Scope::Data);
    }
    let typed = Sparql::union(shape_types().map(|class| sparql!("?s a $class", class)));
    let signs = sparql!(include_str!("shape_signs.rq"), typed);
    let query = sparql!("SELECT DISTINCT ?g $signs", signs = dialect.in_named_graph(&signs, "g"));
    let graphs = reader.rows::<NamedNode>(&query, MAX_SHAPE_GRAPHS).await?;
    if graphs.has_more {
        return Ok(Scope::Store { with_system_graphs: false });
    }
    let only_in_default =
        sparql!("SELECT ?s { $signs FILTER NOT EXISTS { GRAPH ?g { ?s ?p ?o } } }", signs);
    let default = dialect.default_graph != DefaultGraph::Absent
        && dialect.default_graphs.is_empty()
        && reader.has_rows(&only_in_default).await?;
    let mut named = [graphs.items, reader.schema_graphs().graphs].concat();
    named.sort();
    named.dedup();
    Ok(Scope::Graphs { named, default })
}

/// The part of a dataset that shapes can be made of: the nodes with a SHACL property or type, and
/// what hangs from them. Blocks.
pub fn shapes_in(snapshot: &Snapshot) -> Graph {
    let all = Snapshot::new(snapshot.quads.clone(), true);
    let mut pending: Vec<Term> = Vec::new();
    for predicate in all.quads.predicates().map(|id| all.quads.term(id)) {
        if matches!(predicate, TermRef::NamedNode(iri) if iri.as_str().starts_with(SH)) {
            let predicate = predicate.into_owned();
            pending.extend(
                all.triples([None, Some(&predicate), None]).map(|triple| triple.subject.into()),
            );
        }
    }
    for class in shape_types() {
        let typed = all.triples([None, Some(&rdf::TYPE.into()), Some(&class.into())]);
        pending.extend(typed.map(|triple| triple.subject.into()));
    }
    let mut graph = Graph::new();
    let mut seen = HashSet::new();
    while let Some(node) = pending.pop() {
        if !seen.insert(node.clone()) {
            continue;
        }
        for triple in all.triples([Some(&node), None, None]) {
            if leads_on(&triple) {
                pending.push(triple.object.clone());
            }
            graph.insert(&triple);
        }
    }
    graph
}

/// Whether the triple's object is a part of the shapes too.
fn leads_on(triple: &Triple) -> bool {
    let predicate = triple.predicate.as_ref();
    triple.object.is_blank_node()
        || [rdf::TYPE, rdf::FIRST, rdf::REST, rdfs::SUB_CLASS_OF, OWL_IMPORTS].contains(&predicate)
        || predicate.as_str().strip_prefix(SH).is_some_and(|local| REFERENCES.contains(&local))
}
