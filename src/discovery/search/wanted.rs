//! What a search asks of each index.

use std::collections::BTreeSet;
use std::sync::Arc;

use oxrdf::NamedNode;

use super::score::SearchText;
use crate::dataset::{Derived, Reader};
use crate::discovery::class_name::ClassName;
use crate::discovery::hierarchy::{Hierarchy, hierarchy};
use crate::discovery::prefixes::prefixes_for;
use crate::error::Result;

#[derive(Clone)]
pub struct Wanted {
    pub text: SearchText,
    pub class: Option<WantedClass>,
    pub is_by_meaning_too: bool,
    /// The terms that the data uses. `None` if that is unknown, or makes no difference.
    pub used_terms: Option<Arc<BTreeSet<NamedNode>>>,
}

/// The class to which a search is kept.
#[derive(Clone)]
pub struct WantedClass {
    pub name: ClassName,
    pub hierarchy: Derived<Hierarchy>,
}

impl Wanted {
    pub fn new(text: &str) -> Self {
        Self {
            text: SearchText::new(text),
            class: None,
            is_by_meaning_too: false,
            used_terms: None,
        }
    }
}

impl WantedClass {
    pub async fn new(reader: &Reader, name: &str) -> Result<Self> {
        let name = ClassName::new(name, &prefixes_for(reader, name).await);
        Ok(Self { name, hierarchy: hierarchy(reader).await? })
    }

    /// Whether a class is the wanted one, or lies below it.
    pub fn admits(&self, class: &NamedNode) -> bool {
        self.name.covers(class.as_str())
            || self.hierarchy.ancestors(class).iter().any(|above| self.name.covers(above.as_str()))
    }
}
