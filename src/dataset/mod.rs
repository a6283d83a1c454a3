//! The configured datasets, and the way to read one.
//!
//! The router owns the [`Datasets`]. It gives a call an [`Allowlist`] and a [`Reader`], which is
//! all that the layers above need in order to read.

mod allowlist;
pub mod copy;
mod guard;
mod handle;
pub mod index;
mod index_cache;
mod inputs;
mod opening;
mod paging;
mod preparation;
mod reader;
mod reload;
mod resolution;
mod rows;
mod set;
mod spool;
mod status;
mod store_search;
mod stored;
mod summaries;
mod summary;
#[cfg(test)]
pub mod testing;
mod union_dialect;
mod whole;
mod write_access;

pub use crate::endpoint::{CachePolicy, CacheStats, Health, LocalCopy};
pub use allowlist::Allowlist;
pub use handle::Dataset;
pub use index::{Index, Recipe};
pub use index_cache::{Derived, Update};
pub use inputs::{Compiled, Inputs};
pub use paging::{Recall, Trail, Window, Windowed};
pub use reader::{Answer, Feed, Frozen, JoinReport, Reader, Source, Tally};
pub use rows::FromRow;
pub use set::Datasets;
pub use spool::Spool;
pub use summary::{Class, Range, Summary};
pub use whole::{FirstPage, Piece, WholeAnswer};
pub use write_access::{Turn, WriteAccess};
