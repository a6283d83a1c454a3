//! Finds the classes that a caller names.

use oxrdf::NamedNode;

use super::model::{Class, Schema};
use super::{census, sample};
use crate::dataset::Reader;
use crate::discovery::class_name::ClassName;
use crate::discovery::labels::labels;
use crate::error::{Code, Error, Remedy, Result};
use crate::rdf::{is_nameable, local_name};
use crate::text::{clip, nearest};

/// The classes that a name means, by their IRIs or else by their labels. One that has instances
/// only through its subclasses counts too. Fails with `not_found` if there is none.
pub async fn classes_named(reader: &Reader, schema: &Schema, name: &str) -> Result<Vec<Class>> {
    let wanted = ClassName::new(name, &schema.prefixes_for(reader, name));
    let mut found = classes_where(schema, |class| wanted.covers(class.as_str()));
    if found.is_empty() {
        let has_label =
            |class: &_| schema.labels.get(class).is_some_and(|own| wanted.is_label(own));
        found = classes_where(schema, has_label);
    }
    if found.is_empty() && !name.contains(':') {
        // The schema has the labels of only some of the classes that lack instances.
        let above = schema.ancestors(schema.classes.iter().map(|class| &class.iri));
        let labels = labels(reader, &Vec::from_iter(above.into_iter().cloned())).await?;
        found = classes_where(schema, |class| {
            labels.get(class).is_some_and(|own| wanted.is_label(own))
        });
    }
    if schema.is_approximate {
        sample::add_missing_properties(reader, &mut found).await;
    }
    if !found.is_empty() {
        return Ok(found);
    }
    // A schema that is not whole may lack a class that the store has.
    if (schema.is_approximate || schema.is_cut)
        && let Ok(iri) = NamedNode::new(wanted.as_str())
        && is_nameable(&iri)
    {
        let mut class = Class::new(iri.clone(), census::count_of(reader, &iri).await);
        sample::add_properties(reader, &mut [&mut class]).await?;
        if class.instances > 0 {
            return Ok(vec![class]);
        }
    }
    Err(not_found(reader, schema, name, &wanted))
}

fn classes_where(schema: &Schema, is_wanted: impl Fn(&NamedNode) -> bool) -> Vec<Class> {
    let mut found: Vec<_> =
        schema.classes.iter().filter(|class| is_wanted(&class.iri)).cloned().collect();
    for class in schema.classes_without_instances() {
        if is_wanted(class) {
            found.push(Class::new(class.clone(), 0));
        }
    }
    found
}

fn not_found(reader: &Reader, schema: &Schema, name: &str, wanted: &ClassName) -> Error {
    let name = clip(name, 200);
    if reader.dialect().forbids_scans && !wanted.as_str().contains(':') {
        let message = format!("no class `{name}` is among those that were sampled");
        return Code::NotFound.error(message, "Give its IRI.").with_remedy(Remedy::Search);
    }
    let known = schema.classes.iter().map(|class| local_name(class.iri.as_str()));
    let hint = match nearest(local_name(wanted.as_str()), known) {
        Some(similar) => format!("The nearest class is {similar}."),
        None => "The dataset has no typed data.".into(),
    };
    Code::NotFound.error(format!("no class `{name}` with instances was found"), hint)
}
