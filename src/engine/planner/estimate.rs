//! How many rows a part gives, and at what cost, going by the data's statistics.

use super::Planner;
use crate::engine::automaton::Automaton;
use crate::engine::expression::Expression;
use crate::engine::logical::{
    Correlated, Group, Modifier, Operation, Part, Path, Scan, Subquery, Supplied,
};
use crate::engine::scalar::Comparison;
use crate::engine::slot::{Place, Slots};
use crate::engine::supplier::FanOut;
use crate::error::Result;
use crate::graph::Id;

/// Costs are in steps, of which reading one entry of an index is one.
const LOOKUP_COST: f64 = 3.0;
const SUBQUERY_COST: f64 = 20.0;

/// Positions are seldom independent, so a pattern that has matches is expected to keep this much.
const MIN_SELECTIVITY: f64 = 0.01;
/// The share of rows that pass a test of which nothing is known.
const TEST_SELECTIVITY: f64 = 0.5;
const EQUALITY_SELECTIVITY: f64 = 0.1;
/// How many times more nodes a path reaches than its first step does.
const PATH_GROWTH: f64 = 5.0;
const ROWS_PER_GROUP: f64 = 10.0;
/// Named graphs are counted only this far.
const MAX_COUNTED_GRAPHS: usize = 100;

/// What it costs to send a key, or to receive a row.
const TRANSFER_COST: f64 = 10.0;
/// A supplier with this many rows is expected to match every row that it is joined with. A smaller
/// one matches a share of them, in proportion to its size.
const UNSELECTIVE_ROWS: f64 = 1_000.0;
const WIDE_FAN_OUT: f64 = 3.0;
/// The share of a supplier's rows that is expected to be read if the best come first.
const RANKED_SHARE: f64 = 0.1;

#[derive(Clone, Copy)]
pub struct Estimate {
    /// The rows that come out for each that goes in.
    pub rows: f64,
    /// The cost of each row that goes in.
    pub cost: f64,
    /// The cost that arises once, of building hash tables.
    pub setup: f64,
}

impl Estimate {
    /// The estimate for passing each row on as it is.
    pub const NOTHING: Self = Self { rows: 1.0, cost: 0.0, setup: 0.0 };

    fn new(rows: f64, cost: f64) -> Self {
        Self { rows, cost, setup: 0.0 }
    }

    fn of_lookup(rows: f64) -> Self {
        Self::new(rows, LOOKUP_COST + rows)
    }

    pub fn then(self, next: Self) -> Self {
        // A product that is infinite would give no number when it meets a zero.
        let finite = |number: f64| number.min(1e100);
        Self {
            rows: finite(self.rows * next.rows),
            cost: finite(self.cost + self.rows * next.cost),
            setup: self.setup + next.setup,
        }
    }

    pub fn total_cost(self) -> f64 {
        self.setup + self.cost
    }

    /// Of two independent parts, the one with the lower rank is better done first.
    pub fn rank(self) -> f64 {
        (self.rows - 1.0) / self.cost.max(1.0)
    }
}

impl Planner<'_> {
    /// The estimate for a part, on rows that bind the slots `bound`.
    pub(super) fn estimate(&mut self, part: &Part, bound: &Slots) -> Result<Estimate> {
        self.work.step()?;
        let relevant: Slots = part.slots().filter(|slot| bound.contains(slot)).collect();
        let key = (std::ptr::from_ref(part).addr(), relevant);
        if let Some(estimate) = self.estimates.get(&key) {
            return Ok(*estimate);
        }
        let estimate = self.estimate_anew(&part.operation, &key.1)?;
        self.estimates.insert(key, estimate);
        Ok(estimate)
    }

    fn estimate_anew(&mut self, operation: &Operation, bound: &Slots) -> Result<Estimate> {
        Ok(match operation {
            Operation::Scan(scan) => Estimate::of_lookup(self.matches(scan, bound)),
            Operation::Path(path) => self.estimate_path(path, bound),
            Operation::Values(table) => {
                let mut rows = table.rows.len() as f64;
                if table.columns.iter().any(|column| bound.contains(column)) {
                    rows = rows.min(TEST_SELECTIVITY);
                }
                Estimate::new(rows, 1.0 + rows)
            }
            Operation::Supplied(supplied) => estimate_supplied(supplied, bound),
            Operation::NamedGraph(name) if name.is_given(bound) => Estimate::new(0.99, 1.0),
            Operation::NamedGraph(_) => Estimate::of_lookup(self.named_graph_count()),
            Operation::Union(branches) => {
                let mut sum = Estimate::new(0.0, 1.0);
                for branch in branches {
                    let estimate = self.estimate_group(branch, bound)?;
                    sum.rows += estimate.rows;
                    sum.cost += estimate.cost;
                    sum.setup += estimate.setup;
                }
                sum
            }
            Operation::Group(group) => self.estimate_group(group, bound)?,
            Operation::Subquery(subquery) => self.estimate_subquery(subquery, bound)?,
            Operation::Filter(condition) => match **condition {
                Expression::Compare(Comparison::Equal, _) | Expression::SameTerm(_) => {
                    Estimate::new(EQUALITY_SELECTIVITY, 1.0)
                }
                _ => Estimate::new(TEST_SELECTIVITY, 1.0),
            },
            Operation::Bind(..) => Estimate::new(1.0, 1.0),
            Operation::Optional(Correlated { pattern, .. }) => {
                let inner = self.estimate_group(pattern, bound)?;
                Estimate { rows: inner.rows.max(1.0), ..inner }
            }
            Operation::Exists(Correlated { pattern, .. }, _) => {
                Estimate { rows: TEST_SELECTIVITY, ..self.estimate_group(pattern, bound)? }
            }
        })
    }

    pub(super) fn estimate_group(&mut self, group: &Group, bound: &Slots) -> Result<Estimate> {
        let bound = bound - &group.sensitive();
        Ok(self.order(group, &bound, &bound)?.estimate)
    }

    fn estimate_subquery(&mut self, subquery: &Subquery, bound: &Slots) -> Result<Estimate> {
        let passed = bound & &(&subquery.pushable() | &subquery.body.parameters);
        let body = self.estimate_group(&subquery.body, &passed)?;
        let mut rows = match &subquery.modifier {
            Modifier::Aggregation(aggregation) if aggregation.keys.is_empty() => 1.0,
            Modifier::Aggregation(_) => (body.rows / ROWS_PER_GROUP).max(body.rows.min(1.0)),
            Modifier::Selection(selection) => {
                body.rows.min(selection.limit.unwrap_or(usize::MAX) as f64)
            }
        };
        if !bound.is_disjoint(&subquery.columns()) {
            rows = rows.min(1.0);
        }
        if passed.is_empty() {
            return Ok(Estimate { setup: body.total_cost(), ..Estimate::of_lookup(rows) });
        }
        Ok(Estimate { rows, cost: SUBQUERY_COST + body.cost, setup: body.setup })
    }

    fn matches(&self, scan: &Scan, bound: &Slots) -> f64 {
        let is_bound = scan.triple.map(|place| place.slot().is_some() && place.is_given(bound));
        let rows = self.matches_of(scan.triple.map(Place::constant), is_bound);
        rows * self.graph_share(scan.graph, bound)
    }

    /// The matches of a pattern with these constants, for one value in each bound position.
    fn matches_of(&self, constants: [Option<Id>; 3], is_bound: [bool; 3]) -> f64 {
        let quads = self.dataset.quads;
        let mut rows = quads.count(constants) as f64;
        if rows == 0.0 || !is_bound.contains(&true) {
            return rows;
        }
        let statistics = quads.statistics(constants[1]);
        let distinct = [statistics.subjects, statistics.predicates, statistics.objects];
        for (values, is_bound) in distinct.into_iter().zip(is_bound) {
            if is_bound {
                rows /= values.max(1) as f64;
            }
        }
        rows.max(MIN_SELECTIVITY)
    }

    fn graph_share(&self, graph: Option<Place>, bound: &Slots) -> f64 {
        let quads = self.dataset.quads;
        match graph {
            Some(Place::Constant(id)) => quads.graph_len(id) as f64 / quads.len().max(1) as f64,
            Some(variable) if variable.is_given(bound) => 1.0 / self.named_graph_count().max(1.0),
            _ => 1.0,
        }
    }

    fn named_graph_count(&self) -> f64 {
        self.dataset.named_graphs().take(MAX_COUNTED_GRAPHS).count() as f64
    }

    fn estimate_path(&self, path: &Path, bound: &Slots) -> Estimate {
        let [forward, backward] = self.reach_from_ends(path, bound);
        match (path.subject.is_given(bound), path.object.is_given(bound)) {
            (true, true) => {
                Estimate::new(TEST_SELECTIVITY, LOOKUP_COST * (1.0 + forward.min(backward)))
            }
            (false, true) => Estimate::new(backward, LOOKUP_COST * (1.0 + backward)),
            (_, false) => Estimate::new(forward, LOOKUP_COST * (1.0 + forward)),
        }
    }

    /// How many nodes a path reaches from its subject, and from its object.
    pub(super) fn reach_from_ends(&self, path: &Path, bound: &Slots) -> [f64; 2] {
        [
            self.reach(&path.forward, path.subject, bound),
            self.reach(&path.backward, path.object, bound),
        ]
    }

    fn reach(&self, automaton: &Automaton, start: Place, bound: &Slots) -> f64 {
        let is_bound = start.slot().is_some() && start.is_given(bound);
        let mut rows = 0.0;
        for edge in &automaton.start().edges {
            let positions = [is_bound && edge.is_forward, false, is_bound && !edge.is_forward];
            let first_step = self.matches_of(edge.pattern(start.constant()), positions);
            let goes_on = !automaton.states[edge.to].edges.is_empty();
            rows += if goes_on { PATH_GROWTH * first_step } else { first_step };
        }
        if automaton.start().accepts {
            rows += if start.is_given(bound) { 1.0 } else { self.dataset.quads.len() as f64 };
        }
        rows
    }
}

/// The estimate for a supplier, on rows that bind the slots `bound`.
fn estimate_supplied(supplied: &Supplied, bound: &Slots) -> Estimate {
    let profile = supplied.supplier.profile();
    let shared: Vec<_> = supplied.columns().filter(|(slot, _)| bound.contains(slot)).collect();
    if shared.is_empty() {
        let rows = if profile.can_rank { profile.size * RANKED_SHARE } else { profile.size };
        let rows = rows.max(profile.size.min(1.0));
        return Estimate::new(rows, TRANSFER_COST * rows);
    }
    let rows = (profile.size / UNSELECTIVE_ROWS).min(1.0);
    let by_keys = |rows: f64| Estimate::new(rows, TRANSFER_COST * (1.0 + rows));
    match shared.iter().filter_map(|(_, column)| column.key).min() {
        Some(FanOut::Narrow) => by_keys(rows),
        Some(FanOut::Wide) => by_keys(rows * WIDE_FAN_OUT),
        None => Estimate { rows, cost: 1.0 + rows, setup: TRANSFER_COST * profile.size },
    }
}
