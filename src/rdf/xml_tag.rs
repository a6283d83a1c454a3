//! XML start tags, and the namespaces that they bring into scope.

use std::fmt;

use quick_xml::events::BytesStart;

use crate::error::{Code, Error, Result};

/// Prefixes, the empty one for the default namespace, with their namespaces as they are written.
pub type Declarations = Vec<(String, String)>;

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
            let attribute = attribute.map_err(invalid_xml)?;
            let key = String::from_utf8_lossy(attribute.key.as_ref()).into_owned();
            let value = String::from_utf8_lossy(&attribute.value).replace('"', "&quot;");
            if key == "xmlns" {
                tag.declarations.push((String::new(), value));
            } else if let Some(prefix) = key.strip_prefix("xmlns:") {
                tag.declarations.push((prefix.into(), value));
            } else {
                tag.attributes.push((key, value));
            }
        }
        Ok(tag)
    }
}

/// Writes what stands between the tag's angle brackets, with the declarations first.
impl fmt::Display for Tag {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.name)?;
        for (prefix, namespace) in &self.declarations {
            let colon = if prefix.is_empty() { "" } else { ":" };
            write!(f, " xmlns{colon}{prefix}=\"{namespace}\"")?;
        }
        for (key, value) in &self.attributes {
            write!(f, " {key}=\"{value}\"")?;
        }
        Ok(())
    }
}

/// The declarations of each element that is open, the innermost last.
#[derive(Default)]
pub struct Scopes(Vec<Declarations>);

impl Scopes {
    pub fn enter(&mut self, declarations: Declarations) {
        self.0.push(declarations);
    }

    pub fn leave(&mut self) {
        self.0.pop();
    }

    /// The number of open elements.
    pub fn depth(&self) -> usize {
        self.0.len()
    }

    /// What the prefix stands for. `None` if no open element declares it.
    pub fn namespace(&self, prefix: &str) -> Option<&str> {
        let mut declarations = self.0.iter().rev().flatten();
        declarations.find(|(known, _)| known == prefix).map(|(_, namespace)| namespace.as_str())
    }
}

pub fn invalid_xml(cause: impl fmt::Display) -> Error {
    Code::SyntaxError.error(format!("invalid RDF/XML: {cause}"), "Correct the XML.")
}
