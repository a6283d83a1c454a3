mod sections;

use futures_util::future::join_all;
use itertools::Itertools;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::json;

use super::details::{Column, Details};
use super::knowledge::Format;
use super::target::Catalog;
use crate::catalog::{self, Detail, EntityType};
use crate::dataset::Reader;
use crate::error::{Code, Error, Result};
use crate::rdf::Budget;
use crate::text::json_text;
use crate::tools::kit::{About, Request, Tool};
use crate::tools::shared::fields::{cut_list, echo, shorten_first_to_fit};
use sections::{Section, Sections};

const MAX_ENTITIES: usize = 10;

pub struct GetEntityDetails;

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Arguments {
    /// Such as table.
    entity_type: Option<String>,
    /// The fullyQualifiedName, as a search gave it.
    fqn: Option<String>,
    /// Instead: up to 10, each as entityType:fqn.
    entities: Option<Vec<String>>,
    column_offset: Option<usize>,
    column_limit: Option<usize>,
    /// Any of: lineage (its neighbours), context (its terms and metrics), content (its definition).
    #[schemars(with = "Option<Vec<String>>")]
    include: Option<Vec<Section>>,
    /// Of context and content.
    format: Option<Format>,
    include_deleted: Option<bool>,
    /// Without effect: content is given whole.
    #[serde(rename = "query")]
    _query: Option<String>,
    /// Without effect.
    #[serde(rename = "passages")]
    _passages: Option<usize>,
}

#[derive(Default, Serialize, JsonSchema)]
pub struct Output {
    #[serde(flatten)]
    one: Option<Described>,
    /// Each has the fields of a single entity, or else `requested`, `error` and `hint`.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schemars(with = "Option<Vec<serde_json::Map<String, serde_json::Value>>>")]
    entities: Option<Vec<Outcome>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    requested: Option<usize>,
    #[serde(skip_serializing_if = "Option::is_none")]
    returned: Option<usize>,
}

#[derive(Serialize)]
#[serde(untagged)]
enum Outcome {
    Described(Box<Described>),
    Failed { requested: String, error: String, hint: String },
}

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct Described {
    #[serde(flatten)]
    details: Details,
    #[serde(flatten)]
    sections: Sections,
    columns: Vec<Column>,
    total_columns: usize,
    returned_columns: usize,
    column_offset: usize,
    has_more_columns: bool,
    /// Not all its columns are here.
    columns_truncated: bool,
    /// The byte budget has left out columns or shortened texts.
    truncated: bool,
}

impl Tool for GetEntityDetails {
    type Target = Catalog;
    type Arguments = Arguments;
    type Output = Output;

    fn about(&self) -> About {
        let description = "Reads an entity of a data catalogue: its description, owners, tags and \
                           columns. With hasMoreColumns, go on at columnOffset + returnedColumns.";
        super::about("get_entity_details", "Read a catalogue entity", description)
    }

    async fn run(
        &self,
        request: &Request,
        Catalog(reader): Catalog,
        arguments: Arguments,
    ) -> Result<Output> {
        let listed = arguments.entities.as_deref().unwrap_or_default();
        let problem = match (&arguments.fqn, listed.len()) {
            (Some(fqn), 0) => {
                let entity_type = arguments.entity_type.as_deref();
                let one = arguments.describe(&reader, entity_type, fqn, request.budget).await?;
                return Ok(Output { one: Some(one), ..Output::default() });
            }
            (None, 1..=MAX_ENTITIES) => {
                return arguments.describe_each(&reader, listed, request.budget).await;
            }
            (None, 0) => "`fqn` is missing or blank",
            (None, _) => "`entities` has too many items",
            (Some(_), _) => "both `fqn` and `entities` are given",
        };
        let hint = format!("Give `entityType` and `fqn`, or up to {MAX_ENTITIES} `entities`.");
        Err(Code::InvalidArgument.error(problem, hint))
    }
}

impl Arguments {
    /// Each has an equal share of the budget. One that is not there does not fail the others.
    async fn describe_each(
        &self,
        reader: &Reader,
        listed: &[String],
        budget: Budget,
    ) -> Result<Output> {
        let budget = budget.at_most(budget.bytes / listed.len());
        let describe = async |named: &String| match named.split_once(':') {
            Some((entity_type, fqn)) if !entity_type.contains('.') => {
                self.describe(reader, Some(entity_type), fqn, budget).await
            }
            _ => self.describe(reader, None, named, budget).await,
        };
        let mut entities = Vec::new();
        for (named, outcome) in listed.iter().zip(join_all(listed.iter().map(describe)).await) {
            entities.push(match outcome {
                Ok(described) => Outcome::Described(Box::new(described)),
                Err(error) if matches!(error.code, Code::NotFound | Code::InvalidArgument) => {
                    let hint = error.hint.clone();
                    Outcome::Failed { requested: echo(named), error: error.to_string(), hint }
                }
                Err(error) => return Err(error),
            });
        }
        let count = Some(entities.len());
        Ok(Output { one: None, entities: Some(entities), requested: count, returned: count })
    }

    async fn describe(
        &self,
        reader: &Reader,
        entity_type: Option<&str>,
        fqn: &str,
        budget: Budget,
    ) -> Result<Described> {
        let entity_type = entity_type.map(EntityType::new);
        let include_deleted = self.include_deleted == Some(true);
        let named = catalog::find(reader, entity_type.as_ref(), fqn, include_deleted).await?;
        let entity = catalog::entities(reader, &[named.iri], Detail::Whole).await?.pop();
        let entity = entity.ok_or_else(unreadable)?;
        let wanted = self.include.as_deref().unwrap_or_default();
        let format = self.format.unwrap_or_default();
        let sections = Sections::read(reader, &entity, wanted, format, budget).await?;

        let mut details = Details::new(&entity);
        let bytes = |details: &Details| json_text(&json!([details, &sections])).len();
        let mut is_shortened = false;
        if bytes(&details) > budget.bytes * 3 / 4 {
            is_shortened = details.shorten(budget.bytes / 4);
        }
        let beside = bytes(&details);
        let room =
            budget.reserve_envelope_bytes(beside).at_most(budget.bytes.saturating_sub(beside));

        let column_offset = self.column_offset.unwrap_or(0);
        let wanted =
            entity.columns.iter().skip(column_offset).take(self.column_limit.unwrap_or(usize::MAX));
        let mut columns = wanted.map(Column::new).collect_vec();
        is_shortened |=
            shorten_first_to_fit(room, &mut columns, |first| first.shorten(room.bytes / 4))?;
        if is_shortened {
            reader.context.warn("Long values are shortened to fit the byte budget.");
        }
        let is_cut = cut_list(room, &mut columns)?.truncated;
        if is_cut && columns.is_empty() {
            reader.context.warn("No column fits the byte budget. Raise `maxBytes`.");
        }
        Ok(Described {
            details,
            sections,
            total_columns: entity.columns.len(),
            returned_columns: columns.len(),
            column_offset,
            has_more_columns: column_offset.saturating_add(columns.len()) < entity.columns.len(),
            columns_truncated: columns.len() < entity.columns.len(),
            columns,
            truncated: is_shortened || is_cut,
        })
    }
}

fn unreadable() -> Error {
    let message = "the entity has just been removed, or has an IRI that no query can name";
    Code::NotFound.error(message, "Search for it again, with `fresh: true`.")
}
