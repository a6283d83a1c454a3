//! What a dataset's data is made of, found from the data itself.

mod count;
mod model;
mod sample;

use std::sync::Arc;

use oxrdf::NamedNode;

use super::class_name::ClassName;
use crate::dataset::{Index, Reader, index};
use crate::error::{Code, Result};
use crate::rdf::local_name;
use crate::text::{clip, nearest};
pub use model::{Class, Properties, Property, Schema};

/// The schema by the store's own counts. `None` if the store could not count, since asking again at
/// once would only burden it.
struct Counted(Option<Arc<Schema>>);

impl Index for Counted {
    const NAME: &'static str = "schema";

    async fn build(reader: &Reader) -> Result<Self> {
        match count::count(reader).await {
            Ok(schema) => Ok(Self(Some(Arc::new(schema)))),
            // Other calls may have held the memory, which says nothing about the store.
            Err(error) if error.code == Code::TooLarge && error.retryable => Err(error),
            Err(error)
                if matches!(error.code, Code::Timeout | Code::TooLarge | Code::StoreError) =>
            {
                Ok(Self(None))
            }
            Err(error) => Err(error),
        }
    }

    fn bytes(&self) -> usize {
        self.0.as_deref().map_or(0, Schema::bytes)
    }
}

/// The schema as counted in the background, or a sampled one while that is not done.
pub async fn schema(reader: &Reader) -> Result<Arc<Schema>> {
    if let Some(counted) = index::refreshed::<Counted>(reader).await?
        && let Some(schema) = &counted.index.0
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
    sample::sample(reader).await.map(Arc::new)
}

/// The classes that a name means. Fails with `not_found` if there is none.
pub async fn classes_named(reader: &Reader, schema: &Schema, name: &str) -> Result<Vec<Class>> {
    let wanted = ClassName::new(name, &schema.prefixes);
    let found: Vec<_> =
        schema.classes.iter().filter(|class| wanted.covers(class.iri.as_str())).cloned().collect();
    if !found.is_empty() {
        return Ok(found);
    }
    // A schema that is not whole may lack a class that the store has.
    if (schema.is_approximate || schema.is_cut)
        && let Ok(iri) = NamedNode::new(wanted.as_str())
    {
        let class = sample::class(reader, iri).await?;
        if class.instances > 0 {
            return Ok(vec![class]);
        }
    }
    let known = schema.classes.iter().map(|class| local_name(class.iri.as_str()));
    let hint = match nearest(local_name(wanted.as_str()), known) {
        Some(similar) => format!("The nearest class is {similar}."),
        None => "The dataset has no typed data.".into(),
    };
    Err(Code::NotFound
        .error(format!("no class `{}` with instances was found", clip(name, 200)), hint))
}
