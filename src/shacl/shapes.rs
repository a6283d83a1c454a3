//! A shapes graph that is ready to validate with.

use oxrdf::{BlankNode, Graph, Literal, TermRef, Triple};
use rudof_shacl::ir::IRSchema;

use super::footprint::ShapesFootprint;
use super::graph::{Node, subjects};
use super::reader::ShapeReader;
use super::shape::Shape;
use super::sparql::OWL_IMPORTS;
use super::vocabulary::{SH, sh};
use crate::cpu;
use crate::error::Result;
use crate::graph::Quads;

/// The warnings about faulty shapes, and again about imports, that are given.
const MAX_WARNINGS_OF_A_KIND: usize = 3;

/// Roughly what a triple takes in a [`Graph`], which has six B-tree indexes of wide keys.
const BYTES_PER_TRIPLE: usize = 1_000;

pub struct Shapes {
    /// The shapes with targets, and all that they refer to. A shape's place here is its number.
    pub all: Vec<Shape>,
    /// rudof's share of the shapes.
    pub compiled: IRSchema,
    pub graph: Graph,
    /// The graph again, if a query reads `$shapesGraph`.
    pub for_queries: Option<Quads>,
    pub footprint: ShapesFootprint,
    /// What the graph has that validation passes over.
    pub warnings: Vec<String>,
    /// What the shapes take beside their graph. One regular expression may take megabytes.
    compiled_bytes: usize,
}

impl Shapes {
    /// Reads a shapes graph, whose queries may use the `prefixes` of the document that it came
    /// from. Fails if it is ill-formed or uses what is not supported. Blocks.
    pub fn read(mut graph: Graph, prefixes: &[(String, String)]) -> Result<Self> {
        for (name, namespace) in prefixes {
            declare_prefix(&mut graph, name, namespace);
        }
        let entailment = sh("entailment");
        if let Some(node) = subjects(&graph, |triple| triple.predicate == entailment).first() {
            return Err(node.unsupported("sh:entailment"));
        }
        let mut reader = ShapeReader::new(&graph)?;
        let (all, own_bytes) = cpu::measured(|| reader.read_all());
        let all = all?;
        let (compiled, rudof_bytes) = cpu::measured(|| reader.compile());
        let compiled = compiled?;

        let mut warnings = Vec::from_iter(reader.unknown_properties.into_warning());
        warnings.extend(warnings_of_unused_parts(&graph, &all));

        let mut queries = all.iter().flat_map(|shape| &shape.queries);
        let mut for_queries = None;
        if queries.any(|query| query.reads_shapes_graph()) {
            for_queries = Some(graph.iter().map(Triple::from).collect());
        }
        let (footprint, footprint_bytes) = cpu::measured(|| ShapesFootprint::of(&all));
        let compiled_bytes = own_bytes + rudof_bytes + footprint_bytes;
        Ok(Self { all, compiled, graph, for_queries, footprint, warnings, compiled_bytes })
    }

    pub fn has_targets(&self) -> bool {
        self.all.iter().any(|shape| !shape.targets.is_empty())
    }

    /// An estimate of the memory that the shapes hold. It reads the whole graph.
    pub fn bytes(&self) -> usize {
        let mut bytes = self.compiled_bytes + self.for_queries.as_ref().map_or(0, Quads::bytes);
        for triple in &self.graph {
            bytes += BYTES_PER_TRIPLE;
            // Descriptions and queries can be long, and are seldom shared as IRIs are.
            if let TermRef::Literal(literal) = triple.object {
                bytes += literal.value().len();
            }
        }
        bytes
    }
}

/// Names the faulty shapes, the rules and the imports that validation passes over.
fn warnings_of_unused_parts(graph: &Graph, shapes: &[Shape]) -> Vec<String> {
    let mut warnings = Vec::new();
    let faults = shapes.iter().filter_map(|shape| shape.fault.as_ref());
    for fault in faults.take(MAX_WARNINGS_OF_A_KIND) {
        warnings.push(format!("Passed over, since it applies to no node here: {fault}."));
    }
    if graph.triples_for_predicate(&sh("rule")).next().is_some() {
        warnings.push("The shapes have rules (sh:rule), which were not run.".into());
    }
    for import in absent_imports(graph).take(MAX_WARNINGS_OF_A_KIND) {
        let name = import.show();
        let text = format!("owl:imports is not followed, so no shape of {name} was applied.");
        warnings.push(text);
    }
    warnings
}

fn declare_prefix(graph: &mut Graph, name: &str, namespace: &str) {
    let declaration = BlankNode::default();
    graph.insert(&Triple::new(declaration.clone(), sh("prefix"), Literal::from(name)));
    graph.insert(&Triple::new(declaration, sh("namespace"), Literal::from(namespace)));
}

/// The ontologies that the graph imports but does not hold, other than SHACL itself.
fn absent_imports(graph: &Graph) -> impl Iterator<Item = Node<'_>> {
    let shacl = SH.trim_end_matches('#');
    graph
        .triples_for_predicate(OWL_IMPORTS)
        .map(|triple| Node { graph, term: triple.object })
        .filter(move |import| !import.is_described() && !import.text().starts_with(shacl))
}
