//! `cargo bench` runs all benchmarks, and `cargo bench -- NAME…` some of them. Those that need a
//! store, the corpus or the peers run under `.ci/stores`. `docs/performance.md` says what each
//! measures.

#![allow(clippy::unwrap_used, reason = "a benchmark fails by panicking")]

mod answers;
mod bare;
mod baseline;
mod calls;
mod catalog;
mod client;
mod data;
mod engine;
mod floor;
mod growth;
mod http;
mod joins;
mod large;
mod measure;
mod memory;
mod micro;
mod peers;
mod prompts;
mod proxy;
mod search;
mod store;
mod traffic;
mod unions;
mod writes;

struct Benchmark {
    name: &'static str,
    /// It needs what `.ci/stores` installs.
    needs_stores: bool,
    run: fn(),
}

const BENCHMARKS: &[Benchmark] = &[
    Benchmark { name: "calls", needs_stores: true, run: calls::run },
    Benchmark { name: "baseline", needs_stores: true, run: baseline::run },
    Benchmark { name: "throughput", needs_stores: true, run: traffic::throughput },
    Benchmark { name: "mix", needs_stores: true, run: traffic::mix },
    Benchmark { name: "joins", needs_stores: true, run: joins::run },
    Benchmark { name: "unions", needs_stores: true, run: unions::beside_one_store },
    Benchmark { name: "sources", needs_stores: true, run: unions::with_many_sources },
    Benchmark { name: "streaming", needs_stores: true, run: unions::streaming },
    Benchmark { name: "answers", needs_stores: true, run: answers::run },
    Benchmark { name: "datasets", needs_stores: true, run: growth::datasets },
    Benchmark { name: "bulk", needs_stores: true, run: growth::bulk },
    Benchmark { name: "large", needs_stores: true, run: large::run },
    Benchmark { name: "prompts", needs_stores: true, run: prompts::run },
    Benchmark { name: "catalog", needs_stores: true, run: catalog::run },
    Benchmark { name: "writes", needs_stores: true, run: writes::run },
    Benchmark { name: "inference", needs_stores: false, run: growth::inference },
    Benchmark { name: "search", needs_stores: false, run: search::by_words },
    Benchmark { name: "meaning", needs_stores: false, run: search::by_meaning },
    Benchmark { name: "engine", needs_stores: false, run: engine::comparison::run },
    Benchmark { name: "pitfalls", needs_stores: false, run: engine::pitfalls::run },
    Benchmark { name: "cancellation", needs_stores: false, run: engine::cancellation::run },
    Benchmark { name: "memory", needs_stores: false, run: memory::run },
    Benchmark { name: "micro", needs_stores: false, run: micro::run },
];

fn main() {
    if floor::serve_if_asked() || bare::serve_if_asked() || engine::oxigraph::serve_if_asked() {
        return;
    }
    let wanted: Vec<_> = std::env::args().skip(1).filter(|word| !word.starts_with('-')).collect();
    let names: Vec<_> = BENCHMARKS.iter().map(|benchmark| benchmark.name).collect();
    assert!(
        wanted.iter().all(|name| names.contains(&name.as_str())),
        "the benchmarks are: {}",
        names.join(", ")
    );
    for Benchmark { name, needs_stores, run } in BENCHMARKS {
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
