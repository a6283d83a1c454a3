//! Saved queries as tools.

mod files;
mod places;
mod reads;
mod updates;
mod values;

use serde_json::{Value, json};

use crate::harness::rdf::PREFIXES;
use crate::harness::{Server, each};

const DATA: &str = ":ann a :Person ; :name 'Ann' ; :age 30 ; :knows :bob, :cy ; :motto 'Hi'@en .
    :bob a :Person ; :name 'Bob' ; :age 0 ; :knows :cy ; :isBanned true .
    :cy a :Person ; :name 'null' ; :age 30 ; :isBanned false ; :note '' .";

const PROLOGUE: &str = "PREFIX : <http://example.org/>";

/// The dataset `d`, with [`DATA`] and these saved queries, each of which may use the prefix `:`.
/// `settings` continue its table.
async fn server(queries: &[(&str, &str)], settings: &str) -> Server {
    let table = "[datasets.d]\nkind = 'embedded'\nfiles = ['d.ttl']";
    server_on(&format!("{table}\nqueries = ['queries']\n{settings}"), queries).await
}

/// Any configuration, beside `d.ttl` and the folder `queries`.
async fn server_on(config: &str, queries: &[(&str, &str)]) -> Server {
    let paths: Vec<_> = queries.iter().map(|(name, _)| format!("queries/{name}")).collect();
    let mut files = vec![("d.ttl", format!("{PREFIXES}{DATA}"))];
    for (path, (_, text)) in paths.iter().zip(queries) {
        files.push((path, format!("{PROLOGUE}\n{text}")));
    }
    Server::with_files(config, &files).await
}

/// The rows of an answer, with spaces between the cells and without the example's namespace.
fn rows(result: &Value) -> Vec<String> {
    let mut rows = vec![Vec::new(); result["rows"].as_array().unwrap().len()];
    for column in result["columns"].as_array().unwrap() {
        for (row, cell) in rows.iter_mut().zip(each(&result["rows"], column.as_str().unwrap())) {
            row.push(cell.replace("http://example.org/", ""));
        }
    }
    rows.iter().map(|row| row.join(" ")).collect()
}

/// A tool as it is listed.
fn listed(server: &Server, name: &str) -> Value {
    json!(server.tools.iter().find(|tool| tool.name == name))
}
