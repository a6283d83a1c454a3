//! The content of an `rdf:parseType="Literal"` element, as exclusive canonical XML writes it. See
//! <https://www.w3.org/TR/rdf-syntax-grammar/#parseTypeLiteralPropertyElt>.
//!
//! The parser's own reading copies every namespace of the document into it, some of them twice, and
//! refuses an empty one.

use std::collections::BTreeSet;

use super::xml_tag::{Declarations, Scopes, Tag, invalid_xml};
use crate::error::Result;

/// The references that stand for markup characters, without their `&`.
const MARKUP_REFERENCES: [&str; 11] =
    ["amp;", "lt;", "gt;", "quot;", "#38;", "#x26;", "#60;", "#x3C;", "#x3c;", "#34;", "#x22;"];

/// A literal that is being read.
#[derive(Default)]
pub struct XmlLiteral {
    text: String,
    /// What the literal's own text has declared.
    scopes: Scopes,
}

impl XmlLiteral {
    pub fn has_open_element(&self) -> bool {
        self.scopes.depth() > 0
    }

    /// Adds a start tag that declares just the namespaces which it uses. `document` includes the
    /// tag's own declarations.
    pub fn open(&mut self, mut tag: Tag, document: &Scopes) -> Result<()> {
        tag.declarations = self.missing_declarations(&tag, document)?;
        tag.attributes.sort_by_cached_key(|(key, _)| expanded_name(key, document));
        self.text += &format!("<{tag}>");
        self.scopes.enter(tag.declarations);
        Ok(())
    }

    pub fn close(&mut self, name: &str) {
        self.text += &format!("</{}>", name.trim_end());
        self.scopes.leave();
    }

    /// Adds text, a comment or a processing instruction as it is written.
    pub fn push(&mut self, markup: &str) {
        self.text += markup;
    }

    /// The literal as an element's text. References to anything but markup stay, for the parser to
    /// expand.
    pub fn into_escaped(self) -> String {
        let mut text = self.text;
        for reference in MARKUP_REFERENCES {
            text = text.replace(&format!("&{reference}"), &format!("&amp;{reference}"));
        }
        text.replace('<', "&lt;").replace('>', "&gt;")
    }

    /// The namespaces that the tag uses and the literal has not declared yet, by prefix.
    fn missing_declarations(&self, tag: &Tag, document: &Scopes) -> Result<Declarations> {
        let mut used: BTreeSet<_> =
            tag.attributes.iter().filter_map(|(key, _)| prefix_of(key)).collect();
        used.insert(prefix_of(&tag.name).unwrap_or_default());
        used.remove("xml");

        let mut declarations = Declarations::new();
        for prefix in used {
            let namespace = match document.namespace(prefix) {
                Some(namespace) => namespace,
                None if prefix.is_empty() => "",
                None => return Err(invalid_xml(format!("the prefix `{prefix}` is not declared"))),
            };
            if self.scopes.namespace(prefix).unwrap_or_default() != namespace {
                declarations.push((prefix.to_owned(), namespace.to_owned()));
            }
        }
        Ok(declarations)
    }
}

fn prefix_of(name: &str) -> Option<&str> {
    name.split_once(':').map(|(prefix, _)| prefix)
}

/// An attribute's namespace and local name, by which canonical XML sorts.
fn expanded_name(key: &str, document: &Scopes) -> (String, String) {
    match key.split_once(':') {
        Some((prefix, local)) => {
            (document.namespace(prefix).unwrap_or(prefix).to_owned(), local.to_owned())
        }
        None => (String::new(), key.to_owned()),
    }
}
