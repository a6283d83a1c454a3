//! What a dataset's data is made of, found from the data itself.

mod census;
mod count;
mod counted;
mod model;
mod patience;
mod recount;
mod sample;
mod tally;
#[cfg(test)]
mod tests;
mod void;

use std::cmp::Reverse;
use std::sync::Arc;

use futures_util::future::try_join_all;
use itertools::Itertools;
use oxrdf::NamedNode;

use super::class_name::ClassName;
use super::labels::{Labels, labels, labels_of_opaque};
use crate::dataset::{Index, Reader, index};
use crate::error::{Code, Remedy, Result};
use crate::rdf::local_name;
use crate::text::{clip, nearest};
use counted::Counted;
pub use model::{Class, Properties, Property, Schema};
pub(super) use void::void;

/// The schema of a store that may not be scanned. It takes a dozen requests or more, so it is kept,
/// and its build can wait for its turns under `requests_per_minute`.
struct Sampled {
    schema: Arc<Schema>,
    warnings: Vec<String>,
}

impl Index for Sampled {
    const NAME: &'static str = "sampled schema";

    async fn build(reader: &Reader) -> Result<Self> {
        let reader = reader.quietly();
        let schema = sample::sample(&reader, "may not be scanned").await?;
        Ok(Self { schema: Arc::new(schema), warnings: reader.context.take_notes().warnings })
    }

    fn bytes(&self) -> usize {
        self.schema.bytes()
    }
}

/// The dataset's schema, by the best means that it allows.
pub async fn schema(reader: &Reader) -> Result<Arc<Schema>> {
    let members = reader.dataset.members();
    let has_uncounted_member = members
        .iter()
        .any(|member| member.dialect().forbids_scans || !member.settings.void.is_empty());
    if !has_uncounted_member || !reader.settings().void.is_empty() {
        return as_a_whole(reader).await;
    }
    let readers: Vec<_> = members.iter().map(|member| reader.of(member.clone())).collect();
    let parts = try_join_all(readers.iter().map(as_a_whole)).await?;
    Ok(Arc::new(Schema::sum(&parts, reader.dataset.prefixes().clone())))
}

async fn as_a_whole(reader: &Reader) -> Result<Arc<Schema>> {
    if !reader.settings().void.is_empty() {
        return described(reader).await.map(Arc::new);
    }
    if reader.dialect().forbids_scans {
        return sampled(reader).await;
    }
    counted(reader).await
}

async fn sampled(reader: &Reader) -> Result<Arc<Schema>> {
    let patience = reader.context.deadline.time_left().mul_f32(0.8);
    let Some(sampled) = index::refreshed_within::<Sampled>(reader, patience).await? else {
        let message = format!("the schema of `{}` is still being sampled", reader.dataset.name);
        return Err(Code::Timeout.error(message, "That goes on. Call again in a minute."));
    };
    reader.context.warn_all(&sampled.index.warnings);
    Ok(sampled.index.schema.clone())
}

/// The schema in the VoID files. Classes for which they list no properties are sampled.
async fn described(reader: &Reader) -> Result<Schema> {
    let name = &reader.dataset.name;
    reader
        .context
        .warn(format!("`{name}` is described by VoID files, which its data may have left behind."));
    let mut schema = void(reader).await?.schema.clone();
    schema.sort();
    sample::add_missing_properties(reader, &mut schema.classes).await;
    schema.finish(reader).await
}

/// The schema as counted in the background, or a sampled one while that is not done.
async fn counted(reader: &Reader) -> Result<Arc<Schema>> {
    if let Some(counted) = index::refreshed::<Counted>(reader).await?
        && let Some(schema) = counted.index.schema()
    {
        if !counted.is_expired {
            return Ok(schema.clone());
        }
        reader.context.warn(
            "These counts are older than `cache_ttl_s`, and are being made anew. `fresh` waits \
             for them.",
        );
        return Ok(Arc::new(Schema { is_approximate: true, ..Schema::clone(schema) }));
    }
    sample::sample(reader, "could not be counted, or not in time").await.map(Arc::new)
}

/// The classes that a name means. Fails with `not_found` if there is none.
pub async fn classes_named(reader: &Reader, schema: &Schema, name: &str) -> Result<Vec<Class>> {
    let wanted = ClassName::new(name, &schema.prefixes);
    let is_opaque = reader.dialect().is_wikibase;
    let is_wanted = |class: &&Class| {
        wanted.covers(class.iri.as_str())
            || (is_opaque && class.label.as_deref().is_some_and(|label| wanted.is_label(label)))
    };
    let mut found: Vec<_> = schema.classes.iter().filter(is_wanted).cloned().collect();
    if !found.is_empty() {
        if schema.is_approximate {
            sample::add_missing_properties(reader, &mut found).await;
        }
        return Ok(found);
    }
    // A schema that is not whole may lack a class that the store has.
    if (schema.is_approximate || schema.is_cut)
        && let Ok(iri) = NamedNode::new(wanted.as_str())
    {
        let mut class = Class::new(iri.clone(), census::count_of(reader, &iri).await);
        sample::add_properties(reader, &mut [&mut class]).await?;
        if class.instances > 0 {
            class.label = labels(reader, &[iri]).await?.into_values().next();
            return Ok(vec![class]);
        }
    }
    if reader.dialect().forbids_scans && !wanted.as_str().contains(':') {
        let message = format!("no class `{}` is among those that were sampled", clip(name, 200));
        return Err(Code::NotFound.error(message, "Give its IRI.").with_remedy(Remedy::Search));
    }
    let known = schema.classes.iter().map(|class| local_name(class.iri.as_str()));
    let hint = match nearest(local_name(wanted.as_str()), known) {
        Some(similar) => format!("The nearest class is {similar}."),
        None => "The dataset has no typed data.".into(),
    };
    Err(Code::NotFound
        .error(format!("no class `{}` with instances was found", clip(name, 200)), hint))
}

/// The labels of the opaque IRIs in some lists of properties, as far as one answer can show them.
/// Each list's most frequent properties come first.
pub async fn labels_of_terms(reader: &Reader, lists: &[&Properties]) -> Result<Labels> {
    if !reader.dialect().is_wikibase {
        return Ok(Labels::new());
    }
    let mut ranked = Vec::new();
    for properties in lists {
        ranked.extend(properties.iter().sorted_by_key(|(_, own)| Reverse(own.count)).enumerate());
    }
    ranked.sort_by_key(|(place, _)| *place);
    let mut iris = Vec::new();
    for (_, (predicate, property)) in ranked {
        iris.push(predicate.clone());
        iris.extend(property.types.keys().cloned());
        iris.extend(property.example.clone().and_then(|example| example.try_into().ok()));
    }
    labels_of_opaque(reader, &iris).await
}
