//! `entity_search` and `query_examples`.

use serde_json::{Value, json};

use crate::harness::rdf::PREFIXES;
use crate::harness::real::Stores;
use crate::harness::script::{Reply, Script};
use crate::harness::{Server, assert_mentions, corpus, each, text};

const DATA: &str = ":battery a :Kind ; rdfs:label \"Battery\" . :pack a :Item ; rdfs:label \
                    \"Battery pack, large\" ; :madeIn :New_Zealand . :note a :Item ; rdfs:label \
                    \"Manual\" ; rdfs:comment \"How to charge a battery\" . :zurich rdfs:label \
                    \"Zürich\"@de, \"Zurigo\"@it . :straße :fullName \"Große Straße\" . :box \
                    rdfs:label \"Boxes\" . :db rdfs:label \"PostgreSQL\" . :c1 rdfs:label \"C\" . \
                    :c2 rdfs:label \"C#\" .";

/// The last parts of the IRIs that a search finds.
pub async fn found(server: &Server, arguments: Value) -> Vec<String> {
    each(&server.ok("entity_search", arguments).await["results"], "uri")
        .iter()
        .map(|uri| uri.rsplit('/').next().unwrap().to_owned())
        .collect()
}

async fn assert_search(server: &Server) {
    for text in ["battery", "BATTERIES", "batery", "battereis"] {
        assert_eq!(
            found(server, json!({ "text": text })).await,
            ["battery", "pack", "note"],
            "{text}"
        );
    }
    for (text, best) in [
        ("zurich", "zurich"),
        ("Zurigo", "zurich"),
        ("grosse strasse", "straße"),
        ("box", "box"),
        ("postgresql", "db"),
        ("c#", "c2"),
        ("large batt", "pack"),
        ("new zealand", "New_Zealand"),
        ("NZ", "New_Zealand"),
        ("made in", "madeIn"),
        ("items", "Item"),
    ] {
        assert_eq!(found(server, json!({ "text": text, "limit": 1 })).await, [best], "{text}");
    }
    let typed =
        server.ok("entity_search", json!({ "text": "battery", "type": "item", "limit": 1 })).await;
    assert_eq!(
        typed["results"],
        json!([{
            "uri": "http://example.org/pack",
            "label": "Battery pack, large",
            "types": ["http://example.org/Item"],
            "matched": {
                "predicate": "http://www.w3.org/2000/01/rdf-schema#label",
                "text": "Battery pack, large",
            },
            "score": 0.79,
            "dataset": typed["dataset"],
        }])
    );
    assert!(
        found(server, json!({ "text": "\" } xylophone \\" })).await.is_empty()
            && typed["warning"].is_null()
    );
}

async fn assert_scan(server: &Server) {
    let result = server.ok("entity_search", json!({ "text": "Batteries" })).await;
    assert_mentions(&result, "warning", "max_copy_triples");
    assert_eq!(each(&result["results"], "label"), ["Battery", "Battery pack, large"]);
    assert_eq!(found(server, json!({ "text": "battery", "type": "Item" })).await, ["pack"]);
}

#[tokio::test]
async fn search_forgives_case_accents_typos_and_plurals() {
    let server = Server::embedded(DATA, "writable = true").await;
    assert_search(&server).await;
    server.update("INSERT DATA { :new rdfs:label 'Xylophone' }").await;
    assert_eq!(found(&server, json!({ "text": "xylophone" })).await, ["new"]);
    server.fails("invalid_argument", "entity_search", json!({ "text": "?!" })).await;
    assert_scan(&Server::embedded(DATA, "[limits]\nmax_copy_triples = 4").await).await;
}

#[tokio::test]
async fn all_datasets_can_be_searched_even_if_one_is_down() {
    let config = format!(
        "{}\n[datasets.down]\nurl = 'http://127.0.0.1:1/'",
        include_str!("../../config.toml")
            .replace("\"demo/", concat!("\"", env!("CARGO_MANIFEST_DIR"), "/demo/"))
            .replace("\"rules/", concat!("\"", env!("CARGO_MANIFEST_DIR"), "/rules/"))
    );
    let result = Server::start(&config)
        .await
        .ok("entity_search", json!({ "text": "marketing", "dataset": "*", "limit": 2 }))
        .await;
    assert_eq!(
        (each(&result["results"], "dataset"), &result["dataset"]),
        (vec!["catalog".into(), "people".into()], &Value::Null)
    );
    assert_mentions(&result, "warning", "`down` was not searched");
}

#[tokio::test]
async fn examples_come_from_files_and_from_the_store() {
    let held = ":e rdfs:comment 'Count the orders of each customer' ; sh:select 'SELECT * { ?s \
                shop:order ?o }' . [] sh:prefix 'shop' ; sh:namespace 'urn:shop:' . :S sh:sparql \
                [ rdfs:comment 'orders' ; sh:select 'SELECT $this {}' ] .";
    let files = [
        ("d.ttl", format!("{PREFIXES}{held}")),
        ("q/a.rq", "# Which products\r\n# are sold out?\r\nASK {}".into()),
        ("q/deep/late_deliveries.RQ", "SELECT * {}".into()),
    ];
    let server = Server::with_files(
        "[datasets.d]\nkind = 'embedded'\nfiles = ['d.ttl']\nexamples = ['q']",
        &files,
    )
    .await;
    for (asked, question, query) in [
        ("is any product sold out", "Which products are sold out?", "ASK {}"),
        ("a delivery that is late", "late deliveries", "SELECT * {}"),
        (
            "How many orders?",
            "Count the orders of each customer",
            "PREFIX shop: <urn:shop:>\nSELECT * { ?s shop:order ?o }",
        ),
    ] {
        assert_eq!(
            server.ok("query_examples", json!({ "question": asked })).await["examples"],
            json!([{ "question": question, "query": query }])
        );
    }
}

#[tokio::test]
async fn example_files_serve_while_the_store_fails() {
    let store = Script::always(Reply::new(500, "text/plain", "broke")).await;
    let config = format!("[datasets.d]\nurl = '{}'\nexamples = ['a.rq']", store.url);
    let server = Server::with_files(&config, &[("a.rq", "# Orders\nASK {}")]).await;
    let result = server.ok("query_examples", json!({ "question": "orders" })).await;
    assert_eq!(each(&result["examples"], "query"), ["ASK {}"]);
    assert_mentions(&result, "warning", "broke");
}

#[tokio::test]
async fn a_search_says_when_it_left_predicates_out() {
    let data: String =
        (0..41).map(|number| format!(":a :p{number}_name 'word{number}' .")).collect();
    let result =
        Server::embedded(&data, "").await.ok("entity_search", json!({ "text": "word1" })).await;
    assert_mentions(&result, "warning", "more than 40 predicates");
}

#[tokio::test]
async fn the_demos_examples_run() {
    let server = Server::demo().await;
    for (dataset, count) in [("catalog", 5), ("people", 1)] {
        let result = server
            .ok("query_examples", json!({ "dataset": dataset, "question": "zzz", "limit": 50 }))
            .await;
        assert_eq!(each(&result["examples"], "query").len(), count);
        for query in each(&result["examples"], "query") {
            let answer =
                server.ok("sparql_select", json!({ "dataset": dataset, "query": query })).await;
            assert!(answer["count"] != 0 && answer["warning"].is_null(), "{answer}");
        }
    }
}

#[tokio::test]
#[ignore = "needs real stores"]
async fn real_stores_are_searched_alike() {
    for store in &Stores::take().await.all {
        store
            .load(
                None,
                &format!("{PREFIXES}{}", DATA.replace(":straße", "<http://example.org/straße>")),
            )
            .await;
        for server in store.readers("").await {
            assert_search(&server).await;
        }
        for server in store.readers("[limits]\nmax_copy_triples = 4").await {
            assert_scan(&server).await;
        }
    }
}

/// For each instance IRI in a reference query: the question's number and its own words for it.
/// Model-labelled.
const MENTIONS: &[(u64, &[&str])] = &[
    (1, &["Ms. Brant"]),
    (2, &["Baldwin Dirksen"]),
    (3, &["Heinrich Hoch"]),
    (5, &["Transistors"]),
    (6, &["Sensor"]),
    (7, &["Data Services department"]),
    (8, &["Sensor Switch M558-2275045"]),
    (9, &["Sensor", "Switches"]),
    (10, &["Marketing Department", "Network"]),
    (11, &["Transducer"]),
    (12, &["Compensators"]),
    (14, &["Compensators"]),
    (15, &["Encoder"]),
    (18, &["Oscillator"]),
    (21, &["coil"]),
    (22, &["U990 LCD Inductor"]),
    (23, &["U990 LCD Inductor", "US"]),
    (24, &["pontiometer"]),
    (25, &["coil"]),
    (26, &["LCDs", "US"]),
    (45, &["Inductor"]),
    (47, &["SkySync MechWave"]),
    (48, &["polish"]),
    (49, &["K367 Strain Encoder"]),
];

#[tokio::test]
#[ignore = "needs the corpus and real stores"]
async fn ck25s_questions_find_their_iris() {
    let questions: Vec<Value> =
        serde_json::from_slice(&std::fs::read(corpus("ck25/queries.json")).unwrap()).unwrap();
    let stores = Stores::take().await;
    for server in stores.with_ck25("").await {
        let (mut all, mut missed) = (0, Vec::<&str>::new());
        for (id, words) in
            MENTIONS.iter().flat_map(|(id, mentions)| mentions.iter().map(move |words| (id, words)))
        {
            let question = questions.iter().find(|question| question["id"] == *id).unwrap();
            assert!(text(question, "question").contains(words));
            let top = each(
                &server.ok("entity_search", json!({ "text": words, "limit": 5 })).await["results"],
                "uri",
            );
            let is_wanted = |uri: &String| {
                !uri.contains("prod-vocab")
                    && [format!("<{uri}>"), format!(":{} ", uri.rsplit('/').next().unwrap())]
                        .iter()
                        .any(|name| text(question, "query").contains(name))
            };
            missed.extend((!top.iter().any(is_wanted)).then_some(*words));
            all += 1;
        }
        println!(
            "CK25's mentions in the top 5: {} of {all}; missed: {missed:?}",
            all - missed.len()
        );
        assert!(missed.len() * 10 <= all);
    }
}

#[tokio::test]
#[ignore = "needs the corpus"]
async fn a_reworded_question_finds_its_rhea_example() {
    let server = Server::start(&format!(
        "[datasets.d]\nkind = 'embedded'\nexamples = [{:?}]",
        corpus("sib-queries/examples")
    ))
    .await;
    // Model-labelled.
    for (asked, wanted) in [
        (
            "approved reactions catalysed by the enzyme with EC number 1.1.1.353",
            "approved reactions linked to a given EC number",
        ),
        ("How many reactions have been approved?", "number of reactions with status Approved"),
        ("Which reactions have lipids among their participants?", "involve a lipid"),
        ("look up a compound from its InChI string", "compound of a given InChI"),
        (
            "reactions where glutamate takes part as a small molecule",
            "(L-glutamate) as small molecule participant",
        ),
        ("more specific child reactions of RHEA:11628", "child reaction(s) of a given reaction"),
        (
            "list every reaction with its equation, sorted by identifier",
            "reactions and their equation, ordered by reaction identifier",
        ),
    ] {
        let top = each(
            &server.ok("query_examples", json!({ "question": asked, "limit": 3 })).await["examples"],
            "question",
        );
        assert!(top.iter().any(|question| question.contains(wanted)), "{asked}: {top:#?}");
    }
}

#[tokio::test]
#[ignore = "needs real stores"]
async fn what_an_expired_index_finds_is_confirmed() {
    for store in &Stores::take().await.all {
        store
            .load(
                None,
                &format!(
                    "{PREFIXES}:kept rdfs:label 'Lantern' . :gone rdfs:label 'Lantern hook' ."
                ),
            )
            .await;
        let server = Server::start(&store.table("cache_ttl_s = 0.2")).await;
        assert_eq!(found(&server, json!({ "text": "lantern" })).await, ["kept", "gone"]);
        store.clear().await;
        store.load(None, &format!("{PREFIXES}:kept rdfs:label 'Lantern' .")).await;
        tokio::time::sleep(std::time::Duration::from_millis(300)).await;
        assert_eq!(found(&server, json!({ "text": "lantern" })).await, ["kept"]);
    }
}
