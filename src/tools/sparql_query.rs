use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::kit::{About, Effect, Queried, Request, Text, Tool};
use super::shared::delivery::{Delivered, to_file, to_outlet};
use super::shared::explaining::{AnswerOrPlan, Explain, explain};
use super::shared::fields::Extent;
use super::shared::querying::{Account, Answered, answer, check, check_size};
use crate::dataset::Dataset;
use crate::error::Result;
use crate::inference::{Level, Rules};
use crate::rdf::{AnswerFormat, Choice, GraphFormat, TableFormat};
use crate::sparql::{Form, Scope};

pub struct SparqlQuery;

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Arguments {
    /// A SELECT, ASK, CONSTRUCT or DESCRIBE query.
    query: Text,
    /// Default: json, or turtle for a graph. table is the shortest.
    format: Option<AnswerFormat>,
    /// owl is OWL 2 RL; custom is the dataset's own rules.
    #[serde(default)]
    inference_level: Level,
    #[serde(default)]
    explain: Explain,
    /// A new file on the server for the whole answer.
    #[serde(rename = "output_file")]
    output_file: Option<String>,
}

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Output {
    format: AnswerFormat,
    query_type: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    body: Option<String>,
    #[serde(rename = "file_path", skip_serializing_if = "Option::is_none")]
    file_path: Option<String>,
    /// The rows or triples in the file.
    #[serde(rename = "row_count", skip_serializing_if = "Option::is_none")]
    row_count: Option<u64>,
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
        About::new("sparql_query", "Run any read query", description)
            .with_payload()
            .with_effect(Effect::Appends)
    }

    async fn run(
        &self,
        request: &Request,
        mut queried: Queried,
        arguments: Arguments,
    ) -> Result<Self::Output> {
        check_size(&queried.reader, &arguments.query)?;
        let text = request.scoped(&arguments.query, Scope::put_into_query).await?;
        let query = check(&queried, &text, &[]).await?;
        let form = query.form();
        queried.inference_level = arguments.inference_level;
        if arguments.explain.0 {
            return explain(request, queried, query).await;
        }
        let output = if let Some(outlet) = &request.direct.outlet {
            Output::of_whole(form, Box::pin(to_outlet(request, queried, &query, outlet)).await?)
        } else if let Some(name) = arguments.output_file {
            let writing = to_file(request, queried, &query, name, arguments.format);
            Output::of_whole(form, Box::pin(writing).await?)
        } else {
            let format = format_of_page(form, arguments.format, request);
            let answered = answer(request, queried, &query, format.into(), None).await?;
            Output::of_page(request, form, format, answered)
        };
        Ok(AnswerOrPlan::answer(output))
    }

    fn accept(&self, dataset: &Dataset) -> Result<()> {
        Rules::read(&dataset.settings.rules, dataset.prefixes().clone()).map(drop)
    }
}

impl Output {
    fn of_page(request: &Request, form: Form, format: AnswerFormat, answered: Answered) -> Self {
        let Answered { page, account, .. } = answered;
        let advice = "Narrow the query, or page with sparql_select.";
        Self {
            format,
            query_type: form.to_string(),
            body: Some(page.text.clone()),
            file_path: None,
            row_count: None,
            extent: Extent::of_whole(request, &page, advice),
            account,
        }
    }

    fn of_whole(form: Form, Delivered { format, count, bytes, path }: Delivered) -> Self {
        Self {
            format,
            query_type: form.to_string(),
            body: None,
            file_path: path.map(|path| path.display().to_string()),
            row_count: if form == Form::Ask { None } else { Some(count) },
            extent: Extent { truncated: false, byte_count: bytes as usize },
            account: Account::default(),
        }
    }
}

/// The format that was asked for, unless it cannot hold the answer to this form of query.
fn format_of_page(form: Form, asked: Option<AnswerFormat>, request: &Request) -> AnswerFormat {
    let usual = if form.gives_graph() {
        AnswerFormat::Graph(GraphFormat::Turtle)
    } else {
        AnswerFormat::Table(TableFormat::Json)
    };
    let Some(asked) = asked else { return usual };
    if asked.is_for_graphs() == form.gives_graph() {
        return asked;
    }
    request.warn(format!(
        "The answer to {form} cannot be written as {}, so it is {}.",
        asked.name(),
        usual.name()
    ));
    usual
}
