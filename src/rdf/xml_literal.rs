//! The content of an `rdf:parseType="Literal"` element, as
//! [exclusive canonical XML](https://www.w3.org/TR/rdf-syntax-grammar/#parseTypeLiteralPropertyElt) writes it.
//!
//! The parser's own reading copies every namespace of the document into it, some of them twice, and
//! refuses an empty one.

use quick_xml::events::BytesStart;

use crate::error::{Code, Error, Result};

/// Prefixes, the empty one for the default namespace, with their namespaces as they are written.
type Declarations = Vec<(String, String)>;

/// A start tag, with its attributes' values as they are written.
pub struct Tag {
    pub name: String,
    pub attributes: Vec<(String, String)>,
    pub declarations: Declarations,
}

impl Tag {
    /// Reads what stands between a tag's angle brackets.
    pub fn parse(inside: &str) -> Result<Self> {
        let name = inside.split(' ').next().unwrap_or_default();
        let mut tag = Self { name: name.into(), attributes: Vec::new(), declarations: Vec::new() };
        for attribute in BytesStart::from_content(inside, name.len()).attributes() {
            let attribute = attribute.map_err(invalid)?;
            let key = String::from_utf8_lossy(attribute.key.as_ref()).into_owned();
            let value = String::from_utf8_lossy(&attribute.value).replace('"', "&quot;");
            match key.strip_prefix("xmlns") {
                Some("") => tag.declarations.push((String::new(), value)),
                Some(rest) if rest.starts_with(':') => {
                    tag.declarations.push((rest[1..].into(), value))
                }
                _ => tag.attributes.push((key, value)),
            }
        }
        Ok(tag)
    }

    /// The start tag, with its declarations first.
    pub fn write(&self) -> String {
        let mut text = format!("<{}", self.name);
        for (prefix, namespace) in &self.declarations {
            text += &format!(
                " xmlns{}{prefix}=\"{namespace}\"",
                if prefix.is_empty() { "" } else { ":" }
            );
        }
        for (key, value) in &self.attributes {
            text += &format!(" {key}=\"{value}\"");
        }
        text + ">"
    }
}

/// The declarations of each element that is open, the innermost last.
#[derive(Default)]
pub struct Scopes(pub Vec<Declarations>);

impl Scopes {
    pub fn namespace(&self, prefix: &str) -> Option<&str> {
        let mut declarations = self.0.iter().rev().flatten();
        declarations.find(|(known, _)| known == prefix).map(|(_, namespace)| namespace.as_str())
    }
}

/// A literal that is being read.
#[derive(Default)]
pub struct XmlLiteral {
    text: String,
    /// What the literal's own text has declared.
    written: Scopes,
}

impl XmlLiteral {
    /// Whether an element inside the literal is open.
    pub fn is_nested(&self) -> bool {
        !self.written.0.is_empty()
    }

    /// Adds a start tag that declares just the namespaces which it uses. `document` includes the
    /// tag's own declarations.
    pub fn open(&mut self, mut tag: Tag, document: &Scopes) -> Result<()> {
        let prefix_of = |name: &str| name.split_once(':').map(|(prefix, _)| prefix.to_owned());
        let mut used: Vec<_> =
            tag.attributes.iter().filter_map(|(key, _)| prefix_of(key)).collect();
        used.push(prefix_of(&tag.name).unwrap_or_default());
        used.retain(|prefix| prefix != "xml");
        used.sort();
        used.dedup();
        tag.declarations.clear();
        for prefix in used {
            let namespace = match document.namespace(&prefix) {
                None if !prefix.is_empty() => {
                    return Err(invalid(format!("the prefix `{prefix}` is not declared")));
                }
                namespace => namespace.unwrap_or_default(),
            };
            if self.written.namespace(&prefix).unwrap_or_default() != namespace {
                tag.declarations.push((prefix, namespace.to_owned()));
            }
        }
        tag.attributes.sort_by_cached_key(|(key, _)| match key.split_once(':') {
            Some((prefix, local)) => {
                (document.namespace(prefix).unwrap_or(prefix).to_owned(), local.to_owned())
            }
            None => (String::new(), key.clone()),
        });
        self.text += &tag.write();
        self.written.0.push(tag.declarations);
        Ok(())
    }

    pub fn close(&mut self, name: &str) {
        self.text += &format!("</{}>", name.trim_end());
        self.written.0.pop();
    }

    /// Adds text, a comment or a processing instruction as it is written.
    pub fn push(&mut self, markup: &str) {
        self.text += markup;
    }

    /// The literal as an element's text. References to anything but markup stay, for the parser to
    /// expand.
    pub fn into_escaped(self) -> String {
        let mut text = self.text;
        for reference in [
            "amp;", "lt;", "gt;", "quot;", "#38;", "#x26;", "#60;", "#x3C;", "#x3c;", "#34;",
            "#x22;",
        ] {
            text = text.replace(&format!("&{reference}"), &format!("&amp;{reference}"));
        }
        text.replace('<', "&lt;").replace('>', "&gt;")
    }
}

pub fn invalid(cause: impl std::fmt::Display) -> Error {
    Code::SyntaxError.error(format!("invalid RDF/XML: {cause}"), "Correct the XML.")
}
