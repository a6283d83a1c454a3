//! The shop as a union of remote stores that are 30 ms away.

use std::collections::BTreeMap;
use std::path::Path;
use std::time::Duration;

use serde_json::{Value, json};
use tempfile::TempDir;

use crate::client::{Client, sparqlmux};
use crate::engine::answer::{agrees, rows};
use crate::engine::queries::QUERIES;
use crate::engine::{is_wanted, shop};
use crate::measure::{header, median};
use crate::proxy::Proxy;
use crate::store::Oxigraph;

const TRIPLES: usize = 1_200_000;
const DELAY_MS: u64 = 30;
const RUNS: usize = 3;
const SERVERS: usize = 4;
const PRODUCTS_OF_MANY: usize = 1_000;

/// Some stores, and the tables of a configuration in which their union is `d`.
struct Layout {
    tables: String,
    _stores: Vec<Oxigraph>,
}

impl Layout {
    /// Each group of sites has a server.
    fn of_groups(sites: &BTreeMap<String, String>, group: fn(&str) -> &str, proxy: &Proxy) -> Self {
        let mut stores = BTreeMap::new();
        for (site, triples) in sites {
            stores.entry(group(site)).or_insert_with(Oxigraph::empty).add(None, triples.as_bytes());
        }
        let mut tables = String::new();
        for (name, store) in &stores {
            tables += &table(name, &proxy.front(store.address()));
        }
        if stores.len() > 1 {
            tables += UNION;
        }
        Self { tables, _stores: stores.into_values().collect() }
    }

    /// Each site is a graph on one of a few servers.
    fn of_graphs(sites: &BTreeMap<String, String>, proxy: &Proxy) -> Self {
        let stores: Vec<_> = (0..SERVERS).map(|_| Oxigraph::empty()).collect();
        let fronts: Vec<_> = stores.iter().map(|store| proxy.front(store.address())).collect();
        let mut tables = UNION.to_owned();
        for (number, (site, triples)) in sites.iter().enumerate() {
            let graph = format!("urn:{site}");
            stores[number % SERVERS].add(Some(&graph), triples.as_bytes());
            tables += &format!(
                "{}default_graphs = ['{graph}']\n",
                table(site, &fronts[number % SERVERS])
            );
        }
        Self { tables, _stores: stores }
    }

    fn serve(&self, folder: &TempDir) -> Client {
        let config =
            format!("limits = {{ max_bytes = 2000000, max_rows = 5000 }}\n{}", self.tables);
        let mut client = Client::start(sparqlmux(folder.path(), &config));
        ask(&mut client, "ASK {}");
        client
    }
}

const UNION: &str = "[datasets.d]\nkind = 'union'\nmembers = ['*']\ntimeout_s = 120\n";

fn table(name: &str, address: &str) -> String {
    format!(
        "[datasets.{name}]\nkind = 'oxigraph'\nurl = 'http://{address}'\ndisjoint = true\ncache_ttl_s = 0\ntimeout_s = 120\n"
    )
}

/// The lines of an N-Triples file, by the first name in their subjects' host.
fn by_site(file: &Path) -> BTreeMap<String, String> {
    let mut sites = BTreeMap::<_, String>::new();
    for line in std::fs::read_to_string(file).unwrap().split_inclusive('\n') {
        let (site, _) = line.trim_start_matches("<http://").split_once('.').unwrap();
        sites.entry(site.to_owned()).or_default().push_str(line);
    }
    sites
}

fn kind_of_site(site: &str) -> &str {
    site.trim_end_matches(char::is_numeric)
}

fn ask(client: &mut Client, query: &str) -> (Value, Duration) {
    let tool = if query.starts_with("ASK") { "sparql_ask" } else { "sparql_select" };
    client.call(tool, &json!({ "dataset": "d", "query": format!("{} {query}", shop::PREFIXES) }))
}

pub fn beside_one_store() {
    let folder = TempDir::new().unwrap();
    let proxy = Proxy::default();
    let sites = by_site(&shop::file(TRIPLES));
    let whole = Layout::of_groups(&sites, |_| "d", &proxy);
    let three = Layout::of_groups(&sites, kind_of_site, &proxy);
    let twenty = Layout::of_groups(&sites, |site| site, &proxy);
    let mut reference = whole.serve(&folder);
    let time_of = |client: &mut Client, query| {
        median((0..RUNS).map(|_| proxy.watch(DELAY_MS, || ask(client, query)).0.1))
    };

    header(&[
        "Query",
        "One store, ms",
        "3 stores ÷ one",
        "Requests",
        "MB",
        "Peak, MB",
        "20 stores ÷ one",
        "Requests",
        "MB",
        "Peak, MB",
    ]);
    let mut ratios = [Vec::new(), Vec::new()];
    for (name, query) in QUERIES.iter().filter(|(name, _)| is_wanted(name)) {
        let expected = rows(&ask(&mut reference, query).0);
        let alone = time_of(&mut reference, query);
        print!("| {name} | {alone:.0} |");
        for (layout, ratios) in [&three, &twenty].into_iter().zip(&mut ratios) {
            let mut client = layout.serve(&folder);
            let ((answer, _), cold) = proxy.watch(0, || ask(&mut client, query));
            let ask_reference =
                |text: &str| reference.call("sparql_select", &json!({ "query": text })).0;
            assert!(
                agrees(query, &rows(&answer), expected.clone(), ask_reference),
                "{name} differs"
            );
            let (_, warm) = proxy.watch(0, || ask(&mut client, query));
            let ratio = time_of(&mut client, query) / alone;
            print!(
                " {ratio:.1} | {} | {:.2} | {:.0} |",
                warm.requests,
                cold.megabytes,
                client.peak()
            );
            ratios.push(ratio);
        }
        println!();
    }
    println!();
    for (stores, mut ratios) in [3, 20].into_iter().zip(ratios) {
        ratios.sort_by(f64::total_cmp);
        let mean = (ratios.iter().map(|ratio| ratio.ln()).sum::<f64>() / ratios.len() as f64).exp();
        let middle = ratios[ratios.len() / 2];
        println!("{stores} stores ÷ one: geometric mean {mean:.2}, median {middle:.2}.");
    }
}

/// Each has `#` for a number.
const SELECTIVE: [(&str, &str); 3] = [
    (
        "one offer",
        "SELECT * { <http://vendor#.example/Offer30> b:price ?cost ; b:vendor/rdfs:label ?seller ; \
         b:product/owl:sameAs/rdfs:label ?name }",
    ),
    (
        "one reviewer",
        "SELECT * { ?review b:reviewer <http://site#.example/Person3> ; b:title ?title ; \
         b:reviewFor/owl:sameAs/rdfs:label ?name }",
    ),
    (
        "one product",
        "SELECT * { ?offer b:product/owl:sameAs g:Product50# ; b:price ?cost ; b:vendor ?seller }",
    ),
];

pub fn with_many_sources() {
    let folder = TempDir::new().unwrap();
    let proxy = Proxy::default();
    header(&[
        "Query",
        "Sources",
        "Sources that gave rows",
        "Requests, cold",
        "Requests, new constant",
        "Requests, repeated",
        "Time, ms",
    ]);
    for (vendors, review_sites) in [(10, 9), (100, 99)] {
        let sites = by_site(&shop::file_with(PRODUCTS_OF_MANY, vendors, review_sites));
        let layout = Layout::of_graphs(&sites, &proxy);
        let whole = Layout::of_groups(&sites, |_| "d", &proxy);
        let mut reference = whole.serve(&folder);
        for (name, template) in SELECTIVE {
            let mut client = layout.serve(&folder);
            let [first, second] = ["1", "2"].map(|number| template.replace('#', number));
            let (_, cold) = proxy.watch(0, || ask(&mut client, &first));
            let (_, other) = proxy.watch(0, || ask(&mut client, &second));
            let ((answer, time), again) = proxy.watch(DELAY_MS, || ask(&mut client, &second));
            let expected = rows(&ask(&mut reference, &second).0);
            assert!(!expected.is_empty(), "{name} has no answer");
            assert!(agrees(&second, &rows(&answer), expected, |_| Value::Null), "{name} differs");
            let givers =
                answer["sources"].as_array().unwrap().iter().filter(|source| source["rows"] != 0);
            println!(
                "| {name} | {} | {} | {} | {} | {} | {:.0} |",
                sites.len(),
                givers.count(),
                cold.requests,
                other.requests,
                again.requests,
                median([time])
            );
        }
    }
}

/// No store can work this out, so every triple passes through the join.
const PASSING: &str = "SELECT (SUM(STRLEN(STR(?o)) + STRLEN(STR(?s))) AS ?length) { ?s ?p ?o }";

pub fn streaming() {
    let folder = TempDir::new().unwrap();
    let proxy = Proxy::default();
    header(&["Triples", "MB moved", "Time, s", "Peak, MB"]);
    for triples in [100_000, 300_000, 900_000] {
        let layout = Layout::of_groups(&by_site(&shop::file(triples)), kind_of_site, &proxy);
        let mut client = layout.serve(&folder);
        let ((_, time), traffic) = proxy.watch(0, || ask(&mut client, PASSING));
        let seconds = time.as_secs_f64();
        println!("| {triples} | {:.0} | {seconds:.1} | {:.0} |", traffic.megabytes, client.peak());
    }
}
