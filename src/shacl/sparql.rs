//! [SHACL-SPARQL](https://www.w3.org/TR/shacl/#sparql-constraints): constraints, components and targets that are queries.

use std::sync::Arc;

use oxrdf::vocab::rdf;
use oxrdf::{Graph, Literal, NamedNode, NamedNodeRef, Term, TermRef, Variable};

use super::data::Data;
use super::graph::{Node, subjects};
use super::path::Path;
use super::prebound::{Bindings, Prebound};
use super::report::Finding;
use super::shapes::Shape;
use super::vocabulary::{SH, sh};
use crate::error::Result;
use crate::rdf::lexical;

pub const SHAPES_GRAPH: NamedNodeRef<'_> = NamedNodeRef::new_unchecked("urn:sparqlmux:shapes");
pub const OWL_IMPORTS: NamedNodeRef<'_> =
    NamedNodeRef::new_unchecked("http://www.w3.org/2002/07/owl#imports");

const VALIDATORS: [&str; 3] = ["validator", "nodeValidator", "propertyValidator"];

/// The most constraints that one shape may make of one component's parameters.
const MAX_COMBINATIONS: usize = 1000;

pub struct QueryConstraint {
    query: Arc<Prebound>,
    bindings: Bindings,
    component: NamedNode,
    /// The `sh:sparql` node, if it is one.
    source: Option<Term>,
    severity: Option<NamedNode>,
    messages: Vec<Literal>,
}

/// A constraint component that the shapes graph defines, or a type of target.
pub struct Component<'a> {
    node: Node<'a>,
    /// Each parameter, and whether it is optional.
    parameters: Vec<(NamedNode, bool)>,
}

pub struct QueryTarget(Prebound, Vec<Bindings>);

impl<'a> Component<'a> {
    pub fn read_all(graph: &'a Graph) -> Result<Vec<Self>> {
        let is_component = |node: &Node<'_>| {
            !node.text().starts_with(SH)
                && (node.is_instance_of(sh("ConstraintComponent").as_ref())
                    || VALIDATORS.iter().any(|kind| !node.all(kind).is_empty()))
        };
        let parameter = sh("parameter");
        subjects(graph, |triple| triple.predicate == parameter)
            .into_iter()
            .filter(is_component)
            .map(Self::read)
            .collect()
    }

    fn read(node: Node<'a>) -> Result<Self> {
        let parameter = |declared: Node<'_>| match declared.one("path")?.map(|path| path.term) {
            Some(TermRef::NamedNode(iri)) => Ok((iri.into(), declared.is_set("optional"))),
            _ => Err(node.ill_formed("each sh:parameter needs an IRI as its sh:path")),
        };
        Ok(Self {
            node,
            parameters: node.all("parameter").into_iter().map(parameter).collect::<Result<_>>()?,
        })
    }

    pub fn takes(&self, predicate: NamedNodeRef<'_>) -> bool {
        self.parameters.iter().any(|(parameter, _)| *parameter == predicate)
    }

    /// Each combination of the values that `user` gives the parameters. None if a required one is
    /// missing.
    fn arguments(&self, user: Node<'_>) -> Result<Vec<Bindings>> {
        let mut combinations = vec![Bindings::new()];
        for (parameter, is_optional) in &self.parameters {
            let values = user.objects(parameter.as_ref());
            if values.is_empty() && *is_optional {
                continue;
            }
            if combinations.len() * values.len() > MAX_COMBINATIONS {
                return Err(user.ill_formed(format!("{parameter} has too many values")));
            }
            let name = parameter.as_str().rsplit(['#', '/', ':']).next().unwrap_or_default();
            let with = |known: &Bindings, value: Node<'_>| {
                known
                    .iter()
                    .cloned()
                    .chain([(Variable::new_unchecked(name), value.into())])
                    .collect()
            };
            combinations = combinations
                .iter()
                .flat_map(|known| values.iter().map(|value| with(known, *value)))
                .collect();
        }
        Ok(combinations)
    }
}

impl QueryConstraint {
    pub fn read_all(
        shape: Node<'_>,
        path: Option<&Path>,
        components: &[Component<'_>],
    ) -> Result<Vec<Self>> {
        let context: Bindings = vec![
            (variable("shapesGraph"), SHAPES_GRAPH.into()),
            (variable("currentShape"), shape.into()),
        ];
        let mut constraints = Vec::new();
        for node in shape.all("sparql").into_iter().filter(|node| !node.is_set("deactivated")) {
            constraints.push(Self {
                query: Arc::new(Prebound::read(node, path, &["this"])?),
                bindings: context.clone(),
                component: sh("SPARQLConstraintComponent"),
                source: Some(node.into()),
                severity: node
                    .one("severity")?
                    .and_then(|severity| Term::from(severity).try_into().ok()),
                messages: [node.messages(), shape.messages()]
                    .into_iter()
                    .find(|messages| !messages.is_empty())
                    .unwrap_or_default(),
            });
        }
        for component in components {
            let (node, mut arguments) = (component.node, component.arguments(shape)?);
            arguments.retain(|bindings| !bindings.is_empty());
            let Some(first) = arguments.first() else { continue };
            let kinds =
                [if path.is_some() { "propertyValidator" } else { "nodeValidator" }, "validator"];
            let is_query = |validator: &Node<'_>| {
                ["select", "ask"].iter().any(|form| !validator.all(form).is_empty())
            };
            let Some(validator) = kinds.iter().flat_map(|kind| node.all(kind)).find(is_query)
            else {
                return Err(shape.unsupported(format!(
                    "{}, which has no SPARQL validator for such a shape,",
                    node.show()
                )));
            };
            let bound: Vec<_> =
                first.iter().map(|(name, _)| name.as_str()).chain(["this"]).collect();
            let query = Arc::new(Prebound::read(validator, path, &bound)?);
            let messages = [shape, validator, node]
                .map(Node::messages)
                .into_iter()
                .find(|messages| !messages.is_empty());
            constraints.extend(arguments.into_iter().map(|bindings| Self {
                query: query.clone(),
                bindings: [bindings, context.clone()].concat(),
                component: NamedNode::new_unchecked(node.text()),
                source: None,
                severity: None,
                messages: messages.clone().unwrap_or_default(),
            }));
        }
        Ok(constraints)
    }

    pub fn reads_shapes(&self) -> bool {
        self.query.mentions("shapesGraph")
    }

    pub fn check(
        &self,
        shape: &Shape,
        data: &Data,
        focus: &Term,
        values: &[&Term],
    ) -> Result<Vec<Finding>> {
        let with = |bindings: &Bindings, name, term: &Term| {
            [bindings.as_slice(), &[(variable(name), term.clone())]].concat()
        };
        let bindings = with(&self.bindings, "this", focus);
        let mut findings = Vec::new();
        if self.query.is_ask() {
            for value in values {
                let bindings = with(&bindings, "value", value);
                if self.query.solutions(data, &bindings)?.is_empty() {
                    findings.push(self.finding(shape, focus, &bindings));
                }
            }
        } else {
            for solution in self.query.solutions(data, &bindings)? {
                findings.push(self.finding(shape, focus, &[solution, bindings.clone()].concat()));
            }
        }
        Ok(findings)
    }

    fn finding(&self, shape: &Shape, focus: &Term, solution: &Bindings) -> Finding {
        let get = |name: &str| {
            solution.iter().find(|(variable, _)| variable.as_str() == name).map(|(_, term)| term)
        };
        let value = get("value").or(shape.path.is_none().then_some(focus)).cloned();
        let mut finding = Finding::new(
            shape,
            self.component.clone(),
            focus.clone(),
            value,
            "A SPARQL constraint is not met",
        );
        if let Some(Term::NamedNode(predicate)) = get("path") {
            finding.path = Some(Path::Predicate(predicate.clone()));
        }
        let fill = |template: &Literal| {
            let text = solution.iter().fold(template.value().to_owned(), |text, (name, term)| {
                ["?", "$"].iter().fold(text, |text, sign| {
                    text.replace(&format!("{{{sign}{}}}", name.as_str()), &lexical(term))
                })
            });
            crate::rdf::with_value(template, text)
        };
        match get("message") {
            Some(Term::Literal(message)) => finding.messages = vec![message.clone()],
            _ if !self.messages.is_empty() => {
                finding.messages = self.messages.iter().map(fill).collect()
            }
            _ => {}
        }
        Finding {
            severity: self.severity.clone().unwrap_or(finding.severity),
            constraint: self.source.clone(),
            ..finding
        }
    }
}

impl QueryTarget {
    /// A `sh:SPARQLTarget`, or an instance of a `sh:SPARQLTargetType`.
    pub fn read(shape: Node<'_>, target: Node<'_>) -> Result<Self> {
        let mut holders = std::iter::once(target).chain(target.objects(rdf::TYPE));
        let Some(holder) = holders.find(|node| !node.all("select").is_empty()) else {
            return Err(shape
                .unsupported(format!("the sh:target {}, which has no sh:select,", target.show())));
        };
        let arguments = Component::read(holder)?.arguments(target)?;
        let first =
            arguments.first().ok_or_else(|| target.ill_formed("the target lacks a parameter"))?;
        let query = Prebound::read(
            holder,
            None,
            &first.iter().map(|(name, _)| name.as_str()).collect::<Vec<_>>(),
        )?;
        if !query.selects("this") {
            return Err(shape.ill_formed("a target's query must select ?this"));
        }
        Ok(Self(query, arguments))
    }

    pub fn nodes(&self, data: &Data) -> Result<Vec<Term>> {
        let solutions = self
            .1
            .iter()
            .map(|bindings| self.0.solutions(data, bindings))
            .collect::<Result<Vec<_>>>()?;
        Ok(solutions
            .into_iter()
            .flatten()
            .flatten()
            .filter(|(name, _)| name.as_str() == "this")
            .map(|(_, node)| node)
            .collect())
    }
}

fn variable(name: &str) -> Variable {
    Variable::new_unchecked(name)
}
