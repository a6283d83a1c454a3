//! Finds instances that are left out by what a remote store's schema has shown.

use super::classes::{cause, class_patterns, named_iris};
use crate::discovery::diagnosis::cause::Cause;
use crate::discovery::diagnosis::lexicon::{LeftOut, Lexicon};
use crate::discovery::diagnosis::pattern::Pattern;
use crate::discovery::diagnosis::reading::Reading;
use crate::store::Dialect;

/// A cause for each class that leaves out instances of its subclasses. A lexicon cannot tell
/// whether those are the ones that a query's constants or graphs pick out, so a branch that has any
/// is passed over.
pub fn by_lexicon(lexicon: &Lexicon, reading: &Reading, dialect: &Dialect) -> Vec<Cause> {
    let Some(named) = named_iris(reading, dialect) else { return Vec::new() };
    let mut causes = Vec::new();
    for branch in &reading.branches {
        let is_general = |pattern: &Pattern| pattern.is_general(dialect);
        if reading.from.is_some() || !branch.patterns.iter().all(is_general) {
            continue;
        }
        for (pattern, class) in class_patterns(branch, dialect) {
            let own = branch.patterns.iter().filter(|other| {
                other.subject == pattern.subject
                    && !other.is_path()
                    && !other.asks_for_type(dialect)
            });
            let predicates: Vec<_> = own.flat_map(Pattern::predicates).collect();
            let could_match = |left_out: &&LeftOut| {
                !named.contains(&left_out.subclass)
                    && predicates.iter().all(|predicate| left_out.predicates.contains(predicate))
            };
            let left_out = lexicon.left_out_of(class).iter().filter(could_match);
            if let Some(LeftOut { subclass, instances, .. }) =
                left_out.max_by_key(|left_out| left_out.instances)
            {
                let what =
                    format!("instances of its subclasses, such as {instances} of {subclass}");
                causes.push(cause(class, &what, &dialect.typing));
            }
        }
    }
    causes
}
