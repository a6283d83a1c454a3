//! `sparqlmux query`

use std::io::{self, IsTerminal};
use std::path::Path;
use std::process::ExitCode;
use std::sync::Arc;

use serde_json::Map;
use tokio::io::AsyncWriteExt;

use super::call::read_value;
use super::failure::Failure;
use super::table::Table;
use crate::rdf::{AnswerFormat, Choice, GraphFormat, TableFormat};
use crate::router::{Download, Next, Reply, Router};
use crate::sparql::Scope;

const TABLE: AnswerFormat = AnswerFormat::Table(TableFormat::Compact);

/// Prints a query's whole answer. The exit code tells whether it is whole.
pub async fn run(
    router: &Arc<Router>,
    query: &str,
    dataset: Option<String>,
    format: Option<&str>,
) -> Result<ExitCode, Failure> {
    if query == "-" || Path::new(query).is_file() {
        let advice = "to read the query from a file, write @FILE, or @/dev/stdin for a pipe";
        return Err(Failure::Usage(advice.into()));
    }
    let mut arguments = Map::new();
    arguments.insert("query".into(), read_value(query)?.into());
    arguments.insert("dataset".into(), dataset.into());
    let caller = router.registry().local.clone();
    let download = router.download(caller, arguments, Scope::default(), formats(format)?);
    let ending = match print(download).await {
        Ok(ending) => ending,
        // The reader has had enough, as `head` does.
        Err(cause) if cause.kind() == io::ErrorKind::BrokenPipe => return Ok(ExitCode::SUCCESS),
        Err(cause) => return Err(cause.into()),
    };
    if ending.is_error() {
        eprintln!("sparqlmux: {}", ending.explanation());
        return Ok(ExitCode::FAILURE);
    }
    if let Some(warning) = ending.value()["warning"].as_str() {
        eprintln!("sparqlmux: {warning}");
    }
    Ok(ExitCode::SUCCESS)
}

/// The formats for a table and for a graph. `json` and `xml` name one of each.
fn formats(name: Option<&str>) -> Result<Vec<AnswerFormat>, Failure> {
    let Some(name) = name else {
        let table = if io::stdout().is_terminal() { Some(TABLE) } else { None };
        return Ok(table.into_iter().chain(AnswerFormat::all()).collect());
    };
    let for_graphs = GraphFormat::parse(name).map(AnswerFormat::Graph);
    let formats: Vec<_> = AnswerFormat::parse(name).into_iter().chain(for_graphs).collect();
    if formats.is_empty() {
        let names = AnswerFormat::names().join(", ");
        return Err(Failure::Usage(format!("there is no format `{name}`; they are: {names}")));
    }
    Ok(formats)
}

/// Prints the chunks as they come, and gives the call's reply.
async fn print(mut download: Download) -> io::Result<Reply> {
    let mut output = tokio::io::stdout();
    let mut table = None;
    let mut is_line_open = false;
    let ending = loop {
        let chunk = match download.next().await {
            Next::Chunk(chunk) => chunk,
            Next::End(ending) => break ending,
        };
        if chunk.format == TABLE {
            let lines = table.get_or_insert_with(Table::default).lay_out(&chunk.bytes);
            output.write_all(lines.as_bytes()).await?;
        } else {
            output.write_all(&chunk.bytes).await?;
            is_line_open = !chunk.bytes.ends_with(b"\n");
        }
    };
    if let Some(table) = table
        && !ending.is_error()
    {
        output.write_all(table.finish().as_bytes()).await?;
    }
    if is_line_open {
        output.write_all(b"\n").await?;
    }
    output.flush().await?;
    Ok(ending)
}
