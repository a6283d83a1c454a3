//! Shows that large sources share no triple, so that their counts and sums can be added up.
//!
//! That takes a look at every match. So it is done only where each would otherwise be fetched.

use std::sync::Arc;

use futures_util::future::try_join_all;
use itertools::Itertools;
use spargebra::algebra::GraphPattern;

use super::learn;
use super::question::Extent;
use crate::error::Result;
use crate::federation::algebra;
use crate::federation::draft::Draft;
use crate::federation::leaf::Leaf;
use crate::federation::scope::Scope;
use crate::sparql::walk;

/// The triple patterns that are counted or summed by themselves.
pub fn counted_leaves(pattern: &mut GraphPattern) -> Vec<Leaf> {
    use GraphPattern as P;
    match pattern {
        P::Group { inner, aggregates, .. } => {
            let is_counted =
                aggregates.iter().any(|(_, aggregate)| !algebra::ignores_repeats(aggregate));
            match &**inner {
                P::Bgp { patterns } if is_counted && let [triple] = &patterns[..] => {
                    vec![Leaf { triple: triple.clone(), graph: None }]
                }
                _ => Vec::new(),
            }
        }
        // A joined pattern may be asked for by keys. The other two are matched elsewhere.
        P::Join { .. }
        | P::LeftJoin { .. }
        | P::Minus { .. }
        | P::Lateral { .. }
        | P::Service { .. }
        | P::Graph { .. } => Vec::new(),
        _ => walk::children(pattern).into_iter().flat_map(counted_leaves).collect(),
    }
}

/// Has the sources look at all the subjects of each leaf, where that may show them to be apart.
pub async fn take(scope: &Arc<Scope>, leaves: &[Leaf]) -> Result<()> {
    for leaf in leaves {
        if !is_worthwhile(scope, leaf) {
            continue;
        }
        let key = scope.key(leaf);
        let mut censuses = Vec::new();
        for (source, summary) in scope.holders(leaf) {
            let is_known = summary.subjects.is_complete || summary.is_census;
            if !is_known && !source.dialect().forbids_scans {
                censuses.push(learn(
                    scope,
                    source,
                    [(&key, leaf.clone())].into(),
                    Extent::AllSubjects,
                ));
            }
        }
        try_join_all(censuses).await?;
    }
    Ok(())
}

/// Whether the sources may overlap, and their samples give hope that they do not.
fn is_worthwhile(scope: &Scope, leaf: &Leaf) -> bool {
    let holders = scope.holders(leaf);
    let mut pairs = holders.iter().map(|(_, summary)| &summary.subjects).tuple_combinations();
    pairs.all(|(a, b)| a.seems_apart_from(b)) && Draft::of_leaf(scope, leaf.clone()).may_overlap()
}
