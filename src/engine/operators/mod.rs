//! Runs a plan. Each step is a task that takes batches of rows from the one before it.
//!
//! A step works only while the next one asks for rows, and ends when it is dropped. It counts its
//! loops in [`Work`], which is where a cancelled query stops, and reserves what it keeps.

mod aggregate;
mod fetch;
mod hash_join;
mod leaves;
mod nested;
mod path;
mod pipe;
mod rowwise;
mod sort;
mod table;

use std::sync::atomic::AtomicU32;
use std::sync::atomic::Ordering::Relaxed;

use async_fn_stream::try_fn_stream;
use futures_util::{StreamExt, stream};

use super::dataset::Dataset;
use super::plan::{Fetch, Plan, Step};
use super::slot::Slot;
use super::terms::Terms;
use super::work::Work;
use crate::error::Result;
use crate::graph::Id;
use fetch::FetchState;
use hash_join::JoinState;
use pipe::{Batch, Pipe, Rows, Sizes};

/// One run of a plan.
pub struct Run<'a> {
    plan: &'a Plan,
    dataset: &'a Dataset<'a>,
    work: Work,
    joins: Vec<JoinState>,
    fetches: Vec<FetchState>,
}

/// What a step has at hand.
#[derive(Clone, Copy)]
struct Context<'a> {
    run: &'a Run<'a>,
    /// The progress of the innermost EXISTS around the step. `None` outside EXISTS.
    progress: Option<&'a Progress>,
}

/// How far an EXISTS has got with its batch.
struct Progress {
    tag: Slot,
    /// The rows with a lower tag need no more matches.
    first_open: AtomicU32,
}

impl<'a> Run<'a> {
    pub fn new(plan: &'a Plan, dataset: &'a Dataset<'a>) -> Self {
        let joins = (0..plan.hash_joins).map(|_| JoinState::default()).collect();
        let fetches = plan.fetches.iter().map(FetchState::new).collect();
        Self { plan, dataset, work: Work::new(), joins, fetches }
    }

    pub fn rows(&self) -> Rows<'_> {
        let mut rows = Context { run: self, progress: None }.open_alone(&self.plan.steps, []);
        let rows = stream::poll_fn(move |task| {
            for fetch in &self.fetches {
                fetch.poll_early(task);
            }
            rows.poll_next_unpin(task)
        });
        rows.boxed()
    }

    pub fn work(&self) -> &Work {
        &self.work
    }
}

impl<'a> Context<'a> {
    fn dataset(self) -> &'a Dataset<'a> {
        self.run.dataset
    }

    fn terms(self) -> &'a Terms<'a> {
        &self.run.dataset.terms
    }

    fn work(self) -> &'a Work {
        &self.run.work
    }

    fn width(self) -> usize {
        self.run.plan.layout.width()
    }

    fn fetch(self, number: usize) -> (&'a Fetch, &'a FetchState) {
        (&self.run.plan.fetches[number], &self.run.fetches[number])
    }

    /// Whether what comes of this row may still matter.
    #[inline]
    fn wants(self, row: &[Id]) -> bool {
        self.progress.is_none_or(|progress| row[progress.tag] >= progress.first_open.load(Relaxed))
    }

    /// The rows that the steps make of one row with these values.
    fn open_alone(
        self,
        steps: &'a [Step],
        values: impl IntoIterator<Item = (Slot, Id)>,
    ) -> Rows<'a> {
        Self { progress: None, ..self }.open(steps, Batch::of_one(self.width(), values))
    }

    /// The rows that the steps make of a batch.
    fn open(self, steps: &'a [Step], batch: Batch) -> Rows<'a> {
        let mut rows = batch.into_rows();
        for step in steps {
            rows = self.attach(step, rows);
        }
        rows
    }

    fn attach(self, step: &'a Step, input: Rows<'a>) -> Rows<'a> {
        match step {
            Step::Scan { scan, is_test, is_driver, .. } => {
                self.stream(input, |pipe| leaves::scan(self, pipe, scan, *is_test, *is_driver))
            }
            Step::Path { path, prefers_forward, .. } => {
                self.stream(input, |pipe| path::follow(self, pipe, path, *prefers_forward))
            }
            Step::Values(table) => self.stream(input, |pipe| leaves::values(self, pipe, table)),
            Step::Fetch(number) => self.stream(input, |pipe| fetch::fetch(self, pipe, *number)),
            Step::Request(numbers) => {
                self.stream(input, |pipe| fetch::request(self, pipe, numbers))
            }
            Step::NamedGraph(name) => {
                self.stream(input, |pipe| leaves::named_graph(self, pipe, *name))
            }
            Step::Keys(slot, keys) => {
                self.stream(input, |pipe| leaves::keys(self, pipe, *slot, *keys))
            }
            Step::Count { scan, targets } => {
                self.each_row(input, move |row| rowwise::count(self, row, scan, targets))
            }
            Step::Filter(condition) => {
                self.each_row(input, move |row| rowwise::filter(self, row, condition))
            }
            Step::Bind(slot, value) => {
                self.each_row(input, move |row| rowwise::bind(self, row, *slot, value))
            }
            Step::Hide(stashes) => self.each_row(input, |row| Ok(rowwise::hide(row, stashes))),
            Step::Restore(stashes) => {
                self.each_row(input, |row| Ok(rowwise::restore(row, stashes)))
            }
            Step::Distinct(columns) => self.each_row(input, rowwise::distinct(self, columns)),
            Step::Slice { offset, limit } => {
                self.stream(input, |pipe| rowwise::slice(pipe, *offset, *limit))
            }
            Step::Union { tag, branches } => {
                self.stream(input, |pipe| nested::union(self, pipe, *tag, branches))
            }
            Step::Optional { tag, steps } => {
                self.stream(input, |pipe| nested::optional(self, pipe, *tag, steps))
            }
            Step::Exists { tag, steps, outcome } => {
                self.stream(input, |pipe| nested::exists(self, pipe, *tag, steps, *outcome))
            }
            Step::Subquery { passed, steps, columns } => {
                self.stream(input, |pipe| nested::subquery(self, pipe, passed, steps, columns))
            }
            Step::HashJoin(join) => self.stream(input, |pipe| hash_join::join(self, pipe, join)),
            Step::Adaptive { lookups, join, patience } => {
                self.stream(input, |pipe| hash_join::adaptive(self, pipe, lookups, join, *patience))
            }
            Step::Aggregate(aggregation) => {
                self.stream(input, |pipe| aggregate::aggregate(self, pipe, aggregation))
            }
            Step::Sort { selection, ranked } => {
                self.stream(input, |pipe| sort::sort(self, pipe, selection, *ranked))
            }
        }
    }

    /// The output of an operator that is written as a loop over its pipe.
    fn stream<F>(self, input: Rows<'a>, operator: impl FnOnce(Pipe<'a>) -> F) -> Rows<'a>
    where
        F: Future<Output = Result<()>> + Send + 'a,
    {
        let sizes = if !self.run.fetches.is_empty() {
            Sizes::SUPPLIED
        } else if self.progress.is_some() {
            Sizes::IN_EXISTS
        } else {
            Sizes::LOCAL
        };
        try_fn_stream(|emitter| operator(Pipe::new(input, emitter, self.width(), sizes))).boxed()
    }

    /// The rows for which `keep` returns true, as it leaves them.
    fn each_row(
        self,
        input: Rows<'a>,
        mut keep: impl FnMut(&mut [Id]) -> Result<bool> + Send + 'a,
    ) -> Rows<'a> {
        self.stream(input, |mut pipe| async move {
            while let Some(mut batch) = pipe.next_batch().await? {
                batch.retain(|row| {
                    self.work().step()?;
                    keep(row)
                })?;
                pipe.send(batch).await;
            }
            Ok(())
        })
    }
}
