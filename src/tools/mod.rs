//! One file for each tool: its arguments, its result, its description and a few lines of glue.

mod dataset_list;
mod dataset_schema;
mod endpoint_ping;
mod entity;
mod entity_neighborhood;
mod entity_search;
mod fields;
mod find_by_tag;
mod graph_delete;
mod graph_get;
mod graph_list;
mod graph_post;
mod graph_put;
mod ontology_describe;
mod query_examples;
mod querying;
mod remedies;
mod shacl_validate;
mod sparql_ask;
mod sparql_construct;
mod sparql_describe;
mod sparql_query;
mod sparql_select;
mod sparql_update;
mod validate_shacl;
mod writing;

use crate::router::Entry;
pub use remedies::advice;

/// Every tool, in the order in which clients list them.
pub fn all() -> Vec<Entry> {
    vec![
        Entry::of::<dataset_list::DatasetList>(),
        Entry::of::<dataset_schema::DatasetSchema>(),
        Entry::of::<entity_search::EntitySearch>(),
        Entry::of::<query_examples::QueryExamples>(),
        Entry::of::<endpoint_ping::EndpointPing>(),
        Entry::of::<sparql_select::SparqlSelect>(),
        Entry::of::<sparql_ask::SparqlAsk>(),
        Entry::of::<sparql_construct::SparqlConstruct>(),
        Entry::of::<sparql_describe::SparqlDescribe>(),
        Entry::of::<sparql_query::SparqlQuery>(),
        Entry::of::<graph_list::GraphList>(),
        Entry::of::<graph_get::GraphGet>(),
        Entry::of::<ontology_describe::OntologyDescribe>(),
        Entry::of::<entity_neighborhood::EntityNeighborhood>(),
        Entry::of::<find_by_tag::FindByTag>(),
        Entry::of::<sparql_update::SparqlUpdate>(),
        Entry::of::<graph_put::GraphPut>(),
        Entry::of::<graph_post::GraphPost>(),
        Entry::of::<graph_delete::GraphDelete>(),
        Entry::of::<validate_shacl::ValidateShacl>(),
        Entry::of::<shacl_validate::ShaclValidate>(),
    ]
}
