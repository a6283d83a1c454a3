//! How well `dataset_schema` and `schema_path` do on published data. Each test prints its figures.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::path::PathBuf;

use itertools::Itertools;
use oxrdf::vocab::rdf;
use oxrdf::{Graph, NamedNode, Term, TermRef, Triple};
use serde_json::{Value, json};
use spargebra::algebra::GraphPattern;
use spargebra::term::{NamedNodePattern, TermPattern, TriplePattern};
use spargebra::{Query, SparqlParser};

use crate::harness::manifest::read_graph;
use crate::harness::real::Stores;
use crate::harness::{Server, corpus, each, text};

async fn serve(files: &[PathBuf]) -> Server {
    Server::start(&format!("[datasets.d]\nkind = 'embedded'\ntimeout_s = 240\nfiles = {files:?}"))
        .await
}

fn questions() -> Vec<Value> {
    serde_json::from_str(&std::fs::read_to_string(corpus("ck25/queries.json")).unwrap()).unwrap()
}

fn expand(schema: &Value, name: &str) -> String {
    let (prefix, local) = name.split_once(':').unwrap_or_default();
    schema["prefixes"][prefix].as_str().map_or(name.into(), |start| format!("{start}{local}"))
}

#[tokio::test]
#[ignore = "needs the corpus and Brick's ontology"]
async fn the_overview_names_every_class_of_the_data_in_twelve_kilobytes() {
    let brick = PathBuf::from(std::env::var("SPARQLMUX_BRICK").expect("run under .ci/stores"));
    for (data, ontology) in [
        ("published/brick/soda_brick.ttl", Some(brick)),
        ("ck25/prod-inst.ttl", None),
        ("published/physh/physh_skos_compat.ttl", None),
        ("published/ro/ro.owl", None),
    ] {
        let query = "SELECT DISTINCT ?class { [] a ?class FILTER(isIRI(?class)) }";
        let wanted = BTreeSet::from_iter(serve(&[corpus(data)]).await.column(query).await);
        let files: Vec<_> = [corpus(data)].into_iter().chain(ontology).collect();
        let schema = serve(&files).await.ok("dataset_schema", json!({})).await;
        let named = each(&schema["classes"], "uri");
        let named: BTreeSet<_> = named.iter().map(|name| expand(&schema, name)).collect();
        let bytes = schema.to_string().len();
        let found = wanted.intersection(&named).count();
        println!("{data}: {found} of {} classes in {bytes} bytes", wanted.len());
        assert_eq!(found, wanted.len(), "{:?}", wanted.difference(&named));
        assert!(bytes <= 12_000);
    }
}

/// The IRIs that a schema gives as classes, superclasses, properties and their types.
fn terms_of(schema: &Value) -> BTreeSet<String> {
    let mut names = Vec::new();
    for class in schema["classes"].as_array().unwrap() {
        names.push(&class["uri"]);
        names.extend(class["subClassOf"].as_array().into_iter().flatten());
        for property in class["properties"].as_array().into_iter().flatten() {
            names.push(&property["uri"]);
            names.extend(property["types"].as_array().unwrap());
        }
    }
    names.into_iter().map(|name| expand(schema, name.as_str().unwrap())).collect()
}

#[tokio::test]
#[ignore = "needs the corpus"]
async fn a_focused_schema_has_the_terms_of_ck25s_queries_in_four_kilobytes() {
    let server = serve(&[corpus("ck25/prod-inst.ttl")]).await;
    let mut shares = Vec::new();
    let mut sizes = Vec::new();
    let mut all = 0;
    let mut missed = 0;
    for case in questions() {
        let schema = server.ok("dataset_schema", json!({ "question": case["question"] })).await;
        let given = terms_of(&schema);
        let terms = case["terms"].as_array().unwrap();
        let missing: Vec<_> =
            terms.iter().filter_map(Value::as_str).filter(|term| !given.contains(*term)).collect();
        if !missing.is_empty() {
            println!("{}: no {missing:?}", case["question"]);
        }
        all += terms.len();
        missed += missing.len();
        shares.push(1.0 - missing.len() as f64 / terms.len() as f64);
        sizes.push(schema.to_string().len());
    }
    let largest = *sizes.iter().max().unwrap();
    let whole = shares.iter().filter(|share| **share == 1.0).count();
    let mean = shares.iter().sum::<f64>() / shares.len() as f64;
    println!(
        "{} of {all} terms, {mean:.3} for the mean question, all for {whole} of {} questions; \
         {} bytes on average and {largest} at most",
        all - missed,
        shares.len(),
        sizes.iter().sum::<usize>() / sizes.len(),
    );
    assert!(largest < 4_000);
    assert!(10 * missed <= all);
    assert!(mean >= 0.9);
}

/// The triple patterns that every solution must match.
fn required_triples(pattern: &GraphPattern) -> Vec<TriplePattern> {
    use GraphPattern as P;
    match pattern {
        P::Bgp { patterns } => patterns.clone(),
        P::Join { left, right } => [required_triples(left), required_triples(right)].concat(),
        P::LeftJoin { left: inner, .. }
        | P::Minus { left: inner, .. }
        | P::Filter { inner, .. }
        | P::Extend { inner, .. }
        | P::OrderBy { inner, .. }
        | P::Project { inner, .. }
        | P::Distinct { inner }
        | P::Slice { inner, .. }
        | P::Group { inner, .. } => required_triples(inner),
        _ => Vec::new(),
    }
}

fn triples_of(query: &str) -> Vec<TriplePattern> {
    let xsd = "http://www.w3.org/2001/XMLSchema#";
    let parser = SparqlParser::new().with_prefix("xsd", xsd).unwrap();
    match parser.parse_query(query).unwrap() {
        Query::Select { pattern, .. } | Query::Ask { pattern, .. } => required_triples(&pattern),
        _ => Vec::new(),
    }
}

/// A way through triple patterns: its predicates, with `^` before those that it goes against.
type Chain = Vec<String>;

/// The shortest chain from a node to each other one that the triples connect it with.
fn chains_from(start: &TermPattern, triples: &[TriplePattern]) -> Vec<(TermPattern, Chain)> {
    let mut reached = vec![(start.clone(), Chain::new())];
    let mut visited = 0;
    while let Some((node, chain)) = reached.get(visited).cloned() {
        visited += 1;
        for TriplePattern { subject, predicate, object } in triples {
            for (from, to, mark) in [(subject, object, ""), (object, subject, "^")] {
                if *from == node && reached.iter().all(|(known, _)| known != to) {
                    let longer = [chain.clone(), vec![format!("{mark}{predicate}")]].concat();
                    reached.push((to.clone(), longer));
                }
            }
        }
    }
    reached.split_off(1)
}

/// A node's class: the one that the query gives it, or else the commonest one among the things that
/// have all of its predicates in the data.
fn class_of(node: &TermPattern, triples: &[TriplePattern], data: &Graph) -> Option<NamedNode> {
    let mut by_predicate = Vec::<HashSet<Term>>::new();
    for TriplePattern { subject, predicate, object } in triples {
        let NamedNodePattern::NamedNode(predicate) = predicate else { continue };
        if let TermPattern::NamedNode(class) = object
            && subject == node
            && *predicate == rdf::TYPE
        {
            return Some(class.clone());
        }
        if *predicate != rdf::TYPE && [subject, object].contains(&node) {
            let found = data.triples_for_predicate(predicate).map(Triple::from);
            let end = |own: Triple| if subject == node { own.subject.into() } else { own.object };
            by_predicate.push(found.map(end).collect());
        }
    }
    let mut members = by_predicate.into_iter().reduce(|one, other| &one & &other)?;
    if let TermPattern::NamedNode(entity) = node {
        members = [entity.clone().into()].into();
    }
    let mut counts = HashMap::<NamedNode, usize>::new();
    for member in members.into_iter().filter_map(|member| NamedNode::try_from(member).ok()) {
        for class in data.objects_for_subject_predicate(&member, rdf::TYPE) {
            if let TermRef::NamedNode(class) = class {
                *counts.entry(class.into_owned()).or_default() += 1;
            }
        }
    }
    counts.into_iter().max_by_key(|(class, count)| (*count, class.clone())).map(|(class, _)| class)
}

/// Each two nodes of different classes that a query connects, as those classes and the chain.
fn joins_of(query: &str, data: &Graph) -> Vec<(NamedNode, NamedNode, Chain)> {
    let triples = triples_of(query);
    let mut links = triples.clone();
    links.retain(|triple| triple.predicate != rdf::TYPE.into_owned().into());
    links.retain(|triple| class_of(&triple.object, &triples, data).is_some());
    let mut joins = Vec::new();
    for start in links.iter().flat_map(|link| [&link.subject, &link.object]).unique() {
        for (end, chain) in chains_from(start, &links) {
            if let Some(from) = class_of(start, &triples, data)
                && let Some(to) = class_of(&end, &triples, data)
                && from < to
            {
                joins.push((from, to, chain));
            }
        }
    }
    joins.into_iter().unique().collect()
}

fn chain_of(pattern: &str) -> Chain {
    let variable = |name| TermPattern::from(oxrdf::Variable::new_unchecked(name));
    let chains = chains_from(&variable("from"), &triples_of(&format!("ASK {{ {pattern} }}")));
    chains.into_iter().find(|(end, _)| *end == variable("to")).unwrap().1
}

/// A pattern's IRIs, which are the same whether or not it has to look in named graphs.
fn predicates_in(pattern: &str) -> Vec<&str> {
    pattern.split(' ').filter(|token| token.starts_with('<')).dedup().collect()
}

#[tokio::test]
#[ignore = "needs the corpus and real stores"]
async fn real_stores_give_ck25s_values_ranges_and_paths() {
    let stores = Stores::take().await;
    let mut answers = Vec::new();
    for server in stores.with_ck25("").await {
        let hardware = server.ok("dataset_schema", json!({ "class": "Hardware" })).await;
        let mut answer = Vec::new();
        for property in hardware["classes"][0]["properties"].as_array().unwrap() {
            answer.push(json!([property["values"], property["min"], property["max"]]));
        }
        for (from, to) in [("Department", "Supplier"), ("BillOfMaterial", "Agent")] {
            let arguments = json!({ "from": from, "to": format!("pv:{to}") });
            let patterns = each(&server.ok("schema_path", arguments).await["paths"], "pattern");
            answer.push(patterns.iter().map(|pattern| predicates_in(pattern)).collect());
        }
        answers.push((hardware["dataset"].clone(), answer));
    }
    for (dataset, answer) in &answers[1..] {
        assert_eq!(*answer, answers[0].1, "{dataset}");
    }
}

/// A query counts only if all of its joins are found.
#[tokio::test]
#[ignore = "needs the corpus"]
async fn the_joins_of_ck25s_queries_are_among_the_first_three_paths() {
    let file = corpus("ck25/prod-inst.ttl");
    let data = read_graph(&file);
    let server = serve(&[file]).await;
    let mut outcomes = Vec::new();
    let mut patterns = BTreeSet::new();
    for case in questions() {
        let mut of_query = Vec::new();
        for (from, to, chain) in joins_of(text(&case, "query"), &data) {
            let arguments = json!({ "from": from.as_str(), "to": to.as_str(), "limit": 3 });
            let given = each(&server.ok("schema_path", arguments).await["paths"], "pattern");
            let is_found = given.iter().any(|pattern| chain_of(pattern) == chain);
            if !is_found {
                println!("query {}: no {chain:?} from {from} to {to}", case["id"]);
            }
            of_query.push(is_found);
            patterns.extend(given);
        }
        if !of_query.is_empty() {
            outcomes.push(of_query);
        }
    }
    for pattern in &patterns {
        let asked =
            server.ok("sparql_ask", json!({ "query": format!("ASK {{ {pattern} }}") })).await;
        assert_eq!(asked["result"], true, "{pattern}");
    }
    let joins = outcomes.concat();
    let whole = outcomes.iter().filter(|of_query| !of_query.contains(&false)).count();
    println!(
        "{whole} of {} queries, {} of {} joins; all {} patterns have a match",
        outcomes.len(),
        joins.iter().filter(|is_found| **is_found).count(),
        joins.len(),
        patterns.len(),
    );
    assert!(outcomes.len() >= 30);
    assert!(10 * whole >= 9 * outcomes.len());
}
