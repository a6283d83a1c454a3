//! [Constraints that are queries](https://www.w3.org/TR/shacl/#sparql-constraints): the values of
//! `sh:sparql`, and the uses of a [`Component`].

use std::sync::Arc;

use oxrdf::{Literal, NamedNode, Term, Variable};

use super::components::Component;
use super::data::SHAPES_GRAPH;
use super::focus_and_values::FocusAndValues;
use super::graph::Node;
use super::path::Path;
use super::prebinding::Bindings;
use super::report::Finding;
use super::sparql::ShapeQuery;
use super::vocabulary::sh;
use crate::dataset::copy::{Footprint, Place, Start};
use crate::error::Result;
use crate::rdf::{lexical, with_value};

const DEFAULT_MESSAGE: &str = "A SPARQL constraint is not met";

pub struct QueryConstraint {
    query: Arc<ShapeQuery>,
    /// The pre-bound variables that are the same for each focus node.
    bindings: Bindings,
    component: NamedNode,
    /// The value of `sh:sparql`. `None` for the use of a component.
    node: Option<Term>,
    /// `None` if the shape's severity applies.
    severity: Option<NamedNode>,
    /// Messages in which `{?name}` and `{$name}` stand for the values of variables.
    message_templates: Vec<Literal>,
}

impl QueryConstraint {
    /// The shape's active `sh:sparql` constraints, followed by its uses of the components.
    pub fn read_all(
        shape: Node<'_>,
        path: Option<&Path>,
        components: &[Component<'_>],
    ) -> Result<Vec<Self>> {
        let mut constraints = Vec::new();
        for node in shape.all("sparql") {
            if !node.has_flag("deactivated") {
                constraints.push(Self::read_sparql(shape, path, node)?);
            }
        }
        for component in components {
            constraints.extend(Self::read_uses(shape, path, component)?);
        }
        Ok(constraints)
    }

    fn read_sparql(shape: Node<'_>, path: Option<&Path>, node: Node<'_>) -> Result<Self> {
        let query = ShapeQuery::read(node, path, &["this"])?;
        let severity = node.one("severity")?;
        Ok(Self {
            query: Arc::new(query),
            bindings: shape_bindings(shape),
            component: sh("SPARQLConstraintComponent"),
            node: Some(node.into()),
            severity: severity.and_then(|severity| Term::from(severity).try_into().ok()),
            message_templates: first_messages(&[node, shape]),
        })
    }

    /// One constraint for each combination of values that the shape gives the component.
    fn read_uses(
        shape: Node<'_>,
        path: Option<&Path>,
        component: &Component<'_>,
    ) -> Result<Vec<Self>> {
        let mut combinations = component.arguments(shape)?;
        combinations.retain(|arguments| !arguments.is_empty());
        let Some(first) = combinations.first() else { return Ok(Vec::new()) };
        let Some(validator) = component.validator(path) else {
            let name = component.node.show();
            let feature = format!("{name}, which has no SPARQL validator for such a shape,");
            return Err(shape.unsupported(feature));
        };
        let mut prebound = first.names();
        prebound.push("this");
        let query = Arc::new(ShapeQuery::read(validator, path, &prebound)?);
        let shape_bindings = shape_bindings(shape);
        let message_templates = first_messages(&[shape, validator, component.node]);

        let mut constraints = Vec::new();
        for arguments in combinations {
            constraints.push(Self {
                query: query.clone(),
                bindings: arguments.followed_by(&shape_bindings),
                component: NamedNode::new_unchecked(component.node.text()),
                node: None,
                severity: None,
                message_templates: message_templates.clone(),
            });
        }
        Ok(constraints)
    }

    pub fn reads_shapes_graph(&self) -> bool {
        self.query.mentions("shapesGraph")
    }

    /// Adds what it reads for the focus nodes and the value nodes of these places.
    pub fn add_to(&self, footprint: &mut Footprint, focus: Place, values: Place) {
        let mut prebound = vec![(Variable::new_unchecked("this"), focus)];
        if self.query.is_ask() {
            prebound.push((Variable::new_unchecked("value"), values));
        }
        // A parameter may have one of those names, and then it is the one that counts.
        prebound.retain(|(variable, _)| self.bindings.get(variable.as_str()).is_none());
        let constants = self.bindings.as_slice();
        self.query.add_to(footprint, &Start { constants, prebound: &prebound, ..Start::at(focus) });
    }

    /// The findings for one focus node: one for each solution of a SELECT, or for each value node
    /// for which an ASK does not hold.
    pub fn check(&self, nodes: FocusAndValues<'_>) -> Result<Vec<Finding>> {
        let bindings = self.bindings.with("this", nodes.focus.clone());
        let mut findings = Vec::new();
        if self.query.is_ask() {
            for &value in nodes.values {
                let bindings = bindings.with("value", value.clone());
                if self.query.solutions(nodes.data, &bindings)?.is_empty() {
                    findings.push(self.finding(nodes, &bindings));
                }
            }
        } else {
            for solution in self.query.solutions(nodes.data, &bindings)? {
                findings.push(self.finding(nodes, &solution.followed_by(&bindings)));
            }
        }
        Ok(findings)
    }

    /// [Maps a solution](https://www.w3.org/TR/shacl/#sparql-constraints-variables) to a finding.
    fn finding(&self, nodes: FocusAndValues<'_>, solution: &Bindings) -> Finding {
        let value = match solution.get("value") {
            None if nodes.shape.path.is_none() => Some(nodes.focus),
            value => value,
        };
        let mut finding = nodes.finding(&self.component, value, DEFAULT_MESSAGE);
        finding.constraint = self.node.clone();
        if let Some(severity) = &self.severity {
            finding.severity = severity.clone();
        }
        if let Some(Term::NamedNode(predicate)) = solution.get("path") {
            finding.path = Some(Path::Predicate(predicate.clone()));
        }
        if let Some(Term::Literal(message)) = solution.get("message") {
            finding.messages = vec![message.clone()];
        } else if !self.message_templates.is_empty() {
            let templates = self.message_templates.iter();
            finding.messages = templates.map(|template| fill_in(template, solution)).collect();
        }
        finding
    }
}

/// The [pre-bound variables](https://www.w3.org/TR/shacl/#sparql-constraints-prebound) that tell a
/// query about its shape.
fn shape_bindings(shape: Node<'_>) -> Bindings {
    Bindings::default().with("shapesGraph", SHAPES_GRAPH).with("currentShape", shape)
}

/// The messages of the first node that has any.
fn first_messages(nodes: &[Node<'_>]) -> Vec<Literal> {
    let mut candidates = nodes.iter().map(|node| node.messages());
    candidates.find(|messages| !messages.is_empty()).unwrap_or_default()
}

fn fill_in(template: &Literal, solution: &Bindings) -> Literal {
    let mut text = template.value().to_owned();
    for (variable, value) in solution.iter() {
        let name = variable.as_str();
        let value = lexical(value);
        text = text.replace(&format!("{{?{name}}}"), &value);
        text = text.replace(&format!("{{${name}}}"), &value);
    }
    with_value(template, text)
}
