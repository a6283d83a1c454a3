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
use super::planner::{self, Goal};
use super::scalar::Environment;
use super::slot::Layout;
use super::supplier::Suppliers;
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
    pub suppliers: Suppliers,
}

impl<'q> Clause<'q> {
    /// A pattern with nothing around it.
    pub fn of(pattern: &'q GraphPattern) -> Self {
        Self { pattern, from: None, base: None, prebound: &[], suppliers: Suppliers::default() }
    }
}

pub struct Prepared<'a> {
    pub dataset: Dataset<'a>,
    pub group: Group,
    layout: Layout,
    has_suppliers: bool,
}

impl<'a> Prepared<'a> {
    /// Translates a clause. `locate` may then ask where the rows will have their variables, and its
    /// result is given too.
    pub fn new<T>(
        data: Data<'a>,
        clause: Clause<'_>,
        locate: impl FnOnce(&mut Translator<'_>) -> Result<T>,
    ) -> Result<(Self, T)> {
        let dataset = Dataset::new(data.quads, data.default_graph, clause.from)?;
        let environment = Environment::new(clause.base.cloned());
        let mut translator =
            Translator::new(&dataset.terms, &environment, &clause.suppliers, clause.prebound);
        let group = translator.group(clause.pattern)?;
        let located = locate(&mut translator)?;
        let layout = translator.layout;
        let has_suppliers = !clause.suppliers.is_empty();
        Ok((Self { dataset, group, layout, has_suppliers }, located))
    }

    pub fn plan(&self, goal: &Goal) -> Result<Plan> {
        planner::plan(&self.group, self.layout.clone(), &self.dataset, goal, self.has_suppliers)
    }

    /// Gives each row to `take`, until that breaks. Returns what it broke with.
    pub async fn run(
        &self,
        goal: &Goal,
        mut take: impl FnMut(&[Id]) -> Result<ControlFlow<()>>,
    ) -> Result<ControlFlow<()>> {
        let plan = self.plan(goal)?;
        let run = Run::new(&plan, &self.dataset);
        let mut rows = run.rows();
        while let Some(batch) = rows.try_next().await? {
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

/// The outcome of an evaluation that has no supplier to wait for.
pub fn at_once<T>(evaluation: impl Future<Output = Result<T>>) -> Result<T> {
    evaluation.now_or_never().unwrap_or_else(|| Err(Error::internal("a step on local data waited")))
}
