//! Finds the violations that a write would add.

use std::collections::HashMap;
use std::hash::Hash;
use std::sync::Arc;

use oxrdf::Term;

use super::dataset::no_shapes;
use super::hierarchy::DataGraph;
use super::origin::{file_shapes, query_prefixes, shapes_in};
use super::report::Finding;
use super::shapes::Shapes;
use super::validate;
use crate::cpu;
use crate::dataset::Reader;
use crate::error::Result;
use crate::store::Snapshot;

/// The shapes before and after a write.
enum Succession {
    Same(Arc<Shapes>),
    Changed {
        /// `None` if there were none that could be read and had a target.
        old: Option<Arc<Shapes>>,
        new: Arc<Shapes>,
    },
}

/// The violations in `after` that `before` lacks: under the shapes that the write leaves, or else
/// under those that hold now.
pub async fn added_violations(
    reader: &Reader,
    before: Snapshot,
    after: Snapshot,
) -> Result<Vec<Finding>> {
    let from_files = file_shapes(reader).await?;
    let reader = reader.clone();
    let compare = move || {
        let succession = match from_files {
            Some(shapes) => Succession::Same(shapes),
            None => Succession::of_stored(&before, &after, &query_prefixes(&reader))?,
        };
        let comparison = Comparison { data_graph: DataGraph::new(&reader), before, after };
        match &succession {
            Succession::Same(shapes) if shapes.has_targets() => {
                comparison.added(shapes, Some(shapes))
            }
            Succession::Changed { old: None, new } if new.has_targets() => {
                comparison.added(new, None)
            }
            Succession::Changed { old: Some(old), new } => {
                if !new.has_targets() {
                    reader.context.warn(
                        "The write leaves no shapes, so other writes are refused until there are \
                         some again.",
                    );
                }
                let added = comparison.added(new, Some(old))?;
                if added.is_empty() { comparison.added(old, Some(old)) } else { Ok(added) }
            }
            _ => Err(no_shapes(&reader.dataset.name)),
        }
    };
    cpu::run(move || cpu::metered(compare)).await
}

impl Succession {
    fn of_stored(
        before: &Snapshot,
        after: &Snapshot,
        prefixes: &[(String, String)],
    ) -> Result<Self> {
        let old = shapes_in(before);
        let new = shapes_in(after);
        let is_same = old == new;
        let new = Arc::new(Shapes::read(new, prefixes)?);
        if is_same {
            return Ok(Self::Same(new));
        }
        // Shapes that cannot be read must not stand in the way of the write that mends them.
        let old = Shapes::read(old, prefixes).ok().filter(Shapes::has_targets);
        Ok(Self::Changed { old: old.map(Arc::new), new })
    }
}

struct Comparison {
    data_graph: DataGraph,
    before: Snapshot,
    after: Snapshot,
}

impl Comparison {
    /// The violations of `shapes` after the write, less those of `earlier_shapes` before it.
    fn added(
        &self,
        shapes: &Arc<Shapes>,
        earlier_shapes: Option<&Arc<Shapes>>,
    ) -> Result<Vec<Finding>> {
        let mut found = self.violations(shapes, &self.after)?;
        let Some(earlier_shapes) = earlier_shapes else { return Ok(found) };
        if found.is_empty() {
            return Ok(found);
        }
        let same_shapes = Arc::ptr_eq(shapes, earlier_shapes);
        let mut known = HashMap::<_, usize>::new();
        for finding in self.violations(earlier_shapes, &self.before)? {
            *known.entry(identity(&finding, same_shapes)).or_default() += 1;
        }
        found.retain(|finding| match known.get_mut(&identity(finding, same_shapes)) {
            Some(count) if *count > 0 => {
                *count -= 1;
                false
            }
            _ => true,
        });
        Ok(found)
    }

    fn violations(&self, shapes: &Arc<Shapes>, snapshot: &Snapshot) -> Result<Vec<Finding>> {
        let data = shapes.data(self.data_graph.of(snapshot.clone()));
        let mut findings = validate(shapes, &data, None)?.findings;
        findings.retain(Finding::is_violation);
        Ok(findings)
    }
}

/// What makes two findings the same. Replacing a graph renames its blank nodes, so those of the
/// data are all alike here, and those of shapes that have changed are told apart by their messages.
fn identity(finding: &Finding, same_shapes: bool) -> impl Hash + Eq + use<> {
    let named = |term: &Term| if term.is_blank_node() { None } else { Some(term.clone()) };
    let source = |term: &Term| if same_shapes { Some(term.clone()) } else { named(term) };
    let place = (named(&finding.focus), finding.path.clone(), finding.value.as_ref().map(named));
    let cause = (
        source(&finding.shape),
        finding.constraint.as_ref().map(source),
        finding.component.clone(),
    );
    let messages = if same_shapes { None } else { Some(finding.messages.clone()) };
    (place, cause, messages)
}
