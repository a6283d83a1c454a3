//! Tells the classes of the data from those that are only there to describe its terms.

use std::collections::{HashMap, HashSet};

use itertools::Itertools;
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
const EVERYDAY_TERMS: &str = "Alt Bag List NamedIndividual Resource Seq Statement Thing comment \
    deprecated first isDefinedBy label member object predicate rest sameAs seeAlso subject value";

fn is_of_a_language(term: &NamedNode) -> bool {
    LANGUAGES.iter().any(|namespace| term.as_str().starts_with(namespace))
}

/// Whether a class or a property is of use only in an ontology or the like.
fn describes_terms(term: &NamedNode) -> bool {
    let name = local_name(term.as_str());
    // The members of a container are `rdf:_1` and so on.
    is_of_a_language(term)
        && !name.starts_with('_')
        && EVERYDAY_TERMS.split(' ').all(|own| own != name)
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

/// Marks the classes of the ontology's languages. It also marks those whose instances mostly are
/// terms or what terms point to, unless they have more links with the data than with terms.
pub fn mark_machinery(schema: &mut Schema) {
    let mut ties_to_terms = ties_to_terms(schema);
    let data = schema.classes.iter().filter(|class| !is_of_a_language(&class.iri));
    let mut surely_data = HashSet::new();
    for class in data {
        if ties_to_terms.get(&class.iri).is_none_or(|ties| *ties < class.instances.div_ceil(2)) {
            surely_data.insert(&class.iri);
        }
    }
    for class in &schema.classes {
        for (_, property) in class.properties.iter().filter(|(own, _)| !describes_terms(own)) {
            for (target, count) in &property.targets {
                for (one, other) in [(&class.iri, target), (target, &class.iri)] {
                    if surely_data.contains(one)
                        && let Some(ties) = ties_to_terms.get_mut(other)
                    {
                        *ties = ties.saturating_sub(*count);
                    }
                }
            }
        }
    }
    let is_machinery = |class: &Class| {
        let is_tied = ties_to_terms.get(&class.iri).is_some_and(|ties| *ties > 0);
        is_of_a_language(&class.iri) || (is_tied && !surely_data.contains(&class.iri))
    };
    let marks: Vec<_> = schema.classes.iter().map(is_machinery).collect();
    for (class, mark) in schema.classes.iter_mut().zip(marks) {
        class.is_machinery = mark;
    }
}

/// For each class, the triples that describe its instances as terms, or those by which one class of
/// terms points to them, whichever are more.
fn ties_to_terms(schema: &Schema) -> HashMap<&NamedNode, u64> {
    let mut ties = HashMap::new();
    let mut raise = |class, count: u64| {
        let most: &mut u64 = ties.entry(class).or_default();
        *most = count.max(*most);
    };
    for class in &schema.classes {
        for (_, property) in class.properties.iter().filter(|(own, _)| describes_terms(own)) {
            raise(&class.iri, property.count);
        }
        if describes_terms(&class.iri) {
            let targets = class.properties.values().flat_map(|property| &property.targets);
            let counts = targets.map(|(target, count)| (target, *count)).into_grouping_map();
            for (target, count) in counts.reduce(|sum, _, count| sum.saturating_add(count)) {
                raise(target, count);
            }
        }
    }
    ties
}
