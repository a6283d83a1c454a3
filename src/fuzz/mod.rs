//! What must hold for any input to the parsers that are our own. Each check panics if it does not.
//!
//! `.ci/fuzz` runs the checks under libFuzzer, and `cargo test` runs them on the inputs in
//! `tests/fuzz/seeds`.

#![allow(clippy::unwrap_used, reason = "a check fails by panicking")]

pub mod guard;
pub mod json_results;
pub mod regex;
mod reply;
pub mod write_log;
pub mod xml;

#[cfg(test)]
mod tests {
    use std::fs;
    use std::path::Path;

    use super::*;

    fn check_seeds(target: &str, check: fn(&[u8])) {
        let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/fuzz/seeds").join(target);
        for entry in fs::read_dir(folder).unwrap() {
            let path = entry.unwrap().path();
            println!("{}", path.display());
            check(&fs::read(path).unwrap());
        }
    }

    #[test]
    fn every_seed_passes_its_check() {
        check_seeds("guard", guard::check);
        check_seeds("json_results", json_results::check);
        check_seeds("regex", regex::check);
        check_seeds("write_log", write_log::check);
        check_seeds("xml", xml::check);
    }
}
