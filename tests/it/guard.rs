//! What the guard refuses, what it lets through, and how it explains itself.

use serde_json::json;

use crate::harness::script::{Reply, Script};
use crate::harness::{Server, assert_mentions, nest, text};

const REFUSED: &[(&str, &str)] = &[
    // Updates, which Virtuoso runs when they come as `query=`.
    ("read_only", "INSERT DATA { GRAPH <urn:g> { <urn:a> <urn:b> <urn:c> } }"),
    ("read_only", "# SELECT\ndelete where { ?s ?p ?o }"),
    ("read_only", "SELECT * {} ; DROP ALL"),
    ("read_only", "PREFIX a: <urn:a> LOAD <http://out.example/x>"),
    ("read_only", "WITH <urn:g> DELETE { ?s ?p ?o } WHERE { ?s ?p ?o }"),
    // Vendor functions and pragmas that fetch or load code.
    ("unsafe_query", "SELECT (bif:http_get('http://out.example/') AS ?x) {}"),
    ("unsafe_query", "SELECT (sql:HTTP_CLIENT('http://out.example/') AS ?x) {}"),
    ("unsafe_query", "SELECT (<http_client>('http://out.example/') AS ?x) {}"),
    ("unsafe_query", "PREFIX x: <bif:> SELECT (x:http_get('http://out.example/') AS ?x) {}"),
    ("unsafe_query", "PREFIX x: <bif:http_> SELECT * { FILTER x:get('http://out.example/') }"),
    ("unsafe_query", "PREFIX bif: <http://fn.example/> SELECT (bif:http_get('u') AS ?x) {}"),
    (
        "unsafe_query",
        "PREFIX x: <urn:evil:> PREFIX x: <http://fn.example/> SELECT (x:f(1) AS ?x) {}",
    ),
    ("unsafe_query", "SELECT * { ?s ?p ?o } ORDER BY <urn:f>(?o)"),
    ("unsafe_query", "SELECT (xsd:shell('x') AS ?x) {}"),
    ("unsafe_query", "DEFINE get:soft 'soft' SELECT * FROM <http://out.example/> { ?s ?p ?o }"),
    ("unsafe_query", "DEFINE input:grab-all 'yes' SELECT * { ?s ?p ?o }"),
    ("unsafe_query", "SELECT * FROM <http://out.example/> OPTION (get:soft 'soft') { ?s ?p ?o }"),
    ("unsafe_query", "SELECT (<java:java.lang.Runtime>(1) AS ?x) {}"),
    ("unsafe_query", "SELECT * { ?s <JAVA:org.example.Loader> ?o }"),
    // Text that stores split differently.
    ("unsafe_query", "SELECT * { #\r BIND('''\n SERVICE <http://out.example/> {} #''' AS ?x)\n}"),
    ("unsafe_query", "SELECT * { \\u0053ERVICE <http://out.example/> {} }"),
    ("unsafe_query", "SELECT * { ?s ?p \"\\u0022 SERVICE <http://out.example/> {} #\"\n}"),
    ("unsafe_query", "SELECT * { ?s ?p '\\U00000027 SERVICE <http://out.example/> {} #'\n}"),
    ("unsafe_query", "SELECT * { ?s ?p \"\\u005C\\\" SERVICE <http://out.example/> {} #\"\n}"),
    ("unsafe_query", "SELECT * { # \\u000A SERVICE <http://out.example/> {}\n}"),
    ("unsafe_query", "SELECT * {} #\0"),
    // SERVICE in every disguise.
    ("service_not_allowed", "SELECT * { SERVICE <http://out.example/> {} }"),
    ("service_not_allowed", "SELECT * { SERVICE <http://in.example/sparql/../x> {} }"),
    ("service_not_allowed", "PREFIX o: <http://out.example/> SELECT * { SERVICE o:sparql {} }"),
    ("service_not_allowed", "BASE <http://out.example/> SELECT * { SERVICE SILENT <sparql> {} }"),
    ("service_not_allowed", "select*{service<http://out.example/>{}}"),
    ("service_not_allowed", "SELECT * {} ORDER BY (EXISTS { SERVICE <http://out.example/> {} })"),
    ("service_not_allowed", "SELECT * { VALUES ?v { <http://in.example/sparql> } SERVICE ?v {} }"),
    (
        "service_not_allowed",
        "SELECT * { SERVICE <http://in.example/sparql> { SERVICE <http://out.example/> {} } }",
    ),
    ("service_not_allowed", "PREFIX : <http://out.example/> SELECT * { SERVICE:x {} }"),
    (
        "service_not_allowed",
        "PREFIX a: <urn:a> PREFIX o: <http://out.example/> SELECT * { ?s ?p a:b.c.SERVICEo:x {} }",
    ),
    (
        "service_not_allowed",
        "PREFIX f: <http://aws.amazon.com/neptune/vocab/v01/services/fts#> SELECT * { SERVICE f:search { f:config f:endpoint 'http://out.example/' } }",
    ),
];

const ALLOWED: &str = "functions = ['http://fn.example/']\n[service]\n\
    allow = ['http://in.example/sparql', 'http://aws.amazon.com/neptune/vocab/v01/services/fts#search']";

#[tokio::test]
async fn a_refused_query_sends_the_store_nothing() {
    let store = Script::always(Reply::rows([1])).await;
    for vendor_syntax in [false, true] {
        let server = store
            .server(&format!("writable = true\nvendor_syntax = {vendor_syntax}\n{ALLOWED}"))
            .await;
        for (code, query) in REFUSED {
            for tool in ["sparql_select", "sparql_ask", "sparql_construct", "sparql_query"] {
                assert_eq!(
                    server.fails(code, tool, json!({ "query": query })).await["statusCode"],
                    403
                );
            }
        }
        for query in [
            "PREFIX x: <> SELECT (x:http_client('u') AS ?x) {}",
            "SELECT * { FILTER(1<bif:http_get('u')>0) }",
            "SELECT * { FILTER(?a<'>') SERVICE <http://out.example/> {} FILTER(?a<'>') }",
            "SELECT * { FILTER(?a<1#>'''\n) SERVICE <http://out.example/> {} #''')\n}",
            "SELECT * { SERVICESILENT <http://out.example/> {} }",
            "SELECT * { ?s ?p `bif:http_get('u')` }",
            "SELECT * {} ; SELECT http_get('u')",
        ] {
            assert_eq!(
                server.call("sparql_query", json!({ "query": query })).await["success"],
                false,
                "{query}"
            );
        }
    }
    assert_eq!(store.requests().len(), 0, "{:?}", store.requests());
}

#[tokio::test]
async fn harmless_queries_are_sent_as_they_were_written() {
    let store = Script::always(Reply::rows([1])).await;
    let server = store.server(ALLOWED).await;
    for query in [
        "SELECT ?x { ?x ?insert 'DROP ALL; SERVICE <http://out.example/> {}' } # DELETE\r\nLIMIT 1",
        "PREFIX service: <urn:s:> SELECT ?x { ?x service:load <urn:a#delete> . SERVICE <http://in.example/sparql> {} } LIMIT 1",
        "PREFIX ec: <urn:ec:> SELECT ?x { ?x ec:1.1.1.353 TRUE, ec:a\\,b%20c, ( ec:x 1 ) } LIMIT 1",
        "SELECT (COUNT(*) AS ?n) ((?n + 2) * 3 AS ?x) { ?s ?p 'caf\\u00E9' } LIMIT 1",
        "SELECT (<http://fn.example/f>(1) AS ?x) { FILTER(?a<?b && ?c>?d || ?a<3) } LIMIT 1",
    ] {
        server.select(query).await;
        assert_eq!(store.requests().last().unwrap().query(), query);
    }
}

#[tokio::test]
async fn vendor_syntax_is_forwarded_only_where_it_is_turned_on() {
    let store = Script::always(Reply::rows([1])).await;
    let (strict, lenient) =
        (store.server("").await, store.server("kind = 'virtuoso'\nvendor_syntax = true").await);
    for query in [
        "SELECT COUNT(*) { ?s ?p ?o }",
        "SELECT COUNT(*) { <urn:dataset:1> ?p ?o }",
        "SELECT ?x, ?y { ?x ?p ?y . ?y bif:contains 'word' OPTION (score ?n) }",
        "DEFINE input:inference 'rules' SELECT ?x { ?x ?p <relative> }",
        "SELECT ?x WITH { SELECT ?x { ?x ?p ?o } } AS %a WHERE { INCLUDE %a }",
    ] {
        assert_eq!(strict.call("sparql_select", json!({ "query": query })).await["success"], false);
        assert_eq!(lenient.select(query).await["rows"], json!([{ "x": "1" }]));
        assert!(store.requests().last().unwrap().query().starts_with(query));
    }
}

#[tokio::test]
async fn missing_prefixes_are_added_with_a_warning() {
    let store = Script::always(Reply::rows([1])).await;
    let server = store.server("kind = 'wikidata'\nprefixes = { my = 'urn:my:' }").await;
    let result = server
        .select(
            "BASE <urn:b> PREFIX rdf: <urn:own:>\nSELECT ?x { ?x rdf:a my:b ; wdt:P31 [] SERVICE \
             wikibase:label {} } LIMIT 1",
        )
        .await;
    assert_mentions(&result, "warning", "PREFIX my: <urn:my:>");
    assert_eq!(
        store.requests()[0].query(),
        "BASE <urn:b> PREFIX rdf: <urn:own:>\nPREFIX my: <urn:my:> PREFIX wdt: <http://www.wikidata.org/prop/direct/> \
         PREFIX wikibase: <http://wikiba.se/ontology#> SELECT ?x { ?x rdf:a my:b ; wdt:P31 [] SERVICE wikibase:label {} } LIMIT 1"
    );
}

#[tokio::test]
async fn syntax_errors_say_where_and_what() {
    let server = Server::demo().await;
    for (query, line, column, words) in [
        ("SELECT * {\n  ?s rdsf:label ?o }", 2, 6, "`rdsf:` is not declared"),
        ("SELECT * WHERE {\n  ?s ?p ?o", 1, 16, "never closed"),
        ("SELECT * WHERE { ?s ?p ?o\n ?a ?b ?c }", 2, 2, "unexpected `?a`"),
        ("SELECT * WHERE { ?s rdfs:label }", 1, 32, "unexpected `}`"),
        ("SELECT * { FILTER(LOWER(?o)) }", 1, 19, "LCASE"),
        ("SELECT * { ?s ?p <http://e/a b> }", 1, 18, "%20"),
        ("@prefix x: <urn:x> . SELECT * {}", 1, 1, "no `@`"),
        ("SELECT * { ?s ?p ?o BIND(1 AS ?o) }", 1, 35, "already bound"),
        ("SELECT * {};", 1, 12, "does not end with"),
        ("SELCT * {}", 1, 1, "nearest keyword is SELECT"),
        ("SELECT ?a, ?b {}", 1, 10, "without commas"),
        ("SELECT COUNT(*) {}", 1, 8, "AS ?name"),
        ("SELECT * { ?s ?p 'é' FILTER REGEX(?s, '\\d') }", 1, 40, "Double the backslash"),
        ("SELECT * { ?s ?p “x” }", 1, 18, "straight quotes"),
        ("SELECT * { ?s ?p '''a\nb''' } LIMIT 1 ORDER BY ?s", 2, 16, "in that order"),
        ("SELECT ?s (COUNT(*) AS ?n) { ?s ?p ?o }", 1, 40, "GROUP BY"),
        ("SELECT * { FILTER(?a<?b&&?c>?d) }", 1, 21, "spaces around"),
    ] {
        let error = server.fails("syntax_error", "sparql_select", json!({ "query": query })).await;
        assert_eq!((&error["line"], &error["column"]), (&json!(line), &json!(column)), "{error}");
        assert!(
            format!("{} {}", text(&error, "error"), text(&error, "hint")).contains(words),
            "{error}"
        );
    }
    assert_mentions(
        &server.fails("wrong_query_form", "sparql_select", json!({ "query": "ASK {}" })).await,
        "hint",
        "sparql_ask",
    );
}

#[tokio::test]
async fn no_shape_of_query_crashes_or_hangs_the_server() {
    let server =
        Server::embedded(":a :p :a .", "prefixes = { e = 'http://example.org/' }\ntimeout_s = 60")
            .await;
    let in_filter = |open: &'static str, close: &'static str| {
        move |n, core: &str| format!("ASK {{ FILTER({}) }}", nest(open, core, close, n))
    };
    let in_object = |open: &'static str, close: &'static str| {
        move |n, core: &str| format!("ASK {{ ?s ?p {} }}", nest(open, core, close, n))
    };
    type Shape<'a> = &'a dyn Fn(usize, &str) -> String;
    let shapes: &[Shape<'_>] = &[
        &in_filter("(", ")"),
        &in_filter("!(", ")"),
        &in_filter("!", ""),
        &in_filter("-(", ")"),
        &in_filter("1||", ""),
        &in_filter("1+", ""),
        &in_filter("1 -1 *", ""),
        &in_filter("REPLACE(", ",'a','b')"),
        &in_filter("SUBSTR(", ",1)"),
        &in_filter("REGEX(", ",'a')"),
        &in_filter("BNODE(", ")"),
        &in_filter("IF(1,1,", ")"),
        &in_filter("COALESCE(", ")"),
        &in_filter("1 IN (", ")"),
        &in_filter("1 NOT IN (", ")"),
        &in_filter("(", " IN (1, 2))"),
        &in_filter("xsd:string(", ")"),
        &in_filter("GROUP_CONCAT(", ")"),
        &in_filter("COUNT(DISTINCT ", ")"),
        &in_filter("NOT EXISTS { FILTER(", ") }"),
        &in_filter("!EXISTS { FILTER(", ") }"),
        &in_filter("EXISTS { FILTER xsd:string(", ") }"),
        &in_filter("EXISTS { SELECT * {} ORDER BY xsd:string(", ") }"),
        &in_object("(", ")"),
        &in_object("[ ?p ", "]"),
        &in_object("[ e:p ", "]"),
        &in_object("<< ?s ?p ", ">>"),
        &in_object("<<( ?s ?p ", ")>>"),
        &in_object("1 {| ?p ", "|}"),
        &in_object("1 { ?s ?p ", "}"),
        &in_object("1 { SELECT * { ?s ?p ", "} }"),
        &in_object("1 OPTIONAL { ?s ?p ", "}"),
        &in_object("1 {} UNION {} ?s ?p ", ""),
        &in_object("1 OPTIONAL {} ?s ?p ", ""),
        &in_object("1 FILTER(1) ?s ?p ", ""),
        &in_object("1 . ?s ?p ", ""),
        &in_object("[], ", ""),
        &|n, core| format!("ASK {{ ?s e:p* {}{core} }}", "1,".repeat(n)),
        &|n, core| format!("ASK {{ <urn:{}> ?p {}{core} }}", "x".repeat(n * 20), "1,".repeat(n)),
        &|n, core| format!("ASK {{ ?s ?p {core} }} GROUP BY {0} HAVING {0}", "(1)".repeat(n)),
        &|n, core| {
            format!(
                "ASK {{ ?s ?p {core} {} }}",
                (0..n).map(|i| format!("OPTIONAL {{ ?s ?p ?v{i} }}")).collect::<String>()
            )
        },
        &|n, core| {
            format!(
                "ASK {{ ?s ?p {core} {} }}",
                (0..n).map(|i| format!("BIND(1 AS ?v{i})")).collect::<String>()
            )
        },
        &|n, core| format!("ASK {{ ?s ?p {core} {} }}", "MINUS {} ".repeat(n)),
        &|n, core| format!("ASK {{ ?s ?p {core} {{}} {} }}", "UNION {} ".repeat(n)),
        &in_object("1 GRAPH ?g { SELECT * { ?s ?p ", "} }"),
        &|n, core| format!("ASK {{ ?s {} {core} }}", nest("(", "e:p", ")*", n)),
        &|n, core| format!("ASK {{ ?s {} {core} }}", nest("e:p/", "e:p", "", n)),
        &|n, core| format!("ASK {{ ?s {} {core} }}", nest("e:p|", "e:p", "", n)),
        &|n, core| format!("ASK {{ FILTER(?x IN ({}{core})) }}", "2,".repeat(n)),
        &|n, core| format!("SELECT * {{ ?s ?p {core} }} ORDER BY {}", "?s ".repeat(n)),
        &|n, core| {
            format!(
                "SELECT {} {{ ?s ?p {core} }}",
                (0..n).map(|i| format!("?v{i} ")).collect::<String>()
            )
        },
    ];
    for shape in shapes {
        for size in [10, 30, 900, 40_000] {
            // A fault at the core makes the parser try every other reading on its way out.
            for core in ["1", "1 ;"] {
                let query = shape(size, core);
                let result = server.call("sparql_query", json!({ "query": query })).await;
                assert!(
                    !["internal", "timeout"].map(Some).contains(&result["code"].as_str()),
                    "{query:.80} at {size}: {result}"
                );
            }
        }
    }
    server
        .fails(
            "too_large",
            "sparql_select",
            json!({ "query": format!("SELECT * {{}} #{}", "x".repeat(1_000_000)) }),
        )
        .await;
}
