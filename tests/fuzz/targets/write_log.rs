#![no_main]

libfuzzer_sys::fuzz_target!(|input: &[u8]| sparqlmux::fuzz::write_log::check(input));
