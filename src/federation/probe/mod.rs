//! Asks each source what it holds for all of a query's patterns, in one request.

mod census;
mod question;

use std::sync::Arc;

use futures_util::FutureExt;
use futures_util::future::{BoxFuture, try_join_all};
use indexmap::IndexMap;
use spargebra::algebra::GraphPattern;

use super::leaf::{Contents, Leaf};
use super::scope::{KeyedLeaf, Scope};
use super::source::Source;
use crate::engine::check_pattern_count;
use crate::error::{Code, Result};
use question::Extent;

const LEAVES_PER_REQUEST: usize = 40;
/// With more sources than this, each is also asked about a leaf's predicate as a whole. That spares
/// most of them the question when the next query has other constants.
const FEW_SOURCES: usize = 3;

/// Learns the summaries that a pattern needs, here and in its SERVICE blocks.
pub fn probe<'a>(scope: &'a Arc<Scope>, pattern: &mut GraphPattern) -> BoxFuture<'a, Result<()>> {
    let Contents { leaves, services } = Contents::of(pattern);
    let counted = census::counted_leaves(pattern);
    async move {
        check_pattern_count(leaves.len())?;
        let keyed_leaves: Vec<_> = leaves.iter().map(|leaf| scope.keyed(leaf)).collect();
        let mut probes = Vec::new();
        for source in scope.sources.iter().filter(|source| !source.is_outside()) {
            probes.push(probe_source(scope, source, &keyed_leaves).boxed());
        }
        for service in services {
            probes.push(probe_service(scope, service).boxed());
        }
        try_join_all(probes).await?;
        census::take(scope, &counted).await
    }
    .boxed()
}

async fn probe_service(scope: &Scope, service: GraphPattern) -> Result<()> {
    // A SERVICE that is a part of its store has no scope, and a silent one may fail.
    if let GraphPattern::Service { name, mut inner, silent } = service
        && let Ok(scope) = scope.service(&name, silent)
        && let Err(error) = probe(&scope, &mut inner).await
        && !silent
    {
        return Err(error);
    }
    Ok(())
}

async fn probe_source(
    scope: &Arc<Scope>,
    source: &Arc<Source>,
    leaves: &[KeyedLeaf<'_>],
) -> Result<()> {
    let remembered = source.reader.summaries().await;
    let mut unknown = IndexMap::new();
    for keyed in leaves {
        if keyed.leaf.is_void_in(source.dialect()) {
            continue;
        }
        source.reader.context.note_read(true);
        if let Some(summary) = remembered.get(&keyed.key).await {
            source.summaries.lock().insert(keyed.key.clone(), summary);
            continue;
        }
        if let Some(general) = remembered.get(&keyed.general_key).await {
            let summary = keyed.narrow(&general);
            source.summaries.lock().insert(keyed.general_key.clone(), general);
            if summary.matches == 0
                || (keyed.has_constant_subject() && summary.subjects.is_complete)
            {
                continue;
            }
        } else if scope.sources.len() > FEW_SOURCES {
            unknown.insert(&keyed.general_key, keyed.leaf.generalised());
        }
        unknown.insert(&keyed.key, keyed.leaf.clone());
    }
    if unknown.is_empty() {
        return Ok(());
    }
    learn(scope, source, unknown, Extent::Sample).await
}

/// Asks a source about some leaves, and remembers the answers under their keys.
async fn learn(
    scope: &Arc<Scope>,
    source: &Arc<Source>,
    leaves: IndexMap<&String, Leaf>,
    extent: Extent,
) -> Result<()> {
    source.reader.context.note_read(false);
    let remembered = source.reader.summaries().await;
    let (keys, leaves): (Vec<_>, Vec<_>) = leaves.into_iter().unzip();
    let answers = leaves
        .chunks(LEAVES_PER_REQUEST)
        .map(|leaves| question::ask(scope, source, leaves, extent));
    let summaries = match try_join_all(answers).await {
        Ok(summaries) => summaries,
        // It is then asked for every pattern, and fails there if it is broken.
        Err(error) if matches!(error.code, Code::StoreError | Code::Unsupported) => return Ok(()),
        Err(_) if !scope.is_union() => return Ok(()),
        Err(error) => return Err(error),
    };
    for (key, summary) in keys.into_iter().zip(summaries.into_iter().flatten()) {
        let summary = Arc::new(summary);
        remembered.insert(key, summary.clone()).await;
        source.summaries.lock().insert(key.clone(), summary);
    }
    Ok(())
}
