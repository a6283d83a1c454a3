//! The class to which a search is kept.

use oxrdf::NamedNode;

use crate::dataset::{Derived, Reader};
use crate::discovery::class_name::ClassName;
use crate::discovery::hierarchy::{Hierarchy, hierarchy};
use crate::error::Result;

#[derive(Clone)]
pub struct WantedClass {
    pub name: ClassName,
    pub hierarchy: Derived<Hierarchy>,
}

impl WantedClass {
    pub async fn new(reader: &Reader, name: &str) -> Result<Self> {
        let name = ClassName::new(name, reader.dataset.prefixes());
        Ok(Self { name, hierarchy: hierarchy(reader).await? })
    }

    /// Whether a class is the wanted one, or lies below it.
    pub fn admits(&self, class: &NamedNode) -> bool {
        self.name.covers(class.as_str())
            || self.hierarchy.ancestors(class).iter().any(|above| self.name.covers(above.as_str()))
    }
}
