use oxrdfio::RdfFormat;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::fields::{Extent, Violation, violations};
use crate::error::{Error, Result};
use crate::fetch::Contexts;
use crate::rdf::{Document, GraphFormat, Parsed, choice};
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
    data_format: Option<Format>,
    shapes_format: Option<Format>,
    #[serde(default)]
    inference: Inference,
}

/// The format of a graph, or of several whose union is meant.
#[derive(Clone, Copy, PartialEq)]
enum Format {
    Graph(GraphFormat),
    TriG,
    NQuads,
}

choice!(Format {
    Self::Graph(GraphFormat::Turtle) => ["turtle", "ttl", "text/turtle", "n3"],
    Self::Graph(GraphFormat::JsonLd) => ["json-ld", "application/ld+json", "json"],
    Self::Graph(GraphFormat::NTriples) => ["n-triples", "nt", "ntriple", "application/n-triples"],
    Self::Graph(GraphFormat::RdfXml) => ["rdfxml", "xml", "rdf", "owl", "application/rdf+xml"],
    Self::TriG => ["trig", "application/trig"],
    Self::NQuads => ["n-quads", "nq", "application/n-quads"],
});

impl From<Format> for RdfFormat {
    fn from(format: Format) -> Self {
        match format {
            Format::Graph(format) => format.into(),
            Format::TriG => Self::TriG,
            Format::NQuads => Self::NQuads,
        }
    }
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
    const DESCRIPTION: &str = "Validates RDF text against SHACL shapes, SPARQL constraints \
                               included, and lists the violations. It uses no dataset; for stored \
                               data, call shacl_validate.";
    const ACCESS: Access = Access::None;
    const HAS_PAYLOAD: bool = true;
    const IS_OPEN_WORLD: bool = true;

    type Arguments = Arguments;
    type Output = Output;

    async fn run(call: &Call, arguments: Arguments) -> Result<Output> {
        let _worker = call.worker().await?;
        let data = inline(call, arguments.data_graph, arguments.data_format)
            .await
            .map_err(|error| error.context("`data_graph`"))?;
        let shapes =
            shapes(call, arguments.shapes_graph, arguments.shapes_source, arguments.shapes_format)
                .await;
        let shapes = shapes.map_err(|error| error.context("`shapes_graph`"))?;
        for (name, document) in [("`data_graph`", &data), ("`shapes_graph`", &shapes)] {
            for flaw in document.remarks.flaws.describe(name) {
                call.warn(format!("{flaw}."));
            }
        }
        let mut data = cpu::run(move || Ok(data.into_union().collect())).await?;
        if arguments.inference == Inference::Rdfs {
            data = inference::with_rdfs(call, data).await?;
        }
        let report = cpu::run(move || shacl::validate_graph(data, shapes)).await?;
        report.warnings.iter().for_each(|warning| call.warn(warning));
        let (violations, extent) = violations(call.budget(), &report.findings)?;
        Ok(Output {
            conforms: report.conforms(),
            violations,
            violation_count: report.findings.len(),
            extent,
        })
    }

    fn failed(error: Error) -> Error {
        error.with("conforms", false).with("violations", Vec::<String>::new())
    }
}

async fn inline(call: &Call, text: Text, format: Option<Format>) -> Result<Parsed> {
    call.check_content_size(&text)?;
    let document = Document {
        format: format.map(Into::into),
        name: String::new(),
        base: Some(BASE.into()),
        contexts: Some(Contexts::new(call.fetcher()).into_loader()),
    };
    cpu::run(move || document.inline(&text)).await
}

async fn shapes(call: &Call, text: Text, source: Source, format: Option<Format>) -> Result<Parsed> {
    let name = text.trim().to_owned();
    // RDF in any format has one of these characters, and few paths do.
    let is_name = !name.contains(['\n', '<', '{', '"', '@'])
        && !name.ends_with(" .")
        && !name.starts_with(['#', '[']);
    let is_url = name
        .split_once("://")
        .is_some_and(|(scheme, _)| scheme.chars().all(|c| c.is_ascii_alphabetic()))
        && !name.contains(char::is_whitespace);
    match source {
        Source::Url | Source::Auto if is_url || source == Source::Url => {
            call.fetcher()
                .document(&call.fetcher().allow(&name)?, format.map(Into::into), call.progress())
                .await
        }
        Source::File | Source::Auto if is_name || source == Source::File => {
            let files = call.files();
            let most = call.limits().max_document_bytes();
            let contexts = Some(
                Contexts::new(call.fetcher())
                    .beside_in_root(files.clone(), &name, BASE)
                    .into_loader(),
            );
            let document = Document {
                format: format.map(Into::into),
                name,
                base: Some(BASE.into()),
                contexts,
            };
            cpu::run(move || document.parse(files.open(&document.name)?, most)).await
        }
        _ => inline(call, text, format).await,
    }
}
