//! A part of the query that goes to its sources as a sub-query.

mod keys;
mod ranking;
mod reading;
mod requests;

use std::collections::HashSet;
use std::sync::Arc;
use std::sync::atomic::AtomicU64;

use itertools::Itertools;
use oxrdf::Variable;
use spargebra::algebra::{AggregateExpression, Expression, GraphPattern};

use super::algebra::{self, is_subquery};
use super::draft::{Body, Draft, FILTER_DIVISOR};
use super::leaf::{Contents, Leaf};
use super::scope::Scope;
use super::survey::Survey;
use crate::dataset::{Range, Summary};
use crate::engine::{Column, Demand, FanOut, Pace, Profile, Supplier, Supply};
use crate::sparql::{Printer, walk};
use crate::text::one_line;

/// This many rows cost less than the round trip that waiting for keys would add.
const FEW_ROWS: u64 = 200;
/// With more sources than this, keys are worth waiting for, since they tell which to ask.
const FEW_SOURCES: usize = 3;
/// A plan names up to this many sources.
const MAX_LISTED: usize = 8;

/// What the rest of the query needs of a part's solutions.
#[derive(Clone, Default)]
pub struct Needs {
    /// The variables that it looks at.
    pub variables: HashSet<Variable>,
    /// It does not matter how often a solution comes.
    pub is_set: bool,
    /// Conditions that it applies later. A source may apply them too, but need not.
    pub hints: Vec<Expression>,
    /// The first keys of an ORDER BY that has a LIMIT.
    pub order: Vec<SortVariable>,
}

#[derive(Clone)]
pub struct SortVariable {
    pub variable: Variable,
    pub is_descending: bool,
}

/// The partial aggregates that each source computes.
#[derive(Default)]
pub struct Grouping {
    /// Keys that are computed first.
    pub bindings: Vec<(Variable, Expression)>,
    pub keys: Vec<Variable>,
    pub aggregates: Vec<(Variable, AggregateExpression)>,
}

pub struct Fragment {
    scope: Arc<Scope>,
    draft: Draft,
    grouping: Option<Grouping>,
    hints: Vec<Expression>,
    is_set: bool,
    /// The columns of its requests. Those of the profile come first.
    asked: Vec<Variable>,
    /// The variables that cannot be literals.
    resources: HashSet<Variable>,
    /// A row that comes twice is given once.
    drops_repeats: bool,
    order: Vec<SortVariable>,
    profile: Profile,
    /// What asking by keys has cost so far, in rows.
    spent: AtomicU64,
}

impl Fragment {
    pub fn new(
        scope: &Arc<Scope>,
        draft: Draft,
        needs: &Needs,
        grouping: Option<Grouping>,
    ) -> Self {
        let mut pattern = draft.body.pattern();
        let all = walk::in_scope(&pattern);
        let mut asked: Vec<_> = match &grouping {
            Some(Grouping { keys, aggregates, .. }) => {
                keys.iter().chain(aggregates.iter().map(|(target, _)| target)).cloned().collect()
            }
            None if is_subquery(&pattern) => all.clone(),
            None => all.iter().filter(|name| needs.variables.contains(name)).cloned().collect(),
        };
        let leaves = Contents::of(&mut pattern).leaves;
        let subjects: HashSet<_> =
            leaves.iter().filter_map(|leaf| algebra::variable(&leaf.triple.subject)).collect();
        let resources = if draft.is_basic() { resources(&leaves) } else { HashSet::new() };
        let is_certain = |name: &Variable| draft.certain.contains(name);
        let mut hints = needs.hints.clone();
        hints.retain(|hint| Survey::of_expression(hint).mentions.iter().all(is_certain));

        let has_unstable_labels = has_unstable_labels(&draft, &asked);
        if has_unstable_labels {
            scope.session.forbid_pacing();
        }
        let is_few = |bound| bound <= FEW_ROWS && draft.holders.len() <= FEW_SOURCES;
        let is_read_whole = draft.bound().is_some_and(|bound| is_few(bound) || has_unstable_labels);
        // A LIMIT might pick other rows for each batch of keys.
        let survey = Survey::of(&mut pattern);
        let takes_keys = !is_read_whole && !survey.has_slice && !survey.is_volatile;
        let column = |variable: &Variable| {
            let fan_out = if subjects.contains(variable) { FanOut::Narrow } else { FanOut::Wide };
            let key = if takes_keys && is_certain(variable) { Some(fan_out) } else { None };
            Column { variable: variable.clone(), is_certain: is_certain(variable), key }
        };
        let size = expected_size(&draft, &hints, grouping.as_ref());
        let mut order = Vec::new();
        if !draft.is_sealed && grouping.is_none() {
            let keys = needs.order.iter().take_while(|key| is_uniform(&draft, &key.variable));
            order.extend(keys.cloned());
        }
        let profile = Profile {
            columns: asked.iter().map(column).collect(),
            size: size as f64,
            is_small: size < Summary::MANY / FILTER_DIVISOR,
            can_rank: !order.is_empty(),
            is_ordered: is_ordered(&pattern),
        };

        let drops_repeats = !needs.is_set && grouping.is_none() && may_give_repeats(&draft, scope);
        // Only all of a solution's variables tell a repeat from another solution.
        if drops_repeats {
            asked = asked.into_iter().chain(all).unique().collect();
        }
        Self {
            scope: scope.clone(),
            draft,
            grouping,
            hints,
            is_set: needs.is_set,
            asked,
            resources,
            drops_repeats,
            order,
            profile,
            spent: AtomicU64::new(0),
        }
    }

    /// The position of a variable among its columns. `None` if it has no such column.
    pub fn column(&self, variable: &Variable) -> Option<usize> {
        self.profile.columns.iter().position(|column| column.variable == *variable)
    }

    /// The pattern as the caller wrote it.
    fn shown(&self) -> String {
        Printer::keeping_names().elements(&self.draft.body.pattern())
    }
}

impl Supplier for Fragment {
    fn profile(&self) -> &Profile {
        &self.profile
    }

    fn describe(&self) -> String {
        let holders = &self.draft.holders;
        let listed = holders.iter().take(MAX_LISTED);
        let mut names = listed.map(|holder| format!("`{}`", holder.source.name())).join(", ");
        if holders.len() > MAX_LISTED {
            names += &format!(" and {} more", holders.len() - MAX_LISTED);
        }
        let Some(first) = holders.first() else {
            return "no sub-query, since no source has a match".into();
        };
        let mut printer = Printer::keeping_names();
        let select = self.select(first, None, false, &mut printer);
        format!(
            "sub-query to {names}: {}",
            one_line(&printer.query(&select, &self.scope.dataset_clauses()))
        )
    }

    fn supply(self: Arc<Self>, Demand { keys, mut pace }: Demand) -> Supply {
        let can_pace =
            !self.draft.is_sealed && self.grouping.is_none() && self.scope.session.is_paced();
        if !can_pace {
            pace = Pace::All;
        }
        let (requests, is_whole) = self.requests(keys, matches!(pace, Pace::Top(_)));
        let is_lasting = is_whole && (pace == Pace::All || self.profile.is_small);
        Supply { is_lasting, chunks: reading::read(self, requests, pace) }
    }
}

/// The variables that some leaf has elsewhere than as its object, and so cannot be literals.
fn resources(leaves: &[Leaf]) -> HashSet<Variable> {
    let mut resources = HashSet::new();
    for leaf in leaves {
        let object = algebra::variable(&leaf.triple.object);
        let variables = walk::in_scope(&leaf.pattern());
        resources.extend(variables.into_iter().filter(|name| Some(name) != object));
    }
    resources
}

/// Whether the sources may give a solution of a basic pattern more than once.
fn may_give_repeats(draft: &Draft, scope: &Scope) -> bool {
    // A store that must not scan is not asked for DISTINCT rows.
    let lacks_distinct = draft.holders.iter().any(|holder| holder.source.reader.must_not_scan());
    draft.is_basic() && (draft.may_overlap() || !draft.can_compose(scope) || lacks_distinct)
}

fn expected_size(draft: &Draft, hints: &[Expression], grouping: Option<&Grouping>) -> u64 {
    let has_filter = matches!(&draft.body, Body::Basic { filters, .. } if !filters.is_empty());
    match grouping {
        Some(grouping) if grouping.keys.is_empty() => draft.holders.len() as u64,
        None if hints.is_empty() && !has_filter => draft.size(),
        _ => draft.size().div_ceil(FILTER_DIVISOR),
    }
}

/// Whether some source is known to give blank nodes here, and to label them anew in each reply.
fn has_unstable_labels(draft: &Draft, columns: &[Variable]) -> bool {
    draft.holders.iter().filter(|holder| !holder.source.dialect().stable_labels).any(|holder| {
        columns.iter().filter_map(|name| holder.ranges.get(name)).any(|range| range.has_blank_nodes)
    })
}

/// Whether the values of a variable that were seen at all its sources are of one kind.
fn is_uniform(draft: &Draft, variable: &Variable) -> bool {
    let mut all = Range::default();
    for holder in &draft.holders {
        match holder.ranges.get(variable) {
            Some(range) if range.is_uniform() => all.widen(range),
            _ => return false,
        }
    }
    all.is_uniform()
}

/// Whether it is a subquery with an ORDER BY.
fn is_ordered(pattern: &GraphPattern) -> bool {
    use GraphPattern as P;
    match pattern {
        P::Slice { inner, .. }
        | P::Distinct { inner }
        | P::Reduced { inner }
        | P::Project { inner, .. } => is_ordered(inner),
        _ => matches!(pattern, P::OrderBy { .. }),
    }
}
