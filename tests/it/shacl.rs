//! `validate_shacl`, beyond the W3C tests.

use serde_json::{Value, json};

use crate::harness::rdf::PREFIXES;
use crate::harness::script::{Reply, Script};
use crate::harness::{Server, assert_mentions, each};

fn arguments(data: &str, shapes: &str) -> Value {
    json!({ "data_graph": format!("{PREFIXES}{data}"), "shapes_graph": format!("{PREFIXES}{shapes}") })
}

/// The local names of one field of the violations.
async fn found(server: &Server, data: &str, shapes: &str, field: &str) -> Vec<String> {
    let result = server.ok("validate_shacl", arguments(data, shapes)).await;
    assert_eq!(result["conforms"], result["violation_count"] == 0);
    each(&result["violations"], field)
        .iter()
        .map(|text| text.replace("http://example.org/", ""))
        .collect()
}

#[tokio::test]
async fn values_are_judged_as_the_specification_says() {
    let server = Server::demo().await;
    for (constraint, good, bad) in [
        ("sh:datatype xsd:date", r#""2024-02-29"^^xsd:date"#, r#""2023-02-29"^^xsd:date"#),
        ("sh:datatype xsd:gYear", r#""1999"^^xsd:gYear"#, r#""99x"^^xsd:gYear"#),
        ("sh:datatype xsd:int", r#""05"^^xsd:int"#, "5"),
        ("sh:datatype xsd:byte", r#""127"^^xsd:byte"#, r#""128"^^xsd:byte"#),
        (
            "sh:datatype xsd:integer",
            "123456789012345678901234567890123456789012",
            r#""1.0"^^xsd:integer"#,
        ),
        ("sh:datatype xsd:double", r#""-INF"^^xsd:double"#, r#""infinity"^^xsd:double"#),
        (r"sh:pattern '^\\w{3,200}$', '^(?!x)'", "'alice'", "'xavier'"),
        (r"sh:pattern '^[a-z-[aeiou]]+ \\i\\c* [\\w-.]$' ; sh:flags 'ix'", "'Bc_1-'", "'e_1-'"),
        ("sh:languageIn ( '*' )", "'a'@en", "'a'"),
        ("sh:maxLength 3", r#""äöü""#, r#""abcd""#),
        ("sh:minLength 3", r#""abc""#, r#""äö""#),
        ("sh:minInclusive 5", "123456789012345678901234567890", "4.9"),
        (
            r#"sh:maxExclusive "PT10H"^^xsd:duration"#,
            r#""PT9H"^^xsd:duration"#,
            r#""P1D"^^xsd:duration"#,
        ),
        (
            r#"sh:minInclusive "0900-01-01"^^xsd:date"#,
            r#""10000-01-01"^^xsd:date"#,
            r#""-1000-01-01"^^xsd:date"#,
        ),
        (
            r#"sh:in ( "2020-01-01T00:00:00.000Z"^^xsd:dateTime )"#,
            r#""2020-01-01T00:00:00.000Z"^^xsd:dateTime"#,
            "1",
        ),
        ("sh:class :A, :B", ":ab", ":a"),
        ("sh:not [ sh:class :C ], [ sh:class :B ]", ":a", ":ab"),
        ("sh:or ( [ sh:class :A ] ), ( [ sh:class :B ] )", ":ab", ":a"),
        ("sh:node [ sh:class :A ], [ sh:class :B ]", ":ab", ":a"),
        ("sh:closed true ; sh:ignoredProperties ( rdf:type )", ":a", ":more"),
        ("sh:node [ sh:equals :q ]", ":self", "1"),
    ] {
        let data = format!(
            ":good :p {good} . :bad :p {bad} . :a a :A . :ab a :A, :B . :more :q 1 . :self :q \
             :self ."
        );
        let shapes =
            format!(":S sh:targetSubjectsOf :p ; sh:property [ sh:path :p ; {constraint} ] .");
        assert_eq!(found(&server, &data, &shapes, "focus_node").await, ["bad"], "{constraint}");
    }
}

#[tokio::test]
async fn queries_work_on_blank_nodes_in_targets_and_inside_other_shapes() {
    let server = Server::demo().await;
    let data = "[] a :T ; :age -1 . [] a :T ; :age 3 . :x a :U ; :age -2 ; :knows :y . :y :age -3 \
                . :z :knows :w . :w :age 1 .";
    let negative = r#"sh:sparql [ sh:message "{?value} is negative" ; sh:select "SELECT $this ?value { $this <http://example.org/age>+ ?value FILTER(?value < 0) }" ]"#;
    assert_eq!(
        found(&server, data, &format!(":S sh:targetClass :T ; {negative} ."), "message").await,
        ["-1 is negative"]
    );
    let target = r#"sh:target [ a sh:SPARQLTarget ; sh:select "SELECT ?this { VALUES ?c { <http://example.org/U> } ?this a ?c }" ]"#;
    assert_eq!(found(&server, data, &format!(":S {target} ; {negative} ."), "value").await, ["-2"]);
    let nested = format!(
        ":S sh:targetSubjectsOf :knows ; sh:property [ sh:path :knows ; sh:node [ {negative} ] ] ."
    );
    assert_eq!(found(&server, data, &nested, "focus_node").await, ["x"]);
    let typed = r#":Of a sh:SPARQLTargetType ; sh:parameter [ sh:path :kind ] ; sh:select "SELECT ?this { ?this a $kind }" ."#;
    assert_eq!(
        found(
            &server,
            data,
            &format!("{typed} :S sh:target [ a :Of ; :kind :U ] ; sh:class :T ."),
            "focus_node"
        )
        .await,
        ["x"]
    );
}

#[tokio::test]
async fn a_fault_in_a_cycle_reaches_every_node_that_depends_on_it() {
    let server = Server::demo().await;
    let shapes = ":S sh:targetSubjectsOf :knows ; sh:property [ sh:path :name ; sh:minCount 1 ], \
                  [ sh:path :knows ; sh:node :S ] .";
    let ring = ":a :knows :b . :b :knows :c . :c :knows :a, :b . :x :knows :y ; :name 1 . :y \
                :knows :x ; :name 1 .";
    for nameless in ["a", "b", "c"] {
        let names: String = ["a", "b", "c"]
            .iter()
            .filter(|node| **node != nameless)
            .map(|node| format!(":{node} :name 1 ."))
            .collect();
        let mut nodes = found(&server, &format!("{ring}{names}"), shapes, "focus_node").await;
        nodes.dedup();
        assert_eq!(nodes, ["a", "b", "c"], "{nameless}");
    }
    let chain: String =
        (0..3000).map(|n| format!(":n{n} :knows :n{} ; :name 1 .", (n + 1) % 3000)).collect();
    assert!(found(&server, &chain, shapes, "focus_node").await.is_empty());
}

#[tokio::test]
async fn nothing_conforms_over_a_constraint_that_was_not_evaluated() {
    let (server, spy) = (Server::demo().await, Script::always(Reply::rows([1])).await);
    let service = format!(
        r#"sh:sparql [ sh:select "SELECT $this {{ SERVICE <{}> {{ ?s ?p ?o }} }}" ]"#,
        spy.url
    );
    for (code, shape, words) in [
        ("unsupported", "sh:js [ sh:jsFunctionName 'f' ]", "sh:js"),
        ("unsupported", "sh:expression [ sh:path :p ]", "sh:expression"),
        ("unsupported", "sh:property [ sh:path :p ; sh:mincount 1 ]", "sh:mincount"),
        (
            "unsupported",
            "sh:or ( [ <http://datashapes.org/dash#singleLine> true ] )",
            "dash:singleLine",
        ),
        ("unsupported", "sh:target [ a :Custom ]", "sh:target"),
        (
            "unsupported",
            ":mine 1 . :C a sh:ConstraintComponent ; sh:parameter [ sh:path :mine ]",
            "no SPARQL validator",
        ),
        ("unsupported", "sh:not :S", "example.org/S"),
        ("unsupported", "sh:class :C . :T sh:TargetClass :C", "sh:TargetClass"),
        ("invalid_argument", "sh:property [ sh:path :p ; sh:pattern '(' ]", "regular expression"),
        ("invalid_argument", "sh:property [ sh:minCount 1 ]", "sh:path"),
        ("invalid_argument", "sh:node :Missing", "not among the shapes"),
        ("invalid_argument", "sh:property [ sh:path :p ; sh:minCount 'many' ]", "whole number"),
        ("invalid_argument", "sh:in :a", "list"),
        (
            "invalid_argument",
            "sh:property [ sh:path _:p ] . _:p sh:inversePath _:p",
            "contains itself",
        ),
        ("syntax_error", "sh:sparql [ sh:select 'SELECT $this {' ]", "in the query"),
        (
            "unsafe_query",
            "sh:sparql [ sh:select 'SELECT $this { FILTER(<bif:http_get>(1)) }' ]",
            "http_get",
        ),
        ("service_not_allowed", &service, "SERVICE"),
    ] {
        let result = server
            .fails(
                code,
                "validate_shacl",
                arguments(":a :p 1 .", &format!(":S sh:targetNode :a ; {shape} .")),
            )
            .await;
        assert_mentions(&result, "error", words);
        assert_eq!((&result["conforms"], &result["violations"]), (&json!(false), &json!([])));
    }
    assert!(spy.requests().is_empty());
    let idle = server
        .ok("validate_shacl", arguments(":a a :T .", ":S sh:targetClass :Other ; sh:class :X ."))
        .await;
    assert_mentions(&idle, "warning", "nothing was checked");
}

#[tokio::test]
async fn the_count_is_whole_when_the_list_is_cut() {
    let data: String = (0..500).map(|n| format!(":n{n} a :T .")).collect();
    let mut arguments =
        arguments(&data, ":S sh:targetClass :T ; sh:severity sh:Info ; sh:class :X .");
    arguments["maxBytes"] = 2000.into();
    let result = Server::demo().await.ok("validate_shacl", arguments).await;
    assert_eq!(
        (&result["violation_count"], &result["truncated"], &result["conforms"]),
        (&json!(500), &json!(true), &json!(false))
    );
    assert!((1000..=2000).contains(&result["violations"].to_string().len()));
}

#[cfg(unix)]
#[tokio::test]
async fn shapes_come_only_from_the_root_and_from_allowed_urls() {
    let shapes = format!("{PREFIXES}:S sh:targetNode :a ; sh:class :X .");
    let site = Script::always(Reply::new(200, "text/turtle", &shapes)).await;
    let config = format!(
        "files.root = 'root'\nfetch.allow = ['{}/ok/']\n[datasets.off]\nenabled = false",
        site.url
    );
    let server =
        Server::with_files(&config, &[("root/my shapes.ttl", &shapes), ("secret.ttl", &shapes)])
            .await;
    std::os::unix::fs::symlink(server.path("secret.ttl"), server.path("root/link.ttl")).unwrap();
    let with =
        |shapes: &str| json!({ "data_graph": "<urn:a> <urn:b> 1 .", "shapes_graph": shapes });
    for source in [
        "my shapes.ttl",
        &format!("{}/ok/s.ttl", site.url),
        server.path("root/my shapes.ttl").to_str().unwrap(),
    ] {
        assert_eq!(server.ok("validate_shacl", with(source)).await["violation_count"], 1);
    }
    for path in ["../secret.ttl", "link.ttl", server.path("secret.ttl").to_str().unwrap()] {
        server.fails("forbidden", "validate_shacl", with(path)).await;
    }
    for url in [
        format!("{}/s.ttl", site.url),
        format!("{}/ok/../s.ttl", site.url),
        format!("file://{}", server.path("secret.ttl").display()),
    ] {
        server.fails("url_not_allowed", "validate_shacl", with(&url)).await;
    }
    server.fails("not_found", "validate_shacl", with("absent.ttl")).await;
    assert_eq!(site.requests().len(), 1);
}

#[tokio::test]
async fn what_bears_on_no_verdict_is_passed_over_and_named() {
    let server = Server::demo().await;
    let needs_name = ":S sh:targetClass :C ; sh:property [ sh:path :name ; sh:minCount 1 ]";
    for (more, named) in [
        ("; sh:colour 'red'", "sh:colour"),
        (
            "; sh:rule [ a sh:TripleRule ; sh:subject sh:this ; sh:predicate :name ; sh:object \
             'x' ]",
            "not run",
        ),
        (". :T sh:targetClass :Absent ; sh:property :Undefined", "Undefined"),
    ] {
        let result = server
            .ok("validate_shacl", arguments(":a a :C .", &format!("{needs_name} {more} .")))
            .await;
        assert_eq!(result["violation_count"], 1);
        assert_mentions(&result, "warning", named);
    }
    for unevaluated in [
        "sh:property [ sh:path :name ; sh:minCuont 1 ]",
        "sh:property :Undefined",
        "sh:not :Undefined",
        "sh:properties [ sh:path :name ; sh:minCount 1 ]",
        "<https://www.w3.org/ns/shacl#class> :D",
    ] {
        let result = server
            .call(
                "validate_shacl",
                arguments(":a a :C .", &format!(":S sh:targetClass :C ; {unevaluated} .")),
            )
            .await;
        assert_eq!(result["success"], false, "{unevaluated}");
    }
}

#[tokio::test]
async fn shapes_may_use_their_files_prefixes_and_surrogate_pairs() {
    let server = Server::demo().await;
    for constraint in [
        r#"sh:sparql [ sh:select "SELECT $this { $this :name '🐝' }" ]"#,
        r#"sh:property [ sh:path :name ; sh:pattern "^([a-z]|[\\uD840-\\uD87F][\\uDC00-\\uDFFF])*$" ]"#,
    ] {
        let shapes = format!(":S sh:targetSubjectsOf :name ; {constraint} .");
        assert_eq!(
            found(&server, ":a :name 'bee', '𠮷' . :b :name '🐝' .", &shapes, "focus_node").await,
            ["b"],
            "{constraint}"
        );
    }
}

#[tokio::test]
async fn data_in_named_graphs_is_validated_as_their_union() {
    let server = Server::demo().await;
    let shapes = ":S sh:targetClass :C ; sh:property [ sh:path :name ; sh:minCount 1 ] .";
    assert_eq!(
        found(&server, ":a a :C . :g { :a :name 'A' . :b a :C }", shapes, "focus_node").await,
        ["b"]
    );
}

#[tokio::test]
async fn subclass_axioms_count_wherever_they_are_kept() {
    let shapes = format!(
        "{PREFIXES}:S sh:targetClass :Boat ; sh:property [ sh:path :berth ; sh:class :Place ; \
         sh:minCount 1 ] ."
    );
    let axioms = ":Yawl rdfs:subClassOf :Boat . :Quay rdfs:subClassOf :Place .";
    let data = format!("{PREFIXES}:a a :Yawl ; :berth :q . :q a :Quay . :b a :Yawl .");
    for (setting, stored) in [
        ("ontology = ['o.ttl']", String::new()),
        ("schema_graphs = ['urn:o']", format!("<urn:o> {{ {axioms} }}")),
    ] {
        let config = format!(
            "[datasets.d]\nkind = 'embedded'\nfiles = ['d.trig']\nshapes = ['s.ttl']\n{setting}"
        );
        let files = [
            ("d.trig", format!("{data}{stored}")),
            ("s.ttl", shapes.clone()),
            ("o.ttl", format!("{PREFIXES}{axioms}")),
        ];
        let server = Server::with_files(&config, &files).await;
        for (scope, count) in [
            (json!({ "fullGraph": true }), 1),
            (json!({ "entityUri": "http://example.org/a" }), 0),
            (json!({ "entityUri": "http://example.org/b" }), 1),
        ] {
            assert_eq!(
                server.ok("shacl_validate", scope).await["violationCount"],
                count,
                "{setting}"
            );
        }
    }
}
