//! The arguments, result fields and glue that several tools have.

pub mod delivery;
pub mod diagnosis;
pub mod entity;
pub mod explaining;
pub mod fields;
pub mod filling;
pub mod labels;
pub mod prefixes;
pub mod querying;
pub mod remedies;
pub mod status;
pub mod total;
pub mod violations;
pub mod writing;
