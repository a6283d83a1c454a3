//! Reads [SPARQL results in JSON](https://www.w3.org/TR/sparql11-results-json/) as stores really
//! write them.
//!
//! `sparesults` refuses Virtuoso's `nodeID://` labels, `callret-0` columns and relative IRIs, and
//! Fuseki's `.1`.

use std::io::Read;
use std::ops::ControlFlow::{self, Break, Continue};

use serde::Deserialize;
use serde_json::Value;

use super::answer::{Item, Row};
use super::columns::{Bindings, Columns, Emit};
use super::json_plain_row;
use super::json_row::JsonRow;
use super::json_stream::JsonStream;
use super::reply_error::ReplyError;
use super::terms::parse_boolean;

type Result<T> = std::result::Result<T, ReplyError>;

/// `expected` are the query's columns, where they are known.
pub fn read(input: impl Read, expected: &[String], emit: Emit<'_>) -> Result<ControlFlow<()>> {
    let reader = ResultsReader {
        json: JsonStream::new(input),
        expected,
        emit,
        columns: None,
        early_rows: Vec::new(),
        has_answer: false,
    };
    reader.read()
}

#[derive(Deserialize)]
struct Head {
    vars: Option<Vec<String>>,
}

struct ResultsReader<'a, 'emit, R> {
    json: JsonStream<R>,
    expected: &'a [String],
    emit: Emit<'emit>,
    /// `None` until they have been announced.
    columns: Option<Columns>,
    /// Rows that came before the head, of a query whose columns only the head can tell.
    early_rows: Vec<Bindings>,
    has_answer: bool,
}

impl<R: Read> ResultsReader<'_, '_, R> {
    fn read(mut self) -> Result<ControlFlow<()>> {
        self.json.skip_byte_order_mark()?;
        self.json.open(b'{')?;
        while let Some(key) = self.json.key()? {
            match key.as_str() {
                "head" => self.read_head()?,
                "boolean" => self.read_boolean()?,
                "results" => {
                    if self.read_results()?.is_break() {
                        return Ok(Break(()));
                    }
                }
                // QLever reports a failure in the middle of a reply this way.
                "exception" => return Err(ReplyError::Malformed(self.json.value()?)),
                _ => self.json.skip()?,
            }
        }
        self.json.end()?;
        if !self.has_answer {
            return Err(ReplyError::malformed("it has neither `results` nor `boolean`"));
        }
        self.emit_early_rows()
    }

    fn read_head(&mut self) -> Result<()> {
        match self.json.value()? {
            Some(Head { vars: Some(names) }) => self.announce_once(names),
            _ => Ok(()),
        }
    }

    fn read_boolean(&mut self) -> Result<()> {
        self.has_answer = true;
        let text = self.json.value::<Value>()?.to_string();
        let Some(value) = parse_boolean(text.trim_matches('"')) else {
            return Err(ReplyError::malformed("`boolean` is neither true nor false"));
        };
        // The rest is read in any case, to see that the reply is whole.
        (self.emit)(Item::Boolean(value)).map(drop)
    }

    fn read_results(&mut self) -> Result<ControlFlow<()>> {
        if !self.expected.is_empty() {
            self.announce_once(Vec::new())?;
        }
        self.json.open(b'{')?;
        while let Some(key) = self.json.key()? {
            if key != "bindings" {
                self.json.skip()?;
            } else if self.read_rows()?.is_break() {
                return Ok(Break(()));
            }
        }
        Ok(Continue(()))
    }

    fn read_rows(&mut self) -> Result<ControlFlow<()>> {
        self.has_answer = true;
        self.json.open(b'[')?;
        while self.json.has_next(b']')? {
            if let Some(row) = self.read_row()?
                && (self.emit)(Item::Row(row))?.is_break()
            {
                return Ok(Break(()));
            }
        }
        Ok(Continue(()))
    }

    /// `None` if the row has to wait for the head.
    fn read_row(&mut self) -> Result<Option<Row>> {
        if let Some(columns) = &self.columns
            && let Some(row) = self.json.read_buffered(|text| json_plain_row::read(text, columns))
        {
            return Ok(Some(row));
        }
        let bindings = self.json.value::<JsonRow>()?.into_bindings()?;
        let Some(columns) = &self.columns else {
            self.early_rows.push(bindings);
            return Ok(None);
        };
        Ok(Some(columns.row(bindings)))
    }

    fn announce_once(&mut self, names: Vec<String>) -> Result<()> {
        if self.columns.is_none() {
            self.columns = Some(Columns::announce(names, self.expected, self.emit)?);
        }
        Ok(())
    }

    fn emit_early_rows(self) -> Result<ControlFlow<()>> {
        for bindings in self.early_rows {
            let Some(columns) = &self.columns else {
                return Err(ReplyError::malformed("it names no variables"));
            };
            if (self.emit)(Item::Row(columns.row(bindings)))?.is_break() {
                return Ok(Break(()));
            }
        }
        Ok(Continue(()))
    }
}
