//! Prefixes that work without a declaration.

use serde_json::json;

use crate::harness::rdf::PREFIXES;
use crate::harness::simulated::Simulated;
use crate::harness::{Server, assert_mentions, each};

const SHOP: &str = "http://shop.example/vocab/";
const ASKED_FOR: &str = "http://asked.example/terms#";
const FOR_SHACL: &str = "http://shacl.example/terms#";

fn data() -> String {
    format!(
        "<{SHOP}a> a <{SHOP}Item> ; <{SHOP}price> 1 ; <{ASKED_FOR}size> 2 ; <{FOR_SHACL}mass> 3 .
         :v <http://purl.org/vocab/vann/preferredNamespacePrefix> 'asked' ;
            <http://purl.org/vocab/vann/preferredNamespaceUri> '{ASKED_FOR}' ;
            sh:declare [ sh:prefix 'my_own' ; sh:namespace '{FOR_SHACL}'^^xsd:anyURI ] ."
    )
}

async fn listed_name(server: &Server, namespace: &str) -> String {
    let schema = server.ok("dataset_schema", json!({})).await;
    let mut prefixes = schema["prefixes"].as_object().unwrap().iter();
    let listed = prefixes.find(|(_, listed)| *listed == namespace);
    listed.unwrap_or_else(|| panic!("{namespace} is not in {schema}")).0.clone()
}

#[tokio::test]
async fn each_listed_prefix_works_and_does_so_in_a_new_process() {
    let store = Simulated::start(&data()).await;
    let first = store.server("").await;
    assert_eq!(listed_name(&first, ASKED_FOR).await, "asked");
    assert_eq!(listed_name(&first, FOR_SHACL).await, "my_own");
    let schema = first.ok("dataset_schema", json!({})).await;
    for (name, namespace) in schema["prefixes"].as_object().unwrap() {
        let query = format!("SELECT ?iri {{ BIND({name}:x AS ?iri) }}");
        let expected = [format!("{}x", namespace.as_str().unwrap())];
        assert_eq!(first.column(&query).await, expected);
        assert_eq!(store.server("").await.column(&query).await, expected);
    }
}

#[tokio::test]
async fn updates_arguments_and_joins_take_them_too() {
    let start = async || {
        let config = "default_dataset = 'd'\n[datasets.d]\nkind = 'embedded'\nfiles = ['d.ttl']\n\
                      writable = true\n[datasets.e]\nkind = 'embedded'";
        Server::with_files(config, &[("d.ttl", format!("{PREFIXES}{}", data()))]).await
    };
    let shop = listed_name(&start().await, SHOP).await;

    let server = start().await;
    let update = format!("INSERT DATA {{ {shop}:b asked:size 7 }}");
    server.ok("sparql_update", json!({ "dataset": "d", "update": update })).await;
    assert_eq!(
        server.column(&format!("SELECT ?s {{ ?s <{ASKED_FOR}size> 7 }}")).await,
        [format!("{SHOP}b")]
    );

    let described = json!({ "resource_uri": format!("{shop}:a") });
    assert_eq!(start().await.ok("sparql_describe", described).await["triple_count"], 4);
    let unknown = json!({ "dataset": "d", "graph_uri": "other123:g", "content": "" });
    assert_mentions(
        &server.fails("invalid_argument", "graph_put", unknown).await,
        "error",
        "other123",
    );

    let pattern = format!("?s {shop}:price ?o");
    for arguments in [
        json!({ "datasets": ["e", "d"], "query": format!("SELECT ?o {{ {pattern} }}") }),
        json!({ "dataset": "e", "query": format!("SELECT ?o {{ SERVICE <dataset:d> {{ {pattern} }} }}") }),
    ] {
        assert_eq!(each(&start().await.ok("sparql_select", arguments).await["rows"], "o"), ["1"]);
    }
}

#[tokio::test]
async fn a_write_changes_no_meaning_and_a_declaration_wins() {
    let server = Server::embedded(&data(), "writable = true").await;
    let shop = listed_name(&server, SHOP).await;
    let rival = "http://rival.example/vocab/";
    server
        .update(&format!(
            "DELETE WHERE {{ ?s ?p ?o }} ; INSERT DATA {{ <{rival}a> a <{rival}Item> ; <{rival}p> 1 . \
             :v <http://purl.org/vocab/vann/preferredNamespacePrefix> 'asked' ; \
             <http://purl.org/vocab/vann/preferredNamespaceUri> '{rival}' }}"
        ))
        .await;
    let listed = listed_name(&server, rival).await;
    for (prologue, name, namespace) in [
        ("", shop.as_str(), SHOP),
        ("", "asked", ASKED_FOR),
        ("", listed.as_str(), rival),
        ("PREFIX asked: <urn:own:>", "asked", "urn:own:"),
        ("", "dbc", "http://dbpedia.org/resource/Category:"),
    ] {
        let query = format!("{prologue} SELECT ?iri {{ BIND({name}:x AS ?iri) }}");
        assert_eq!(server.column(&query).await, [format!("{namespace}x")]);
    }
}

#[tokio::test]
async fn a_declaration_that_is_flawed_or_ambiguous_is_passed_over() {
    let declare = |name: &str, namespace: &str| {
        format!("[] sh:prefix '{name}' ; sh:namespace '{namespace}' . ")
    };
    let data = declare("twice", "urn:a:")
        + &declare("twice", "urn:b:")
        + &declare("flawed", "urn:a> x")
        + &declare("rdfs", "urn:a:")
        + &declare("urn", "http://example.org/");
    let server = Server::embedded(&data, "").await;
    server.ok("dataset_schema", json!({})).await;
    for name in ["twice", "flawed", "urn"] {
        let query = json!({ "query": format!("SELECT * {{ ?s {name}:p ?o }}") });
        assert_mentions(&server.fails("syntax_error", "sparql_select", query).await, "error", name);
    }
    let label = server.column("SELECT ?iri { BIND(rdfs:label AS ?iri) }").await;
    assert_eq!(label, ["http://www.w3.org/2000/01/rdf-schema#label"]);
}

#[tokio::test]
async fn the_prefixes_of_data_ontology_and_shapes_files_work() {
    let config = "[datasets.d]\nkind = 'embedded'\nfiles = ['data.ttl']\n\
                  ontology = ['ontology.ttl']\nshapes = ['shapes.ttl']";
    let files = ["data", "ontology", "shapes"];
    let file = |name| format!("@prefix {name}: <urn:{name}:> . {name}:a {name}:b {name}:c .");
    let names = files.map(|name| format!("{name}.ttl"));
    let contents: Vec<_> = names.iter().map(String::as_str).zip(files.map(file)).collect();
    let server = Server::with_files(config, &contents).await;
    let rows = server.select("SELECT ?iri { VALUES ?iri { data:x ontology:x shapes:x } }").await;
    assert_eq!(each(&rows["rows"], "iri"), files.map(|name| format!("urn:{name}:x")));
}
