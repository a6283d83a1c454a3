//! Small operations on terms.

use std::borrow::Cow;
use std::fmt::Write;

use oxrdf::{BlankNode, Literal, NamedNode, NamedOrBlankNode, Term, TermRef, Triple, TripleRef};

use super::Row;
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
    let datatype_len = if let Term::Literal(literal) = &*term { literal.datatype().as_str().len() } else { 0 };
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
    let is_illegal =
        |c: char| matches!(c, '\0'..='\u{8}' | '\u{B}' | '\u{C}' | '\u{E}'..='\u{1F}' | '\u{FFFE}' | '\u{FFFF}');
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

/// Percent-encodes what a store let into an IRI but no syntax can write between angle brackets.
pub fn make_writable(term: &mut Term) {
    let is_illegal = |c: char| c <= ' ' || matches!(c, '<' | '>' | '"' | '{' | '}' | '|' | '^' | '`' | '\\');
    if let Term::NamedNode(iri) = term
        && iri.as_str().contains(is_illegal)
    {
        let encode = |c: char| if is_illegal(c) { format!("%{:02X}", u32::from(c)) } else { c.to_string() };
        *iri = NamedNode::new_unchecked(iri.as_str().chars().map(encode).collect::<String>());
    }
}

/// Whether an IRI that a store gave can be written into a query.
pub fn is_nameable(iri: &NamedNode) -> bool {
    oxiri::Iri::parse(iri.as_str()).is_ok() && !runs_code(iri.as_str()) && !iri.as_str().starts_with(FETCH_OPTIONS)
}

/// Whether it is in a language other than English.
pub fn is_foreign<'a>(term: impl Into<TermRef<'a>>) -> bool {
    let TermRef::Literal(literal) = term.into() else { return false };
    literal.language().is_some_and(|language| language.split('-').next() != Some("en"))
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
            .error("the store gave a statement that is not an RDF triple", "Read it with sparql_select.")),
    }
}

/// A count in a row.
pub fn number(row: Option<&Row>, column: usize) -> Result<u64> {
    let number = row.and_then(|row| lexical(row.get(column)?.as_ref()?).parse().ok());
    number.ok_or_else(|| Code::StoreError.error("the store's answer to COUNT is not a number", "Check the store."))
}
