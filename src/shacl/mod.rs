//! [SHACL](https://www.w3.org/TR/shacl/) validation, on rudof.
//!
//! rudof follows paths and nested shapes and judges most of SHACL Core. It passes over what it does
//! not know, so the shapes are first read here, strictly, and the constraints that it skips or
//! misjudges are evaluated here too.

mod constraints;
mod data;
mod dataset;
mod engine;
mod graph;
mod hierarchy;
mod neighbours;
mod path;
mod prebound;
mod report;
mod shapes;
mod sparql;
mod targets;
mod unknown;
mod vocabulary;

use std::sync::Arc;

use oxrdf::{Graph, Term, Triple};

use crate::error::Result;
use crate::graph::Quads;
use crate::rdf::{Parsed, with_folded_tag};
use crate::store::Snapshot;
use data::Data;
pub use dataset::{added_violations, validate_dataset};
pub use report::{Finding, Report};
use shapes::Shapes;

/// Validates one graph against another. Blocks.
pub fn validate_graph(data: Quads, shapes: Parsed) -> Result<Report> {
    let prefixes = shapes.remarks.prefixes.clone();
    // The data has its language tags in lower case.
    let fold = |triple: Triple| Triple {
        object: with_folded_tag(&triple.object).unwrap_or(triple.object),
        ..triple
    };
    let shapes =
        Arc::new(Shapes::read(Graph::from_iter(shapes.into_union().map(fold)), &prefixes)?);
    validate(&shapes, &Data::new(Snapshot::new(data, true), &shapes), None)
}

/// Validates every target, or only the node `only`. Blocks.
fn validate(shapes: &Arc<Shapes>, data: &Data, only: Option<&Term>) -> Result<Report> {
    let mut work = Vec::new();
    for (number, shape) in shapes.all.iter().enumerate().filter(|(_, shape)| !shape.deactivated) {
        work.extend(
            targets::focus_nodes(&shape.targets, data, only)?
                .into_iter()
                .map(|node| (number, node)),
        );
    }
    let mut report = Report::new(engine::run(shapes, data, &work)?, shapes.warnings.clone());
    if work.is_empty() {
        report.warnings.push(match only {
            _ if !shapes.has_targets() => "No shape has a target, so nothing was checked.".into(),
            Some(_) => "No shape targets this entity, so nothing was checked.".into(),
            None => "No shape's target is in the data, so nothing was checked. Compare their \
                     namespaces."
                .into(),
        });
    }
    Ok(report)
}
