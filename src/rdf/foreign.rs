//! Recognises what is often given in place of RDF. A parser would blame its syntax, or read
//! nonsense out of it.

use oxrdfio::RdfFormat;

use super::recognize::{is_json, is_xml, recognize_format};
use crate::encoding::UTF8_BOM;
use crate::error::{Code, Result};

const UNPACK: &str = "Unpack it. One file in gzip, bzip2, xz or Zstandard is read as it is.";
const CONVERT: &str = "Save it as Turtle, N-Triples, N-Quads, TriG, RDF/XML or JSON-LD.";
const DOWNLOAD: &str = "Download the data itself.";
const UNFENCE: &str = "Remove the fence's first and last line.";

const SPARQL_RESULTS: Foreign =
    Foreign::new("a table of SPARQL results", "Get the triples with a CONSTRUCT query.");

/// The texts that are known by their first characters.
const OPENINGS: [(&[&str], Foreign); 6] = [
    (&["```", "~~~"], Foreign::new("inside a Markdown code fence", UNFENCE)),
    (&["$HDT"], Foreign::new("HDT", CONVERT)),
    (&["version https://git-lfs"], Foreign::new("a Git LFS pointer", DOWNLOAD)),
    (&["Prefix(", "Ontology("], Foreign::new("OWL in functional syntax", CONVERT)),
    (&["Prefix: ", "Ontology: "], Foreign::new("OWL in Manchester syntax", CONVERT)),
    (&["format-version: "], Foreign::new("OBO", CONVERT)),
];

/// Where a tar archive has its signature.
const TAR_SIGNATURE_OFFSET: usize = 257;

#[derive(Clone, Copy)]
struct Foreign {
    description: &'static str,
    hint: &'static str,
}

impl Foreign {
    const fn new(description: &'static str, hint: &'static str) -> Self {
        Self { description, hint }
    }
}

/// Fails, saying what it is, if a document that starts like this is known not to be RDF.
pub fn refuse_foreign(head: &[u8]) -> Result<()> {
    let Some(Foreign { description, hint }) = identify(head) else { return Ok(()) };
    let message = format!("it is {description}, which cannot be read as RDF here");
    Err(Code::SyntaxError.error(message, hint))
}

/// Whether a file that starts with these raw bytes is still whole after N-Triples are appended.
pub fn takes_n_triples(head: &[u8]) -> bool {
    // The head may end inside a character.
    let is_malformed = str::from_utf8(head).is_err_and(|fault| fault.error_len().is_some());
    if is_malformed || head.contains(&0) {
        return false;
    }
    let head = head.strip_prefix(UTF8_BOM).unwrap_or(head);
    identify(head).is_none()
        && matches!(recognize_format(head, ""), RdfFormat::TriG | RdfFormat::NQuads)
}

fn identify(head: &[u8]) -> Option<Foreign> {
    if head.starts_with(b"PK\x03\x04") {
        return Some(Foreign::new("a ZIP archive", UNPACK));
    }
    let tar_signature = head.get(TAR_SIGNATURE_OFFSET..).unwrap_or_default();
    if tar_signature.starts_with(b"ustar") && head.contains(&0) {
        return Some(Foreign::new("a tar archive", UNPACK));
    }
    let text = String::from_utf8_lossy(head);
    let text = text.trim_start();
    for (openings, foreign) in OPENINGS {
        if openings.iter().any(|opening| text.starts_with(opening)) {
            return Some(foreign);
        }
    }
    if is_xml(text) {
        identify_xml(text)
    } else if is_json(text) {
        identify_json(text)
    } else {
        None
    }
}

fn identify_xml(text: &str) -> Option<Foreign> {
    let root = root_element(text)?;
    if root.eq_ignore_ascii_case("html") {
        Some(Foreign::new("a web page", DOWNLOAD))
    } else if root.eq_ignore_ascii_case("trix") {
        Some(Foreign::new("TriX", CONVERT))
    } else if root == "Ontology" && !text.contains("rdf:about") {
        Some(Foreign::new("OWL/XML", CONVERT))
    } else if root == "sparql" {
        Some(SPARQL_RESULTS)
    } else {
        None
    }
}

fn identify_json(text: &str) -> Option<Foreign> {
    const TERM_TYPES: [&str; 3] = [r#""type":"uri""#, r#""type":"literal""#, r#""type":"bnode""#];

    // JSON-LD has keywords, which start with `@`.
    if text.contains("\"@") {
        return None;
    }
    let compact: String = text.split_whitespace().collect();
    if compact.starts_with(r#"{"head":{"#) {
        Some(SPARQL_RESULTS)
    } else if TERM_TYPES.iter().any(|term_type| compact.contains(term_type)) {
        Some(Foreign::new("RDF/JSON", CONVERT))
    } else {
        None
    }
}

/// The name of the first element. `None` if the text ends before it.
fn root_element(mut xml: &str) -> Option<&str> {
    loop {
        xml = xml.split_once('<')?.1;
        if xml.starts_with("!--") {
            xml = xml.split_once("-->")?.1;
        } else if !xml.starts_with(['?', '!']) {
            return xml.split(|c: char| c.is_whitespace() || c == '>').next();
        }
    }
}
