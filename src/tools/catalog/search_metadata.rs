use std::cmp::Reverse;
use std::collections::BTreeMap;

use itertools::Itertools;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value, json};

use super::details::{Column, Details};
use super::page::{self, Page, Window};
use super::summary::{MAX_COLUMNS, Summary};
use super::target::Catalog;
use crate::catalog::search::{Criteria, Facet, Hit, Search};
use crate::catalog::{Detail, EntityType, lineage};
use crate::dataset::Reader;
use crate::error::{Code, Error, Result};
use crate::rdf::Choice;
use crate::text::json_text;
use crate::tools::kit::{About, Request, Tool};
use crate::tools::shared::fields::echo;

const AGGREGATED: [Facet; 7] = [
    Facet::EntityType,
    Facet::Service,
    Facet::ServiceType,
    Facet::Tags,
    Facet::Tier,
    Facet::Owners,
    Facet::Domains,
];

pub struct SearchMetadata;

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Arguments {
    /// Words of a name, description, column, tag, owner or domain. Leave it out to list all.
    query: Option<String>,
    /// Such as table, dashboard, glossaryTerm or tableColumn.
    entity_type: Option<String>,
    exclude_entity_types: Option<Vec<String>>,
    #[serde(flatten)]
    window: Window,
    include_deleted: Option<bool>,
    /// More fields for each result, with commas between them, such as columns,upstreamLineage.
    fields: Option<String>,
    /// Count the matches by type, service, tag, tier, owner and domain.
    include_aggregations: Option<bool>,
    max_aggregation_buckets: Option<usize>,
    /// Not supported.
    query_filter: Option<String>,
}

#[derive(Serialize, JsonSchema)]
pub struct Output {
    query: String,
    #[serde(flatten)]
    page: Page,
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    aggregations: BTreeMap<&'static str, Aggregation>,
}

#[derive(Serialize, JsonSchema)]
struct Aggregation {
    /// The most common values, in lower case.
    buckets: Vec<Bucket>,
    /// The sum of the counts of all other values.
    sum_other_doc_count: usize,
}

#[derive(Serialize, JsonSchema)]
struct Bucket {
    key: String,
    doc_count: usize,
}

impl Tool for SearchMetadata {
    type Target = Catalog;
    type Arguments = Arguments;
    type Output = Output;

    fn about(&self) -> About {
        let description = "Finds a data catalogue's tables, dashboards, glossary terms and other \
                           entities by keywords, best first. A result's fullyQualifiedName and \
                           entityType name it in the other catalogue tools.";
        super::about("search_metadata", "Search the catalogue", description)
    }

    async fn run(
        &self,
        request: &Request,
        Catalog(reader): Catalog,
        arguments: Arguments,
    ) -> Result<Output> {
        if arguments.query_filter.is_some() {
            let message = "`queryFilter` is an OpenSearch query, which a graph cannot answer";
            let hint = "Use `query` and `entityType`, or write the condition in SPARQL.";
            return Err(Code::Unsupported.error(message, hint));
        }
        let query = arguments.query.as_deref().map_or("*", str::trim);
        let text = if query.chars().all(|character| character == '*') { None } else { Some(query) };
        let fields = arguments.fields.as_deref().unwrap_or_default().split(',').map(str::trim);
        let fields = fields.filter(|field| !field.is_empty()).unique().collect_vec();
        let search = Search {
            criteria: &arguments.criteria(),
            ranks: arguments.window.ranks()?,
            detail: if fields.is_empty() { Detail::Summary } else { Detail::Whole },
        };
        let counted =
            if arguments.include_aggregations == Some(true) { &AGGREGATED[..] } else { &[] };
        let hits = search.by_keywords(&reader, text, counted).await?;
        if hits.counts.len() < counted.len() {
            request.warn("Columns, and a store that may not be scanned, have no `aggregations`.");
        }

        let mut results = hits.page.iter().map(Summary::new).collect_vec();
        if !fields.is_empty() {
            add_fields(request, &reader, &hits.page, &mut results, &fields).await?;
        }
        let max_buckets = page::size(arguments.max_aggregation_buckets);
        let mut aggregations = BTreeMap::new();
        for (facet, counts) in counted.iter().zip(&hits.counts) {
            aggregations.insert(facet.name(), Aggregation::new(counts, max_buckets));
        }
        let query = echo(query);
        let beside = query.len() + json_text(&json!(aggregations)).len();
        let page = Page::new(
            &hits,
            results,
            &search.ranks,
            request.budget.reserve_envelope_bytes(beside),
        )?;
        if page.ends_early() {
            request.warn("Only the first candidates were looked at. More words narrow them down.");
        }
        Ok(Output { query, page, aggregations })
    }
}

impl Arguments {
    fn criteria(&self) -> Criteria {
        let only_type = |name: &String| (Facet::EntityType, vec![name.clone()]);
        let excluded = self.exclude_entity_types.iter().flatten();
        Criteria {
            facets: self.entity_type.iter().map(only_type).collect(),
            excluded_types: excluded.map(|name| EntityType::new(name)).collect(),
            include_deleted: self.include_deleted == Some(true),
            needs_approval: false,
        }
    }
}

impl Aggregation {
    fn new(counts: &BTreeMap<String, usize>, max_buckets: usize) -> Self {
        let mut by_count = counts.iter().sorted_by_key(|(_, count)| Reverse(**count));
        let bucket = |(key, count): (&String, &usize)| Bucket { key: echo(key), doc_count: *count };
        let buckets = by_count.by_ref().take(max_buckets).map(bucket).collect();
        Self { buckets, sum_other_doc_count: by_count.map(|(_, count)| count).sum() }
    }
}

/// Gives each result those of the fields that its entity has, and says which none has.
async fn add_fields(
    request: &Request,
    reader: &Reader,
    hits: &[Hit],
    results: &mut [Summary],
    fields: &[&str],
) -> Result<()> {
    let mut sources = Default::default();
    if fields.contains(&"upstreamLineage") {
        let iris = hits.iter().map(|hit| hit.entity.reference.iri.clone()).collect_vec();
        sources = lineage::sources(reader, &iris).await?;
    }
    let mut absent = fields.to_vec();
    for (Hit { entity, .. }, result) in hits.iter().zip(results.iter_mut()) {
        let shown = object(&*result)?;
        let mut more = object(&Details::new(entity))?;
        if let Some(Value::Object(others)) = more.remove("otherProperties") {
            more = others.into_iter().chain(more).collect();
        }
        let columns = entity.columns.iter().take(MAX_COLUMNS).map(Column::new).collect_vec();
        more.insert("columns".into(), json!(columns));
        let upstream = sources.get(&entity.reference.iri).into_iter().flatten();
        more.insert("upstreamLineage".into(), upstream.map(|own| &*own.fqn).sorted().collect());

        absent.retain(|field| !shown.contains_key(*field) && !more.contains_key(*field));
        more.retain(|field, _| fields.contains(&field.as_str()) && !shown.contains_key(field));
        if more.contains_key("columns") && entity.columns.len() > MAX_COLUMNS {
            more.insert("columnsTruncated".into(), true.into());
            more.insert("columnsTotal".into(), entity.columns.len().into());
        }
        result.more.extend(more);
    }
    if !absent.is_empty() && !hits.is_empty() {
        let absent = echo(&absent.join("`, `"));
        request.warn(format!("The graph has no `{absent}` for any of these results."));
    }
    Ok(())
}

fn object(value: &impl Serialize) -> Result<Map<String, Value>> {
    serde_json::to_value(value).and_then(serde_json::from_value).map_err(Error::internal)
}
