//! Chooses the steps for a group: their order, and how each is joined.

mod demand;
mod estimate;
mod fetches;
mod input;
mod joins;
mod order;
mod subqueries;

use rustc_hash::FxHashMap;

use super::dataset::Dataset;
use super::logical::{Correlated, Group, Operation, Outcome, Part};
use super::plan::{Fetch, Plan, Stash, Step};
use super::slot::{Layout, Slots};
use super::supplier::Pace;
use super::work::Work;
use crate::error::Result;
use estimate::Estimate;
use input::Input;

/// What is wanted of a whole query.
#[derive(Default)]
pub struct Goal {
    /// If there are any, each combination of values in these slots is wanted at least once, and
    /// the rest may be left out.
    pub wanted: Option<Slots>,
    pub pace: Pace,
}

/// `has_suppliers` says that its rows have to be waited for.
pub fn plan(
    group: &Group,
    layout: Layout,
    dataset: &Dataset<'_>,
    goal: &Goal,
    has_suppliers: bool,
) -> Result<Plan> {
    let mut planner = Planner {
        dataset,
        has_suppliers,
        layout,
        estimates: FxHashMap::default(),
        work: Work::new(),
        hash_joins: 0,
        fetches: Vec::new(),
        ranked: None,
        adaptive_depth: 0,
    };
    let steps = planner.group(group, Input::start(goal.pace), goal.wanted.as_ref())?;
    let Planner { layout, hash_joins, fetches, .. } = planner;
    Ok(Plan { steps, layout, hash_joins, fetches })
}

struct Planner<'a> {
    dataset: &'a Dataset<'a>,
    has_suppliers: bool,
    layout: Layout,
    /// By a part's address, and by those of its slots that are bound.
    estimates: FxHashMap<(usize, Slots), Estimate>,
    work: Work,
    hash_joins: usize,
    fetches: Vec<Fetch>,
    /// The fetch that gives its best rows first, for the innermost ORDER BY.
    ranked: Option<usize>,
    /// How many adaptive steps have the part that is being planned inside their hash joins.
    adaptive_depth: usize,
}

impl Planner<'_> {
    /// Steps that join each row of the input with the rows of the group.
    fn group(
        &mut self,
        group: &Group,
        mut input: Input,
        wanted: Option<&Slots>,
    ) -> Result<Vec<Step>> {
        let hidden = &group.sensitive() & &input.possible;
        input.certain.retain(|slot| !hidden.contains(slot));
        input.possible.retain(|slot| !hidden.contains(slot));
        let mut parts = self.order(group, &input.certain, &input.possible)?.parts;
        let wanted = match wanted {
            Some(wanted) if !group.is_volatile => Some(wanted | &hidden),
            _ => None,
        };
        if let Some(wanted) = &wanted {
            demand::drop_unused(&mut parts, &input.possible, wanted);
        }
        let mut steps = self.sequence(&parts, input, wanted.as_ref())?;
        if !hidden.is_empty() {
            let stash = |slot| Stash { slot, aside: self.layout.add_hidden() };
            let stashes: Vec<_> = hidden.into_iter().map(stash).collect();
            steps.insert(0, Step::Hide(stashes.clone()));
            steps.push(Step::Restore(stashes));
        }
        Ok(steps)
    }

    /// Steps for parts whose order is settled.
    fn sequence(
        &mut self,
        mut parts: &[&Part],
        mut input: Input,
        wanted: Option<&Slots>,
    ) -> Result<Vec<Step>> {
        let mut steps = Vec::new();
        let mut known = Vec::new();
        while let [part, later @ ..] = parts {
            let mut planned = 1;
            if wanted.is_some_and(|wanted| demand::is_test(part, later, &input.certain, wanted)) {
                steps.push(self.test(part, &input)?);
            } else if let Some((product, length)) = self.product(parts, &input)? {
                steps.extend(product);
                planned = length;
            } else {
                steps.extend(self.join(part, &input)?);
            }
            if self.has_suppliers {
                known.resize(steps.len(), input.certain.clone());
            }
            for part in &parts[..planned] {
                input.pass(part);
            }
            parts = &parts[planned..];
        }
        self.add_requests(&mut steps, known);
        Ok(steps)
    }

    /// A step that keeps each row for which the part has a match.
    fn test(&mut self, part: &Part, input: &Input) -> Result<Step> {
        if let Operation::Scan(scan) = part.operation {
            return Ok(Step::Scan { scan, is_test: true, is_driver: false, estimate: 1.0 });
        }
        let steps = self.join(part, &input.nested(Pace::Enough(1)))?;
        Ok(Step::Exists { tag: self.layout.add_hidden(), steps, outcome: Outcome::KeepMatched })
    }

    /// Steps that run a part with the values of each row of the input.
    fn lookups(&mut self, part: &Part, input: &Input) -> Result<Vec<Step>> {
        let step = match &part.operation {
            Operation::Scan(scan) => {
                let estimate = self.estimate(part, &input.possible)?.rows;
                Step::Scan { scan: *scan, is_test: false, is_driver: input.is_single, estimate }
            }
            Operation::Path(path) => {
                let estimate = self.estimate(part, &input.possible)?.rows;
                let [forward, backward] = self.reach_from_ends(path, &input.possible);
                Step::Path { path: path.clone(), prefers_forward: forward <= backward, estimate }
            }
            Operation::Values(table) => Step::Values(table.clone()),
            Operation::Supplied(supplied) => self.fetch(part, supplied, input)?,
            Operation::NamedGraph(name) => Step::NamedGraph(*name),
            Operation::Union(groups) => {
                let mut branches = Vec::new();
                for group in groups {
                    branches.push(self.group(group, input.tagged(), None)?);
                }
                Step::Union { tag: self.layout.add_hidden(), branches }
            }
            Operation::Group(group) => return self.group(group, input.clone(), None),
            Operation::Subquery(subquery) => self.subquery(subquery, &part.reads, input)?,
            Operation::Filter(condition) => Step::Filter(condition.clone()),
            Operation::Bind(slot, value) => Step::Bind(*slot, value.clone()),
            Operation::Optional(optional) => {
                let steps = self.correlated(optional, &input.tagged(), None)?;
                Step::Optional { tag: self.layout.add_hidden(), steps }
            }
            Operation::Exists(exists, outcome) => {
                let wanted = exists.conditions.iter().flat_map(Part::slots).collect();
                let steps =
                    self.correlated(exists, &input.nested(Pace::Enough(1)), Some(&wanted))?;
                Step::Exists { tag: self.layout.add_hidden(), steps, outcome: *outcome }
            }
        };
        Ok(vec![step])
    }

    fn correlated(
        &mut self,
        Correlated { pattern, conditions }: &Correlated,
        input: &Input,
        wanted: Option<&Slots>,
    ) -> Result<Vec<Step>> {
        let conditions: Vec<_> = conditions.iter().collect();
        let mut steps = self.join_group(pattern, &conditions, input, wanted)?;
        let joined = Input {
            certain: &input.certain | &pattern.certain,
            possible: &input.possible | &pattern.possible,
            is_single: false,
            flow: input.flow,
        };
        steps.extend(self.sequence(&conditions, joined, None)?);
        Ok(steps)
    }
}
