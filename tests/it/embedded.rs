//! Datasets that are loaded from files and evaluated here.

use std::io::Write;

use serde_json::json;

use crate::harness::{Server, assert_mentions, each, rdf, text};

const E: &str = "prefixes = { e = 'http://example.org/' }";

#[tokio::test]
async fn a_bad_file_takes_down_only_its_own_dataset() {
    let config = ["bad.ttl", "remote.jsonld", "good.ttl"]
        .map(|file| format!("[datasets.{}]\nkind = 'embedded'\nfiles = ['{file}']\n", &file[..3]))
        .concat();
    let files = [
        ("bad.ttl", "<urn:a> <urn:b> 1 .\n<urn:a> oops"),
        ("remote.jsonld", r#"{"@context": "http://out.example/c", "@id": "urn:a"}"#),
        ("good.ttl", ""),
    ];
    let server = Server::with_files(&config, &files).await;
    let ask = |dataset| json!({ "dataset": dataset, "query": "ASK {}" });
    assert_mentions(
        &server.fails("unreachable", "sparql_ask", ask("bad")).await,
        "error",
        "bad.ttl: line 2, column 9",
    );
    assert_mentions(
        &server.fails("unreachable", "sparql_ask", ask("rem")).await,
        "hint",
        "fetch.contexts",
    );
    server.ok("sparql_ask", ask("goo")).await;
}

#[tokio::test]
async fn a_large_file_delays_neither_the_start_nor_other_datasets() {
    // A thousand members of a gzip file, each of a megabyte: far more than is read while this test
    // runs.
    let mut member = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::default());
    member.write_all("<urn:a> <urn:b> <urn:c> .\n".repeat(40_000).as_bytes()).unwrap();
    let config = "[datasets.large]\nkind = 'embedded'\nfiles = ['large.nt.gz']\ntimeout_s = \
                  0.3\n[datasets.small]\nkind = 'embedded'";
    let server =
        Server::with_files(config, &[("large.nt.gz", member.finish().unwrap().repeat(1000))]).await;
    server.ok("sparql_ask", json!({ "dataset": "small", "query": "ASK {}" })).await;
    assert_mentions(
        &server
            .fails("timeout", "sparql_ask", json!({ "dataset": "large", "query": "ASK {}" }))
            .await,
        "error",
        "still loading",
    );
    assert_eq!(server.health("large").await, "unknown");
}

#[tokio::test]
async fn terms_stay_as_given() {
    let server = Server::embedded(":a :p '05'^^xsd:int . :b :p 1.50 .", "").await;
    let result = server
        .select(
            "SELECT ?o (STR(?o) AS ?text) (STRAFTER(STR(DATATYPE(?o)), '#') AS ?type) (?o + 1 AS \
             ?next) { ?s ?p ?o } ORDER BY ?s",
        )
        .await;
    assert_eq!(
        result["rows"],
        json!([{ "o": "05", "text": "05", "type": "int", "next": "6" }, { "o": "1.50", "text": "1.50", "type": "decimal", "next": "2.5" }])
    );
}

#[tokio::test]
async fn aggregates_and_constructors_give_terms_that_join() {
    let server = Server::embedded(
        ":a :p 19.90 ; :n '7'^^xsd:int . :b :p 5.50 . :c :p '8'^^xsd:int . :d :t \
         '2020-01-01T01:00:00.000+02:00'^^xsd:dateTime . :e :t \
         '2020-01-01T00:00:00.000Z'^^xsd:dateTime .",
        E,
    )
    .await;
    for (binding, expected) in [
        ("{ SELECT (MAX(?x) AS ?v) { [] e:p ?x } }", "a"),
        ("{ SELECT (MIN(DISTINCT ?x) AS ?v) { [] e:p ?x } HAVING (MIN(?x) < 6) }", "b"),
        ("{ SELECT (MIN(?x) AS ?v) { [] e:t ?x } }", "d"),
        ("{ SELECT (SAMPLE(?x) AS ?v) { e:c e:p ?x } }", "c"),
        ("BIND(STRDT('5.50', xsd:decimal) AS ?v)", "b"),
        ("BIND(xsd:int(3 + 4) AS ?v)", "a"),
    ] {
        assert_eq!(
            server
                .column(&format!(
                    "SELECT (STRAFTER(STR(?s), 'org/') AS ?name) {{ {binding} ?s ?p ?v }}"
                ))
                .await,
            [expected],
            "{binding}"
        );
    }
}

#[tokio::test]
async fn xml_keeps_carriage_returns_and_refuses_what_it_cannot_write() {
    let server = Server::embedded("", "").await;
    for (query, format) in
        [("CONSTRUCT { <a:a> <a:b> 'x\\ry' } {}", "rdfxml"), ("SELECT ('x\\ry' AS ?x) {}", "xml")]
    {
        assert_mentions(
            &server.ok("sparql_query", json!({ "query": query, "format": format })).await,
            "body",
            "x&#13;y",
        );
    }
    server
        .fails(
            "unsupported",
            "sparql_query",
            json!({ "query": "CONSTRUCT { <a:a> <a:b/1> 1 } {}", "format": "rdfxml" }),
        )
        .await;
}

#[tokio::test]
async fn casts_to_derived_types_check_their_range() {
    let server = Server::embedded("", "").await;
    for (cast, expected) in [
        ("xsd:int(' 42')", "42"),
        ("xsd:long(-3.9)", "-3"),
        ("xsd:short(1e2) + 1", "101"),
        ("xsd:unsignedByte(true)", "1"),
        ("xsd:byte(128)", "null"),
        ("xsd:positiveInteger(0)", "null"),
        ("xsd:int('1.5')", "null"),
        ("xsd:token(' a  b ')", "a b"),
        ("xsd:NCName('a:b')", "null"),
    ] {
        assert_eq!(
            server.column(&format!("SELECT ({cast} AS ?x) {{}}")).await,
            [expected],
            "{cast}"
        );
    }
}

#[tokio::test]
async fn merged_graphs_hold_each_triple_once() {
    let data = ":s :p 0, 1 . :g { :s :p 1, 2 } :h { :s :p 2, 3 }";
    let (union, plain) = (
        Server::embedded(data, E).await,
        Server::embedded(data, &format!("{E}\nunion_default_graph = false")).await,
    );
    assert_eq!(union.column("SELECT ?o { ?s ?p ?o } ORDER BY ?o").await, ["0", "1", "2", "3"]);
    assert_eq!(plain.column("SELECT ?o { ?s ?p ?o } ORDER BY ?o").await, ["0", "1"]);
    for server in [union, plain] {
        assert_eq!(
            server.column("SELECT ?o FROM e:g FROM e:h { ?s ?p ?o } ORDER BY ?o").await,
            ["1", "2", "3"]
        );
        assert_eq!(
            server.column("SELECT ?o { GRAPH ?g { ?s ?p ?o } } ORDER BY ?o").await,
            ["1", "2", "2", "3"]
        );
    }
}

#[tokio::test]
async fn two_files_do_not_share_blank_nodes() {
    let server = Server::with_files(
        "[datasets.d]\nkind = 'embedded'\nfiles = ['a.nt', { path = 'a.nt', graph = 'urn:g' }]",
        &[("a.nt", "_:b <urn:p> <urn:o> .")],
    )
    .await;
    assert_eq!(server.column("SELECT DISTINCT ?s { ?s ?p ?o }").await.len(), 2);
}

#[tokio::test]
async fn any_values_can_be_sorted() {
    let data: String = (0..300)
        .map(|n| {
            format!(
                ":s :p {}, '{}', '{n}'@en, 'NaN'^^xsd:double, true, :o{n} .",
                n * 37 % 300,
                n * 91 % 300
            )
        })
        .collect();
    let server = Server::embedded(&data, "").await;
    let sorted = server
        .select("SELECT (isNumeric(?o) && ?o >= 0 AS ?number) ?o { ?s ?p ?o } ORDER BY ?o")
        .await;
    let numbers: Vec<_> = sorted["rows"]
        .as_array()
        .unwrap()
        .iter()
        .filter(|row| row["number"] == "true")
        .map(|row| text(row, "o").parse::<i32>().unwrap())
        .collect();
    assert_eq!(numbers, Vec::from_iter(0..300));
    assert_eq!(
        server.select("SELECT ?o { ?s ?p ?o } ORDER BY RAND()").await["count"],
        sorted["count"]
    );
}

#[tokio::test]
async fn an_alias_can_be_reused_after_an_aggregate() {
    let server = Server::embedded(":a :p 1, 2 .", "").await;
    assert_eq!(
        each(
            &server.select("SELECT (COUNT(*) AS ?n) (?n * 10 AS ?m) { ?s ?p ?o }").await["rows"],
            "m"
        ),
        ["20"]
    );
}

const FRUIT: &str = ":a :kind 'pear' . :b :kind 'pear' . :c :kind 'plum' .";

#[tokio::test]
async fn group_by_can_rename_a_variable() {
    let server = Server::embedded(FRUIT, "").await;
    let grouped = "{ ?s ?p ?kind } GROUP BY";
    let repeated = "HAVING(COUNT(*) > 1)";
    for query in [
        format!("SELECT ?fruit {grouped} (?kind AS ?fruit) {repeated}"),
        format!("SELECT ?fruit {grouped} ?p ((($kind)) as ?fruit) {repeated}"),
        format!("SELECT ?fruit {grouped} (EXISTS {{ ?s ?p [] }}) (?kind AS ?fruit) {repeated}"),
        format!("SELECT ?kind {grouped} (?kind AS ?kind) {repeated}"),
        format!("SELECT ?kind {grouped} (?kind AS ?fruit) ?kind {repeated}"),
        format!("SELECT ?fruit {grouped} (STR(?kind) AS ?fruit) (BOUND(?p) AS ?b) {repeated}"),
        format!("SELECT (MIN(?kind) AS ?x) {grouped} (?kind AS ?fruit) HAVING(?fruit = 'pear')"),
        format!("SELECT (MIN(?kind) AS ?x) {grouped} (?kind AS ?fruit) ORDER BY ?fruit LIMIT 1"),
        format!("SELECT * {{ SELECT ?fruit {grouped} (?kind AS ?fruit) {repeated} }}"),
    ] {
        assert_eq!(server.column(&query).await, ["pear"], "{query}");
    }
}

#[tokio::test]
async fn group_by_can_rename_a_variable_in_an_update() {
    let server = Server::embedded(FRUIT, "writable = true").await;
    let update = "INSERT { <urn:stock> <urn:most> ?fruit } WHERE { SELECT ?fruit { ?s ?p ?kind } \
                  GROUP BY (?kind AS ?fruit) HAVING(COUNT(*) > 1) }";
    server.ok("sparql_update", json!({ "update": update })).await;
    assert_eq!(server.column("SELECT ?o { <urn:stock> ?p ?o }").await, ["pear"]);
}

#[tokio::test]
async fn group_by_can_rename_a_variable_but_then_hides_the_old_name() {
    let server = Server::embedded(FRUIT, "").await;
    for columns in ["?kind", "(?kind AS ?other)"] {
        let query = format!("SELECT {columns} {{ ?s ?p ?kind }} GROUP BY (?kind AS ?fruit)");
        server.fails("syntax_error", "sparql_select", json!({ "query": query })).await;
    }
}

#[cfg(target_os = "linux")]
#[tokio::test]
async fn endless_queries_stop_at_their_deadline() {
    let server = Server::embedded(&crate::paging::items(100), "timeout_s = 0.5").await;
    let product = |factor: &dyn Fn(usize) -> String| {
        format!("SELECT (COUNT(*) AS ?n) {{ {} }}", (0..12).map(factor).collect::<String>())
    };
    for query in [
        product(&|n| format!("?s{n} ?p{n} ?o{n} . ")),
        product(&|n| format!("VALUES ?v{n} {{ 0 1 2 3 4 5 6 7 8 9 }} ")),
        product(&|_| format!("VALUES () {{ {} }} ", "()".repeat(10))),
        product(&|_| "{ SELECT ?none { ?s ?p ?o } } ".into()),
    ] {
        let result = server.call("sparql_select", json!({ "query": query })).await;
        assert!(result["code"] == "timeout" || result["code"] == "too_large", "{result}");
        crate::harness::eventually("no thread is running", async || {
            let mut threads = std::fs::read_dir(format!("/proc/{}/task", server.pid)).unwrap();
            threads.all(|thread| {
                !std::fs::read_to_string(thread.unwrap().path().join("stat"))
                    .unwrap_or_default()
                    .contains(") R ")
            })
        })
        .await;
    }
}

#[tokio::test]
async fn queries_that_would_fill_the_memory_are_stopped() {
    let server = Server::embedded("", "timeout_s = 120").await;
    let doubling: String =
        (0..40).map(|n| format!("BIND(CONCAT(?v{n}, ?v{n}) AS ?v{})", n + 1)).collect();
    let long = "a".repeat(100_000);
    for pattern in [
        format!("BIND('ab' AS ?v0) {doubling} FILTER(STRLEN(?v40) > 0)"),
        format!("FILTER(STRLEN(REPLACE('{long}', 'a', '{long}')) > 0)"),
    ] {
        assert_mentions(
            &server
                .fails(
                    "too_large",
                    "sparql_ask",
                    json!({ "query": format!("ASK {{ {pattern} }}") }),
                )
                .await,
            "error",
            "memory",
        );
    }
}

/// What `:r` is described by, and then triples that are none of its business.
pub const DESCRIBED: [&str; 2] = [
    ":r :name 'r' ; :knows :other ; :deep [ :a [ :b [ :c [ :d [ :e 1 ] ] ] ] ] ; :empty [] ; \
     :list ( 1 2 3 4 5 6 7 8 9 10 11 12 13 [ :last true ] ) . :fan :likes :r .",
    ":other :name 'other' ; :deep [ :a 2 ] . :fan :name 'fan' .",
];

pub async fn describes_the_same(server: &Server, dataset: &str) {
    let result = server
        .ok(
            "sparql_describe",
            json!({ "dataset": dataset, "resource_uri": "http://example.org/r", "rdf_format": "nt" }),
        )
        .await;
    let description = text(&result, "description");
    rdf::assert_same(&rdf::turtle(description), &rdf::turtle(DESCRIBED[0]));
    assert!(
        description.starts_with("<http://example.org/r>")
            && description.lines().last().unwrap().contains("likes"),
        "{dataset}"
    );
    assert_eq!(result["truncated"], false, "{dataset}");
}

#[tokio::test]
async fn a_description_has_blank_nodes_and_incoming_triples_from_any_graph() {
    for union in [true, false] {
        let server = Server::embedded(
            &format!(":g {{ {} }} {}", DESCRIBED[0], DESCRIBED[1]),
            &format!("union_default_graph = {union}"),
        )
        .await;
        describes_the_same(&server, "d").await;
    }
}

#[tokio::test]
async fn valid_expressions_have_a_value() {
    let server =
        Server::embedded(":a :big 99999999999999999999999 ; :long 0.33333333333333333333333 .", "")
            .await;
    for (expression, value) in [
        ("0 / 1.5", "0"),
        ("1 / 3 * 1.5", "0.499999999999999999"),
        ("1e0 / 4", "0.25"),
        ("COALESCE(1 / 0, 'none')", "none"),
        ("?big > 100 && ?long > 0.1 && 0.11111111111111111111111 < ?long", "true"),
        (
            r"REGEX('alice', '^\\w{3,32}$') && REGEX('a.c', 'A.C', 'qi') && !REGEX('abc', 'a.c', 'q')",
            "true",
        ),
        (r"REPLACE('ab cd', '^(\\w{1,32}).*', '$1x\\$$10')", "abx$ab0"),
    ] {
        assert_eq!(server.column(&format!("SELECT ({expression} AS ?x) {{ ?s <http://example.org/big> ?big ; <http://example.org/long> ?long }}")).await, [value]);
    }
    server
        .fails(
            "invalid_argument",
            "sparql_ask",
            json!({ "query": "ASK { FILTER(!REGEX('a', '(')) }" }),
        )
        .await;
}

#[tokio::test]
async fn a_description_that_stops_short_says_so() {
    for (member, truncated) in [("[]", false), ("[ :a 1 ]", false), ("[ :a [ :b 1 ] ]", true)] {
        let server =
            Server::embedded(&format!(":r :p ( 1 2 3 4 5 6 7 8 9 10 11 12 {member} ) ."), "").await;
        let result =
            server.ok("sparql_describe", json!({ "resource_uri": "http://example.org/r" })).await;
        assert_eq!(result["truncated"], truncated, "{member}");
    }
}

#[tokio::test]
async fn a_path_of_length_zero_does_not_depend_on_other_graphs() {
    let server =
        Server::embedded(":g1 { :a :p :b } :g2 { :c :p :d }", "union_default_graph = false").await;
    for (body, count) in [
        ("{ GRAPH :g1 { :a :p* ?x } }", 2),
        ("{ GRAPH :g2 { :a :p* ?x } }", 1),
        ("FROM :g1 { :a :p* ?x }", 2),
        ("FROM :g2 { :a :p* ?x }", 1),
        ("{ GRAPH :g1 { ?s ?p ?o } ?x :p? :a }", 1),
    ] {
        let found = server
            .column(&format!("PREFIX : <http://example.org/> SELECT ?x {body} ORDER BY ?x"))
            .await;
        assert_eq!((found.len(), found[0].as_str()), (count, "http://example.org/a"), "{body}");
    }
}
