//! Tells a document's format by how it starts.

use oxrdf::Quad;
use oxrdfio::RdfFormat;

use super::GraphFormat;
use crate::error::{Code, Result};

/// XML, JSON and most N-Quads show in the first lines. Otherwise the name decides.
pub fn format(head: &[u8], name: &str) -> RdfFormat {
    let (head, name) = (String::from_utf8_lossy(head), name.to_ascii_lowercase());
    let extension = name
        .rsplit('.')
        .find(|ending| !["gz", "bz2", "xz", "zst"].contains(ending))
        .unwrap_or_default();
    if is_xml(&head) {
        RdfFormat::RdfXml
    } else if is_json(&head)
        || (matches!(extension, "jsonld" | "json") && head.trim_start().starts_with(['{', '[']))
    {
        GraphFormat::JsonLd.into()
    } else if (matches!(extension, "nq" | "nquads") && !has_prefixes(&head)) || has_quads(&head) {
        RdfFormat::NQuads
    } else {
        // It reads Turtle and N-Triples too.
        RdfFormat::TriG
    }
}

/// Whether a document would still parse if it were cut between two statements. XML, JSON and
/// compressed files close.
pub fn is_open_ended(document: &[u8]) -> bool {
    let head = &document[..document.len().min(crate::encoding::HEAD_BYTES as usize)];
    let is_packed =
        niffler::sniff(Box::new(head)).is_ok_and(|(_, packing)| packing != niffler::Format::No);
    !is_packed && !matches!(format(head, ""), RdfFormat::RdfXml | RdfFormat::JsonLd { .. })
}

/// Refuses what is often given in place of RDF. A parser would blame its syntax, or read nonsense
/// out of it.
pub fn refuse_foreign(head: &[u8]) -> Result<()> {
    const UNPACK: &str = "Unpack it. One file in gzip, bzip2, xz or Zstandard is read as it is.";
    const CONVERT: &str = "Save it as Turtle, N-Triples, N-Quads, TriG, RDF/XML or JSON-LD.";
    const DOWNLOAD: &str = "Download the data itself.";
    const CONSTRUCT: &str = "Get the triples with a CONSTRUCT query.";

    let text = String::from_utf8_lossy(head);
    let starts = |words: &[&str]| words.iter().any(|word| text.trim_start().starts_with(word));
    let root = if is_xml(&text) { root_element(&text).unwrap_or_default() } else { "" };
    // JSON-LD has keywords, which start with `@`.
    let json: String = if is_json(&text) && !text.contains("\"@") {
        text.split_whitespace().collect()
    } else {
        String::new()
    };
    let (what, hint) = match head {
        [b'P', b'K', 3, 4, ..] => ("a ZIP archive", UNPACK),

        _ if head.get(257..263).is_some_and(|magic| magic.starts_with(b"ustar"))
            && head.contains(&0) =>
        {
            ("a tar archive", UNPACK)
        }
        _ if starts(&["```", "~~~"]) => {
            ("inside a Markdown code fence", "Remove the fence's first and last line.")
        }
        _ if starts(&["$HDT"]) => ("HDT", CONVERT),
        _ if starts(&["version https://git-lfs"]) => ("a Git LFS pointer", DOWNLOAD),
        _ if starts(&["Prefix(", "Ontology("]) => ("OWL in functional syntax", CONVERT),
        _ if starts(&["Prefix: ", "Ontology: "]) => ("OWL in Manchester syntax", CONVERT),
        _ if starts(&["format-version: "]) => ("OBO", CONVERT),
        _ if root.eq_ignore_ascii_case("html") => ("a web page", DOWNLOAD),
        _ if root.eq_ignore_ascii_case("trix") => ("TriX", CONVERT),
        _ if root == "Ontology" && !text.contains("rdf:about") => ("OWL/XML", CONVERT),
        _ if root == "sparql" || json.starts_with("{\"head\":{") => {
            ("a table of SPARQL results", CONSTRUCT)
        }
        _ if ["uri", "literal", "bnode"]
            .iter()
            .any(|kind| json.contains(&format!("\"type\":\"{kind}\""))) =>
        {
            ("RDF/JSON", CONVERT)
        }
        _ => return Ok(()),
    };
    Err(Code::SyntaxError.error(format!("it is {what}, which cannot be read as RDF here"), hint))
}

/// Whether a file that starts with these raw bytes is still whole when N-Triples are appended to
/// it.
pub fn takes_n_triples(head: &[u8]) -> bool {
    // The head may end inside a character.
    let is_utf8 =
        !head.contains(&0) && !str::from_utf8(head).is_err_and(|fault| fault.error_len().is_some());
    let head = head.strip_prefix("\u{FEFF}".as_bytes()).unwrap_or(head);
    is_utf8
        && refuse_foreign(head).is_ok()
        && matches!(format(head, ""), RdfFormat::TriG | RdfFormat::NQuads)
}

fn is_xml(head: &str) -> bool {
    let first_word = head.split_whitespace().next().unwrap_or_default();
    // Turtle may start with a reified triple.
    if first_word.starts_with("<<") {
        return false;
    }
    first_word.starts_with("<?xml")
        || first_word.starts_with("<!")
        || first_word.starts_with("<html")
        || (first_word.starts_with('<')
            && !first_word.contains(['>', '/'])
            && head.contains("xmlns"))
}

fn has_prefixes(head: &str) -> bool {
    let mut first_words = head.lines().filter_map(|line| line.split_whitespace().next());
    first_words.any(|word| word.trim_start_matches('@').eq_ignore_ascii_case("prefix"))
}

fn is_json(head: &str) -> bool {
    let inside = head.trim_start_matches(['[', ' ', '\t', '\r', '\n']).strip_prefix('{');
    inside.is_some_and(|rest| rest.trim_start().starts_with('"'))
}

/// Whether its whole lines are all N-Quads, and one of them names a graph.
fn has_quads(head: &str) -> bool {
    let whole = head.rsplit_once('\n').map_or(head, |(whole, _)| whole);
    let lines =
        whole.lines().map(str::trim).filter(|line| !line.is_empty() && !line.starts_with('#'));
    let names_graph =
        |line: &str| line.parse::<Quad>().ok().map(|quad| !quad.graph_name.is_default_graph());
    lines.map(names_graph).collect::<Option<Vec<_>>>().is_some_and(|named| named.contains(&true))
}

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
