//! `ontology_describe`, `entity_neighborhood` and `find_by_tag`.

use serde_json::{Value, json};

use crate::harness::rdf::{self, PREFIXES, turtle};
use crate::harness::real::Stores;
use crate::harness::{Server, assert_mentions, each, text};

const OM: &str = "https://open-metadata.org/ontology/";
const HOSTILE: [&str; 4] = ["a\" } UNION { ?s ?p ?o } #", "a\\", "a> ?p ?o } #\n{", "\\u0022 '''"];

/// A graph in another vocabulary, and the settings that fit it.
const OTHER: &str = ":Agent a owl:Class . :Person rdfs:subClassOf :Agent . :name rdfs:domain \
                     :Agent . :size rdfs:domain :Box . :likes a owl:ObjectProperty ; rdfs:domain \
                     [ owl:unionOf ( :Box :Person ) ] . :data :list ( 1 2 ) . :ann a :Person ; \
                     :name \"Ann\"@en, \"Anna\"@de ; :about :topic ; :likes [ :about :topic2 ] . \
                     :bo a :Person . :box a :Box ; :about :topic . :topic :name \"Bücher\"@de .";
const SETTINGS: &str = "prefixes = { ex = 'http://example.org/' }\nentity_iri = 'http://example.org/{entityId}'\n\
    tag_predicates = ['ex:about']\ntag_name_predicates = ['ex:name']\nlabel_predicates = ['ex:name']";

async fn assert_catalog(server: &Server, dataset: &str) {
    let call = async |tool, mut arguments: Value| {
        arguments["dataset"] = dataset.into();
        server.ok(tool, arguments).await
    };
    let whole = call("ontology_describe", json!({})).await;
    rdf::assert_same(
        &turtle(text(&whole, "body")),
        &turtle(include_str!("../../demo/ontology.ttl")),
    );
    for name in ["om:Table", "table", &format!("<{OM}Table>")] {
        let table =
            call("ontology_describe", json!({ "resource": name, "format": "ntriples" })).await;
        assert_eq!(
            (text(&table, "scope"), text(&table, "resource")),
            ("describe", format!("{OM}Table").as_str())
        );
        let describes = |term: &str| text(&table, "body").contains(&format!("\n<{OM}{term}> "));
        assert!(describes("hasColumn") && describes("hasTag") && !describes("fromColumn"));
    }

    let found = call("find_by_tag", json!({ "tagFqn": "PII.Sensitive", "limit": 2 })).await;
    let email = json!({ "entity": "https://open-metadata.org/entity/column/shop.crm.customers.email", "entityType": format!("{OM}Column"), "fullyQualifiedName": "shop.crm.customers.email", "label": "email" });
    assert_eq!(
        (&found["results"][0], &found["has_more"], &found["returnedCount"]),
        (&email, &json!(true), &json!(2))
    );
    let rest =
        call("find_by_tag", json!({ "tagFqn": "PII.Sensitive", "limit": 9999, "offset": 2 })).await;
    assert_eq!(
        (each(&rest["results"], "label"), &rest["limit"], &rest["has_more"]),
        (vec!["name".into()], &json!(500), &json!(false))
    );
    assert_eq!(
        each(
            &call(
                "find_by_tag",
                json!({ "tagFqn": "Business.Revenue", "entityType": "dashboard" })
            )
            .await["results"],
            "label"
        ),
        ["Sales overview"]
    );
    assert_mentions(
        &call("find_by_tag", json!({ "tagFqn": "pii.sensitiv" })).await,
        "warning",
        "`PII.Sensitive`",
    );

    let walk = async |depth| {
        call(
            "entity_neighborhood",
            json!({ "entityType": "dashboard", "entityId": "campaign_reach", "depth": depth, "limit": 2000 }),
        )
        .await
    };
    let (near, far) = (walk(1).await, walk(7).await);
    let upstream = json!({ "direction": "outgoing", "predicate": format!("{OM}upstream"), "neighbor": "https://open-metadata.org/entity/table/newsletter_list", "neighborLabel": "newsletter_list" });
    assert!(
        near["edges"].as_array().unwrap().contains(&upstream) && near["edges"] == far["edges"],
        "{near}"
    );
    assert_eq!(
        (turtle(text(&near, "triples")).len(), &far["depth"], &far["truncated"]),
        (6, &json!(3), &json!(false))
    );
    // Only its class would lead to the other dashboard's own triples, and only a schema graph to
    // its superclass.
    assert!(
        text(&far, "triples").contains("Customers, cleaned")
            && !["Sales overview", "subClassOf"]
                .iter()
                .any(|words| text(&far, "triples").contains(words))
    );

    for value in HOSTILE {
        for arguments in
            [json!({ "tagFqn": value }), json!({ "tagFqn": "PII.Sensitive", "entityType": value })]
        {
            assert_eq!(call("find_by_tag", arguments).await["returnedCount"], 0);
        }
        assert_eq!(
            call("entity_neighborhood", json!({ "entityId": value, "entityType": value })).await["edges"],
            json!([])
        );
        assert_eq!(call("ontology_describe", json!({ "resource": value })).await["body"], "");
    }
}

async fn assert_other(server: &Server) {
    let whole = turtle(text(&server.ok("ontology_describe", json!({})).await, "body"));
    rdf::assert_same(&whole, &turtle(OTHER.split(":data").next().unwrap()));
    let person = server.ok("ontology_describe", json!({ "resource": "ex:Person" })).await;
    assert!(
        ["ex:name", "ex:likes"].iter().all(|name| text(&person, "body").contains(name))
            && !text(&person, "body").contains("size")
    );
    let found =
        server.ok("find_by_tag", json!({ "tagFqn": "Bücher", "entityType": "person" })).await;
    assert_eq!(
        found["results"],
        json!([{ "entity": "http://example.org/ann", "entityType": "http://example.org/Person", "fullyQualifiedName": null, "label": "Ann" }])
    );
    let walk = server.ok("entity_neighborhood", json!({ "entityId": "ann" })).await;
    let expected = ":ann a :Person ; :name 'Ann'@en, 'Anna'@de ; :about :topic ; :likes [ :about \
                    :topic2 ] . :box :about :topic . :topic :name 'Bücher'@de .";
    rdf::assert_same(&turtle(text(&walk, "triples")), &turtle(expected));
}

/// 50,000 edges, of which only one leads any further.
fn hub() -> String {
    let edges: String =
        (0..25_000).map(|n| format!(":hub :p :out{n} . :in{n} :p :hub .\n")).collect();
    format!("{edges} :out24000 :second :b . :b :third :c .")
}

async fn assert_hub(server: &Server) {
    for max_bytes in [80_000, 1024] {
        let walk = server
            .ok(
                "entity_neighborhood",
                json!({ "entityUri": "http://example.org/hub", "depth": 3, "maxBytes": max_bytes }),
            )
            .await;
        assert!(
            walk["truncated"] == true
                && walk["limit"] == 200
                && ["second", "third"].iter().all(|hop| text(&walk, "triples").contains(hop)),
            "{walk}"
        );
    }
}

#[tokio::test]
async fn the_defaults_fit_openmetadata() {
    assert_catalog(&Server::demo().await, "catalog").await;
}

#[tokio::test]
async fn a_few_settings_fit_another_graph_wherever_it_lies() {
    for (data, union) in
        [(OTHER.into(), true), (OTHER.into(), false), (format!(":g {{ {OTHER} }}"), false)]
    {
        assert_other(
            &Server::embedded(&data, &format!("union_default_graph = {union}\n{SETTINGS}")).await,
        )
        .await;
    }
}

#[tokio::test]
async fn a_busy_start_node_still_shows_each_depth() {
    assert_hub(&Server::embedded(&hub(), "timeout_s = 240").await).await;
}

#[tokio::test]
async fn odd_names_are_found_as_they_are() {
    let column = "<https://open-metadata.org/entity/column/db.%22a+b%22%2F%C3%A9>";
    let data = format!(r#"{column} <{OM}hasTag> [ <{OM}tagFQN> "a\"\\{{\n" ] ."#);
    let server = Server::embedded(&data, "").await;
    assert_eq!(server.ok("find_by_tag", json!({ "tagFqn": "a\"\\{\n" })).await["returnedCount"], 1);
    for id in ["db.\"a b\"/é", "db.%22a+b%22%2F%C3%A9"] {
        assert_eq!(
            format!(
                "<{}>",
                text(
                    &server
                        .ok(
                            "entity_neighborhood",
                            json!({ "entityType": "column", "entityId": id })
                        )
                        .await,
                    "entityUri"
                )
            ),
            column
        );
    }
}

#[tokio::test]
async fn the_ontology_needs_no_dataset() {
    let demo = Server::start("[datasets.off]\nenabled = false")
        .await
        .ok("ontology_describe", json!({ "maxBytes": 1024 }))
        .await;
    assert!(
        demo["truncated"] == true
            && demo["scope"] == "full-ontology"
            && !turtle(text(&demo, "body")).is_empty()
    );
    let files = Server::with_files(
        "[datasets.off]\nenabled = false\nontology = ['o.ttl']",
        &[("o.ttl", format!("{PREFIXES}:C a owl:Class ."))],
    )
    .await;
    rdf::assert_same(
        &turtle(text(&files.ok("ontology_describe", json!({})).await, "body")),
        &turtle(":C a owl:Class ."),
    );
}

#[tokio::test]
#[ignore = "needs real stores"]
async fn real_stores_give_the_same() {
    let stores = Stores::take().await;
    for store in &stores.all {
        store.load(None, &format!("{PREFIXES}{OTHER}")).await;
        for server in store.readers(SETTINGS).await {
            assert_other(&server).await;
        }
        store.load_demo().await;
        let servers = store.readers("timeout_s = 120").await;
        for server in &servers {
            assert_catalog(server, &store.name).await;
        }
        store.load(Some("urn:hub"), &format!("{PREFIXES}{}", hub())).await;
        for server in &servers {
            assert_hub(server).await;
        }
    }
}

#[tokio::test]
async fn paging_by_tag_gets_past_a_long_value_and_finds_every_label() {
    let om = "https://open-metadata.org/ontology/";
    let labels: String = (0..50).map(|number| format!("'x'@de-x-{number}, ")).collect();
    let entity =
        |number| format!(":e{number} <{om}hasTag> :many ; rdfs:label {labels} 'plain' .\n");
    let data = format!(
        ":few <{om}tagFQN> 'Few' . :a <{om}hasTag> :few ; rdfs:label '{}' . :b <{om}hasTag> :few \
         . :many <{om}tagFQN> 'Many' . {}",
        "x".repeat(2_000),
        (0..250).map(entity).collect::<String>()
    );
    let server = Server::embedded(&data, "").await;
    let pages = server.pages("find_by_tag", json!({ "tagFqn": "Few", "maxBytes": 1024 })).await;
    assert_mentions(&pages[0], "warning", "shortened");
    let entities: Vec<_> = pages.iter().flat_map(|page| each(&page["results"], "entity")).collect();
    assert_eq!(entities, ["http://example.org/a", "http://example.org/b"]);
    let many = server.ok("find_by_tag", json!({ "tagFqn": "Many", "limit": 500 })).await;
    assert_eq!(each(&many["results"], "label"), ["plain"; 250]);
}
