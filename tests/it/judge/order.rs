//! Solution modifiers, and the partial order of §15.1.

use std::cmp::Ordering;
use std::ops::Range;

use rustc_hash::FxHashMap;
use spargebra::algebra::{GraphPattern, OrderExpression};

use super::scalars::Scalar;
use super::{Context, Name, Solution, Undecided, Value, Verdict};

/// A solution, and the keys that it was sorted by.
#[derive(Clone, PartialEq)]
pub struct Ranked {
    pub solution: Solution,
    pub keys: Vec<Key>,
}

#[derive(Clone, Copy, PartialEq)]
pub struct Key {
    value: Option<Value>,
    is_descending: bool,
}

impl Key {
    fn directed(self, ordering: Ordering) -> Ordering {
        if self.is_descending { ordering.reverse() } else { ordering }
    }
}

impl Ranked {
    /// Whether the two come in this order in every right answer, or cannot be told apart.
    pub fn surely_precedes(&self, other: &Self) -> bool {
        self == other || compare_keys(&self.keys, &other.keys) == Some(Ordering::Less)
    }
}

/// `None` where the order is open: among blank nodes, among literals that `<` does not compare, and
/// among different terms of one value.
pub fn compare_terms(left: Option<Value>, right: Option<Value>) -> Option<Ordering> {
    if left == right {
        return Some(Ordering::Equal);
    }
    let left = left.map(Scalar::of);
    let right = right.map(Scalar::of);
    let is_open = match (&left, &right) {
        (Some(Scalar::BlankNode(_)), Some(Scalar::BlankNode(_))) => true,
        (Some(left), Some(right)) if left.is_literal() && right.is_literal() => {
            left == right || !left.is_comparable_with(right)
        }
        _ => false,
    };
    if is_open { None } else { Some(left.cmp(&right)) }
}

/// `None` where the order is open.
pub fn compare_keys(left: &[Key], right: &[Key]) -> Option<Ordering> {
    match left.iter().zip(right).find(|(left, right)| left != right) {
        Some((left, right)) => Some(left.directed(compare_terms(left.value, right.value)?)),
        None => Some(Ordering::Equal),
    }
}

/// The positions that OFFSET and LIMIT keep of so many.
pub fn window(count: usize, offset: usize, limit: Option<usize>) -> Range<usize> {
    let end = limit.map_or(count, |limit| count.min(offset + limit));
    offset.min(end)..end
}

/// Whether every right order has the same solutions in the window.
pub fn is_settled(sequence: &[Ranked], window: &Range<usize>) -> bool {
    let is_clean_cut = |position: usize| {
        let (before, after) = sequence.split_at(position);
        let Some(last) = before.last() else { return true };
        after.is_empty()
            || before.iter().all(|earlier| earlier.surely_precedes(last))
                && after.iter().all(|later| last.surely_precedes(later))
    };
    window.is_empty() || is_clean_cut(window.start) && is_clean_cut(window.end)
}

impl Context<'_> {
    /// The solutions in one of the right orders.
    pub(super) fn sequence(self, pattern: &GraphPattern) -> Verdict<Vec<Ranked>> {
        match pattern {
            GraphPattern::OrderBy { inner, expression } => {
                self.sort(self.evaluate(inner)?, expression)
            }
            GraphPattern::Project { inner, variables } => {
                let names: Vec<_> = variables.iter().map(Name::of).collect();
                let outer = &self.outer.restricted(|name| names.contains(&name));
                let mut sequence = Context { outer, ..self }.sequence(inner)?;
                for ranked in &mut sequence {
                    ranked.solution = ranked.solution.restricted(|name| names.contains(&name));
                }
                Ok(sequence)
            }
            GraphPattern::Distinct { inner } => first_occurrences(self.sequence(inner)?),
            GraphPattern::Slice { inner, start, length } => {
                let sequence = self.sequence(inner)?;
                let window = window(sequence.len(), *start, *length);
                if !is_settled(&sequence, &window) {
                    return Err(Undecided::Open);
                }
                Ok(sequence[window].to_vec())
            }
            GraphPattern::Reduced { .. } | GraphPattern::Service { .. } => Err(Undecided::Open),
            _ => self.sort(self.evaluate(pattern)?, &[]),
        }
    }

    fn sort(self, solutions: Vec<Solution>, order: &[OrderExpression]) -> Verdict<Vec<Ranked>> {
        let mut sequence = Vec::new();
        for solution in solutions {
            let mut keys = Vec::new();
            for key in order {
                let (OrderExpression::Asc(expression) | OrderExpression::Desc(expression)) = key;
                let is_descending = matches!(key, OrderExpression::Desc(_));
                keys.push(Key { value: self.value(expression, &solution)?, is_descending });
            }
            sequence.push(Ranked { solution, keys });
        }
        // A stable sort by each key, from the last, in a total order that extends the partial one.
        for (place, key) in order.iter().enumerate().rev() {
            let rank = |ranked: &Ranked| {
                let value = ranked.keys[place].value;
                (value.map(Scalar::of), value)
            };
            match key {
                OrderExpression::Asc(_) => sequence.sort_by_cached_key(rank),
                OrderExpression::Desc(_) => {
                    sequence.sort_by_cached_key(|ranked| std::cmp::Reverse(rank(ranked)));
                }
            }
        }
        Ok(sequence)
    }
}

fn first_occurrences(sequence: Vec<Ranked>) -> Verdict<Vec<Ranked>> {
    let mut places: FxHashMap<Solution, usize> = FxHashMap::default();
    let mut kept: Vec<Ranked> = Vec::new();
    for ranked in sequence {
        match places.get(&ranked.solution) {
            Some(place) if kept[*place].surely_precedes(&ranked) => {}
            Some(_) => return Err(Undecided::Open),
            None => {
                places.insert(ranked.solution.clone(), kept.len());
                kept.push(ranked);
            }
        }
    }
    Ok(kept)
}
