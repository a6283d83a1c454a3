//! Has rudof compile its share of the shapes. It knows each shape by a name made of its number.

use oxrdf::{NamedNode, Triple};
use rudof_lib::formats::InputSpec;
use rudof_lib::{Rudof, RudofConfig};
use rudof_rdf::rdf_core::RdfDataConfig;
use rudof_shacl::ir::IRSchema;
use rudof_shacl::validator::{RecursionSemantics, ShaclConfig};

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
    // rudof's default endpoints would have it read the system's certificates.
    let without_endpoints = RdfDataConfig::new().with_endpoints(Default::default());
    let config = RudofConfig::new()
        .with_rdf_data(without_endpoints)
        .with_shacl(ShaclConfig::new().with_recursion_semantics(RecursionSemantics::Gfp));
    let mut rudof = Rudof::new(config);

    let text: String = triples.iter().map(|triple| format!("{triple} .\n")).collect();
    let input = InputSpec::str(&text);
    let load = rudof.load_shacl_shapes().with_shacl_schema(&input).with_base(SHAPE_NAMESPACE);
    load.execute().map_err(|cause| cannot_compile(&cause.to_string()))?;
    rudof.shacl_shapes().cloned().ok_or_else(|| Error::internal("rudof kept no shapes"))
}

fn cannot_compile(cause: &str) -> Error {
    let start = cause.find("negative cycle").unwrap_or(0);
    let message = format!("the shapes cannot be compiled: {}", clip(&cause[start..], 400));
    let hint = "A shape may not depend on itself through sh:not, sh:xone or sh:qualifiedMaxCount.";
    Code::Unsupported.error(message, hint)
}
