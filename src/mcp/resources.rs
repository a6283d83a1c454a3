//! Each dataset's schema, as an MCP resource.

use std::sync::Arc;

use rmcp::ErrorData;
use rmcp::model::{Resource, ResourceContents};

use crate::router::{Caller, Dataset, Registry, Reply};

/// The tool whose result is a resource's contents.
pub const SCHEMA_TOOL: &str = "dataset_schema";

const URI_PREFIX: &str = "sparqlmux://datasets/";
const URI_SUFFIX: &str = "/schema";
const MEDIA_TYPE: &str = "application/json";

/// The schemas that `caller` may read.
pub fn list(registry: &Registry, caller: &Arc<Caller>) -> Vec<Resource> {
    if !registry.tools_for(caller).any(|tool| tool.name() == SCHEMA_TOOL) {
        return Vec::new();
    }
    let datasets = registry.datasets_for_tool(SCHEMA_TOOL, caller);
    datasets.iter().map(|dataset| describe(dataset)).collect()
}

fn describe(dataset: &Dataset) -> Resource {
    let name = &dataset.name;
    Resource::new(format!("{URI_PREFIX}{name}{URI_SUFFIX}"), format!("{name}-schema"))
        .with_description(format!("The classes and properties of the dataset `{name}`."))
        .with_mime_type(MEDIA_TYPE)
}

/// The name of the dataset whose schema `uri` is. `None` if it is no schema's URI.
pub fn dataset_name(uri: &str) -> Option<&str> {
    let name = uri.strip_prefix(URI_PREFIX)?.strip_suffix(URI_SUFFIX)?;
    if name.trim().is_empty() { None } else { Some(name) }
}

/// The reply of [`SCHEMA_TOOL`] as the resource at `uri`. Fails if the tool did.
pub fn contents(uri: String, reply: Reply) -> Result<ResourceContents, ErrorData> {
    let Some(code) = reply.error else {
        return Ok(ResourceContents::text(reply.text, uri).with_mime_type(MEDIA_TYPE));
    };
    let value = reply.value();
    let message = value["error"].as_str().unwrap_or_default().to_owned();
    match code.status() {
        403 | 404 => Err(ErrorData::resource_not_found(message, Some(value))),
        _ => Err(ErrorData::internal_error(message, Some(value))),
    }
}
