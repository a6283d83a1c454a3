//! What the four write tools share: the way from a change to its result.

use oxrdf::NamedNode;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::fields::{Violation, violations};
use crate::copy::{self, Preview};
use crate::error::{Code, Result};
use crate::fetch::Contexts;
use crate::graph::{Ids, Quads};
use crate::rdf::{Document, GraphFormat};
use crate::router::{Call, Iri, Text};
use crate::store::{Change, Content};
use crate::text::{clip, json_len};
use crate::{cpu, shacl, write};

/// Statements shown of those added, and of those removed.
const SAMPLE: usize = 10;

#[derive(Default, Serialize, JsonSchema)]
pub struct Outcome {
    #[serde(skip_serializing_if = "Option::is_none")]
    http_status: Option<u16>,
    #[serde(skip_serializing_if = "Option::is_none")]
    durable: Option<bool>,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    dry_run: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub added: Option<usize>,
    #[serde(skip_serializing_if = "Option::is_none")]
    removed: Option<usize>,
    #[serde(skip_serializing_if = "Option::is_none")]
    sample: Option<Sample>,
    /// Only with `validation_failed`.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    violations: Vec<Violation>,
}

/// Statements in N-Quads.
#[derive(Serialize, JsonSchema)]
struct Sample {
    added: Vec<String>,
    removed: Vec<String>,
}

/// The arguments of graph_put and graph_post.
#[derive(Deserialize, JsonSchema)]
pub struct Filling {
    /// The graph's IRI.
    graph_uri: Iri,
    /// RDF text. Give this or source_url.
    content: Option<Text>,
    /// The URL of an RDF document.
    source_url: Option<String>,
    rdf_format: Option<GraphFormat>,
    /// Only show what would change.
    #[serde(default)]
    dry_run: bool,
}

impl Filling {
    pub fn graph(&self, call: &Call) -> Result<NamedNode> {
        self.graph_uri.resolve_valid(call, "graph_uri")
    }

    /// Gives the number of triples too, if they came as `content`.
    pub async fn apply(self, call: &Call, replace: bool) -> Result<(Outcome, Option<usize>)> {
        let graph = self.graph(call)?;
        let format = self.rdf_format.map(Into::into);
        let (mut content, count) = match (self.content, self.source_url) {
            (Some(text), None) => {
                call.check_content_size(&text)?;
                let document = Document {
                    format,
                    name: String::new(),
                    base: Some(graph.as_str().to_owned()),
                    contexts: Some(Contexts::new(call.fetcher()).into_loader()),
                };
                let triples = cpu::run(move || document.inline(&text)?.into_one_graph())
                    .await
                    .map_err(|error| error.context("`content`"))?;
                let count = triples.len();
                (Content::triples(triples)?, Some(count))
            }
            (None, Some(url)) => (Content::Url(call.fetcher().allow(url.trim())?, format), None),
            (content, _) => {
                let why = if content.is_some() {
                    "both `content` and `source_url` are given"
                } else {
                    "`content` is missing or blank"
                };
                return Err(Code::InvalidArgument.error(
                    why,
                    "Give exactly one of `content` and `source_url`. To remove a graph, call \
                     graph_delete.",
                ));
            }
        };
        if call.dataset()?.settings.validate_writes {
            // What is written must be what was validated, and a second fetch could give something
            // else.
            call.allow_time_for(&Change::Fill {
                graph: graph.clone(),
                content: content.clone(),
                replace,
            });
            content = Content::Triples(content.fetch(call.fetcher(), call.progress()).await?);
        }
        Ok((apply(call, Change::Fill { graph, content, replace }, self.dry_run).await?, count))
    }
}

pub async fn apply(call: &Call, change: Change, dry_run: bool) -> Result<Outcome> {
    let deletes_from_default =
        matches!(&change, Change::Update(update) if update.deletes_from_default());
    let outcome = perform(call, change, dry_run).await?;
    if deletes_from_default && outcome.removed == Some(0) {
        call.warn(
            "Nothing is removed. A template without GRAPH means only the default graph itself; \
             name any other with GRAPH or WITH.",
        );
    }
    Ok(outcome)
}

async fn perform(call: &Call, change: Change, dry_run: bool) -> Result<Outcome> {
    call.note_change(&change);
    call.allow_time_for(&change);
    let validates = call.dataset()?.settings.validate_writes;
    let turn = call.turn().await?;
    let change = write::adapt(call, change).await?;
    if validates || dry_run {
        let _worker = call.worker().await?;
        let preview = copy::preview(&call.quietly(), &change, validates).await?;
        if validates {
            validate(call, preview.clone()).await?;
        }
        if dry_run {
            return describe(call, preview).await;
        }
    }
    let written = call.write(change, turn).await?;
    let (added, removed) =
        written.delta.map(|delta| (delta.added.len(), delta.removed.len())).unzip();
    Ok(Outcome {
        http_status: Some(written.http_status),
        durable: written.durable,
        added,
        removed,
        ..Outcome::default()
    })
}

async fn validate(call: &Call, preview: Preview) -> Result<()> {
    if preview.may_differ {
        return Err(Code::Unsupported.error(
            "its writes are validated, and this one may come out differently when it is made",
            "Leave out RAND, SAMPLE and choices by UUID, give a LIMIT an ORDER BY, and in place \
             of LOAD call graph_post with `source_url`.",
        ));
    }
    let added = shacl::added_violations(call, preview).await?;
    let Some(first) = added.first() else { return Ok(()) };
    let message = format!(
        "the write would add {} violation(s), the first at {}: {}",
        added.len(),
        clip(&first.focus.to_string(), 150),
        clip(first.message(), 150)
    );
    let (listed, extent) =
        violations(call.budget().reserve_envelope_bytes(message.len() + 200), &added)?;
    let error = Code::ValidationFailed
        .error(message, "Correct the data as `violations` says, and send it again.");
    Err(error
        .with_all(&Outcome { violations: listed, ..Outcome::default() })
        .with("violation_count", added.len())
        .with("conforms", false)
        .with("truncated", extent.truncated))
}

async fn describe(call: &Call, Preview { before, after, may_differ }: Preview) -> Result<Outcome> {
    if may_differ {
        call.warn(
            "The real write may differ: it leaves a choice to chance or to the store, or the \
             store will fetch the document itself.",
        );
    }
    let room = call.budget().bytes / 2;
    cpu::run(move || {
        let crate::graph::Delta { added, removed, .. } =
            crate::graph::Delta::between(&before.quads, after.quads.clone());
        let sample = Sample {
            added: sample(&after.quads, &added, room),
            removed: sample(&after.quads, &removed, room),
        };
        Ok(Outcome {
            dry_run: true,
            added: Some(added.len()),
            removed: Some(removed.len()),
            sample: Some(sample),
            ..Outcome::default()
        })
    })
    .await
}

fn sample(quads: &Quads, changed: &[Ids], mut room: usize) -> Vec<String> {
    let lines = changed
        .iter()
        .take(SAMPLE)
        .map(|ids| clip(&format!("{} .", quads.statement(*ids)), 400).into_owned());
    lines
        .take_while(|line| room.checked_sub(json_len(line) + 3).map(|left| room = left).is_some())
        .collect()
}
