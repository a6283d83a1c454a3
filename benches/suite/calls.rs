//! What one call costs: beside the store, the floor and the peers.

use std::cell::RefCell;
use std::time::{Duration, Instant};

use serde_json::{Value, json};
use tempfile::TempDir;

use crate::client::{Client, Listener, sparqlmux};
use crate::floor;
use crate::measure::{Contestant, header, in_turns, interleaved, least};
use crate::peers::{self, Peer};
use crate::store::{Oxigraph, select};

const ROUNDS: usize = 200;
/// The first call of a turn finds the processor's caches filled by others, and the last finds them
/// warm.
const TURN: usize = 4;
const STARTS: usize = 9;
const TOOL: &str = "sparql_select";

struct Field {
    folder: TempDir,
    store: Oxigraph,
    config: String,
    ours: RefCell<Client>,
    peers: Vec<(Peer, Client)>,
}

pub fn run() {
    let (folder, store) = (TempDir::new().unwrap(), Oxigraph::ck25());
    let config = store.dataset("d") + "cache_ttl_s = 3600";
    let ours = RefCell::new(Client::start(sparqlmux(folder.path(), &config)));
    let start = |peer: Peer| (peer.start(&store.query_url()), peer);
    let peers = peers::all().into_iter().map(start).map(|(client, peer)| (peer, client)).collect();
    let mut field = Field { folder, store, config, ours, peers };

    let [few, many] = [10, 500].map(|rows| field.calls(rows));
    let times = [
        (10, "cold", &few[0]),
        (10, "warm", &few[TURN - 1]),
        (500, "cold", &many[0]),
        (500, "warm", &many[TURN - 1]),
    ];
    let starts = field.starts();
    let peaks: Vec<_> = field.peers.iter().map(|(_, client)| client.peak()).collect();
    let peak = field.ours.borrow().peak();

    let own =
        ["sparqlmux, cached", "sparqlmux, `fresh`", "The floor", "sparqlmux over HTTP, cached"];
    let more = ["sparqlmux over HTTP, `fresh`", "The floor over HTTP", "The store, directly"];
    let names =
        own.into_iter().chain(more).chain(field.peers.iter().map(|(peer, _)| peer.name.as_str()));
    header(&["Median, ms", "10 rows, cold", "warm", "500 rows, cold", "warm"]);
    for (place, name) in names.enumerate() {
        println!(
            "| {name} | {} |",
            times.map(|(.., times)| format!("{:.2}", times[place])).join(" | ")
        );
    }
    println!();
    header(&["Server", "Start to first answer, ms", "Peak memory, MB"]);
    println!("| sparqlmux | {:.1} | {peak:.1} |", starts[0]);
    for ((peer, _), (start, peak)) in field.peers.iter().zip(starts[1..].iter().zip(&peaks)) {
        println!("| {} | {start:.1} | {peak:.1} |", peer.name);
    }
    println!();
    header(&["Work", "Best peer ÷ ours", "Target", "Ours ÷ floor", "Over HTTP", "Target"]);
    for (rows, state, times) in times {
        let targets = if rows == 10 { [20.0, 6.0, 1.25] } else { [8.0, 4.0, 1.5] };
        let [cached, fresh, floor, http_cached, http_fresh, http_floor, store, ref peers @ ..] =
            times[..]
        else {
            unreachable!()
        };
        let line = |work, ours: f64, over_http: f64, store, faster, slower| {
            let ratios =
                (least(peers) / ours, ours / (floor + store), over_http / (http_floor + store));
            println!(
                "| {rows} rows, {work}, {state} | {:.1} | ≥ {faster} | {:.2} | {:.2} | ≤ {slower} \
                 |",
                ratios.0, ratios.1, ratios.2
            );
        };
        line("cached", cached, http_cached, 0.0, targets[0], 1.25);
        line("`fresh`", fresh, http_fresh, store, targets[1], targets[2]);
    }
    println!("| Start to first answer | {:.1} | ≥ 20 | | | |", least(&starts[1..]) / starts[0]);
    println!("| Peak memory | {:.1} | ≥ 2 | | | |", least(&peaks) / peak);
}

impl Field {
    /// For each call of a turn, the medians in the order of the first table.
    fn calls(&mut self, rows: usize) -> Vec<Vec<f64>> {
        let (query, folder, endpoint) = (select(rows), self.folder.path(), self.store.query_url());
        let (cached, fresh) = (json!({ "query": query }), json!({ "query": query, "fresh": true }));
        let server = Listener::start(sparqlmux(folder, &self.config), "--http");
        let http = RefCell::new(server.connect());
        http.borrow_mut().call(TOOL, &cached);
        self.ours.borrow_mut().call(TOOL, &cached);
        let answer = self.ours.borrow_mut().call(TOOL, &cached).0;
        assert!(answer["count"] == rows && answer["truncated"] == false, "{answer:.500}");

        let mut floor = Client::start(floor::command(folder, &answer));
        let floor_server = Listener::start(floor::command(folder, &answer), "--http");
        let mut http_floor = floor_server.connect();
        let checked = |(result, time): (Value, Duration), is_cached: bool| {
            assert!(result["rows"] == answer["rows"] && result["cached"] == is_cached);
            time
        };
        let mut contestants: Vec<Contestant<'_>> = vec![
            Box::new(|| checked(self.ours.borrow_mut().call(TOOL, &cached), true)),
            Box::new(|| checked(self.ours.borrow_mut().call(TOOL, &fresh), false)),
            Box::new(|| checked(floor.call(TOOL, &cached), true)),
            Box::new(|| checked(http.borrow_mut().call(TOOL, &cached), true)),
            Box::new(|| checked(http.borrow_mut().call(TOOL, &fresh), false)),
            Box::new(|| checked(http_floor.call(TOOL, &cached), true)),
            Box::new(self.store.asking(&query)),
        ];
        // A peer may shorten IRIs, or cut a long answer.
        let expected = answer["rows"][0]["product"].as_str().unwrap().rsplit('/').next().unwrap();
        for (peer, client) in &mut self.peers {
            contestants.push(Box::new(|| peer.ask(client, &endpoint, &query, expected)));
        }
        in_turns(ROUNDS, TURN, &mut contestants)
    }

    /// Ours first.
    fn starts(&self) -> Vec<f64> {
        let (query, endpoint) = (select(10), self.store.query_url());
        let mut contestants: Vec<Contestant<'_>> = vec![Box::new(|| {
            let (command, started) = (sparqlmux(self.folder.path(), &self.config), Instant::now());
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
