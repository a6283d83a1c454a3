//! Queries over several datasets.
//!
//! `probe` learns what each source holds. `divide/` then cuts the query into fragments, each of
//! which its sources can answer by themselves, and the engine joins those. A fragment is one of the
//! engine's suppliers, and so are a property path and a SERVICE SILENT.

pub mod algebra;
mod correlated;
mod describe;
mod divide;
mod draft;
mod evaluate;
mod fragment;
mod guard;
mod leaf;
mod local;
mod overlap;
mod path;
mod probe;
mod request;
mod sameness;
mod scope;
mod session;
mod silent;
mod source;
mod spellings;
pub mod survey;
mod union;

pub use evaluate::explain;
pub use guard::check;
pub use overlap::find_overlaps;
pub use union::{is_join, unite, unite_for_inference};
