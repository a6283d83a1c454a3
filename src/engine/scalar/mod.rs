//! SPARQL's operators, functions and aggregates, on single values.
//!
//! What a query does for most of its rows is done here, on borrowed text. The rest is left to
//! spareval, in `library.rs`. Throughout, `None` is an
//! [evaluation error](https://www.w3.org/TR/sparql11-query/#evaluation), and `Err` is a fault that
//! ends the query.

mod accumulator;
mod arithmetic;
mod cast;
mod comparison;
mod digits;
mod function;
mod library;
mod long;
mod number;
mod parsed;
mod patterns;
mod sort_key;
mod strings;
mod terms;
#[cfg(test)]
mod tests;
mod value;

pub use accumulator::Accumulator;
pub use arithmetic::{Arithmetic, negate, unary_plus};
pub use comparison::{Comparison, value_order};
pub use function::{Environment, Function};
pub use sort_key::SortKey;
pub use value::Value;
