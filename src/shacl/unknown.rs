//! What becomes of a property of a shape that nothing here evaluates.
//!
//! One that is or may be meant as a constraint is an error, since it would pass everything. Any
//! other means nothing in SHACL, and is named in a warning.

use std::collections::BTreeSet;

use oxrdf::{Literal, NamedNodeRef};

use super::components::Component;
use super::graph::Node;
use super::vocabulary::{
    ANNOTATIONS, DASH, DASH_PARAMETERS, OTHER_EVALUATED, PARAMETERS, SH, UNSUPPORTED,
};
use crate::error::Result;
use crate::text::{clip, fold};

/// The properties that the warning names.
const MAX_NAMED: usize = 10;
const MAX_NAME_BYTES: usize = 60;

/// SHACL's namespace as it is often miswritten.
const SH_WITH_HTTPS: &str = "https://www.w3.org/ns/shacl#";

/// How the names of constraints and targets often begin.
const CONSTRAINT_PREFIXES: [&str; 3] = ["min", "max", "target"];

/// The properties in SHACL's namespace that were found on shapes and mean nothing there.
#[derive(Default)]
pub struct UnknownProperties {
    names: BTreeSet<String>,
}

impl UnknownProperties {
    /// Notes the shape's unknown properties. Fails if one may be meant as a constraint.
    pub fn inspect(&mut self, shape: Node<'_>, components: &[Component<'_>]) -> Result<()> {
        if shape.has("select") && !is_its_own_constraint(shape) {
            return Err(shape.ill_formed("sh:select belongs inside sh:sparql"));
        }
        let switched_off = Literal::from(false);
        for triple in shape.triples() {
            if triple.object == switched_off.as_ref().into()
                || components.iter().any(|component| component.has_parameter(triple.predicate))
            {
                continue;
            }
            match triple.predicate.as_str().strip_prefix(SH) {
                Some(local) => self.inspect_shacl_property(shape, local)?,
                None => check_foreign_property(shape, triple.predicate)?,
            }
        }
        Ok(())
    }

    fn inspect_shacl_property(&mut self, shape: Node<'_>, local: &str) -> Result<()> {
        if evaluated_properties().any(|name| name == local) || ANNOTATIONS.contains(&local) {
            return Ok(());
        }
        let name = format!("sh:{}", clip(local, MAX_NAME_BYTES));
        if UNSUPPORTED.contains(&local) {
            return Err(shape.unsupported(name));
        }
        if let Some(meant) = probably_meant(local) {
            return Err(shape.unsupported(name).with_hint(format!("Did you mean sh:{meant}?")));
        }
        if CONSTRAINT_PREFIXES.iter().any(|prefix| local.starts_with(prefix)) {
            return Err(shape.unsupported(name));
        }
        self.names.insert(name);
        Ok(())
    }

    /// The warning that names the properties. `None` if there are none.
    pub fn into_warning(self) -> Option<String> {
        if self.names.is_empty() {
            return None;
        }
        let names: Vec<_> = self.names.into_iter().take(MAX_NAMED).collect();
        let names = names.join(", ");
        Some(format!("Passed over, since it means nothing on a shape in SHACL: {names}."))
    }
}

fn is_its_own_constraint(shape: Node<'_>) -> bool {
    shape.all("sparql").iter().any(|constraint| constraint.term == shape.term)
}

/// Fails for a property outside SHACL's namespace that is meant as a constraint.
fn check_foreign_property(shape: Node<'_>, predicate: NamedNodeRef<'_>) -> Result<()> {
    if let Some(local) = predicate.as_str().strip_prefix(DASH)
        && DASH_PARAMETERS.contains(&local)
    {
        return Err(shape.unsupported(format!("dash:{local}, without its definition,")));
    }
    if predicate.as_str().starts_with(SH_WITH_HTTPS) {
        let hint = format!("SHACL's namespace is <{SH}>.");
        return Err(shape.unsupported(predicate).with_hint(hint));
    }
    Ok(())
}

fn evaluated_properties() -> impl Iterator<Item = &'static str> {
    let parameters = PARAMETERS.iter().map(|parameter| parameter.name);
    parameters.chain(OTHER_EVALUATED.iter().copied())
}

/// The property nearest to `given` of those that bear on the verdict. `None` unless one is only a
/// slip or two away.
fn probably_meant(given: &str) -> Option<&'static str> {
    evaluated_properties()
        .chain(UNSUPPORTED.iter().copied())
        .filter(|name| is_misspelling(given, name))
        .min_by_key(|name| edit_distance(given, name))
}

fn is_misspelling(given: &str, name: &str) -> bool {
    if name.len() <= 4 {
        return edit_distance(given, name) <= 1;
    }
    // A plural, such as `properties`, has all but the last letter.
    let stem = &name[..name.len() - 1];
    given.starts_with(stem) || edit_distance(given, name) <= 2
}

fn edit_distance(given: &str, name: &str) -> usize {
    strsim::osa_distance(&fold(name), &fold(given))
}
