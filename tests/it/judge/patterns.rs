//! The operators of §18.5.

use oxrdf::Variable;
use rustc_hash::FxHashMap;
use spargebra::algebra::{Expression, GraphPattern};
use spargebra::term::{GroundTerm, NamedNodePattern, TermPattern, TriplePattern};

use super::{Context, Name, Solution, Undecided, Value, Verdict};

/// A subject, predicate or object of a pattern.
#[derive(Clone, Copy)]
pub enum Place {
    Constant(Value),
    Named(Name),
}

impl Place {
    pub fn of(pattern: &TermPattern) -> Self {
        match pattern {
            TermPattern::NamedNode(iri) => Self::Constant(Value::of(iri.clone())),
            TermPattern::Literal(literal) => Self::Constant(Value::of(literal.clone())),
            TermPattern::Variable(variable) => Self::Named(Name::of(variable)),
            TermPattern::BlankNode(node) => Self::Named(Name::of_blank_node(node)),
            TermPattern::Triple(_) => panic!("SPARQL 1.1 has no triple terms"),
        }
    }

    pub fn of_triple(pattern: &TriplePattern) -> [Self; 3] {
        [&pattern.subject, &pattern.predicate.clone().into(), &pattern.object].map(Self::of)
    }

    pub fn value(self, solution: &Solution) -> Option<Value> {
        match self {
            Self::Constant(value) => Some(value),
            Self::Named(name) => solution.get(name),
        }
    }
}

impl Context<'_> {
    /// The solutions hold only what the pattern binds itself, and are compatible with μ.
    pub(super) fn evaluate(self, pattern: &GraphPattern) -> Verdict<Vec<Solution>> {
        let solutions = match pattern {
            GraphPattern::Bgp { patterns } => self.basic(patterns)?,
            GraphPattern::Path { subject, path, object } => {
                let ends = [subject, object].map(Place::of);
                let [start, end] = ends.map(|place| place.value(self.outer));
                bind_places(ends, self.path(path, start, end)?)
            }
            GraphPattern::Join { left, right } => {
                self.join(&self.evaluate(left)?, &self.evaluate(right)?)?
            }
            GraphPattern::LeftJoin { left, right, expression } => {
                self.left_join(self.evaluate(left)?, &self.evaluate(right)?, expression.as_ref())?
            }
            GraphPattern::Minus { left, right } => {
                self.minus(self.evaluate(left)?, &self.evaluate(right)?)?
            }
            GraphPattern::Union { left, right } => {
                [self.evaluate(left)?, self.evaluate(right)?].concat()
            }
            GraphPattern::Filter { expr, inner } => self.filter(self.evaluate(inner)?, expr)?,
            GraphPattern::Graph { name, inner } => self.in_graphs(name, inner)?,
            GraphPattern::Extend { inner, variable, expression } => {
                self.extend(self.evaluate(inner)?, Name::of(variable), expression)?
            }
            GraphPattern::Values { variables, bindings } => self.table(variables, bindings),
            GraphPattern::Group { inner, variables, aggregates } => {
                self.group(self.evaluate(inner)?, variables, aggregates)?
            }
            _ => self.sequence(pattern)?.into_iter().map(|ranked| ranked.solution).collect(),
        };
        self.spend(solutions.len())?;
        Ok(solutions)
    }

    fn basic(self, patterns: &[TriplePattern]) -> Verdict<Vec<Solution>> {
        let mut solutions = vec![Solution::default()];
        for pattern in patterns {
            let places = Place::of_triple(pattern);
            let triples = self.graph.matching(places.map(|place| place.value(self.outer)));
            self.spend(1 + triples.len())?;
            solutions = self.join(&solutions, &bind_places(places, triples))?;
        }
        Ok(solutions)
    }

    fn join(self, left: &[Solution], right: &[Solution]) -> Verdict<Vec<Solution>> {
        let partners = Partners::new(left, right);
        self.spend(left.iter().map(|solution| partners.of(solution).len()).sum())?;
        let mut joined = Vec::new();
        for solution in left {
            joined.extend(partners.of(solution).iter().filter_map(|other| solution.merge(other)));
        }
        Ok(joined)
    }

    fn left_join(
        self,
        left: Vec<Solution>,
        right: &[Solution],
        condition: Option<&Expression>,
    ) -> Verdict<Vec<Solution>> {
        let partners = Partners::new(&left, right);
        self.spend(left.iter().map(|solution| partners.of(solution).len()).sum())?;
        let mut joined = Vec::new();
        for solution in left {
            let mut matches: Vec<_> =
                partners.of(&solution).iter().filter_map(|other| solution.merge(other)).collect();
            if let Some(condition) = condition {
                matches = self.filter(matches, condition)?;
            }
            if matches.is_empty() {
                joined.push(solution);
            }
            joined.extend(matches);
        }
        Ok(joined)
    }

    fn minus(self, mut left: Vec<Solution>, right: &[Solution]) -> Verdict<Vec<Solution>> {
        let partners = Partners::new(&left, right);
        self.spend(left.iter().map(|solution| partners.of(solution).len()).sum::<usize>() / 4)?;
        left.retain(|solution| {
            let removes = |other: &&Solution| {
                solution.shares_a_name_with(other) && solution.merge(other).is_some()
            };
            !partners.of(solution).iter().any(removes)
        });
        Ok(left)
    }

    fn filter(self, solutions: Vec<Solution>, condition: &Expression) -> Verdict<Vec<Solution>> {
        let mut kept = Vec::new();
        for solution in solutions {
            if self.truth(condition, &solution)? == Some(true) {
                kept.push(solution);
            }
        }
        Ok(kept)
    }

    fn in_graphs(self, name: &NamedNodePattern, inner: &GraphPattern) -> Verdict<Vec<Solution>> {
        let place = Place::of(&name.clone().into());
        let mut solutions = Vec::new();
        for (name, graph) in &self.dataset.named {
            if place.value(self.outer).is_none_or(|wanted| wanted == *name) {
                let inside = Self { graph, ..self }.evaluate(inner)?;
                solutions.extend(self.join(&inside, &bind_places([place], vec![[*name]]))?);
            }
        }
        Ok(solutions)
    }

    fn extend(
        self,
        mut solutions: Vec<Solution>,
        name: Name,
        expression: &Expression,
    ) -> Verdict<Vec<Solution>> {
        for solution in &mut solutions {
            if self.outer.get(name).is_some() || solution.get(name).is_some() {
                return Err(Undecided::Open);
            }
            if let Some(value) = self.value(expression, solution)? {
                solution.bind(name, value);
            }
        }
        Ok(solutions)
    }

    fn table(self, variables: &[Variable], rows: &[Vec<Option<GroundTerm>>]) -> Vec<Solution> {
        let solution = |row: &Vec<Option<GroundTerm>>| -> Solution {
            let cells = variables.iter().zip(row);
            cells
                .filter_map(|(name, term)| Some((Name::of(name), Value::of(term.clone()?))))
                .collect()
        };
        rows.iter().map(solution).filter(|row| row.merge(self.outer).is_some()).collect()
    }
}

/// A solution for each match in which a repeated name has one value.
fn bind_places<const N: usize>(places: [Place; N], matches: Vec<[Value; N]>) -> Vec<Solution> {
    let bind = |values: [Value; N]| {
        let mut solution = Solution::default();
        for (place, value) in places.iter().zip(values) {
            if let Place::Named(name) = place
                && !solution.bind(*name, value)
            {
                return None;
            }
        }
        Some(solution)
    };
    matches.into_iter().filter_map(bind).collect()
}

/// The right side of a join, by the names that every solution of both sides binds. It only spares
/// the judge the pairs that cannot be compatible.
struct Partners<'a> {
    names: Vec<Name>,
    by_key: FxHashMap<Solution, Vec<&'a Solution>>,
}

impl<'a> Partners<'a> {
    fn new(left: &[Solution], right: &'a [Solution]) -> Self {
        let first = left.first().map(Solution::bindings).unwrap_or_default();
        let mut names: Vec<_> = first.iter().map(|(name, _)| *name).collect();
        names.retain(|name| right.iter().chain(left).all(|row| row.get(*name).is_some()));
        let mut by_key: FxHashMap<_, Vec<_>> = FxHashMap::default();
        for solution in right {
            by_key
                .entry(solution.restricted(|name| names.contains(&name)))
                .or_default()
                .push(solution);
        }
        Self { names, by_key }
    }

    fn of(&self, solution: &Solution) -> &[&'a Solution] {
        let key = solution.restricted(|name| self.names.contains(&name));
        self.by_key.get(&key).map_or(&[], Vec::as_slice)
    }
}
