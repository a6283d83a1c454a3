//! [Targets](https://www.w3.org/TR/shacl/#targets), and the focus nodes that they give.

use indexmap::IndexSet;
use oxrdf::vocab::{rdf, rdfs};
use oxrdf::{Graph, NamedNodeRef, Term, TripleRef};

use super::components::Component;
use super::data::Data;
use super::graph::{Node, subjects};
use super::prebinding::Bindings;
use super::sparql::ShapeQuery;
use super::vocabulary::{SH, shape_class_types, shape_types};
use crate::error::Result;
use crate::rdf::reach;

const OWL_CLASS: NamedNodeRef<'_> =
    NamedNodeRef::new_unchecked("http://www.w3.org/2002/07/owl#Class");

pub enum Target {
    Node(Term),
    Class(Term),
    SubjectsOf(Term),
    ObjectsOf(Term),
    Query(Box<QueryTarget>),
}

/// A `sh:SPARQLTarget`, or an instance of a `sh:SPARQLTargetType`.
pub struct QueryTarget {
    query: ShapeQuery,
    /// The query is run once with each of these pre-bound.
    arguments: Vec<Bindings>,
}

/// The shapes that have a target, or a property that seems meant as one, followed by the shapes
/// that are classes. A shape may be there twice.
pub fn shapes_with_targets(graph: &Graph) -> Vec<Node<'_>> {
    let types = shape_types();
    let makes_shape = |triple: TripleRef<'_>| {
        if triple.predicate == rdf::TYPE {
            return types.iter().any(|shape_type| triple.object == shape_type.as_ref().into());
        }
        triple.predicate.as_str().starts_with(SH)
    };
    let mut shapes = subjects(graph, |triple| looks_like_target(triple.predicate));
    shapes.extend(subjects(graph, makes_shape).into_iter().filter(|shape| is_class(*shape)));
    shapes
}

fn looks_like_target(predicate: NamedNodeRef<'_>) -> bool {
    let local = predicate.as_str().strip_prefix(SH);
    local.is_some_and(|local| local.to_lowercase().starts_with("target"))
}

/// Whether a shape is a class, and so
/// [targets its instances](https://www.w3.org/TR/shacl/#implicit-targetClass).
fn is_class(shape: Node<'_>) -> bool {
    shape.is_instance_of(rdfs::CLASS)
        || shape.is_instance_of(OWL_CLASS)
        || shape_class_types().iter().any(|class| shape.is_instance_of(class.as_ref()))
}

impl Target {
    pub fn read_all(shape: Node<'_>) -> Result<Vec<Self>> {
        let mut targets = Vec::new();
        if is_class(shape) {
            targets.push(Self::Class(shape.into()));
        }
        targets.extend(shape.all("targetNode").into_iter().map(|node| Self::Node(node.into())));
        targets.extend(iris(shape, "targetClass")?.into_iter().map(Self::Class));
        targets.extend(iris(shape, "targetSubjectsOf")?.into_iter().map(Self::SubjectsOf));
        targets.extend(iris(shape, "targetObjectsOf")?.into_iter().map(Self::ObjectsOf));
        for target in shape.all("target") {
            targets.push(Self::Query(Box::new(QueryTarget::read(shape, target)?)));
        }
        Ok(targets)
    }
}

/// The values of a SHACL property. Fails if one is not an IRI.
fn iris(shape: Node<'_>, property: &str) -> Result<Vec<Term>> {
    let values = shape.all(property);
    if let Some(other) = values.iter().find(|value| !value.term.is_named_node()) {
        return Err(shape.ill_formed(format!("sh:{property} takes an IRI, not {}", other.show())));
    }
    Ok(values.into_iter().map(Term::from).collect())
}

impl QueryTarget {
    fn read(shape: Node<'_>, target: Node<'_>) -> Result<Self> {
        let mut target_and_types = std::iter::once(target).chain(target.objects(rdf::TYPE));
        let Some(holder) = target_and_types.find(|node| node.has("select")) else {
            let feature = format!("the sh:target {}, which has no sh:select,", target.show());
            return Err(shape.unsupported(feature));
        };
        let arguments = Component::read(holder)?.arguments(target)?;
        let Some(first) = arguments.first() else {
            return Err(target.ill_formed("the target lacks a parameter"));
        };
        let query = ShapeQuery::read(holder, None, &first.names())?;
        if !query.selects("this") {
            return Err(shape.ill_formed("a target's query must select ?this"));
        }
        Ok(Self { query, arguments })
    }

    fn nodes(&self, data: &Data) -> Result<Vec<Term>> {
        let mut nodes = Vec::new();
        for bindings in &self.arguments {
            let solutions = self.query.solutions(data, bindings)?;
            nodes.extend(solutions.into_iter().filter_map(|solution| solution.into_value("this")));
        }
        Ok(nodes)
    }
}

/// The focus nodes of the targets. Given `only`, it gives that node if it is one of them, and looks
/// at nothing but the node's surroundings unless a target is a query.
pub fn focus_nodes(targets: &[Target], data: &Data, only: Option<&Term>) -> Result<IndexSet<Term>> {
    let mut nodes = IndexSet::new();
    for target in targets {
        match target {
            Target::Node(node) => {
                nodes.insert(node.clone());
            }
            Target::Class(class) if let Some(node) = only => {
                if classes_of(node, data).contains(class) {
                    nodes.insert(node.clone());
                }
            }
            Target::Class(class) => {
                for subclass in subclasses_of(class, data) {
                    nodes.extend(data.subjects(&rdf::TYPE.into(), &subclass));
                }
            }
            Target::SubjectsOf(property) => {
                let triples = data.matching(only, Some(property), None);
                nodes.extend(triples.map(|triple| Term::from(triple.subject)));
            }
            Target::ObjectsOf(property) => {
                let triples = data.matching(None, Some(property), only);
                nodes.extend(triples.map(|triple| triple.object));
            }
            Target::Query(query) => nodes.extend(query.nodes(data)?),
        }
    }
    if let Some(only) = only {
        nodes.retain(|node| node == only);
    }
    Ok(nodes)
}

/// The node's types, and all their superclasses.
fn classes_of(node: &Term, data: &Data) -> IndexSet<Term> {
    let subclass_of = rdfs::SUB_CLASS_OF.into();
    let types = data.objects(node, &rdf::TYPE.into());
    reach(types, |class| data.objects(class, &subclass_of))
}

/// The class, and all its subclasses.
fn subclasses_of(class: &Term, data: &Data) -> IndexSet<Term> {
    let subclass_of = rdfs::SUB_CLASS_OF.into();
    reach([class.clone()], |class| data.subjects(&subclass_of, class))
}
