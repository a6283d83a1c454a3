//! Runs an RDF parser so that no input can exhaust the stack or the memory, or be misread.

use std::cell::Cell;
use std::io::Read;

use oxrdf::Quad;
use oxrdfio::{RdfFormat, RdfParseError, RdfParser};

use super::nesting::{Shallow, check_nesting};
use super::plain_xml::{PlainXml, restore};

/// XML entities may expand to `most_expanded` bytes. The parser's errors have no position in XML, so `xml_line` follows it.
pub fn statements<'a>(
    parser: RdfParser,
    input: impl Read + 'a,
    most_expanded: usize,
    xml_line: &'a Cell<u64>,
) -> impl Iterator<Item = Result<Quad, RdfParseError>> {
    let is_xml = parser.format() == RdfFormat::RdfXml;
    let input: Box<dyn Read + 'a> =
        if is_xml { Box::new(PlainXml::new(input, most_expanded, xml_line)) } else { Box::new(Shallow::new(input)) };
    parser.for_reader(input).map(move |quad| {
        let mut quad = quad?;
        check_nesting(&quad.object).map_err(std::io::Error::other)?;
        if is_xml {
            restore(&mut quad.object);
        }
        Ok(quad)
    })
}
