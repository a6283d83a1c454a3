use std::collections::BTreeMap;

use oxrdf::{NamedNode, Term};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::fields::Extent;
use crate::cpu;
use crate::error::{Error, Result};
use crate::explore::schema::{self, Class, Properties, Schema};
use crate::rdf::{Abbreviations, Budget};
use crate::router::{Access, Call, Tool};
use crate::text::clip;

/// The overview's size, unless `maxBytes` says otherwise. Every later turn of a conversation pays
/// for it again.
const OVERVIEW_BYTES: usize = 11_500;

pub struct DatasetSchema;

#[derive(Deserialize, JsonSchema)]
pub struct Arguments {
    /// Show one class in full, with what points to it.
    class: Option<String>,
}

#[derive(Serialize, JsonSchema)]
pub struct Output {
    #[serde(flatten)]
    body: Body,
    approximate: bool,
    #[serde(flatten)]
    extent: Extent,
}

#[derive(Serialize, JsonSchema)]
struct Body {
    prefixes: BTreeMap<String, String>,
    graphs: Vec<String>,
    classes: Vec<ShownClass>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    untyped: Vec<ShownProperty>,
}

#[derive(Serialize, JsonSchema)]
struct ShownClass {
    uri: String,
    label: Option<String>,
    instances: u64,
    properties: Vec<ShownProperty>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    incoming: Vec<ShownProperty>,
}

#[derive(Serialize, JsonSchema)]
struct ShownProperty {
    uri: String,
    count: u64,
    types: Vec<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    example: Option<String>,
}

/// How much of a schema to show.
#[derive(Clone, Copy)]
struct Detail {
    example_bytes: usize,
    types: usize,
    /// The first classes that come with examples, with properties, and at all.
    with_examples: usize,
    with_properties: usize,
    classes: usize,
    properties: usize,
}

impl Tool for DatasetSchema {
    const NAME: &str = "dataset_schema";
    const TITLE: &str = "See what the data is made of";
    const DESCRIPTION: &str = "Lists the classes in use, largest first, with their properties, \
                               value types and an example. Call it before you write a query, and \
                               use only these terms.";
    const ACCESS: Access = Access::Read;
    const HAS_PAYLOAD: bool = true;

    type Arguments = Arguments;
    type Output = Output;

    async fn run(call: &Call, Arguments { class }: Arguments) -> Result<Output> {
        let schema = schema::schema(call).await?;
        let chosen = match &class {
            Some(name) => Some(schema::classes_named(call, &schema, name).await?),
            None => None,
        };
        let is_compact = chosen.is_none() && !call.has_own_budget();
        let budget = if is_compact { call.budget().at_most(OVERVIEW_BYTES) } else { call.budget() };
        let output = cpu::run(move || fit(&schema, chosen.as_deref(), budget)).await?;
        if output.extent.truncated {
            call.warn(
                "Some of the schema is left out. `class` shows one class, graph_list all the \
                 graphs, and `maxBytes` allows more.",
            );
        }
        Ok(output)
    }
}

/// Gives up, from the smallest class on, first examples, then properties, then whole classes.
fn fit(schema: &Schema, chosen: Option<&[Class]>, budget: Budget) -> Result<Output> {
    let all = chosen.unwrap_or(&schema.classes).len();
    let (example_bytes, types) = if chosen.is_some() { (200, 20) } else { (40, 3) };
    let mut detail = Detail {
        example_bytes,
        types,
        with_examples: all,
        with_properties: all,
        classes: all,
        properties: usize::MAX,
    };
    let most_properties = chosen
        .unwrap_or(&schema.classes)
        .iter()
        .map(|class| class.properties.len())
        .chain([schema.untyped.len()])
        .max()
        .unwrap_or(0);
    // The largest classes keep their properties even at the cost of small classes' names.
    let kept = all.min(8);
    type Knob = fn(&mut Detail) -> &mut usize;
    let steps: [(Knob, usize, usize); 5] = [
        (|detail| &mut detail.with_examples, 0, all),
        (|detail| &mut detail.with_properties, kept, all),
        (|detail| &mut detail.classes, kept, all),
        (|detail| &mut detail.properties, 0, most_properties),
        (|detail| &mut detail.classes, 0, kept),
    ];
    let (mut byte_count, mut truncated) = (0, schema.is_cut);
    for (step, (knob, least, most)) in steps.into_iter().enumerate() {
        let with = move |count: usize| {
            let mut detail = detail;
            *knob(&mut detail) = least + count;
            detail
        };
        let fitted = budget.fit(most - least, |count| -> Result<Value> {
            serde_json::to_value(render(schema, chosen, with(count))).map_err(Error::internal)
        })?;
        byte_count = byte_count.max(fitted.full_bytes);
        truncated |= step > 0;
        detail = with(fitted.count);
        if fitted.payload.to_string().len() <= budget.bytes {
            break;
        }
    }
    Ok(Output {
        body: render(schema, chosen, detail),
        approximate: schema.is_approximate,
        extent: Extent { truncated, byte_count },
    })
}

fn render(schema: &Schema, chosen: Option<&[Class]>, detail: Detail) -> Body {
    let classes = &chosen.unwrap_or(&schema.classes)[..detail.classes];
    let incoming = |class: &Class| -> Properties {
        let mut incoming = Properties::new();
        let untyped = Class {
            iri: oxrdf::vocab::rdfs::RESOURCE.into(),
            label: None,
            instances: 0,
            properties: schema.untyped.clone(),
        };
        for (source, (iri, property)) in schema
            .classes
            .iter()
            .chain([&untyped])
            .filter(|_| chosen.is_some())
            .flat_map(|source| source.properties.iter().map(move |entry| (source, entry)))
        {
            if let Some(count) = property.types.get(&class.iri) {
                let link = incoming.entry(iri.clone()).or_default();
                link.count += count;
                link.types.insert(source.iri.clone(), *count);
            }
        }
        incoming
    };
    // Written once to learn which IRIs it shows, and again with prefixes for just those.
    let write = |name: &mut dyn FnMut(&str) -> String| {
        let mut shown = Vec::new();
        for (place, class) in classes.iter().enumerate() {
            let detail = Detail {
                example_bytes: if place < detail.with_examples { detail.example_bytes } else { 0 },
                properties: if place < detail.with_properties { detail.properties } else { 0 },
                ..detail
            };
            shown.push(ShownClass {
                uri: name(class.iri.as_str()),
                label: class.label.as_deref().map(|label| clip(label, 80).into()),
                instances: class.instances,
                properties: properties(&class.properties, detail, name),
                incoming: properties(&incoming(class), detail, name),
            });
        }
        let detail = Detail {
            example_bytes: if detail.with_examples == classes.len() {
                detail.example_bytes
            } else {
                0
            },
            ..detail
        };
        (
            shown,
            if chosen.is_some() { Vec::new() } else { properties(&schema.untyped, detail, name) },
        )
    };
    let mut iris = Vec::new();
    write(&mut |iri| {
        iris.push(iri.to_owned());
        String::new()
    });
    let short = Abbreviations::new(&schema.prefixes, iris.iter().map(String::as_str));
    let (classes, untyped) = write(&mut |iri| short.name(iri).unwrap_or_else(|| iri.to_owned()));
    let prefixes = short
        .declarations()
        .map(|(name, namespace)| (name.to_owned(), namespace.to_owned()))
        .collect();
    let graphs = schema.graphs.iter().take(detail.properties.max(1)).cloned().collect();
    Body { prefixes, graphs, classes, untyped }
}

fn properties(
    properties: &Properties,
    detail: Detail,
    name: &mut dyn FnMut(&str) -> String,
) -> Vec<ShownProperty> {
    let mut ordered: Vec<_> = properties.iter().collect();
    ordered.sort_by_key(|(_, property)| std::cmp::Reverse(property.count));
    let show = |(iri, property): (&NamedNode, &schema::Property)| {
        let (mut types, resource): (Vec<_>, _) =
            (property.types.iter().collect(), oxrdf::vocab::rdfs::RESOURCE.into_owned());
        // Links to nodes without a type would not show beside literals.
        if property.links > 0
            && property.links < property.count
            && property.types.values().sum::<u64>() < property.count
        {
            types.push((&resource, &property.links));
        }
        types.sort_by_key(|(_, count)| std::cmp::Reverse(**count));
        let example =
            property.example.as_ref().filter(|_| detail.example_bytes > 0).map(|example| {
                match example {
                    Term::NamedNode(iri) => name(iri.as_str()),
                    Term::Literal(text) if let Some(language) = text.language() => {
                        format!("\"{}\"@{language}", clip(text.value(), detail.example_bytes))
                    }
                    Term::Literal(text) => clip(text.value(), detail.example_bytes).into(),
                    _ => "[]".into(),
                }
            });
        ShownProperty {
            uri: name(iri.as_str()),
            count: property.count,
            types: types
                .into_iter()
                .take(detail.types)
                .map(|(iri, _)| name(iri.as_str()))
                .collect(),
            example,
        }
    };
    ordered.into_iter().take(detail.properties).map(show).collect()
}
