//! Rows that come from outside the engine, as those of a request to a store do.

use std::collections::HashMap;
use std::sync::Arc;

use futures_util::stream::BoxStream;
use oxrdf::{NamedNode, Term, Variable, VariableRef};
use spargebra::algebra::GraphPattern;
use spargebra::term::NamedNodePattern;

use crate::error::Result;
use crate::rdf::Row;

/// The column that stands for the graph of the innermost GRAPH clause with a variable.
pub const GRAPH_COLUMN: VariableRef<'_> = VariableRef::new_unchecked("-graph");

/// No valid IRI starts with this, because it holds a space.
const PLACEHOLDER: &str = "supplier ";

/// A leaf of a plan whose rows have to be waited for.
pub trait Supplier: Send + Sync {
    fn profile(&self) -> &Profile;

    /// Where its rows come from, in one line.
    fn describe(&self) -> String;

    /// Does nothing until the chunks are polled.
    fn supply(self: Arc<Self>, demand: Demand) -> Supply;
}

/// What the planner knows of a supplier's rows.
#[derive(Clone, Default)]
pub struct Profile {
    pub columns: Vec<Column>,
    /// How many are expected.
    pub size: f64,
    /// They are known to be few enough to ask for before they are needed.
    pub is_small: bool,
    /// It can follow [`Pace::Top`] for the ORDER BY around it.
    pub can_rank: bool,
    /// They come in an order that the query has asked for.
    pub is_ordered: bool,
}

#[derive(Clone)]
pub struct Column {
    pub variable: Variable,
    /// Every row has a value in it.
    pub is_certain: bool,
    /// `None` if it is no use to say which of its values are wanted.
    pub key: Option<FanOut>,
}

/// How many rows are expected to have one value of a key.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum FanOut {
    /// A few, as for a subject.
    Narrow,
    Wide,
}

/// The rows that are wanted. A supplier may give more.
#[derive(Default)]
pub struct Demand {
    /// Columns, by their numbers, each with the only values that can matter.
    pub keys: Vec<(usize, Vec<Term>)>,
    pub pace: Pace,
}

#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub enum Pace {
    /// Every row will be read.
    #[default]
    All,
    /// About this many may be enough, so the first request should be small.
    Enough(usize),
    /// The same, of those that come first in the ORDER BY around it.
    Top(usize),
}

pub struct Supply {
    /// It has all the supplier's rows, and should be kept in place of another.
    pub is_lasting: bool,
    /// No request is under way between two chunks, so that none holds a slot that the next step
    /// needs.
    pub chunks: BoxStream<'static, Result<Chunk>>,
}

/// Rows that have arrived, and take at most a few megabytes.
#[derive(Default)]
pub struct Chunk {
    pub rows: Vec<Row>,
    /// All rows that are still to come sort strictly after all that have come.
    pub ends_rank: bool,
}

impl Chunk {
    pub const MAX_ROWS: usize = 16 << 10;
}

/// The suppliers of one query. Its algebra has a SERVICE in the place of each.
#[derive(Clone, Default)]
pub struct Suppliers {
    all: Vec<Arc<dyn Supplier>>,
    respellings: HashMap<Variable, Respelling>,
}

/// Changes a term to the one that stands for it in the suppliers' rows.
pub type Respelling = Arc<dyn Fn(&mut Term) -> Result<()> + Send + Sync>;

impl Suppliers {
    /// Each value that a BIND gives the variable is respelt, so that it can meet supplied ones.
    pub fn respell(&mut self, variable: Variable, respelling: Respelling) {
        self.respellings.insert(variable, respelling);
    }

    pub(super) fn respelling(&self, variable: &Variable) -> Option<&Respelling> {
        self.respellings.get(variable)
    }

    /// A pattern whose solutions are the supplier's rows.
    pub fn add(&mut self, supplier: Arc<dyn Supplier>) -> GraphPattern {
        let columns = supplier.profile().columns.iter();
        let variables = columns.map(|column| column.variable.clone()).collect();
        self.add_around(supplier, GraphPattern::Values { variables, bindings: Vec::new() })
    }

    /// `GRAPH ?variable { inner }`, where `names` supplies the named graphs.
    pub fn add_graph(
        &mut self,
        names: Arc<dyn Supplier>,
        variable: Variable,
        inner: GraphPattern,
    ) -> GraphPattern {
        self.add_around(names, GraphPattern::Graph { name: variable.into(), inner: inner.into() })
    }

    fn add_around(&mut self, supplier: Arc<dyn Supplier>, inner: GraphPattern) -> GraphPattern {
        let name = NamedNode::new_unchecked(format!("{PLACEHOLDER}{}", self.all.len()));
        self.all.push(supplier);
        GraphPattern::Service { name: name.into(), inner: inner.into(), silent: false }
    }

    pub fn describe(&self) -> Vec<String> {
        self.all.iter().map(|supplier| supplier.describe()).collect()
    }

    pub(super) fn is_empty(&self) -> bool {
        self.all.is_empty()
    }

    /// `None` for a SERVICE that a caller has written.
    pub(super) fn get(&self, service: &NamedNodePattern) -> Option<&Arc<dyn Supplier>> {
        let NamedNodePattern::NamedNode(name) = service else { return None };
        self.all.get(name.as_str().strip_prefix(PLACEHOLDER)?.parse::<usize>().ok()?)
    }
}
