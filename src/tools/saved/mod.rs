//! Saved queries as tools. Each is the built-in tool for its form, with the dataset and the text
//! settled and with the query's parameters as its arguments.

mod schema;
mod tool;
mod values;

use std::sync::Arc;

use super::kit::Entry;
use super::sparql_ask::SparqlAsk;
use super::sparql_construct::SparqlConstruct;
use super::sparql_select::SparqlSelect;
use super::sparql_update::SparqlUpdate;
use crate::config::DataFile;
use crate::dataset::{Allowlist, Dataset};
use crate::error::Result;
use crate::saved::{self, Accepted, Operation};
use crate::sparql::Form;
use tool::{Origin, Saved};

/// The tool for one of a dataset's `queries`. `allowlist` is the operator's. An error starts with
/// the line of the file.
pub async fn saved_tool(
    file: &DataFile,
    dataset: &Arc<Dataset>,
    allowlist: &Allowlist,
) -> Result<Entry> {
    let Accepted { query, operation } = saved::accept(file, dataset, allowlist).await?;
    let origin = Origin { name: file.stem(), dataset: dataset.name.clone(), query, operation };
    Ok(match operation {
        Operation::Read(Form::Select) => Entry::new(Saved::new(SparqlSelect, origin)),
        Operation::Read(Form::Ask) => Entry::new(Saved::new(SparqlAsk, origin)),
        Operation::Read(Form::Construct | Form::Describe) => {
            Entry::new(Saved::new(SparqlConstruct, origin))
        }
        Operation::Update => Entry::new(Saved::new(SparqlUpdate, origin)),
    })
}
