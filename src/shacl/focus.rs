//! The focus nodes that targets give.

use indexmap::IndexSet;
use oxrdf::Term;
use oxrdf::vocab::{rdf, rdfs};

use super::data::Data;
use super::shape::{Check, Shape};
use super::targets::Target;
use super::vocabulary::sh;
use crate::dataset::copy::{Lookup, Step};
use crate::error::Result;
use crate::rdf::reach;

pub fn all_checks(shapes: &[Shape], data: &Data) -> Result<Vec<Check>> {
    let mut checks = Vec::new();
    for (shape_number, shape) in shapes.iter().enumerate() {
        checks.extend(Check::each(shape_number, all_nodes(&shape.targets, data)?));
    }
    Ok(checks)
}

pub fn all_nodes(targets: &[Target], data: &Data) -> Result<IndexSet<Term>> {
    let mut nodes = IndexSet::new();
    visit_nodes(targets, data, |node| _ = nodes.insert(node))?;
    Ok(nodes)
}

/// Gives each focus node to `visit`, perhaps more than once.
pub fn visit_nodes(targets: &[Target], data: &Data, mut visit: impl FnMut(Term)) -> Result<()> {
    for target in targets {
        match target {
            Target::Node(node) => {
                if node.is_blank_node() {
                    // A store can be asked about it only by the triple that leads to it.
                    data.needs.require(Lookup::ToBlank(None, Step::along(sh("targetNode"))));
                }
                visit(node.clone());
            }
            Target::Class(class) => {
                for subclass in subclasses_of(class, data) {
                    for triple in data.matching(None, Some(&rdf::TYPE.into()), Some(&subclass)) {
                        visit(triple.subject.into());
                    }
                }
            }
            Target::SubjectsOf(property) => {
                for triple in data.matching(None, Some(property), None) {
                    visit(triple.subject.into());
                }
            }
            Target::ObjectsOf(property) => {
                for triple in data.matching(None, Some(property), None) {
                    visit(triple.object);
                }
            }
            Target::Query(query) => query.nodes(data, None)?.into_iter().for_each(&mut visit),
        }
    }
    Ok(())
}

/// The focus nodes among the `candidates`. It looks only at their surroundings.
pub fn nodes_among(
    targets: &[Target],
    data: &Data,
    candidates: &IndexSet<Term>,
) -> Result<IndexSet<Term>> {
    let mut nodes = IndexSet::new();
    let mut add_if = |is_target: &dyn Fn(&Term) -> bool| {
        nodes.extend(candidates.iter().filter(|node| is_target(node)).cloned());
    };
    let mut respelt = Vec::new();
    for target in targets {
        match target {
            Target::Node(wanted) => {
                add_if(&|node| node == wanted);
                if wanted.is_literal() && candidates.iter().any(Term::is_literal) {
                    respelt.push(wanted.clone());
                }
            }
            Target::Class(class) => add_if(&|node| is_instance(node, class, data)),
            Target::SubjectsOf(property) => {
                add_if(&|node| has_match([Some(node), Some(property), None], data));
            }
            Target::ObjectsOf(property) => {
                add_if(&|node| has_match([None, Some(property), Some(node)], data));
            }
            Target::Query(query) => {
                let found: IndexSet<_> = query.nodes(data, Some(candidates))?.into_iter().collect();
                add_if(&|node| found.contains(node));
            }
        }
    }
    // A store may have another spelling of a literal, so any literal may be that target.
    nodes.extend(respelt);
    Ok(nodes)
}

/// Whether any triple matches. One settles that, so the others are not fetched if one is at hand.
fn has_match(pattern: [Option<&Term>; 3], data: &Data) -> bool {
    let [subject, predicate, object] = pattern;
    data.at_hand(pattern).next().is_some()
        || data.matching(subject, predicate, object).next().is_some()
}

/// Whether the node is an instance of the class. It looks no further up the hierarchy than it must.
pub fn is_instance(node: &Term, class: &Term, data: &Data) -> bool {
    let mut classes: IndexSet<_> = data.objects(node, &rdf::TYPE.into()).into_iter().collect();
    let mut next = 0;
    while !classes.contains(class) {
        let Some(subclass) = classes.get_index(next) else { return false };
        classes.extend(data.objects(subclass, &rdfs::SUB_CLASS_OF.into()));
        next += 1;
    }
    true
}

/// The classes, and all their superclasses.
pub fn superclasses_of(classes: impl IntoIterator<Item = Term>, data: &Data) -> IndexSet<Term> {
    let subclass_of = rdfs::SUB_CLASS_OF.into();
    reach(classes, |class| data.objects(class, &subclass_of))
}

/// The class, and all its subclasses.
pub fn subclasses_of(class: &Term, data: &Data) -> IndexSet<Term> {
    let subclass_of = rdfs::SUB_CLASS_OF.into();
    reach([class.clone()], |class| data.subjects(&subclass_of, class))
}
