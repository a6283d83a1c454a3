//! What the write tools share: the arguments that hold a change back, and its result.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::violations::{Violation, violations};
use crate::error::{Code, Error, Result};
use crate::graph::{Delta, Ids};
use crate::rdf::Budget;
use crate::shacl::Finding;
use crate::text::{clip, json_len};
use crate::tools::kit::Request;
use crate::write::{Change, Mode, Options, Outcome, Preview, Writer, Written};

/// Statements shown of those added, and of those removed.
const SAMPLE_SIZE: usize = 10;
const MAX_STATEMENT_BYTES: usize = 400;

#[derive(Clone, Copy, Deserialize, JsonSchema)]
pub struct Caution {
    /// Only show what would change.
    #[serde(default)]
    dry_run: bool,
    /// The size of a large removal.
    expect_removed: Option<usize>,
}

#[derive(Default, Serialize, JsonSchema)]
pub struct WriteResult {
    #[serde(skip_serializing_if = "Option::is_none")]
    change_id: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    http_status: Option<u16>,
    #[serde(skip_serializing_if = "Option::is_none")]
    durable: Option<bool>,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    dry_run: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    added: Option<usize>,
    #[serde(skip_serializing_if = "Option::is_none")]
    removed: Option<usize>,
    #[serde(skip_serializing_if = "Option::is_none")]
    sample: Option<Statements>,
    /// Only with `validation_failed`.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    violations: Vec<Violation>,
}

/// Statements in N-Quads.
#[derive(Default, Serialize, JsonSchema)]
pub struct Statements {
    pub added: Vec<String>,
    pub removed: Vec<String>,
}

impl Caution {
    pub fn options(self, request: &Request) -> Options {
        Options {
            mode: if self.dry_run { Mode::DryRun } else { Mode::Commit },
            expect_removed: self.expect_removed,
            tool: request.tool.clone(),
        }
    }
}

pub async fn apply(
    request: &Request,
    writer: &Writer,
    change: Change,
    caution: Caution,
) -> Result<WriteResult> {
    let deletes_from_default =
        matches!(&change, Change::Update(update) if update.deletes_from_default());
    let outcome = writer.apply(change, caution.options(request)).await?;
    let outcome = WriteResult::of(outcome, request.budget)?;
    if deletes_from_default && outcome.removed == Some(0) {
        request.warn(
            "Nothing is removed. A template without GRAPH means only the default graph itself; \
             name any other with GRAPH or WITH.",
        );
    }
    Ok(outcome)
}

impl WriteResult {
    /// Fails if the change would add violations.
    pub fn of(outcome: Outcome, budget: Budget) -> Result<Self> {
        match outcome {
            Outcome::Written { written, change_id } => Ok(Self::of_write(&written, change_id)),
            Outcome::DryRun(preview) => Ok(Self::of_dry_run(&preview, budget)),
            Outcome::Invalid(findings) => Err(validation_failed(&findings, budget)?),
        }
    }

    fn of_write(written: &Written, change_id: Option<String>) -> Self {
        Self {
            change_id,
            http_status: Some(written.http_status),
            durable: written.durable,
            added: written.counts.map(|counts| counts.added),
            removed: written.counts.map(|counts| counts.removed),
            ..Self::default()
        }
    }

    fn of_dry_run(preview: &Preview, budget: Budget) -> Self {
        let delta = &preview.delta;
        let room = budget.bytes / 2;
        Self {
            dry_run: true,
            added: Some(delta.added.len()),
            removed: Some(preview.removed_count()),
            sample: Some(Statements {
                added: sample(delta, &delta.added, room),
                removed: sample(delta, &delta.removed, room),
            }),
            ..Self::default()
        }
    }
}

/// The first of the statements, in at most `room` bytes.
fn sample(delta: &Delta, statements: &[Ids], mut room: usize) -> Vec<String> {
    let mut lines = Vec::new();
    for ids in statements.iter().take(SAMPLE_SIZE) {
        let line =
            clip(&format!("{} .", delta.quads.statement(*ids)), MAX_STATEMENT_BYTES).into_owned();
        let Some(left) = room.checked_sub(json_len(&line) + "\"\",".len()) else { break };
        room = left;
        lines.push(line);
    }
    lines
}

/// The error for a write with at least one finding.
fn validation_failed(findings: &[Finding], budget: Budget) -> Result<Error> {
    let first = &findings[0];
    let message = format!(
        "the write would add {} violation(s), the first at {}: {}",
        findings.len(),
        clip(&first.focus.to_string(), 150),
        clip(first.message(), 150)
    );
    let (listed, extent) =
        violations(budget.reserve_envelope_bytes(message.len() + 200), findings)?;
    let error = Code::ValidationFailed
        .error(message, "Correct the data as `violations` says, and send it again.");
    Ok(error
        .with_all(&WriteResult { violations: listed, ..WriteResult::default() })
        .with("violation_count", findings.len())
        .with("conforms", false)
        .with("truncated", extent.truncated))
}
