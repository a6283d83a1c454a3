//! The `sparqlmux` binary.

#[global_allocator]
static ALLOCATOR: sparqlmux::MeteredAllocator = sparqlmux::MeteredAllocator;

fn main() -> std::process::ExitCode {
    sparqlmux::run()
}
