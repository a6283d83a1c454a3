//! Tells the classes of the data from those that are only there to describe its terms.

use std::collections::{HashMap, HashSet};

use oxrdf::NamedNode;

use super::model::{Class, Properties, Schema};
use crate::namespaces::{RDF, SH};
use crate::rdf::local_name;

/// The languages in which ontologies, shapes, rules and descriptions of datasets are written.
const LANGUAGES: [&str; 10] = [
    RDF,
    SH,
    "http://www.w3.org/2000/01/rdf-schema#",
    "http://www.w3.org/2002/07/owl#",
    "http://www.w3.org/2003/11/swrl#",
    "http://www.w3.org/ns/shex#",
    "http://rdfs.org/ns/void#",
    "http://spinrdf.org/",
    "http://datashapes.org/dash#",
    "http://www.geneontology.org/formats/oboInOwl#",
];

/// Terms of those languages that any data may use.
const EVERYDAY_TERMS: [&str; 16] = [
    "NamedIndividual",
    "Resource",
    "Statement",
    "Thing",
    "comment",
    "deprecated",
    "first",
    "isDefinedBy",
    "label",
    "object",
    "predicate",
    "rest",
    "sameAs",
    "seeAlso",
    "subject",
    "value",
];

fn is_of_a_language(term: &NamedNode) -> bool {
    LANGUAGES.iter().any(|namespace| term.as_str().starts_with(namespace))
}

/// Whether a class or a property is of use only in an ontology or the like.
fn describes_terms(term: &NamedNode) -> bool {
    is_of_a_language(term) && !EVERYDAY_TERMS.contains(&local_name(term.as_str()))
}

/// Whether most of the triples of these properties are in the ontology's languages, labels aside.
pub fn are_machinery(properties: &Properties) -> bool {
    let mut own = 0_u64;
    let mut others = 0_u64;
    for (predicate, property) in properties {
        let is_link_of_language = is_of_a_language(predicate) && property.links > 0;
        let total =
            if is_link_of_language || describes_terms(predicate) { &mut own } else { &mut others };
        *total = total.saturating_add(property.count);
    }
    own > others
}

/// Marks the classes of the ontology's languages, and those whose instances mostly are terms or
/// what terms point to, unless the data links to them or they to the data.
pub fn mark_machinery(schema: &mut Schema) {
    let mut linked_from_terms = HashMap::<&NamedNode, u64>::new();
    for class in schema.classes.iter().filter(|class| describes_terms(&class.iri)) {
        for (target, count) in class.properties.values().flat_map(|own| &own.targets) {
            let most = linked_from_terms.entry(target).or_default();
            *most = (*count).max(*most);
        }
    }
    let mut suspects = HashSet::new();
    let mut data = HashSet::new();
    for class in schema.classes.iter().filter(|class| !is_of_a_language(&class.iri)) {
        let linked = linked_from_terms.get(&class.iri).copied().unwrap_or(0);
        if linked.max(described_as_terms(class)) >= class.instances.div_ceil(2) {
            suspects.insert(&class.iri);
        } else {
            data.insert(&class.iri);
        }
    }
    let links = class_links(schema);
    loop {
        let known = data.len();
        for (one, other) in links.iter().flat_map(|(from, to)| [(*from, *to), (*to, *from)]) {
            if data.contains(one) && suspects.remove(other) {
                data.insert(other);
            }
        }
        if data.len() == known {
            break;
        }
    }
    let data: HashSet<_> = data.into_iter().cloned().collect();
    for class in &mut schema.classes {
        class.is_machinery = !data.contains(&class.iri);
    }
}

/// About how many of its instances have a property that only terms have.
fn described_as_terms(class: &Class) -> u64 {
    let own = class.properties.iter().filter(|(predicate, _)| describes_terms(predicate));
    own.map(|(_, property)| property.count).max().unwrap_or(0)
}

/// The pairs of classes that a property of the data's own vocabulary connects.
fn class_links(schema: &Schema) -> HashSet<(&NamedNode, &NamedNode)> {
    let mut links = HashSet::new();
    for class in &schema.classes {
        for (_, property) in class.properties.iter().filter(|(own, _)| !describes_terms(own)) {
            links.extend(property.targets.keys().map(|target| (&class.iri, target)));
        }
    }
    links
}
