//! A pattern that is ready to be planned and run on some data.

use std::ops::ControlFlow;

use futures_util::{FutureExt, TryStreamExt};
use oxiri::Iri;
use oxrdf::{Term, Variable};
use spargebra::algebra::{GraphPattern, QueryDataset};

use super::dataset::{Dataset, Merge};
use super::logical::Group;
use super::operators::Run;
use super::plan::Plan;
use super::planner;
use super::scalar::Environment;
use super::slot::{Layout, Slots};
use super::translate::Translator;
use crate::error::{Error, Result};
use crate::graph::{Id, Quads};

/// Quads, and what a query without FROM sees of them as its default graph.
#[derive(Clone)]
pub struct Data<'a> {
    pub quads: &'a Quads,
    pub default_graph: Merge,
}

/// A WHERE clause, with what stands around it.
pub struct Clause<'q> {
    pub pattern: &'q GraphPattern,
    pub from: Option<&'q QueryDataset>,
    pub base: Option<&'q Iri<String>>,
    /// Variables that have one value throughout.
    pub prebound: &'q [(Variable, Term)],
}

pub struct Prepared<'a> {
    pub dataset: Dataset<'a>,
    pub group: Group,
    layout: Layout,
}

impl<'a> Prepared<'a> {
    /// Also gives what `locate` finds out about where the rows will have their variables.
    pub fn new<T>(
        data: Data<'a>,
        clause: Clause<'_>,
        locate: impl FnOnce(&mut Translator<'_>) -> Result<T>,
    ) -> Result<(Self, T)> {
        let dataset = Dataset::new(data.quads, data.default_graph, clause.from)?;
        let environment = Environment::new(clause.base.cloned());
        let mut translator = Translator::new(&dataset.terms, &environment, clause.prebound);
        let group = translator.group(clause.pattern)?;
        let located = locate(&mut translator)?;
        let layout = translator.layout;
        Ok((Self { dataset, group, layout }, located))
    }

    /// With `wanted`, the plan gives each combination of values in those slots at least once, and
    /// may leave out the rest.
    pub fn plan(&self, wanted: Option<&Slots>) -> Result<Plan> {
        planner::plan(&self.group, self.layout.clone(), &self.dataset, wanted)
    }

    /// Gives each row to `take`, until that breaks. Returns what it broke with.
    pub fn run(
        &self,
        wanted: Option<&Slots>,
        mut take: impl FnMut(&[Id]) -> Result<ControlFlow<()>>,
    ) -> Result<ControlFlow<()>> {
        let plan = self.plan(wanted)?;
        let run = Run::new(&plan, &self.dataset);
        let mut rows = run.rows();
        let waited = || Err(Error::internal("a step on local data waited"));
        while let Some(batch) = rows.try_next().now_or_never().unwrap_or_else(waited)? {
            for row in batch.rows() {
                run.work().step()?;
                if take(row)?.is_break() {
                    return Ok(ControlFlow::Break(()));
                }
            }
        }
        Ok(ControlFlow::Continue(()))
    }
}
