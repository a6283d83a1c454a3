//! `SERVICE <dataset:NAME>` and `datasets`.

use futures_util::future::join_all;
use serde_json::{Value, json};

use crate::harness::rdf::{self, PREFIXES, dataset};
use crate::harness::script::{Reply, Script};
use crate::harness::{Server, assert_mentions, each, eventually, text};

/// Embedded datasets `a` (the default) and `b`. `more` continues the configuration.
async fn two(a: &str, b: &str, more: &str) -> Server {
    let table = |name| {
        format!(
            "[datasets.{name}]\nkind = 'embedded'\nwritable = true\nprefixes = {{ ex = 'http://example.org/' }}\nfiles = ['{name}.ttl']\n"
        )
    };
    let files = [("a.ttl", format!("{PREFIXES}{a}")), ("b.ttl", format!("{PREFIXES}{b}"))];
    Server::with_files(
        &format!("default_dataset = 'a'\n{}{}{more}", table("a"), table("b")),
        &files,
    )
    .await
}

fn union(names: &[&str], query: &str) -> Value {
    json!({ "datasets": names, "query": query })
}

pub fn moved(result: &Value) -> u64 {
    result["sources"]
        .as_array()
        .unwrap()
        .iter()
        .map(|source| source["rows"].as_u64().unwrap())
        .sum()
}

#[tokio::test]
async fn the_demos_datasets_join_in_every_query_tool() {
    let server = Server::demo().await;
    let owners =
        "?t rdfs:label 'orders' ; om:hasOwner ?o . SERVICE <dataset:people> { ?o foaf:mbox ?mail }";
    let result = server.select(&format!("SELECT ?mail {{ {owners} }}")).await;
    assert_eq!(
        (each(&result["rows"], "mail"), each(&result["sources"], "dataset")),
        (vec!["mailto:platform@shop.example".into()], vec!["catalog".into(), "people".into()])
    );
    assert_eq!(
        server.ok("sparql_ask", json!({ "query": format!("ASK {{ {owners} }}") })).await["result"],
        true
    );
    let merged = owners.replace("SERVICE <dataset:people>", "");
    let graph = server.ok("sparql_construct", json!({ "datasets": "catalog, people", "query": format!("CONSTRUCT {{ <urn:a> <urn:b> ?mail }} {{ {merged} }}") })).await;
    rdf::assert_same(
        &rdf::turtle(text(&graph, "graph")),
        &rdf::turtle("<urn:a> <urn:b> <mailto:platform@shop.example> ."),
    );
    let described = server
        .ok("sparql_query", union(&["catalog", "people"], &format!("DESCRIBE ?o {{ {merged} }}")))
        .await;
    assert_eq!(rdf::turtle(text(&described, "body")).len(), 3);
    let empty = server
        .ok(
            "sparql_select",
            union(&["catalog", "people"], "SELECT * { ?s om:hasOwner/om:nothing ?o }"),
        )
        .await;
    assert_eq!(each(&empty["diagnosis"], "kind"), ["empty_pattern"]);
    server
        .fails(
            "unknown_dataset",
            "sparql_ask",
            json!({ "query": "ASK { SERVICE SILENT <dataset:nope> {} }" }),
        )
        .await;
    server
        .fails(
            "invalid_argument",
            "sparql_ask",
            json!({ "dataset": "people", "datasets": ["catalog"], "query": "ASK {}" }),
        )
        .await;
}

#[tokio::test]
async fn a_write_to_any_source_shows_in_the_join() {
    let server = two(":x :p :y .", ":z :r 0 .", "").await;
    let ask = async || {
        server.ok("sparql_select", union(&["a", "b"], "SELECT ?v { ?x ex:p/ex:q ?v }")).await
    };
    assert_eq!((&ask().await["count"], &ask().await["cached"]), (&json!(0), &json!(true)));
    server
        .ok("sparql_update", json!({ "dataset": "b", "update": "INSERT DATA { ex:y ex:q 1 }" }))
        .await;
    assert_eq!(each(&ask().await["rows"], "v"), ["1"]);
}

#[tokio::test]
async fn bindings_filters_and_limits_travel() {
    let large: String = (0..12_000).map(|n| format!(":k{n} :value {n} . ")).collect();
    let small: String =
        (0..10).map(|n| format!(":s{n} :key :k{n} ; :number {n} ; :code 'k{n}' . ")).collect();
    let server = two(&large, &small, "[limits]\nmax_join_rows = 5000").await;
    for (datasets, pattern) in [
        (&["a", "b"][..], "?s ex:key ?k . ?k ex:value ?v"),
        (&["a", "b"], "?k ex:value ?v . ?s ex:key ?k"),
        (&["a", "b"], "?k ex:value ?v . ?s ex:number ?v"),
        (&["a", "b"], "?s ex:key ?k OPTIONAL { ?k ex:value ?v }"),
        (&["a", "b"], "?s ex:key ?k FILTER EXISTS { ?k ex:value ?v }"),
        (&["a", "b"], "?k ex:value ?v FILTER(?v < 10) OPTIONAL { ?s ex:key ?k }"),
        (
            &["a", "b"],
            "?k ex:value ?v { ?s ex:code ?c BIND(IRI(CONCAT('http://example.org/', ?c)) AS ?k) }",
        ),
        (&["a", "b"], "{ SELECT * { ?s ?p ?o } LIMIT 10 }"),
        (&["a"], "?k ex:value ?v SERVICE <dataset:b> { ?s ex:key ?k }"),
        (&["b"], "SERVICE <dataset:a> { ?k ex:value ?v } ?s ex:key ?k"),
        (&["b"], "?s ex:key ?k SERVICE <dataset:a> { SELECT (COUNT(*) AS ?n) { ?a ?b ?c } }"),
    ] {
        let result =
            server.ok("sparql_select", union(datasets, &format!("SELECT * {{ {pattern} }}"))).await;
        assert!(
            result["count"] == 10 && moved(&result) < 50,
            "{pattern}: {} rows, {}",
            result["count"],
            result["sources"]
        );
    }
    let error = server
        .fails(
            "too_large",
            "sparql_select",
            union(
                &["a", "b"],
                "SELECT (COUNT(?s) AS ?n) { ?big ex:value ?v OPTIONAL { ?s ex:key ?big } }",
            ),
        )
        .await;
    assert_mentions(&error, "error", "?big <http://example.org/value> ?v");
}

#[tokio::test]
async fn a_failing_source_is_named_or_under_silent_skipped() {
    for (reply, code) in
        [(Reply::new(500, "text/plain", "broken"), "store_error"), (Reply::Hang, "timeout")]
    {
        let store = Script::always(reply).await;
        let server = two(
            ":x :p 1 .",
            "",
            &format!("[datasets.bad]\nurl = '{}'\ntimeout_s = 0.5", store.url),
        )
        .await;
        for arguments in [
            union(&["a", "bad"], "SELECT * { ?s ?p ?o }"),
            json!({ "query": "SELECT * { ?s ?p ?o SERVICE <dataset:bad> { ?s ?q ?v } }" }),
        ] {
            assert_mentions(
                &server.fails(code, "sparql_select", arguments).await,
                "error",
                "`bad`",
            );
        }
        let silent = server
            .select("SELECT ?o ?v { ?s ?p ?o SERVICE SILENT <dataset:bad> { ?s ?q ?v } }")
            .await;
        assert_eq!(silent["rows"], json!([{ "o": "1", "v": null }]));
        assert_mentions(&silent, "warning", "`bad`");
    }
}

#[tokio::test]
async fn a_store_that_cuts_its_answers_is_paged() {
    for announces in [true, false] {
        let data = dataset(&(0..250).map(|n| format!(":k{n} :value {n} . ")).collect::<String>());
        let store = Script::start(move |request, _| {
            let (query, body) = (request.query(), |reply| {
                if let Reply::Whole { body, .. } = reply { body } else { String::new() }
            });
            let mut answer: Value =
                serde_json::from_str(&body(Reply::answer(&data, &query))).unwrap();
            let rows = answer["results"]["bindings"].as_array_mut().unwrap();
            let is_cut = rows.len() >= 100;
            rows.truncate(100);
            if is_cut && announces {
                Reply::json(answer).header("X-SPARQL-MaxRows", 100)
            } else {
                Reply::json(answer)
            }
        })
        .await;
        let server =
            two(":x :value 0 .", "", &format!("[datasets.cut]\nurl = '{}'", store.url)).await;
        let result = server
            .ok(
                "sparql_select",
                union(
                    &["a", "cut"],
                    "SELECT (COUNT(*) AS ?n) { ?k <http://example.org/value> ?v }",
                ),
            )
            .await;
        assert_eq!(
            (each(&result["rows"], "n"), &result["warning"]),
            (vec!["251".into()], &Value::Null)
        );
    }
}

#[tokio::test]
async fn joins_through_blank_nodes_are_right_or_refused() {
    let (one, other) = (":x :p [ :q 1 ], [ :q 2 ] .", ":y :p [ :q 3 ] .");
    let data = dataset(other);
    let store = Script::start(move |request, _| Reply::answer(&data, &request.query())).await;
    let server = two(
        one,
        other,
        &format!("[datasets.relabels]\nurl = '{}'\n[datasets.none]\nkind = 'embedded'", store.url),
    )
    .await;
    let query = "SELECT ?s ?v { ?s ex:p ?b OPTIONAL { ?b ex:q ?v } } ORDER BY ?v";
    for other in ["b", "relabels"] {
        let result = server.ok("sparql_select", union(&["a", other], query)).await;
        assert_eq!(each(&result["rows"], "v"), ["1", "2", "3"]);
    }
    // The cast is evaluated here, so the two patterns go in two requests.
    let apart = query.replace("?v }", "?v FILTER(xsd:int(?v) > 0) }");
    assert_eq!(server.ok("sparql_select", union(&["a", "b"], &apart)).await["count"], 3);
    assert_mentions(
        &server.fails("unsupported", "sparql_select", union(&["a", "relabels"], &apart)).await,
        "error",
        "blank nodes",
    );
    assert_eq!(
        each(
            &server
                .ok(
                    "sparql_select",
                    union(
                        &["none", "relabels"],
                        &format!("PREFIX ex: <http://example.org/> {query}")
                    )
                )
                .await["rows"],
            "v"
        ),
        ["3"]
    );
}

#[tokio::test]
async fn an_outside_service_gets_no_credentials_and_no_calls_of_our_own() {
    let data = dataset(":x :q 2 .");
    let (outside, own) = (
        Script::start(move |request, _| Reply::answer(&data, &request.query())).await,
        Script::always(Reply::rows([1])).await,
    );
    let auth = "auth = { type = 'bearer', token_env = 'STORE_SECRET' }";
    let server = two(
        ":x :p 1 .",
        "",
        &format!(
            "[datasets.own]\nurl = '{}'\n{auth}\n[service]\nallow = ['{}']",
            own.url, outside.url
        ),
    )
    .await;
    outside.answer_probes(Reply::Hang);
    let block = format!("SERVICE <{}> {{ ?s <http://example.org/q> ?v }}", outside.url);
    assert_eq!(server.column(&format!("SELECT ?v {{ ?s ex:p 1 {block} }}")).await, ["2"]);
    server.ok("sparql_select", json!({ "dataset": "own", "query": format!("SELECT ?v {{ {block} SERVICE <dataset:a> {{ ?s ?p 1 }} }}"), "fresh": true })).await;
    assert!(
        outside.requests().len() == 2
            && outside
                .requests()
                .iter()
                .all(|request| !request.headers.contains_key("authorization"))
    );
    assert!(own.requests().is_empty());
    server
        .fails(
            "service_not_allowed",
            "sparql_ask",
            json!({ "query": format!("ASK {{ SERVICE <dataset:b> {{ SERVICE SILENT <{}> {{}} }} }}", own.url) }),
        )
        .await;
    server
        .fails(
            "service_not_allowed",
            "sparql_update",
            json!({ "dataset": "a", "update": "INSERT { ?s ?p ?o } WHERE { SERVICE <dataset:b> { ?s ?p ?o } }" }),
        )
        .await;
}

#[tokio::test]
async fn one_slot_is_enough_and_cancelling_drops_the_sub_queries() {
    let store = Script::always(Reply::Hang).await;
    let server = two(
        ":x :p :x .",
        ":x :p :x .",
        &format!(
            "[datasets.hung]\nurl = '{}'\ntimeout_s = 600\n[limits]\nconcurrent = 1",
            store.url
        ),
    )
    .await;
    let nested = |n| {
        format!(
            "SELECT ?s {{ ?s ex:p ?o SERVICE <dataset:b> {{ ?o ex:p ?q SERVICE <dataset:a> {{ ?q \
             ex:p ?r{n} }} }} }}"
        )
    };
    assert!(
        join_all((0..12).map(async |n| server.column(&nested(n)).await))
            .await
            .iter()
            .all(|rows| rows.len() == 1)
    );
    let call = crate::faults::begin(
        &server,
        "sparql_select",
        &union(&["a", "hung"], "SELECT * { ?s ?p ?o }"),
    )
    .await;
    store.await_requests(1).await;
    call.cancel(None).await.unwrap();
    eventually("the sub-query was dropped", async || store.abandoned() == 1).await;
}

#[tokio::test]
async fn a_service_has_the_prefixes_of_the_dataset_that_it_names() {
    let table = |name: &str| {
        format!(
            "[datasets.{name}]\nkind = 'embedded'\nfiles = ['{name}.nt']\nprefixes = {{ v = \
             'urn:{name}:' }}\n"
        )
    };
    let files = [
        ("stock.nt", "<urn:a> <urn:stock:count> \"1\" ."),
        ("stock_old.nt", "<urn:a> <urn:stock_old:count> \"2\" ."),
    ];
    let config =
        format!("{}{}[datasets.hub]\nkind = 'embedded'", table("stock"), table("stock_old"));
    let server = Server::with_files(&config, &files).await;
    for dataset in ["hub", "stock"] {
        let query = "SELECT ?n { SERVICE <dataset:stock_old> { ?s v:count ?n } }";
        let result =
            server.ok("sparql_select", json!({ "dataset": dataset, "query": query })).await;
        assert_eq!(each(&result["rows"], "n"), ["2"], "from {dataset}");
    }
}

#[tokio::test]
async fn a_service_within_exists_sees_the_outer_row() {
    let bids = ":x :ask 5 . :y :ask 5 . :z :ask 5 .";
    let offers = ":x :bid 9 . :y :bid 1 . :z :gift 0 .";
    let server = two(bids, offers, "").await;
    let single = two(&format!("{bids}{offers}"), "", "").await;
    for inner in [
        "{ ?s ex:bid ?bid FILTER(?bid > ?ask) } UNION { ?s ex:gift ?any }",
        "?s ex:bid ?bid BIND(?bid - ?ask AS ?margin) FILTER(?margin > 0)",
    ] {
        for test in ["EXISTS", "NOT EXISTS"] {
            let query = |service| {
                format!(
                    "SELECT ?s {{ ?s ex:ask ?ask FILTER {test} {{ {service} {{ {inner} }} }} }} \
                     ORDER BY ?s"
                )
            };
            assert_eq!(
                server.column(&query("SERVICE <dataset:b>")).await,
                single.column(&query("")).await,
                "{test} {inner}"
            );
        }
    }
}

#[tokio::test]
async fn a_fresh_union_asks_a_source_that_had_no_match() {
    let data = std::sync::Arc::new(parking_lot::Mutex::new(dataset(":other :q 1 .")));
    let served = data.clone();
    let store =
        Script::start(move |request, _| Reply::answer(&served.lock(), &request.query())).await;
    let server =
        two(":a :p 1 ; :r 1 . :c :r 1 .", "", &format!("[datasets.far]\nurl = '{}'", store.url))
            .await;
    let mut arguments = union(&["a", "far"], "SELECT ?s { ?s ex:p ?o ; ex:r ?r }");
    assert_eq!(server.ok("sparql_select", arguments.clone()).await["count"], 1);
    *data.lock() = dataset(":c :p 2 .");
    arguments["fresh"] = true.into();
    assert_eq!(server.ok("sparql_select", arguments).await["count"], 2);
}

#[tokio::test]
async fn a_branch_that_needs_no_triple_counts_once() {
    let server = two(":x :a 1 .", ":y :b 2 .", "").await;
    for (pattern, expected) in [
        ("{ BIND(0 AS ?v) } UNION { ?s ex:a ?v } UNION { ?s ex:b ?v }", &["0", "1", "2"][..]),
        ("{ VALUES ?v { 1 } FILTER NOT EXISTS { ?s ex:a ?v } } UNION { ?s ex:b ?v }", &["2"]),
    ] {
        let query = format!("SELECT ?v {{ {pattern} }} ORDER BY ?v");
        assert_eq!(
            each(&server.ok("sparql_select", union(&["a", "b"], &query)).await["rows"], "v"),
            expected
        );
    }
}

#[tokio::test]
async fn a_computed_key_meets_any_spelling_of_its_value() {
    let data = dataset(":far :n 9 .");
    let store = Script::start(move |request, _| Reply::answer(&data, &request.query())).await;
    let far = format!("[datasets.far]\nurl = '{}'", store.url);
    let server =
        two(":a :n '4'^^xsd:int .", ":c :n '5'^^xsd:int . :b :m '05'^^xsd:short . :d :m 5 .", &far)
            .await;
    let query = "SELECT ?b { ?a ex:n ?x BIND(?x + 1 AS ?y) ?b ex:m ?y }";
    assert_eq!(server.ok("sparql_select", union(&["a", "b", "far"], query)).await["count"], 2);
}

#[tokio::test]
async fn a_list_of_blank_nodes_is_fetched_once_however_long() {
    let filler = "[] rdf:first 0 ; rdf:rest rdf:nil . ".repeat(10_500);
    let items: String = (1..=40).map(|item| format!("{item} ")).collect();
    let server = two(
        &format!(":c :list ({items}) . {filler}"),
        ":d :list (1) .",
        "[limits]\nmax_join_rows = 50000",
    )
    .await;
    let query = "SELECT ?x { ex:c ex:list/rdf:rest*/rdf:first ?x }";
    assert_eq!(server.ok("sparql_select", union(&["a", "b"], query)).await["count"], 40);
    let described = server.ok("sparql_query", union(&["a", "b"], "DESCRIBE ex:c")).await;
    assert_eq!(rdf::turtle(text(&described, "body")).len(), 81);
}

#[tokio::test]
async fn a_value_from_outside_exists_leads_to_itself_though_no_source_has_it() {
    let server = two(":g { :x :p :y }", ":g { :y :p :z }", "").await;
    for path in ["?v ex:p* ?w", "GRAPH ?g { ?v ex:p* ?w }"] {
        let query = format!("SELECT ?v {{ VALUES ?v {{ 7 ex:x }} FILTER EXISTS {{ {path} }} }}");
        assert_eq!(server.ok("sparql_select", union(&["a", "b"], &query)).await["count"], 2);
    }
}
