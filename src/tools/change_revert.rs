use schemars::JsonSchema;
use serde::Deserialize;

use super::kit::{About, Effect, Request, Tool};
use super::shared::writing::{Caution, WriteResult};
use crate::dataset::Allowlist;
use crate::error::Result;
use crate::write::{Force, Writer};

pub struct ChangeRevert;

#[derive(Deserialize, JsonSchema)]
pub struct Arguments {
    /// From change_list, or from the write's result.
    change_id: String,
    /// Revert even over later changes.
    #[serde(default)]
    force: bool,
    #[serde(flatten)]
    caution: Caution,
}

impl Tool for ChangeRevert {
    type Target = Writer;
    type Arguments = Arguments;
    type Output = WriteResult;

    fn about(&self) -> About {
        let description = "Takes back one write, as a new write. It is a conflict if the values \
                           that it touched have changed since.";
        About::new("change_revert", "Revert a change", description).with_effect(Effect::Anything)
    }

    fn is_available(allowlist: &Allowlist) -> bool {
        allowlist.datasets().any(|own| own.settings.history.is_some() && allowlist.may_write(own))
    }

    async fn run(
        &self,
        request: &Request,
        writer: Writer,
        Arguments { change_id, force, caution }: Arguments,
    ) -> Result<WriteResult> {
        let force = if force { Force::Yes } else { Force::No };
        let outcome = writer.revert(change_id.trim(), force, caution.options(request)).await?;
        WriteResult::of(outcome, request.budget)
    }
}
