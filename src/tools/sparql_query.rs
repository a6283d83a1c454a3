use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::kit::{About, Queried, Request, Text, Tool};
use super::shared::explaining::{AnswerOrPlan, Explain, explain};
use super::shared::fields::Extent;
use super::shared::querying::{Account, Answered, answer, check};
use crate::dataset::Dataset;
use crate::error::Result;
use crate::inference::{Level, Rules};
use crate::rdf::{Choice, GraphFormat, Shape, TableFormat, choice};
use crate::sparql::Form;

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
    #[serde(default)]
    explain: Explain,
}

#[derive(Clone, Copy, PartialEq)]
struct Format(Shape);

choice!(Format {
    Self(Shape::Table(TableFormat::Json)) =>
        ["json", "application/sparql-results+json", "application/json", "srj"],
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
    type Target = Queried;
    type Arguments = Arguments;
    type Output = AnswerOrPlan<Output>;

    fn about(&self) -> About {
        let description = "Runs any read-only SPARQL query and returns text in a standard \
                           format, with datatypes and language tags. inferenceLevel adds what \
                           follows from the ontology or rules.";
        About::new("sparql_query", "Run any read query", description).with_payload()
    }

    async fn run(
        &self,
        request: &Request,
        mut queried: Queried,
        arguments: Arguments,
    ) -> Result<Self::Output> {
        let query = check(&queried, &arguments.query, &[]).await?;
        let form = query.form();
        let format = Format::for_answer(form, arguments.format, request);
        queried.inference_level = arguments.inference_level;
        if arguments.explain.0 {
            return explain(request, queried, query).await;
        }
        let Answered { page, account, .. } =
            answer(request, queried, &query, format.0, None).await?;
        let extent =
            Extent::of_whole(request, &page, "Narrow the query, or page with sparql_select.");
        Ok(AnswerOrPlan::answer(Output {
            format,
            query_type: form.to_string(),
            body: page.text.clone(),
            extent,
            account,
        }))
    }

    fn accept(&self, dataset: &Dataset) -> Result<()> {
        Rules::read(&dataset.settings.rules, dataset.prefixes().clone()).map(drop)
    }
}

impl Format {
    /// The format that was asked for, unless it cannot hold the answer to this form of query.
    fn for_answer(form: Form, asked: Option<Self>, request: &Request) -> Self {
        let usual = if form.gives_graph() {
            Self(Shape::Graph(GraphFormat::Turtle))
        } else {
            Self(Shape::Table(TableFormat::Json))
        };
        let Some(asked) = asked else { return usual };
        if matches!(asked.0, Shape::Graph(_)) == form.gives_graph() {
            return asked;
        }
        request.warn(format!(
            "The answer to {form} cannot be written as {}, so it is {}.",
            asked.name(),
            usual.name()
        ));
        usual
    }
}
