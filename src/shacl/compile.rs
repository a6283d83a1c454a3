//! Has rudof compile its share of the shapes. It knows each shape by a name made of its number.

use std::fmt::Display;

use oxrdf::{NamedNode, Triple};
use rudof_rdf::rdf_impl::OxigraphInMemory;
use rudof_shacl::ir::IRSchema;
use rudof_shacl::rdf::ShaclParser;
use rudof_shacl::validator::RecursionSemantics;

use crate::error::{Code, Error, Result};
use crate::text::clip;

const SHAPE_NAMESPACE: &str = "urn:sparqlmux:shape:";

/// The name by which rudof knows the shape with this number.
pub fn shape_name(number: usize) -> NamedNode {
    NamedNode::new_unchecked(format!("{SHAPE_NAMESPACE}{number}"))
}

/// The inverse of [`shape_name`]. `None` for any other IRI.
pub fn shape_number(name: &str) -> Option<usize> {
    name.strip_prefix(SHAPE_NAMESPACE)?.parse().ok()
}

/// Compiles a shapes graph. Fails if a shape depends on itself through a negation.
pub fn compile(triples: &[Triple]) -> Result<IRSchema> {
    let mut graph = OxigraphInMemory::new();
    for Triple { subject, predicate, object } in triples {
        graph.add_triple_ref(subject, predicate, object).map_err(cannot_compile)?;
    }
    let shapes = ShaclParser::new(graph).parse().map_err(cannot_compile)?;
    IRSchema::compile_with_recursion(&shapes, RecursionSemantics::Gfp).map_err(cannot_compile)
}

fn cannot_compile(cause: impl Display) -> Error {
    let cause = cause.to_string();
    let start = cause.find("negative cycle").unwrap_or(0);
    let message = format!("the shapes cannot be compiled: {}", clip(&cause[start..], 400));
    let hint = "A shape may not depend on itself through sh:not, sh:xone or sh:qualifiedMaxCount.";
    Code::Unsupported.error(message, hint)
}
