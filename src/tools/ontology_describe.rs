use oxrdf::Triple;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::kit::{About, Request, Tool};
use super::shared::fields::{Extent, Format, echo, fit_graph};
use crate::context::Context;
use crate::cpu;
use crate::dataset::Reader;
use crate::discovery::{self, Ontology};
use crate::error::Result;
use crate::rdf::Prefixes;
use crate::text::clip;

pub struct OntologyDescribe;

#[derive(Deserialize, JsonSchema)]
pub struct Arguments {
    /// A class or property: its IRI, prefixed name or local name.
    resource: Option<String>,
    #[serde(default)]
    format: Format,
}

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Output {
    scope: &'static str,
    resource: Option<String>,
    format: Format,
    media_type: &'static str,
    body: String,
    #[serde(flatten)]
    extent: Extent,
}

impl Tool for OntologyDescribe {
    type Target = Option<Reader>;
    type Arguments = Arguments;
    type Output = Output;

    fn about(&self) -> About {
        let description = "Returns the declared classes and properties as RDF, or with resource \
                           just one. A class comes with its properties.";
        let about =
            About::new("ontology_describe", "Read the ontology", description).with_payload();
        About { aliases: &[("term", "resource")], ..about }
    }

    async fn run(
        &self,
        request: &Request,
        reader: Option<Reader>,
        Arguments { resource, format }: Arguments,
    ) -> Result<Output> {
        let (ontology, prefixes) = match &reader {
            Some(reader) => (discovery::ontology(reader).await?, reader.dataset.prefixes().clone()),
            None => (discovery::offline_ontology(&request.allowlist).await?, Prefixes::default()),
        };
        let context = request.context.clone();
        let known_prefixes = match (&reader, &resource) {
            (Some(reader), Some(name)) => discovery::prefixes_for(reader, name).await,
            _ => prefixes.clone(),
        };
        let (resource, triples) = cpu::run(move || {
            let Some(name) = resource else { return Ok((None, ontology.whole())) };
            let (resource, triples) = describe(&ontology, &name, &known_prefixes, &context);
            Ok((Some(resource), triples))
        })
        .await?;
        if triples.is_empty() {
            request
                .warn("No declaration was found. dataset_schema shows what the data itself uses.");
        }
        let page = fit_graph(request, request.budget, triples, format.0, prefixes).await?;
        let extent =
            Extent::of_whole(request, &page, "Ask for one class at a time, with `resource`.");
        let scope = if resource.is_some() { "describe" } else { "full-ontology" };
        Ok(Output {
            scope,
            resource,
            format,
            media_type: format.media_type(),
            body: page.text,
            extent,
        })
    }
}

/// The term that a name means, with its triples. An unknown name has none. Blocks.
fn describe(
    ontology: &Ontology,
    name: &str,
    prefixes: &Prefixes,
    context: &Context,
) -> (String, Vec<Triple>) {
    if let Some(iri) = ontology.resolve(name, prefixes) {
        return (echo(iri.as_str()), ontology.describe(&iri));
    }
    if let Some(similar) = ontology.nearest(name) {
        context.warn(format!(
            "The ontology has no such term. The nearest is <{}>.",
            clip(similar.as_str(), 200)
        ));
    }
    (clip(name, 200).into_owned(), Vec::new())
}
