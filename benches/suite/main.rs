//! `cargo bench` runs all benchmarks, and `cargo bench -- NAME…` some of them. Those that need a
//! store, the corpus or the peers run under `.ci/stores`. `docs/performance.md` says what each
//! measures.

#![allow(clippy::unwrap_used, reason = "a benchmark fails by panicking")]

mod calls;
mod client;
mod data;
mod floor;
mod growth;
mod http;
mod joins;
mod measure;
mod micro;
mod peers;
mod store;
mod traffic;

/// The library's pure modules, compiled a second time, so that they need not be public.
#[path = "../../src"]
#[allow(unused, clippy::wrong_self_convention, reason = "only a part of them is measured")]
mod library {
    pub mod cpu;
    pub mod encoding;
    pub mod error;
    pub mod namespaces;
    pub mod rdf;
    pub mod sparql;
    pub mod text;
}
use library::{cpu, encoding, error, namespaces, rdf, sparql, text};

/// Its name, whether it needs `.ci/stores`, and itself.
const BENCHMARKS: &[(&str, bool, fn())] = &[
    ("calls", true, calls::run),
    ("throughput", true, traffic::throughput),
    ("mix", true, traffic::mix),
    ("joins", true, joins::run),
    ("datasets", true, growth::datasets),
    ("bulk", true, growth::bulk),
    ("inference", false, growth::inference),
    ("persist", false, growth::persist),
    ("search", false, growth::search),
    ("micro", false, micro::run),
];

fn main() {
    if floor::serve_if_asked() {
        return;
    }
    let wanted: Vec<_> = std::env::args().skip(1).filter(|word| !word.starts_with('-')).collect();
    let names: Vec<_> = BENCHMARKS.iter().map(|(name, ..)| *name).collect();
    assert!(
        wanted.iter().all(|name| names.contains(&name.as_str())),
        "the benchmarks are: {}",
        names.join(", ")
    );
    for (name, needs_stores, run) in BENCHMARKS {
        if !wanted.is_empty() && !wanted.iter().any(|wanted| wanted == name) {
            continue;
        }
        println!("\n## {name}\n");
        if *needs_stores && wanted.is_empty() && !store::is_at_hand() {
            println!("Not run: it needs `.ci/stores cargo bench`, with SPARQLMUX_CORPUS set.");
        } else {
            run();
        }
    }
}
