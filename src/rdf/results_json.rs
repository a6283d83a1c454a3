//! Reads [SPARQL results in JSON](https://www.w3.org/TR/sparql11-results-json/) as stores really write them.
//!
//! `sparesults` refuses Virtuoso's `nodeID://` labels, `callret-0` columns and relative IRIs, and Fuseki's `.1`.

use std::io::Read;
use std::ops::ControlFlow::{self, Break, Continue};

use json_event_parser::{JsonEvent, JsonParseError, ReaderJsonParser};
use oxrdf::{BaseDirection, Literal, NamedNode, Term, Triple};

use super::reply::{Columns, Emit, ReplyError};
use super::{Item, terms};

/// Triple terms nest, and reading them recurses.
const MAX_NESTING: usize = 32;

type Result<T> = std::result::Result<T, ReplyError>;
type Bindings = Vec<(String, Term)>;

/// `expected` are the query's columns, where they are known.
pub fn read(input: impl Read, expected: &[String], emit: Emit<'_>) -> Result<ControlFlow<()>> {
    let mut json = Json(ReaderJsonParser::new(input));
    let mut columns: Option<Columns> = None;
    // Rows that came before the head, of a query whose columns only the head can tell.
    let mut early: Vec<Bindings> = Vec::new();
    let mut answered = false;
    json.expect(&JsonEvent::StartObject)?;
    while let Some(key) = json.key()? {
        match key.as_str() {
            "head" => {
                if let Some(names) = json.head()?.filter(|_| columns.is_none()) {
                    columns = Some(Columns::announce(names, expected, emit)?);
                }
            }
            "boolean" => {
                answered = true;
                let _ = emit(Item::Boolean(json.boolean()?))?;
            }
            "results" => {
                if columns.is_none() && !expected.is_empty() {
                    columns = Some(Columns::announce(expected.to_vec(), expected, emit)?);
                }
                json.expect(&JsonEvent::StartObject)?;
                while let Some(key) = json.key()? {
                    if key != "bindings" {
                        json.skip()?;
                        continue;
                    }
                    answered = true;
                    json.expect(&JsonEvent::StartArray)?;
                    while let Some(bindings) = json.bindings()? {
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
            "exception" => return Err(ReplyError::Malformed(json.string()?)),
            _ => json.skip()?,
        }
    }
    json.expect(&JsonEvent::Eof)?;
    if !answered {
        return Err(malformed("it has neither `results` nor `boolean`"));
    }
    for bindings in early {
        if emit(columns.as_ref().ok_or_else(|| malformed("it names no variables"))?.row(bindings))?.is_break() {
            return Ok(Break(()));
        }
    }
    Ok(Continue(()))
}

struct Json<R: Read>(ReaderJsonParser<R>);

impl<R: Read> Json<R> {
    fn next(&mut self) -> Result<JsonEvent<'_>> {
        self.0.parse_next().map_err(|error| match error {
            JsonParseError::Io(cause) => cause.into(),
            JsonParseError::Syntax(cause) => malformed(cause.message()),
        })
    }

    fn expect(&mut self, event: &JsonEvent<'_>) -> Result<()> {
        if self.next()? == *event { Ok(()) } else { Err(malformed("it is not laid out as SPARQL results")) }
    }

    /// The next key of the current object.
    fn key(&mut self) -> Result<Option<String>> {
        match self.next()? {
            JsonEvent::ObjectKey(key) => Ok(Some(key.into_owned())),
            _ => Ok(None),
        }
    }

    fn string(&mut self) -> Result<String> {
        scalar(self.next()?)
    }

    fn boolean(&mut self) -> Result<bool> {
        super::reply::truth(&self.string()?).ok_or_else(|| malformed("`boolean` is neither true nor false"))
    }

    fn skip(&mut self) -> Result<()> {
        let mut depth = 0_usize;
        loop {
            match self.next()? {
                JsonEvent::StartObject | JsonEvent::StartArray => depth += 1,
                JsonEvent::EndObject | JsonEvent::EndArray => depth = depth.saturating_sub(1),
                JsonEvent::Eof => return Err(malformed("it ends too early")),
                _ => {}
            }
            if depth == 0 {
                return Ok(());
            }
        }
    }

    fn head(&mut self) -> Result<Option<Vec<String>>> {
        if self.next()? != JsonEvent::StartObject {
            return Ok(None);
        }
        let mut variables = None;
        while let Some(key) = self.key()? {
            if key != "vars" {
                self.skip()?;
                continue;
            }
            self.expect(&JsonEvent::StartArray)?;
            let names: &mut Vec<_> = variables.get_or_insert_default();
            loop {
                match self.next()? {
                    JsonEvent::EndArray => break,
                    event => names.push(scalar(event)?),
                }
            }
        }
        Ok(variables)
    }

    /// The next row of the current array.
    fn bindings(&mut self) -> Result<Option<Bindings>> {
        match self.next()? {
            JsonEvent::StartObject => self.members(0).map(Some),
            JsonEvent::EndArray => Ok(None),
            _ => Err(malformed("a row is not an object")),
        }
    }

    /// The rest of an object whose values are terms.
    fn members(&mut self, nesting: usize) -> Result<Bindings> {
        let mut members = Vec::new();
        while let Some(name) = self.key()? {
            match self.next()? {
                JsonEvent::StartObject if nesting < MAX_NESTING => {}
                JsonEvent::Null => continue,
                _ => return Err(malformed("a value is not an RDF term")),
            }
            members.push((name, self.term(nesting)?));
        }
        Ok(members)
    }

    fn term(&mut self, nesting: usize) -> Result<Term> {
        let (mut kind, mut value, mut language, mut direction, mut datatype, mut parts) =
            (None, None, None, None, None, None);
        loop {
            let slot = match self.next()? {
                JsonEvent::ObjectKey(key) => match key.as_ref() {
                    "type" => Some(&mut kind),
                    "value" => Some(&mut value),
                    "xml:lang" | "lang" => Some(&mut language),
                    "its:dir" => Some(&mut direction),
                    "datatype" => Some(&mut datatype),
                    _ => None,
                },
                _ => break,
            };
            match slot {
                Some(slot) => match self.next()? {
                    JsonEvent::StartObject => parts = Some(self.members(nesting + 1)?),
                    event => *slot = Some(scalar(event)?),
                },
                None => self.skip()?,
            }
        }
        Ok(match (kind.as_deref(), value) {
            (Some("uri"), Some(iri)) => NamedNode::new_unchecked(iri).into(),
            (Some("bnode"), Some(label)) => terms::blank_node(&label).into(),
            (Some("literal" | "typed-literal"), Some(value)) => {
                literal(value, language, direction.as_deref(), datatype).into()
            }
            (Some("triple"), None) => {
                parts.and_then(triple).ok_or_else(|| malformed("a triple term is incomplete"))?.into()
            }
            _ => return Err(malformed("a value is not an RDF term")),
        })
    }
}

fn literal(value: String, language: Option<String>, direction: Option<&str>, datatype: Option<String>) -> Literal {
    match (language.filter(|tag| !tag.is_empty()).map(|tag| tag.to_ascii_lowercase()), direction, datatype) {
        (Some(tag), Some(direction), _) => {
            let direction = if direction == "rtl" { BaseDirection::Rtl } else { BaseDirection::Ltr };
            Literal::new_directional_language_tagged_literal_unchecked(value, tag, direction)
        }
        (Some(tag), None, _) => Literal::new_language_tagged_literal_unchecked(value, tag),
        (None, _, Some(datatype)) => Literal::new_typed_literal(value, NamedNode::new_unchecked(datatype)),
        (None, _, None) => value.into(),
    }
}

fn triple(mut parts: Bindings) -> Option<Triple> {
    let mut take = |name| Some(parts.swap_remove(parts.iter().position(|(key, _)| key == name)?).1);
    Triple::from_terms(take("subject")?, take("predicate")?, take("object")?).ok()
}

fn scalar(event: JsonEvent<'_>) -> Result<String> {
    match event {
        JsonEvent::String(text) | JsonEvent::Number(text) => Ok(text.into_owned()),
        JsonEvent::Boolean(value) => Ok(value.to_string()),
        _ => Err(malformed("a string is missing")),
    }
}

fn malformed(what: &str) -> ReplyError {
    ReplyError::Malformed(what.to_owned())
}
