//! Reads [SPARQL results in XML](https://www.w3.org/TR/rdf-sparql-XMLres/).

use std::io::Read;
use std::ops::ControlFlow::{self, Break, Continue};

use sparesults::{QueryResultsFormat, QueryResultsParser, ReaderQueryResultsParserOutput};

use super::answer::Item;
use super::columns::{Bindings, Columns, Emit};
use super::nesting::check_triple_term_depth;
use super::reply_error::ReplyError;

/// `expected` are the query's columns, where they are known.
pub fn read(
    input: impl Read,
    expected: &[String],
    emit: Emit<'_>,
) -> Result<ControlFlow<()>, ReplyError> {
    let parser = QueryResultsParser::from_format(QueryResultsFormat::Xml);
    let solutions = match parser.for_reader(input)? {
        ReaderQueryResultsParserOutput::Boolean(value) => return emit(Item::Boolean(value)),
        ReaderQueryResultsParserOutput::Solutions(solutions) => solutions,
    };
    let names = solutions.variables().iter().map(|variable| variable.as_str().to_owned()).collect();
    let columns = Columns::announce(names, expected, emit)?;
    for solution in solutions {
        let mut bindings = Bindings::new();
        for (variable, term) in &solution? {
            check_triple_term_depth(term)?;
            bindings.push((variable.as_str().to_owned(), term.clone()));
        }
        if emit(Item::Row(columns.row(bindings)))?.is_break() {
            return Ok(Break(()));
        }
    }
    Ok(Continue(()))
}
