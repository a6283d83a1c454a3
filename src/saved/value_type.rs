//! The type that a parameter's suffix gives it, and the terms of that type.

use oxrdf::vocab::xsd as vocabulary;
use oxrdf::{Literal, NamedNode};

use crate::rdf::{Prefixes, is_made_up, xsd};
use crate::sparql::Binding;

/// The IRI that stands in for any, while a file is checked.
pub const SAMPLE_IRI: &str = "urn:sparqlmux:argument";

/// Short words that end the names of variables, and are not meant as languages.
const ENDS_OF_NAMES: [&str; 9] = ["fqn", "key", "max", "min", "num", "str", "uid", "uri", "url"];

#[derive(Debug, Clone, PartialEq)]
pub enum ValueType {
    Text,
    Iri,
    /// An integer, a decimal or a double, by how it is written.
    Number,
    Typed(NamedNode),
    Language(String),
}

/// How a value is best written in JSON.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum JsonType {
    String,
    Integer,
    Number,
    Boolean,
}

impl ValueType {
    /// The type for what follows a parameter's name and an underscore. An error says why there is
    /// none.
    pub(super) fn of_suffix(suffix: &str, prefixes: &Prefixes) -> Result<Self, String> {
        if let Some((prefix, local)) = suffix.split_once('_') {
            let namespace = prefixes.get(prefix);
            let namespace = namespace.ok_or(format!("the prefix `{prefix}:` is not declared"))?;
            let datatype = NamedNode::new(format!("{namespace}{local}"));
            return datatype.map(Self::Typed).map_err(|cause| cause.to_string());
        }
        let in_xsd = format!("{}{suffix}", xsd::NAMESPACE);
        match suffix {
            "" | "literal" | "string" => Ok(Self::Text),
            "iri" => Ok(Self::Iri),
            "number" => Ok(Self::Number),
            _ if xsd::is_datatype(&in_xsd) => Ok(Self::Typed(NamedNode::new_unchecked(in_xsd))),
            _ if is_language_code(suffix) => Ok(Self::Language(suffix.to_ascii_lowercase())),
            _ => Err(format!("`{suffix}` is neither a type nor a language")),
        }
    }

    pub fn json_type(&self) -> JsonType {
        let datatype = match self {
            Self::Number => return JsonType::Number,
            Self::Typed(datatype) => datatype.as_ref(),
            _ => return JsonType::String,
        };
        match datatype {
            vocabulary::BOOLEAN => JsonType::Boolean,
            vocabulary::DECIMAL | vocabulary::DOUBLE | vocabulary::FLOAT => JsonType::Number,
            _ if xsd::is_integer(datatype.as_str()) => JsonType::Integer,
            _ => JsonType::String,
        }
    }

    /// The term for a value. An error says what was expected.
    pub(super) fn binding(&self, text: &str, prefixes: &Prefixes) -> Result<Binding, String> {
        if text.contains('\0') {
            return Err("stores disagree on how to read a NUL character".into());
        }
        let literal = match self {
            Self::Iri => return Ok(Binding::Term(iri(text, prefixes)?.into())),
            Self::Typed(datatype) if *datatype == vocabulary::STRING => {
                return Ok(Binding::TypedString(text.to_owned()));
            }
            Self::Text => Literal::from(text),
            Self::Language(code) => Literal::new_language_tagged_literal_unchecked(text, code),
            Self::Number => number(text.trim()).ok_or("expected a number")?,
            Self::Typed(datatype) => {
                let lexical_form = match self.json_type() {
                    JsonType::String => text.to_owned(),
                    JsonType::Boolean => text.trim().to_ascii_lowercase(),
                    JsonType::Integer | JsonType::Number => text.trim().to_owned(),
                };
                let literal = Literal::new_typed_literal(lexical_form, datatype.clone());
                if !xsd::is_well_formed(&literal) {
                    return Err(format!("expected a value of {}", name_of(datatype)));
                }
                literal
            }
        };
        Ok(Binding::Term(literal.into()))
    }

    /// A term that may stand wherever one of this type may.
    pub(super) fn sample(&self) -> Binding {
        Binding::Term(match self {
            Self::Iri => NamedNode::new_unchecked(SAMPLE_IRI).into(),
            _ => Literal::from("1").into(),
        })
    }

    /// What a caller needs to know beside the JSON type. `None` if that says it all.
    pub fn description(&self) -> Option<String> {
        match self {
            Self::Iri => Some("An IRI, whole or as a prefixed name.".to_owned()),
            Self::Language(code) => Some(format!("Text in the language `{code}`.")),
            Self::Typed(datatype) if *datatype != vocabulary::INTEGER => {
                Some(format!("A value of {}.", name_of(datatype)))
            }
            _ => None,
        }
    }
}

/// Whether a suffix is meant as a language. A word of over three letters is likelier the second
/// half of a name, and as a language it would match nothing.
fn is_language_code(text: &str) -> bool {
    (2..=3).contains(&text.len())
        && text.bytes().all(|byte| byte.is_ascii_alphabetic())
        && !ENDS_OF_NAMES.contains(&text.to_ascii_lowercase().as_str())
}

fn iri(text: &str, prefixes: &Prefixes) -> Result<NamedNode, String> {
    // Such a prefix would otherwise be taken for the scheme of a whole IRI.
    if let Some(prefix) = Prefixes::prefix_of(text)
        && is_made_up(prefix)
        && prefixes.get(prefix).is_none()
    {
        return Err(format!("the prefix `{prefix}:` is not known; give the whole IRI"));
    }
    let expected = "expected a whole IRI, such as https://example.org/a, or a name with a known \
                    prefix";
    let expanded = prefixes.expand(text).ok_or(expected)?;
    NamedNode::new(expanded.into_string()).map_err(|cause| format!("{expected}: {cause}"))
}

/// The literal that SPARQL would read in this text.
fn number(text: &str) -> Option<Literal> {
    if !text.contains(|c: char| c.is_ascii_digit()) {
        return None;
    }
    let datatypes = [vocabulary::INTEGER, vocabulary::DECIMAL, vocabulary::DOUBLE];
    let mut literals =
        datatypes.into_iter().map(|datatype| Literal::new_typed_literal(text, datatype));
    literals.find(xsd::is_well_formed)
}

fn name_of(datatype: &NamedNode) -> String {
    Prefixes::default().abbreviate(datatype.as_str()).unwrap_or_else(|| datatype.to_string())
}
