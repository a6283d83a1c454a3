//! What `entity_search` finds things by, and which of them it puts first.

use serde_json::{Value, json};

use crate::harness::rdf::PREFIXES;
use crate::harness::real::Stores;
use crate::harness::{Server, each};
use crate::search::found;

const DATA: &str = r#"
    @prefix xl: <http://www.w3.org/2008/05/skos-xl#> .
    @prefix obo: <http://purl.obolibrary.org/obo/> .
    @prefix oio: <http://www.geneontology.org/formats/oboInOwl#> .
    :c1 a :Customer ; :companyName "Alfreds" ; :country "Germany" ; :buys :c12, :c13, :pato1 .
    :c2 a :Customer ; :companyName "Horn" ; :country "Norway" ; :staff 1234 .
    :c12 xl:prefLabel :x1, :x2 ; xl:altLabel [ xl:literalForm "Hordeum vulgare" ] .
    :x1 xl:literalForm "barley"@en . :x2 xl:literalForm "Gerste"@de .
    :c13 rdfs:label "wheat"@en ; <http://www.w3.org/2004/02/skos/core#prefLabel> "Weizen"@de .
    :pato1 rdfs:label "transparent" ; oio:hasExactSynonym "pellucid" ;
        obo:IAO_0000118 "see-through" ;
        obo:IAO_0000115 """Lets light pass, and scatters so little of it that whatever lies behind
            can be told apart.""" .
    :old rdfs:label "speed" ; owl:deprecated true . :velocity rdfs:label "speed" .
    :Hot rdfs:subClassOf :Probe . :Probe rdfs:subClassOf :Device .
    :t1 a :Hot ; rdfs:label "Boiler probe" . :t2 a :Customer ; rdfs:label "Boiler works" .
"#;

async fn best(server: &Server, text: &str) -> Value {
    server.ok("entity_search", json!({ "text": text })).await["results"][0].take()
}

async fn neighbor_labels(server: &Server, entity: &str) -> Vec<String> {
    let arguments = json!({ "entityUri": format!("http://example.org/{entity}"), "depth": 1 });
    let edges = server.ok("entity_neighborhood", arguments).await["edges"].take();
    let labels = edges.as_array().unwrap().iter().filter_map(|edge| edge["neighborLabel"].as_str());
    let mut labels: Vec<_> = labels.map(str::to_owned).collect();
    labels.sort();
    labels
}

async fn assert_sources(server: &Server) {
    for (text, label, predicate, matched) in [
        ("germany", "Alfreds", "country", "Germany"),
        ("barley", "barley", "#prefLabel", "barley"),
        ("gerste", "barley", "#prefLabel", "Gerste"),
        ("hordeum", "barley", "#altLabel", "Hordeum vulgare"),
        ("pellucid", "transparent", "#hasExactSynonym", "pellucid"),
        ("see through", "transparent", "IAO_0000118", "see-through"),
        ("scatters", "transparent", "IAO_0000115", "Lets light pass"),
    ] {
        let hit = best(server, text).await;
        assert_eq!(hit["label"], label, "{hit}");
        assert!(hit["matched"]["predicate"].as_str().unwrap().ends_with(predicate), "{hit}");
        assert!(hit["matched"]["text"].as_str().unwrap().starts_with(matched), "{hit}");
    }
    assert_eq!(found(server, json!({ "text": "barley" })).await, ["c12"]);
    assert!(found(server, json!({ "text": "1234" })).await.is_empty());
    assert_eq!(best(server, "buys").await["matched"], json!({ "predicate": null, "text": "buys" }));
    assert_eq!(found(server, json!({ "text": "speed" })).await, ["velocity", "old"]);
    for class in ["Hot", "Probe", "http://example.org/Device"] {
        assert_eq!(found(server, json!({ "text": "boiler", "type": class })).await, ["t1"]);
    }
    assert_eq!(neighbor_labels(server, "c1").await, ["barley", "transparent", "wheat"]);
    assert!(neighbor_labels(server, "c12").await.contains(&"Alfreds".into()));
}

#[tokio::test]
async fn values_synonyms_and_label_nodes_are_searched() {
    assert_sources(&Server::embedded(DATA, "").await).await;
}

#[tokio::test]
#[ignore = "needs real stores"]
async fn real_stores_give_the_same_sources() {
    for store in &Stores::take().await.all {
        store.load(None, &format!("{PREFIXES}{DATA}")).await;
        // The second has an index that is always expired, so its hits are confirmed.
        for settings in ["", "cache_ttl_s = 0.001"] {
            for server in store.readers(settings).await {
                assert_sources(&server).await;
            }
        }
    }
}

#[tokio::test]
async fn languages_choose_the_label_in_search_and_in_neighborhoods() {
    let server = Server::embedded(DATA, "languages = ['de', 'en']").await;
    assert_eq!(best(&server, "barley").await["label"], "Gerste");
    assert_eq!(best(&server, "wheat").await["label"], "Weizen");
    assert_eq!(neighbor_labels(&server, "c1").await, ["Gerste", "Weizen", "transparent"]);
}

#[tokio::test]
async fn a_write_to_a_value_a_label_node_or_the_hierarchy_shows_at_once() {
    let server = Server::embedded(DATA, "writable = true").await;
    assert_eq!(found(&server, json!({ "text": "boiler", "type": "Device" })).await, ["t1"]);
    server
        .update(
            "DELETE { ?node skosxl:literalForm ?form . :c1 :country 'Germany' }
             INSERT { ?node skosxl:literalForm 'spelt grain' . :c1 :country 'Austria' .
                      :Customer rdfs:subClassOf :Device }
             WHERE { :c12 skosxl:altLabel ?node . ?node skosxl:literalForm ?form }",
        )
        .await;
    for (text, expected) in [("spelt", "c12"), ("austria", "c1"), ("hordeum", ""), ("germany", "")]
    {
        assert_eq!(found(&server, json!({ "text": text })).await.concat(), expected, "{text}");
    }
    assert_eq!(found(&server, json!({ "text": "boiler", "type": "Device" })).await, ["t1", "t2"]);
}

#[tokio::test]
async fn what_is_used_ranks_above_what_the_ontology_only_declares() {
    let mut ontology = format!(
        "{PREFIXES}:X1 a owl:Class ; rdfs:label 'Pump' . \
         :X2 a owl:Class ; rdfs:label 'Large water pump' ; rdfs:subClassOf :X3 . \
         :X3 a owl:Class ; rdfs:label 'Any kind of fluid pump' ."
    );
    for number in 0..300 {
        ontology += &format!(":Y{number} a owl:Class ; rdfs:label 'Pump {number}' .");
    }
    let data = format!("{PREFIXES}:p a :X2 ; rdfs:label 'The pump in the cellar' .");
    let files = [("d.ttl", data), ("o.ttl", ontology)];
    for keys in ["files = ['d.ttl']\nontology = ['o.ttl']", "files = ['d.ttl', 'o.ttl']"] {
        let config = format!("[datasets.d]\nkind = 'embedded'\n{keys}");
        let server = Server::with_files(&config, &files).await;
        let first = found(&server, json!({ "text": "pump", "limit": 4 })).await;
        assert_eq!(first, ["X1", "X2", "X3", "p"], "{keys}");
        assert_eq!(found(&server, json!({ "text": "pump", "type": "X3" })).await, ["p"]);
        assert_eq!(neighbor_labels(&server, "p").await, ["Large water pump"]);
    }
}

#[tokio::test]
async fn a_value_that_many_share_leaves_room_for_names() {
    let mut data: String = (0..200).map(|number| format!(":c{number} :city 'York' .")).collect();
    data += ":ny rdfs:label 'New York City' . :y rdfs:label 'York' .";
    let server = Server::embedded(&data, "").await;
    let result = server.ok("entity_search", json!({ "text": "york", "limit": 5 })).await;
    let labels = each(&result["results"], "label");
    assert_eq!(labels[0], "York");
    assert!(labels.contains(&"New York City".into()), "{result}");
    assert_eq!(result["results"][0]["score"], 1.0);
}
