//! Plans the steps that wait for suppliers, so that they wait as seldom as they can.

use super::{Input, Planner};
use crate::engine::logical::{Part, Supplied};
use crate::engine::plan::{Fetch, Flow, Matching, Step};
use crate::engine::slot::Slots;
use crate::engine::supplier::{FanOut, Pace};
use crate::error::Result;

/// Fetches whose keys are all known at one place.
struct Wave {
    position: usize,
    known: Slots,
    fetches: Vec<usize>,
}

impl Planner<'_> {
    pub(super) fn fetch(
        &mut self,
        part: &Part,
        supplied: &Supplied,
        input: &Input,
    ) -> Result<Step> {
        let number = self.fetches.len();
        let mut keys = Vec::new();
        for (position, (slot, column)) in supplied.columns().enumerate() {
            if column.key.is_some() && input.possible.contains(&slot) {
                keys.push(position);
            }
        }
        let mut flow = input.flow;
        if let Flow::Free(Pace::Top(_)) = flow {
            if supplied.supplier.profile().can_rank {
                self.ranked = Some(number);
            } else {
                flow = Flow::Free(Pace::All);
            }
        }
        let matching = Matching {
            columns: supplied.slots.clone(),
            keys: input.join_keys(&part.certain, &part.possible),
            equalities: Vec::new(),
        };
        let estimate = self.estimate(part, &input.possible)?.rows;
        self.fetches.push(Fetch {
            supplied: supplied.clone(),
            keys,
            matching,
            flow,
            is_single: input.is_single,
            is_requested: false,
            estimate,
        });
        Ok(Step::Fetch(number))
    }

    /// Adds steps that send several fetches together, where none would gain a key by waiting for
    /// another. `known` has the slots that are certain before each step.
    pub(super) fn add_requests(&mut self, steps: &mut Vec<Step>, known: Vec<Slots>) {
        let mut waves = Vec::<Wave>::new();
        for (position, (step, known)) in steps.iter().zip(known).enumerate() {
            for number in first_fetches(step) {
                let fetch = &self.fetches[number];
                if let Some(wave) = waves.last_mut()
                    && can_go_early(fetch, &wave.known)
                {
                    wave.fetches.push(number);
                } else if can_go_early(fetch, &known) {
                    waves.push(Wave { position, known: known.clone(), fetches: vec![number] });
                }
            }
        }
        for wave in waves.into_iter().rev().filter(|wave| wave.fetches.len() > 1) {
            for number in &wave.fetches {
                self.fetches[*number].is_requested = true;
            }
            steps.insert(wave.position, Step::Request(wave.fetches));
        }
    }
}

/// The fetches that a step hands its own input to.
fn first_fetches(step: &Step) -> Vec<usize> {
    let of_first = |steps: &Vec<Step>| steps.first().map(first_fetches).unwrap_or_default();
    match step {
        Step::Fetch(number) => vec![*number],
        Step::Optional { steps, .. } | Step::Exists { steps, .. } => of_first(steps),
        Step::Union { branches, .. } => branches.iter().flat_map(of_first).collect(),
        _ => Vec::new(),
    }
}

/// Whether all its keys are known, and its whole answer for a batch is expected to be small.
fn can_go_early(fetch: &Fetch, known: &Slots) -> bool {
    let profile = fetch.supplied.supplier.profile();
    let is_narrow =
        |key: &usize| profile.is_small || profile.columns[*key].key == Some(FanOut::Narrow);
    !fetch.is_requested
        && !matches!(fetch.flow, Flow::Free(Pace::Top(_)))
        && fetch.keys.iter().all(|key| known.contains(&fetch.supplied.slots[*key]))
        && fetch.keys.iter().any(is_narrow)
}
