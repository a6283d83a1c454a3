//! `dataset_schema`, and what clients are told without a tool call.

use std::collections::BTreeSet;

use oxrdf::vocab::rdf;
use rmcp::model::ReadResourceRequestParams;
use serde_json::{Value, json};

use crate::harness::manifest::read_graph;
use crate::harness::rdf::{PREFIXES, dataset};
use crate::harness::real::Stores;
use crate::harness::script::{Reply, Script};
use crate::harness::{Server, assert_mentions, corpus, each, eventually, text};

const DATA: &str = ":Person rdfs:label \"A person\" . :a a :Person ; :age 5 ; :knows :b ; :name \
                    \"Ann\"@en . :b a :Person ; :age 5 ; :worksAt :acme . :acme a :Firm .";
const PREFIX: &str = "prefixes = { ex = 'http://example.org/' }";

async fn assert_schema(server: &Server) {
    let schema = server.ok("dataset_schema", json!({})).await;
    let with_one_value = |uri: &str, count: u64, kind: &str, value: &str| {
        let values = json!([{ "value": value, "count": count }]);
        json!({ "uri": uri, "count": count, "types": [kind], "example": value, "values": values })
    };
    let mut properties = json!([
        with_one_value("ex:age", 2, "xsd:integer", "5"),
        with_one_value("ex:knows", 1, "ex:Person", "ex:b"),
        with_one_value("ex:name", 1, "rdf:langString", "\"Ann\"@en"),
        with_one_value("ex:worksAt", 1, "ex:Firm", "ex:acme"),
    ]);
    properties[0]["min"] = "5".into();
    properties[0]["max"] = "5".into();
    let classes = json!([
        { "uri": "ex:Person", "label": "A person", "instances": 2, "properties": properties },
        { "uri": "ex:Firm", "label": null, "instances": 1, "properties": [] },
    ]);
    assert_eq!(
        (&schema["classes"], &schema["approximate"], &schema["truncated"]),
        (&classes, &json!(false), &json!(false))
    );
    assert_eq!(
        (each(&schema["untyped"], "uri"), &schema["prefixes"]["ex"]),
        (vec!["rdfs:label".into()], &json!("http://example.org/"))
    );
    for name in ["firm", "ex:Firm", "http://example.org/Firm"] {
        let firm = server.ok("dataset_schema", json!({ "class": name })).await;
        assert_eq!(
            firm["classes"][0]["incoming"],
            json!([{ "uri": "ex:worksAt", "count": 1, "types": ["ex:Person"] }])
        );
    }
    assert_mentions(
        &server.fails("not_found", "dataset_schema", json!({ "class": "Persn" })).await,
        "hint",
        "Person",
    );
}

#[tokio::test]
async fn the_schema_comes_from_the_data_and_follows_writes() {
    assert_schema(
        &Server::embedded(
            &format!(":g1 {{ {DATA} }} :g2 {{ {DATA} }}"),
            &format!("union_default_graph = false\n{PREFIX}"),
        )
        .await,
    )
    .await;
    let server = Server::embedded(DATA, &format!("writable = true\n{PREFIX}")).await;
    assert_schema(&server).await;
    server.update("INSERT DATA { GRAPH :g { :c a :Firm . :d a :Firm } }").await;
    let schema = server.ok("dataset_schema", json!({})).await;
    assert_eq!(
        (each(&schema["classes"], "instances"), &schema["graphs"]),
        (vec!["3".into(), "2".into()], &json!(["http://example.org/g"]))
    );
}

#[tokio::test]
async fn a_large_schema_keeps_its_largest_classes_within_any_budget() {
    let class = |class: usize| {
        (0..12)
            .map(move |property| format!(":i{class} a :C{class} ; :property{property} 'value' . "))
    };
    let server = Server::embedded(
        &(0..300).flat_map(class).chain([":x a :C299 .".into()]).collect::<String>(),
        PREFIX,
    )
    .await;
    for (arguments, most) in [
        (json!({}), 12_000),
        (json!({ "maxBytes": 1024 }), 1300),
        (json!({ "maxBytes": 40_000 }), 40_300),
    ] {
        let schema = server.ok("dataset_schema", arguments).await;
        assert!(
            (most / 2..most).contains(&schema.to_string().len()) && schema["truncated"] == true,
            "{}",
            schema.to_string().len()
        );
        assert_eq!(schema["classes"][0]["uri"], "ex:C299");
    }
    assert_eq!(
        server.ok("dataset_schema", json!({ "class": "C7" })).await["classes"][0]["properties"]
            .as_array()
            .unwrap()
            .len(),
        12
    );
}

#[tokio::test]
async fn a_store_that_cannot_count_in_time_is_sampled() {
    let data = dataset(DATA);
    let store = Script::start(move |request, _| {
        if request.query().contains("COUNT") {
            Reply::Hang
        } else {
            Reply::answer(&data, &request.query())
        }
    })
    .await;
    let schema = store
        .server(&format!("timeout_s = 4\n{PREFIX}"))
        .await
        .ok("dataset_schema", json!({}))
        .await;
    assert_eq!(
        (each(&schema["classes"], "uri"), &schema["approximate"]),
        (vec!["ex:Person".into(), "ex:Firm".into()], &json!(true))
    );
    assert_eq!(schema["classes"][0]["properties"][3]["types"], json!(["ex:Firm"]));
}

#[tokio::test]
async fn an_expired_schema_serves_while_the_next_is_built() {
    let current = std::sync::Arc::new(parking_lot::Mutex::new(dataset(":a a :Old .")));
    let served = current.clone();
    let store =
        Script::start(move |request, _| Reply::answer(&served.lock(), &request.query())).await;
    let server = store.server(&format!("cache_ttl_s = 0.05\n{PREFIX}")).await;
    server.ok("dataset_schema", json!({})).await;
    *current.lock() = dataset(":a a :New .");
    eventually("the schema was refreshed", async || {
        let schema = server.ok("dataset_schema", json!({})).await;
        assert_eq!(schema["cached"], true, "a caller waited for the refresh");
        schema["classes"][0]["uri"] == "ex:New"
    })
    .await;
}

#[tokio::test]
async fn instructions_are_short_and_each_schema_is_a_resource() {
    let server = Server::demo().await;
    let resources = server.client.list_all_resources().await.unwrap();
    assert_eq!(resources.len(), 2);
    let contents = json!(
        server
            .client
            .read_resource(ReadResourceRequestParams::new(&resources[1].uri))
            .await
            .unwrap()
            .contents[0]
    );
    assert_eq!(
        each(&serde_json::from_str::<Value>(text(&contents, "text")).unwrap()["classes"], "uri"),
        ["om:Team", "om:User"]
    );
    assert!(
        server
            .client
            .read_resource(ReadResourceRequestParams::new("sparqlmux://datasets/none/schema"))
            .await
            .is_err()
    );
    for count in [1, 8, 300] {
        let config: String = (0..count)
            .map(|n| {
                format!(
                    "[datasets.dataset{n}]\nkind = 'embedded'\ndescription = '{}'\n",
                    "é".repeat(3000)
                )
            })
            .collect();
        let instructions =
            Server::start(&config).await.client.peer_info().unwrap().instructions.clone().unwrap();
        assert!(
            instructions.len() < 2000
                && ["dataset0", "dataset_schema", "entity_search"]
                    .iter()
                    .all(|word| instructions.contains(word))
        );
    }
}

#[tokio::test]
#[ignore = "needs real stores"]
async fn real_stores_give_the_same_schema() {
    for store in &Stores::take().await.all {
        store.load(None, &format!("{PREFIXES}{DATA}")).await;
        store.load(Some("urn:twice"), &format!("{PREFIXES}{DATA}")).await;
        for server in store.readers(PREFIX).await {
            assert_schema(&server).await;
        }
    }
}

#[tokio::test]
#[ignore = "needs the corpus and real stores"]
async fn ck25_fits_twelve_kilobytes() {
    let graph = read_graph(&corpus("ck25/prod-inst.ttl"));
    let classes = graph.triples_for_predicate(rdf::TYPE).map(|triple| triple.object.to_string());
    let properties = graph
        .iter()
        .map(|triple| triple.predicate.to_string())
        .filter(|iri| iri.contains("prod-vocab"));
    let wanted: BTreeSet<_> = classes.chain(properties).collect();
    let stores = Stores::take().await;
    for server in stores.with_ck25("").await {
        let schema = server.ok("dataset_schema", json!({})).await;
        let expand = |name: String| {
            name.split_once(':')
                .and_then(|(prefix, local)| {
                    Some(format!("<{}{local}>", schema["prefixes"][prefix].as_str()?))
                })
                .unwrap_or(format!("<{name}>"))
        };
        let properties = schema["classes"]
            .as_array()
            .unwrap()
            .iter()
            .filter(|class| class["properties"].is_array())
            .flat_map(|class| each(&class["properties"], "uri"));
        let named: BTreeSet<_> =
            each(&schema["classes"], "uri").into_iter().chain(properties).map(expand).collect();
        println!(
            "CK25's schema on {}: {} bytes, truncated: {}",
            schema["dataset"],
            schema.to_string().len(),
            schema["truncated"]
        );
        assert!(
            schema.to_string().len() <= 12_000
                && schema["approximate"] == false
                && named.is_superset(&wanted),
            "{:?} in {schema}",
            wanted.difference(&named)
        );
    }
}
