//! [SHACL](https://www.w3.org/TR/shacl/) validation, on rudof.
//!
//! rudof follows paths and nested shapes and judges most of SHACL Core. It passes over what it does
//! not know, so the shapes are first read here, strictly, and the constraints that it skips or
//! misjudges are evaluated here too.

mod compile;
mod components;
mod constraints;
mod data;
mod dataset;
mod engine;
mod graph;
mod hierarchy;
mod neighbours;
mod origin;
mod path;
mod prebinding;
mod query_constraints;
mod reader;
mod recursion;
mod report;
mod shape;
mod shapes;
mod sparql;
mod targets;
#[cfg(test)]
mod tests;
mod unknown;
mod vocabulary;
mod write;

use std::sync::Arc;

use oxrdf::{Graph, Term};

use crate::error::Result;
use crate::graph::Quads;
use crate::rdf::{Parsed, with_folded_tag};
use crate::store::Snapshot;
use data::Data;
pub use dataset::validate_dataset;
use engine::Check;
pub use origin::compile_shape_files;
pub use report::{Finding, Report};
use shapes::Shapes;
pub use write::added_violations;

/// Validates a data graph against a shapes graph. Blocks.
pub fn validate_graph(data: Quads, shapes: Parsed) -> Result<Report> {
    let prefixes = shapes.remarks.prefixes.clone();
    let mut graph = Graph::new();
    for mut triple in shapes.into_union() {
        // The data has its language tags in lower case.
        if let Some(folded) = with_folded_tag(&triple.object) {
            triple.object = folded;
        }
        graph.insert(&triple);
    }
    let shapes = Arc::new(Shapes::read(graph, &prefixes)?);
    let data = shapes.data(Snapshot::new(data, true));
    validate(&shapes, &data, None)
}

/// Validates every focus node, or only the node `only`. Blocks.
fn validate(shapes: &Arc<Shapes>, data: &Data, only: Option<&Term>) -> Result<Report> {
    let mut checks = Vec::new();
    for (shape_number, shape) in shapes.all.iter().enumerate() {
        for focus in targets::focus_nodes(&shape.targets, data, only)? {
            checks.push(Check { shape_number, focus });
        }
    }
    let findings = engine::run(shapes, data, &checks)?;
    let mut warnings = shapes.warnings.clone();
    if checks.is_empty() {
        warnings.push(why_nothing_was_checked(shapes, only).into());
    }
    Ok(Report::new(findings, warnings))
}

fn why_nothing_was_checked(shapes: &Shapes, only: Option<&Term>) -> &'static str {
    if !shapes.has_targets() {
        "No shape has a target, so nothing was checked."
    } else if only.is_some() {
        "No shape targets this entity, so nothing was checked."
    } else {
        "No shape's target is in the data, so nothing was checked. Compare their namespaces."
    }
}
