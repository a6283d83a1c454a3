//! Parts that one source answers whole, whatever they are made of.

use std::collections::HashMap;
use std::sync::Arc;

use itertools::Itertools;
use spargebra::algebra::GraphPattern;
use spargebra::term::NamedNodePattern;

use super::Place;
use super::joins::is_basic;
use crate::dataset::Summary;
use crate::federation::algebra;
use crate::federation::draft::{Body, Draft, FILTER_DIVISOR, Holder};
use crate::federation::leaf::{Contents, Leaf};
use crate::federation::path;
use crate::federation::scope::Scope;
use crate::federation::session::Author;
use crate::federation::source::Source;
use crate::federation::survey::Survey;

/// `None` unless one source has all that the pattern can match, and can be trusted with it.
pub fn draft(pattern: &mut GraphPattern, place: &Place) -> Option<Draft> {
    let scope = &place.scope;
    // As a join of leaves, a basic pattern keeps what is known of its values.
    if place.graph.is_some()
        || (scope.is_union() && is_basic(pattern))
        || place.depends_on_outer(pattern)
    {
        return None;
    }
    let survey = Survey::of(pattern);
    let source = match &scope.sources[..] {
        [only] => only,
        // These depend on which graphs or nodes there are, and not only on the triples that match.
        _ if survey.has_graph || survey.has_empty_path || survey.requires_store => return None,
        _ => sole_holder(pattern, scope)?,
    };
    if !can_run(source, &survey, scope) {
        return None;
    }
    let holder = Holder {
        source: source.clone(),
        size: estimate(pattern, None, scope),
        bound: Summary::MANY,
        ranges: HashMap::new(),
    };
    let is_sealed = survey.is_sealed()
        || survey.has_order
        || survey.requires_store
        || !survey.services.is_empty();
    Some(Draft { is_sealed, ..Draft::new(Body::Composite(pattern.clone()), vec![holder]) })
}

/// Whether nothing has to be learnt before the pattern is sent.
pub fn is_sent_whole(pattern: &mut GraphPattern, scope: &Scope) -> bool {
    matches!(&scope.sources[..], [only] if can_run(only, &Survey::of(pattern), scope))
}

/// The one source that has matches of the pattern's leaves. `None` unless each leaf has only that
/// holder, and it matches each triple once.
fn sole_holder<'a>(pattern: &mut GraphPattern, scope: &'a Scope) -> Option<&'a Arc<Source>> {
    let mut sole: Option<&Arc<Source>> = None;
    for leaf in Contents::of(pattern).leaves {
        let (source, _) = scope.holders(&leaf).into_iter().exactly_one().ok()?;
        if sole.replace(source).is_some_and(|other| other.number != source.number) {
            return None;
        }
    }
    sole.filter(|source| !scope.repeats_triples(source))
}

/// Whether a source can be sent the surveyed pattern as a whole, and has anything to do for it.
fn can_run(source: &Source, survey: &Survey, scope: &Scope) -> bool {
    let dialect = source.dialect();
    // A service whose IRI has a fragment is no address, but a part of the store that is asked.
    let is_its_own = |iri: &String| {
        dialect.local_services.contains(&iri.as_str()) || (source.is_outside() && iri.contains('#'))
    };
    let has_work = survey.reads_data || survey.requires_store || !survey.services.is_empty();
    let is_risky = survey.is_misjudged || scope.session.author == Author::Inference;
    let stays_here = survey.requires_local_evaluation || (is_risky && dialect.is_loose_with_types);
    has_work
        && survey.services.iter().all(is_its_own)
        && (!stays_here || survey.requires_store || source.is_outside())
}

/// About how many solutions the most selective part of a pattern has.
fn estimate(pattern: &GraphPattern, graph: Option<&NamedNodePattern>, scope: &Scope) -> u64 {
    use GraphPattern as P;
    let of = |inner| estimate(inner, graph, scope);
    match pattern {
        P::Bgp { patterns } => {
            let leaves = patterns
                .iter()
                .map(|triple| Leaf { triple: triple.clone(), graph: graph.cloned() });
            let matches = |leaf| scope.holders(&leaf).iter().map(|(_, own)| own.matches).sum();
            leaves.map(matches).min().unwrap_or(1)
        }
        P::Path { subject, object, .. }
            if algebra::variable(subject).is_none() || algebra::variable(object).is_none() =>
        {
            path::REACH
        }
        P::Path { .. } | P::Service { .. } => Summary::MANY,
        P::Values { bindings, .. } => bindings.len() as u64,
        P::Join { left, right } => of(left).min(of(right)),
        P::Union { left, right } => of(left) + of(right),
        P::Graph { name, inner } => estimate(inner, Some(name), scope),
        P::Filter { inner, .. } => of(inner).div_ceil(FILTER_DIVISOR),
        P::Slice { inner, length: Some(length), .. } => of(inner).min(*length as u64),
        P::Group { variables, .. } if variables.is_empty() => 1,
        P::LeftJoin { left: inner, .. }
        | P::Lateral { left: inner, .. }
        | P::Minus { left: inner, .. }
        | P::Extend { inner, .. }
        | P::OrderBy { inner, .. }
        | P::Project { inner, .. }
        | P::Distinct { inner }
        | P::Reduced { inner }
        | P::Slice { inner, .. }
        | P::Group { inner, .. } => of(inner),
    }
}
