//! The property paths of §18.4.

use std::collections::{BTreeMap, BTreeSet};

use spargebra::algebra::PropertyPathExpression as Path;

use super::{Context, Value, Verdict};

/// The start and the end of a match.
type Pair = [Value; 2];

impl Context<'_> {
    /// The multiset of matches. An end is a constant, or `None` for a variable.
    pub(super) fn path(
        self,
        path: &Path,
        start: Option<Value>,
        end: Option<Value>,
    ) -> Verdict<Vec<Pair>> {
        let pairs = match path {
            Path::NamedNode(iri) => {
                let triples = self.graph.matching([start, Some(Value::of(iri.clone())), end]);
                triples.into_iter().map(|[subject, _, object]| [subject, object]).collect()
            }
            Path::NegatedPropertySet(iris) => {
                let excluded: Vec<_> = iris.iter().cloned().map(Value::of).collect();
                let mut triples = self.graph.matching([start, None, end]);
                triples.retain(|[_, predicate, _]| !excluded.contains(predicate));
                distinct(triples.into_iter().map(|[subject, _, object]| [subject, object]))
            }
            Path::Reverse(inner) => reversed(self.path(inner, end, start)?),
            Path::Alternative(left, right) => {
                [self.path(left, start, end)?, self.path(right, start, end)?].concat()
            }
            Path::Sequence(first, second) => {
                self.chain(self.path(first, start, None)?, self.path(second, None, end)?)?
            }
            Path::ZeroOrOne(inner) => distinct(
                self.zero_length(start, end).into_iter().chain(self.path(inner, start, end)?),
            ),
            Path::ZeroOrMore(inner) => distinct(
                self.zero_length(start, end).into_iter().chain(self.repeated(inner, start, end)?),
            ),
            Path::OneOrMore(inner) => self.repeated(inner, start, end)?,
        };
        self.spend(1 + pairs.len())?;
        Ok(pairs)
    }

    fn chain(self, first: Vec<Pair>, second: Vec<Pair>) -> Verdict<Vec<Pair>> {
        let mut ends: BTreeMap<_, Vec<_>> = BTreeMap::new();
        for [middle, end] in second {
            ends.entry(middle).or_default().push(end);
        }
        let mut pairs = Vec::new();
        for [start, middle] in first {
            let Some(ends) = ends.get(&middle) else { continue };
            self.spend(ends.len())?;
            pairs.extend(ends.iter().map(|end| [start, *end]));
        }
        Ok(pairs)
    }

    fn zero_length(self, start: Option<Value>, end: Option<Value>) -> Vec<Pair> {
        match (start, end) {
            (None, None) => self.graph.nodes().into_iter().map(|node| [node, node]).collect(),
            (Some(start), Some(end)) if start != end => Vec::new(),
            (Some(node), _) | (_, Some(node)) => vec![[node, node]],
        }
    }

    /// The set of matches of one step or more.
    fn repeated(self, step: &Path, start: Option<Value>, end: Option<Value>) -> Verdict<Vec<Pair>> {
        let starts = match (start, end) {
            (Some(start), _) => BTreeSet::from([start]),
            (None, None) => self.graph.nodes(),
            (None, Some(_)) => {
                let backwards = Path::Reverse(Box::new(step.clone()));
                return Ok(reversed(self.repeated(&backwards, end, None)?));
            }
        };
        let mut pairs = Vec::new();
        for start in starts {
            let mut reached = BTreeSet::new();
            let mut pending = vec![start];
            while let Some(node) = pending.pop() {
                for [_, next] in self.path(step, Some(node), None)? {
                    if reached.insert(next) {
                        pending.push(next);
                    }
                }
            }
            reached.retain(|node| end.is_none_or(|end| end == *node));
            pairs.extend(reached.into_iter().map(|node| [start, node]));
        }
        Ok(pairs)
    }
}

fn reversed(pairs: Vec<Pair>) -> Vec<Pair> {
    pairs.into_iter().map(|[start, end]| [end, start]).collect()
}

fn distinct(pairs: impl Iterator<Item = Pair>) -> Vec<Pair> {
    BTreeSet::from_iter(pairs).into_iter().collect()
}
