//! Small operations on terms.

use std::borrow::Cow;
use std::fmt::Write;

use oxrdf::vocab::xsd;
use oxrdf::{BlankNode, Literal, NamedNode, NamedOrBlankNode, Term, TermRef, Triple, TripleRef};

use super::Row;
use crate::error::Remedy;
use crate::error::{Code, Result};
use crate::namespaces::{FETCH_OPTIONS, runs_code};
use crate::text::clip;

/// A term as a row shows it: the bare IRI, `_:label`, or the lexical form.
pub fn lexical(term: &Term) -> Cow<'_, str> {
    match term {
        Term::NamedNode(iri) => iri.as_str().into(),
        Term::Literal(literal) => literal.value().into(),
        Term::BlankNode(_) | Term::Triple(_) => term.to_string().into(),
    }
}

/// Roughly the memory that a term takes.
pub fn weight(term: &Term) -> usize {
    size_of::<Term>()
        + match term {
            Term::Literal(literal) => literal.value().len() + literal.datatype().as_str().len(),
            other => lexical(other).len(),
        }
}

/// Cuts a term's text to `max` bytes, and gives the number of bytes that it lost.
pub fn shorten(term: &mut Term, max: usize) -> usize {
    let text = lexical(term);
    let lost = text.len().saturating_sub(max);
    let datatype_len =
        if let Term::Literal(literal) = &*term { literal.datatype().as_str().len() } else { 0 };
    // Beside a value this short, a datatype of that length is the long part.
    let keeps_datatype = datatype_len <= max.max(100);
    if lost == 0 && keeps_datatype {
        return 0;
    }
    let short = clip(&text, max).into_owned();
    *term = match &*term {
        Term::NamedNode(_) => NamedNode::new_unchecked(short).into(),
        Term::BlankNode(_) => blank_node(&short).into(),
        Term::Literal(literal) if keeps_datatype => with_value(literal, short).into(),
        _ => Literal::from(short).into(),
    };
    lost + if keeps_datatype { 0 } else { datatype_len }
}

/// Replaces the characters that XML 1.0 has no way to write, and tells whether there were any.
pub fn make_xml_safe(term: &mut Term) -> bool {
    let is_illegal = |c: char| matches!(c, '\0'..='\u{8}' | '\u{B}' | '\u{C}' | '\u{E}'..='\u{1F}' | '\u{FFFE}' | '\u{FFFF}');
    match term {
        Term::Literal(literal) if literal.value().contains(is_illegal) => {
            *literal = with_value(literal, literal.value().replace(is_illegal, "\u{FFFD}"));
            true
        }
        // An `rdf:nodeID` cannot start with a digit.
        Term::BlankNode(node) if !node.as_str().starts_with(char::is_alphabetic) => {
            *node = BlankNode::new_unchecked(format!("_{}", node.as_str()));
            false
        }
        _ => false,
    }
}

/// What a result says when [`escape_iris`] has changed one of its terms.
pub const ESCAPED_IRI: &str = "An IRI holds a space or another character that this format cannot \
                               carry. It is written as a \\u escape, which strict parsers refuse. \
                               A SELECT gives it as it is stored.";

/// Whether no syntax can write the character between angle brackets.
fn is_unwritable(c: char) -> bool {
    c <= ' ' || matches!(c, '<' | '>' | '"' | '{' | '}' | '|' | '^' | '`' | '\\')
}

/// The term for a writer of Turtle or N-Triples, if one of its IRIs holds a character that would
/// break the syntax. That becomes a `\u` escape, which means the same IRI. Percent-encoding would
/// make another.
pub fn escape_iris(term: &Term) -> Option<Term> {
    let escape = |iri: &str| {
        if !iri.contains(is_unwritable) {
            return None;
        }
        let write = |c: char| {
            if is_unwritable(c) { format!("\\u{:04X}", u32::from(c)) } else { c.to_string() }
        };
        Some(NamedNode::new_unchecked(iri.chars().map(write).collect::<String>()))
    };
    match term {
        Term::NamedNode(iri) => escape(iri.as_str()).map(Term::from),
        Term::Literal(literal) => Some(
            Literal::new_typed_literal(literal.value(), escape(literal.datatype().as_str())?)
                .into(),
        ),
        Term::BlankNode(_) => None,
        Term::Triple(triple) => {
            let parts = [
                triple.subject.clone().into(),
                triple.predicate.clone().into(),
                triple.object.clone(),
            ];
            let [subject, predicate, object] = parts.map(|part| escape_iris(&part).unwrap_or(part));
            Triple::from_terms(subject, predicate, object)
                .ok()
                .map(Term::from)
                .filter(|escaped| escaped != term)
        }
    }
}

/// Whether an IRI that a store gave can be written into a query.
pub fn is_nameable(iri: &NamedNode) -> bool {
    let iri = iri.as_str();
    has_scheme(iri)
        && !iri.contains(is_unwritable)
        && !runs_code(iri)
        && !iri.starts_with(FETCH_OPTIONS)
}

/// Whether the text starts as an absolute IRI does, whatever flaws follow.
pub fn has_scheme(iri: &str) -> bool {
    iri.split_once(':').is_some_and(|(scheme, _)| {
        scheme.starts_with(|c: char| c.is_ascii_alphabetic())
            && scheme.chars().all(|c| c.is_ascii_alphanumeric() || matches!(c, '+' | '-' | '.'))
    })
}

/// Whether it is in a language other than English.
pub fn is_foreign<'a>(term: impl Into<TermRef<'a>>) -> bool {
    let TermRef::Literal(literal) = term.into() else { return false };
    literal.language().is_some_and(|language| {
        !language.split('-').next().is_some_and(|main| main.eq_ignore_ascii_case("en"))
    })
}

/// Whether a store may keep the term as a floating-point number, and print fewer digits than that
/// has.
pub fn is_roundable(term: &Term) -> bool {
    let roundable = [xsd::DOUBLE, xsd::FLOAT, xsd::DURATION, xsd::DAY_TIME_DURATION];
    matches!(term, Term::Literal(literal) if roundable.contains(&literal.datatype()))
}

pub fn with_value(literal: &Literal, value: String) -> Literal {
    match literal.language() {
        Some(language) => Literal::new_language_tagged_literal_unchecked(value, language),
        None => Literal::new_typed_literal(value, literal.datatype()),
    }
}

/// A blank node for a store's label, which may be anything: Virtuoso's are `nodeID://b1`.
pub fn blank_node(label: &str) -> BlankNode {
    let label = label.strip_prefix("nodeID://").unwrap_or(label);
    BlankNode::new(label).unwrap_or_else(|_| {
        let mut hex = String::from("x");
        for byte in label.bytes() {
            let _ = write!(hex, "{byte:02x}");
        }
        BlankNode::new_unchecked(hex)
    })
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

/// The first three columns of a row, as a triple.
pub fn row_as_triple(row: &Row) -> Result<TripleRef<'_>> {
    match row.as_slice() {
        [Some(Term::NamedNode(subject)), Some(Term::NamedNode(predicate)), Some(object), ..] => {
            Ok(TripleRef::new(subject, predicate, object))
        }
        [Some(Term::BlankNode(subject)), Some(Term::NamedNode(predicate)), Some(object), ..] => {
            Ok(TripleRef::new(subject, predicate, object))
        }
        _ => Err(Code::StoreError
            .error("the store gave a statement that is not an RDF triple", "Ask for it as rows.")
            .with_remedy(Remedy::Select)),
    }
}

/// A count in a row.
pub fn number(row: Option<&Row>, column: usize) -> Result<u64> {
    let number = row.and_then(|row| lexical(row.get(column)?.as_ref()?).parse().ok());
    number.ok_or_else(|| {
        Code::StoreError.error("the store's answer to COUNT is not a number", "Check the store.")
    })
}
