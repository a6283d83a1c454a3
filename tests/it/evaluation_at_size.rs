//! Queries that a poor plan makes slow or large. No test is timed: the data is so large that such a
//! plan runs into the deadline or the memory pool.

use serde_json::json;

use crate::evaluation::{PROLOGUE, assert_answers, rows};
use crate::harness::{Server, assert_mentions};

const ROOMS: usize = 20_000;

/// Every fourth room has no fan. A floor has ten rooms, and a wing ten floors. Every other wing is
/// of kind `:k1`.
async fn building() -> Server {
    let mut data = String::new();
    for room in 0..ROOMS {
        data += &format!(":r{room} a :Room ; :within :f{} .\n", room / 10);
        if room % 4 != 0 {
            data += &format!(":fan{room} a :Fan ; :in :r{room} .\n");
        }
        if room % 2 == 0 {
            data += &format!(":lamp{room} :lights :r{room} .\n");
        }
    }
    for floor in 0..ROOMS / 10 {
        data += &format!(":f{floor} :within :w{} ; :kind :k2 .\n", floor / 10);
    }
    for wing in 0..ROOMS / 100 {
        data += &format!(":w{wing} :kind :k{} .\n", wing % 2);
    }
    Server::embedded(&data, "").await
}

/// Each pattern comes with the number of its solutions, and of those that bind `?v`.
async fn assert_counts(server: &Server, cases: &[(&str, usize, usize)]) {
    for (pattern, solutions, bound) in cases {
        let query = format!("SELECT (COUNT(*) AS ?all) (COUNT(?v) AS ?bound) {{ {pattern} }}");
        assert_answers(server, &[(&query, &format!("{solutions} {bound}"))]).await;
    }
}

#[tokio::test]
async fn a_negation_is_not_evaluated_in_full_for_each_row() {
    let cases = [
        ("?r a :Room FILTER NOT EXISTS { ?f a :Fan ; :in ?r }", ROOMS / 4, 0),
        ("?r a :Room FILTER EXISTS { ?f a :Fan . ?f :in ?r }", ROOMS / 4 * 3, 0),
        ("?r a :Room MINUS { ?f a :Fan ; :in ?r }", ROOMS / 4, 0),
        ("?r a :Room OPTIONAL { ?f a :Fan ; :in ?r } FILTER(!BOUND(?f))", ROOMS / 4, 0),
        ("?r a :Room FILTER(?r = :r1 || NOT EXISTS { ?f a :Fan ; :in ?r })", ROOMS / 4 + 1, 0),
        ("?r a :Room BIND(EXISTS { ?f a :Fan ; :in ?r } AS ?v) FILTER(!?v)", ROOMS / 4, ROOMS / 4),
    ];
    assert_counts(&building().await, &cases).await;
}

#[tokio::test]
async fn a_union_with_binds_is_not_evaluated_in_full_for_each_row() {
    let union =
        "{ ?d a :Fan ; :in ?r BIND('fan' AS ?v) } UNION { ?d :lights ?r BIND('lamp' AS ?v) }";
    let devices = ROOMS / 4 * 3 + ROOMS / 2;
    let after = format!("?r a :Room . {union}");
    let before = format!("{union} ?r a :Room");
    let optional = format!("?r a :Room OPTIONAL {{ {union} }}");
    let grouped = format!("?r a :Room {{ SELECT ?r (COUNT(*) AS ?v) {{ {union} }} GROUP BY ?r }}");
    let cases = [
        (after.as_str(), devices, devices),
        (&before, devices, devices),
        (&optional, devices, devices),
        (&grouped, ROOMS, ROOMS),
    ];
    assert_counts(&building().await, &cases).await;
}

#[tokio::test]
async fn an_optional_path_is_not_evaluated_in_full_for_each_row() {
    let cases = [
        ("?r a :Room OPTIONAL { ?r :within+ ?v . ?v :kind :k1 }", ROOMS, ROOMS / 2),
        ("?r a :Room OPTIONAL { ?v :kind :k1 . ?r :within+ ?v }", ROOMS, ROOMS / 2),
        ("?r a :Room OPTIONAL { ?v :kind :k2 ; ^:within* ?r }", ROOMS, ROOMS),
        ("?r a :Room OPTIONAL { ?r :within+/:kind ?v FILTER(?v = :k1) }", ROOMS, ROOMS / 2),
        ("?r a :Room FILTER NOT EXISTS { ?p :kind :k1 . ?r :within+ ?p }", ROOMS / 2, 0),
    ];
    assert_counts(&building().await, &cases).await;
}

/// A writable dataset, in a pool of which one call may take half.
async fn with_pool(megabytes: usize, data: &str) -> Server {
    let settings =
        format!("writable = true\ntimeout_s = 120\n[limits]\nmax_memory_mb = {megabytes}");
    Server::embedded(data, &settings).await
}

/// So many things, each with its number as `:n`.
fn numbered(count: usize) -> String {
    (0..count).map(|number| format!(":t{number} :n {number} .\n")).collect()
}

#[tokio::test]
async fn an_update_holds_its_changes_and_not_its_solutions() {
    let mut data = ":e :name 'kept' .\n".to_owned();
    for (property, count) in [("a", 100), ("b", 100), ("c", 26), ("d", 3)] {
        data.extend((0..count).map(|number| format!(":e :{property} '{property}{number}' .\n")));
    }
    let old = ":e :a ?a ; :b ?b ; :c ?c ; :d ?d";
    let new = ":e :a 1 ; :b 2 ; :c 3 ; :d 4";
    let optionals =
        "OPTIONAL { :e :a ?a } OPTIONAL { :e :b ?b } OPTIONAL { :e :c ?c } OPTIONAL { :e :d ?d }";
    for update in [
        format!("DELETE {{ {old} }} INSERT {{ {new} }} WHERE {{ {optionals} }}"),
        format!("DELETE WHERE {{ {old} }} ; INSERT DATA {{ {new} }}"),
    ] {
        let server = with_pool(16, &data).await;
        server.update(&update).await;
        let all = ("SELECT ?p ?o { ?s ?p ?o }", ":a 1, :b 2, :c 3, :d 4, :name kept");
        assert_answers(&server, &[all]).await;
    }
}

#[tokio::test]
async fn the_first_rows_of_an_order_need_no_room_for_the_others() {
    let server = with_pool(16, &numbered(800)).await;
    let pairs = "{ ?a :n ?x . ?b :n ?y }";
    for (query, expected) in [
        (format!("SELECT ?a ?b {pairs} ORDER BY DESC(?x) ?y LIMIT 2"), [":t799 :t0", ":t799 :t1"]),
        (
            format!(
                "SELECT ?a ?b {{ SELECT * {pairs} ORDER BY ?y ?x LIMIT 2 OFFSET 801 }} ORDER BY ?x"
            ),
            [":t1 :t1", ":t2 :t1"],
        ),
    ] {
        assert_eq!(rows(&server.select(&format!("{PROLOGUE}{query}")).await), expected);
    }
}

#[cfg(target_os = "linux")]
#[tokio::test]
async fn a_term_that_no_triple_has_any_more_is_freed() {
    let server = with_pool(64, &format!(":base :text '{}' .", "a".repeat(500_000))).await;
    let megabytes = || crate::harness::process::megabytes(server.pid, "RssAnon");
    assert_answers(&server, &[("SELECT (COUNT(*) AS ?n) { ?s ?p ?o }", "1")]).await;
    let at_rest = megabytes();
    for number in 0..400 {
        let text = format!(":base :text ?base BIND(CONCAT(?base, '{number}') AS ?new)");
        let update = match number % 2 {
            0 => format!(
                "DELETE {{ :page :text ?old }} INSERT {{ :page :text ?new }} WHERE {{ {text} \
                 OPTIONAL {{ :page :text ?old }} }}"
            ),
            _ => format!(
                "DROP SILENT GRAPH :g ; INSERT {{ GRAPH :g {{ :copy :text ?new }} }} WHERE {{ \
                 {text} }}"
            ),
        };
        server.update(&update).await;
    }
    let ends = "SELECT ?s (SUBSTR(?text, 500000) AS ?end) { ?s :text ?text }";
    assert_answers(&server, &[(ends, ":base a, :copy a399, :page a398")]).await;
    // Either kind of update has written 100 MB.
    crate::harness::eventually("the texts are freed", async || megabytes() < at_rest + 60).await;
}

/// With 3,000 things it has nine million solutions.
const PAIRS: &str = "?a :n ?x . ?b :n ?y";

/// Builds a text of 3.9 MB, which is a quarter of what a call may take of 32 MB. A few refused
/// queries that kept their memory would leave no room for it.
async fn assert_pool_is_free(server: &Server) {
    let part = "a".repeat(1299);
    let query = format!("SELECT (STRLEN(GROUP_CONCAT('{part}')) AS ?length) {{ ?a :n ?x }}");
    let result =
        server.ok("sparql_select", json!({ "query": format!("{PROLOGUE}{query}"), "fresh": true }));
    assert_eq!(rows(&result.await), ["3899999"]);
}

async fn assert_too_large(queries: &[String]) {
    let chain: String =
        (0..3000).map(|number| format!(":t{number} :next :t{} .\n", number + 1)).collect();
    let server = with_pool(32, &(numbered(3000) + &chain)).await;
    for query in queries {
        let arguments = json!({ "query": format!("{PROLOGUE}{query}") });
        assert_mentions(
            &server.fails("too_large", "sparql_select", arguments).await,
            "error",
            "memory",
        );
        assert_pool_is_free(&server).await;
    }
}

#[tokio::test]
async fn a_sort_past_the_pool_is_too_large() {
    assert_too_large(&[
        format!("SELECT * {{ {PAIRS} }} ORDER BY ?y DESC(?x) OFFSET 4500000"),
        format!("SELECT * {{ {PAIRS} }} ORDER BY (?x * ?y) LIMIT 1 OFFSET 4500000"),
    ])
    .await;
}

#[tokio::test]
async fn groups_past_the_pool_are_too_large() {
    assert_too_large(&[
        format!("SELECT ?a ?b (COUNT(*) AS ?n) {{ {PAIRS} }} GROUP BY ?a ?b HAVING (COUNT(*) > 1)"),
        format!("SELECT ?a (COUNT(DISTINCT ?b) AS ?n) {{ {PAIRS} }} GROUP BY ?a"),
    ])
    .await;
}

#[tokio::test]
async fn distinct_rows_past_the_pool_are_too_large() {
    assert_too_large(&[
        format!("SELECT (COUNT(*) AS ?n) {{ SELECT DISTINCT ?x ?y {{ {PAIRS} }} }}"),
        format!("SELECT (COUNT(DISTINCT *) AS ?n) {{ {PAIRS} }}"),
        format!("SELECT (COUNT(DISTINCT ?x * 3000 + ?y) AS ?n) {{ {PAIRS} }}"),
    ])
    .await;
}

#[tokio::test]
async fn a_join_of_subqueries_past_the_pool_is_too_large() {
    // No binding can be passed into a subquery that has a LIMIT, so one side must be held.
    let side = format!("{{ SELECT ?x ?y {{ {PAIRS} }} LIMIT 8000000 }}");
    let queries = ["", "OPTIONAL", "MINUS"]
        .map(|operator| format!("SELECT (COUNT(*) AS ?n) {{ {side} {operator} {side} }}"));
    assert_too_large(&queries).await;
}

#[tokio::test]
async fn the_matches_of_a_path_past_the_pool_are_too_large() {
    assert_too_large(&[
        "SELECT * { ?a :next+ ?b } ORDER BY ?b ?a OFFSET 2250000".to_owned(),
        "SELECT (COUNT(DISTINCT *) AS ?n) { ?a (:next|^:next)*|:n ?b }".to_owned(),
    ])
    .await;
}

/// A path that is followed from one start at a time needs little memory, so it may be answered.
#[cfg(target_os = "linux")]
#[tokio::test]
async fn a_closure_stays_within_the_pool() {
    let chain: String =
        (0..2000).map(|number| format!(":t{number} :next :t{} .\n", number + 1)).collect();
    let server = with_pool(16, &chain).await;
    assert_answers(&server, &[("SELECT (COUNT(*) AS ?n) { :t0 :next+ ?b }", "2000")]).await;
    let at_rest = server.peak_megabytes();
    let query = format!("{PROLOGUE}SELECT (COUNT(*) AS ?n) {{ ?a :next+ ?b }}");
    let result = server.call("sparql_select", json!({ "query": query })).await;
    if result["success"] == true {
        assert_eq!(rows(&result), ["2001000"]);
    } else {
        assert_eq!(result["code"], "too_large", "{result}");
    }
    assert!(
        server.peak_megabytes() < at_rest + 32,
        "{at_rest} MB became {}",
        server.peak_megabytes()
    );
}

#[tokio::test]
async fn texts_past_the_pool_are_too_large() {
    let long = "a".repeat(20_000);
    let doubling: String =
        (0..30).map(|step| format!("BIND(CONCAT(?v{step}, ?v{step}) AS ?v{})", step + 1)).collect();
    assert_too_large(&[
        format!("SELECT (MD5(GROUP_CONCAT(STR(?b))) AS ?sum) {{ {PAIRS} }}"),
        format!("SELECT ?a (MD5(GROUP_CONCAT('{long}')) AS ?sum) {{ {PAIRS} }} GROUP BY ?a"),
        format!("SELECT (COUNT(DISTINCT CONCAT(STR(?a), '{long}')) AS ?n) {{ ?a :n ?x }}"),
        format!("SELECT ?a {{ ?a :n ?x }} ORDER BY CONCAT(STR(?a), '{long}') OFFSET 1500"),
        format!("SELECT (MD5(?v30) AS ?sum) {{ BIND('ab' AS ?v0) {doubling} }}"),
        format!("SELECT (MD5(REPLACE('{long}', 'a', '{long}')) AS ?sum) {{ }}"),
    ])
    .await;
}

#[tokio::test]
async fn pages_of_an_unordered_or_tied_answer_have_each_row_once() {
    let line = |number| format!(":t{number} :rank {} ; :in :box{} .\n", number % 3, number % 1100);
    let server = Server::embedded(&(0..2500).map(line).collect::<String>(), "").await;
    for (query, count) in [
        ("SELECT ?t { ?t :rank ?rank }", 2500),
        ("SELECT ?t ?u { ?t :in ?box . ?u :in ?box ; :rank 0 FILTER(?t != ?u) }", 1134),
        ("SELECT ?t ?v { { ?t :rank 1 } UNION { ?t :rank 2 OPTIONAL { ?t :in ?v } } }", 1666),
        ("SELECT DISTINCT ?box { ?t :in ?box }", 1100),
        ("SELECT ?box (COUNT(*) AS ?n) { ?t :in ?box } GROUP BY ?box", 1100),
        ("SELECT ?t { :box0 (^:in|:rank|^:rank)+ ?t }", 2503),
        ("SELECT ?t { ?t :rank ?rank } ORDER BY ?rank", 2500),
        ("SELECT ?t ?rank { ?t :rank ?rank ; :in ?box } ORDER BY DESC(?rank) LIMIT 2000", 2000),
        ("SELECT ?box { ?t :in ?box } GROUP BY ?box ORDER BY COUNT(*)", 1100),
    ] {
        let arguments = json!({ "query": format!("{PROLOGUE}{query}"), "limit": 341 });
        let mut rows: Vec<_> =
            server.pages("sparql_select", arguments).await.iter().flat_map(rows).collect();
        assert_eq!(rows.len(), count, "{query}");
        rows.sort();
        rows.dedup();
        assert_eq!(rows.len(), count, "a row came twice in {query}");
    }
}
