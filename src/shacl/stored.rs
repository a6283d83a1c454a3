//! Finds the shapes that are stored in a dataset, without reading the data beside them.

use std::collections::HashSet;
use std::sync::Arc;

use indexmap::IndexSet;
use oxrdf::vocab::{rdf, rdfs};
use oxrdf::{Graph, NamedNode, Quad, Term, Triple};

use super::graph::Node;
use super::shapes::Shapes;
use super::sparql::OWL_IMPORTS;
use super::vocabulary::{
    ANNOTATIONS, OTHER_EVALUATED, PARAMETERS, SH, SUPPORTING, UNSUPPORTED, sh, shape_types,
};
use crate::cpu;
use crate::dataset::copy::{Lookup, Needs, Part, Step};
use crate::dataset::{Derived, Index, Reader, Update};
use crate::error::{Code, Result};
use crate::graph::Patch;
use crate::store::Snapshot;

/// SHACL's properties whose value may have no SHACL property of its own: a shape with nothing but
/// its type or a custom component's parameter, or a set of prefixes with nothing but imports.
const REFERENCES: [&str; 5] = ["node", "not", "qualifiedValueShape", "target", "prefixes"];

/// Roughly what a term takes in a set.
const BYTES_PER_NODE: usize = 150;

pub struct StoredShapes {
    /// An error if they are unsound. A write may still mend them.
    pub shapes: Result<Arc<Shapes>>,
    /// The nodes of which all triples belong to the shapes.
    nodes: HashSet<Term>,
}

/// The part of a dataset that shapes can be made of: the nodes with a SHACL property or type, and
/// what hangs from them.
pub struct ShapesGraph {
    pub graph: Graph,
    nodes: HashSet<Term>,
}

/// What a node is to the shapes.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Role {
    Any,
    /// A cell of a `sh:in`. Its member is data, so a write about that changes no shape.
    ValueList,
}

/// What reading a dataset's stored shapes takes.
#[derive(Clone)]
pub struct Compiler {
    /// The prefixes that their queries may use.
    prefixes: Vec<(String, String)>,
    has_stable_labels: bool,
}

impl Index for StoredShapes {
    const NAME: &'static str = "shapes";

    async fn build(reader: &Reader) -> Result<Self> {
        let mut part = Part::open(reader).await?;
        let found = part.compute(|snapshot, needs| Ok(ShapesGraph::of(&snapshot, needs))).await;
        let ShapesGraph { graph, nodes } = found.map_err(|error| error.context("its shapes"))?;
        let compiler = Compiler::new(reader);
        let shapes = cpu::run(move || Ok(cpu::metered(|| compiler.compile(graph)))).await?;
        Ok(Self { shapes, nodes })
    }

    async fn after(old: Derived<Self>, patch: Arc<Patch>, reader: &Reader) -> Result<Update<Self>> {
        let has_stable_labels = reader.dialect().stable_labels;
        let may_matter = |quad: &Quad| {
            old.depend_on(quad) || (quad.subject.is_blank_node() && !has_stable_labels)
        };
        Ok(if patch.changed().any(may_matter) { Update::Rebuild } else { Update::Same })
    }

    fn bytes(&self) -> usize {
        self.shapes.as_ref().map_or(0, |shapes| shapes.bytes()) + BYTES_PER_NODE * self.nodes.len()
    }
}

impl StoredShapes {
    /// Whether adding or removing the quad may change them. It cannot tell for a blank node that
    /// has had another label.
    pub fn depend_on(&self, quad: &Quad) -> bool {
        let is_shape_type = |class: &NamedNode| quad.object.as_ref() == class.into();
        quad.predicate.as_str().starts_with(SH)
            || (quad.predicate == rdf::TYPE && shape_types().iter().any(is_shape_type))
            || self.nodes.contains(&quad.subject.clone().into())
    }
}

impl ShapesGraph {
    /// Blocks.
    pub fn of(snapshot: &Snapshot, needs: &Needs) -> Self {
        let all = Snapshot::new(snapshot.quads.clone(), true);
        let mut starts: Vec<Term> = Vec::new();
        for predicate in shacl_predicates(&all, needs) {
            needs.require(Lookup::of_pattern(None, Some(&predicate), None));
            let triples = all.triples([None, Some(&predicate.into()), None]);
            starts.extend(triples.map(|triple| triple.subject.into()));
        }
        for class in shape_types().map(Term::from) {
            needs.require(Lookup::From(class.clone(), Step::along(rdf::TYPE).reversed()));
            let typed = all.triples([None, Some(&rdf::TYPE.into()), Some(&class)]);
            starts.extend(typed.map(|triple| triple.subject.into()));
        }
        let mut graph = Graph::new();
        let mut pending: Vec<_> = starts.into_iter().map(|node| (node, Role::Any)).collect();
        let mut seen = HashSet::new();
        while let Some((node, role)) = pending.pop() {
            if !seen.insert((node.clone(), role)) {
                continue;
            }
            needs.require(Lookup::From(node.clone(), Step::ANY));
            for triple in all.triples([Some(&node), None, None]) {
                if let Some(role) = role_of_object(&triple, role) {
                    pending.push((triple.object.clone(), role));
                }
                graph.insert(&triple);
            }
        }
        Self { graph, nodes: seen.into_iter().map(|(node, _)| node).collect() }
    }
}

/// The predicates in SHACL's namespace that may be in use. Only a scan would show those that a
/// remote store has, so it is asked for the ones that mean something.
fn shacl_predicates(data: &Snapshot, needs: &Needs) -> IndexSet<NamedNode> {
    if needs.is_partial() {
        let others = [OTHER_EVALUATED, ANNOTATIONS, UNSUPPORTED, SUPPORTING].concat();
        return PARAMETERS.iter().map(|parameter| parameter.name).chain(others).map(sh).collect();
    }
    let used = data.quads.predicates().map(|id| data.quads.term(id).into_owned());
    let used = used.filter_map(|predicate| NamedNode::try_from(predicate).ok());
    used.filter(|predicate| predicate.as_str().starts_with(SH)).collect()
}

/// `None` unless the triple's object is a part of the shapes too.
fn role_of_object(triple: &Triple, of_subject: Role) -> Option<Role> {
    let predicate = triple.predicate.as_ref();
    let local = predicate.as_str().strip_prefix(SH);
    if local == Some("in") {
        return Some(Role::ValueList);
    }
    if of_subject == Role::ValueList {
        return if predicate == rdf::REST { Some(Role::ValueList) } else { None };
    }
    let leads_on = triple.object.is_blank_node()
        || [rdf::TYPE, rdf::FIRST, rdf::REST, rdfs::SUB_CLASS_OF, OWL_IMPORTS].contains(&predicate)
        || local.is_some_and(|local| REFERENCES.contains(&local));
    if leads_on { Some(Role::Any) } else { None }
}

impl Compiler {
    pub fn new(reader: &Reader) -> Self {
        let prefixes = reader.dataset.prefixes().beyond_default();
        Self {
            prefixes: prefixes.map(|(name, iri)| (name.to_owned(), iri.to_owned())).collect(),
            has_stable_labels: reader.dialect().stable_labels,
        }
    }

    /// Blocks.
    pub fn compile(&self, graph: Graph) -> Result<Arc<Shapes>> {
        if !self.has_stable_labels && names_blank_data(&graph) {
            let message = "a shape names a blank node of the data, which this store labels \
                           differently in each reply";
            return Err(Code::Unsupported.error(message, "Give that node an IRI."));
        }
        Shapes::read(graph, &self.prefixes).map(Arc::new)
    }
}

fn names_blank_data(graph: &Graph) -> bool {
    let values_of = |property: &str| -> Vec<Node<'_>> {
        let predicate = sh(property);
        let triples = graph.triples_for_predicate(&predicate);
        triples.map(|triple| Node { graph, term: triple.object }).collect()
    };
    let members = values_of("in").into_iter().flat_map(|list| list.list().unwrap_or_default());
    let mut named = members.chain(values_of("targetNode")).chain(values_of("hasValue"));
    named.any(|node| node.term.is_blank_node())
}
