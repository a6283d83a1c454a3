//! A change with the documents that it loads, so that making it waits for nothing.

use std::collections::HashMap;
use std::sync::Arc;

use oxrdf::{NamedNode, Triple};

use super::change::Change;
use crate::error::Result;
use crate::fetch::Fetcher;
use crate::graph::Patch;
use crate::progress::Progress;
use crate::sparql::CheckedUpdate;

/// What each source of a LOAD gave. A failure matters only when its LOAD is reached.
pub type Documents = HashMap<NamedNode, Result<Arc<[Triple]>>>;

pub enum LoadedChange {
    Update(Arc<CheckedUpdate>, Documents),
    Fill { graph: NamedNode, triples: Arc<[Triple]>, replace: bool },
    Delete(NamedNode),
    Patch(Arc<Patch>),
}

impl LoadedChange {
    pub async fn load(change: &Change, fetcher: &Fetcher, progress: &Progress) -> Result<Self> {
        match change.clone() {
            Change::Update(update) => {
                let mut documents = Documents::new();
                for iri in update.loads() {
                    if !documents.contains_key(iri) {
                        let url = fetcher.allow(iri.as_str())?;
                        let triples = fetcher.triples(&url, None, progress).await;
                        documents.insert(iri.clone(), triples.map(Arc::from));
                    }
                }
                Ok(Self::Update(update, documents))
            }
            Change::Fill { graph, content, replace } => {
                Ok(Self::Fill { graph, triples: content.fetch(fetcher, progress).await?, replace })
            }
            Change::Delete(graph) => Ok(Self::Delete(graph)),
            Change::Patch { patch, .. } => Ok(Self::Patch(patch)),
        }
    }
}
