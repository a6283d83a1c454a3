//! Joins over real stores.

use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};

use oxrdf::TripleRef;
use serde_json::{Value, json};

use crate::corpus::assert_ck25;
use crate::harness::manifest::read_graph;
use crate::harness::process::Oxigraph;
use crate::harness::real::Stores;
use crate::harness::{Server, corpus, each};
use crate::joins::moved;

const SETTINGS: &str = "timeout_s = 120";

fn tables(stores: &[Oxigraph]) -> String {
    stores.iter().map(|own| own.store.table(SETTINGS)).collect()
}

/// CK25 in three parts. `place` gives the hashes that pick the one or two parts that a triple goes
/// to.
fn split(seed: u8, place: fn(TripleRef<'_>) -> [String; 2]) -> Vec<String> {
    let mut parts = vec![String::new(); 3];
    for triple in &read_graph(&corpus("ck25/prod-inst.ttl")) {
        for key in place(triple) {
            parts[BuildHasherDefault::<DefaultHasher>::default().hash_one((seed, key)) as usize
                % 3] += &format!("{triple} .\n");
        }
    }
    parts
}

fn overlapping(triple: TripleRef<'_>) -> [String; 2] {
    [triple.to_string(), triple.object.to_string()]
}

#[tokio::test]
#[ignore = "needs the corpus and real stores"]
async fn ck25_gives_the_reference_answers_however_it_is_split() {
    let stores = Oxigraph::several(3).await;
    let given = ["people", "products", "suppliers"]
        .map(|name| std::fs::read_to_string(corpus(&format!("ck25/split/{name}.ttl"))).unwrap());
    let by_subject = split(1, |triple| [(); 2].map(|()| triple.subject.to_string()));
    let by_predicate = split(2, |triple| [(); 2].map(|()| triple.predicate.to_string()));
    for parts in [given.to_vec(), by_subject, by_predicate, split(3, overlapping)] {
        for (own, part) in stores.iter().zip(&parts) {
            own.store.replace_all(part).await;
        }
        assert_ck25(
            &Server::start(&tables(&stores)).await,
            json!({ "datasets": ["s0", "s1", "s2"] }),
        )
        .await;
    }
}

#[tokio::test]
#[ignore = "needs the corpus and real stores"]
async fn ck25_gives_the_reference_answers_across_vendors() {
    let (stores, parts) = (Stores::take().await, split(4, overlapping));
    stores.all[0].load(None, &parts[0]).await;
    for virtuoso in &stores.all[1..] {
        virtuoso.load(None, &parts[1]).await;
        let config = format!(
            "{}{}[datasets.d]\nkind = 'embedded'\nfiles = ['d.nt']\n{SETTINGS}",
            stores.all[0].table(SETTINGS),
            virtuoso.table(SETTINGS)
        );
        let server = Server::with_files(&config, &[("d.nt", &parts[2])]).await;
        assert_ck25(&server, json!({ "datasets": [stores.all[0].name, virtuoso.name, "d"] })).await;
    }
}

#[tokio::test]
#[ignore = "needs real stores"]
async fn join_keys_match_however_a_store_spells_them_and_caps_are_paged() {
    let stores = Stores::take().await;
    let xsd = "http://www.w3.org/2001/XMLSchema#";
    for store in &stores.all {
        let filler: String =
            (0..12_000).map(|n| format!("<urn:f{n}> <urn:key> \"f{n}\" .\n")).collect();
        store
            .load(
                None,
                &format!("{filler}<urn:r> <urn:key> \"s\"^^<{xsd}string>, \"t\", 5, 1.5, true ."),
            )
            .await;
        let config =
            format!("{}[datasets.d]\nkind = 'embedded'\nfiles = ['d.ttl']", store.table(SETTINGS));
        let local = format!(
            "<urn:l> <urn:text> 's', 't' ; <urn:number> '05'^^<{xsd}int> ; <urn:other> 1.50, true \
             ."
        );
        let server = Server::with_files(&config, &[("d.ttl", local)]).await;
        for (pattern, count) in [
            ("?l <urn:text> ?k", "2"),
            ("?l <urn:number> ?k", "1"),
            ("?l <urn:other> ?k", "2"),
            ("OPTIONAL { ?l <urn:text> ?r }", "12005"),
        ] {
            for (datasets, remote) in [
                (json!(["d", store.name]), "?r <urn:key> ?k .".into()),
                (json!(["d"]), format!("SERVICE <dataset:{}> {{ ?r <urn:key> ?k }}", store.name)),
            ] {
                let result = server.ok("sparql_select", json!({ "datasets": datasets, "query": format!("SELECT (COUNT(*) AS ?n) {{ {remote} {pattern} }}") })).await;
                assert_eq!(
                    each(&result["rows"], "n"),
                    [count],
                    "{remote} {pattern} on {}",
                    store.name
                );
            }
        }
    }
}

#[tokio::test]
#[ignore = "needs real stores"]
async fn values_that_are_not_joined_on_keep_their_spelling() {
    let stores = Oxigraph::several(1).await;
    stores[0]
        .store
        .load(None, "<urn:room> <urn:floor> 7 . <urn:x> <urn:code> 7 . <urn:box> <urn:price> 1.5 .")
        .await;
    let local = "<urn:bond> <urn:code> '007'^^<http://www.w3.org/2001/XMLSchema#int> . <urn:box> \
                 <urn:price> 1.50 .";
    let config = format!("{}[datasets.d]\nkind = 'embedded'\nfiles = ['d.ttl']", tables(&stores));
    let server = Server::with_files(&config, &[("d.ttl", local)]).await;
    for (query, expected) in [
        ("?v { <urn:bond> <urn:code> ?c SERVICE <dataset:s0> { ?r <urn:floor> ?v } }", &["7"][..]),
        ("DISTINCT ?v ?f { ?r <urn:floor> ?f . <urn:bond> <urn:code> ?v }", &["007"]),
        ("DISTINCT ?v ?c { ?r <urn:floor> ?v . <urn:bond> <urn:code> ?c }", &["7"]),
        ("?v { ?s <urn:code> ?v } ORDER BY ?s", &["007", "7"]),
        ("?v { ?v <urn:code> ?c BIND(STR(?c) AS ?text) FILTER(?text = '7') }", &["urn:x"]),
        // These compare.
        ("(COUNT(*) AS ?v) { ?s <urn:price> ?p }", &["1"]),
        ("(COUNT(DISTINCT ?c) AS ?v) { ?s <urn:code> ?c }", &["1"]),
        ("?v { <urn:bond> <urn:code> ?c BIND(?c AS ?k) ?v <urn:floor> ?k }", &["urn:room"]),
        (
            "(COUNT(*) AS ?v) { ?r <urn:floor> ?k . ?s <urn:code> ?k . ?other <urn:code> ?c }",
            &["4"],
        ),
    ] {
        let arguments = json!({ "datasets": ["d", "s0"], "query": format!("SELECT {query}") });
        assert_eq!(
            each(&server.ok("sparql_select", arguments).await["rows"], "v"),
            expected,
            "{query}"
        );
    }
}

#[tokio::test]
#[ignore = "needs real stores"]
async fn ten_rows_join_a_million_triples_without_moving_them() {
    let stores = Oxigraph::several(2).await;
    for part in 0..10 {
        let triples = (0..50_000)
            .map(|n| n + part * 50_000)
            .map(|n| format!("<urn:k{n}> a <urn:Key> ; <urn:value> {n} .\n"));
        stores[0].store.load(None, &triples.collect::<String>()).await;
    }
    stores[1]
        .store
        .load(
            None,
            &(0..10)
                .map(|n| format!("<urn:s{n}> <urn:key> <urn:k{}> .\n", n * 999))
                .collect::<String>(),
        )
        .await;
    let server = Server::start(&tables(&stores)).await;
    let (large, small) = ("?k a <urn:Key> ; <urn:value> ?v .", "?s <urn:key> ?k .");
    let service = |name, pattern| format!("SERVICE <dataset:{name}> {{ {pattern} }}");
    let ways: [(Value, [String; 2]); 3] = [
        (json!(["s0", "s1"]), [large.into(), small.into()]),
        (json!(["s0"]), [large.into(), service("s1", small)]),
        (json!(["s1"]), [service("s0", large), small.into()]),
    ];
    for (datasets, [a, b]) in ways {
        for pattern in [format!("{a} {b}"), format!("{b} {a}")] {
            let result = server
                .ok(
                    "sparql_select",
                    json!({ "datasets": datasets, "query": format!("SELECT * {{ {pattern} }}"), "fresh": true }),
                )
                .await;
            println!("{pattern}: {}", result["sources"]);
            assert!(result["count"] == 10 && moved(&result) < 1000);
        }
    }
}
