//! Small operations on terms and rows.

use std::borrow::Cow;

use oxrdf::vocab::xsd;
use oxrdf::{BlankNode, Literal, NamedNode, NamedOrBlankNode, Term, TermRef, Triple, TripleRef};

use super::answer::Row;
use crate::error::{Code, Remedy, Result};
use crate::text::clip;

/// A datatype of this length is kept, however short its value is cut.
const ORDINARY_DATATYPE_BYTES: usize = 100;

/// A term as a row shows it: the bare IRI, `_:label`, or the lexical form.
pub fn lexical(term: &Term) -> Cow<'_, str> {
    match term {
        Term::NamedNode(iri) => iri.as_str().into(),
        Term::Literal(literal) => literal.value().into(),
        Term::BlankNode(_) | Term::Triple(_) => term.to_string().into(),
    }
}

/// Roughly the memory that a row takes.
pub fn row_weight(row: &Row) -> usize {
    let text_bytes: usize =
        row.iter().flatten().map(|term| lexical(term).len() + datatype_len(term)).sum();
    size_of::<Row>() + size_of_val(row.as_slice()) + text_bytes
}

fn datatype_len(term: &Term) -> usize {
    match term {
        Term::Literal(literal) => literal.datatype().as_str().len(),
        _ => 0,
    }
}

/// Cuts a term's text to `max_bytes`, and drops a datatype that is too long itself. Gives the
/// number of bytes that the term lost.
pub fn shorten(term: &mut Term, max_bytes: usize) -> usize {
    let text = lexical(term);
    let mut lost_bytes = text.len().saturating_sub(max_bytes);
    let keeps_datatype = datatype_len(term) <= max_bytes.max(ORDINARY_DATATYPE_BYTES);
    if !keeps_datatype {
        lost_bytes += datatype_len(term);
    }
    if lost_bytes == 0 {
        return 0;
    }
    let short = clip(&text, max_bytes).into_owned();
    *term = match &*term {
        Term::NamedNode(_) => NamedNode::new_unchecked(short).into(),
        Term::BlankNode(_) => blank_node(&short).into(),
        Term::Literal(literal) if keeps_datatype => with_value(literal, short).into(),
        _ => Literal::from(short).into(),
    };
    lost_bytes
}

/// Makes a term fit for XML, and tells whether that replaced any character of a literal.
pub fn make_xml_safe(term: &mut Term) -> bool {
    match term {
        Term::Literal(literal) if literal.value().contains(is_illegal_in_xml) => {
            *literal = with_value(literal, literal.value().replace(is_illegal_in_xml, "\u{FFFD}"));
            true
        }
        Term::BlankNode(node) => {
            make_label_xml_safe(node);
            false
        }
        Term::Triple(triple) => {
            if let NamedOrBlankNode::BlankNode(node) = &mut triple.subject {
                make_label_xml_safe(node);
            }
            make_xml_safe(&mut triple.object)
        }
        _ => false,
    }
}

/// An `rdf:nodeID` cannot start with a digit.
fn make_label_xml_safe(node: &mut BlankNode) {
    if !node.as_str().starts_with(char::is_alphabetic) {
        *node = BlankNode::new_unchecked(format!("_{}", node.as_str()));
    }
}

pub fn has_character_illegal_in_xml(term: &Term) -> bool {
    match term {
        Term::Triple(triple) => has_character_illegal_in_xml(&triple.object),
        _ => lexical(term).contains(is_illegal_in_xml),
    }
}

/// Whether [XML 1.0](https://www.w3.org/TR/xml/#charsets) has no way to write the character.
fn is_illegal_in_xml(character: char) -> bool {
    let is_control = character < ' ' && !matches!(character, '\t' | '\n' | '\r');
    is_control || matches!(character, '\u{FFFE}' | '\u{FFFF}')
}

/// Whether it is a literal in a language other than English.
pub fn is_non_english<'a>(term: impl Into<TermRef<'a>>) -> bool {
    let TermRef::Literal(literal) = term.into() else { return false };
    let Some(tag) = literal.language() else { return false };
    let language = tag.split('-').next().unwrap_or_default();
    !language.eq_ignore_ascii_case("en")
}

/// Whether a store may keep the term as a floating-point number, and print too few of its digits.
pub fn is_roundable(term: &Term) -> bool {
    let roundable = [xsd::DOUBLE, xsd::FLOAT, xsd::DURATION, xsd::DAY_TIME_DURATION];
    matches!(term, Term::Literal(literal) if roundable.contains(&literal.datatype()))
}

/// A literal with this one's language and direction or its datatype, and another lexical form.
pub fn with_value(literal: &Literal, value: String) -> Literal {
    match (literal.language(), literal.direction()) {
        (Some(tag), Some(direction)) => {
            Literal::new_directional_language_tagged_literal_unchecked(value, tag, direction)
        }
        (Some(tag), None) => Literal::new_language_tagged_literal_unchecked(value, tag),
        (None, _) => Literal::new_typed_literal(value, literal.datatype()),
    }
}

/// A blank node for a store's label, which may be anything: Virtuoso's are `nodeID://b1`.
pub fn blank_node(label: &str) -> BlankNode {
    let label = label.strip_prefix("nodeID://").unwrap_or(label);
    if let Ok(node) = BlankNode::new(label) {
        return node;
    }
    let mut hex = String::from("x");
    for byte in label.bytes() {
        let digits = [byte >> 4, byte & 0xF];
        hex.extend(digits.into_iter().filter_map(|digit| char::from_digit(digit.into(), 16)));
    }
    BlankNode::new_unchecked(hex)
}

/// Renames every blank node of a triple, those inside triple terms too.
pub fn relabel(triple: &mut Triple, rename: &mut impl FnMut(&BlankNode) -> BlankNode) {
    if let NamedOrBlankNode::BlankNode(node) = &mut triple.subject {
        *node = rename(node);
    }
    match &mut triple.object {
        Term::BlankNode(node) => *node = rename(node),
        Term::Triple(inner) => relabel(inner, rename),
        _ => {}
    }
}

/// The first three columns of a row, as a triple. Fails if they do not make one.
pub fn row_as_triple(row: &Row) -> Result<TripleRef<'_>> {
    match row.as_slice() {
        [Some(Term::NamedNode(subject)), Some(Term::NamedNode(predicate)), Some(object), ..] => {
            Ok(TripleRef::new(subject, predicate, object))
        }
        [Some(Term::BlankNode(subject)), Some(Term::NamedNode(predicate)), Some(object), ..] => {
            Ok(TripleRef::new(subject, predicate, object))
        }
        _ => {
            let message = "the store gave a statement that is not an RDF triple";
            Err(Code::StoreError.error(message, "Ask for it as rows.").with_remedy(Remedy::Select))
        }
    }
}

/// The count in a column of a row. Fails if there is no row, or no number there.
pub fn number(row: Option<&Row>, column: usize) -> Result<u64> {
    if let Some(row) = row
        && let Some(Some(term)) = row.get(column)
        && let Ok(number) = lexical(term).parse()
    {
        return Ok(number);
    }
    Err(Code::StoreError.error("the store's answer to COUNT is not a number", "Check the store."))
}

/// Reads `true` and `false`, and the 1 and 0 that Virtuoso writes. `None` for any other text.
pub fn parse_boolean(text: &str) -> Option<bool> {
    match text {
        "true" | "1" => Some(true),
        "false" | "0" => Some(false),
        _ => None,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn term(text: &str) -> Term {
        text.parse().unwrap()
    }

    #[test]
    fn the_parts_of_a_triple_term_are_made_safe_for_xml() {
        let mut triple = term(r#"<<( _:1 <urn:p> "a\u0001" )>>"#);
        assert!(make_xml_safe(&mut triple));
        assert_eq!(triple, term(r#"<<( _:_1 <urn:p> "a\uFFFD" )>>"#));
    }

    #[test]
    fn a_shortened_literal_keeps_its_direction() {
        let mut literal = term(r#""abcdef"@ar--rtl"#);
        shorten(&mut literal, 3);
        assert_eq!(literal, term(r#""abc…"@ar--rtl"#));
    }
}
