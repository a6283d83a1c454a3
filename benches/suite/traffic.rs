//! Many calls: from many clients at once, and in the mix that an agent makes.

use std::time::{Duration, Instant};

use serde_json::json;
use tempfile::TempDir;

use crate::client::{Client, Listener, sparqlmux};
use crate::data::Random;
use crate::floor;
use crate::measure::{header, median, quantile};
use crate::store::{Oxigraph, select};

const CLIENTS: usize = 64;
const TURN: Duration = Duration::from_secs(2);
const TURNS: usize = 3;

pub fn throughput() {
    let folder = TempDir::new().unwrap();
    let store = Oxigraph::ck25();
    let ours = Listener::start(
        sparqlmux(folder.path(), &(store.dataset("d") + "cache_ttl_s = 3600")),
        "--http",
    );
    header(&["Rows", "Server", "Calls a second", "Median, ms", "p99, ms"]);
    for rows in [10, 500] {
        let arguments = json!({ "query": select(rows) });
        ours.connect().call("sparql_select", &arguments);
        let answer = ours.connect().call("sparql_select", &arguments).0;
        assert!(answer["cached"] == true && answer["count"] == rows);
        let floor = Listener::start(floor::command(folder.path(), &answer), "--http");
        let mut samples = [("sparqlmux", &ours, Vec::new()), ("the floor", &floor, Vec::new())];
        for turn in 0..2 * TURNS {
            let (_, server, times) = &mut samples[turn % 2];
            let expected = server.connect().send("sparql_select", &arguments).0;
            let end = Instant::now() + TURN;
            let client = || {
                let mut client = server.connect();
                let mut times = Vec::new();
                while Instant::now() < end {
                    let (reply, time) = client.send("sparql_select", &arguments);
                    assert!(reply == expected, "{}", String::from_utf8_lossy(&reply));
                    times.push(time);
                }
                times
            };
            std::thread::scope(|scope| {
                let clients: Vec<_> = (0..CLIENTS).map(|_| scope.spawn(client)).collect();
                times.extend(clients.into_iter().flat_map(|client| client.join().unwrap()));
            });
        }
        for (name, _, times) in samples {
            let rate = times.len() as f64 / TURN.as_secs_f64() / TURNS as f64;
            println!(
                "| {rows} | {name} | {rate:.0} | {:.1} | {:.1} |",
                median(times.clone()),
                quantile(times, 0.99)
            );
        }
    }
}

const CALLS: usize = 10_000;
const QUERIES: usize = 200;

/// A server with its cache on or off, and what its reads took.
struct Side {
    name: &'static str,
    client: Client,
    _store: Oxigraph,
    times: Vec<Duration>,
    hits: usize,
}

pub fn mix() {
    let folder = TempDir::new().unwrap();
    header(&["Writes", "Cache", "Hit rate", "Median read, ms", "Mean read, ms"]);
    for percent in [2, 0] {
        // Each has a store of its own, so that neither sees the other's writes.
        let mut sides = [("on", 60), ("off", 0)].map(|(name, ttl)| {
            let store = Oxigraph::ck25();
            let config = format!("{}writable = true\ncache_ttl_s = {ttl}", store.dataset("d"));
            let client = Client::start(sparqlmux(folder.path(), &config));
            Side { name, client, _store: store, times: Vec::new(), hits: 0 }
        });
        let mut random = Random(1);
        for number in 0..CALLS {
            let writes = random.below(100) < percent;
            let rank = random.skewed(QUERIES);
            let query = format!("{} OFFSET {rank}", select([10, 50, 1, 100][rank % 4]));
            for Side { client, times, hits, .. } in &mut sides {
                if writes {
                    let update = format!("INSERT DATA {{ <urn:a> <urn:b> {number} }}");
                    client.call("sparql_update", &json!({ "update": update }));
                    continue;
                }
                let (result, time) = client.call("sparql_select", &json!({ "query": query }));
                *hits += usize::from(result["cached"] == true);
                times.push(time);
            }
        }
        for Side { name, times, hits, .. } in sides {
            let mean = times.iter().sum::<Duration>().as_secs_f64() * 1000.0 / times.len() as f64;
            let rate = 100.0 * hits as f64 / times.len() as f64;
            println!("| {percent}% | {name} | {rate:.0}% | {:.2} | {mean:.2} |", median(times));
        }
    }
}
