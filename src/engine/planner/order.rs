//! The order in which the parts of a group run.

use super::Planner;
use super::estimate::Estimate;
use crate::engine::logical::{Group, Operation, Part};
use crate::engine::slot::Slots;
use crate::error::Result;

/// In a group of up to this many parts, each is tried as the first.
const MAX_PARTS_TRIED_FIRST: usize = 16;
/// Once this many estimates have been made, each group gets only one try.
const MAX_THOROUGH_STEPS: u64 = 20_000;

pub struct Order<'g> {
    pub parts: Vec<&'g Part>,
    pub estimate: Estimate,
}

/// Which parts are chosen before others, whatever their rank.
#[derive(PartialEq, PartialOrd)]
enum Urgency {
    Usual,
    /// An OPTIONAL never takes a row away.
    Optional,
    /// It shares no variable with the rows so far, and so multiplies them.
    Product,
}

/// An order that is being chosen.
#[derive(Clone)]
struct Draft<'g> {
    group: &'g Group,
    /// The numbers of the parts that are left, each with those of the parts that it waits for.
    waiting: Vec<(usize, Vec<usize>)>,
    chosen: Vec<&'g Part>,
    certain: Slots,
    possible: Slots,
    estimate: Estimate,
}

impl Planner<'_> {
    /// The cheapest order that is found, for rows that bind `certain` and may bind `possible`.
    pub(super) fn order<'g>(
        &mut self,
        group: &'g Group,
        certain: &Slots,
        possible: &Slots,
    ) -> Result<Order<'g>> {
        let mut waiting = Vec::new();
        for (number, part) in group.parts.iter().enumerate() {
            self.work.step()?;
            let earlier = (0..number).filter(|earlier| part.must_follow(&group.parts[*earlier]));
            waiting.push((number, earlier.collect()));
        }
        let start = Draft {
            group,
            waiting,
            chosen: Vec::new(),
            certain: certain.clone(),
            possible: possible.clone(),
            estimate: Estimate::NOTHING,
        };
        let mut best = self.complete(start.clone(), f64::INFINITY)?;
        if group.parts.len() <= MAX_PARTS_TRIED_FIRST && self.work.steps() < MAX_THOROUGH_STEPS {
            for (number, part) in start.ready() {
                if part.certain.is_empty() || std::ptr::eq(part, best.chosen[0]) {
                    continue;
                }
                let mut draft = start.clone();
                draft.choose(number, self.estimate(part, possible)?);
                let draft = self.complete(draft, best.estimate.total_cost())?;
                if draft.estimate.total_cost() < best.estimate.total_cost() {
                    best = draft;
                }
            }
        }
        Ok(Order { parts: best.chosen, estimate: best.estimate })
    }

    /// Adds the best next part until none is left, or until the cost has reached `max_cost`.
    fn complete<'g>(&mut self, mut draft: Draft<'g>, max_cost: f64) -> Result<Draft<'g>> {
        while draft.estimate.total_cost() < max_cost {
            let mut best: Option<((Urgency, f64), usize, Estimate)> = None;
            for (number, part) in draft.ready() {
                let estimate = self.estimate(part, &draft.possible)?;
                let merit = (urgency(part, estimate, &draft.possible), estimate.rank());
                if best.as_ref().is_none_or(|(best_merit, ..)| merit < *best_merit) {
                    best = Some((merit, number, estimate));
                }
            }
            // The first part that is left is always ready, so this is the end.
            let Some((_, number, estimate)) = best else { break };
            draft.choose(number, estimate);
        }
        Ok(draft)
    }
}

fn urgency(part: &Part, estimate: Estimate, bound: &Slots) -> Urgency {
    if let Operation::Optional(_) = part.operation {
        return Urgency::Optional;
    }
    if estimate.rows > 1.0 && !part.slots().any(|slot| bound.contains(&slot)) {
        return Urgency::Product;
    }
    Urgency::Usual
}

impl<'g> Draft<'g> {
    /// The parts that may come next, with their numbers.
    fn ready(&self) -> impl Iterator<Item = (usize, &'g Part)> {
        let unblocked = self.waiting.iter().filter(|(_, awaited)| awaited.is_empty());
        let parts = unblocked.map(|(number, _)| (*number, &self.group.parts[*number]));
        parts.filter(|(_, part)| part.needs.is_subset(&self.certain))
    }

    fn choose(&mut self, chosen: usize, estimate: Estimate) {
        self.waiting.retain(|(number, _)| *number != chosen);
        for (_, awaited) in &mut self.waiting {
            if let Ok(position) = awaited.binary_search(&chosen) {
                awaited.remove(position);
            }
        }
        let part = &self.group.parts[chosen];
        self.chosen.push(part);
        self.certain.extend(&part.certain);
        self.possible.extend(&part.possible);
        self.estimate = self.estimate.then(estimate);
    }
}
