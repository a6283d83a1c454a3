//! The [functions on terms](https://www.w3.org/TR/sparql11-query/#func-rdfTerms), which read and
//! make each term in the form in which it is written.

use oxiri::Iri;
use oxrdf::vocab::rdf;
use oxrdf::{BlankNode, Literal, LiteralRef, NamedNode, Term, TermRef, Triple};
use sha2::{Digest, Sha256};

use super::Value;
use super::parsed::Parsed;

/// The text that STR gives. `None` for a blank node or a triple term.
pub fn lexical_form(term: TermRef<'_>) -> Option<&str> {
    match term {
        TermRef::NamedNode(iri) => Some(iri.as_str()),
        TermRef::Literal(literal) => Some(literal.value()),
        TermRef::BlankNode(_) | TermRef::Triple(_) => None,
    }
}

pub fn as_literal(term: TermRef<'_>) -> Option<LiteralRef<'_>> {
    match term {
        TermRef::Literal(literal) => Some(literal),
        _ => None,
    }
}

pub fn as_triple(term: TermRef<'_>) -> Option<&Triple> {
    match term {
        TermRef::Triple(triple) => Some(triple),
        _ => None,
    }
}

pub fn plain(text: &str) -> TermRef<'_> {
    LiteralRef::new_simple_literal(text).into()
}

/// IRI.
pub fn iri<'a>(value: &Value<'a>, base: Option<&Iri<String>>) -> Option<Value<'a>> {
    let iri = match (value.parsed(), base) {
        (Parsed::Iri(_), _) => return Some(value.clone()),
        (Parsed::String(text), Some(base)) => base.resolve(text).ok()?,
        (Parsed::String(text), None) => Iri::parse(text.to_owned()).ok()?,
        _ => return None,
    };
    Some(Term::from(NamedNode::from(iri)).into())
}

/// BNODE of a label. `solution` is a blank node that no other solution has.
pub fn labelled_node(label: &Value<'_>, solution: &Value<'_>) -> Option<Value<'static>> {
    let (Parsed::String(label), Parsed::Blank(solution)) = (label.parsed(), solution.parsed())
    else {
        return None;
    };
    let digest = Sha256::new().chain_update(solution).chain_update(" ").chain_update(label);
    let id = u128::from_be_bytes(*digest.finalize().first_chunk()?);
    Some(Term::from(BlankNode::new_from_unique_id(id)).into())
}

/// STRDT.
pub fn typed_literal(text: &Value<'_>, datatype: &Value<'_>) -> Option<Value<'static>> {
    let (Parsed::String(text), Parsed::Iri(datatype)) = (text.parsed(), datatype.parsed()) else {
        return None;
    };
    let datatype = NamedNode::new_unchecked(datatype);
    if datatype == rdf::LANG_STRING || datatype == rdf::DIR_LANG_STRING {
        return None;
    }
    Some(Value::literal(Literal::new_typed_literal(text, datatype)))
}

/// TRIPLE.
pub fn triple(parts: [&Value<'_>; 3]) -> Option<Value<'static>> {
    let [subject, predicate, object] = parts.map(|part| part.borrowed().into_term());
    Some(Term::from(Triple::from_terms(subject, predicate, object).ok()?).into())
}
