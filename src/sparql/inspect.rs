//! The guard's second reading: what a pattern's algebra calls, and what it reads.

use spargebra::algebra::{Expression, Function, GraphPattern};
use spargebra::term::NamedNodePattern;

use super::graphs::GraphUse;
use super::policy::{Policy, UNKNOWN_SERVICE};
use super::walk::{self, Visitor};
use crate::error::{Error, Result};
use crate::rdf::xsd;

/// What is known of a pattern that has passed.
#[derive(Debug, Clone, Default)]
pub struct Findings {
    /// The same data may give another answer next time.
    pub is_volatile: bool,
    /// It may depend on the time.
    pub reads_clock: bool,
    /// It has SERVICE, an extension function or vendor syntax, so only its store can answer it.
    pub needs_store: bool,
    /// The targets of its SERVICE blocks.
    pub services: Vec<String>,
    pub graphs: GraphUse,
}

/// Fails with the first SERVICE or function that the policy does not allow.
pub fn inspect(pattern: &mut GraphPattern, policy: &Policy) -> Result<Findings> {
    let findings = Findings { graphs: GraphUse::of(pattern), ..Findings::default() };
    let mut inspector = Inspector { policy, findings, first_refusal: None };
    walk::pattern(pattern, &mut inspector);
    match inspector.first_refusal {
        Some(refusal) => Err(refusal),
        None => Ok(inspector.findings),
    }
}

struct Inspector<'a> {
    policy: &'a Policy,
    findings: Findings,
    first_refusal: Option<Error>,
}

impl Visitor for Inspector<'_> {
    fn pattern(&mut self, pattern: &mut GraphPattern) {
        let GraphPattern::Service { name, .. } = pattern else { return };
        let target = match name {
            NamedNodePattern::NamedNode(iri) => iri.as_str(),
            NamedNodePattern::Variable(_) => UNKNOWN_SERVICE,
        };
        self.findings.needs_store = true;
        self.findings.services.push(target.into());
        if let Err(refusal) = self.policy.check_service(target) {
            self.first_refusal.get_or_insert(refusal);
        }
    }

    fn expression(&mut self, expression: &mut Expression) {
        let Expression::FunctionCall(function, _) = expression else { return };
        match function {
            Function::Now => {
                self.findings.is_volatile = true;
                self.findings.reads_clock = true;
            }
            Function::Rand | Function::Uuid | Function::StrUuid | Function::BNode => {
                self.findings.is_volatile = true;
            }
            Function::Custom(iri) => {
                if !xsd::is_datatype(iri.as_str()) {
                    // There is no telling whether an extension function reads the clock.
                    self.findings.is_volatile = true;
                    self.findings.reads_clock = true;
                    self.findings.needs_store = true;
                }
                if let Err(refusal) = self.policy.check_function(iri.as_str()) {
                    self.first_refusal.get_or_insert(refusal);
                }
            }
            _ => {}
        }
    }
}
