//! The W3C's tests of the SPARQL 1.1 Protocol.

use std::collections::BTreeMap;

use oxrdf::vocab::rdfs;
use oxrdfio::{RdfFormat, RdfParser};
use sparesults::{QueryResultsFormat, QueryResultsParser, SliceQueryResultsParserOutput as Output};

use super::{body, embedded, post};
use crate::harness::corpus;
use crate::harness::http::Site;
use crate::harness::manifest::{MF, Node, entries, settle};

const HT: &str = "http://www.w3.org/2011/http#";
const CNT: &str = "http://www.w3.org/2011/content#";
const UT: &str = "http://www.w3.org/2009/sparql/tests/test-update#";

#[tokio::test]
#[ignore = "needs the corpus"]
async fn protocol() {
    let site = embedded("", "").await;
    let mut outcomes = BTreeMap::new();
    for test in entries(&corpus("w3c-sparql/sparql11/protocol/manifest.ttl")) {
        load(&site, &test).await;
        let mut outcome = Ok(());
        for request in test.get(MF, "action").unwrap().get(HT, "requests").unwrap().list() {
            outcome = outcome.and(exchange(&site, &request).await);
        }
        outcomes.insert(test.name(), outcome);
    }
    settle("SPARQL 1.1 Protocol", &outcomes, 34, &[]);
}

async fn load(site: &Site, test: &Node) {
    let mut update = "DROP ALL".to_owned();
    for data in test.all(UT, "graphData") {
        let name = data.get(rdfs::LABEL.as_str(), "").unwrap();
        let triples = std::fs::read_to_string(data.get(UT, "graph").unwrap().path()).unwrap();
        update += &format!("; INSERT DATA {{ GRAPH <{}> {{ {triples} }} }}", name.value());
    }
    body(post(site, "/sparql", &[("update", &update)]).send().await.unwrap()).await;
}

async fn exchange(site: &Site, step: &Node) -> Result<(), String> {
    let method = step.get(HT, "methodName").unwrap().value().parse().unwrap();
    let path = step.get(HT, "absolutePath").unwrap();
    let mut request = site.client.request(method, format!("{}{}", site.url, path.value()));
    for header in step.get(HT, "headers").map(|list| list.list()).unwrap_or_default() {
        let [name, value] = ["fieldName", "fieldValue"].map(|part| header.get(HT, part).unwrap());
        request = request.header(name.value(), value.value());
    }
    if let Some(content) = step.get(HT, "body") {
        let text = content.get(CNT, "chars").unwrap().value().to_owned();
        request = match content.get(CNT, "characterEncoding").unwrap().value() {
            "UTF-16" => {
                let units = std::iter::once(0xFEFF).chain(text.encode_utf16());
                request.body(units.flat_map(u16::to_be_bytes).collect::<Vec<_>>())
            }
            _ => request.body(text),
        };
    }
    let response = request.send().await.unwrap();
    let status = response.status().as_u16();
    let media_type = response.headers()["content-type"].to_str().unwrap().to_owned();
    let text = response.text().await.unwrap();

    let expected = step.get(HT, "resp").unwrap();
    let class = format!("StatusCode{}xx", status / 100);
    let has_status =
        expected.all(MF, "expectedStatus").iter().any(|one| one.value().ends_with(&class));
    let boolean = expected.get(MF, "expectedBoolean").map(|value| value.value() == "true");
    let has_content = match expected.get(MF, "expectedFormat") {
        Some(kind) => is_answer(kind.value(), boolean, &media_type, &text),
        None => true,
    };
    if has_status && has_content { Ok(()) } else { Err(format!("{status} {media_type} {text}")) }
}

fn is_answer(kind: &str, boolean: Option<bool>, media_type: &str, text: &str) -> bool {
    if kind == "RDF" {
        return RdfFormat::from_media_type(media_type).is_some_and(|format| {
            RdfParser::from(format).for_slice(text).all(|quad| quad.is_ok())
        });
    }
    let Some(format) = QueryResultsFormat::from_media_type(media_type) else { return false };
    match QueryResultsParser::from_format(format).for_slice(text) {
        Ok(Output::Boolean(value)) => kind == "boolean" && boolean.is_none_or(|own| own == value),
        Ok(Output::Solutions(mut rows)) => kind == "tabular" && rows.all(|row| row.is_ok()),
        Err(_) => false,
    }
}
