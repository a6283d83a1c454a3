//! Values on their way into a real store and out again.

use std::collections::HashSet;

use bigdecimal::BigDecimal;
use oxrdf::{Literal, Term};
use oxrdfio::{RdfFormat, RdfParser};
use serde_json::{Value, json};

use crate::harness::rdf::PREFIXES;
use crate::harness::real::Stores;
use crate::harness::{Server, corpus, each, text};
use crate::published::{FILES, serving};

/// Each XSD type that RDF admits, with usual values and then ones at its edges.
const VALUES: [(&str, &[&str]); 39] = [
    ("string", &["a \\\"b\\\"\\n é 😀", ""]),
    ("boolean", &["true", "0"]),
    ("decimal", &["-12.50", "0.12345678901234567890123", "123456789012345678901234567890.5"]),
    (
        "integer",
        &[
            "-7",
            "1798761600000",
            "9007199254740993",
            "-9223372036854775808",
            "123456789012345678901",
            "-0",
        ],
    ),
    (
        "double",
        &["51.4778125", "0.30000000000000004", "1.7976931348623157E308", "4.9E-324", "INF", "NaN"],
    ),
    ("float", &["2.5", "3.1415927", "1.0E-30", "-INF"]),
    ("date", &["2031-02-28", "2031-02-28+05:30", "-0044-03-15", "12345-01-01"]),
    ("time", &["23:59:01", "08:00:00.25Z"]),
    (
        "dateTime",
        &[
            "2031-02-28T23:59:01Z",
            "2031-02-28T23:59:01.123456-08:00",
            "2031-02-28T00:00:00.123456789",
        ],
    ),
    ("dateTimeStamp", &["2031-02-28T23:59:01+01:00"]),
    ("gYear", &["2031", "-0500"]),
    ("gMonth", &["--02"]),
    ("gDay", &["---28"]),
    ("gYearMonth", &["2031-02"]),
    ("gMonthDay", &["--02-28"]),
    (
        "duration",
        &["P2Y5M", "PT90S", "P1Y2M3DT4H", "-P3D", "PT0.001S", "P1M1D", "P9DT7.0S", "-PT1M2.5S"],
    ),
    ("yearMonthDuration", &["P3Y1M"]),
    ("dayTimeDuration", &["P2DT3H"]),
    ("byte", &["-128"]),
    ("short", &["042"]),
    ("int", &["2147483647"]),
    ("long", &["12", "-9223372036854775808"]),
    ("unsignedByte", &["255"]),
    ("unsignedShort", &["65535"]),
    ("unsignedInt", &["9", "4294967295"]),
    ("unsignedLong", &["3", "18446744073709551615"]),
    ("positiveInteger", &["1"]),
    ("nonNegativeInteger", &["0"]),
    ("negativeInteger", &["-1"]),
    ("nonPositiveInteger", &["-2"]),
    ("hexBinary", &["0FB7"]),
    ("base64Binary", &["AQID"]),
    ("anyURI", &["http://example.org/a%20b"]),
    ("language", &["en-GB"]),
    ("normalizedString", &[" a  b "]),
    ("token", &["a b"]),
    ("NMTOKEN", &["a.b"]),
    ("Name", &["a:b"]),
    ("NCName", &["a_b"]),
];

/// A literal's value, exactly, with its primitive type.
fn value(literal: &Literal) -> String {
    let lexical = literal.value();
    let datatype =
        literal.datatype().as_str().trim_start_matches("http://www.w3.org/2001/XMLSchema#");
    let integers = ["byte", "short", "int", "long", "integer"];
    let is_integer = integers.iter().any(|name| datatype.to_lowercase().ends_with(name));
    let known = match datatype {
        _ if is_integer => {
            lexical.parse().ok().map(|n: BigDecimal| format!("integer {}", n.normalized()))
        }
        "decimal" => {
            lexical.parse().ok().map(|n: BigDecimal| format!("decimal {}", n.normalized()))
        }
        "double" => lexical.parse().ok().map(|n: f64| format!("double {n:e}")),
        "float" => lexical.parse().ok().map(|n: f32| format!("float {n:e}")),
        "boolean" => {
            lexical.parse().ok().map(|truth: oxsdatatypes::Boolean| format!("boolean {truth}"))
        }
        "time" => lexical.parse().ok().map(|time: oxsdatatypes::Time| format!("time {time}")),
        "dateTime" | "dateTimeStamp" => {
            lexical.parse().ok().map(|at: oxsdatatypes::DateTime| format!("moment {at}"))
        }
        "duration" | "yearMonthDuration" | "dayTimeDuration" => {
            lexical.parse().ok().map(|length: oxsdatatypes::Duration| format!("duration {length}"))
        }
        _ => None,
    };
    known.unwrap_or_else(|| {
        format!("{datatype} {lexical:?} {:?}", literal.language().map(str::to_lowercase))
    })
}

/// The triples by value, with blank nodes as `_`, and last how many blank nodes there are.
fn values(turtle: &str) -> Vec<String> {
    let mut blank_nodes = HashSet::new();
    let mut show = |term: Term| match term {
        Term::Literal(literal) => value(&literal),
        Term::BlankNode(node) => {
            blank_nodes.insert(node);
            "_".into()
        }
        term => term.to_string(),
    };
    let quads =
        RdfParser::from_format(RdfFormat::Turtle).lenient().for_slice(turtle).map(Result::unwrap);
    let mut lines: Vec<_> = quads
        .map(|quad| {
            format!("{} {} {}", show(quad.subject.into()), quad.predicate, show(quad.object))
        })
        .collect();
    lines.sort();
    lines.push(format!("{} blank nodes", blank_nodes.len()));
    lines
}

async fn export(server: &Server, graph: &str) -> Result<String, Value> {
    let arguments = json!({ "graph_uri": graph, "output_file": "out.nt", "if_exists": "replace" });
    let result = server.call("graph_get", arguments).await;
    result["file_path"].as_str().map(|path| std::fs::read_to_string(path).unwrap()).ok_or(result)
}

/// Puts a graph into the store, exports it, restores the export and exports that. Gives the first
/// refusal.
async fn round_trip(server: &Server, turtle: &str) -> Result<(), Value> {
    let expected = values(turtle);
    let mut content = turtle.to_owned();
    for _ in 0..2 {
        let put =
            server.call("graph_put", json!({ "graph_uri": "urn:g", "content": content })).await;
        if put["success"] == false {
            return Err(put);
        }
        content = export(server, "urn:g").await?;
        let actual = values(&content);
        let difference = actual.iter().zip(&expected).find(|(actual, expected)| actual != expected);
        assert!(difference.is_none(), "{difference:?}");
    }
    Ok(())
}

#[tokio::test]
#[ignore = "needs real stores"]
async fn every_xsd_type_comes_back_or_its_value_is_named() {
    let stores = Stores::take().await;
    for store in &stores.all {
        let server = Server::start(&store.table("writable = true")).await;
        let mut usual = PREFIXES.to_owned();
        for (datatype, lexicals) in VALUES {
            usual += &format!(":a :{datatype} \"{}\"^^xsd:{datatype} .\n", lexicals[0]);
            for lexical in lexicals {
                println!("{} {datatype} {lexical}", store.name);
                let turtle = format!("{PREFIXES}:a :p \"{lexical}\"^^xsd:{datatype} .");
                if let Err(refusal) = round_trip(&server, &turtle).await {
                    // The store may show only a number's first digits.
                    assert!(
                        text(&refusal, "error").contains(&lexical[..lexical.len().min(6)]),
                        "{refusal}"
                    );
                    println!("  refused");
                }
            }
        }
        round_trip(&server, &usual).await.unwrap();
        for equals in ["1.0, 1", "'1999'^^xsd:gYear, '1999-01-01'^^xsd:date"] {
            if let Err(refusal) = round_trip(&server, &format!("{PREFIXES}:a :p {equals} .")).await
            {
                assert!(text(&refusal, "error").contains("only one of"), "{refusal}");
            }
        }
    }
}

#[tokio::test]
#[ignore = "needs the corpus and real stores"]
async fn published_graphs_come_back_or_a_value_is_named() {
    let stores = Stores::take().await;
    let files = FILES.map(|(file, _)| format!("published/{file}"));
    for file in files.iter().map(String::as_str).chain(["ck25/prod-inst.ttl"]) {
        let triples = export(&Server::start(&serving(&corpus(file))).await, "").await.unwrap();
        for store in &stores.all {
            let server = Server::start(&store.table("writable = true\ntimeout_s = 240")).await;
            println!("{} {file}", store.name);
            if let Err(refusal) = round_trip(&server, &triples).await {
                // Some of its IRIs have two `#`, and what callers write is strict.
                assert!(file.ends_with("schemaorg-shapes.shacl"), "{refusal}");
                assert!(text(&refusal, "error").contains("#ValidSchemahttp"), "{refusal}");
            }
        }
    }
}

#[tokio::test]
#[ignore = "needs real stores"]
async fn a_store_joins_on_any_key_and_gives_whole_values() {
    let stores = Stores::take().await;
    let keys = [
        "'P3Y4M'^^xsd:duration",
        "'98765432109876543210'^^xsd:integer",
        "'0042'^^xsd:short",
        "48.85836789e0",
    ];
    let side = |predicate| {
        let rows = keys
            .iter()
            .enumerate()
            .map(|(n, key)| format!(":{predicate}{n} :{predicate} {key} .\n"));
        format!("{PREFIXES}{}", rows.collect::<String>())
    };
    let names = ":x :name 'Rowan' . :y :name 'Alder' . :z :name 'Elm' . :x :like :y . :y :like :z \
                 . :z :like :x .";
    for store in &stores.all {
        store.load(Some("urn:g"), &format!("{}{names}", side("far"))).await;
        let union = if store.is_virtuoso { "" } else { "union_default_graph = true" };
        let config =
            format!("{}[datasets.d]\nkind = 'embedded'\nfiles = ['d.ttl']", store.table(union));
        let server = Server::with_files(&config, &[("d.ttl", side("near"))]).await;
        let rows = async |query: &str| {
            let query = format!("PREFIX : <http://example.org/> {query}");
            server
                .ok("sparql_select", json!({ "datasets": ["d", store.name], "query": query }))
                .await["rows"]
                .take()
        };
        for number in 0..keys.len() {
            let found =
                rows(&format!("SELECT ?b {{ :near{number} :near ?key . ?b :far ?key }}")).await;
            assert_eq!(
                each(&found, "b"),
                [format!("http://example.org/far{number}")],
                "{}",
                store.name
            );
        }
        let double = rows("SELECT ?key { :far3 :far ?key }").await;
        assert_eq!(each(&double, "key")[0].parse(), Ok(48.858_367_89), "{}", store.name);
        let trees =
            rows("SELECT ?n { ?s :name ?n FILTER REGEX(?n, 'Rowan|Alder') } ORDER BY ?n").await;
        assert_eq!(each(&trees, "n"), ["Alder", "Rowan"], "{}", store.name);
    }
}

#[tokio::test]
#[ignore = "needs real stores"]
async fn long_ids_in_an_updates_text_stay_apart() {
    for store in &Stores::take().await.all {
        let server = Server::start(&store.table("writable = true")).await;
        server
            .update(
                "INSERT DATA { GRAPH :g { :a :id 555000000000000000001 . :b :id \
                 555000000000000000002 } }",
            )
            .await;
        let pattern = "GRAPH :g { ?s :id ?id }";
        server
            .update(&format!(
                "DELETE {{ {pattern} }} WHERE {{ {pattern} FILTER(?id = 555000000000000000002) }}"
            ))
            .await;
        let left = server.column("SELECT ?id FROM <http://example.org/g> { ?s ?p ?id }").await;
        assert_eq!(left, ["555000000000000000001"], "{}", store.name);
    }
}

#[tokio::test]
#[ignore = "needs real stores"]
async fn what_virtuoso_gets_wrong_is_refused_in_a_write_and_evaluated_here_in_a_join() {
    for store in Stores::take().await.all.iter().filter(|store| store.is_virtuoso) {
        store.load(Some("urn:g"), "<urn:a> <urn:n> 5 ; <urn:name> 'Elm' .").await;
        let server = Server::start(&format!(
            "{}[datasets.d]\nkind = 'embedded'",
            store.table("writable = true")
        ))
        .await;
        for update in [
            "INSERT { GRAPH <urn:g> { ?s <urn:half> ?h } } WHERE { ?s <urn:n> ?n BIND(?n / 2 AS \
             ?h) }",
            "DELETE { GRAPH <urn:g> { ?s <urn:name> ?o } } WHERE { ?s <urn:name> ?o \
             FILTER(!sameTerm(?o, 'Elm')) }",
            "INSERT DATA { GRAPH <urn:g> { <urn:a> <urn:at> 'POINT(2.29448127 \
             48.8)'^^geo:wktLiteral } }",
        ] {
            server
                .fails(
                    "unsupported",
                    "sparql_update",
                    json!({ "dataset": store.name, "update": update }),
                )
                .await;
        }
        let query = format!(
            "SELECT ?h {{ SERVICE <dataset:{}> {{ ?s <urn:n> ?n BIND(?n / 2 AS ?h) }} }}",
            store.name
        );
        assert_eq!(
            each(
                &server.ok("sparql_select", json!({ "dataset": "d", "query": query })).await["rows"],
                "h"
            ),
            ["2.5"]
        );
    }
}

#[tokio::test]
#[ignore = "needs real stores"]
async fn a_stores_respelling_is_no_violation() {
    let shapes = format!(
        "{PREFIXES}:S sh:targetNode :a ; sh:property [ sh:path :n ; sh:datatype xsd:short ], [ \
         sh:path :x ; sh:in ( 0.30e0 ) ] ."
    );
    for store in &Stores::take().await.all {
        store.load(None, &format!("{PREFIXES}:a :n '3'^^xsd:short ; :x 0.30e0, 0.4e0 .")).await;
        let server =
            Server::with_files(&store.table("shapes = ['s.ttl']"), &[("s.ttl", &shapes)]).await;
        for scope in [json!({ "fullGraph": true }), json!({ "entityUri": "http://example.org/a" })]
        {
            assert_eq!(
                server.ok("shacl_validate", scope).await["violationCount"],
                1,
                "{}",
                store.name
            );
        }
    }
}
