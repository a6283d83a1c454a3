//! Reads a row of SPARQL results in JSON, if it is spelt as nearly all are: with the usual keys,
//! and with strings that have no escape. That takes a third of the time of [`super::json_row`],
//! which reads any other row, and reports every fault.

use oxrdf::{NamedNode, Term};

use super::answer::Row;
use super::columns::Columns;
use super::json_row::literal;
use super::terms::blank_node;

/// The row that `text` starts with, and its length. `None` if it is not plain, or not all there.
pub fn read(text: &[u8], columns: &Columns) -> Option<(Row, usize)> {
    let mut cursor = Cursor { rest: text };
    let mut row = columns.empty_row();
    let mut next = 0;
    cursor.object(|cursor, name| {
        let position = columns.position(name, next)?;
        row[position] = Some(cursor.term()?);
        next = position + 1;
        Some(())
    })?;
    Some((row, text.len() - cursor.rest.len()))
}

struct Cursor<'a> {
    rest: &'a [u8],
}

impl<'a> Cursor<'a> {
    fn term(&mut self) -> Option<Term> {
        let mut term_type = None;
        let mut value = None;
        let mut datatype = None;
        let mut language = None;
        self.object(|cursor, key| {
            let field = match key {
                b"type" => &mut term_type,
                b"value" => &mut value,
                b"datatype" => &mut datatype,
                b"xml:lang" => &mut language,
                _ => return None,
            };
            if field.replace(cursor.string()?).is_some() { None } else { Some(()) }
        })?;
        let value = str::from_utf8(value?).ok()?;
        let [datatype, language] =
            [datatype, language].map(|field| field.map(|text| String::from_utf8(text.into())));
        let datatype = datatype.transpose().ok()?;
        let language = language.transpose().ok()?;
        match term_type? {
            b"uri" => Some(NamedNode::new_unchecked(value).into()),
            b"bnode" => Some(blank_node(value).into()),
            b"literal" | b"typed-literal" => {
                Some(literal(value.into(), language, None, datatype).into())
            }
            _ => None,
        }
    }

    /// Gives each key to `member`, which reads its value.
    fn object(&mut self, mut member: impl FnMut(&mut Self, &'a [u8]) -> Option<()>) -> Option<()> {
        self.expect(b'{')?;
        loop {
            let key = self.string()?;
            self.expect(b':')?;
            member(self, key)?;
            if self.expect(b',').is_none() {
                return self.expect(b'}');
            }
        }
    }

    fn string(&mut self) -> Option<&'a [u8]> {
        self.expect(b'"')?;
        let is_special = |&byte: &u8| byte == b'"' || byte == b'\\' || byte < b' ';
        let (string, rest) = self.rest.split_at(self.rest.iter().position(is_special)?);
        self.rest = rest.strip_prefix(b"\"")?;
        Some(string)
    }

    /// Passes over white space, and then over `byte` if that comes next.
    fn expect(&mut self, byte: u8) -> Option<()> {
        while let [b' ' | b'\n' | b'\r' | b'\t', rest @ ..] = self.rest {
            self.rest = rest;
        }
        self.rest = self.rest.strip_prefix(&[byte])?;
        Some(())
    }
}

#[cfg(test)]
mod tests {
    use std::ops::ControlFlow;

    use super::*;
    use crate::rdf::json_row::JsonRow;

    const ROW: &str = r#"{"b": {"type":"literal","xml:lang":"de","value":"é"},
        "a":{"value":"1","type":"typed-literal","datatype":"urn:t"},
        "c":{"type":"bnode","value":"nodeID://b1"} , "d":{"type":"uri","value":"urn:a"}}"#;

    fn columns() -> Columns {
        let names = ["a", "b", "c", "d", "unbound"].map(String::from).to_vec();
        Columns::announce(names, &[], &mut |_| Ok(ControlFlow::Continue(()))).ok().unwrap()
    }

    #[test]
    fn a_row_is_read_only_once_it_is_all_there() {
        let text = format!("{ROW},");
        assert_eq!(read(text.as_bytes(), &columns()).unwrap().1, ROW.len());
        assert!((0..ROW.len()).all(|end| read(&ROW.as_bytes()[..end], &columns()).is_none()));
    }

    /// Each byte of the row is replaced in turn by each that means something.
    #[test]
    fn whatever_it_reads_the_general_reader_reads_the_same() {
        let columns = columns();
        let mut plain_count = 0;
        for position in 0..ROW.len() {
            for byte in *b"\"\\{}:, \n\x0Cabx\xFF" {
                let mut text = ROW.as_bytes().to_vec();
                text[position] = byte;
                let Some((row, length)) = read(&text, &columns) else { continue };
                let general: JsonRow = serde_json::from_slice(&text[..length]).unwrap();
                assert_eq!(row, columns.row(general.into_bindings().unwrap()));
                plain_count += 1;
            }
        }
        assert!(plain_count > 100);
    }
}
