//! A property path that repeats, or excludes predicates.
//!
//! The triples on its way are fetched step by step, from source to source. The engine then matches
//! the path on those.

mod trail;

use std::sync::Arc;

use itertools::Itertools;
use oxrdf::Term;
use spargebra::algebra::{GraphPattern, PropertyPathExpression as Path};
use spargebra::term::{NamedNodePattern, TermPattern};

use super::algebra::{self, has_empty_step};
use super::local::{self, Solutions};
use super::sameness::Sameness;
use super::scope::Scope;
use crate::dataset::Summary;
use crate::engine::{Column, Demand, FanOut, Profile, Supplier, Suppliers, Supply, as_constant};
use crate::error::Result;
use crate::sparql::{Printer, walk};
use trail::PRESENCE;
pub use trail::{Steps, Trail};

/// The nodes that a path is expected to reach from a constant.
pub const REACH: u64 = 10;

/// The supplier of a path's matches.
pub struct Walk {
    scope: Arc<Scope>,
    /// Its subject and its object.
    ends: [TermPattern; 2],
    path: Path,
    graph: Option<NamedNodePattern>,
    steps: Steps,
    /// The named graphs, if its graph is a variable.
    graph_names: Option<Arc<dyn Supplier>>,
    profile: Profile,
}

impl Walk {
    pub fn new(
        scope: &Arc<Scope>,
        ends: [TermPattern; 2],
        path: Path,
        graph: Option<NamedNodePattern>,
        graph_names: Option<Arc<dyn Supplier>>,
    ) -> Self {
        let mut columns = Vec::new();
        for (end, fan_out) in ends.iter().zip([FanOut::Narrow, FanOut::Wide]) {
            if let Some(variable) = algebra::variable(end).cloned() {
                columns.push(Column { variable, is_certain: true, key: Some(fan_out) });
            }
        }
        let has_constant_end = columns.len() < ends.len();
        columns.dedup_by(|a, b| a.variable == b.variable);
        if let Some(NamedNodePattern::Variable(variable)) = &graph {
            columns.push(Column { variable: variable.clone(), is_certain: true, key: None });
        }
        // From every node it costs more than any other pattern.
        let size = if has_constant_end { REACH } else { Summary::MANY * Summary::MANY };
        let profile = Profile { columns, size: size as f64, ..Profile::default() };
        let steps = Steps::new(scope, &walk::predicates(&path), graph.as_ref());
        Self { scope: scope.clone(), ends, path, graph, steps, graph_names, profile }
    }

    /// The values that an end can have. `None` if it can have any.
    fn values_of(&self, end: &TermPattern, demand: &Demand) -> Option<Vec<Term>> {
        let TermPattern::Variable(variable) = end else {
            return Term::try_from(end.clone()).ok().map(|constant| vec![constant]);
        };
        let is_its_column = |column: usize| self.profile.columns[column].variable == *variable;
        let (_, values) = demand.keys.iter().find(|(column, _)| is_its_column(*column))?;
        Some(values.clone())
    }

    /// Gives the starts the spellings of the fetched triples, and returns the ends with those too.
    fn respell(&self, starts: &mut Option<Vec<Term>>) -> Result<[TermPattern; 2]> {
        let mut spellings = self.scope.session.spellings.lock();
        for start in starts.iter_mut().flatten() {
            spellings.unify(start, Sameness::Key)?;
        }
        let mut ends = self.ends.clone();
        for end in &mut ends {
            if let Ok(mut constant) = Term::try_from(end.clone()) {
                spellings.unify(&mut constant, Sameness::Key)?;
                *end = constant.into();
            }
        }
        Ok(ends)
    }

    /// The path's matches that begin at one of the `starts` or, without any, all its matches.
    async fn solve(&self, is_forward: bool, mut starts: Option<Vec<Term>>) -> Result<Solutions> {
        let ends = self.respell(&mut starts)?;
        let trail = Trail::new(&self.steps);
        trail.follow(&self.path, starts.as_deref(), is_forward).await?;
        let has_constant_end = ends.iter().any(|end| algebra::variable(end).is_none());
        let is_reflexive =
            has_constant_end && matches!(self.path, Path::ZeroOrMore(_) | Path::ZeroOrOne(_));
        if has_empty_step(&self.path) && !is_reflexive {
            trail.note_nodes(starts.as_deref()).await?;
        }
        if let Some(names) = &self.graph_names
            && has_empty_step(&self.path)
        {
            trail.note_graphs(names.clone()).await?;
        }

        let start = algebra::variable(&ends[usize::from(!is_forward)]).cloned();
        let [subject, object] = ends;
        let mut pattern =
            GraphPattern::Path { subject, path: without_presence(&self.path), object };
        if let Some(name @ NamedNodePattern::Variable(_)) = self.graph.clone() {
            pattern = GraphPattern::Graph { name, inner: Box::new(pattern) };
        }
        if let Some((variable, starts)) = start.zip(starts) {
            let bindings =
                starts.iter().unique().map(|start| vec![Some(as_constant(start))]).collect();
            pattern = algebra::join(
                GraphPattern::Values { variables: vec![variable], bindings },
                pattern,
            );
        }
        local::solve(&self.scope, &trail.quads(), pattern, &self.profile, Suppliers::default())
            .await
    }
}

impl Supplier for Walk {
    fn profile(&self) -> &Profile {
        &self.profile
    }

    fn describe(&self) -> String {
        let [subject, object] = self.ends.clone();
        let path = Printer::keeping_names().elements(&GraphPattern::Path {
            subject,
            path: self.path.clone(),
            object,
        });
        format!("path {path}step by step ({})", self.steps.describe())
    }

    fn supply(self: Arc<Self>, demand: Demand) -> Supply {
        let [subjects, objects] = self.ends.each_ref().map(|end| self.values_of(end, &demand));
        // It walks forward if the subject is known, since that is the narrow way in a hierarchy.
        let is_forward = subjects.is_some() || objects.is_none();
        let starts = subjects.or(objects);
        let is_lasting =
            starts.is_none() || algebra::variable(&self.ends[usize::from(!is_forward)]).is_none();
        Supply {
            is_lasting,
            chunks: local::in_chunks(async move { self.solve(is_forward, starts).await }),
        }
    }
}

/// The same path, which takes no step along [`PRESENCE`].
fn without_presence(path: &Path) -> Path {
    let of = |inner: &Path| Box::new(without_presence(inner));
    match path {
        Path::NamedNode(_) => path.clone(),
        Path::NegatedPropertySet(iris) => {
            Path::NegatedPropertySet([&iris[..], &[PRESENCE.into()]].concat())
        }
        Path::Reverse(inner) => Path::Reverse(of(inner)),
        Path::OneOrMore(inner) => Path::OneOrMore(of(inner)),
        Path::ZeroOrMore(inner) => Path::ZeroOrMore(of(inner)),
        Path::ZeroOrOne(inner) => Path::ZeroOrOne(of(inner)),
        Path::Sequence(a, b) => Path::Sequence(of(a), of(b)),
        Path::Alternative(a, b) => Path::Alternative(of(a), of(b)),
    }
}
