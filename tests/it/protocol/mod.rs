//! Whole answers for programs: `/sparql`, and `output_file`.

mod clients;
mod files;
mod operations;
mod real_stores;
mod streaming;
mod w3c;

use reqwest::{RequestBuilder, Response};
use serde_json::Value;

use crate::harness::http::Site;
use crate::harness::rdf::PREFIXES;

const CSV: &str = "text/csv";

/// One writable dataset, `d`, that holds this TriG. `settings` continue its table.
async fn embedded(data: &str, settings: &str) -> Site {
    let config =
        format!("[datasets.d]\nkind = 'embedded'\nfiles = ['d.trig']\nwritable = true\n{settings}");
    Site::start(&config, &[("d.trig", format!("{PREFIXES}{data}"))]).await
}

/// Turtle that gives each of `count` subjects its number.
fn numbers(count: usize) -> String {
    (0..count).map(|number| format!("<urn:n:{number}> <urn:value> {number} .\n")).collect()
}

fn get(site: &Site, path: &str, parameters: &[(&str, &str)]) -> RequestBuilder {
    site.client.get(format!("{}{path}", site.url)).query(parameters)
}

fn post(site: &Site, path: &str, form: &[(&str, &str)]) -> RequestBuilder {
    site.client.post(format!("{}{path}", site.url)).form(form)
}

async fn ask(site: &Site, path: &str, query: &str, accept: &str) -> Response {
    post(site, path, &[("query", query)]).header("Accept", accept).send().await.unwrap()
}

/// The body of a response that must be a success.
async fn body(response: Response) -> String {
    let status = response.status();
    let text = response.text().await.unwrap();
    assert!(status.is_success(), "{status}: {text}");
    text
}

/// The lines of an answer in CSV, without its header.
async fn lines(site: &Site, path: &str, query: &str) -> Vec<String> {
    body(ask(site, path, query, CSV).await).await.lines().skip(1).map(str::to_owned).collect()
}

async fn json(response: Response) -> Value {
    serde_json::from_str(&response.text().await.unwrap()).unwrap()
}
