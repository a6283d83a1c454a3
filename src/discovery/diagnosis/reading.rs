//! What a diagnosis needs from a query's algebra.

use std::collections::HashSet;
use std::sync::Arc;

use oxrdf::NamedNode;
use spargebra::Query;
use spargebra::algebra::{Expression, GraphPattern, QueryDataset};
use spargebra::term::NamedNodePattern;

use super::aggregates::aliases_in_having;
use super::branches::{self, Branch};
use super::cause::Cause;
use super::pattern::Pattern;
use crate::cpu;
use crate::error::Result;
use crate::sparql::CheckedQuery;
use crate::sparql::walk::{self, Visitor};

/// How many OPTIONAL, MINUS and EXISTS blocks are looked at.
const MAX_BLOCKS: usize = 64;

#[derive(Default)]
pub struct Reading {
    /// One of these must match for the query to have a row.
    pub branches: Vec<Branch>,
    pub blocks: Vec<Block>,
    /// The query's FROM clauses.
    pub from: Option<QueryDataset>,
    pub aliases_in_having: Vec<Cause>,
}

/// A part of a query that need not match. Where it cannot, the answer does not show that.
pub struct Block {
    /// What opens it, for messages.
    pub keyword: &'static str,
    pub branches: Vec<Branch>,
}

impl Reading {
    /// Reads a query. The reading is empty for vendor syntax, and for a query with a LIMIT of 0.
    pub async fn of(query: &Arc<CheckedQuery>) -> Result<Self> {
        let query = query.clone();
        cpu::run_unless(query.is_brief(), move || match query.algebra() {
            Some(algebra) if !query.asks_for_nothing() => Ok(Self::of_algebra(algebra.clone())),
            _ => Ok(Self::default()),
        })
        .await
    }

    /// The branches of the query itself, and then those of its blocks.
    pub fn all_branches(&self) -> impl Iterator<Item = &Branch> {
        self.branches.iter().chain(self.blocks.iter().flat_map(|block| &block.branches))
    }

    /// The same, with each block's branches joined to those of the query.
    pub fn branches_in_context(&self) -> Vec<Branch> {
        let mut all = self.branches.clone();
        for inner in self.blocks.iter().flat_map(|block| &block.branches) {
            all.extend(self.branches.iter().filter_map(|outer| inner.within(outer)));
        }
        all
    }

    /// The IRIs in its patterns and its VALUES.
    pub fn iris(&self) -> HashSet<NamedNode> {
        let mut iris = HashSet::new();
        for branch in self.all_branches() {
            iris.extend(branch.patterns.iter().flat_map(Pattern::iris));
            iris.extend(branch.listed.iter().cloned());
        }
        iris
    }

    fn of_algebra(mut query: Query) -> Self {
        let from = query.dataset().cloned();
        let root = walk::root(&mut query);
        let reading = Self { branches: branches::read(root, None), from, ..Self::default() };
        let mut survey = Survey { reading, graphs: Vec::new(), open_services: 0 };
        walk::pattern(root, &mut survey);
        survey.reading
    }
}

struct Survey {
    reading: Reading,
    /// What each GRAPH around the pattern names, the innermost last.
    graphs: Vec<NamedNodePattern>,
    /// The SERVICE blocks around the pattern. What stands in one is another store's to match.
    open_services: usize,
}

impl Survey {
    fn add_block(&mut self, keyword: &'static str, pattern: &GraphPattern) {
        if self.open_services == 0 && self.reading.blocks.len() < MAX_BLOCKS {
            let branches = branches::read(pattern, self.graphs.last());
            self.reading.blocks.push(Block { keyword, branches });
        }
    }
}

impl Visitor for Survey {
    fn enter(&mut self, pattern: &GraphPattern) {
        match pattern {
            GraphPattern::Graph { name, .. } => self.graphs.push(name.clone()),
            GraphPattern::Service { .. } => self.open_services += 1,
            _ => {}
        }
    }

    fn pattern(&mut self, pattern: &mut GraphPattern) {
        match pattern {
            GraphPattern::Graph { .. } => _ = self.graphs.pop(),
            GraphPattern::Service { .. } => self.open_services -= 1,
            GraphPattern::LeftJoin { right, .. } => self.add_block("OPTIONAL", right),
            GraphPattern::Minus { right, .. } => self.add_block("MINUS", right),
            GraphPattern::Project { .. } => {
                self.reading.aliases_in_having.extend(aliases_in_having(pattern));
            }
            _ => {}
        }
    }

    fn expression(&mut self, expression: &mut Expression) {
        if let Expression::Exists(pattern) = expression {
            self.add_block("EXISTS", pattern);
        }
    }
}
