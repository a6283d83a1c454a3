//! What one call costs: beside the store, the floor and the peers.

use std::time::{Duration, Instant};

use serde_json::{Value, json};
use tempfile::TempDir;

use crate::client::{Client, Listener, sparqlmux};
use crate::measure::{Contestant, header, in_turns, interleaved, least};
use crate::peers::{self, Peer};
use crate::store::{Oxigraph, select};
use crate::{bare, floor};

const ROUNDS: usize = 200;
/// The first call of a turn finds the processor's caches filled by others, and the last finds them
/// warm.
const TURN: usize = 4;
const STARTS: usize = 9;
const TOOL: &str = "sparql_select";

/// The servers that are compared, and the store behind them all.
struct Field {
    folder: TempDir,
    store: Oxigraph,
    config: String,
    /// The highest peak of our processes on stdio, in MB.
    own_peak: f64,
    peers: Vec<(Peer, Client)>,
}

/// The rows of the first table, before the peers'.
const OWN_CONTESTANTS: [&str; 9] = [
    "sparqlmux, cached",
    "sparqlmux, `fresh`",
    "The floor",
    "sparqlmux over HTTP, cached",
    "sparqlmux over HTTP, `fresh`",
    "The floor over HTTP",
    "The store, directly",
    "sparqlmux, cached, with `_meta`",
    "The bare loop",
];

/// A column of the first table.
struct Column<'a> {
    rows: usize,
    /// Whether the processor's caches were cold or warm.
    state: &'static str,
    /// In the order of [`OWN_CONTESTANTS`], and then the peers'.
    medians: &'a [f64],
}

pub fn run() {
    let mut field = Field::start();
    let few = field.calls(10);
    let many = field.calls(500);
    let columns = [
        Column { rows: 10, state: "cold", medians: &few[0] },
        Column { rows: 10, state: "warm", medians: &few[TURN - 1] },
        Column { rows: 500, state: "cold", medians: &many[0] },
        Column { rows: 500, state: "warm", medians: &many[TURN - 1] },
    ];
    let starts = field.starts();
    let peaks: Vec<_> = field.peers.iter().map(|(_, client)| client.peak()).collect();
    let peer_names: Vec<_> = field.peers.iter().map(|(peer, _)| peer.name.as_str()).collect();

    header(&["Median, ms", "10 rows, cold", "warm", "500 rows, cold", "warm"]);
    for (place, name) in OWN_CONTESTANTS.iter().chain(&peer_names).enumerate() {
        let cells = columns.each_ref().map(|column| format!("{:.2}", column.medians[place]));
        println!("| {name} | {} |", cells.join(" | "));
    }
    println!();
    header(&["Server", "Start to first answer, ms", "Peak memory, MB"]);
    println!("| The target | ≤ 15 | < 30 |");
    println!("| sparqlmux | {:.1} | {:.1} |", starts[0], field.own_peak);
    for (place, name) in peer_names.iter().enumerate() {
        println!("| {name} | {:.1} | {:.1} |", starts[1 + place], peaks[place]);
    }
    println!();
    header(&[
        "Work",
        "Best peer ÷ ours",
        "Its target",
        "Ours ÷ floor",
        "The same over HTTP",
        "Their target",
    ]);
    for column in &columns {
        print_ratios(column);
    }
}

/// Prints how our cached and fresh calls compare with the best peer and with the floor.
fn print_ratios(&Column { rows, state, medians }: &Column<'_>) {
    let [cached, fresh, floor, http_cached, http_fresh, http_floor, store, _, _, ref peers @ ..] =
        *medians
    else {
        unreachable!()
    };
    let print = |work, ours: f64, ours_over_http: f64, store, min_speedup, max_overhead| {
        let speedup_target =
            if state == "cold" { format!("≥ {min_speedup}") } else { String::new() };
        let speedup = least(peers) / ours;
        let overhead = ours / (floor + store);
        let http_overhead = ours_over_http / (http_floor + store);
        println!(
            "| {rows} rows, {work}, {state} | {speedup:.1} | {speedup_target} | {overhead:.2} | \
             {http_overhead:.2} | ≤ {max_overhead} |"
        );
    };
    let [cached_speedup, fresh_speedup] = if rows == 10 { [35.0, 11.0] } else { [25.0, 5.5] };
    print("cached", cached, http_cached, 0.0, cached_speedup, 1.25);
    print("`fresh`", fresh, http_fresh, store, fresh_speedup, 1.4);
}

impl Field {
    fn start() -> Self {
        let folder = TempDir::new().unwrap();
        let store = Oxigraph::ck25();
        let config = store.dataset("d") + "cache_ttl_s = 3600";
        let mut peers = Vec::new();
        for peer in peers::all() {
            let client = peer.start(&store.query_url());
            peers.push((peer, client));
        }
        Self { folder, store, config, own_peak: 0.0, peers }
    }

    /// For each call of a turn, the medians in the order of the first table.
    fn calls(&mut self, rows: usize) -> Vec<Vec<f64>> {
        let query = select(rows);
        let folder = self.folder.path();
        let endpoint = self.store.query_url();
        let cached = json!({ "query": query });
        let fresh = json!({ "query": query, "fresh": true });
        // Contestants that shared a process would warm it for each other.
        let ours = || sparqlmux(folder, &self.config);
        let mut pipes = [ours(), ours(), ours()].map(Client::start);
        let [for_cached, for_fresh, for_meta] = &mut pipes;
        let servers = [ours(), ours()].map(|command| Listener::start(command, "--http"));
        let [mut http_cached, mut http_fresh] = servers.each_ref().map(Listener::connect);
        http_cached.call(TOOL, &cached);
        for_meta.call(TOOL, &cached);
        for_cached.call(TOOL, &cached);
        let answer = for_cached.call(TOOL, &cached).0;
        assert!(answer["count"] == rows && answer["truncated"] == false, "{answer:.500}");

        let mut floor = Client::start(floor::command(folder, &answer));
        let floor_server = Listener::start(floor::command(folder, &answer), "--http");
        let mut http_floor = floor_server.connect();
        let mut bare = Client::start(bare::command(folder, &answer));
        let with_meta =
            json!({ "name": TOOL, "arguments": cached, "_meta": { "progressToken": 1 } });
        let checked = |(result, time): (Value, Duration), is_cached: bool| {
            assert!(result["rows"] == answer["rows"] && result["cached"] == is_cached);
            time
        };
        let mut contestants: Vec<Contestant<'_>> = vec![
            Box::new(|| checked(for_cached.call(TOOL, &cached), true)),
            Box::new(|| checked(for_fresh.call(TOOL, &fresh), false)),
            Box::new(|| checked(floor.call(TOOL, &cached), true)),
            Box::new(|| checked(http_cached.call(TOOL, &cached), true)),
            Box::new(|| checked(http_fresh.call(TOOL, &fresh), false)),
            Box::new(|| checked(http_floor.call(TOOL, &cached), true)),
            Box::new(self.store.asking(&query)),
            Box::new(|| {
                let (mut result, time) = for_meta.request("tools/call", &with_meta);
                checked((result["structuredContent"].take(), time), true)
            }),
            Box::new(|| checked(bare.call(TOOL, &cached), true)),
        ];
        // A peer may shorten IRIs, or cut a long answer.
        let expected = answer["rows"][0]["product"].as_str().unwrap().rsplit('/').next().unwrap();
        for (peer, client) in &mut self.peers {
            contestants.push(Box::new(|| peer.ask(client, &endpoint, &query, expected)));
        }
        let medians = in_turns(ROUNDS, TURN, &mut contestants);
        drop(contestants);
        self.own_peak = pipes.iter().map(Client::peak).fold(self.own_peak, f64::max);
        medians
    }

    /// Ours first.
    fn starts(&self) -> Vec<f64> {
        let query = select(10);
        let endpoint = self.store.query_url();
        let mut contestants: Vec<Contestant<'_>> = vec![Box::new(|| {
            let command = sparqlmux(self.folder.path(), &self.config);
            let started = Instant::now();
            let mut client = Client::start(command);
            client.call(TOOL, &json!({ "query": query }));
            started.elapsed()
        })];
        for (peer, _) in &self.peers {
            contestants.push(Box::new(|| {
                let started = Instant::now();
                let mut client = peer.start(&endpoint);
                peer.ask(&mut client, &endpoint, &query, "product");
                started.elapsed()
            }));
        }
        interleaved(STARTS, &mut contestants)
    }
}
