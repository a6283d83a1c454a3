//! What a dataset's data is made of, found from the data itself.

mod census;
mod count;
mod counted;
mod finish;
mod focus;
mod glossary;
mod least;
pub(super) mod links;
mod lookup;
mod machinery;
mod model;
mod parents;
pub(super) mod patience;
mod prefixes;
mod recount;
pub(super) mod routes;
mod sample;
mod tally;
#[cfg(test)]
mod tests;
mod usage;
mod values;
mod void;

use std::sync::Arc;

use futures_util::future::try_join_all;

use crate::dataset::{Index, Reader, index};
use crate::error::{Code, Result};
use counted::Counted;
pub use focus::{Focus, focus};
pub use glossary::{Glossary, is_opaque};
pub use lookup::classes_named;
pub use machinery::are_machinery;
pub use model::{Class, Properties, Property, Schema};
pub(super) use prefixes::declared_prefixes;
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
