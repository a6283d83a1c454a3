//! What a search index must do without.

use crate::discovery::naming::Role;
use crate::error::{Code, Error};

/// What the store has too many of to copy.
#[derive(Clone, Copy, Default)]
pub struct Gaps {
    pub types: bool,
    /// Names beside the labels.
    pub names: bool,
    pub values: bool,
    pub descriptions: bool,
    /// Nodes that have neither a text nor a type.
    pub bare_nodes: bool,
}

impl Gaps {
    /// Whether the texts of a role are missing.
    pub fn has(self, role: Role) -> bool {
        match role {
            Role::Label(_) => false,
            Role::Name | Role::Synonym | Role::Code => self.names,
            Role::Value => self.values,
            Role::Description => self.descriptions,
        }
    }
}

pub fn too_many_labels() -> Error {
    Code::TooLarge.error(
        "it has more labels than `limits.max_copy_triples`",
        "Ask the operator to raise that limit.",
    )
}
