//! SHACL findings as a result lists them.

use oxrdf::Term;
use schemars::JsonSchema;
use serde::Serialize;

use super::fields::{Extent, cut_list};
use crate::error::Result;
use crate::rdf::{Budget, lexical};
use crate::shacl::Finding;
use crate::text::clip;

/// No finding is written in fewer bytes, in any format.
const MIN_FINDING_BYTES: usize = 100;

#[derive(Serialize, JsonSchema)]
pub struct Violation {
    message: String,
    path: Option<String>,
    focus_node: String,
    value: Option<String>,
    severity: String,
    component: String,
}

/// A number of findings that is sure not to fit the budget.
pub fn too_many_for(budget: Budget) -> usize {
    budget.bytes / MIN_FINDING_BYTES + 1
}

/// As many of the findings as fit the budget.
pub fn violations(budget: Budget, findings: &[Finding]) -> Result<(Vec<Violation>, Extent)> {
    let show = |term: &Term| clip(&lexical(term), budget.bytes / 8).into_owned();
    let violation = |finding: &Finding| Violation {
        message: clip(finding.message(), budget.bytes / 4).into_owned(),
        path: finding.path(),
        focus_node: show(&finding.focus),
        value: finding.value.as_ref().map(show),
        severity: finding.severity.as_str().to_owned(),
        component: finding.component.as_str().to_owned(),
    };
    let mut listed = findings.iter().take(too_many_for(budget)).map(violation).collect();
    let extent = cut_list(budget, &mut listed)?;
    Ok((listed, extent))
}
