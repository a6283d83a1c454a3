//! Chooses between looking rows up and joining them with a hash table.
//!
//! Lookups stream, and need no memory, so they are the rule. Where they may repeat much work, the
//! step is adaptive: no estimate has to be right about how many rows will come. Work that a
//! store does cannot be counted, so with suppliers the choice is made beforehand.

use super::estimate::Estimate;
use super::{Input, Planner};
use crate::engine::expression::Expression;
use crate::engine::logical::{Group, Operation, Part, Subquery};
use crate::engine::plan::{Equality, HashJoin, Matching, Step};
use crate::engine::scalar::Comparison;
use crate::engine::slot::Slots;
use crate::engine::supplier::Pace;
use crate::error::Result;

/// An adaptive step holds its pattern twice, so only this many may be nested in the second copy.
const MAX_ADAPTIVE_DEPTH: usize = 2;
/// A VALUES block of up to this many rows is searched without a table.
const MAX_UNHASHED_ROWS: usize = 8;
/// Less waste than this is not worth a table.
const MIN_PATIENCE: f64 = 2_000.0;

/// The side of a join that can run without the other.
struct Inner<'g> {
    parts: Parts<'g>,
    certain: Slots,
    possible: Slots,
}

enum Parts<'g> {
    Group(&'g Group),
    Ordered(&'g [&'g Part]),
}

impl Planner<'_> {
    /// Steps that apply a part to each row of the input.
    pub(super) fn join(&mut self, part: &Part, input: &Input) -> Result<Vec<Step>> {
        if input.is_single || !part.reads.is_empty() {
            return self.lookups(part, input);
        }
        let is_shared = !part.possible.is_disjoint(&input.possible);
        let needs_table = match &part.operation {
            Operation::Values(table) if is_shared && table.rows.len() > MAX_UNHASHED_ROWS => true,
            Operation::Subquery(subquery) if self.has_suppliers && !part.is_volatile => {
                return Ok(vec![Step::HashJoin(self.batched(part, subquery, input)?)]);
            }
            Operation::Subquery(subquery) => {
                part.is_volatile || subquery.pushable().is_disjoint(&input.possible)
            }
            // It has one result, however many rows it is joined with.
            Operation::Union(_) | Operation::Group(_) => part.is_volatile,
            Operation::Path(_) => false,
            _ => return self.lookups(part, input),
        };
        let parts = [part];
        let inner = Inner::of_parts(&parts);
        if needs_table {
            return Ok(vec![Step::HashJoin(self.hash_join(&inner, Vec::new(), input)?)]);
        }
        let lookups = self.lookups(part, input)?;
        self.adaptive(lookups, &inner, Vec::new(), input)
    }

    /// Steps that join each row with the pattern of an OPTIONAL or an EXISTS. The `conditions` will
    /// follow them.
    pub(super) fn join_group(
        &mut self,
        group: &Group,
        conditions: &[&Part],
        input: &Input,
        wanted: Option<&Slots>,
    ) -> Result<Vec<Step>> {
        if input.is_single || !group.parameters.is_empty() {
            return self.group(group, input.clone(), wanted);
        }
        let inner = Inner {
            parts: Parts::Group(group),
            certain: group.certain.clone(),
            possible: group.possible.clone(),
        };
        let equalities = inner.equalities(conditions, input);
        let is_by_value = !equalities.is_empty() && group.certain.is_disjoint(&input.possible);
        if group.is_volatile || (self.has_suppliers && is_by_value) {
            return Ok(vec![Step::HashJoin(self.hash_join(&inner, equalities, input)?)]);
        }
        let lookups = self.group(group, input.clone(), wanted)?;
        self.adaptive(lookups, &inner, equalities, input)
    }

    /// Steps for the first parts that share no variable with the input, and how many parts they
    /// cover. `None` if those parts are better joined one by one.
    pub(super) fn product(
        &mut self,
        parts: &[&Part],
        input: &Input,
    ) -> Result<Option<(Vec<Step>, usize)>> {
        if input.is_single || parts[0].certain.is_empty() {
            return Ok(None);
        }
        let (own, filters) = independent_start(parts, input);
        let inner = Inner::of_parts(&own);
        let equalities = inner.equalities(&filters, input);
        if (own.len() < 2 && equalities.is_empty()) || self.adaptive_depth >= MAX_ADAPTIVE_DEPTH {
            return Ok(None);
        }
        let mut lookups = Vec::new();
        let mut passed = input.clone();
        for part in &own {
            if !self.has_suppliers {
                lookups.extend(self.join(part, &passed)?);
            }
            passed.pass(part);
        }
        let mut steps = vec![if self.has_suppliers {
            Step::HashJoin(self.hash_join(&inner, equalities, input)?)
        } else {
            self.adaptive_step(lookups, &inner, equalities, input)?
        }];
        steps.extend(self.sequence(&filters, passed, None)?);
        Ok(Some((steps, own.len() + filters.len())))
    }

    /// An adaptive step around the lookups, or the lookups alone if a table could not be better.
    fn adaptive(
        &mut self,
        lookups: Vec<Step>,
        inner: &Inner<'_>,
        equalities: Vec<Equality>,
        input: &Input,
    ) -> Result<Vec<Step>> {
        if (is_direct(&lookups) && equalities.is_empty())
            || self.has_suppliers
            || self.adaptive_depth >= MAX_ADAPTIVE_DEPTH
        {
            return Ok(lookups);
        }
        Ok(vec![self.adaptive_step(lookups, inner, equalities, input)?])
    }

    fn adaptive_step(
        &mut self,
        lookups: Vec<Step>,
        inner: &Inner<'_>,
        equalities: Vec<Equality>,
        input: &Input,
    ) -> Result<Step> {
        self.adaptive_depth += 1;
        let join = self.hash_join(inner, equalities, input)?;
        self.adaptive_depth -= 1;
        let patience = self.estimate_alone(inner)?.total_cost().max(MIN_PATIENCE) as u64;
        Ok(Step::Adaptive { lookups, join, patience })
    }

    fn hash_join(
        &mut self,
        inner: &Inner<'_>,
        equalities: Vec<Equality>,
        input: &Input,
    ) -> Result<HashJoin> {
        let steps = match inner.parts {
            Parts::Group(group) => self.group(group, Input::start(Pace::All), None)?,
            Parts::Ordered(parts) => self.sequence(parts, Input::start(Pace::All), None)?,
        };
        Ok(self.table_of(steps, inner, equalities, input))
    }

    /// Runs a subquery once for each batch, since once for each row would take a request each time.
    fn batched(&mut self, part: &Part, subquery: &Subquery, input: &Input) -> Result<HashJoin> {
        let parts = [part];
        let inner = Inner::of_parts(&parts);
        let passed = &subquery.pushable() & &input.certain;
        if passed.is_empty() {
            return self.hash_join(&inner, Vec::new(), input);
        }
        let mut given = Input::start(Pace::All);
        given.is_single = false;
        given.certain.clone_from(&passed);
        given.possible.clone_from(&passed);
        let steps = self.modified(subquery, given)?;
        let join = self.table_of(steps, &inner, Vec::new(), input);
        Ok(HashJoin { passed: passed.into_iter().collect(), ..join })
    }

    fn table_of(
        &mut self,
        steps: Vec<Step>,
        inner: &Inner<'_>,
        equalities: Vec<Equality>,
        input: &Input,
    ) -> HashJoin {
        let matching = Matching {
            columns: inner.possible.iter().copied().collect(),
            keys: input.join_keys(&inner.certain, &inner.possible),
            equalities,
        };
        self.hash_joins += 1;
        HashJoin { number: self.hash_joins - 1, steps, passed: Vec::new(), matching }
    }

    fn estimate_alone(&mut self, inner: &Inner<'_>) -> Result<Estimate> {
        let mut bound = Slots::new();
        let parts = match inner.parts {
            Parts::Group(group) => return self.estimate_group(group, &bound),
            Parts::Ordered(parts) => parts,
        };
        let mut estimate = Estimate::NOTHING;
        for part in parts {
            estimate = estimate.then(self.estimate(part, &bound)?);
            bound.extend(&part.possible);
        }
        Ok(estimate)
    }
}

impl<'g> Inner<'g> {
    fn of_parts(parts: &'g [&'g Part]) -> Self {
        Self {
            parts: Parts::Ordered(parts),
            certain: parts.iter().flat_map(|part| &part.certain).copied().collect(),
            possible: parts.iter().flat_map(|part| &part.possible).copied().collect(),
        }
    }

    /// The conditions that compare a value of the input with one of this side.
    fn equalities(&self, conditions: &[&Part], input: &Input) -> Vec<Equality> {
        // A slot that both sides may bind is known only from a side that always does.
        let outer_slots = &(&input.possible - &self.possible) | &input.certain;
        let inner_slots = &(&self.possible - &input.possible) | &self.certain;
        let is_about = |expression: &Expression, slots: &Slots| {
            let read = expression.slots();
            !read.is_empty() && read.is_subset(slots)
        };
        let mut equalities = Vec::new();
        for part in conditions.iter().filter(|part| !part.is_volatile) {
            if let Operation::Filter(condition) = &part.operation
                && let Expression::Compare(Comparison::Equal, pair) | Expression::SameTerm(pair) =
                    &**condition
            {
                let [a, b] = &**pair;
                let fits = |(outer, inner): &(&Expression, &Expression)| {
                    is_about(outer, &outer_slots) && is_about(inner, &inner_slots)
                };
                if let Some((outer, inner)) = [(a, b), (b, a)].into_iter().find(fits) {
                    equalities.push(Equality { outer: outer.clone(), inner: inner.clone() });
                }
            }
        }
        equalities
    }
}

/// The first parts, as far as they are joined with each other and need nothing of the input. The
/// second list has the filters between those parts that do need the input.
fn independent_start<'g>(parts: &[&'g Part], input: &Input) -> (Vec<&'g Part>, Vec<&'g Part>) {
    let mut own = Vec::new();
    let mut filters = Vec::<&Part>::new();
    let mut slots = Slots::new();
    for part in parts.iter().copied().take_while(|part| !part.is_volatile) {
        let is_joined = own.is_empty() || part.slots().any(|slot| slots.contains(&slot));
        let is_independent = is_joined && part.reads.is_subset(&slots);
        let is_own = match part.operation {
            Operation::Filter(_) if !is_independent => {
                filters.push(part);
                continue;
            }
            Operation::Filter(_) => true,
            // If the input has a value in its slot, that is the key of the join.
            Operation::Bind(slot, _) => {
                is_independent && !filters.iter().any(|filter| filter.reads.contains(&slot))
            }
            _ => is_independent && filters.is_empty() && part.possible.is_disjoint(&input.possible),
        };
        if !is_own {
            break;
        }
        own.push(part);
        slots.extend(part.possible.difference(&input.possible));
    }
    (own, filters)
}

/// Whether the steps do nothing but read their results from an index or a table.
fn is_direct(steps: &[Step]) -> bool {
    match steps {
        [] | [Step::Scan { .. } | Step::Values(_) | Step::HashJoin(_)] => true,
        [Step::Adaptive { .. }] => true,
        [Step::Union { branches, .. }] => branches.iter().all(|branch| is_direct(branch)),
        _ => false,
    }
}
