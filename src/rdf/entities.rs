//! Refuses XML whose entities would expand beyond reason. The parser expands them without any bound.

use std::collections::HashMap;

use crate::error::{Code, Result};

/// The most that a document's entity references may add up to.
const MAX_EXPANDED_BYTES: usize = 256 << 20;

pub fn check(xml: &str) -> Result<()> {
    let mut sizes = HashMap::new();
    let mut total = 0_usize;
    for declaration in xml.split("<!ENTITY").skip(1) {
        let Some((name, rest)) = declaration.split_once(['"', '\'']) else { continue };
        let quote = char::from(declaration.as_bytes()[name.len()]);
        let value = rest.split(quote).next().unwrap_or(rest);
        let size = value.len().saturating_add(referenced(value, &sizes));
        total = total.saturating_add(size);
        let known = sizes.entry(name.trim().trim_start_matches('%').trim()).or_default();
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
