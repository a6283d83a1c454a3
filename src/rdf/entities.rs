//! Keeps account of what an XML document's entities expand to. The parser expands them without any
//! bound.

use std::collections::HashMap;

use crate::error::{Code, Result};

const DECLARATION_START: &str = "<!ENTITY";

pub struct Entities {
    /// The bytes that each entity expands to, by its name.
    sizes: HashMap<String, usize>,
    /// The bytes that references may still expand to.
    remaining_bytes: usize,
}

impl Entities {
    pub fn new(max_expanded_bytes: usize) -> Self {
        Self { sizes: HashMap::new(), remaining_bytes: max_expanded_bytes }
    }

    /// Notes a document type's entities. Gives it back with their values in double quotes, as the
    /// parser needs them.
    pub fn declare(&mut self, doctype: &str) -> Result<String> {
        let mut parts = doctype.split(DECLARATION_START);
        let mut rewritten = parts.next().unwrap_or_default().to_owned();
        for part in parts {
            let Some(Declaration { name, value, rest }) = Declaration::parse(part) else {
                let hint = "External entities are never fetched. Write its value out.";
                return Err(Code::SyntaxError.error("an XML entity has no value in quotes", hint));
            };
            let size = value.len().saturating_add(self.expand(value)?);
            self.sizes.insert(name.to_owned(), size);
            let value = value.replace('"', "&quot;");
            rewritten += &format!("{DECLARATION_START} {name} \"{value}\"{rest}");
        }
        Ok(rewritten)
    }

    /// Counts the references in `text`, and gives the bytes that they stand for. Fails if that is
    /// more than remains.
    pub fn expand(&mut self, text: &str) -> Result<usize> {
        let mut bytes: usize = 0;
        for after_ampersand in text.split('&').skip(1) {
            if let Some((name, _)) = after_ampersand.split_once(';')
                && let Some(size) = self.sizes.get(name)
            {
                bytes = bytes.saturating_add(*size);
            }
        }
        if bytes > self.remaining_bytes {
            let hint = "Write the document without nested entities.";
            return Err(Code::TooLarge.error("the XML entities expand to too much text", hint));
        }
        self.remaining_bytes -= bytes;
        Ok(bytes)
    }
}

/// An [entity declaration](https://www.w3.org/TR/xml/#sec-entity-decl).
struct Declaration<'a> {
    name: &'a str,
    value: &'a str,
    /// What follows the value's closing quote.
    rest: &'a str,
}

impl<'a> Declaration<'a> {
    /// Reads what follows `<!ENTITY`. `None` if no quoted value follows the name.
    fn parse(text: &'a str) -> Option<Self> {
        let text = text.trim_start_matches(|c: char| c == '%' || c.is_whitespace());
        let (name, definition) = text.split_once(char::is_whitespace)?;
        let definition = definition.trim_start();
        let quote = definition.chars().next().filter(|quote| matches!(quote, '"' | '\''))?;
        let (value, rest) = definition[1..].split_once(quote)?;
        Some(Self { name, value, rest })
    }
}
