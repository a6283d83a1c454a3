//! What a dataset offers a caller over the SPARQL protocol.

use std::sync::Arc;

use super::download::{QUERY_TOOL, UPDATE_TOOL};
use super::{Caller, Registry, Reply};
use crate::error::Result;
use crate::store::DefaultGraph;

pub struct Service {
    pub name: String,
    pub description: String,
    pub takes_queries: bool,
    pub takes_updates: bool,
    pub has_union_default_graph: bool,
}

impl Registry {
    /// Fails, as a query would, if the caller can neither query nor update the dataset.
    pub fn service(
        self: &Arc<Self>,
        dataset: Option<&str>,
        caller: &Arc<Caller>,
    ) -> Result<Service, Reply> {
        self.find_service(dataset, caller).map_err(|error| {
            Reply::failure(&error, None, &self.callers_tools(caller), self.max_reply_bytes())
        })
    }

    fn find_service(&self, dataset: Option<&str>, caller: &Arc<Caller>) -> Result<Service> {
        let reader = self.tools.caller_of(QUERY_TOOL, caller);
        let writer = self.tools.caller_of(UPDATE_TOOL, caller);
        let readable = self.allowlist(&reader);
        let query_tool = self.tools.for_call(QUERY_TOOL, &reader, &readable);
        let has_update_tool = self.tools.grants(UPDATE_TOOL, caller);
        let has_query_tool = query_tool.is_ok();
        if !has_update_tool {
            query_tool?;
        }
        let dataset = self.allowlist(caller).dataset(dataset)?;
        Ok(Service {
            name: dataset.name.to_string(),
            description: dataset.settings.description.clone(),
            takes_queries: has_query_tool && readable.dataset(Some(dataset.name.as_str())).is_ok(),
            takes_updates: has_update_tool && self.allowlist(&writer).may_write(&dataset),
            has_union_default_graph: dataset.dialect().default_graph == DefaultGraph::Union,
        })
    }
}
