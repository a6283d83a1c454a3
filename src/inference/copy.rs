//! A dataset with what follows from it, as a derived index.

use std::marker::PhantomData;

use oxrdf::BlankNode;

use super::closure::Closure;
use super::custom::Rules;
use super::{engine, tables};
use crate::config::Limits;
use crate::cpu;
use crate::dataset::copy::DataCopy;
use crate::dataset::{Dataset, Index, LocalCopy, Reader, index};
use crate::error::Result;
use crate::graph::{DEFAULT_GRAPH, Quads};
use crate::rdf::relabel;
use crate::store::Snapshot;

/// Inferred triples that a copy may gain, for each that it may hold.
const GROWTH: usize = 5;

/// A set of rules.
pub trait Regime: Send + Sync + 'static {
    const NAME: &'static str;

    /// Adds all that follows. Blocks.
    fn saturate(closure: &mut Closure, dataset: &Dataset) -> Result<()>;
}

pub struct Rdfs;
pub struct Owl;
pub struct Custom;

impl Regime for Rdfs {
    const NAME: &'static str = "rdfs";

    fn saturate(closure: &mut Closure, _: &Dataset) -> Result<()> {
        engine::saturate(closure, &[tables::RDFS])
    }
}

impl Regime for Owl {
    const NAME: &'static str = "owl";

    fn saturate(closure: &mut Closure, _: &Dataset) -> Result<()> {
        engine::saturate(closure, &[tables::RDFS, tables::OWL_RL])
    }
}

impl Regime for Custom {
    const NAME: &'static str = "custom";

    /// The rules' text is parsed here, because they may use the prefixes of the data's files.
    fn saturate(closure: &mut Closure, dataset: &Dataset) -> Result<()> {
        Rules::read(&dataset.settings.rules, dataset.prefixes().clone())?.apply(closure)
    }
}

pub struct Inferred<R> {
    pub copy: LocalCopy,
    /// The first thing found that the ontology rules out.
    pub contradiction: Option<String>,
    /// What it holds beyond the data, with which it shares the rest.
    added_bytes: usize,
    regime: PhantomData<R>,
}

impl<R: Regime> Index for Inferred<R> {
    const NAME: &'static str = R::NAME;

    async fn build(reader: &Reader) -> Result<Self> {
        let data = index::current::<DataCopy>(reader).await?;
        let reader = reader.clone();
        cpu::run(move || {
            let mut closure =
                Closure::new(premises(&data.snapshot, &reader), max_inferred(reader.limits()));
            cpu::metered(|| R::saturate(&mut closure, &reader.dataset))?;
            let contradiction = closure.contradiction.take();
            let quads = closure.finish();
            // The copy of a remote store may be evicted while this goes on holding its content.
            let added_bytes = if reader.dialect().is_in_process {
                quads.bytes_beyond(&data.snapshot.quads)
            } else {
                quads.bytes()
            };
            let copy = LocalCopy::new(Snapshot::new(quads, true));
            Ok(Self { copy, contradiction, added_bytes, regime: PhantomData })
        })
        .await
    }

    fn bytes(&self) -> usize {
        self.added_bytes
    }
}

pub fn max_inferred(limits: &Limits) -> usize {
    limits.max_copy_triples.saturating_mul(GROWTH)
}

/// The data, the schema graphs and the `ontology` files.
fn premises(data: &Snapshot, reader: &Reader) -> Quads {
    let schema_graphs = reader.schema_graphs().graphs;
    let schema_graphs: Vec<_> =
        schema_graphs.iter().filter_map(|graph| data.graph_id(graph)).collect();
    let mut quads = data.quads.clone();
    // What `default_graphs` leaves out is not the dataset's.
    for graph in data.quads.named_graphs().chain([DEFAULT_GRAPH]) {
        if !data.is_in_union(graph) && !schema_graphs.contains(&graph) {
            quads.clear_graph(graph, true);
        }
    }
    let ontology = Snapshot::new(reader.dataset.inputs.ontology.quads.clone(), true);
    for mut triple in ontology.triples([None; 3]) {
        // Files and datasets number their blank nodes alike.
        relabel(&mut triple, &mut |node| {
            BlankNode::new_unchecked(format!("ontology-{}", node.as_str()))
        });
        let [subject, predicate, object] = quads.intern_triple(triple);
        quads.insert_ids([subject, predicate, object, DEFAULT_GRAPH]);
    }
    quads
}
