//! DESCRIBE: the triples of some resources, and those of the blank nodes that they lead to.

use std::sync::Arc;

use indexmap::IndexSet;
use oxrdf::{Term, Triple};
use parking_lot::Mutex;
use spargebra::algebra::PropertyPathExpression;

use super::path::{Steps, Trail};
use super::scope::Scope;
use crate::error::Result;
use crate::rdf::{Item, Sink};

/// A DESCRIBE of many resources fills its page long before it has asked for them all.
const RESOURCES_AT_ONCE: usize = 200;

pub async fn describe(
    scope: &Arc<Scope>,
    mut resources: IndexSet<Term>,
    sink: &Mutex<dyn Sink>,
) -> Result<()> {
    let any_step = PropertyPathExpression::NegatedPropertySet(Vec::new());
    let steps = Steps::new(scope, &[None], None);
    let trail = Trail::new(&steps);
    let mut described = 0;
    while described < resources.len() {
        let subjects: Vec<_> =
            resources.iter().skip(described).take(RESOURCES_AT_ONCE).cloned().collect();
        described += subjects.len();
        trail.follow(&any_step, Some(&subjects), true).await?;
        let quads = trail.quads();
        for subject in subjects.iter().filter_map(|subject| quads.id(subject.as_ref())) {
            for ids in quads.matching([Some(subject), None, None, None]) {
                let [s, p, o] = [ids[0], ids[1], ids[2]].map(|id| quads.term(id).into_owned());
                if o.is_blank_node() {
                    resources.insert(o.clone());
                }
                if let Ok(triple) = Triple::from_terms(s, p, o)
                    && sink.lock().accept(Item::Triple(triple))?.is_break()
                {
                    return Ok(());
                }
            }
        }
    }
    Ok(())
}
