//! Reads the commonest lines of N-Triples and N-Quads, several times as fast as the parser does.
//!
//! A plain line has one space after each term, and no escape, comment or triple term. Any other
//! line is the parser's, and so is every error.

use memchr::{memchr, memchr3};
use oxrdf::vocab::rdf;
use oxrdf::{BlankNode, GraphName, Literal, NamedNode, NamedOrBlankNode, Quad, Term};

/// The bytes that are valid anywhere in an IRI's path, query and fragment.
const IS_PATH_BYTE: [bool; 256] = {
    let mut table = [false; 256];
    let mut byte: u8 = 0;
    while byte < 128 {
        table[byte as usize] = byte.is_ascii_alphanumeric()
            || matches!(byte, b'&'..=b'/' | b'!' | b'$' | b':' | b';' | b'=' | b'?' | b'@')
            || matches!(byte, b'_' | b'~');
        byte += 1;
    }
    table
};

/// The statement of a line, with or without its line break. `None` if the line is not plain.
pub fn parse(line: &str, may_name_graph: bool) -> Option<Quad> {
    let mut rest = line.trim_end_matches(['\n', '\r']).strip_suffix('.')?;
    let subject = resource(&mut rest)?;
    let predicate = iri(&mut rest)?;
    let object =
        if rest.starts_with('"') { literal(&mut rest)? } else { resource(&mut rest)?.into() };
    let mut graph_name = GraphName::DefaultGraph;
    if may_name_graph && !rest.is_empty() {
        graph_name = resource(&mut rest)?.into();
    }
    if rest.is_empty() { Some(Quad { subject, predicate, object, graph_name }) } else { None }
}

/// Takes the text up to the next space, and that space.
fn word<'a>(rest: &mut &'a str) -> Option<&'a str> {
    let end = memchr(b' ', rest.as_bytes())?;
    let word = &rest[..end];
    *rest = &rest[end + 1..];
    Some(word)
}

fn resource(rest: &mut &str) -> Option<NamedOrBlankNode> {
    if rest.starts_with('<') {
        return iri(rest).map(Into::into);
    }
    let label = word(rest)?.strip_prefix("_:")?;
    let is_plain = !label.is_empty() && label.bytes().all(|byte| byte.is_ascii_alphanumeric());
    if is_plain { Some(BlankNode::new_unchecked(label).into()) } else { None }
}

fn iri(rest: &mut &str) -> Option<NamedNode> {
    let text = word(rest)?.strip_prefix('<')?.strip_suffix('>')?;
    if is_plain_url(text) {
        Some(NamedNode::new_unchecked(text))
    } else {
        NamedNode::new(text).ok()
    }
}

/// Whether it is an HTTP URL that is valid at first sight. Validation in full takes most of a
/// parser's time.
fn is_plain_url(text: &str) -> bool {
    let Some(rest) = text.strip_prefix("http://").or_else(|| text.strip_prefix("https://")) else {
        return false;
    };
    let Some((host, rest)) = rest.split_once('/') else { return false };
    let (path, fragment) = rest.split_once('#').unwrap_or((rest, ""));
    host.bytes().all(|byte| byte.is_ascii_alphanumeric() || matches!(byte, b'.' | b'-'))
        && path.bytes().all(|byte| IS_PATH_BYTE[usize::from(byte)])
        && fragment.bytes().all(|byte| IS_PATH_BYTE[usize::from(byte)])
}

fn literal(rest: &mut &str) -> Option<Term> {
    let quoted = rest.strip_prefix('"')?;
    let (text, after) = quoted.split_at(memchr3(b'"', b'\\', b'\r', quoted.as_bytes())?);
    *rest = after.strip_prefix('"')?;
    if let Some(datatype) = rest.strip_prefix("^^") {
        *rest = datatype;
        let datatype = iri(rest)?;
        if datatype == rdf::LANG_STRING || datatype == rdf::DIR_LANG_STRING {
            return None;
        }
        return Some(Literal::new_typed_literal(text, datatype).into());
    }
    let literal = match word(rest)? {
        "" => Literal::new_simple_literal(text),
        tag => Literal::new_language_tagged_literal(text, tag.strip_prefix('@')?).ok()?,
    };
    Some(literal.into())
}

#[cfg(test)]
mod tests {
    use oxrdfio::{RdfFormat, RdfParser};

    use super::*;

    const LINES: [&str; 4] = [
        "<http://a.example/s?q=1#f> <https://a.example/p> <urn:o> <http://a.example/g> .\r\n",
        "_:b1 <http://a.example/p> \"one é\"@en-GB .\n",
        "<http://a.example/s> <urn:p> \"05\"^^<http://www.w3.org/2001/XMLSchema#int> _:g .",
        "<urn:s> <urn:p> \"\" .\n",
    ];

    #[test]
    fn whatever_it_reads_the_parser_reads_alike() {
        for line in LINES {
            assert!(parse(line, true).is_some(), "{line}");
            for (position, old) in line.char_indices() {
                let before = &line[..position];
                let after = &line[position + old.len_utf8()..];
                let others = ('\0'..='\u{80}').chain(['é']).filter(|new| *new != '\n');
                let edits = others.flat_map(|new| [format!("{new}"), format!("{new}{old}")]);
                for edit in edits.chain([String::new()]) {
                    let edited = format!("{before}{edit}{after}");
                    let Some(quad) = parse(&edited, true) else { continue };
                    let parsed = RdfParser::from_format(RdfFormat::NQuads).for_slice(&edited);
                    let parsed: Result<Vec<_>, _> = parsed.collect();
                    assert_eq!(parsed.ok(), Some(vec![quad]), "{edited:?}");
                }
            }
        }
    }

    #[test]
    fn a_triple_has_no_graph() {
        assert!(parse(LINES[0], false).is_none());
    }
}
