//! Benchmarks of the release binary. `cargo bench` runs them all, and `cargo bench -- NAME…` some of them.
//! `docs/performance.md` says what each measures.

#![allow(clippy::unwrap_used, reason = "a benchmark fails by panicking")]

mod client;
mod data;
mod growth;
mod measure;

const BENCHMARKS: &[(&str, fn())] =
    &[("inference", growth::inference), ("persist", growth::persist), ("search", growth::search)];

fn main() {
    let wanted: Vec<_> = std::env::args().skip(1).filter(|word| !word.starts_with('-')).collect();
    let names: Vec<_> = BENCHMARKS.iter().map(|(name, _)| *name).collect();
    assert!(wanted.iter().all(|name| names.contains(&name.as_str())), "the benchmarks are: {}", names.join(", "));
    for (name, run) in
        BENCHMARKS.iter().filter(|(name, _)| wanted.is_empty() || wanted.iter().any(|wanted| wanted == name))
    {
        println!("\n## {name}\n");
        run();
    }
}
