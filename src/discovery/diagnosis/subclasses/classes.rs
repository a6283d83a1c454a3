//! The classes whose instances a query asks for, and what to say of one that leaves some out.

use std::collections::HashSet;

use oxrdf::NamedNode;
use spargebra::term::TermPattern;

use crate::discovery::diagnosis::branches::Branch;
use crate::discovery::diagnosis::cause::{Cause, CauseKind};
use crate::discovery::diagnosis::pattern::Pattern;
use crate::discovery::diagnosis::reading::Reading;
use crate::store::{Dialect, Typing};

/// The IRIs that the query names. `None` if it follows subclasses itself.
pub fn named_iris(reading: &Reading, dialect: &Dialect) -> Option<HashSet<NamedNode>> {
    let named = reading.iris();
    let follows = dialect.subclass_predicates().iter().any(|predicate| named.contains(predicate));
    if follows { None } else { Some(named) }
}

/// Each pattern that asks for the instances of one class, with that class.
pub fn class_patterns<'a>(
    branch: &'a Branch,
    dialect: &'a Dialect,
) -> impl Iterator<Item = (&'a Pattern, &'a NamedNode)> {
    branch.patterns.iter().filter_map(|pattern| match &pattern.object {
        TermPattern::NamedNode(class) if pattern.asks_for_type(dialect) => Some((pattern, class)),
        _ => None,
    })
}

pub fn cause(class: &NamedNode, what: &str, typing: &Typing) -> Cause {
    let message =
        format!("Asking for {class} leaves out {what}. To include them, {}.", remedy(typing));
    Cause::new(CauseKind::MoreWithSubclasses, message)
}

/// How to follow subclasses. A dataset with predicates of its own is queried with a path of them.
pub fn remedy(typing: &Typing) -> String {
    let Typing { type_predicate, subclass_predicate } = typing;
    if *typing == Typing::default() {
        return "use inferenceLevel rdfs".into();
    }
    format!("use {type_predicate}/{subclass_predicate}*")
}
