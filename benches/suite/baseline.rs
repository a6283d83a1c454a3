//! What one call costs, beside another build of sparqlmux.

use std::cell::RefCell;
use std::process::Command;

use serde_json::{Value, json};
use tempfile::TempDir;

use crate::client::{Client, Listener, sparqlmux};
use crate::measure::{Contestant, header, in_turns};
use crate::store::{Oxigraph, select};

const ROUNDS: usize = 1000;
/// As in `calls`, the first call of a turn is cold and the last is warm.
const TURN: usize = 4;
const TOOL: &str = "sparql_select";

pub fn run() {
    let Some(baseline) = std::env::var_os("SPARQLMUX_BASELINE") else {
        println!("Not run: SPARQLMUX_BASELINE must name the binary to compare with.");
        return;
    };
    let folder = TempDir::new().unwrap();
    let store = Oxigraph::ck25();
    let config = store.dataset("d") + "cache_ttl_s = 3600";
    let ours = || sparqlmux(folder.path(), &config);
    let theirs = || {
        let mut command = Command::new(&baseline);
        command.args(ours().get_args()).current_dir(folder.path());
        command
    };
    let pipes = [ours(), theirs()].map(|command| RefCell::new(Client::start(command)));
    let listeners = [ours(), theirs()].map(|command| Listener::start(command, "--http"));
    let sockets = listeners.each_ref().map(|listener| RefCell::new(listener.connect()));

    header(&["Ours ÷ the baseline", "stdio, cold", "warm", "HTTP, cold", "warm"]);
    for rows in [10, 500] {
        for (work, is_fresh) in [("cached", false), ("`fresh`", true)] {
            let arguments: &Value = &json!({ "query": select(rows), "fresh": is_fresh });
            let mut contestants: Vec<Contestant<'_>> = Vec::new();
            for client in &pipes {
                contestants.push(Box::new(|| client.borrow_mut().call(TOOL, arguments).1));
            }
            for client in &sockets {
                contestants.push(Box::new(|| client.borrow_mut().call(TOOL, arguments).1));
            }
            let medians = in_turns(ROUNDS, TURN, &mut contestants);
            let ratio = |call: usize, ours: usize| medians[call][ours] / medians[call][ours + 1];
            let cells = [ratio(0, 0), ratio(TURN - 1, 0), ratio(0, 2), ratio(TURN - 1, 2)];
            let cells = cells.map(|ratio| format!("{ratio:.2}"));
            println!("| {rows} rows, {work} | {} |", cells.join(" | "));
        }
    }
}
