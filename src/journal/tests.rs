use std::fs;

use tempfile::TempDir;

use super::*;

const FORMAT: &str = "test 1";
const TEXTS: [&str; 3] = ["first\n", "second\nof two lines\n", "third\n"];

/// A journal's file, and where each of its records ends.
struct Written {
    path: PathBuf,
    bytes: Vec<u8>,
    ends: Vec<usize>,
    _folder: TempDir,
}

impl Written {
    fn new() -> Self {
        let folder = TempDir::new().unwrap();
        let path = folder.path().join("journal");
        let mut journal = Journal::create(&path, FORMAT, None).unwrap();
        let mut ends = Vec::new();
        for text in TEXTS {
            journal.append(|out| out.write_all(text.as_bytes())).unwrap();
            ends.push(journal.end() as usize);
        }
        Self { bytes: fs::read(&path).unwrap(), path, ends, _folder: folder }
    }

    fn read(&self) -> Result<(Journal, Vec<String>)> {
        let mut journal = Journal::open(&self.path, FORMAT, Access::Append)?.unwrap();
        let mut texts = Vec::new();
        journal.read_on(|record| {
            texts.push(record.text);
            Ok(())
        })?;
        Ok((journal, texts))
    }
}

#[test]
fn a_cut_at_any_byte_leaves_the_whole_records_and_room_for_more() {
    let written = Written::new();
    for len in first_offset(FORMAT) as usize..=written.bytes.len() {
        fs::write(&written.path, &written.bytes[..len]).unwrap();
        let whole = written.ends.iter().filter(|end| **end <= len).count();
        let (mut journal, texts) = written.read().unwrap();
        assert_eq!(texts, TEXTS[..whole]);
        journal.append(|out| writeln!(out, "new")).unwrap();
        assert_eq!(written.read().unwrap().1, [&TEXTS[..whole], &["new\n"]].concat());
    }
}

#[test]
fn a_changed_byte_before_the_last_record_is_an_error() {
    let written = Written::new();
    for place in 0..written.ends[1] {
        for byte in [0, b'\n', b'7', 0xFF] {
            let mut bytes = written.bytes.clone();
            if std::mem::replace(&mut bytes[place], byte) == byte {
                continue;
            }
            fs::write(&written.path, &bytes).unwrap();
            assert!(written.read().is_err(), "{byte} at {place}");
        }
    }
}

#[test]
fn the_last_record_is_torn_only_if_it_has_a_hole() {
    let written = Written::new();
    let mut bytes = written.bytes.clone();
    bytes[written.ends[1]] = 0;
    fs::write(&written.path, &bytes).unwrap();
    assert_eq!(written.read().unwrap().1, TEXTS[..2]);
    bytes[written.ends[1]] = b'T';
    fs::write(&written.path, &bytes).unwrap();
    assert!(written.read().is_err());
}

#[test]
fn a_failed_append_leaves_the_file_as_it_was() {
    let written = Written::new();
    let (mut journal, _) = written.read().unwrap();
    let outcome = journal.append(|out| {
        out.write_all(&[b'x'; 100_000])?;
        Err(io::ErrorKind::StorageFull.into())
    });
    assert_eq!(outcome.unwrap_err().outcome, None);
    assert_eq!(fs::read(&written.path).unwrap(), written.bytes);
}

#[test]
fn dropping_records_keeps_the_later_ones_and_shows_to_other_readers() {
    let written = Written::new();
    let (other, _) = written.read().unwrap();
    let (mut journal, _) = written.read().unwrap();
    journal.drop_before(written.ends[0] as u64).unwrap();
    journal.append(|out| writeln!(out, "new")).unwrap();
    assert_eq!(written.read().unwrap().1, [TEXTS[1], TEXTS[2], "new\n"]);
    assert!(other.was_replaced());
    assert!(!journal.was_replaced());
}
