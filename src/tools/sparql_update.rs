use schemars::JsonSchema;
use serde::Deserialize;

use super::writing::{self, Outcome};
use crate::error::Result;
use crate::router::{Access, Call, Effect, Text, Tool};
use crate::store::Change;

pub struct SparqlUpdate;

#[derive(Deserialize, JsonSchema)]
pub struct Arguments {
    /// One SPARQL update, or several joined by `;`.
    update: Text,
    /// Only show what would change.
    #[serde(default)]
    dry_run: bool,
}

impl Tool for SparqlUpdate {
    const NAME: &str = "sparql_update";
    const TITLE: &str = "Run an update";
    const DESCRIPTION: &str = "Runs any SPARQL 1.1 Update on a writable dataset. Try one that \
                               deletes with dry_run first: that counts and samples what it would \
                               add and remove.";
    const ACCESS: Access = Access::Write;
    const EFFECT: Effect = Effect::Anything;

    type Arguments = Arguments;
    type Output = Outcome;

    async fn run(call: &Call, Arguments { update, dry_run }: Arguments) -> Result<Outcome> {
        writing::apply(call, Change::Update(call.check_update(&update).await?), dry_run).await
    }
}
