//! One shape: all that is known of it besides what rudof has compiled.

use std::collections::HashMap;

use oxrdf::{NamedNode, Term};

use super::constraints::Constraint;
use super::data::Data;
use super::query_constraints::QueryConstraint;
use super::report::{Finding, SourceShape};
use super::targets::Target;
use crate::error::{Error, Result};

/// A [shape](https://www.w3.org/TR/shacl/#shapes). A deactivated one has no targets or constraints.
pub struct Shape {
    pub source: SourceShape,
    pub targets: Vec<Target>,
    /// The core constraints that are not left to rudof.
    pub constraints: Vec<Constraint>,
    pub queries: Vec<QueryConstraint>,
    /// The messages for rudof's results, by component, where the shape has none of its own.
    pub default_messages: HashMap<NamedNode, String>,
    /// Several ways may lead to it, so its verdicts are worth keeping.
    pub is_shared: bool,
    /// Why no node can be judged by it. Published shapes have such slips, which matter only to the
    /// data that they reach.
    pub fault: Option<Error>,
}

impl Shape {
    /// A shape with no targets and no constraints.
    pub fn new(source: SourceShape) -> Self {
        Self {
            source,
            targets: Vec::new(),
            constraints: Vec::new(),
            queries: Vec::new(),
            default_messages: HashMap::new(),
            is_shared: false,
            fault: None,
        }
    }

    /// Whether [`Self::check_own_constraints`] could find anything, or fail.
    pub fn has_own_constraints(&self) -> bool {
        !self.constraints.is_empty() || !self.queries.is_empty() || self.fault.is_some()
    }

    /// The findings for one focus node of the constraints that are not left to rudof. Fails if the
    /// shape has a fault, or if one of its queries fails.
    pub fn check_own_constraints(
        &self,
        data: &Data,
        focus: &Term,
        values: &[&Term],
    ) -> Result<Vec<Finding>> {
        if let Some(fault) = &self.fault {
            return Err(fault.clone());
        }
        let mut findings = Vec::new();
        for constraint in &self.constraints {
            findings.extend(constraint.check(&self.source, data, focus, values));
        }
        for query in &self.queries {
            findings.extend(query.check(&self.source, data, focus, values)?);
        }
        Ok(findings)
    }
}
