//! Writes rows as [SPARQL results in JSON](https://www.w3.org/TR/sparql11-results-json/).
//!
//! `sparesults` writes a string one character at a time, which takes longer than a store needs to
//! give the row.

use std::io::{self, Write};

use oxrdf::vocab::xsd;
use oxrdf::{LiteralRef, TermRef, Variable};
use serde_json::json;

use super::answer::Row;

pub struct JsonWriter<W> {
    output: W,
    /// Each column's name as the key of an object, with its colon.
    keys: Vec<String>,
    has_rows: bool,
}

impl<W: Write> JsonWriter<W> {
    pub fn begin(variables: &[Variable], mut output: W) -> io::Result<Self> {
        let names: Vec<_> = variables.iter().map(Variable::as_str).collect();
        write!(output, r#"{{"head":{{"vars":{}}},"results":{{"bindings":["#, json!(names))?;
        let keys = names.iter().map(|name| format!("{}:", json!(name))).collect();
        Ok(Self { output, keys, has_rows: false })
    }

    pub fn write(&mut self, row: &Row) -> io::Result<()> {
        let output = &mut self.output;
        output.write_all(if self.has_rows { b",{" } else { b"{" })?;
        self.has_rows = true;
        let bound = self.keys.iter().zip(row).filter_map(|(key, term)| Some((key, term.as_ref()?)));
        for (position, (key, term)) in bound.enumerate() {
            if position > 0 {
                output.write_all(b",")?;
            }
            output.write_all(key.as_bytes())?;
            write_term(output, term.as_ref())?;
        }
        output.write_all(b"}")
    }

    pub fn finish(mut self) -> io::Result<W> {
        self.output.write_all(b"]}}")?;
        Ok(self.output)
    }
}

fn write_term(output: &mut impl Write, term: TermRef<'_>) -> io::Result<()> {
    match term {
        TermRef::NamedNode(iri) => write_after(output, r#"{"type":"uri","value":"#, iri.as_str())?,
        TermRef::BlankNode(node) => {
            write_after(output, r#"{"type":"bnode","value":"#, node.as_str())?;
        }
        TermRef::Literal(literal) => write_literal(output, literal)?,
        TermRef::Triple(triple) => {
            output.write_all(br#"{"type":"triple","value":{"subject":"#)?;
            write_term(output, triple.subject.as_ref().into())?;
            output.write_all(br#","predicate":"#)?;
            write_term(output, triple.predicate.as_ref().into())?;
            output.write_all(br#","object":"#)?;
            write_term(output, triple.object.as_ref())?;
            output.write_all(b"}")?;
        }
    }
    output.write_all(b"}")
}

fn write_literal(output: &mut impl Write, literal: LiteralRef<'_>) -> io::Result<()> {
    write_after(output, r#"{"type":"literal","value":"#, literal.value())?;
    if let Some(language) = literal.language() {
        write_after(output, r#","xml:lang":"#, language)?;
        if let Some(direction) = literal.direction() {
            write_after(output, r#","its:dir":"#, &direction.to_string())?;
        }
    } else if literal.datatype() != xsd::STRING {
        write_after(output, r#","datatype":"#, literal.datatype().as_str())?;
    }
    Ok(())
}

/// Writes `syntax` as it is, and then `text` as a string.
#[inline]
fn write_after(output: &mut impl Write, syntax: &str, text: &str) -> io::Result<()> {
    output.write_all(syntax.as_bytes())?;
    Ok(serde_json::to_writer(output, text)?)
}

#[cfg(test)]
mod tests {
    use oxrdf::Term;
    use sparesults::{QueryResultsFormat, QueryResultsSerializer};

    use super::*;

    #[test]
    fn it_writes_what_the_library_does() {
        let variables = ["a", "é"].map(Variable::new_unchecked);
        let terms = [
            "<urn:a>",
            "_:b",
            r#""q\" \\ \n é""#,
            r#""a"@en"#,
            r#""a"@ar--rtl"#,
            "1.0",
            r#"<<( _:b <urn:p> "o" )>>"#,
        ];
        let mut own = JsonWriter::begin(&variables, Vec::new()).unwrap();
        let mut library = QueryResultsSerializer::from_format(QueryResultsFormat::Json)
            .serialize_solutions_to_writer(Vec::new(), variables.to_vec())
            .unwrap();
        for term in terms.map(|text| Some(text.parse::<Term>().unwrap())) {
            for row in [vec![term.clone(), term.clone()], vec![None, term], vec![None, None]] {
                own.write(&row).unwrap();
                let cells = variables.iter().zip(&row);
                library
                    .serialize(cells.filter_map(|(name, term)| Some((name, term.as_ref()?))))
                    .unwrap();
            }
        }
        let [own, library] = [own.finish(), library.finish()].map(Result::unwrap);
        assert_eq!(String::from_utf8(own), String::from_utf8(library));
    }
}
