//! The four prompts, in SPARQL, and the starter rules on a large catalogue, whose answers are known.

use std::fmt::Write;
use std::time::{Duration, Instant};

use serde_json::{Value, json};
use tempfile::TempDir;

use crate::client::{Client, sparqlmux};
use crate::measure::{header, sizes};
use crate::store::Oxigraph;

const GRAPH: &str = "https://open-metadata.org/graph/knowledge";
/// As in OpenMetadata's own stores.
const TABLE_TRIPLES: usize = 140;
const COLUMNS: usize = 12;
/// Of a table's columns, so many are made from those of the table before it.
const DERIVED_COLUMNS: usize = 6;
/// Lineage links the tables in chains of this length.
const CHAIN: usize = 4;
/// One chain in so many starts with personal data, and one table in so many has each flaw.
const RARE: usize = 500;

pub fn run() {
    header(&["Dataset", "Question", "Rows", "Time, s"]);
    for size in sizes(&[3_000_000]) {
        let tables = size / TABLE_TRIPLES / CHAIN * CHAIN;
        let folder = TempDir::new().unwrap();
        let file = folder.path().join("catalogue.ttl");
        std::fs::write(&file, catalogue(tables)).unwrap();
        let store = Oxigraph::on_disk(&file, Some(GRAPH));
        let embedded = format!(
            "[datasets.d]\nkind = 'embedded'\nfiles = [{{ path = 'catalogue.ttl', graph = \
             '{GRAPH}' }}]\n"
        );
        for (kind, table) in [("embedded", embedded), ("Oxigraph", store.dataset("d"))] {
            let demo = concat!(env!("CARGO_MANIFEST_DIR"), "/demo");
            let config = format!(
                "{table}ontology = ['{demo}/ontology.ttl']\nshapes = ['{demo}/shapes.ttl']\n\
                 rules = ['builtin:openmetadata']\n[tools]\ndisabled = ['get_entity_details']"
            );
            let mut client = Client::start(sparqlmux(folder.path(), &config));
            client.call("sparql_ask", &json!({ "query": "ASK {}" }));
            for Question { name, arguments, answers } in questions(tables) {
                let (given, time) = match name {
                    "custom" => inferred_tags(&mut client),
                    _ => follow(&mut client, name, &arguments),
                };
                assert_eq!(given, answers, "{name} on {kind}");
                let rows: usize = given.iter().map(Vec::len).sum();
                println!("| {kind} | `{name}` | {rows} | {:.2} |", time.as_secs_f64());
            }
        }
    }
}

fn catalogue(tables: usize) -> String {
    let mut text = String::from(
        "@prefix om: <https://open-metadata.org/ontology/> . @prefix : <urn:bench:> .\n\
         @prefix rdfs: <http://www.w3.org/2000/01/rdf-schema#> .\n\
         @prefix dct: <http://purl.org/dc/terms/> .\n\
         :pii om:tagFQN 'PII.Sensitive' . :gold om:tagFQN 'Tier.Tier1' .\n\
         :silver om:tagFQN 'Tier.Tier2' . :schema a om:DatabaseSchema .\n\
         :customer a om:GlossaryTerm ; rdfs:label 'Customer' ; om:fullyQualifiedName 'Customer' .\n\
         :churn a om:GlossaryTerm ; rdfs:label 'Churn' ; om:fullyQualifiedName 'Churn' .\n\
         :t8 om:hasGlossaryTerm :customer . :t9 om:hasGlossaryTerm :customer .\n",
    );
    for table in 0..tables {
        write_table(&mut text, table).unwrap();
    }
    text
}

fn write_table(text: &mut String, table: usize) -> std::fmt::Result {
    write!(
        text,
        ":t{table} a om:Table ; rdfs:label 't{table}' ; om:fullyQualifiedName 't{table}' ; \
         om:belongsToSchema :schema ; om:isDeleted false ; om:version 1"
    )?;
    for (flaw, statement) in [
        (1, "om:hasOwner :team"),
        (2, "dct:description 'A table.'"),
        (3, if table == 9 { "om:hasTier :gold" } else { "om:hasTier :silver" }),
    ] {
        if table % RARE != flaw {
            write!(text, " ; {statement}")?;
        }
    }
    writeln!(text, " .")?;
    for column in 0..COLUMNS {
        writeln!(
            text,
            ":t{table} om:hasColumn :t{table}c{column} . :t{table}c{column} a om:Column ; \
             rdfs:label 'c{column}' ; om:fullyQualifiedName 't{table}.c{column}' ; om:dataType \
             'INT' ; om:dataLength 4 ; om:ordinalPosition {column} ; om:isNullable true ; \
             dct:description 'A column.' ."
        )?;
    }
    if table.is_multiple_of(CHAIN * RARE) {
        writeln!(text, ":t{table}c0 om:hasTag :pii .")?;
    }
    if table.is_multiple_of(CHAIN) {
        return Ok(());
    }
    let source = table - 1;
    writeln!(text, ":t{source} om:downstream :t{table} ; om:hasLineageDetails :l{table} .")?;
    for column in 0..DERIVED_COLUMNS {
        writeln!(
            text,
            ":l{table} om:hasColumnLineage [ a om:ColumnLineage ; om:transformation 'copy' ; \
             om:fromColumn :t{source}c{column} ; om:toColumn :t{table}c{column} ] ."
        )?;
    }
    Ok(())
}

struct Question {
    name: &'static str,
    arguments: Value,
    /// For each step, the lines of its answer.
    answers: Vec<Vec<String>>,
}

fn questions(tables: usize) -> Vec<Question> {
    let lines = |text: &str| text.split(' ').map(str::to_owned).collect::<Vec<_>>();
    let flawed = |flaw: usize| (flaw..tables).step_by(RARE);
    let mut lacking: Vec<_> = flawed(1).map(|table| format!("owner,t{table}")).collect();
    lacking.extend(flawed(2).map(|table| format!("description,t{table}")));
    lacking.sort();
    let mut untagged = Vec::new();
    let mut tagged_by_rules = Vec::new();
    for source in (0..tables).step_by(CHAIN * RARE) {
        for table in source + 1..source + CHAIN {
            untagged.push(format!("t{table}.c0,PII.Sensitive,t{source}.c0"));
            tagged_by_rules.push(format!("t{table}.c0"));
        }
    }
    untagged.sort();
    tagged_by_rules.sort();
    let question = |name, arguments, answers| Question { name, arguments, answers };
    vec![
        question(
            "column_impact",
            json!({ "column": "t5.c2" }),
            vec![
                lines("t6.c2 t7.c2"),
                lines("t5,urn:bench:team t6,urn:bench:team t7,urn:bench:team"),
            ],
        ),
        question("untagged_pii", json!({}), vec![untagged]),
        question(
            "governed_asset",
            json!({ "term": "customer" }),
            vec![lines("t9,Tier.Tier1,urn:bench:team t8,Tier.Tier2,urn:bench:team")],
        ),
        question(
            "governance_audit",
            json!({}),
            vec![lacking, lines("Churn"), vec![flawed(3).count().to_string()]],
        ),
        question("custom", json!({}), vec![tagged_by_rules]),
    ]
}

/// Carries out a prompt's steps as they are written.
fn follow(client: &mut Client, name: &str, arguments: &Value) -> (Vec<Vec<String>>, Duration) {
    let (prompt, _) =
        client.request("prompts/get", &json!({ "name": name, "arguments": arguments }));
    let recipe = prompt["messages"][0]["content"]["text"].as_str().unwrap();
    let mut answers = Vec::new();
    let mut total = Duration::ZERO;
    for step in recipe.split("Call `").skip(1) {
        let parts: Vec<_> = step.split('`').collect();
        let mut arguments: Value = serde_json::from_str(parts[2]).unwrap();
        if let Some((_, rest)) = step.split_once("```sparql") {
            arguments["query"] = rest.split("```").next().into();
        }
        let (answer, time) = answer(client, parts[0], &arguments);
        answers.push(answer);
        total += time;
    }
    (answers, total)
}

fn inferred_tags(client: &mut Client) -> (Vec<Vec<String>>, Duration) {
    let query = "PREFIX om: <https://open-metadata.org/ontology/> SELECT ?name { ?column \
                 <urn:sparqlmux:inferredTag> ?tag ; om:fullyQualifiedName ?name } ORDER BY ?name";
    let arguments = json!({ "query": query, "inferenceLevel": "custom", "format": "csv" });
    let started = Instant::now();
    // The copy goes on past a call's deadline, and a later call has it.
    while let Err(code) = client.try_call("sparql_query", &arguments) {
        assert_eq!(code, "timeout");
    }
    (vec![answer(client, "sparql_query", &arguments).0], started.elapsed())
}

/// The lines of a table, or else the number of a validation's results.
fn answer(client: &mut Client, tool: &str, arguments: &Value) -> (Vec<String>, Duration) {
    let (result, time) = client.call(tool, arguments);
    assert!(result["warning"].is_null(), "{result}");
    match result["body"].as_str() {
        Some(table) => (table.lines().skip(1).map(str::to_owned).collect(), time),
        None => (vec![result["violationCount"].to_string()], time),
    }
}
