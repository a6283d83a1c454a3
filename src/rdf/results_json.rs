//! Reads [SPARQL results in JSON](https://www.w3.org/TR/sparql11-results-json/) as stores really write them.
//!
//! `sparesults` refuses Virtuoso's `nodeID://` labels, `callret-0` columns and relative IRIs, and
//! Fuseki's `.1`.

use std::fmt;
use std::io::Read;
use std::ops::ControlFlow::{self, Break, Continue};

use oxrdf::{BaseDirection, Literal, NamedNode, Term, Triple};
use serde::de::{Error, MapAccess, Visitor};
use serde::{Deserialize, Deserializer};
use serde_json::Value;
use serde_json::value::RawValue;

use super::json_stream::JsonStream;
use super::nesting::MAX_NESTING;
use super::reply::{Columns, Emit, ReplyError, truth};
use super::{Item, terms};

/// `expected` are the query's columns, where they are known.
pub fn read(
    input: impl Read,
    expected: &[String],
    emit: Emit<'_>,
) -> Result<ControlFlow<()>, ReplyError> {
    let mut json = JsonStream::new(input);
    let mut columns: Option<Columns> = None;
    // Rows that came before the head, of a query whose columns only the head can tell.
    let mut early = Vec::new();
    let mut answered = false;
    json.open(b'{')?;
    while let Some(key) = json.key()? {
        match key.as_str() {
            "head" => {
                let names = json.value::<Option<Head>>()?.and_then(|head| head.vars);
                if let Some(names) = names.filter(|_| columns.is_none()) {
                    columns = Some(Columns::announce(names, expected, emit)?);
                }
            }
            "boolean" => {
                answered = true;
                let value = truth(json.value::<Value>()?.to_string().trim_matches('"'));
                let _ = emit(Item::Boolean(
                    value.ok_or_else(|| malformed("`boolean` is neither true nor false"))?,
                ))?;
            }
            "results" => {
                if columns.is_none() && !expected.is_empty() {
                    columns = Some(Columns::announce(expected.to_vec(), expected, emit)?);
                }
                json.open(b'{')?;
                while let Some(key) = json.key()? {
                    if key != "bindings" {
                        json.skip()?;
                        continue;
                    }
                    answered = true;
                    json.open(b'[')?;
                    while json.has_next(b']')? {
                        let Bindings(bindings) = json.value()?;
                        let Some(columns) = &columns else {
                            early.push(bindings);
                            continue;
                        };
                        if emit(columns.row(bindings))?.is_break() {
                            return Ok(Break(()));
                        }
                    }
                }
            }
            // QLever reports a failure in the middle of a reply this way.
            "exception" => return Err(ReplyError::Malformed(json.value()?)),
            _ => json.skip()?,
        }
    }
    json.end()?;
    if !answered {
        return Err(malformed("it has neither `results` nor `boolean`"));
    }
    for bindings in early {
        if emit(columns.as_ref().ok_or_else(|| malformed("it names no variables"))?.row(bindings))?
            .is_break()
        {
            return Ok(Break(()));
        }
    }
    Ok(Continue(()))
}

#[derive(Deserialize)]
struct Head {
    vars: Option<Vec<String>>,
}

/// One row.
#[derive(Default)]
struct Bindings(Vec<(String, Term)>);

impl<'de> Deserialize<'de> for Bindings {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_map(Self::default())
    }
}

impl<'de> Visitor<'de> for Bindings {
    type Value = Self;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a row")
    }

    fn visit_map<A: MapAccess<'de>>(mut self, mut map: A) -> Result<Self, A::Error> {
        while let Some((name, written)) = map.next_entry::<_, Option<Written<'_>>>()? {
            if let Some(written) = written {
                self.0.push((
                    name,
                    written
                        .term(0)
                        .ok_or_else(|| A::Error::custom("a value is not an RDF term"))?,
                ));
            }
        }
        Ok(self)
    }
}

#[derive(Deserialize)]
#[serde(expecting = "an RDF term")]
struct Written<'a> {
    #[serde(rename = "type")]
    kind: Kind,
    /// Raw, so that a store's bare number keeps its digits.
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
enum Kind {
    Uri,
    Bnode,
    #[serde(alias = "typed-literal")]
    Literal,
    Triple,
}

#[derive(Deserialize)]
struct Parts<'a> {
    #[serde(borrow)]
    subject: Written<'a>,
    predicate: Written<'a>,
    object: Written<'a>,
}

impl Written<'_> {
    fn term(self, nesting: usize) -> Option<Term> {
        let raw = self.value.get();
        let text = || match raw.as_bytes().first()? {
            b'"' if raw.contains('\\') => serde_json::from_str(raw).ok(),
            b'"' => Some(raw[1..raw.len() - 1].to_owned()),
            b'{' | b'[' | b'n' => None,
            _ => Some(raw.to_owned()),
        };
        Some(match self.kind {
            Kind::Uri => NamedNode::new_unchecked(text()?).into(),
            Kind::Bnode => terms::blank_node(&text()?).into(),
            Kind::Literal => literal(
                text()?,
                self.language.or(self.lang),
                self.direction.as_deref(),
                self.datatype,
            )
            .into(),
            Kind::Triple if nesting < MAX_NESTING => {
                let Parts { subject, predicate, object } = serde_json::from_str(raw).ok()?;
                let [subject, predicate, object] =
                    [subject, predicate, object].map(|part| part.term(nesting + 1));
                Triple::from_terms(subject?, predicate?, object?).ok()?.into()
            }
            Kind::Triple => return None,
        })
    }
}

fn literal(
    value: String,
    language: Option<String>,
    direction: Option<&str>,
    datatype: Option<String>,
) -> Literal {
    match (language.filter(|tag| !tag.is_empty()), direction, datatype) {
        (Some(tag), Some(direction), _) => {
            let direction =
                if direction == "rtl" { BaseDirection::Rtl } else { BaseDirection::Ltr };
            Literal::new_directional_language_tagged_literal_unchecked(value, tag, direction)
        }
        (Some(tag), None, _) => Literal::new_language_tagged_literal_unchecked(value, tag),
        (None, _, Some(datatype)) => {
            Literal::new_typed_literal(value, NamedNode::new_unchecked(datatype))
        }
        (None, _, None) => value.into(),
    }
}

fn malformed(what: &str) -> ReplyError {
    ReplyError::Malformed(what.to_owned())
}
