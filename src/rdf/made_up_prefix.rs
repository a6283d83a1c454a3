//! Names for namespaces that have none.
//!
//! A name is a word of the namespace and a check number, such as `vocab417`. It depends on nothing
//! else, so it comes out the same after a write, after a restart and on each replica.

const MAX_STEM_BYTES: usize = 8;

/// Words of a namespace that do not tell it from others.
const COMMON_WORDS: [&str; 8] = ["http", "https", "urn", "www", "org", "com", "net", "ns"];

/// The name for a namespace, and a longer one for when that is taken.
pub fn made_up_names(namespace: &str) -> [String; 2] {
    let mut words = namespace.rsplit(|c: char| !c.is_ascii_alphabetic());
    let word = words.find(|word| word.len() > 1 && !COMMON_WORDS.contains(word)).unwrap_or("ns");
    let stem = word[..word.len().min(MAX_STEM_BYTES)].to_ascii_lowercase();
    let check = crc32fast::hash(namespace.as_bytes());
    [format!("{stem}{:03}", check % 1000), format!("{stem}{check:010}")]
}

/// Whether a name has the form of those that are made up.
pub fn is_made_up(name: &str) -> bool {
    let stem = name.trim_end_matches(|c: char| c.is_ascii_digit());
    matches!(name.len() - stem.len(), 3 | 10)
        && (2..=MAX_STEM_BYTES).contains(&stem.len())
        && stem.bytes().all(|byte| byte.is_ascii_lowercase())
}
