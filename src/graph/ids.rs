//! The numbers that stand for terms.

/// A term's place in the dictionary, which is below `1 << 31`. Ids follow the order of arrival, so
/// iteration order is repeatable.
pub type Id = u32;

/// Subject, predicate, object and graph.
pub type Ids = [Id; 4];

/// The graph id of the default graph. No term has it.
pub const DEFAULT_GRAPH: Id = Id::MAX;

/// How many terms a dictionary can hold. The ids from here on are left to evaluation.
pub const MAX_TERMS: usize = 1 << 31;

/// The positions in [`Ids`].
pub const SUBJECT: usize = 0;
pub const PREDICATE: usize = 1;
pub const OBJECT: usize = 2;
pub const GRAPH: usize = 3;
