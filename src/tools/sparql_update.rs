use schemars::JsonSchema;
use serde::Deserialize;

use super::kit::{About, Effect, Request, Text, Tool};
use super::shared::prefixes::learn_missing_prefixes;
use super::shared::writing::{self, Caution, WriteResult};
use crate::error::Result;
use crate::sparql::Scope;
use crate::write::Writer;

pub struct SparqlUpdate;

#[derive(Deserialize, JsonSchema)]
pub struct Arguments {
    /// One SPARQL update, or several joined by `;`.
    update: Text,
    #[serde(flatten)]
    caution: Caution,
}

impl Tool for SparqlUpdate {
    type Target = Writer;
    type Arguments = Arguments;
    type Output = WriteResult;

    fn about(&self) -> About {
        let description = "Runs a SPARQL 1.1 Update on a writable dataset. Try one that deletes \
                           with dry_run first, which counts and samples the changes.";
        About::new("sparql_update", "Run an update", description).with_effect(Effect::Anything)
    }

    async fn run(
        &self,
        request: &Request,
        writer: Writer,
        Arguments { update, caution }: Arguments,
    ) -> Result<WriteResult> {
        request.check_content_size(&update)?;
        let update = request.scoped(&update, Scope::put_into_update).await?;
        let mut change = writer.check_update(&update).await;
        if let Err(refusal) = &change
            && learn_missing_prefixes(writer.reader(), &[], &update, refusal).await
        {
            change = writer.check_update(&update).await;
        }
        writing::apply(request, &writer, change?, caution).await
    }
}
