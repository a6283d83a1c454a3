//! Runs an RDF parser so that no input can exhaust the stack or the memory, or be misread.

use std::cell::Cell;
use std::io::Read;
use std::panic::{RefUnwindSafe, UnwindSafe};

use oxrdf::Quad;
use oxrdfio::{LoadedDocument, RdfFormat, RdfParseError, RdfParser, ReaderQuadParser};

use super::nesting::{Shallow, check_nesting};
use super::plain_xml::{PlainXml, restore};
use super::tag_case::{Spellings, TagWatcher};

pub struct Statements<'a> {
    quads: ReaderQuadParser<Box<dyn Read + 'a>>,
    is_xml: bool,
    spellings: Spellings,
    /// In XML a namespace ends with its element, so those of the first statement stand for the
    /// document's.
    xml_prefixes: Option<Vec<(String, String)>>,
}

impl<'a> Statements<'a> {
    /// XML entities may expand to `most_expanded` bytes. With `keeps_tags`, language tags keep
    /// their case. The parser's errors have no position in XML, so `xml_line` follows it.
    pub fn new(
        parser: RdfParser,
        input: impl Read + 'a,
        most_expanded: usize,
        keeps_tags: bool,
        xml_line: &'a Cell<u64>,
    ) -> Self {
        let is_xml = parser.format() == RdfFormat::RdfXml;
        let mut input: Box<dyn Read + 'a> = if is_xml {
            Box::new(PlainXml::new(input, most_expanded, xml_line))
        } else {
            Box::new(Shallow::new(input))
        };
        let spellings = Spellings::default();
        if keeps_tags {
            input = Box::new(TagWatcher::new(input, spellings.clone()));
        }
        Self { quads: parser.for_reader(input), is_xml, spellings, xml_prefixes: None }
    }

    /// Lets JSON-LD name contexts by URL.
    pub fn with_document_loader(
        self,
        load: impl Fn(&str) -> Option<LoadedDocument>
        + Send
        + Sync
        + UnwindSafe
        + RefUnwindSafe
        + 'static,
    ) -> Self {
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

    fn finish(&self, mut quad: Quad) -> Result<Quad, RdfParseError> {
        check_nesting(&quad.object).map_err(std::io::Error::other)?;
        if self.is_xml {
            restore(&mut quad.object);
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
