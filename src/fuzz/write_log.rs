//! The write log: its sealed records, and the changes in them. The input is tried as a log, and as
//! the text of a record.

use std::collections::HashSet;

use tempfile::NamedTempFile;

use crate::graph::{ADDED, Patch, Quads};
use crate::journal::{Access, Checksum, Journal};

const FORMAT: &str = "sparqlmux write log 1";

/// Any log is read or refused, a torn record is dropped whole, and a change that is read can be
/// written and read again.
pub fn check(input: &[u8]) {
    records(input);

    // No fuzzer would guess a seal.
    let Ok(text) = str::from_utf8(input) else { return };
    let lines = text.split('\n').filter(|line| !line.starts_with('='));
    let record: String = lines.flat_map(|line| [line, "\n"]).collect();
    let sealed = format!("{record}= {}\n", Checksum::of(record.as_bytes()));
    let torn = &sealed.as_bytes()[..crc32fast::hash(input) as usize % sealed.len()];
    assert_eq!(records(&[sealed.as_bytes(), torn].concat()), Some(vec![record.clone()]));

    if let Ok(patch) = Patch::parse(&record) {
        check_round_trip(&patch);
    }
}

/// The texts of the records that follow a log's first line. `None` if the log is refused.
fn records(log: &[u8]) -> Option<Vec<String>> {
    let file = NamedTempFile::new().unwrap();
    std::fs::write(&file, [FORMAT.as_bytes(), b"\n", log].concat()).unwrap();
    let mut journal = Journal::open(file.path(), FORMAT, Access::Read).unwrap().unwrap();
    let mut texts = Vec::new();
    let outcome = journal.read_on(|record| {
        texts.push(record.text);
        Ok(())
    });
    outcome.ok().map(|()| texts)
}

fn check_round_trip(patch: &Patch) {
    let mut quads = Quads::default();
    patch.apply_to(&mut quads);
    let added: Vec<_> = patch.added.iter().map(|quad| quads.intern_quad(quad.clone())).collect();
    assert!(added.iter().all(|ids| quads.contains(*ids)));

    let mut written = Vec::new();
    quads.write_marked(&mut written, ADDED, added).unwrap();
    let read_again = Patch::parse(str::from_utf8(&written).unwrap()).unwrap();
    assert_eq!(HashSet::<_>::from_iter(&read_again.added), HashSet::from_iter(&patch.added));
}
