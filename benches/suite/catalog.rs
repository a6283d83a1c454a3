//! The catalogue tools beside a cached call, on a small and a large catalogue.

use std::cell::RefCell;
use std::fmt::Write;

use serde_json::{Value, json};
use tempfile::TempDir;

use crate::client::{Client, sparqlmux};
use crate::data::{self, Random};
use crate::measure::{Contestant, header, interleaved};
use crate::store::Oxigraph;

const TABLES: [usize; 2] = [2_000, 20_000];
const ROUNDS: usize = 300;
const GRAPH: &str = "https://open-metadata.org/graph/knowledge";
const COLUMNS: usize = 12;
/// Of a table's columns, so many are made from those of each of its two sources.
const DERIVED_COLUMNS: usize = 3;
/// Tables stand in layers of this width, and each is made from two of the layer before.
const WIDTH: usize = 10;
/// Within three hops of a table, in both directions.
const EDGES: u64 = 24;

struct Catalog {
    client: RefCell<Client>,
    names: Vec<String>,
    _store: Option<Oxigraph>,
    _folder: TempDir,
}

struct Question {
    name: &'static str,
    tool: &'static str,
    /// From a table's number and its name.
    arguments: fn(usize, &str) -> Value,
    is_right: fn(&Value) -> bool,
}

const QUESTIONS: [Question; 4] = [
    Question {
        name: "search, a table's name",
        tool: "search_metadata",
        arguments: |_, name| json!({ "query": name }),
        is_right: |result| result["returnedCount"] != 0,
    },
    Question {
        name: "search, a word of every table",
        tool: "search_metadata",
        arguments: |table, _| json!({ "query": "created", "from": table % 500 }),
        is_right: |result| TABLES.iter().any(|tables| result["totalFound"] == *tables),
    },
    Question {
        name: "details",
        tool: "get_entity_details",
        arguments: |table, name| json!({ "entityType": "table", "fqn": fqn(table, name) }),
        is_right: |result| result["returnedColumns"] == COLUMNS,
    },
    Question {
        name: "lineage of depth 3",
        tool: "get_entity_lineage",
        arguments: |table, name| json!({ "entityType": "table", "fqn": fqn(table, name) }),
        is_right: |result| result["returnedEdges"] == EDGES,
    },
];

pub fn run() {
    header(&[
        "Dataset",
        "Call",
        "Asked",
        "2,000 tables, ms",
        "20,000 tables, ms",
        "Growth",
        "Time ÷ a cached SELECT",
    ]);
    for (kind, is_remote) in [("embedded", false), ("Oxigraph", true)] {
        let catalogs = TABLES.map(|tables| Catalog::new(tables, is_remote));
        for catalog in &catalogs {
            let search = json!({ "query": "created", "fresh": true });
            let (_, time) = catalog.client.borrow_mut().call("search_metadata", &search);
            eprintln!("{kind}: {} tables indexed in {time:.1?}", catalog.names.len());
        }
        for question in &QUESTIONS {
            for (asked, is_repeated) in [("again", true), ("first", false)] {
                let [small, large] =
                    catalogs.each_ref().map(|own| own.asking(question, is_repeated));
                let times = interleaved(ROUNDS, &mut [small, large, catalogs[1].cached_call()]);
                println!(
                    "| {kind} | {} | {asked} | {:.2} | {:.2} | {:.2} | {:.0} |",
                    question.name,
                    times[0],
                    times[1],
                    times[1] / times[0],
                    times[1] / times[2]
                );
            }
        }
    }
}

impl Catalog {
    fn new(tables: usize, is_remote: bool) -> Self {
        let folder = TempDir::new().unwrap();
        let file = folder.path().join("catalog.ttl");
        let names: Vec<_> =
            data::labels(tables).iter().map(|name| name.replace(' ', "_")).collect();
        std::fs::write(&file, turtle(&names).unwrap()).unwrap();
        let mut store = None;
        let mut config = format!(
            "[datasets.d]\nkind = 'embedded'\nfiles = [{{ path = 'catalog.ttl', graph = '{GRAPH}' }}]\n"
        );
        if is_remote {
            config = store.insert(Oxigraph::on_disk(&file, Some(GRAPH))).dataset("d");
        }
        config += "catalog = 'openmetadata'\ntimeout_s = 600\ncache_ttl_s = 3600";
        let mut client = Client::start(sparqlmux(folder.path(), &config));
        client.call("sparql_ask", &json!({ "query": "ASK {}" }));
        Self { client: client.into(), names, _store: store, _folder: folder }
    }

    /// Asks about one table each time, or else about one that has not been asked about.
    fn asking(&self, question: &'static Question, is_repeated: bool) -> Contestant<'_> {
        let mut table = 5 * WIDTH;
        Box::new(move || {
            if !is_repeated {
                table += 3;
            }
            let arguments = (question.arguments)(table, &self.names[table]);
            let (result, time) = self.client.borrow_mut().call(question.tool, &arguments);
            assert!((question.is_right)(&result) && result["warning"].is_null(), "{result}");
            time
        })
    }

    fn cached_call(&self) -> Contestant<'_> {
        let query = format!("SELECT ?s ?o {{ GRAPH <{GRAPH}> {{ ?s om:hasTier ?o }} }} LIMIT 10");
        let query = format!("PREFIX om: <https://open-metadata.org/ontology/> {query}");
        Box::new(move || {
            self.client.borrow_mut().call("sparql_select", &json!({ "query": query })).1
        })
    }
}

fn fqn(table: usize, name: &str) -> String {
    format!("pg.shop.s{}.{name}_{table}", table / 100)
}

fn id(number: usize) -> String {
    format!("{:08x}-0000-4000-8000-{number:012x}", Random(number as u64 + 1).below(1 << 30))
}

/// A catalogue in the shape that OpenMetadata 2.1 writes, with about 140 triples for each table.
fn turtle(names: &[String]) -> Result<String, std::fmt::Error> {
    let mut text = String::from(
        "@base <https://open-metadata.org/entity/> .\n\
         @prefix om: <https://open-metadata.org/ontology/> .\n\
         @prefix rdfs: <http://www.w3.org/2000/01/rdf-schema#> .\n\
         @prefix dct: <http://purl.org/dc/terms/> . @prefix prov: <http://www.w3.org/ns/prov#> .\n\
         <tag/pii> a om:Tag ; rdfs:label 'Sensitive' ; om:fullyQualifiedName 'PII.Sensitive' .\n",
    );
    for number in 0..5 {
        writeln!(text, "<tag/t{number}> a om:Tag ; om:fullyQualifiedName 'Tier.Tier{number}' .")?;
        writeln!(text, "<team/t{number}> a om:Team ; om:fullyQualifiedName 'team{number}' .")?;
    }
    for table in 0..names.len() {
        write_table(&mut text, table, names)?;
        if let Some(first_source) = (table - table % WIDTH).checked_sub(WIDTH) {
            for source in [table, table + 1].map(|own| first_source + own % WIDTH) {
                write_edge(&mut text, source, table, names)?;
            }
        }
    }
    Ok(text)
}

fn write_table(text: &mut String, table: usize, names: &[String]) -> std::fmt::Result {
    let iri = format!("<table/{}>", id(table));
    let name = &names[table];
    let fqn = fqn(table, name);
    let schema = table / 100;
    let group = table % 5;
    writeln!(
        text,
        "{iri} a om:Table, prov:Entity ; rdfs:label '{name}_{table}' ; om:fullyQualifiedName \
         '{fqn}' ; dct:description 'One row for each {name}.' ; om:isDeleted false ; om:hasOwner \
         <team/t{group}> ; om:hasTag <tag/t{group}> ; om:hasTier <tag/t{group}> ; \
         om:belongsToSchema <databaseSchema/s{schema}> . <team/t{group}> om:owns {iri} .\n\
         <databaseSchema/s{schema}> a om:DatabaseSchema ; om:contains {iri} ; \
         om:fullyQualifiedName 'pg.shop.s{schema}' . <column/{fqn}.c1> om:hasTag <tag/pii> ."
    )?;
    for column in 0..COLUMNS {
        let other = &names[(table * COLUMNS + column) % names.len()];
        let label = if column == 0 { "created_at" } else { other };
        writeln!(
            text,
            "{iri} om:hasColumn <column/{fqn}.c{column}> . <column/{fqn}.c{column}> a om:Column ; \
             rdfs:label '{label}' ; om:fullyQualifiedName '{fqn}.c{column}' ; om:columnDataType \
             'INT' ; om:ordinalPosition {column} ; om:isNullable true ."
        )?;
    }
    Ok(())
}

fn write_edge(text: &mut String, from: usize, to: usize, names: &[String]) -> std::fmt::Result {
    let [source, target] = [from, to].map(|table| format!("<table/{}>", id(table)));
    let details = format!("../lineageDetails/{}/{}", id(from), id(to));
    writeln!(
        text,
        "{target} om:upstream {source} ; prov:wasDerivedFrom {source} . {source} om:downstream \
         {target} ; om:hasLineageDetails <{details}> . <{details}> om:sqlQuery 'SELECT 1' ."
    )?;
    for column in 0..DERIVED_COLUMNS {
        let [from, to] = [from, to].map(|table| format!("{}.c{column}", fqn(table, &names[table])));
        writeln!(
            text,
            "<{details}> om:hasColumnLineage <{details}/{column}> . <{details}/{column}> a \
             om:ColumnLineage ; om:fromColumn <column/{from}> ; om:toColumn <column/{to}> ; \
             om:fromColumnFqn '{from}' ; om:toColumnFqn '{to}' ."
        )?;
    }
    Ok(())
}
