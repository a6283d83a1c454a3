//! What becomes of a property of a shape that nothing here evaluates.
//!
//! One that is or may be meant as a constraint is an error, since it would pass everything. Any
//! other means nothing in SHACL, and is named in a warning.

use std::collections::BTreeSet;

use oxrdf::Literal;

use super::graph::Node;
use super::sparql::Component;
use super::vocabulary::{ANNOTATIONS, DASH, DASH_PARAMETERS, OTHERS, PARAMETERS, SH, UNSUPPORTED};
use crate::error::Result;
use crate::text::{clip, fold};

/// Properties that one warning names.
const MAX_NAMED: usize = 10;

#[derive(Default)]
pub struct PassedOver(BTreeSet<String>);

impl PassedOver {
    pub fn inspect(&mut self, shape: Node<'_>, components: &[Component<'_>]) -> Result<()> {
        if !shape.all("select").is_empty()
            && !shape.all("sparql").iter().any(|constraint| constraint.term == shape.term)
        {
            return Err(shape.ill_formed("sh:select belongs inside sh:sparql"));
        }
        let switched_off = Literal::from(false);
        for triple in shape.triples().filter(|triple| triple.object != switched_off.as_ref().into())
        {
            let predicate = triple.predicate;
            if components.iter().any(|component| component.takes(predicate)) {
                continue;
            }
            if let Some(local) = predicate
                .as_str()
                .strip_prefix(DASH)
                .filter(|local| DASH_PARAMETERS.contains(local))
            {
                return Err(shape.unsupported(format!("dash:{local}, without its definition,")));
            }
            if predicate.as_str().starts_with("https://www.w3.org/ns/shacl#") {
                return Err(shape
                    .unsupported(predicate)
                    .with_hint(format!("SHACL's namespace is <{SH}>.")));
            }
            let Some(local) = predicate.as_str().strip_prefix(SH) else { continue };
            if evaluated().any(|name| name == local) || ANNOTATIONS.contains(&local) {
                continue;
            }
            let refusal = || shape.unsupported(format!("sh:{}", clip(local, 60)));
            if UNSUPPORTED.contains(&local) {
                return Err(refusal());
            }
            if let Some(meant) = misspelling_of(local) {
                return Err(refusal().with_hint(format!("Did you mean sh:{meant}?")));
            }
            if ["min", "max", "target"].iter().any(|start| local.starts_with(start)) {
                return Err(refusal());
            }
            self.0.insert(format!("sh:{}", clip(local, 60)));
        }
        Ok(())
    }

    pub fn warning(self) -> Option<String> {
        let names: Vec<_> = self.0.into_iter().take(MAX_NAMED).collect();
        (!names.is_empty()).then(|| {
            format!(
                "Passed over, since it means nothing on a shape in SHACL: {}.",
                names.join(", ")
            )
        })
    }
}

fn evaluated() -> impl Iterator<Item = &'static str> {
    PARAMETERS.iter().map(|parameter| parameter.name).chain(OTHERS.iter().copied())
}

/// The property that bears on the verdict and is a slip or two away.
fn misspelling_of(given: &str) -> Option<&'static str> {
    let distance = |name: &str| strsim::osa_distance(&fold(name), &fold(given));
    // A plural, such as `properties`, has all but the last letter.
    let is_inflection = |name: &str| name.len() > 4 && given.starts_with(&name[..name.len() - 1]);
    let is_close =
        |name: &&str| is_inflection(name) || distance(name) <= if name.len() <= 4 { 1 } else { 2 };
    evaluated()
        .chain(UNSUPPORTED.iter().copied())
        .filter(is_close)
        .min_by_key(|name| distance(name))
}
