//! One file for each tool: its arguments, its result, its description and a few lines of glue.

mod dataset_list;
mod endpoint_ping;
mod fields;
mod graph_get;
mod graph_list;
mod sparql_ask;
mod sparql_construct;
mod sparql_describe;
mod sparql_query;
mod sparql_select;

use crate::router::Entry;

/// Every tool, in the order in which clients list them.
pub fn all() -> Vec<Entry> {
    vec![
        Entry::of::<dataset_list::DatasetList>(),
        Entry::of::<endpoint_ping::EndpointPing>(),
        Entry::of::<sparql_select::SparqlSelect>(),
        Entry::of::<sparql_ask::SparqlAsk>(),
        Entry::of::<sparql_construct::SparqlConstruct>(),
        Entry::of::<sparql_describe::SparqlDescribe>(),
        Entry::of::<sparql_query::SparqlQuery>(),
        Entry::of::<graph_list::GraphList>(),
        Entry::of::<graph_get::GraphGet>(),
    ]
}
