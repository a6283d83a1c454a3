//! Writes rows and booleans in the
//! [SPARQL result formats](https://www.w3.org/TR/sparql11-overview/#sparql11-results).

use std::io;

use oxrdf::vocab::xsd;
use oxrdf::{LiteralRef, NamedNodeRef, Term, Variable};
use sparesults::{QueryResultsFormat, QueryResultsSerializer};

use super::answer::Row;
use super::format::TableFormat;
use super::graph_writer::{keep_carriage_returns, written_iri};
use super::prefixes::{Abbreviations, Prefixes};
use super::xsd::{is_digits, without_sign};
use crate::error::{Error, Result};

impl TableFormat {
    pub fn write(self, columns: &[String], rows: &[Row], known: &Prefixes) -> Result<String> {
        if self == Self::Compact {
            return Ok(compact_table(columns, rows, known));
        }
        let table = into_text(self.serialize(columns, rows))?;
        Ok(if self == Self::Xml { keep_carriage_returns(&table) } else { table })
    }

    pub fn write_boolean(self, value: bool) -> Result<String> {
        into_text(self.serializer().serialize_boolean_to_writer(Vec::new(), value))
    }

    fn serialize(self, columns: &[String], rows: &[Row]) -> io::Result<Vec<u8>> {
        let variables: Vec<_> = columns.iter().map(|column| variable_for(column)).collect();
        let mut writer =
            self.serializer().serialize_solutions_to_writer(Vec::new(), variables.clone())?;
        for row in rows {
            let cells = variables.iter().zip(row);
            let bound = cells.filter_map(|(variable, term)| Some((variable, term.as_ref()?)));
            writer.serialize(bound)?;
        }
        writer.finish()
    }

    fn serializer(self) -> QueryResultsSerializer {
        QueryResultsSerializer::from_format(match self {
            Self::Json => QueryResultsFormat::Json,
            Self::Xml => QueryResultsFormat::Xml,
            Self::Csv => QueryResultsFormat::Csv,
            Self::Tsv | Self::Compact => QueryResultsFormat::Tsv,
        })
    }
}

/// Stores invent column names, such as `callret-0`, that the standard formats do not allow.
fn variable_for(column: &str) -> Variable {
    Variable::new(column).unwrap_or_else(|_| {
        Variable::new_unchecked(column.replace(|c: char| !c.is_ascii_alphanumeric(), "_"))
    })
}

fn into_text(bytes: io::Result<Vec<u8>>) -> Result<String> {
    String::from_utf8(bytes.map_err(Error::internal)?).map_err(Error::internal)
}

fn compact_table(columns: &[String], rows: &[Row], known: &Prefixes) -> String {
    let iris = rows.iter().flatten().flatten().filter_map(|term| written_iri(term.as_ref()));
    let abbreviations = Abbreviations::new(known, iris);

    let mut table = String::new();
    for (name, namespace) in abbreviations.declarations() {
        table += &format!("PREFIX {name}: <{namespace}>\n");
    }
    push_line(&mut table, columns.iter().map(|column| variable_for(column).to_string()));
    for row in rows {
        push_line(&mut table, row.iter().map(|term| compact_cell(term.as_ref(), &abbreviations)));
    }
    table
}

fn push_line(table: &mut String, cells: impl Iterator<Item = String>) {
    for (position, cell) in cells.enumerate() {
        if position > 0 {
            table.push('\t');
        }
        table.push_str(&cell);
    }
    table.push('\n');
}

fn compact_cell(term: Option<&Term>, abbreviations: &Abbreviations<'_>) -> String {
    match term {
        None => String::new(),
        Some(Term::NamedNode(iri)) => compact_iri(iri.as_ref(), abbreviations),
        Some(Term::Literal(literal)) if is_bare(literal.as_ref()) => literal.value().to_owned(),
        Some(Term::Literal(literal))
            if literal.language().is_none() && literal.datatype() != xsd::STRING =>
        {
            let quoted = LiteralRef::from(literal.value());
            format!("{quoted}^^{}", compact_iri(literal.datatype(), abbreviations))
        }
        Some(other) => other.to_string(),
    }
}

fn compact_iri(iri: NamedNodeRef<'_>, abbreviations: &Abbreviations<'_>) -> String {
    abbreviations.name(iri.as_str()).unwrap_or_else(|| iri.to_string())
}

/// Whether SPARQL reads the lexical form alone as this very literal.
fn is_bare(literal: LiteralRef<'_>) -> bool {
    let unsigned = without_sign(literal.value());
    match literal.datatype() {
        xsd::INTEGER => is_digits(unsigned),
        xsd::DECIMAL => unsigned
            .split_once('.')
            .is_some_and(|(whole, fraction)| is_digits(whole) && is_digits(fraction)),
        xsd::BOOLEAN => matches!(literal.value(), "true" | "false"),
        _ => false,
    }
}
