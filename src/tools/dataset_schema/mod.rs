mod body;
mod outline;
mod priorities;
mod render;

use std::sync::Arc;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::kit::{About, Family, Request, Tool};
use super::shared::fields::Extent;
use crate::cpu;
use crate::dataset::Reader;
use crate::discovery::learn_terms;
use crate::discovery::schema::{self, Class, Focus, Glossary, Properties, Schema};
use crate::error::{Error, Result};
use crate::rdf::{Budget, Prefixes};
use crate::text::{clip, json_len};
use body::Body;
use outline::{Outline, Scope};
use render::Rendering;

/// The overview's size, unless `maxBytes` says otherwise. Every later turn of a conversation pays
/// for it again.
const OVERVIEW_BYTES: usize = 11_500;
/// The same for the answer to a question, the operator's notes aside.
const QUESTION_BYTES: usize = 3_700;

pub struct DatasetSchema;

#[derive(Deserialize, JsonSchema)]
pub struct Arguments {
    /// Show one class in full, with what points to it.
    class: Option<String>,
    /// Show only what bears on this question.
    question: Option<String>,
}

#[derive(Serialize, JsonSchema)]
pub struct Output {
    #[serde(flatten)]
    body: Body,
    approximate: bool,
    #[serde(flatten)]
    extent: Extent,
}

/// The part of a schema that was asked for.
enum Selection {
    All,
    /// Each class comes with the properties that lead to it.
    Classes(Vec<Class>, Vec<Properties>),
    Focus(Focus),
}

impl Tool for DatasetSchema {
    type Target = Reader;
    type Arguments = Arguments;
    type Output = Output;

    fn about(&self) -> About {
        let description = "Lists the classes in use, with their properties, types and values. Call \
                           it before you write a query, and use only these terms.";
        About::new("dataset_schema", "See what the data is made of", description)
            .with_payload()
            .in_family(Family::Core)
    }

    async fn run(&self, request: &Request, reader: Reader, arguments: Arguments) -> Result<Output> {
        let schema = schema::schema(&reader).await?;
        warn_of_gaps(request, &schema);
        learn_terms(&reader, &schema).await;
        let prefixes = schema.known_prefixes(&reader);
        let (selection, glossary) = select(&reader, &schema, &arguments).await?;

        let mut budget = request.budget;
        if arguments.class.is_none() && !request.has_own_budget {
            budget = budget.at_most(OVERVIEW_BYTES);
        }
        let notes = Notes::new(&reader, budget.bytes / 2);
        if arguments.class.is_none() && arguments.question.is_some() && !request.has_own_budget {
            budget = budget.at_most(QUESTION_BYTES + notes.text.as_deref().map_or(0, json_len));
        }
        let output =
            cpu::run(move || fit(&schema, &selection, &glossary, &notes, &prefixes, budget))
                .await?;
        reader.dataset.learn_prefixes(&output.body.prefixes);
        if output.extent.truncated {
            request.warn("Some of the schema is left out. `class` or `maxBytes` shows more.");
        }
        Ok(output)
    }
}

fn warn_of_gaps(request: &Request, schema: &Schema) {
    if !schema.has_values && !schema.is_approximate {
        request.warn("The store could not tell the properties' `values`, `min` and `max`.");
    }
    if schema.lacks_hierarchy {
        request.warn("The subclass links could not be read, or not in time.");
    }
}

async fn select(
    reader: &Reader,
    schema: &Arc<Schema>,
    Arguments { class, question }: &Arguments,
) -> Result<(Selection, Glossary)> {
    if let Some(name) = class {
        if question.is_some() {
            reader.context.warn("`question` is not used beside `class`.");
        }
        let classes = schema::classes_named(reader, schema, name).await?;
        let incoming: Vec<_> = classes.iter().map(|class| schema.incoming(class)).collect();
        let glossary = Glossary::of_classes(reader, schema, &classes, &incoming).await?;
        return Ok((Selection::Classes(classes, incoming), glossary));
    }
    if let Some(question) = question {
        if let Some((focus, glossary)) = schema::focus(reader, schema, question).await? {
            return Ok((Selection::Focus(focus), glossary));
        }
        reader.context.warn("No term matches the question, so this is the overview.");
    }
    Ok((Selection::All, Glossary::of_overview(reader, schema).await?))
}

/// The operator's advice on a dataset, and for a union on its members too.
struct Notes {
    text: Option<String>,
    is_cut: bool,
}

impl Notes {
    fn new(reader: &Reader, max_bytes: usize) -> Self {
        let mut parts = Vec::new();
        for dataset in [&reader.dataset].into_iter().chain(reader.dataset.members()) {
            parts.extend(dataset.settings.notes.as_ref().map(|file| file.text().trim()));
        }
        let whole = parts.join("\n\n");
        let text = if whole.is_empty() { None } else { Some(clip(&whole, max_bytes).into_owned()) };
        Self { text, is_cut: whole.len() > max_bytes }
    }
}

fn fit(
    schema: &Schema,
    selection: &Selection,
    glossary: &Glossary,
    notes: &Notes,
    prefixes: &Prefixes,
    budget: Budget,
) -> Result<Output> {
    let outline = match selection {
        Selection::All => Outline::new(schema, glossary, Scope::Overview, &schema.classes, &[]),
        Selection::Classes(classes, incoming) => {
            Outline::new(schema, glossary, Scope::Class, classes, incoming)
        }
        Selection::Focus(focus) => {
            Outline::new(schema, glossary, Scope::Question, &focus.classes, &[])
        }
    };
    let pieces = match selection {
        Selection::All => priorities::of_overview(&outline),
        Selection::Classes(..) => priorities::of_classes(&outline),
        Selection::Focus(focus) => priorities::of_question(&outline, &focus.predicates),
    };
    let body = |count| {
        let mut body = Rendering { outline: &outline, pieces: &pieces, count, prefixes }.body();
        body.notes = notes.text.clone();
        if notes.is_cut {
            body.omitted.insert("notes");
        }
        body
    };
    let render = |count| serde_json::to_value(body(count)).map_err(Error::internal);
    let fitted = budget.fit(pieces.len(), render)?;
    let truncated = schema.is_cut || notes.is_cut || fitted.count < pieces.len();
    Ok(Output {
        body: body(fitted.count),
        approximate: schema.is_approximate,
        extent: Extent { truncated, byte_count: fitted.full_bytes },
    })
}
