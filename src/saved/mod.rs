//! Saved queries: an operator's files in the convention of [grlc](https://github.com/CLARIAH/grlc),
//! each with typed parameters.

mod accept;
mod decorators;
mod fault;
mod parameter;
mod query;
mod signature;
#[cfg(test)]
mod tests;
mod value_type;
mod yaml;

pub use accept::{Accepted, Operation, accept};
pub use parameter::Parameter;
pub use query::SavedQuery;
pub use value_type::{JsonType, ValueType};
