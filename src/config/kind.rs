//! The kinds of store that sparqlmux knows.

use clap::ValueEnum;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

#[derive(Debug, Clone, Copy, PartialEq, Eq, Deserialize, Serialize, ValueEnum, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum StoreKind {
    Generic,
    Fuseki,
    Oxigraph,
    Virtuoso,
    Graphdb,
    Rdf4j,
    Stardog,
    Blazegraph,
    Wikidata,
    Qlever,
    Neptune,
    #[value(skip)]
    Embedded,
    #[value(skip)]
    Union,
}
