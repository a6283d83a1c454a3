//! [SHACL](https://www.w3.org/TR/shacl/) validation, on rudof.
//!
//! rudof follows paths and nested shapes and judges most of SHACL Core. It passes over what it does
//! not know, so the shapes are first read here, strictly, and the constraints that it skips or
//! misjudges are evaluated here too.

mod batches;
mod comparison;
mod compile;
mod components;
mod constraints;
mod data;
mod dataset;
mod engine;
mod focus;
mod focus_and_values;
mod footprint;
mod graph;
mod hierarchy;
mod in_place;
mod listing;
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
mod stored;
mod targets;
#[cfg(test)]
mod tests;
mod unknown;
mod validator;
mod vocabulary;
mod write;

use std::sync::Arc;

use oxrdf::Graph;

use crate::error::Result;
use crate::graph::Quads;
use crate::progress::Progress;
use crate::rdf::{Parsed, with_folded_tag};
use crate::store::Snapshot;
pub use dataset::validate_dataset;
pub use origin::compile_shape_files;
pub use report::{Finding, Report};
use shapes::Shapes;
use validator::{Scope, Validator};
pub use write::judge_write;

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
    let validator = Validator::new(Shapes::read(graph, &prefixes)?.into(), Arc::default());
    let data = Snapshot::new(data, true);
    let judged = in_place::judge_all(&validator, data, usize::MAX, &Progress::default())?;
    Ok(validator.report(judged, Scope::Graph))
}
