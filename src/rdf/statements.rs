//! Runs an RDF parser so that no input can exhaust the stack or the memory, or be misread.

use std::cell::Cell;
use std::io::{self, Read};
use std::panic::{RefUnwindSafe, UnwindSafe};

use oxrdf::Quad;
use oxrdfio::{LoadedDocument, RdfFormat, RdfParseError, RdfParser, ReaderQuadParser};

use super::json_depth::JsonDepth;
use super::nesting::{DepthLimited, check_triple_term_depth};
use super::plain_xml::{PlainXml, restore_empty_language};
use super::tag_case::{Spellings, TagWatcher};
use super::turtle_depth::TurtleDepth;

#[derive(Clone, Copy)]
pub struct ParseOptions {
    /// What the references to XML entities may expand to, in all.
    pub max_expanded_bytes: usize,
    /// Whether language tags keep their case.
    pub keeps_tag_case: bool,
}

/// The statements of a document.
pub struct Statements<'a> {
    quads: ReaderQuadParser<Box<dyn Read + 'a>>,
    is_xml: bool,
    spellings: Spellings,
    /// In XML a namespace ends with its element, so those of the first statement stand for the
    /// document's.
    xml_prefixes: Option<Vec<(String, String)>>,
}

impl<'a> Statements<'a> {
    /// The parser's errors have no position in XML, so `xml_line` follows the line that it is on.
    pub fn new(
        parser: RdfParser,
        input: impl Read + 'a,
        options: ParseOptions,
        xml_line: &'a Cell<u64>,
    ) -> Self {
        let format = parser.format();
        let mut input: Box<dyn Read + 'a> = match format {
            RdfFormat::RdfXml => {
                Box::new(PlainXml::new(input, options.max_expanded_bytes, xml_line))
            }
            RdfFormat::JsonLd { .. } => Box::new(DepthLimited::new(input, JsonDepth::default())),
            _ => Box::new(DepthLimited::new(input, TurtleDepth::new(format))),
        };
        let spellings = Spellings::default();
        if options.keeps_tag_case {
            input = Box::new(TagWatcher::new(input, spellings.clone()));
        }
        let is_xml = format == RdfFormat::RdfXml;
        Self { quads: parser.for_reader(input), is_xml, spellings, xml_prefixes: None }
    }

    /// Lets JSON-LD name contexts by URL.
    pub fn with_document_loader<F>(self, load: F) -> Self
    where
        F: Fn(&str) -> Option<LoadedDocument> + Send + Sync + UnwindSafe + RefUnwindSafe + 'static,
    {
        let quads = self
            .quads
            .with_document_loader(move |url| load(url).ok_or_else(|| "it is not at hand".into()));
        Self { quads, ..self }
    }

    /// The prefixes that have been declared so far.
    pub fn prefixes(&self) -> Vec<(String, String)> {
        if let Some(prefixes) = &self.xml_prefixes {
            return prefixes.clone();
        }
        self.quads
            .prefixes()
            .map(|(name, namespace)| (name.to_owned(), namespace.to_owned()))
            .collect()
    }

    /// The base IRI that holds so far.
    pub fn base(&self) -> Option<String> {
        self.quads.base_iri().map(str::to_owned)
    }

    fn finish(&self, mut quad: Quad) -> Result<Quad, RdfParseError> {
        check_triple_term_depth(&quad.object).map_err(io::Error::other)?;
        if self.is_xml {
            restore_empty_language(&mut quad.object);
        }
        self.spellings.restore(&mut quad.object);
        Ok(quad)
    }
}

impl Iterator for Statements<'_> {
    type Item = Result<Quad, RdfParseError>;

    fn next(&mut self) -> Option<Self::Item> {
        let quad = self.quads.next()?;
        if self.is_xml && self.xml_prefixes.is_none() {
            self.xml_prefixes = Some(self.prefixes());
        }
        Some(quad.and_then(|quad| self.finish(quad)))
    }
}

/// A parser that resolves relative IRIs against `base`, if there is one and it is valid.
pub fn parser_for(format: RdfFormat, base: Option<&str>) -> RdfParser {
    if let Some(base) = base
        && let Ok(parser) = RdfParser::from_format(format).with_base_iri(base)
    {
        return parser;
    }
    RdfParser::from_format(format)
}
