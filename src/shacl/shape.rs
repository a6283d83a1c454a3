//! One shape: all that is known of it besides what rudof has compiled.

use std::collections::HashMap;

use oxrdf::{NamedNode, Term};

use super::constraints::Constraint;
use super::data::Data;
use super::focus_and_values::FocusAndValues;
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
    pub surroundings: Surroundings,
    /// The messages for rudof's results, by component, where the shape has none of its own.
    pub default_messages: HashMap<NamedNode, String>,
    /// Several ways may lead to it, so its verdicts are worth keeping.
    pub is_shared: bool,
    /// Why no node can be judged by it. Published shapes have such slips, which matter only to the
    /// data that they reach.
    pub fault: Option<Error>,
}

/// A focus node, and the shape to validate it against.
#[derive(Clone)]
pub struct Check {
    pub shape_number: usize,
    pub focus: Term,
}

impl Check {
    /// A check of each node against one shape.
    pub fn each<N: IntoIterator<Item = Term, IntoIter: Clone>>(
        shape_number: usize,
        nodes: N,
    ) -> impl Iterator<Item = Self> + Clone {
        nodes.into_iter().map(move |focus| Self { shape_number, focus })
    }
}

/// What a shape's core constraints look at beside the value nodes themselves.
#[derive(Default)]
pub struct Surroundings {
    /// The numbers of its property shapes.
    pub properties: Vec<usize>,
    /// The numbers of the other shapes that the value nodes are validated against.
    pub shapes: Vec<usize>,
    /// They are validated against the qualified shapes of its siblings too.
    pub includes_siblings: bool,
    /// The classes of which they must be instances.
    pub classes: Vec<Term>,
    /// The properties of the focus node with whose values they are compared.
    pub compared_properties: Vec<NamedNode>,
    /// All their properties count.
    pub is_closed: bool,
}

impl Surroundings {
    /// Notes that the shape gives a parameter this value.
    pub fn note(&mut self, parameter: &str, value: &Term) {
        match (parameter, value) {
            ("class", _) => self.classes.push(value.clone()),
            ("equals" | "disjoint" | "lessThan" | "lessThanOrEquals", Term::NamedNode(iri)) => {
                self.compared_properties.push(iri.clone());
            }
            ("closed", _) => self.is_closed = true,
            ("qualifiedValueShapesDisjoint", _) => self.includes_siblings = true,
            _ => {}
        }
    }
}

impl Shape {
    /// A shape with no targets and no constraints.
    pub fn new(source: SourceShape) -> Self {
        Self {
            source,
            targets: Vec::new(),
            constraints: Vec::new(),
            queries: Vec::new(),
            surroundings: Surroundings::default(),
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
        let nodes = FocusAndValues { shape: &self.source, data, focus, values };
        let mut findings = Vec::new();
        for constraint in &self.constraints {
            findings.extend(constraint.check(nodes));
        }
        for query in &self.queries {
            findings.extend(query.check(nodes)?);
        }
        Ok(findings)
    }
}
