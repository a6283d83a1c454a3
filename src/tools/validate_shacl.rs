use oxrdf::Triple;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::fields::{Extent, Violation, violations};
use crate::error::{Error, Result};
use crate::rdf::{Document, GraphFormat, choice};
use crate::router::{Access, Call, Text, Tool};
use crate::{cpu, inference, shacl};

/// Relative IRIs mean the same in the data and in the shapes.
const BASE: &str = "https://sparqlmux.invalid/";

pub struct ValidateShacl;

#[derive(Deserialize, JsonSchema)]
pub struct Arguments {
    /// The data, as RDF text.
    data_graph: Text,
    /// The shapes: RDF text, a file path or a URL.
    shapes_graph: Text,
    #[serde(default)]
    shapes_source: Source,
    data_format: Option<GraphFormat>,
    shapes_format: Option<GraphFormat>,
    #[serde(default)]
    inference: Inference,
}

#[derive(Clone, Copy, Default, PartialEq)]
enum Inference {
    #[default]
    None,
    Rdfs,
}

choice!(Inference { Self::None => ["none"], Self::Rdfs => ["rdfs"] });

#[derive(Clone, Copy, Default, PartialEq)]
enum Source {
    #[default]
    Auto,
    Inline,
    File,
    Url,
}

choice!(Source { Self::Auto => ["auto"], Self::Inline => ["inline", "text"], Self::File => ["file", "path"], Self::Url => ["url"] });

#[derive(Serialize, JsonSchema)]
pub struct Output {
    conforms: bool,
    violations: Vec<Violation>,
    violation_count: usize,
    #[serde(flatten)]
    extent: Extent,
}

impl Tool for ValidateShacl {
    const NAME: &str = "validate_shacl";
    const TITLE: &str = "Validate RDF text";
    const DESCRIPTION: &str = "Validates RDF text against SHACL shapes, SPARQL constraints included, and lists the violations. It uses no dataset; for stored data, call shacl_validate.";
    const ACCESS: Access = Access::None;
    const HAS_PAYLOAD: bool = true;

    type Arguments = Arguments;
    type Output = Output;

    async fn run(call: &Call, arguments: Arguments) -> Result<Output> {
        let _worker = call.worker().await?;
        let data = inline(call, arguments.data_graph, arguments.data_format)
            .await
            .map_err(|error| error.context("`data_graph`"))?;
        let shapes = shapes(call, arguments.shapes_graph, arguments.shapes_source, arguments.shapes_format).await;
        let shapes = shapes.map_err(|error| error.context("`shapes_graph`"))?;
        let mut data = cpu::run(move || Ok(data.into_iter().collect())).await?;
        if arguments.inference == Inference::Rdfs {
            data = inference::with_rdfs(call, data).await?;
        }
        let report = cpu::run(move || shacl::validate_graph(data, shapes)).await?;
        report.warnings.iter().for_each(|warning| call.warn(warning));
        let (violations, extent) = violations(call.budget(), &report.findings)?;
        Ok(Output { conforms: report.conforms(), violations, violation_count: report.findings.len(), extent })
    }

    fn failed(error: Error) -> Error {
        error.with("conforms", false).with("violations", Vec::<String>::new())
    }
}

async fn inline(call: &Call, text: Text, format: Option<GraphFormat>) -> Result<Vec<Triple>> {
    call.check_content_size(&text)?;
    let document = Document { format: format.map(Into::into), name: String::new(), base: Some(BASE.into()) };
    cpu::run(move || document.inline(&text)).await
}

async fn shapes(call: &Call, text: Text, source: Source, format: Option<GraphFormat>) -> Result<Vec<Triple>> {
    let name = text.trim().to_owned();
    // RDF in any format has one of these characters, and few paths do.
    let is_name = !name.contains(['\n', '<', '{', '"', '@']) && !name.ends_with(" .") && !name.starts_with(['#', '[']);
    let is_url = name.split_once("://").is_some_and(|(scheme, _)| scheme.chars().all(|c| c.is_ascii_alphabetic()))
        && !name.contains(char::is_whitespace);
    match source {
        Source::Url | Source::Auto if is_url || source == Source::Url => {
            call.fetcher().triples(&call.fetcher().allow(&name)?, format.map(Into::into), call.progress()).await
        }
        Source::File | Source::Auto if is_name || source == Source::File => {
            let (files, most, may_read_all) =
                (call.files(), call.limits().max_document_bytes(), call.caller().rights.may_read_all());
            let document = Document { format: format.map(Into::into), name, base: Some(BASE.into()) };
            cpu::run(move || document.triples(files.open(&document.name, may_read_all)?, most)).await
        }
        _ => inline(call, text, format).await,
    }
}
