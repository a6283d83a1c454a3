//! One row of SPARQL results in JSON, and
//! [its terms](https://www.w3.org/TR/sparql11-results-json/#select-encode-terms).

use std::fmt;

use oxrdf::{BaseDirection, Literal, NamedNode, Term, Triple};
use serde::de::{self, MapAccess, Visitor};
use serde::{Deserialize, Deserializer};
use serde_json::value::RawValue;

use super::columns::Bindings;
use super::nesting::{MAX_TRIPLE_TERM_DEPTH, triple_terms_too_deep};
use super::terms::blank_node;
use crate::error::Error;

#[derive(Default)]
pub struct JsonRow {
    bindings: Bindings,
    /// It is kept here because serde's errors carry only text.
    is_too_deep: bool,
}

impl JsonRow {
    /// Fails if the row's triple terms nest too deeply.
    pub fn into_bindings(self) -> Result<Bindings, Error> {
        if self.is_too_deep { Err(triple_terms_too_deep()) } else { Ok(self.bindings) }
    }
}

impl<'de> Deserialize<'de> for JsonRow {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_map(Self::default())
    }
}

impl<'de> Visitor<'de> for JsonRow {
    type Value = Self;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a row")
    }

    fn visit_map<A: MapAccess<'de>>(mut self, mut map: A) -> Result<Self, A::Error> {
        while let Some((name, value)) = map.next_entry::<_, Option<JsonTerm<'_>>>()? {
            let Some(value) = value else { continue };
            match value.into_term(0) {
                Ok(term) => self.bindings.push((name, term)),
                Err(TermError::TooDeep) => self.is_too_deep = true,
                Err(TermError::Invalid) => {
                    return Err(de::Error::custom("a value is not an RDF term"));
                }
            }
        }
        Ok(self)
    }
}

#[derive(Deserialize)]
#[serde(expecting = "an RDF term")]
struct JsonTerm<'a> {
    #[serde(rename = "type")]
    term_type: TermType,
    /// It is raw, so that a store's bare number keeps its digits.
    #[serde(borrow)]
    value: &'a RawValue,
    #[serde(rename = "xml:lang")]
    language: Option<String>,
    lang: Option<String>,
    #[serde(rename = "its:dir")]
    direction: Option<String>,
    datatype: Option<String>,
}

#[derive(Deserialize)]
#[serde(rename_all = "lowercase")]
enum TermType {
    Uri,
    Bnode,
    #[serde(alias = "typed-literal")]
    Literal,
    Triple,
}

#[derive(Deserialize)]
struct JsonTriple<'a> {
    #[serde(borrow)]
    subject: JsonTerm<'a>,
    predicate: JsonTerm<'a>,
    object: JsonTerm<'a>,
}

enum TermError {
    Invalid,
    TooDeep,
}

/// The literal with these fields. A language counts before a datatype.
pub fn literal(
    value: String,
    language: Option<String>,
    direction: Option<String>,
    datatype: Option<String>,
) -> Literal {
    let Some(tag) = language.filter(|tag| !tag.is_empty()) else {
        return match datatype {
            Some(iri) => Literal::new_typed_literal(value, NamedNode::new_unchecked(iri)),
            None => value.into(),
        };
    };
    let direction = match direction.as_deref() {
        None => return Literal::new_language_tagged_literal_unchecked(value, tag),
        Some("rtl") => BaseDirection::Rtl,
        Some(_) => BaseDirection::Ltr,
    };
    Literal::new_directional_language_tagged_literal_unchecked(value, tag, direction)
}

impl JsonTerm<'_> {
    /// `depth` is the number of triple terms around this term.
    fn into_term(self, depth: usize) -> Result<Term, TermError> {
        Ok(match self.term_type {
            TermType::Uri => NamedNode::new_unchecked(self.text()?).into(),
            TermType::Bnode => blank_node(&self.text()?).into(),
            TermType::Literal => self.into_literal()?.into(),
            TermType::Triple => self.into_triple(depth + 1)?.into(),
        })
    }

    /// The value, if it is a string, a number or a boolean.
    fn text(&self) -> Result<String, TermError> {
        let raw = self.value.get();
        match raw.as_bytes().first() {
            Some(b'"') if raw.contains('\\') => {
                serde_json::from_str(raw).map_err(|_| TermError::Invalid)
            }
            Some(b'"') => Ok(raw[1..raw.len() - 1].to_owned()),
            Some(b'{' | b'[' | b'n') | None => Err(TermError::Invalid),
            Some(_) => Ok(raw.to_owned()),
        }
    }

    fn into_literal(self) -> Result<Literal, TermError> {
        Ok(literal(self.text()?, self.language.or(self.lang), self.direction, self.datatype))
    }

    fn into_triple(self, depth: usize) -> Result<Triple, TermError> {
        if depth > MAX_TRIPLE_TERM_DEPTH {
            return Err(TermError::TooDeep);
        }
        let triple: JsonTriple<'_> =
            serde_json::from_str(self.value.get()).map_err(|_| TermError::Invalid)?;
        let subject = triple.subject.into_term(depth)?;
        let predicate = triple.predicate.into_term(depth)?;
        let object = triple.object.into_term(depth)?;
        Triple::from_terms(subject, predicate, object).map_err(|_| TermError::Invalid)
    }
}
