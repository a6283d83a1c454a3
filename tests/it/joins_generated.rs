//! Generated queries over generated partitions, compared with one store that holds everything.

use serde_json::json;

use crate::harness::process::Oxigraph;
use crate::harness::random::Random;
use crate::harness::rdf::PREFIXES;
use crate::harness::{Server, sorted_rows};

const NODES: &str = ":n0 :n1 :n2 :n3 :n4 :n5 :n6 :n7";
const VARIABLES: &str = "?a ?a ?b ?b ?c ?d";

/// Statements, each with the graph that it is in.
fn data(random: &mut Random) -> Vec<(&'static str, String)> {
    let statement = |_| {
        let (predicate, object) = match random.below(6) {
            0 => (":num", random.word("1 2 3 5 2.5")),
            1 => (":name", random.word("\"x\" \"y\" \"x\"@en")),
            _ => (random.word(":p :p :q :r"), random.word(NODES)),
        };
        (random.word("- - - - :g1 :g2"), format!("{} {predicate} {object} .", random.word(NODES)))
    };
    (0..90).map(statement).collect()
}

/// Three parts in TriG: by predicate, by subject, or at random and with overlap.
fn partition(random: &mut Random, data: &[(&str, String)], way: u8) -> Vec<String> {
    let mut parts = vec![PREFIXES.to_owned(); 3];
    for (graph, triple) in data {
        let word = |place: usize| {
            triple.split(' ').nth(place).unwrap().bytes().map(usize::from).sum::<usize>() % 3
        };
        for part in
            [[word(1); 2], [word(0); 2], [random.below(3), random.below(3)]][usize::from(way % 3)]
        {
            parts[part] += &format!("{} {{ {triple} }}\n", graph.trim_matches('-'));
        }
    }
    parts
}

fn triple(random: &mut Random) -> String {
    let end = |random: &mut Random| {
        if random.below(7) == 0 { random.word(NODES) } else { random.word(VARIABLES) }
    };
    let subject = end(random);
    match random.below(12) {
        0..=1 => format!("{subject} :num {} .", random.word("?x ?y 2")),
        2 => format!("{subject} :name {} .", random.word("?s \"x\" []")),
        3..=4 => format!(
            "{subject} {} {} .",
            random.word(":p+ :q* :p/:q ^:r :p|:r (:p/:q)+ :r? !:p :q*/:r (^:p|:q)*"),
            end(random)
        ),
        5 => format!("{subject} ?v {} .", end(random)),
        _ => format!("{subject} {} {} .", random.word(":p :q :r"), end(random)),
    }
}

fn condition(random: &mut Random) -> String {
    let (a, b) = (random.word(VARIABLES), random.word(VARIABLES));
    match random.below(7) {
        0 => format!("{a} != {b}"),
        1 => format!("{a} = {} || !BOUND({b})", random.word(NODES)),
        2 => "(?x + 1) * 2 > 6 - (2 - ?x)".into(),
        3 => format!("STR({a}) < STR({b}) && isIRI({a})"),
        4 => format!("{a} NOT IN (:n1, :n2)"),
        5 => "-?x < -1 && xsd:int(?x) < 5".into(),
        _ => format!("BOUND({a})"),
    }
}

/// `service` wraps a group in SERVICE where the query is to have some.
fn group(random: &mut Random, depth: usize, service: &dyn Fn(String) -> String) -> String {
    let mut text = triple(random);
    for _ in 0..random.below(3) {
        let inner = |random: &mut Random| group(random, depth.saturating_sub(1), service);
        let (key, unique) = (random.word(VARIABLES), random.below(1_000_000));
        text += &match if depth == 0 { 0 } else { random.below(16) } {
            0..=2 => triple(random),
            3..=4 => format!("OPTIONAL {{ {} }}", inner(random)),
            5 => format!("{{ {} }} UNION {{ {} }}", inner(random), inner(random)),
            6 => format!("MINUS {{ {} }}", inner(random)),
            7 => format!(
                "FILTER {} EXISTS {{ {} {} }}",
                random.word("NOT "),
                triple(random),
                triple(random)
            ),
            8..=9 => format!("FILTER({})", condition(random)),
            10 => format!(
                "{{ SELECT {key} ({} AS ?t{unique}) {{ {} }} GROUP BY {key} }}",
                random.word("COUNT(*) COUNT(?b) SUM(?x) COUNT(DISTINCT?c)"),
                inner(random)
            ),
            11 => format!(
                "{{ SELECT DISTINCT {key} {{ {key} :p ?z . {} }} ORDER BY {key} LIMIT 3 }}",
                inner(random)
            ),
            12 => {
                format!("VALUES {key} {{ {} {} :absent }}", random.word(NODES), random.word(NODES))
            }
            13 => format!(
                "BIND(IRI(REPLACE(STR({key}), 'n[0-3]', 'n5')) AS ?k{unique}) ?k{unique} :q ?d ."
            ),
            14 => format!(
                "GRAPH {} {{ {} }}",
                random.word("?g ?g :g1"),
                group(random, depth - 1, &|text| text)
            ),
            _ => format!("{{ {} }}", inner(random)),
        };
    }
    if random.below(3) == 0 { service(text) } else { text }
}

fn query(random: &mut Random, service: &dyn Fn(String) -> String) -> String {
    let (head, tail) = [
        ("*", ""),
        ("DISTINCT ?a ?b", ""),
        ("?b (?x * 2 + 1 AS ?e)", ""),
        ("(COUNT(*) AS ?n)", ""),
        ("?a (COUNT(?b) AS ?n) (MAX(?x) AS ?m)", "GROUP BY ?a HAVING (COUNT(*) > 1)"),
        ("?a ?b", "ORDER BY DESC(?a) ?b LIMIT 4 OFFSET 1"),
    ][random.below(6)];
    format!(
        "PREFIX : <http://example.org/> SELECT {head} {{ {} {} }} {tail}",
        group(random, 2, service),
        group(random, 1, service)
    )
}

/// `remote` stores take the place of the first parts.
async fn compare(seed: u8, remote: &[Oxigraph]) {
    let random = &mut Random::new(seed);
    let data = data(random);
    let parts = partition(random, &data, seed);
    let embedded = |name: &str, files: &str| {
        format!(
            "[datasets.{name}]\nkind = 'embedded'\nunion_default_graph = false\nfiles = \
             [{files}]\n"
        )
    };
    let mut config = "limits = { max_bytes = 10000000, max_rows = 3000 }\n".to_owned()
        + &["all", "twin"].map(|name| embedded(name, "'0.trig', '1.trig', '2.trig'")).concat();
    for (number, part) in parts.iter().enumerate() {
        config += &remote.get(number).map_or_else(
            || embedded(&format!("s{number}"), &format!("'{number}.trig'")),
            |own| own.store.table(""),
        );
        if let Some(own) = remote.get(number) {
            own.store.replace_all(part).await;
        }
    }
    let server = Server::with_files(
        &config,
        &[("0.trig", &parts[0]), ("1.trig", &parts[1]), ("2.trig", &parts[2])],
    )
    .await;
    let mut with_rows = 0;
    for round in 0..80 {
        let choices = u8::try_from(random.below(256)).unwrap();
        let write = |wrap: &dyn Fn(String) -> String| {
            query(&mut Random::new(choices).after(round + 100 * usize::from(seed)), wrap)
        };
        let plain = write(&|group| format!("{{ {group} }}"));
        let expected =
            server.ok("sparql_select", json!({ "dataset": "all", "query": plain })).await;
        if expected["has_more"] == true {
            continue;
        }
        with_rows += usize::from(expected["count"] != 0);
        let with_services = write(&|group| format!("SERVICE <dataset:twin> {{ {group} }}"));
        for arguments in [
            json!({ "datasets": ["s0", "s1", "s2"], "query": plain }),
            json!({ "dataset": "all", "query": with_services }),
        ] {
            assert_eq!(
                sorted_rows(&server.ok("sparql_select", arguments.clone()).await),
                sorted_rows(&expected),
                "seed {seed}: {arguments}"
            );
        }
    }
    assert!(with_rows >= 25, "only {with_rows} queries had an answer");
}

#[tokio::test]
async fn a_union_answers_as_one_store_does() {
    for seed in 0..6 {
        compare(seed, &[]).await;
    }
}

#[tokio::test]
#[ignore = "needs real stores"]
async fn a_union_of_real_stores_answers_as_one_store_does() {
    let remote = Oxigraph::several(2).await;
    for seed in 6..12 {
        compare(seed, &remote).await;
    }
}
