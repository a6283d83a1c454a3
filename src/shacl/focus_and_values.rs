//! What a constraint is evaluated on.

use oxrdf::{NamedNode, Term};

use super::data::Data;
use super::report::{Finding, SourceShape};

/// One focus node of a shape, with its [value nodes](https://www.w3.org/TR/shacl/#value-nodes).
#[derive(Clone, Copy)]
pub struct FocusAndValues<'a> {
    pub shape: &'a SourceShape,
    pub data: &'a Data,
    pub focus: &'a Term,
    pub values: &'a [&'a Term],
}

impl FocusAndValues<'_> {
    /// A finding about the focus node. It has `default_message` if the shape has no message.
    pub fn finding(
        &self,
        component: &NamedNode,
        value: Option<&Term>,
        default_message: &str,
    ) -> Finding {
        self.shape.finding(component.clone(), self.focus.clone(), value.cloned(), default_message)
    }
}
