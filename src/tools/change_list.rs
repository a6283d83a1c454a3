use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::kit::{About, Request, Tool, Unprepared};
use super::shared::fields::{Extent, Paging, fit_list};
use super::shared::writing::Statements;
use crate::access::Right;
use crate::cpu;
use crate::dataset::{Allowlist, Window};
use crate::error::{Code, Error, Result};
use crate::graph::{ADDED, REMOVED, marked_lines};
use crate::history::{Entry, History, Since};
use crate::rdf::Budget;
use crate::text::clip;

const DEFAULT_CHANGES: u64 = 20;
/// What a change takes in a result, at most, beside its statements.
const CHANGE_BYTES: usize = 1_000;

pub struct ChangeList;

#[derive(Deserialize, JsonSchema)]
pub struct Arguments {
    /// Only later changes: a change's id, or an ISO 8601 time.
    since: Option<String>,
    /// Show this change's statements.
    change_id: Option<String>,
    /// Most changes (default: 20), or statements.
    #[schemars(range(min = 1))]
    limit: Option<u64>,
    #[serde(default)]
    offset: u64,
}

#[derive(Serialize, JsonSchema)]
pub struct Output {
    #[serde(flatten)]
    paging: Paging,
    #[serde(flatten)]
    extent: Extent,
    changes: Vec<Change>,
    #[serde(skip_serializing_if = "Option::is_none")]
    statements: Option<Statements>,
}

#[derive(Serialize, JsonSchema)]
struct Change {
    id: String,
    time: String,
    /// Null if it is another's, and the caller may only read.
    principal: Option<String>,
    tool: String,
    /// Null if it is not known for sure.
    added: Option<usize>,
    removed: Option<usize>,
    revertible: bool,
    /// Why it is not revertible.
    #[serde(skip_serializing_if = "Option::is_none")]
    reason: Option<String>,
    /// The change that it took back.
    #[serde(skip_serializing_if = "Option::is_none")]
    reverts: Option<String>,
}

/// A page of the history, as a worker thread reads it.
struct Page {
    changes: Vec<Change>,
    statements: Option<Statements>,
    /// The number of its changes, or else of its statements.
    count: usize,
    has_more: bool,
    extent: Extent,
}

impl Tool for ChangeList {
    type Target = Unprepared;
    type Arguments = Arguments;
    type Output = Output;

    fn about(&self) -> About {
        let description = "Lists a dataset's writes, newest first: who, when, and what changed.";
        let about = About::new("change_list", "List changes", description).with_payload();
        About { is_open_world: false, ..about }
    }

    fn is_available(allowlist: &Allowlist) -> bool {
        allowlist.datasets().any(|dataset| dataset.settings.history.is_some())
    }

    async fn run(
        &self,
        request: &Request,
        Unprepared(dataset): Unprepared,
        Arguments { since, change_id, mut limit, offset }: Arguments,
    ) -> Result<Output> {
        if since.is_some() && change_id.is_some() {
            let message = "both `since` and `change_id` are given";
            return Err(Code::InvalidArgument.error(message, "Give only one of them."));
        }
        if change_id.is_none() {
            limit = limit.or(Some(DEFAULT_CHANGES));
        }
        let history = dataset.history()?.clone();
        let budget = request.budget;
        let max_rows = request.allowlist.limits().max_rows;
        let page_size = limit.map_or(max_rows, |limit| limit.min(max_rows as u64) as usize);
        let skipped = usize::try_from(offset).unwrap_or(usize::MAX);
        let page = cpu::run(move || match change_id {
            Some(id) => statements(&history, id.trim(), skipped, page_size, budget),
            None => changes(&history, since.as_deref(), skipped, page_size, budget),
        });
        let Page { mut changes, statements, count, has_more, extent } = page.await?;
        // What has changed is a fact of the data. Who did it is for those who write there too.
        let caller = &request.context.caller;
        if !caller.may(Right::Write, &dataset.name, &dataset.settings) {
            for change in &mut changes {
                change.principal.take_if(|author| **author != *caller.name);
            }
        }
        if statements.is_some() && changes.iter().any(|change| change.added.is_none()) {
            request.warn("These are at most the statements that it was expected to change.");
        }
        let paging = Paging::new(request, Window { offset, limit }, count, has_more, None).await;
        Ok(Output { paging, extent, changes, statements })
    }
}

/// A page of the changes, the newest first. Blocks.
fn changes(
    history: &History,
    since: Option<&str>,
    offset: usize,
    limit: usize,
    budget: Budget,
) -> Result<Page> {
    let listing = history.list(since.map(Since::parse).as_ref(), offset, limit)?;
    let mut changes = listing.entries.into_iter().map(Change::of).collect();
    let extent = fit_list(budget, &mut changes)?;
    let has_more = listing.has_more || extent.truncated;
    Ok(Page { count: changes.len(), changes, statements: None, has_more, extent })
}

/// A page of the added statements, followed by the removed ones. Blocks.
fn statements(
    history: &History,
    id: &str,
    offset: usize,
    limit: usize,
    budget: Budget,
) -> Result<Page> {
    let (entry, text) = history.change(id)?;
    let added = marked_lines(&text, ADDED).map(|line| (true, line));
    let mut lines =
        added.chain(marked_lines(&text, REMOVED).map(|line| (false, line))).skip(offset);
    let budget = budget.reserve_envelope_bytes(CHANGE_BYTES);
    // One statement always fits, so that paging goes on.
    let max_line_bytes = budget.bytes / 4;
    let wanted: Vec<_> = lines.by_ref().take(limit).collect();
    let first = |count: usize| {
        let mut statements = Statements::default();
        for (is_added, line) in &wanted[..count] {
            let list = if *is_added { &mut statements.added } else { &mut statements.removed };
            list.push(clip(line, max_line_bytes).into_owned());
        }
        statements
    };
    let render = |count| serde_json::to_value(first(count)).map_err(Error::internal);
    let fitted = budget.fit(wanted.len(), render)?;
    let count = fitted.count.max(wanted.len().min(1));
    let has_cut_line = wanted[..count].iter().any(|(_, line)| line.len() > max_line_bytes);
    Ok(Page {
        changes: vec![Change::of(entry)],
        statements: Some(first(count)),
        count,
        has_more: count < wanted.len() || lines.next().is_some(),
        extent: Extent {
            truncated: count < wanted.len() || has_cut_line,
            byte_count: fitted.full_bytes,
        },
    })
}

impl Change {
    fn of(entry: Entry) -> Self {
        let reason = entry.why_not_revertible().map(|reason| clip(reason, 400).into_owned());
        Self {
            added: entry.counts().map(|counts| counts.added),
            removed: entry.counts().map(|counts| counts.removed),
            revertible: reason.is_none(),
            reason,
            id: entry.id,
            time: entry.time.to_string(),
            principal: Some(entry.principal),
            tool: entry.tool,
            reverts: entry.reverts,
        }
    }
}
