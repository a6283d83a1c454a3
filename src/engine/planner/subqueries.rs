//! Plans grouping and the solution modifiers, and finds those that an index can answer.

use super::{Input, Planner};
use crate::engine::expression::Expression;
use crate::engine::logical::{Aggregate, Group, Modifier, Operation, Scan, Selection, Subquery};
use crate::engine::plan::{Flow, Keys, Step};
use crate::engine::slot::{Place, Slot, Slots};
use crate::engine::supplier::Pace;
use crate::error::Result;

impl Planner<'_> {
    /// A step that runs a subquery for each row. `reads` are the slots outside it that it looks at.
    pub(super) fn subquery(
        &mut self,
        subquery: &Subquery,
        reads: &Slots,
        input: &Input,
    ) -> Result<Step> {
        let passed = &input.possible & &(&subquery.pushable() | reads);
        let steps = if passed.is_empty()
            && let Some(steps) = self.answered_by_index(subquery)
        {
            steps
        } else {
            let certain = &input.certain & &passed;
            let input = input.nested(pace_of_body(subquery, input.flow));
            self.modified(subquery, Input { certain, possible: passed.clone(), ..input })?
        };
        let columns = subquery.columns().into_iter().collect();
        Ok(Step::Subquery { passed: passed.into_iter().collect(), steps, columns })
    }

    /// The steps of a subquery's body, followed by those of its modifier.
    pub(super) fn modified(&mut self, subquery: &Subquery, input: Input) -> Result<Vec<Step>> {
        let mut wanted = None;
        if let Modifier::Selection(Selection { is_distinct: true, .. }) = subquery.modifier {
            let keys = subquery.expressions().into_iter().flat_map(Expression::slots);
            wanted = Some(keys.chain(subquery.columns()).collect());
        }
        let outer_ranked = self.ranked.take();
        let mut steps = self.group(&subquery.body, input, wanted.as_ref())?;
        let ranked = std::mem::replace(&mut self.ranked, outer_ranked);
        match &subquery.modifier {
            Modifier::Aggregation(aggregation) => steps.push(Step::Aggregate(aggregation.clone())),
            Modifier::Selection(selection) => steps.extend(selection_steps(selection, ranked)),
        }
        Ok(steps)
    }

    /// Steps that count one pattern's matches or list its distinct values, without reading them.
    /// `None` if the subquery asks for anything else.
    fn answered_by_index(&self, subquery: &Subquery) -> Option<Vec<Step>> {
        let scan = sole_scan(&subquery.body)?;
        let test = Step::Scan { scan, is_test: true, is_driver: false, estimate: 1.0 };
        match &subquery.modifier {
            Modifier::Selection(selection) => {
                let [column] = selection.columns[..] else { return None };
                let is_about_column = |key: &&Expression| key.slots() == [column].into();
                if !selection.is_distinct || !subquery.expressions().iter().all(is_about_column) {
                    return None;
                }
                let mut steps = vec![keys_of(&scan, column)?, test];
                steps.extend(selection_steps(selection, None));
                Some(steps)
            }
            Modifier::Aggregation(aggregation) => {
                let aggregates = &aggregation.aggregates;
                let counts_rows = |aggregate| counts_rows(aggregate, &subquery.body);
                if !self.dataset.is_one_graph()
                    || scan.graph.is_some()
                    || !aggregates.iter().all(counts_rows)
                {
                    return None;
                }
                let targets = aggregates.iter().map(|aggregate| aggregate.target).collect();
                match aggregation.keys[..] {
                    [] => Some(vec![Step::Count { scan, targets }]),
                    [key] => Some(vec![keys_of(&scan, key)?, Step::Count { scan, targets }]),
                    _ => None,
                }
            }
        }
    }
}

/// How a subquery reads the rows of its body, if its own results have this flow.
fn pace_of_body(subquery: &Subquery, flow: Flow) -> Pace {
    let Modifier::Selection(selection) = &subquery.modifier else { return Pace::All };
    let own = selection.limit.map(|limit| limit.saturating_add(selection.offset));
    match (own, flow) {
        (Some(rows), _) if subquery.is_ordered() => Pace::Top(rows),
        (Some(rows), _) => Pace::Enough(rows),
        (None, Flow::Free(Pace::Enough(rows))) if !subquery.is_ordered() => {
            Pace::Enough(rows.saturating_add(selection.offset))
        }
        (None, _) => Pace::All,
    }
}

fn selection_steps(selection: &Selection, ranked: Option<usize>) -> Vec<Step> {
    let mut steps = Vec::new();
    if !selection.order.is_empty() {
        steps.push(Step::Sort { selection: selection.clone(), ranked });
    } else if selection.is_distinct {
        steps.push(Step::Distinct(selection.columns.clone()));
    }
    if selection.offset > 0 || selection.limit.is_some() {
        steps.push(Step::Slice { offset: selection.offset, limit: selection.limit });
    }
    steps
}

/// The group's only part, if that is a triple pattern in which no variable is repeated.
fn sole_scan(group: &Group) -> Option<Scan> {
    let [part] = &group.parts[..] else { return None };
    let Operation::Scan(scan) = part.operation else { return None };
    let variables = scan.triple.into_iter().chain(scan.graph).filter_map(Place::slot).count();
    if variables == part.certain.len() { Some(scan) } else { None }
}

/// A step that gives a slot each value that it has in some graph's matches of the pattern.
fn keys_of(scan: &Scan, slot: Slot) -> Option<Step> {
    use Place::{Constant, Variable};
    match scan.triple {
        [Variable(_), Variable(predicate), Variable(_)] if predicate == slot => {
            Some(Step::Keys(slot, Keys::Predicates))
        }
        [Variable(_), Constant(predicate), Variable(object)] if object == slot => {
            Some(Step::Keys(slot, Keys::ObjectsOf(predicate)))
        }
        _ => None,
    }
}

fn counts_rows(aggregate: &Aggregate, body: &Group) -> bool {
    let is_always_bound = match &aggregate.argument {
        None => true,
        Some(Expression::Variable(slot)) => body.certain.contains(slot),
        Some(_) => false,
    };
    aggregate.accumulator.is_none() && !aggregate.is_distinct && is_always_bound
}
