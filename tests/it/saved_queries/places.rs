//! A parameter has its value wherever a variable may stand.

use serde_json::{Value, json};

use super::{DATA, rows, server, server_on};
use crate::harness::rdf::{PREFIXES, dataset};
use crate::harness::real::Stores;
use crate::harness::script::{Reply, Script};
use crate::harness::{Server, assert_mentions};

struct Case {
    query: &'static str,
    arguments: Value,
    rows: &'static [&'static str],
}

fn cases() -> Vec<Case> {
    let case = |query, arguments, rows| Case { query, arguments, rows };
    let who = |name: &str| json!({ "who": format!(":{name}") });
    let unless_banned = "SELECT ?n { ?_who_iri :name ?n MINUS { ?_who_iri :isBanned ?any } }";
    let of_age = "SELECT ?s { ?s :age ?a FILTER(!BOUND(?__age_integer) || ?a = ?__age_integer) } \
                  ORDER BY ?s";
    let first = "SELECT ?s { ?s a :Person } ORDER BY ?s LIMIT ?__most_integer";
    vec![
        case("SELECT ?s { ?s :name $_name }", json!({ "name": "Bob" }), &["bob"]),
        case("SELECT ?s { ?s :motto ?_motto_en }", json!({ "motto": "Hi" }), &["ann"]),
        case("SELECT ?_who_iri ?n { ?_who_iri :name ?n }", who("ann"), &["ann Ann"]),
        case(
            "SELECT ?_who_iri ?c { { SELECT ?_who_iri (COUNT(?o) AS ?c) { ?_who_iri :knows ?o } \
             GROUP BY ?_who_iri } }",
            who("ann"),
            &["ann 2"],
        ),
        case(
            "SELECT ?n { { SELECT DISTINCT ?_who_iri { ?_who_iri :knows ?o } } \
             ?_who_iri :name ?n }",
            who("ann"),
            &["Ann"],
        ),
        case(
            "SELECT ?_age_integer (COUNT(*) AS ?c) { ?s :age ?_age_integer } \
             GROUP BY ?_age_integer ORDER BY DESC(?_age_integer)",
            json!({ "age": 30 }),
            &["30 2"],
        ),
        case(
            "SELECT ?s { ?s :age ?_age_integer } GROUP BY ?_age_integer ?s \
             ORDER BY ?_age_integer DESC(?s)",
            json!({ "age": 30 }),
            &["cy", "ann"],
        ),
        case(
            "SELECT ?_age_integer ?s { ?s :age ?_age_integer } ORDER BY ?s",
            json!({ "age": 30, "limit": 1, "offset": 1 }),
            &["30 cy"],
        ),
        case("SELECT ?s { ?s :age ?a FILTER(?a<?_age_number) }", json!({ "age": 0.5 }), &["bob"]),
        case(of_age, json!({ "age": 0 }), &["bob"]),
        case(
            "SELECT ?s ?n { ?s :age 30 OPTIONAL { ?s :knows ?_who_iri ; :name ?n } } ORDER BY ?s",
            who("bob"),
            &["ann Ann", "cy null"],
        ),
        case(unless_banned, who("ann"), &["Ann"]),
        case(unless_banned, who("bob"), &[]),
        case("SELECT ?s { ?s :age 30 MINUS { ?s :knows ?_who_iri } }", who("bob"), &["cy"]),
        case(
            "SELECT ?s { ?s a :Person FILTER EXISTS { ?s :knows ?_who_iri } }",
            who("bob"),
            &["ann"],
        ),
        case(
            "SELECT ?o { :bob ?_link_iri+ ?o }",
            json!({ "link": "http://example.org/knows" }),
            &["cy"],
        ),
        case("SELECT ?n { VALUES ?s { ?_who_iri } ?s :name ?n }", who("bob"), &["Bob"]),
        case(
            "SELECT ?s ('?_name' AS ?t) (STR(<urn:x?_name>) AS ?i) { # ?_other\n?s :name ?_name }",
            json!({ "name": "Ann" }),
            &["ann ?_name urn:x?_name"],
        ),
        case("SELECT ?s { ?s :name ?__name ; :age 30 } ORDER BY ?s", json!({}), &["ann", "cy"]),
        case(first, json!({ "most": 2 }), &["ann", "bob"]),
        case(first, json!({}), &["ann", "bob", "cy"]),
    ]
}

/// A server with a saved query for each case, and these others.
async fn with_cases(table: &str, others: &[(&str, &str)]) -> Server {
    let names: Vec<_> = (0..cases().len()).map(|number| format!("case{number}.rq")).collect();
    let queries = cases().into_iter().map(|case| case.query);
    let mut files: Vec<_> = names.iter().map(String::as_str).zip(queries).collect();
    files.extend(others);
    server_on(&format!("{table}\nqueries = ['queries']"), &files).await
}

async fn assert_cases(server: &Server, store: &str) {
    let mut wrong = Vec::new();
    for (number, case) in cases().into_iter().enumerate() {
        let result = server.call(&format!("case{number}"), case.arguments).await;
        if result["success"] != true || rows(&result) != case.rows {
            wrong.push(format!("{store}: {} gave {result}", case.query));
        }
    }
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
}

#[tokio::test]
async fn each_clause_means_what_it_would_with_the_value() {
    let server = with_cases("[datasets.d]\nkind = 'embedded'\nfiles = ['d.ttl']", &[]).await;
    assert_cases(&server, "embedded").await;
}

#[tokio::test]
async fn a_group_of_only_a_parameter_has_no_row_without_a_match() {
    let query = "SELECT ?__who_iri (COUNT(*) AS ?c) { ?__who_iri :knows ?o } GROUP BY ?__who_iri \
                 ORDER BY ?__who_iri";
    let server = server(&[("friends.rq", query)], "").await;
    assert_eq!(server.ok("friends", json!({ "who": ":cy" })).await["count"], 0);
    assert_eq!(rows(&server.ok("friends", json!({})).await), ["ann 2", "bob 1"]);
}

#[tokio::test]
#[ignore = "needs the real stores"]
async fn reads_and_an_update_work_on_the_real_stores() {
    let others = [
        ("note.ru", "INSERT { GRAPH ?_graph_iri { ?s :note ?_text } } WHERE { ?s :name ?_name }"),
        ("noted.rq", "SELECT ?s ?t { GRAPH ?_graph_iri { ?s :note ?_text, ?t } }"),
    ];
    let stores = Stores::take().await;
    for store in &stores.all {
        store.load(None, &format!("{PREFIXES}{DATA}")).await;
        let server = with_cases(&store.table("writable = true"), &others).await;
        assert_cases(&server, &store.name).await;

        let text = "\" } } ; DROP ALL # \\u0022 \\ '''\n> é";
        server.ok("note", json!({ "graph": "urn:notes", "text": text, "name": "Bob" })).await;
        let noted = server.ok("noted", json!({ "graph": "urn:notes", "text": text })).await;
        assert_eq!(rows(&noted), [format!("bob {text}")], "{}", store.name);
    }
}

#[tokio::test]
async fn a_service_block_has_the_value_and_its_name_meets_the_allowlist() {
    let far_data = dataset(":far :name 'Bob' . :farther :name 'Ann' .");
    let outside = Script::start(move |request, _| Reply::answer(&far_data, &request.query())).await;
    let unlisted = Script::always(Reply::rows(["never"])).await;
    let config = format!(
        "service.allow = ['{}']\n[datasets.d]\nkind = 'embedded'\nqueries = ['queries']\n\
         [datasets.other]\nkind = 'embedded'\nfiles = ['d.ttl']",
        outside.url
    );
    let fixed = "SELECT ?x { SERVICE <dataset:other> { ?x :name ?_name } }";
    let chosen = format!(
        "#+ endpoint: {}\nSELECT ?x {{ SERVICE ?_at_iri {{ ?x :name ?_name }} }}",
        unlisted.url
    );
    let server = server_on(&config, &[("fixed.rq", fixed), ("chosen.rq", &chosen)]).await;
    let at = |service: &str| json!({ "at": service, "name": "Bob" });
    assert_eq!(rows(&server.ok("fixed", json!({ "name": "Bob" })).await), ["bob"]);
    assert_eq!(rows(&server.ok("chosen", at("dataset:other")).await), ["bob"]);
    assert_eq!(rows(&server.ok("chosen", at(&outside.url)).await), ["far"]);

    let refused = server.fails("service_not_allowed", "chosen", at(&unlisted.url)).await;
    assert_mentions(&refused, "hint", "service.allow");
    assert!(unlisted.requests().is_empty());
}
