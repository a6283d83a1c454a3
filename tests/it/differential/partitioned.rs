//! The same queries on a union, whose members have random parts of the data that overlap.

use std::collections::BTreeSet;

use super::engine::Engine;
use super::{Case, Tally, setting};
use crate::harness::Server;
use crate::harness::process::Oxigraph;
use crate::harness::random::Random;
use crate::harness::rdf::PREFIXES;
use crate::harness::real::{self, Stores};
use crate::judge::{Quad, Store};

const QUERIES_ON_SMALL_DATA: usize = 30;
const QUERIES_ON_LARGE_DATA: usize = 15;

/// A blank node belongs to one store, so the first part has all the quads with one.
fn partition(random: &mut Random, store: &Store, members: usize) -> Vec<Store> {
    let empty = Store { quads: BTreeSet::new(), ..store.clone() };
    let mut parts = vec![empty; members];
    let way = random.below(4);
    for quad in &store.quads {
        let by = |position: usize| {
            quad.1[position].term().to_string().bytes().map(usize::from).sum::<usize>() % members
        };
        let chosen = match way {
            _ if has_blank_node(quad) => [0; 2],
            0 => [by(1); 2],
            1 => [by(0); 2],
            _ => [random.below(members), random.below(members)],
        };
        for part in chosen {
            parts[part].quads.insert(*quad);
        }
    }
    parts
}

/// A remote store keeps one spelling of a value, and so does a join that has one in it.
fn has_second_spelling((_, [_, _, object]): &Quad) -> bool {
    let text = object.term().to_string();
    text.starts_with("\"02\"") || (text.starts_with("\"1\"") && text.ends_with("decimal>"))
}

fn has_blank_node((_, triple): &Quad) -> bool {
    triple.iter().any(|value| value.term().is_blank_node())
}

async fn load(store: &real::Store, part: &Store) {
    if !store.is_virtuoso {
        return store.replace_all(&format!("{PREFIXES}{}", part.trig())).await;
    }
    store.clear().await;
    for graph in part.graph_names() {
        let quads = part.quads.iter().filter(|quad| quad.0 == Some(graph));
        let triples: String = quads
            .map(|(_, [s, p, o])| format!("{} {} {} .\n", s.term(), p.term(), o.term()))
            .collect();
        store.load(Some(graph.term().to_string().trim_matches(['<', '>'])), &triples).await;
    }
}

/// A server whose dataset `d0` is a union of the real stores and of embedded datasets.
async fn start(case: &mut Case, remote: &[&real::Store]) -> Engine {
    let store = &mut case.history.current;
    if !remote.is_empty() {
        store.quads.retain(|quad| !has_second_spelling(quad));
    }
    store.union_default_graph |= remote.iter().any(|store| store.is_virtuoso);
    let members = remote.len() + 1 + case.random.below(4);
    let mut parts = partition(&mut case.random, store, members.max(2));
    // Any member may be the one with the blank nodes.
    let first = case.random.below(parts.len());
    parts.swap(0, first);
    let is_union = format!("union_default_graph = {}", store.union_default_graph);
    let mut config = "limits = { max_bytes = 50000000, max_rows = 100000 }\n".to_owned();
    let mut names = Vec::new();
    for store in remote {
        let mut part = parts.remove(0);
        if store.is_virtuoso {
            // It has no default graph, so another member takes those quads, and the blank nodes.
            let is_unfit = |quad: &Quad| quad.0.is_none() || has_blank_node(quad);
            parts.last_mut().unwrap().quads.extend(part.quads.extract_if(.., is_unfit));
        }
        load(store, &part).await;
        let is_plain = store.is_virtuoso || !case.history.current.union_default_graph;
        config += &store.table(if is_plain { "" } else { &is_union });
        names.push(store.name.clone());
    }
    let mut files = Vec::new();
    for (number, part) in parts.iter().enumerate() {
        config += &format!(
            "[datasets.e{number}]\nkind = 'embedded'\nfiles = ['{number}.trig']\n{is_union}\n"
        );
        files.push((format!("{number}.trig"), format!("{PREFIXES}{}", part.trig())));
    }
    names.push("e*".into());
    config += &format!("[datasets.d0]\nkind = 'union'\nmembers = {names:?}\ntimeout_s = 120\n");
    let files: Vec<_> = files.iter().map(|(name, trig)| (name.as_str(), trig)).collect();
    case.history.loaded = case.history.current.clone();
    Engine::of(Server::with_files(&config, &files).await)
}

async fn compare(first_seed: usize, default_queries: usize, remote: &[&real::Store]) {
    let wanted = setting("UNION_QUERIES", default_queries);
    let mut tally = Tally::default();
    let mut report = Vec::new();
    for seed in (first_seed + setting("SEED", 0)) as u64.. {
        let mut case = Case::new(seed);
        let engine = start(&mut case, remote).await;
        for _ in 0..if case.is_large { QUERIES_ON_LARGE_DATA } else { QUERIES_ON_SMALL_DATA } {
            let (query, answer) = case.next_query(&mut tally);
            // A constant is sent as it is written, and Virtuoso matches a number by its value.
            if query.contains("'1'^^xsd:decimal") && remote.iter().any(|store| store.is_virtuoso) {
                continue;
            }
            tally.compared += 1;
            if let Some(difference) = engine.difference(0, &query, &answer).await {
                let mut failure = case.failure(&query, difference);
                failure.shrink_query(&engine, 0).await;
                report.push(failure.to_string());
            }
        }
        if tally.compared >= wanted || report.len() >= setting("REPORTS", 6) {
            break;
        }
    }
    assert!(
        report.is_empty(),
        "of {} answers, these are wrong:\n{}",
        tally.compared,
        report.join("\n")
    );
}

#[tokio::test]
async fn a_union_of_embedded_datasets_has_the_answers_of_the_specification() {
    compare(10_000, 800, &[]).await;
}

#[tokio::test]
#[ignore = "needs real stores"]
async fn so_has_one_with_oxigraph() {
    let stores = Oxigraph::several(2).await;
    compare(20_000, 600, &[&stores[0].store, &stores[1].store]).await;
}

#[tokio::test]
#[ignore = "needs real stores"]
async fn so_has_one_with_virtuoso() {
    let stores = Stores::take().await;
    for (number, virtuoso) in stores.all.iter().enumerate().filter(|(_, store)| store.is_virtuoso) {
        compare(30_000 + 1000 * number, 400, &[virtuoso, &stores.all[0]]).await;
    }
}
