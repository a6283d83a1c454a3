//! Writes rows and booleans in the [SPARQL result formats](https://www.w3.org/TR/sparql11-overview/#sparql11-results).

use std::fmt::Write;

use oxrdf::vocab::xsd;
use oxrdf::{LiteralRef, NamedNodeRef, Term, Variable};
use sparesults::{QueryResultsFormat, QueryResultsSerializer};

use super::graph_writer::{keep_carriage_returns, written_iri};
use super::{Abbreviations, Prefixes, Row, TableFormat};
use crate::error::{Error, Result};

impl TableFormat {
    pub fn write(self, columns: &[String], rows: &[Row], known: &Prefixes) -> Result<String> {
        if self == Self::Compact {
            return Ok(compact(columns, rows, known));
        }
        let variables: Vec<_> =
            columns.iter().map(|name| Variable::new_unchecked(variable_name(name))).collect();
        let table = text(
            self.serializer()
                .serialize_solutions_to_writer(Vec::new(), variables.clone())
                .and_then(|mut writer| {
                    for row in rows {
                        writer.serialize(
                            variables
                                .iter()
                                .zip(row)
                                .filter_map(|(variable, term)| Some((variable, term.as_ref()?))),
                        )?;
                    }
                    writer.finish()
                }),
        )?;
        Ok(if self == Self::Xml { keep_carriage_returns(&table) } else { table })
    }

    pub fn write_boolean(self, value: bool) -> Result<String> {
        text(self.serializer().serialize_boolean_to_writer(Vec::new(), value))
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
fn variable_name(column: &str) -> String {
    if Variable::new(column).is_ok() {
        column.to_owned()
    } else {
        column.replace(|c: char| !c.is_ascii_alphanumeric(), "_")
    }
}

fn text(bytes: std::io::Result<Vec<u8>>) -> Result<String> {
    String::from_utf8(bytes.map_err(Error::internal)?).map_err(Error::internal)
}

fn compact(columns: &[String], rows: &[Row], known: &Prefixes) -> String {
    let iris = rows.iter().flatten().flatten().filter_map(|term| written_iri(term.as_ref()));
    let short = Abbreviations::new(known, iris);
    let name = |iri: NamedNodeRef<'_>| short.name(iri.as_str()).unwrap_or_else(|| iri.to_string());
    let cell = |term: &Option<Term>| match term {
        None => String::new(),
        Some(Term::NamedNode(iri)) => name(iri.as_ref()),
        Some(Term::Literal(literal)) if is_bare(literal.as_ref()) => literal.value().to_owned(),
        Some(Term::Literal(literal))
            if literal.language().is_none() && literal.datatype() != xsd::STRING =>
        {
            format!("{}^^{}", LiteralRef::from(literal.value()), name(literal.datatype()))
        }
        Some(other) => other.to_string(),
    };

    let mut table = String::new();
    for (name, namespace) in short.declarations() {
        let _ = writeln!(table, "PREFIX {name}: <{namespace}>");
    }
    let _ = writeln!(
        table,
        "{}",
        columns
            .iter()
            .map(|name| format!("?{}", variable_name(name)))
            .collect::<Vec<_>>()
            .join("\t")
    );
    for row in rows {
        let _ = writeln!(table, "{}", row.iter().map(cell).collect::<Vec<_>>().join("\t"));
    }
    table
}

/// Whether SPARQL reads the lexical form alone as this very literal.
fn is_bare(literal: LiteralRef<'_>) -> bool {
    let digits = |text: &str| !text.is_empty() && text.bytes().all(|byte| byte.is_ascii_digit());
    let unsigned = literal.value().strip_prefix(['+', '-']).unwrap_or(literal.value());
    match literal.datatype() {
        xsd::INTEGER => digits(unsigned),
        xsd::DECIMAL => unsigned
            .split_once('.')
            .is_some_and(|(whole, fraction)| digits(whole) && digits(fraction)),
        xsd::BOOLEAN => matches!(literal.value(), "true" | "false"),
        _ => false,
    }
}
