//! The reasons that come with an empty answer.

use std::collections::BTreeMap;

use serde_json::{Value, json};
use spargebra::SparqlParser;

use crate::harness::rdf::PREFIXES;
use crate::harness::real::Stores;
use crate::harness::script::{Reply, Script};
use crate::harness::{Server, corpus, each, text};

const DATA: &str = ":ann a :Person ; :name \"Ann\"@en ; :age 5 ; :code \"7\" ; :worksAt :acme ; \
                    :hasManager :bob . :bob a :Person . :acme a :Firm ; :city \"Oslo\" .";

async fn diagnosis(server: &Server, pattern: &str) -> Value {
    let result =
        server.select(&format!("PREFIX : <http://example.org/> SELECT * {{ {pattern} }}")).await;
    assert_eq!(result["count"], 0, "{pattern}");
    result["diagnosis"].clone()
}

/// `scope` stands in front of each pattern.
async fn assert_kinds(server: &Server, scope: &str) {
    for (pattern, kind, suggestion) in [
        ("?s :worksat ?o", "unknown_predicate", ":worksAt"),
        ("?s :manager/:name ?o", "unknown_predicate", ":hasManager"),
        ("?s <http://schema.org/name> ?o", "unknown_predicate", ":name"),
        ("?s :colour ?o OPTIONAL { ?s :other ?x }", "unknown_predicate", ""),
        ("?s a :Persons", "unknown_class", ":Person"),
        ("?s :worksAt :acne", "unknown_iri", ":acme"),
        ("VALUES ?s { :Ann } ?s :age ?o", "unknown_iri", ":ann"),
        ("?s :name 'Ann'", "language_tag", "\"Ann\"@en"),
        ("?s :city ?c FILTER(?c = 'Oslo'@en)", "language_tag", "\"Oslo\""),
        ("?s :city ?c FILTER(LANG(?c) = 'en')", "language_tag", "\"Oslo\""),
        ("?s :code 7", "datatype", "\"7\""),
        ("?s :age '5'", "datatype", "\"5\"^^<http://www.w3.org/2001/XMLSchema#integer>"),
        (":acme :worksAt ?s", "reversed", "?s <:worksAt> <:acme>"),
        ("?f :worksAt ?p . ?f a :Firm . ?p a :Person", "reversed", "?p <:worksAt> ?f"),
        (
            "?s :age ?a FILTER(?a > '4')",
            "datatype",
            "\"5\"^^<http://www.w3.org/2001/XMLSchema#integer>",
        ),
        ("?s :name ?n FILTER(?n IN ('Ann', 'Bob'))", "language_tag", "\"Ann\"@en"),
        (":ann :hasManagr* :bob", "unknown_predicate", ":hasManager"),
        ("?s :city 'Rome'", "empty_pattern", ""),
        ("?s a :Firm ; :age ?a", "empty_pattern", ""),
        ("?s :age ?a FILTER(?a > 9)", "empty_pattern", ""),
    ] {
        let found = diagnosis(server, &format!("{scope} {{ {pattern} }}")).await;
        let suggested =
            found[0]["suggestion"].as_str().unwrap_or_default().replace("http://example.org/", ":");
        assert_eq!(
            (each(&found, "kind"), suggested.as_str()),
            (vec![kind.into()], suggestion),
            "{pattern}: {found}"
        );
    }
}

#[tokio::test]
async fn each_kind_of_mistake_is_named() {
    assert_kinds(&Server::embedded(DATA, "").await, "").await;
    let server =
        Server::embedded(&format!(":g {{ {DATA} }} :x :y :z ."), "union_default_graph = false")
            .await;
    assert_kinds(&server, "GRAPH ?g").await;
    for (pattern, graph) in [
        ("?s :age ?o", json!("http://example.org/g")),
        ("GRAPH :h { ?s :age ?o }", json!("http://example.org/g")),
        ("GRAPH ?g { ?s :y ?o }", Value::Null),
    ] {
        let found = diagnosis(&server, pattern).await;
        assert_eq!((&found[0]["kind"], &found[0]["suggestion"]), (&json!("missing_graph"), &graph));
    }
}

#[tokio::test]
async fn no_cause_is_made_up() {
    let server = Server::embedded(DATA, "").await;
    let apart = diagnosis(&server, "_:address1 :age ?a . _:address2 :city ?c FILTER(false)").await;
    assert!(text(&apart[0], "message").contains("FILTER"), "{apart}");
    let long: String = (0..30).map(|number| format!("?s :age ?a{number} . ")).collect();
    assert!(
        !diagnosis(&server, &format!("{long} ?s :city ?c")).await.to_string().contains("FILTER")
    );
}

#[tokio::test]
async fn every_query_tool_explains_only_its_empty_answers() {
    let server = Server::demo().await;
    for (tool, form) in [
        ("sparql_select", "SELECT *"),
        ("sparql_ask", "ASK"),
        ("sparql_construct", "CONSTRUCT WHERE"),
        ("sparql_query", "SELECT *"),
    ] {
        let ask = async |predicate| {
            server.ok(tool, json!({ "query": format!("{form} {{ ?s {predicate} ?o }}") })).await
        };
        let elsewhere = ask("foaf:mbox").await;
        assert_eq!(
            (each(&elsewhere["diagnosis"], "kind"), each(&elsewhere["diagnosis"], "suggestion")),
            (vec!["other_dataset".into()], vec!["people".into()])
        );
        assert_eq!(ask("foaf:mbox").await["cached"], true);
        assert!(ask("om:hasTag").await.get("diagnosis").is_none());
    }
    assert!(
        server
            .ok("sparql_select", json!({ "query": "SELECT * { ?s om:hasTag ?o }", "offset": 999 }))
            .await
            .get("diagnosis")
            .is_none()
    );
}

#[tokio::test]
async fn a_store_that_fails_the_probes_leaves_the_answer_as_it_is() {
    for reply in [Reply::Hang, Reply::new(500, "text/plain", "no")] {
        let store = Script::start(
            move |_, number| if number == 0 { Reply::rows([0; 0]) } else { reply.clone() },
        )
        .await;
        let result =
            store.server("timeout_s = 600").await.select("SELECT ?x { ?x <urn:p> <urn:o> }").await;
        assert!(
            result["count"] == 0 && result.get("diagnosis").is_none() && store.requests().len() > 1,
            "{result}"
        );
    }
}

#[tokio::test]
#[ignore = "needs real stores"]
async fn real_stores_are_diagnosed_alike() {
    for store in &Stores::take().await.all {
        store.load(Some("urn:g"), &format!("{PREFIXES}{DATA}")).await;
        for server in store.readers("").await {
            assert_kinds(&server, "GRAPH <urn:g>").await;
            assert_eq!(
                diagnosis(&server, "GRAPH <urn:other> { ?s :age ?o }").await[0]["suggestion"],
                "urn:g"
            );
        }
    }
}

const PV: &str = "http://ld.company.org/prod-vocab/";

/// Each way to break a query by rule: the query, the kind of fault, and the term that it had.
fn broken(query: &str) -> Vec<(String, &'static str, Option<String>)> {
    let mut broken = Vec::new();
    let mut names: Vec<_> = query
        .split("pv:")
        .skip(2)
        .map(|rest| rest.split(|c: char| !c.is_alphanumeric() && c != '_').next().unwrap())
        .filter(|name| name.len() > 1)
        .collect();
    names.sort_unstable();
    names.dedup();
    for name in names {
        let kind = if name.starts_with(char::is_uppercase) {
            "unknown_class"
        } else {
            "unknown_predicate"
        };
        let mut letters: Vec<_> = name.chars().collect();
        letters.remove(name.len() / 2);
        for wrong in [
            format!("pv:{}", String::from_iter(letters)),
            format!("<http://example.org/ns#{name}>"),
        ] {
            broken.push((
                query.replace(&format!("pv:{name} "), &format!("{wrong} ")),
                kind,
                Some(format!("{PV}{name}")),
            ));
        }
    }
    for line in query.lines() {
        if let [subject, predicate, object, "."] =
            line.split_whitespace().collect::<Vec<_>>().as_slice()
            && predicate.starts_with("pv:")
        {
            broken.push((
                query.replacen(line, &format!("{object} {predicate} {subject} ."), 1),
                "reversed",
                None,
            ));
        }
        if let Some((before, after)) = line.rsplit_once('"').filter(|(before, after)| {
            before.contains('"') && !before.contains('(') && !after.starts_with(['^', '@'])
        }) {
            broken.push((
                query.replacen(line, &format!("{before}\"@en{after}"), 1),
                "language_tag",
                None,
            ));
        }
    }
    broken.retain(|(text, ..)| text != query && SparqlParser::new().parse_query(text).is_ok());
    broken
}

#[tokio::test]
#[ignore = "needs the corpus and real stores"]
async fn ck25s_queries_broken_by_rule_get_the_right_reason() {
    let (stores, mut tally) = (Stores::take().await, BTreeMap::<_, (usize, usize)>::new());
    stores.all[0].load(None, &std::fs::read_to_string(corpus("ck25/prod-inst.ttl")).unwrap()).await;
    let server = Server::start(&stores.all[0].table("timeout_s = 3")).await;
    for question in
        serde_json::from_slice::<Vec<Value>>(&std::fs::read(corpus("ck25/queries.json")).unwrap())
            .unwrap()
    {
        let correct = server.call("sparql_query", json!({ "query": question["query"] })).await;
        assert!(!correct["diagnosis"].to_string().contains("unknown"), "{correct}");
        for (query, kind, term) in broken(text(&question, "query"))
            .into_iter()
            .filter(|_| question["rows"].as_array().is_some_and(|rows| !rows.is_empty()))
        {
            let result = server.call("sparql_select", json!({ "query": query, "limit": 1 })).await;
            if result["count"] == 0 {
                let is_right = |cause: &Value| {
                    cause["kind"] == kind
                        && term.as_ref().is_none_or(|term| cause["suggestion"] == *term)
                };
                let is_right = result["diagnosis"]
                    .as_array()
                    .is_some_and(|causes| causes.iter().any(is_right));
                let (right, all) = tally.entry(kind).or_default();
                (*right, *all) = (*right + usize::from(is_right), *all + 1);
                if !is_right {
                    println!(
                        "question {}, {kind} {term:?}: {:.300}",
                        question["id"],
                        result["diagnosis"].to_string()
                    );
                }
            }
        }
    }
    println!("right, and all that came back empty: {tally:?}");
    assert!(tally.len() == 4 && tally.values().all(|(right, all)| right * 10 >= all * 9));
}

#[tokio::test]
async fn nothing_goes_to_a_remote_store_that_the_call_did_not_name() {
    let other = Script::always(Reply::rows([1])).await;
    let server = Server::embedded(DATA, &format!("[datasets.other]\nurl = '{}'", other.url)).await;
    let query = "SELECT * { <urn:employee:4711> <urn:salary> ?amount ; a <urn:Contractor> }";
    let result = server.ok("sparql_select", json!({ "dataset": "d", "query": query })).await;
    assert!(result["diagnosis"].is_array());
    assert!(other.requests().is_empty(), "{:?}", other.requests());
}
