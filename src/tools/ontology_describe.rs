use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::fields::{Extent, Format, fit_graph};
use crate::error::Result;
use crate::router::{Access, Call, Tool};
use crate::text::clip;
use crate::{cpu, explore};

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
    const NAME: &str = "ontology_describe";
    const TITLE: &str = "Read the ontology";
    const DESCRIPTION: &str = "Returns the declared classes and properties as RDF, or with \
                               resource just one of them. A class comes with the properties that \
                               apply to it.";
    const ACCESS: Access = Access::ReadIfAny;
    const HAS_PAYLOAD: bool = true;
    const ALIASES: &[(&str, &str)] = &[("term", "resource")];

    type Arguments = Arguments;
    type Output = Output;

    async fn run(call: &Call, Arguments { resource, format }: Arguments) -> Result<Output> {
        let (ontology, prefixes, notes) =
            (explore::ontology(call).await?, call.prefixes(), call.clone());
        let (resource, triples) = cpu::run(move || {
            let Some(name) = resource else { return Ok((None, ontology.whole())) };
            Ok(match ontology.resolve(&name, &prefixes) {
                Ok(iri) => (Some(iri.as_str().to_owned()), ontology.describe(&iri)),
                Err(similar) => {
                    similar.inspect(|iri| {
                        notes.warn(format!(
                            "The ontology has no such term. The nearest is <{}>.",
                            clip(iri, 200)
                        ))
                    });
                    (Some(clip(&name, 200).into_owned()), Vec::new())
                }
            })
        })
        .await?;
        if triples.is_empty() {
            call.warn("No declaration was found. dataset_schema shows what the data itself uses.");
        }
        let page = fit_graph(call, triples, format.0).await?;
        let extent = Extent::of_whole(call, &page, "Ask for one class at a time, with `resource`.");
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
