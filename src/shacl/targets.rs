//! [Targets](https://www.w3.org/TR/shacl/#targets), and the focus nodes that they give.

use indexmap::IndexSet;
use oxrdf::Term;
use oxrdf::vocab::{rdf, rdfs};

use super::data::Data;
use super::graph::Node;
use super::sparql::QueryTarget;
use crate::error::Result;
use crate::rdf::reach;

pub enum Target {
    Node(Term),
    Class(Term),
    SubjectsOf(Term),
    ObjectsOf(Term),
    Query(Box<QueryTarget>),
}

impl Target {
    pub fn read_all(shape: Node<'_>, is_class: bool) -> Result<Vec<Self>> {
        let mut targets = Vec::from_iter(is_class.then(|| Self::Class(shape.into())));
        targets.extend(shape.all("targetNode").into_iter().map(|node| Self::Node(node.into())));
        let by_iri = [
            ("targetClass", Self::Class as fn(_) -> _),
            ("targetSubjectsOf", Self::SubjectsOf),
            ("targetObjectsOf", Self::ObjectsOf),
        ];
        for (property, target) in by_iri {
            for value in shape.all(property) {
                if !value.term.is_named_node() {
                    return Err(shape
                        .ill_formed(format!("sh:{property} takes an IRI, not {}", value.show())));
                }
                targets.push(target(value.into()));
            }
        }
        for target in shape.all("target") {
            targets.push(Self::Query(Box::new(QueryTarget::read(shape, target)?)));
        }
        Ok(targets)
    }
}

/// All the focus nodes, or `only` if it is one. That looks at nothing but the node's surroundings.
pub fn focus_nodes(targets: &[Target], data: &Data, only: Option<&Term>) -> Result<IndexSet<Term>> {
    let (is_a, subclass_of) = (rdf::TYPE.into(), rdfs::SUB_CLASS_OF.into());
    let mut nodes = IndexSet::new();
    for target in targets {
        match (target, only) {
            (Target::Node(node), _) => nodes.extend([node.clone()]),
            (Target::Class(class), Some(node)) => {
                let classes =
                    reach(data.objects(node, &is_a), |class| data.objects(class, &subclass_of));
                nodes.extend(classes.contains(class).then(|| node.clone()));
            }
            (Target::Class(class), None) => {
                let classes =
                    reach(vec![class.clone()], |class| data.subjects(&subclass_of, class));
                nodes.extend(classes.iter().flat_map(|class| data.subjects(&is_a, class)));
            }
            (Target::SubjectsOf(property), _) => nodes.extend(
                data.matching(only, Some(property), None).map(|triple| Term::from(triple.subject)),
            ),
            (Target::ObjectsOf(property), _) => {
                nodes.extend(data.matching(None, Some(property), only).map(|triple| triple.object))
            }
            (Target::Query(query), _) => nodes.extend(query.nodes(data)?),
        }
    }
    nodes.retain(|node| only.is_none_or(|only| only == node));
    Ok(nodes)
}
