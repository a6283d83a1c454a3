use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::fields::Extent;
use super::querying::{Account, answer};
use crate::error::{Code, Result};
use crate::inference::{self, Level, Rules};
use crate::rdf::{Choice, GraphFormat, Shape, TableFormat, choice};
use crate::router::{Access, Call, Dataset, Text, Tool};

pub struct SparqlQuery;

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Arguments {
    /// A SELECT, ASK, CONSTRUCT or DESCRIBE query.
    query: Text,
    /// Default: json, or turtle for a graph. table is the shortest.
    format: Option<Format>,
    /// owl is OWL 2 RL; custom is the dataset's own rules.
    #[serde(default)]
    inference_level: Level,
}

#[derive(Clone, Copy, PartialEq)]
struct Format(Shape);

choice!(Format {
    Self(Shape::Table(TableFormat::Json)) => ["json", "application/sparql-results+json", "application/json", "srj"],
    Self(Shape::Table(TableFormat::Xml)) => ["xml", "application/sparql-results+xml", "srx"],
    Self(Shape::Table(TableFormat::Csv)) => ["csv", "text/csv"],
    Self(Shape::Table(TableFormat::Tsv)) => ["tsv", "text/tab-separated-values"],
    Self(Shape::Table(TableFormat::Compact)) => ["table"],
    Self(Shape::Graph(GraphFormat::Turtle)) => ["turtle", "ttl", "text/turtle"],
    Self(Shape::Graph(GraphFormat::JsonLd)) => ["jsonld", "application/ld+json"],
    Self(Shape::Graph(GraphFormat::NTriples)) => ["ntriples", "nt", "application/n-triples"],
    Self(Shape::Graph(GraphFormat::RdfXml)) => ["rdfxml", "rdf", "application/rdf+xml"],
});

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Output {
    format: Format,
    query_type: String,
    body: String,
    #[serde(flatten)]
    extent: Extent,
    #[serde(flatten)]
    account: Account,
}

impl Tool for SparqlQuery {
    const NAME: &str = "sparql_query";
    const TITLE: &str = "Run any read query";
    const DESCRIPTION: &str = "Runs any read-only SPARQL query and returns the result as text in \
                               a standard format, which keeps datatypes and language tags. With \
                               inferenceLevel it also sees what follows from the ontology or the \
                               rules.";
    const ACCESS: Access = Access::Query;
    const HAS_PAYLOAD: bool = true;

    type Arguments = Arguments;
    type Output = Output;

    async fn run(call: &Call, arguments: Arguments) -> Result<Output> {
        let query = call.check(&arguments.query, &[]).await?;
        let form = query.form();
        let usual = Format(if form.gives_graph() {
            Shape::Graph(GraphFormat::Turtle)
        } else {
            Shape::Table(TableFormat::Json)
        });
        let format = match arguments.format {
            Some(asked) if matches!(asked.0, Shape::Graph(_)) == form.gives_graph() => asked,
            Some(asked) => {
                call.warn(format!(
                    "The answer to {form} cannot be written as {}, so it is {}.",
                    asked.name(),
                    usual.name()
                ));
                usual
            }
            None => usual,
        };
        let inferred = match arguments.inference_level {
            Level::None => None,
            _ if call.is_union() || !query.is_self_contained() => {
                return Err(Code::Unsupported.error(
                    "inference cannot be used with `datasets`, SERVICE, extension functions or \
                     vendor syntax",
                    "Leave out `inferenceLevel`, and write what should follow into the query, \
                     such as `a/rdfs:subClassOf*`.",
                ));
            }
            level => inference::inferred(call, level).await?,
        };
        let (page, account) = answer(&call.on_copy(inferred), &query, format.0, None).await?;
        let extent = Extent::of_whole(call, &page, "Narrow the query, or page with sparql_select.");
        Ok(Output {
            format,
            query_type: form.to_string(),
            body: page.text.clone(),
            extent,
            account,
        })
    }

    fn check(dataset: &Dataset) -> Result<()> {
        Rules::read(&dataset.settings.rules, dataset.prefixes().clone()).map(drop)
    }
}
