use oxrdfio::RdfFormat;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use url::Url;

use super::kit::{About, Request, Text, Tool};
use super::shared::fields::Extent;
use super::shared::violations::{Violation, violations};
use crate::error::{Error, Result};
use crate::rdf::{GraphFormat, Parsed, choice};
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

choice!(Source {
    Self::Auto => ["auto"],
    Self::Inline => ["inline", "text"],
    Self::File => ["file", "path"],
    Self::Url => ["url"],
});

#[derive(Serialize, JsonSchema)]
pub struct Output {
    conforms: bool,
    violations: Vec<Violation>,
    violation_count: usize,
    #[serde(flatten)]
    extent: Extent,
}

impl Tool for ValidateShacl {
    type Target = ();
    type Arguments = Arguments;
    type Output = Output;

    fn about(&self) -> About {
        let description = "Validates RDF text against SHACL shapes, SPARQL constraints included, \
                           and lists the violations. For stored data, use shacl_validate.";
        About::new("validate_shacl", "Validate RDF text", description).with_payload()
    }

    async fn run(&self, request: &Request, (): (), arguments: Arguments) -> Result<Output> {
        let Arguments {
            data_graph,
            shapes_graph,
            shapes_source,
            data_format,
            shapes_format,
            inference,
        } = arguments;
        let shapes_source = shapes_source.resolve(shapes_graph.trim());
        // Each web server has a lane of its own, so that a slow one holds up no other calls.
        let url = match shapes_source {
            Source::Url => Url::parse(shapes_graph.trim()).ok(),
            _ => None,
        };
        let _worker =
            request.context.caller.lanes().worker(url.as_ref().map(Url::authority)).await?;
        let data = inline(request, data_graph, data_format).await;
        let data = data.map_err(|error| error.context("`data_graph`"))?;
        let shapes = shapes(request, shapes_graph, shapes_source, shapes_format).await;
        let shapes = shapes.map_err(|error| error.context("`shapes_graph`"))?;
        for (name, document) in [("`data_graph`", &data), ("`shapes_graph`", &shapes)] {
            for flaw in document.remarks.flaws.describe(name) {
                request.warn(format!("{flaw}."));
            }
        }
        let mut data = cpu::run(move || Ok(data.into_union().collect())).await?;
        if inference == Inference::Rdfs {
            data = inference::with_rdfs(data, request.allowlist.limits()).await?;
        }
        let report = cpu::run(move || cpu::metered(|| shacl::validate_graph(data, shapes))).await?;
        request.context.warn_all(&report.warnings);
        let (violations, extent) = violations(request.budget, &report.findings)?;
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

async fn inline(request: &Request, text: Text, format: Option<Format>) -> Result<Parsed> {
    request.check_content_size(&text)?;
    let document = request.inline_document(format.map(Into::into), BASE);
    cpu::run(move || document.inline(&text)).await
}

async fn shapes(
    request: &Request,
    text: Text,
    source: Source,
    format: Option<Format>,
) -> Result<Parsed> {
    let fetcher = request.allowlist.fetcher();
    let name = text.trim();
    match source {
        Source::Auto | Source::Inline => inline(request, text, format).await,
        Source::Url => {
            let url = fetcher.allow(name)?;
            fetcher.document(&url, format.map(Into::into), &request.context.progress).await
        }
        Source::File => request.read_file(name, format.map(Into::into), BASE).await,
    }
}

impl Source {
    /// This source or, for `Auto`, the one that the text looks like.
    fn resolve(self, text: &str) -> Self {
        if self != Self::Auto {
            return self;
        }
        let has_scheme = text
            .split_once("://")
            .is_some_and(|(scheme, _)| scheme.chars().all(|c| c.is_ascii_alphabetic()));
        if has_scheme && !text.contains(char::is_whitespace) {
            return Self::Url;
        }
        // RDF in any format has one of these characters, and few paths do.
        let is_rdf = text.contains(['\n', '<', '{', '"', '@'])
            || text.ends_with(" .")
            || text.starts_with(['#', '[']);
        if is_rdf { Self::Inline } else { Self::File }
    }
}
