//! What a write means for cached answers and derived indexes.

use std::sync::Arc;

use oxrdf::{LiteralRef, TermRef, TripleRef};

use super::change::{Change, Content};
use crate::graph::{DEFAULT_GRAPH, Delta, Id, Patch};
use crate::sparql::{Reach, Selector};

/// The memory that the patches of a dataset's latest writes may take.
pub const MAX_PATCH_BYTES: usize = 8 << 20;

/// It stands for the default graph, which no GRAPH can name.
const NO_GRAPH: LiteralRef<'_> = LiteralRef::new_simple_literal("");

/// By default, anything may have changed.
#[derive(Clone, Default)]
pub struct Impact {
    pub reach: Reach,
    /// `None` if it is not known exactly, or is too large to keep.
    pub patch: Option<KeptPatch>,
}

#[derive(Clone)]
pub struct KeptPatch {
    pub patch: Arc<Patch>,
    pub bytes: usize,
}

impl KeptPatch {
    /// `None` if the change is too large to keep. Blocks.
    pub fn of(delta: &Delta) -> Option<Self> {
        let bytes = size_of::<Self>() + size_of::<Patch>() + delta.patch_bytes();
        if bytes > MAX_PATCH_BYTES {
            return None;
        }
        Some(Self { patch: Arc::new(delta.to_patch()), bytes })
    }
}

impl Impact {
    /// The impact of a change to data in this process. Blocks.
    pub fn of_delta(delta: &Delta) -> Self {
        let term = |id: Id| delta.quads.term(id);
        let selectors = delta.changed_ids().map(|[subject, predicate, object, graph]| {
            let graph = if graph == DEFAULT_GRAPH { NO_GRAPH.into() } else { term(graph) };
            Selector::new(term(predicate), [term(subject), term(object), graph].map(Some))
        });
        Self { reach: Reach::new(selectors), patch: KeptPatch::of(delta) }
    }
}

impl Change {
    /// What it may change in a remote store that does not reason. Blocks.
    pub fn reach(&self) -> Reach {
        let selector = |triple: TripleRef<'_>| {
            let others = [Some(TermRef::from(triple.subject)), Some(triple.object), None];
            Selector::new(triple.predicate.into(), others)
        };
        match self {
            Self::Update(update) => Reach::of_update(update),
            Self::Fill { content: Content::Triples(triples), replace: false, .. } => {
                Reach::new(triples.iter().map(|triple| selector(triple.as_ref())))
            }
            // The blank nodes of the context may get new labels.
            Self::Patch { patch, context } => {
                let quads = patch.changed().chain(context.iter());
                Reach::new(quads.map(|quad| selector(quad.as_ref().into())))
            }
            Self::Fill { .. } | Self::Delete(_) => Reach::Everything,
        }
    }
}
