//! What validation found.

use oxrdf::vocab::rdf;
use oxrdf::{BlankNode, Literal, NamedNode, Term, Triple};

use super::path::Path;
use super::shapes::Shape;
use super::vocabulary::sh;
use crate::rdf::lexical;

pub struct Report {
    /// Violations first, then by focus node.
    pub findings: Vec<Finding>,
    pub warnings: Vec<String>,
}

/// A [validation result](https://www.w3.org/TR/shacl/#results-validation-result), of any severity.
#[derive(Debug, Clone)]
pub struct Finding {
    pub focus: Term,
    pub(super) path: Option<Path>,
    pub value: Option<Term>,
    pub severity: NamedNode,
    pub component: NamedNode,
    pub(super) shape: Term,
    /// The `sh:sparql` node, if it came from one.
    pub(super) constraint: Option<Term>,
    pub(super) messages: Vec<Literal>,
}

impl Finding {
    pub(super) fn new(
        shape: &Shape,
        component: NamedNode,
        focus: Term,
        value: Option<Term>,
        default_message: &str,
    ) -> Self {
        let messages = if shape.messages.is_empty() {
            vec![default_message.into()]
        } else {
            shape.messages.clone()
        };
        Self {
            focus,
            path: shape.path.clone(),
            value,
            severity: shape.severity.clone(),
            component,
            shape: shape.id.clone(),
            constraint: None,
            messages,
        }
    }

    pub fn is_violation(&self) -> bool {
        self.severity == sh("Violation")
    }

    /// One message: in English or in no language, if there is such a one.
    pub fn message(&self) -> &str {
        self.messages
            .iter()
            .min_by_key(|message| crate::rdf::is_foreign(*message))
            .map_or("", Literal::value)
    }

    /// A predicate's IRI, or any other path in SPARQL's syntax.
    pub fn path(&self) -> Option<String> {
        self.path.as_ref().map(|path| {
            if let Path::Predicate(iri) = path { iri.as_str().to_owned() } else { path.to_string() }
        })
    }

    fn write(&self, node: &BlankNode, out: &mut Vec<Triple>) {
        let mut of_path = Vec::new();
        let properties = [
            ("resultSeverity", Some(self.severity.clone().into())),
            ("focusNode", Some(self.focus.clone())),
            ("resultPath", self.path.as_ref().map(|path| path.write(&mut of_path))),
            ("value", self.value.clone()),
            ("sourceConstraintComponent", Some(self.component.clone().into())),
            ("sourceShape", Some(self.shape.clone())),
            ("sourceConstraint", self.constraint.clone()),
        ];
        let messages =
            self.messages.iter().map(|message| ("resultMessage", Some(message.clone().into())));
        out.push(Triple::new(node.clone(), rdf::TYPE, sh("ValidationResult")));
        out.extend(
            properties.into_iter().chain(messages).filter_map(|(property, value)| {
                Some(Triple::new(node.clone(), sh(property), value?))
            }),
        );
        out.append(&mut of_path);
    }
}

impl Report {
    pub(super) fn new(mut findings: Vec<Finding>, warnings: Vec<String>) -> Self {
        findings.sort_by_cached_key(|finding| {
            let value = finding.value.as_ref().map(ToString::to_string);
            (
                !finding.is_violation(),
                lexical(&finding.focus).into_owned(),
                finding.path(),
                finding.component.clone(),
                value,
            )
        });
        Self { findings, warnings }
    }

    pub fn conforms(&self) -> bool {
        self.findings.is_empty()
    }

    /// The report graph, with the first `count` findings.
    pub fn triples(&self, count: usize) -> Vec<Triple> {
        let report = BlankNode::new_unchecked("report");
        let mut out = vec![
            Triple::new(report.clone(), rdf::TYPE, sh("ValidationReport")),
            Triple::new(report.clone(), sh("conforms"), Literal::from(self.conforms())),
        ];
        for (number, finding) in self.findings.iter().take(count).enumerate() {
            let node = BlankNode::new_unchecked(format!("result{number}"));
            out.push(Triple::new(report.clone(), sh("result"), node.clone()));
            finding.write(&node, &mut out);
        }
        out
    }
}
