//! A plain evaluator, written from [§18](https://www.w3.org/TR/sparql11-query/#sparqlDefinition) of
//! SPARQL 1.1 Query. It works bottom-up on multisets, and shares only its parser with the product.
//!
//! Where §18 is flawed, it takes these readings:
//!
//! - Inside EXISTS with the current solution μ, whatever binds a variable gives only solutions that
//!   are compatible with μ. Expressions see μ's bindings, and a path's end that μ binds is a
//!   constant. A subquery sees only the variables of μ that it projects. MINUS counts a variable as
//!   shared when both of its sides bind it themselves.
//! - Paths are as §18.4 has them, to the letter. So a path of length zero between two variables,
//!   such as the second half of a sequence, matches only nodes of the active graph.
//! - `GRAPH ?g` evaluates its pattern once for each named graph with `?g` out of scope, then joins.
//!
//! Where the specification allows several answers, it gives [`Undecided::Open`].

mod aggregates;
mod expressions;
mod forms;
mod order;
mod paths;
mod patterns;
mod scalars;
mod solution;
mod store;

use std::cell::Cell;

pub use forms::{Answer, TRIPLE_COLUMNS, answer, apply};
pub use order::{Ranked, compare_keys};
pub use solution::{Name, Solution, Value};
use store::{Dataset, Graph};
pub use store::{Quad, Store};

/// The most solutions that one operator may give.
const MAX_SOLUTIONS: usize = 12_000;

/// The most solutions and triples that one query may look at.
const MAX_STEPS: usize = 80_000;

/// Why the judge gives no answer.
#[derive(Clone, Copy, Debug)]
pub enum Undecided {
    TooLarge,
    /// The specification allows several.
    Open,
}

pub type Verdict<T> = Result<T, Undecided>;

/// What a pattern is evaluated in.
#[derive(Clone, Copy)]
struct Context<'a> {
    dataset: &'a Dataset,
    /// The active graph.
    graph: &'a Graph,
    /// The μ of the enclosing EXISTS. It is empty outside of one.
    outer: &'a Solution,
    steps: &'a Cell<usize>,
}

impl Context<'_> {
    fn spend(self, steps: usize) -> Verdict<()> {
        self.steps.set(self.steps.get() + steps);
        if steps > MAX_SOLUTIONS || self.steps.get() > MAX_STEPS {
            return Err(Undecided::TooLarge);
        }
        Ok(())
    }
}
