//! One collection's vectors on disk. Everything here blocks.
//!
//! A segment is a file that never changes, so processes can share a folder without locks. It has
//! [`HEADER`], the number of dimensions, each key with its vector, and a CRC-32 of all that.
//! Numbers are little-endian. Anything here can be computed again, so a failure is only logged.

use std::fs;
use std::num::NonZeroU64;
use std::path::PathBuf;

use itertools::Itertools;
use siphasher::sip::SipHasher13;

use super::files::write_whole;
use super::vector::{Key, Vector};
use crate::cpu;

const HEADER: &[u8] = b"sparqlmux vectors 1\n";
const EXTENSION: &str = "vectors";
/// The most vectors in a segment that is rewritten.
const MAX_VECTORS: usize = 8_192;
/// So many segments are never too many.
const FEW_SEGMENTS: usize = 64;

pub struct Segments {
    folder: PathBuf,
    /// Those that this process has read or written.
    paths: Vec<PathBuf>,
    /// The number of vectors in them.
    vectors: usize,
}

impl Segments {
    /// Reads all segments of a folder. A damaged one is passed over.
    pub fn open(folder: PathBuf, mut take: impl FnMut(Key, Vector)) -> Self {
        let entries = fs::read_dir(&folder).into_iter().flatten().flatten();
        let mut paths: Vec<_> = entries.map(|entry| entry.path()).collect();
        paths.retain(|path| path.extension().is_some_and(|own| own == EXTENSION));
        let mut vectors = 0;
        for path in &paths {
            cpu::checkpoint();
            let Some(stored) = fs::read(path).ok().and_then(|bytes| decode(&bytes)) else {
                tracing::warn!("{} is damaged; its vectors are made anew", path.display());
                let _ = fs::remove_file(path);
                continue;
            };
            vectors += stored.len();
            for (key, vector) in stored {
                take(key, vector);
            }
        }
        Self { folder, paths, vectors }
    }

    /// Writes one segment. All the vectors must have one size.
    pub fn add(&mut self, vectors: &[(Key, Vector)]) {
        let bytes = encode(vectors);
        let name = format!("{:016x}.{EXTENSION}", SipHasher13::new().hash(&bytes));
        let path = self.folder.join(name);
        match write_whole(&path, &bytes) {
            Ok(()) => {
                self.paths.push(path);
                self.vectors += vectors.len();
            }
            Err(cause) => tracing::warn!("vectors were not saved to {}: {cause}", path.display()),
        }
    }

    /// Whether the segments are many and small, or hold over twice the `wanted` number of vectors.
    pub fn is_untidy(&self, wanted: usize) -> bool {
        self.vectors > 2 * wanted || self.paths.len() > FEW_SEGMENTS + wanted / FEW_SEGMENTS
    }

    /// Makes these the only vectors.
    pub fn replace(&mut self, vectors: impl Iterator<Item = (Key, Vector)>) {
        let old = std::mem::take(&mut self.paths);
        self.vectors = 0;
        for segment in &vectors.chunks(MAX_VECTORS) {
            self.add(&segment.collect_vec());
        }
        for path in old.iter().filter(|path| !self.paths.contains(path)) {
            let _ = fs::remove_file(path);
        }
    }
}

fn encode(vectors: &[(Key, Vector)]) -> Vec<u8> {
    let dimensions = vectors.first().map_or(0, |(_, vector)| vector.dimensions());
    let mut bytes = HEADER.to_vec();
    bytes.extend((dimensions as u32).to_le_bytes());
    for (key, vector) in vectors {
        bytes.extend(key.0.get().to_le_bytes());
        bytes.extend(vector.components().iter().map(|component| component.cast_unsigned()));
    }
    bytes.extend(crc32fast::hash(&bytes).to_le_bytes());
    bytes
}

fn decode(bytes: &[u8]) -> Option<Vec<(Key, Vector)>> {
    let (checked, checksum) = bytes.split_last_chunk()?;
    if crc32fast::hash(checked) != u32::from_le_bytes(*checksum) {
        return None;
    }
    let (dimensions, records) = checked.strip_prefix(HEADER)?.split_first_chunk()?;
    let mut vectors = Vec::new();
    for record in records.chunks_exact(size_of::<Key>() + u32::from_le_bytes(*dimensions) as usize)
    {
        let (key, components) = record.split_first_chunk()?;
        let key = Key(NonZeroU64::new(u64::from_le_bytes(*key))?);
        let components = components.iter().map(|byte| byte.cast_signed()).collect();
        vectors.push((key, Vector::of_components(components)));
    }
    Some(vectors)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn entry(text: &str) -> (Key, Vector) {
        (Key::of(text), Vector::new(&[text.len() as f32, -1.0, 0.5]))
    }

    fn stored(folder: &tempfile::TempDir) -> Vec<(Key, Vector)> {
        let mut all = Vec::new();
        Segments::open(folder.path().into(), |key, vector| all.push((key, vector)));
        all
    }

    #[test]
    fn a_damaged_segment_loses_only_its_own_vectors() {
        let folder = tempfile::tempdir().unwrap();
        let mut segments = Segments::open(folder.path().into(), |_, _| {});
        segments.add(&[entry("a")]);
        segments.add(&[entry("bb"), entry("ccc")]);
        let mut bytes = fs::read(&segments.paths[0]).unwrap();
        bytes[HEADER.len() + 12] ^= 1;
        fs::write(&segments.paths[0], bytes).unwrap();
        assert_eq!(stored(&folder), [entry("bb"), entry("ccc")]);
    }

    #[test]
    fn a_rewrite_keeps_a_segment_that_comes_out_the_same() {
        let folder = tempfile::tempdir().unwrap();
        let mut segments = Segments::open(folder.path().into(), |_, _| {});
        segments.add(&[entry("a")]);
        segments.add(&[entry("bb"), entry("ccc")]);
        assert!(segments.is_untidy(1));
        segments.replace([entry("a")].into_iter());
        assert_eq!(stored(&folder), [entry("a")]);
    }
}
