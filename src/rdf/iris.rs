//! The parts of an IRI, and what can be done with one that is flawed.

use oxrdf::{Literal, NamedNode, Term, TermRef, Triple};

use super::choice::Choice;
use super::format::GraphFormat;
use crate::error::{Code, Remedy, Result};
use crate::namespaces::{FETCH_OPTIONS, runs_code};
use crate::text::clip;

/// What a result says when [`escape_iris`] has changed one of its terms.
pub const ESCAPED_IRI: &str = "An IRI holds a space or another character that this format cannot \
                               carry. It is written as a \\u escape, which strict parsers refuse. \
                               A SELECT gives it as it is stored.";

/// An IRI's namespace and local name. `None` if it has no local name.
pub fn split_iri(iri: &str) -> Option<(&str, &str)> {
    let separator = iri.rfind(['#', '/']).or_else(|| iri.rfind(':'))?;
    let (namespace, local) = iri.split_at(separator + 1);
    let is_host = namespace.ends_with("//");
    if local.is_empty() || is_host { None } else { Some((namespace, local)) }
}

/// An IRI's local name, or the whole of it if it has none.
pub fn local_name(iri: &str) -> &str {
    split_iri(iri).map_or(iri, |(_, local)| local)
}

/// Whether the text starts [as an absolute IRI does](https://www.rfc-editor.org/rfc/rfc3986#section-3.1),
/// whatever flaws follow.
pub fn has_scheme(iri: &str) -> bool {
    let Some((scheme, _)) = iri.split_once(':') else { return false };
    scheme.starts_with(|c: char| c.is_ascii_alphabetic())
        && scheme.chars().all(|c| c.is_ascii_alphanumeric() || matches!(c, '+' | '-' | '.'))
}

/// Whether an IRI that a store gave can be written into a query.
pub fn is_nameable(iri: &NamedNode) -> bool {
    let iri = iri.as_str();
    has_scheme(iri) && is_writable(iri) && !runs_code(iri) && !iri.starts_with(FETCH_OPTIONS)
}

/// Whether the IRI can stand between angle brackets as it is.
pub fn is_writable(iri: &str) -> bool {
    !iri.contains(needs_escape)
}

/// The term for a writer of Turtle or N-Triples. `None` if it can be written as it is.
///
/// A character that would break the syntax of an IRI becomes a `\u` escape, which means the same
/// IRI. Percent-encoding would make another.
pub fn escape_iris<'a>(term: impl Into<TermRef<'a>>) -> Option<Term> {
    match term.into() {
        TermRef::NamedNode(iri) => escape_iri(iri.as_str()).map(Term::from),
        TermRef::Literal(literal) => {
            let datatype = escape_iri(literal.datatype().as_str())?;
            Some(Literal::new_typed_literal(literal.value(), datatype).into())
        }
        TermRef::BlankNode(_) => None,
        TermRef::Triple(triple) => escape_triple(triple).map(Term::from),
    }
}

/// A reader of JSON-LD or RDF/XML drops or refuses a node whose IRI holds a space, and they have no
/// escape for one.
pub(super) fn refuse_unwritable_iri(term: &Term, format: GraphFormat) -> Result<()> {
    if escape_iris(term).is_none() {
        return Ok(());
    }
    let term = term.to_string();
    let message =
        format!("{} cannot carry {}, whose IRI is not valid", format.name(), clip(&term, 200));
    let error = Code::Unsupported.error(message, "Ask for turtle, or for rows.");
    Err(error.with_remedy(Remedy::Select))
}

fn escape_triple(triple: &Triple) -> Option<Triple> {
    let escape = |part: Term| escape_iris(&part).unwrap_or(part);
    let subject = escape(triple.subject.clone().into());
    let predicate = escape(triple.predicate.clone().into());
    let object = escape(triple.object.clone());
    let escaped = Triple::from_terms(subject, predicate, object).ok()?;
    if escaped == *triple { None } else { Some(escaped) }
}

fn escape_iri(iri: &str) -> Option<NamedNode> {
    if is_writable(iri) {
        return None;
    }
    let mut escaped = String::new();
    for character in iri.chars() {
        if needs_escape(character) {
            escaped += &format!("\\u{:04X}", u32::from(character));
        } else {
            escaped.push(character);
        }
    }
    Some(NamedNode::new_unchecked(escaped))
}

/// Whether [`IRIREF`](https://www.w3.org/TR/turtle/#grammar-production-IRIREF) excludes it.
fn needs_escape(character: char) -> bool {
    character <= ' ' || matches!(character, '<' | '>' | '"' | '{' | '}' | '|' | '^' | '`' | '\\')
}
