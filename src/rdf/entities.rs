//! Keeps account of what an XML document's entities expand to. The parser expands them without any
//! bound.

use std::collections::HashMap;

use crate::error::{Code, Result};

const DECLARATION: &str = "<!ENTITY";

pub struct Entities {
    sizes: HashMap<String, usize>,
    /// Bytes that references may still expand to.
    room: usize,
}

impl Entities {
    pub fn new(room: usize) -> Self {
        Self { sizes: HashMap::new(), room }
    }

    /// Notes a document type's entities. Gives it back with their values in double quotes, as the
    /// parser needs them.
    pub fn declare(&mut self, doctype: &str) -> Result<String> {
        let mut parts = doctype.split(DECLARATION);
        let mut written = parts.next().unwrap_or_default().to_owned();
        for declaration in parts {
            let Some((name, value, rest)) = split(declaration) else {
                return Err(Code::SyntaxError.error(
                    "an XML entity has no value in quotes",
                    "External entities are never fetched. Write its value out.",
                ));
            };
            let size = value.len().saturating_add(self.expand(value)?);
            self.sizes.insert(name.to_owned(), size);
            written += &format!("{DECLARATION} {name} \"{}\"{rest}", value.replace('"', "&quot;"));
        }
        Ok(written)
    }

    /// Counts the references in `text`, and gives the bytes that they stand for.
    pub fn expand(&mut self, text: &str) -> Result<usize> {
        let sizes =
            text.split('&').skip(1).filter_map(|rest| self.sizes.get(rest.split_once(';')?.0));
        let bytes = sizes.fold(0_usize, |sum, size| sum.saturating_add(*size));
        self.room = self.room.checked_sub(bytes).ok_or_else(|| {
            Code::TooLarge.error(
                "the XML entities expand to too much text",
                "Write the document without nested entities.",
            )
        })?;
        Ok(bytes)
    }
}

/// A declaration's name, its value, and what follows.
fn split(declaration: &str) -> Option<(&str, &str, &str)> {
    let (name, rest) = declaration
        .trim_start_matches(|c: char| c == '%' || c.is_whitespace())
        .split_once(char::is_whitespace)?;
    let quote = rest.trim_start().chars().next().filter(|quote| matches!(quote, '"' | '\''))?;
    let (value, rest) = rest.trim_start()[1..].split_once(quote)?;
    Some((name, value, rest))
}
