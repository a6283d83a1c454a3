//! The shape of a Wikibase's data, such as Wikidata's.
//!
//! Its [RDF](https://www.mediawiki.org/wiki/Wikibase/Indexing/RDF_Dump_Format) has each claim as one
//! direct triple, and again as a statement node with qualifiers and references. Under one base,
//! `entity/Q5` is an item, `entity/P31` a property, and `prop/direct/P31` its predicate.

use oxrdf::{Literal, NamedNode, NamedNodeRef};

use crate::config::Languages;
use crate::rdf::local_name;
use crate::sparql::{Sparql, sparql};

/// What leads from a property, which has the labels, to each of its predicates.
pub const PREDICATE_LINKS: [NamedNodeRef<'_>; 4] = [
    NamedNodeRef::new_unchecked("http://wikiba.se/ontology#directClaim"),
    NamedNodeRef::new_unchecked("http://wikiba.se/ontology#claim"),
    NamedNodeRef::new_unchecked("http://wikiba.se/ontology#statementProperty"),
    NamedNodeRef::new_unchecked("http://wikiba.se/ontology#qualifier"),
];

const ENTITY: &str = "/entity/";
const DIRECT: &str = "/prop/direct/";
const SITELINK: &str = "http://schema.org/about";

/// Whether it ends in the id of an item or a property.
pub fn has_id(iri: &NamedNode) -> bool {
    let digits = local_name(iri.as_str()).strip_prefix(['P', 'Q']).unwrap_or_default();
    !digits.is_empty() && digits.bytes().all(|digit| digit.is_ascii_digit())
}

/// Whether it is any of a property's predicates.
pub fn is_predicate(iri: &NamedNode) -> bool {
    has_id(iri) && iri.as_str().contains("/prop/")
}

pub fn is_statement(node: &NamedNode) -> bool {
    node.as_str().contains("/entity/statement/")
}

/// Whether a predicate only repeats a direct claim in another form, or links a page to its item.
pub fn is_secondary(predicate: &NamedNode) -> bool {
    predicate.as_str() == SITELINK
        || (is_predicate(predicate) && !predicate.as_str().contains(DIRECT))
}

/// The direct predicate of a property. `None` if the IRI is no property.
pub fn predicate_of(property: &NamedNode) -> Option<NamedNode> {
    let (base, id) = property.as_str().split_once(ENTITY)?;
    if !id.starts_with('P') || !has_id(property) {
        return None;
    }
    Some(NamedNode::new_unchecked(format!("{base}{DIRECT}{id}")))
}

/// The entity with the id that an IRI has among the direct predicates. `None` for any other IRI.
pub fn entity_of(predicate: &NamedNode) -> Option<NamedNode> {
    let (base, id) = predicate.as_str().split_once(DIRECT)?;
    if !has_id(predicate) {
        return None;
    }
    Some(NamedNode::new_unchecked(format!("{base}{ENTITY}{id}")))
}

/// A filter that drops texts in other languages. `mul` marks a text that holds for all of them.
pub fn only_in(languages: &Languages, value: &Sparql) -> Sparql {
    let tags = Sparql::join(languages.tags().iter().map(|tag| Literal::from(tag.as_str())), ", ");
    sparql!(r#"FILTER(!isLiteral($value) || LANG($value) IN ("", $tags, "mul"))"#, value, tags)
}

/// Filters that drop those texts, and the other forms of direct claims.
pub fn only_primary(languages: &Languages, predicate: &Sparql, value: &Sparql) -> Sparql {
    sparql!(
        r#"$in_languages FILTER(
          CONTAINS(STR($predicate), "/prop/direct/")
          || !REGEX(STR($predicate), "/prop/(.+/)?P[0-9]+$")
        )"#,
        in_languages = only_in(languages, value),
        predicate,
    )
}
