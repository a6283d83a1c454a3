//! The [constraint components](https://www.w3.org/TR/shacl/#sparql-constraint-components) that a
//! shapes graph defines for itself.

use oxrdf::{Graph, NamedNode, NamedNodeRef, TermRef};

use super::graph::{Node, subjects};
use super::path::Path;
use super::prebinding::Bindings;
use super::vocabulary::{SH, sh};
use crate::error::Result;

/// The constraints that one shape may make of one component's parameters.
const MAX_COMBINATIONS: usize = 1000;

const VALIDATOR_PROPERTIES: [&str; 3] = ["validator", "nodeValidator", "propertyValidator"];

/// A constraint component, or a type of target, which declares its parameters in the same way.
pub struct Component<'a> {
    pub node: Node<'a>,
    parameters: Vec<DeclaredParameter>,
}

/// A value of `sh:parameter`.
struct DeclaredParameter {
    predicate: NamedNode,
    is_optional: bool,
}

impl<'a> Component<'a> {
    /// The components that the graph defines, other than SHACL's own.
    pub fn read_all(graph: &'a Graph) -> Result<Vec<Self>> {
        let parameter = sh("parameter");
        let candidates = subjects(graph, |triple| triple.predicate == parameter);
        candidates.into_iter().filter(|node| is_custom_component(*node)).map(Self::read).collect()
    }

    pub fn read(node: Node<'a>) -> Result<Self> {
        let mut parameters = Vec::new();
        for declaration in node.all("parameter") {
            let path = declaration.one("path")?.map(|path| path.term);
            let Some(TermRef::NamedNode(predicate)) = path else {
                return Err(node.ill_formed("each sh:parameter needs an IRI as its sh:path"));
            };
            let is_optional = declaration.has_flag("optional");
            parameters.push(DeclaredParameter { predicate: predicate.into(), is_optional });
        }
        Ok(Self { node, parameters })
    }

    pub fn has_parameter(&self, predicate: NamedNodeRef<'_>) -> bool {
        self.parameters.iter().any(|parameter| parameter.predicate == predicate)
    }

    /// Each combination of the values that a shape or a target gives the parameters. There is none
    /// if a required parameter has no value. Fails if there are too many.
    pub fn arguments(&self, user: Node<'_>) -> Result<Vec<Bindings>> {
        let mut combinations = vec![Bindings::default()];
        for parameter in &self.parameters {
            let values = user.objects(parameter.predicate.as_ref());
            if values.is_empty() && parameter.is_optional {
                continue;
            }
            if combinations.len() * values.len() > MAX_COMBINATIONS {
                return Err(user.ill_formed(format!("{} has too many values", parameter.predicate)));
            }
            let mut extended = Vec::new();
            for combination in &combinations {
                for value in &values {
                    extended.push(combination.with(parameter.variable_name(), *value));
                }
            }
            combinations = extended;
        }
        Ok(combinations)
    }

    /// The [validator](https://www.w3.org/TR/shacl/#constraint-components-validators) for a shape
    /// with this path, or with none. `None` if no such validator is a SPARQL query.
    pub fn validator(&self, path: Option<&Path>) -> Option<Node<'a>> {
        let specific = if path.is_some() { "propertyValidator" } else { "nodeValidator" };
        let mut validators = self.node.all(specific).into_iter().chain(self.node.all("validator"));
        validators.find(|validator| validator.has("select") || validator.has("ask"))
    }
}

impl DeclaredParameter {
    /// The name under which a query sees the parameter: its predicate's local name.
    fn variable_name(&self) -> &str {
        self.predicate.as_str().rsplit(['#', '/', ':']).next().unwrap_or_default()
    }
}

fn is_custom_component(node: Node<'_>) -> bool {
    if node.text().starts_with(SH) {
        return false;
    }
    node.is_instance_of(sh("ConstraintComponent").as_ref())
        || VALIDATOR_PROPERTIES.iter().any(|property| node.has(property))
}
