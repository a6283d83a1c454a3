//! What a join asks of its sources, on sites that each have IRIs of their own.

use serde_json::{Value, json};

use crate::harness::random::Random;
use crate::harness::{Server, assert_mentions, each, text};
use crate::joins::moved;

const PROLOGUE: &str = "PREFIX : <http://example.org/> PREFIX c: <http://catalog.example/> ";
const PRODUCTS: usize = 400;

/// A catalogue and some shops, whose offers are for its products. With `strays`, a few triples are
/// at another shop than their subject's, or at two.
fn sites(random: &mut Random, shops: usize, offers: usize, strays: bool) -> Vec<String> {
    let mut parts = vec![String::new(); 1 + shops];
    for product in 0..PRODUCTS {
        let parent = product / 3;
        parts[0] +=
            &format!("c:p{product} a :Product ; :name 'P{product}' ; :within c:p{parent} .\n");
    }
    for shop in 1..=shops {
        let site = format!("http://shop{shop}.example/");
        parts[shop] += &format!("<{site}self> a :Shop ; :name 'S{shop}' .\n");
        for offer in 0..offers {
            let mut pairs = vec![
                "a :Offer".to_owned(),
                format!(":by <{site}self>"),
                format!(":of c:p{}", random.below(PRODUCTS)),
                format!(":price {}", random.below(5 * offers)),
            ];
            if random.one_in(2) {
                pairs.push(format!(":days {}", random.below(9)));
            }
            for pair in pairs {
                let triple = format!("<{site}o{offer}> {pair} .\n");
                let is_stray = strays && shop == 1 && pair.starts_with(":d") && random.one_in(10);
                if is_stray {
                    parts[2] += &triple;
                }
                if !is_stray || random.one_in(2) {
                    parts[shop] += &triple;
                }
            }
        }
    }
    parts
}

/// The datasets `s0`, `s1` and so on, their union `all`, and `one` with the same data.
async fn start(parts: &[String], settings: &str) -> Server {
    let names: Vec<_> = (0..parts.len()).map(|number| format!("{number}.ttl")).collect();
    let mut config = format!(
        "limits = {{ max_bytes = 10000000, max_rows = 5000 }}\n\
         [datasets.all]\nkind = 'union'\nmembers = ['s*']\n\
         [datasets.one]\nkind = 'embedded'\nfiles = {names:?}\n"
    );
    for (number, name) in names.iter().enumerate() {
        config +=
            &format!("[datasets.s{number}]\nkind = 'embedded'\nfiles = ['{name}']\n{settings}\n");
    }
    let files =
        names.iter().zip(parts).map(|(name, part)| (name.as_str(), format!("{PROLOGUE}\n{part}")));
    Server::with_files(&config, &files.collect::<Vec<_>>()).await
}

async fn select(server: &Server, dataset: &str, query: &str) -> Value {
    server
        .ok("sparql_select", json!({ "dataset": dataset, "query": format!("{PROLOGUE}{query}") }))
        .await
}

/// The second answer, for which the summaries are known.
async fn warm(server: &Server, query: &str) -> Value {
    select(server, "all", query).await;
    select(server, "all", query).await
}

fn requests(result: &Value) -> u64 {
    result["sources"]
        .as_array()
        .unwrap()
        .iter()
        .map(|source| source["requests"].as_u64().unwrap())
        .sum()
}

async fn assert_same_rows(server: &Server, query: &str, result: &Value) {
    let rows = |result: &Value| {
        let mut rows: Vec<_> =
            result["rows"].as_array().unwrap().iter().map(Value::to_string).collect();
        if !query.contains("ORDER BY") {
            rows.sort();
        }
        rows
    };
    let expected = select(server, "one", query).await;
    assert!(expected["count"] != 0 && expected["truncated"] == false, "{query}");
    assert_eq!(rows(result), rows(&expected), "{query}");
}

const SUMMARIES: [&str; 7] = [
    "SELECT (COUNT(*) AS ?n) { ?s ?p ?o }",
    "SELECT DISTINCT ?p { ?s ?p ?o }",
    "SELECT ?t (COUNT(?s) AS ?n) { ?s a ?t } GROUP BY ?t",
    "SELECT (MIN(?x) AS ?a) (MAX(?x) AS ?z) { ?o :price ?x }",
    "SELECT ?s (AVG(?x) AS ?a) (SUM(?x) AS ?b) (COUNT(DISTINCT ?t) AS ?c) { ?o :by ?s ; :price ?x ; a ?t } GROUP BY ?s",
    "SELECT ?o ?x { ?o :price ?x } ORDER BY DESC(?x) ?o LIMIT 5",
    "SELECT ?o ?n { ?o :price ?x ; :of ?p . ?p :name ?n } ORDER BY ?x ?o LIMIT 5 OFFSET 3",
];

#[tokio::test]
async fn counts_distinct_values_and_best_rows_are_worked_out_at_the_sources() {
    let server = start(&sites(&mut Random::new(1), 4, 1500, false), "").await;
    for query in SUMMARIES {
        let result = warm(&server, query).await;
        assert_same_rows(&server, query, &result).await;
        assert!(moved(&result) < 200, "{query}: {}", result["sources"]);
    }
}

#[tokio::test]
async fn large_sources_are_added_up_only_if_they_are_promised_or_shown_to_be_disjoint() {
    let query = SUMMARIES[0];
    let apart = sites(&mut Random::new(2), 2, 3000, false);
    let mut mingled = apart.clone();
    mingled[2] += "<http://shop1.example/o1> :note 1 .";
    let mut overlapping = apart.clone();
    overlapping[2] += "<http://shop1.example/o1> a :Offer .";
    for (parts, settings, is_added_up) in [
        (&apart, "", true),
        (&mingled, "disjoint = true", true),
        (&mingled, "", false),
        (&overlapping, "", false),
    ] {
        let server = start(parts, settings).await;
        let result = warm(&server, query).await;
        assert_same_rows(&server, query, &result).await;
        assert_eq!(moved(&result) == 3, is_added_up, "{}", result["sources"]);
    }
}

#[tokio::test]
async fn a_limit_or_an_ask_stops_the_fetching() {
    let server = start(&sites(&mut Random::new(3), 4, 1500, false), "").await;
    for pattern in [
        "?s ?p ?o",
        "?s a ?t ; ?p ?o",
        "?o :price ?x ; :of ?p . ?p :name ?n",
        "?o :of ?p OPTIONAL { ?p :name ?n }",
        "{ ?o :price ?x } UNION { ?o :days ?x BIND(?x + 1 AS ?y) }",
    ] {
        let result = warm(&server, &format!("SELECT * {{ {pattern} }} LIMIT 10")).await;
        assert!(result["count"] == 10 && moved(&result) < 100, "{pattern}: {}", result["sources"]);
        let arguments =
            json!({ "dataset": "all", "query": format!("{PROLOGUE}ASK {{ {pattern} }}") });
        let asked = server.ok("sparql_ask", arguments).await;
        assert!(asked["result"] == true && moved(&asked) < 100, "{pattern}: {}", asked["sources"]);
    }
}

#[tokio::test]
async fn a_selective_query_asks_only_the_sources_that_hold_its_answer() {
    let server = start(&sites(&mut Random::new(4), 24, 300, false), "").await;
    let about = |shop: usize| {
        format!(
            "SELECT * {{ <http://shop{shop}.example/o7> :of ?p ; :by ?s . ?p :name ?n . ?s :name ?m }}"
        )
    };
    select(&server, "all", &about(1)).await;
    let result = select(&server, "all", &about(2)).await;
    assert_same_rows(&server, &about(2), &result).await;
    assert!(requests(&result) <= 3, "{}", result["sources"]);
}

#[tokio::test]
async fn the_answers_hold_where_some_triples_stray_from_their_site() {
    let queries = [
        "SELECT * { ?o :days 3 ; :price ?x }",
        "SELECT (COUNT(*) AS ?n) (SUM(?d) AS ?all) { ?o :days ?d }",
        "SELECT ?s (COUNT(?d) AS ?n) { ?o :by ?s OPTIONAL { ?o :days ?d } } GROUP BY ?s",
        "SELECT ?o { ?o :price ?x FILTER(?x < 200) FILTER NOT EXISTS { ?o :days ?d } }",
        "SELECT ?o { ?o :price ?x MINUS { ?o :days ?d } FILTER(?x < 200) }",
        "SELECT * { ?o :of c:p7 OPTIONAL { ?o :days ?d } OPTIONAL { ?o :price ?x } ?o :by/:name ?n }",
        "SELECT ?o ?up { ?o :price 11 ; :of/:within* ?up }",
        "SELECT * { ?p :within c:p9 { SELECT ?p (COUNT(*) AS ?n) (MAX(?x) AS ?m) { ?o :of ?p ; :price ?x ; :days ?d } GROUP BY ?p } }",
        // The first rounds do not have enough rows for these.
        "SELECT * { ?o :price ?x ; :days ?d FILTER(?x / 50 = FLOOR(?x / 50)) } ORDER BY ?x ?o LIMIT 20",
        "SELECT * { ?o :days ?d ; :of ?p . ?p :name ?n } ORDER BY DESC(?d) ?n ?o LIMIT 7",
        "SELECT DISTINCT ?d { ?o :days ?d ; :price ?x FILTER(?x / 2 > 1) } ORDER BY ?d LIMIT 4",
        "SELECT * { ?o :days ?d ; :of ?p . ?p :name ?n FILTER(xsd:int(?d) = 8 && STRLEN(?n) + ?d = 10) } LIMIT 60",
    ];
    for strays in [false, true] {
        let server = start(&sites(&mut Random::new(5), 4, 700, strays), "").await;
        for query in queries.into_iter().chain(SUMMARIES) {
            assert_same_rows(&server, query, &select(&server, "all", query).await).await;
        }
    }
}

#[tokio::test]
async fn the_pages_of_a_limited_join_have_its_rows_once_and_no_more() {
    let server = start(&sites(&mut Random::new(7), 4, 1500, false), "").await;
    let query = format!("{PROLOGUE}SELECT * {{ ?o :of ?p . ?p :name ?n }} LIMIT 250");
    let pages = server
        .pages("sparql_select", json!({ "dataset": "all", "query": query, "limit": 60 }))
        .await;
    let offers: Vec<_> = pages.iter().flat_map(|page| each(&page["rows"], "o")).collect();
    assert_eq!(offers.len(), 250);
    assert_eq!(offers.iter().collect::<std::collections::HashSet<_>>().len(), 250);
}

#[tokio::test]
async fn explain_shows_each_sub_query_and_where_it_goes() {
    let server = start(&sites(&mut Random::new(6), 2, 300, false), "").await;
    let query = format!("{PROLOGUE}SELECT ?n {{ ?o :days 3 ; :of ?p . ?p :name ?n }}");
    let result = server
        .ok("sparql_select", json!({ "dataset": "all", "query": query, "explain": true }))
        .await;
    assert_mentions(&result, "plan", "sub-query to `s0`: SELECT ?p ?n");
    assert!(text(&result, "plan").contains("fetch by ?p"), "{result}");
}

#[tokio::test]
async fn what_passes_through_a_join_need_not_fit_its_memory() {
    let long = "x".repeat(4000);
    let part = |site: usize| -> String {
        (0..3000).map(|n| format!("<urn:s{n}> <urn:p{site}> '{n}{long}' .\n")).collect()
    };
    let table =
        |name: &str| format!("[datasets.{name}]\nkind = 'embedded'\nfiles = ['{name}.ttl']\n");
    let config = format!("limits.max_memory_mb = 32\n{}{}", table("a"), table("b"));
    let server = Server::with_files(&config, &[("a.ttl", part(1)), ("b.ttl", part(2))]).await;
    let ask = |query: &str| json!({ "datasets": ["a", "b"], "query": query });
    let passing = "SELECT (SUM(STRLEN(CONCAT(?o, STR(?p))) - STRLEN(?o)) AS ?n) { ?s ?p ?o }";
    assert_eq!(each(&server.ok("sparql_select", ask(passing)).await["rows"], "n"), ["36000"]);
    let holding = "SELECT (COUNT(DISTINCT CONCAT(?o, STR(?p))) AS ?n) { ?s ?p ?o }";
    server.fails("too_large", "sparql_select", ask(holding)).await;
}
