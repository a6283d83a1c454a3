//! Instances that a query misses because they have only a subclass for their type.

mod by_lexicon;
mod by_probes;
mod classes;

pub use by_lexicon::by_lexicon;
pub use by_probes::by_probes;
pub use classes::{class_patterns, remedy};
