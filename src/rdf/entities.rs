//! Refuses XML whose entities would expand beyond reason. The parser expands them without any bound.

use std::collections::HashMap;
use std::io::{self, Read};

use crate::error::{Code, Result};

/// The most that a document's entity references may add up to.
const MAX_EXPANDED_BYTES: usize = 256 << 20;

const DECLARATION: &str = "<!ENTITY";

pub fn check(xml: &str) -> Result<()> {
    let mut sizes = HashMap::new();
    let mut total = 0_usize;
    for declaration in xml.split(DECLARATION).skip(1) {
        // The name ends where the parser ends it, which is not where XML does.
        let declaration = declaration.trim_start();
        let declaration = declaration.strip_prefix('%').unwrap_or(declaration).trim_start();
        let Some((name, rest)) = declaration.split_once(|c: char| c.is_ascii_whitespace()) else { continue };
        let Some(value) = rest.split('"').nth(1) else { continue };
        let size = value.len().saturating_add(referenced(value, &sizes));
        total = total.saturating_add(size);
        let known = sizes.entry(name).or_default();
        *known = size.max(*known);
    }
    if total.saturating_add(referenced(xml, &sizes)) > MAX_EXPANDED_BYTES {
        return Err(Code::TooLarge
            .error("the XML entities expand to too much text", "Write the document without nested entities."));
    }
    Ok(())
}

fn referenced(text: &str, sizes: &HashMap<&str, usize>) -> usize {
    text.split('&')
        .skip(1)
        .filter_map(|rest| sizes.get(rest.split_once(';')?.0))
        .fold(0, |sum, size| sum.saturating_add(*size))
}

/// A stream is not at hand to be measured, so this one fails at its first declaration of an entity.
pub struct WithoutEntities<R> {
    input: R,
    matched: usize,
}

impl<R> WithoutEntities<R> {
    pub fn new(input: R) -> Self {
        Self { input, matched: 0 }
    }
}

impl<R: Read> Read for WithoutEntities<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let count = self.input.read(buffer)?;
        for byte in &buffer[..count] {
            let goes_on = DECLARATION.as_bytes().get(self.matched) == Some(byte);
            self.matched = if goes_on { self.matched + 1 } else { usize::from(*byte == b'<') };
            if self.matched == DECLARATION.len() {
                return Err(io::Error::other("it declares XML entities, which could expand without bound"));
            }
        }
        Ok(count)
    }
}
