//! Generated reads and writes. Whatever is cached, or has caught up with writes, equals what a
//! process that has kept nothing gives.

use serde_json::{Value, json};

use crate::harness::Server;
use crate::harness::random::Random;
use crate::harness::real::Stores;
use crate::harness::script::{Reply, Script};

const PREFIX: &str = "PREFIX : <http://example.org/>";
const SETTINGS: &str = "cache_ttl_s = 3600";

const NODES: &str = ":ann :bob :cat :dan :eve";
const CLASSES: &str = ":Person :Pet :Agent";
const LINKS: &str = ":knows :owns :likes";
const GRAPHS: &str = ":g :g :h";

const AXIOMS: &str = "INSERT DATA { GRAPH :axioms { :Person rdfs:subClassOf :Agent . :owns \
                      rdfs:range :Pet . :knows a owl:TransitiveProperty } }";

const PATTERNS: [&str; 16] = [
    "?s :knows ?o",
    ":ann :owns ?o",
    "?s :likes :bob",
    "?s a :Person",
    "?s a :Agent",
    "?s a :Pet ; rdfs:label ?o",
    "?s :age 7",
    "GRAPH :h { ?s :knows ?o }",
    "GRAPH ?g { :bob :likes ?o }",
    "?s :owns ?o FILTER NOT EXISTS { ?o :likes ?s }",
    "?s a :Person OPTIONAL { ?s :age ?o }",
    "?s a :Person MINUS { ?s :owns :cat }",
    ":ann :knows/:likes ?o",
    ":ann :knows+ ?o",
    ":cat ?p ?o",
    "{ SELECT (COUNT(*) AS ?o) { ?s :likes ?x } }",
];

/// Only embedded data is asked these, since they match every node, or graphs that are empty.
const LOCAL_PATTERNS: [&str; 4] =
    ["?s :owns* ?s", "?s !:knows :ann", "GRAPH ?g {}", "GRAPH :h { OPTIONAL { :eve :age ?o } }"];

fn triple(random: &mut Random) -> String {
    let subject = random.word(NODES);
    match random.below(8) {
        0 | 1 => format!("{subject} a {}", random.word(CLASSES)),
        2 => format!("{subject} rdfs:label {}", random.word("'Anna' 'Annabel'@en 'Robert' 'Tom'")),
        3 => format!("{subject} :age {}", random.word("7 8 'old'")),
        4 => format!("{subject} :badgeCode {}", random.word("'tom' 'b2' 'b3'")),
        _ => format!("{subject} {} {}", random.word(LINKS), random.word(NODES)),
    }
}

fn update(random: &mut Random) -> String {
    let [graph, node, link, other] = [GRAPHS, NODES, LINKS, LINKS].map(|words| random.word(words));
    match random.below(24) {
        0..=9 => {
            format!("INSERT DATA {{ GRAPH {graph} {{ {} . {} }} }}", triple(random), triple(random))
        }
        10..=14 => {
            format!("DELETE DATA {{ GRAPH {graph} {{ {} . {} }} }}", triple(random), triple(random))
        }
        15 | 16 => format!("DELETE WHERE {{ GRAPH {graph} {{ {node} {link} ?o }} }}"),
        17 => format!("DELETE WHERE {{ GRAPH {graph} {{ {node} ?p ?o }} }}"),
        18 => format!(
            "WITH {graph} DELETE {{ ?s {link} {node} }} INSERT {{ {node} {other} ?s }} \
             WHERE {{ ?s {link} {node} }}"
        ),
        19 => format!("INSERT {{ GRAPH {graph} {{ {node} :owns [ a :Pet ] }} }} WHERE {{}}"),
        20 => format!(
            "INSERT DATA {{ GRAPH :axioms {{ :Pet rdfs:subClassOf {} }} }}",
            random.word(CLASSES)
        ),
        21 => "DELETE WHERE { GRAPH :axioms { :Pet rdfs:subClassOf ?class } }".into(),
        22 => format!("{} SILENT :g TO :h", random.word("ADD COPY")),
        _ => format!("{} SILENT GRAPH :h", random.word("DROP CREATE")),
    }
}

fn reads(is_embedded: bool) -> Vec<(&'static str, Value)> {
    let mut reads =
        vec![("dataset_schema", json!({})), ("dataset_schema", json!({ "class": "Pet" }))];
    reads.push(("dataset_schema", json!({ "question": "How old is each agent?" })));
    reads.push(("schema_path", json!({ "from": "Person", "to": "Pet", "limit": 2 })));
    for text in ["anna", "tom", "bob", "likes"] {
        reads.push(("entity_search", json!({ "text": text })));
    }
    reads.push(("entity_search", json!({ "text": "robert", "type": "Person" })));
    let local = if is_embedded { &LOCAL_PATTERNS[..] } else { &[] };
    for pattern in PATTERNS.iter().chain(local) {
        reads.push((
            "sparql_select",
            json!({ "query": format!("{PREFIX} SELECT * {{ {pattern} }}") }),
        ));
    }
    for (level, pattern) in [("rdfs", PATTERNS[4]), ("owl", PATTERNS[0]), ("owl", PATTERNS[7])] {
        let query = format!("{PREFIX} SELECT * {{ {pattern} }}");
        reads.push((
            "sparql_query",
            json!({ "query": query, "inferenceLevel": level, "format": "csv" }),
        ));
    }
    reads
}

/// What a result says of the data. A remote store chooses its examples as it likes.
fn content(mut result: Value, is_embedded: bool) -> Value {
    fn drop_examples(value: &mut Value) {
        match value {
            Value::Array(items) => items.iter_mut().for_each(drop_examples),
            Value::Object(fields) => {
                fields.retain(|name, _| name != "example" && name != "prefixes");
                fields.values_mut().for_each(drop_examples);
            }
            _ => {}
        }
    }
    if !is_embedded {
        drop_examples(&mut result);
    }
    if let Some(rows) = result["rows"].as_array_mut() {
        rows.sort_by_key(Value::to_string);
    }
    if let Some(body) = result["body"].as_str() {
        let mut lines: Vec<_> = body.lines().collect();
        lines.sort();
        result["body"] = json!(lines);
    }
    let fields = "code rows body classes superclasses untyped graphs results paths approximate";
    fields.split(' ').map(|name| result[name].take()).collect()
}

/// Compares the server with a new one on `fresh_config` after every few writes, and gives the share
/// of its answers that came from a cache.
async fn assert_coherent(
    server: &Server,
    fresh_config: &str,
    is_embedded: bool,
    rounds: u64,
) -> f64 {
    let reads = reads(is_embedded);
    let mut random = Random::new(16);
    let mut updates = Vec::new();
    let mut hits = 0;
    server.update(AXIOMS).await;
    for _ in 0..rounds {
        for _ in 0..=random.below(3) {
            updates.push(update(&mut random));
            server.update(updates.last().unwrap()).await;
            let (tool, arguments) = &reads[random.below(reads.len())];
            server.call(tool, arguments.clone()).await;
        }
        let fresh = Server::start(fresh_config).await;
        for (tool, arguments) in &reads {
            let kept = server.call(tool, arguments.clone()).await;
            hits += usize::from(kept["cached"] == true);
            let mut expected = fresh.call(tool, arguments.clone()).await;
            // A `persist` file keeps no empty graphs.
            if LOCAL_PATTERNS[2..].iter().any(|own| arguments.to_string().contains(own)) {
                let query = json!({ "query": arguments["query"], "fresh": true });
                expected = server.ok(tool, query).await;
            }
            assert_eq!(
                content(kept, is_embedded),
                content(expected, is_embedded),
                "{tool} {arguments} after {updates:#?}"
            );
        }
    }
    hits as f64 / (reads.len() as f64 * rounds as f64)
}

fn rounds(default: u64) -> u64 {
    std::env::var("SPARQLMUX_COHERENCE_ROUNDS").map_or(default, |rounds| rounds.parse().unwrap())
}

#[tokio::test]
async fn on_embedded_data() {
    let table = format!("[datasets.d]\nkind = 'embedded'\n{SETTINGS}");
    let server = Server::start(&format!("{table}\nwritable = true\npersist = 'd.nq'")).await;
    let fresh = format!("{table}\npersist = {:?}", server.path("d.nq"));
    assert!(assert_coherent(&server, &fresh, true, rounds(40)).await > 0.2);
}

#[tokio::test]
#[ignore = "needs real stores"]
async fn on_real_stores() {
    let stores = Stores::take().await;
    for store in &stores.all {
        let settings = format!("{SETTINGS}\nwritable = true\nunion_default_graph = true");
        let server = Server::start(&store.table(&settings)).await;
        let share = assert_coherent(&server, &store.table(&settings), false, rounds(15)).await;
        assert!(share > 0.1, "{}: {share}", store.name);
    }
}

#[tokio::test]
#[ignore = "needs real stores"]
async fn the_indexes_of_a_remote_store_catch_up_without_a_scan() {
    let stores = Stores::take().await;
    let store = &stores.all[0];
    store.load(None, "<urn:a> a <urn:T> ; <urn:name> 'first' .").await;
    let proxy = Script::in_front_of(&store.url).await;
    let server = proxy.server(&format!("kind = 'oxigraph'\nwritable = true\n{SETTINGS}")).await;
    let search = async || server.ok("entity_search", json!({ "text": "second" })).await;
    server.ok("dataset_schema", json!({})).await;
    search().await;
    let query = json!({ "query": "SELECT ?o { <urn:b> !a ?o }", "inferenceLevel": "rdfs" });
    server.ok("sparql_select", query.clone()).await;
    server.update("INSERT DATA { <urn:b> a <urn:T> ; <urn:name> 'second' }").await;
    let seen = proxy.requests().len();
    assert_eq!(server.ok("dataset_schema", json!({})).await["classes"][0]["instances"], 2);
    assert_eq!(search().await["results"][0]["uri"], "urn:b");
    assert_eq!(server.ok("sparql_select", query).await["rows"], json!([{ "o": "second" }]));
    for request in &proxy.requests()[seen..] {
        let query = request.query();
        assert!(!query.contains("COUNT") && !query.starts_with("SELECT ?g {"), "{query}");
    }
}

#[tokio::test]
async fn any_write_drops_the_answers_of_a_store_that_may_reason() {
    for (settings, is_kept) in [
        ("kind = 'oxigraph'", true),
        ("kind = 'oxigraph'\nreasoning = true", false),
        ("kind = 'graphdb'", false),
        ("kind = 'fuseki'", false),
        ("kind = 'fuseki'\nreasoning = false", true),
        ("", false),
    ] {
        let store = Script::start(|request, number| match request.form("update") {
            Some(_) => Reply::new(204, "text/plain", ""),
            None => Reply::rows([number]),
        })
        .await;
        let server = store.server(&format!("writable = true\n{settings}")).await;
        let query = "SELECT ?x { ?x <urn:p> ?o }";
        server.select(query).await;
        server.update("INSERT DATA { :a :unrelated 1 }").await;
        assert_eq!(server.select(query).await["cached"], is_kept, "{settings}");
    }
}
