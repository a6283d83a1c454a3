//! What [recursive shapes](https://www.w3.org/TR/shacl/#shapes-recursion) mean.
//!
//! In a cycle, a node is assumed to conform until that is refuted. Verdicts that rested on a
//! refuted assumption are wrong, so validation is repeated without it. That ends at the greatest
//! fixed point.

use std::cell::{Cell, RefCell};
use std::collections::HashSet;

use rudof_rdf::rdf_core::term::Object;
use rudof_shacl::ir::ShapeLabelIdx;
use rudof_shacl::validator::RecursionSemantics;

use crate::error::{Code, Result};

/// How deep shapes may nest as they follow the data. The stack of a worker holds this many.
const MAX_DEPTH: usize = 20_000;

/// A node and a shape that it is validated against, in rudof's terms.
pub type NodeAndShape = (Object, ShapeLabelIdx);

/// The cycles that one run has met. It has cells because rudof asks about them through `&self`.
pub struct Recursion {
    under_way: HashSet<NodeAndShape>,
    /// The pairs at which a cycle has closed.
    assumed: RefCell<HashSet<NodeAndShape>>,
    /// The assumed pairs that did not conform, in this run or an earlier one.
    refuted: HashSet<NodeAndShape>,
    last_cycle: Cell<RecursionSemantics>,
}

impl Recursion {
    pub fn new() -> Self {
        Self {
            under_way: HashSet::new(),
            assumed: RefCell::default(),
            refuted: HashSet::new(),
            last_cycle: Cell::new(RecursionSemantics::Gfp),
        }
    }

    /// The state for another run, which keeps only what has been refuted.
    pub fn restarted(&self) -> Self {
        Self { refuted: self.refuted.clone(), ..Self::new() }
    }

    pub fn refuted_count(&self) -> usize {
        self.refuted.len()
    }

    pub fn enter(&mut self, pair: NodeAndShape) {
        self.under_way.insert(pair);
    }

    pub fn exit(&mut self, pair: &NodeAndShape) {
        self.under_way.remove(pair);
    }

    /// Fails if going deeper could overflow the stack.
    pub fn check_depth(&self) -> Result<()> {
        if self.under_way.len() <= MAX_DEPTH {
            return Ok(());
        }
        let message =
            format!("a recursive shape follows the data more than {MAX_DEPTH} steps deep");
        let hint = "Use sh:class in place of sh:node, with a shape that targets the class.";
        Err(Code::TooLarge.error(message, hint))
    }

    /// Whether the pair is already under way. If so, [`Self::last_cycle`] has its assumed verdict.
    pub fn detect_cycle(&self, pair: NodeAndShape) -> bool {
        if !self.under_way.contains(&pair) {
            return false;
        }
        if self.refuted.contains(&pair) {
            self.last_cycle.set(RecursionSemantics::Lfp);
        } else {
            self.last_cycle.set(RecursionSemantics::Gfp);
        }
        self.assumed.borrow_mut().insert(pair);
        true
    }

    /// What to assume of the cycle that was detected last: with `Gfp` the node conforms, and with
    /// `Lfp` it does not.
    pub fn last_cycle(&self) -> RecursionSemantics {
        self.last_cycle.get()
    }

    /// Records that the node does not conform, which refutes any assumption that it does.
    pub fn record_violation(&mut self, pair: &NodeAndShape) {
        if self.assumed.get_mut().contains(pair) {
            self.refuted.insert(pair.clone());
        }
    }
}
