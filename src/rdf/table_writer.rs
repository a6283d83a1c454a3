//! Writes rows and booleans in the
//! [SPARQL result formats](https://www.w3.org/TR/sparql11-overview/#sparql11-results).

use std::io::{self, Write};

use itertools::Itertools;
use oxrdf::vocab::xsd;
use oxrdf::{LiteralRef, NamedNodeRef, Term, Variable};
use sparesults::{QueryResultsFormat, QueryResultsSerializer, WriterSolutionsSerializer};

use super::answer::Row;
use super::format::TableFormat;
use super::graph_writer::written_iri;
use super::json_writer::JsonWriter;
use super::prefixes::{Abbreviations, Prefixes};
use super::xml_output::Output;
use super::xsd::{is_digits, without_sign};
use crate::error::{Error, Result};

impl TableFormat {
    pub fn write(self, columns: &[String], rows: &[Row], known: &Prefixes) -> Result<String> {
        let mut writer =
            TableWriter::begin(self, columns, rows, known, Vec::new()).map_err(Error::internal)?;
        into_text(rows.iter().try_for_each(|row| writer.write(row)).and_then(|()| writer.finish()))
    }

    pub fn write_boolean(self, value: bool) -> Result<String> {
        into_text(self.serializer().serialize_boolean_to_writer(Vec::new(), value))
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

/// Writes a table one row at a time.
pub enum TableWriter<W: Write> {
    Json(JsonWriter<W>),
    Library { serializer: WriterSolutionsSerializer<Output<W>>, variables: Vec<Variable> },
    Compact { output: W, abbreviations: Abbreviations },
}

impl<W: Write> TableWriter<W> {
    /// Writes the head. A compact table declares the prefixes that are worth it for the rows of
    /// the `sample`.
    pub fn begin(
        format: TableFormat,
        columns: &[String],
        sample: &[Row],
        known: &Prefixes,
        mut output: W,
    ) -> io::Result<Self> {
        let variables: Vec<_> = columns.iter().map(|column| variable_for(column)).collect();
        if format == TableFormat::Json {
            return JsonWriter::begin(&variables, output).map(Self::Json);
        }
        if format != TableFormat::Compact {
            let output = Output { inner: output, is_xml: format == TableFormat::Xml };
            let serializer =
                format.serializer().serialize_solutions_to_writer(output, variables.clone())?;
            return Ok(Self::Library { serializer, variables });
        }
        let iris = sample.iter().flatten().flatten().filter_map(|term| written_iri(term.as_ref()));
        let abbreviations = Abbreviations::new(known, iris);
        for (name, namespace) in abbreviations.declarations() {
            writeln!(output, "PREFIX {name}: <{namespace}>")?;
        }
        writeln!(output, "{}", variables.iter().format("\t"))?;
        Ok(Self::Compact { output, abbreviations })
    }

    pub fn write(&mut self, row: &Row) -> io::Result<()> {
        match self {
            Self::Json(writer) => writer.write(row),
            Self::Library { serializer, variables } => {
                let cells = variables.iter().zip(row);
                serializer.serialize(
                    cells.filter_map(|(variable, term)| Some((variable, term.as_ref()?))),
                )
            }
            Self::Compact { output, abbreviations } => {
                let cells = row.iter().map(|term| compact_cell(term.as_ref(), abbreviations));
                writeln!(output, "{}", cells.format("\t"))
            }
        }
    }

    pub fn finish(self) -> io::Result<W> {
        match self {
            Self::Json(writer) => writer.finish(),
            Self::Library { serializer, .. } => Ok(serializer.finish()?.inner),
            Self::Compact { output, .. } => Ok(output),
        }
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

fn compact_cell(term: Option<&Term>, abbreviations: &Abbreviations) -> String {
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

fn compact_iri(iri: NamedNodeRef<'_>, abbreviations: &Abbreviations) -> String {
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
