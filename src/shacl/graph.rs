//! Walks a shapes graph, and names its nodes in messages.

use std::collections::HashSet;
use std::fmt::Display;

use oxrdf::vocab::{rdf, rdfs};
use oxrdf::{Graph, Literal, NamedNodeRef, NamedOrBlankNodeRef, Term, TermRef, TripleRef};

use super::vocabulary::{SH, sh};
use crate::error::{Code, Error, Result};
use crate::rdf::{lexical, reach};
use crate::text::clip;

/// How much of a blank node's description a message shows.
const MAX_SHOWN_BYTES: usize = 300;

/// A term, and the shapes graph that describes it.
#[derive(Clone, Copy)]
pub struct Node<'a> {
    pub graph: &'a Graph,
    pub term: TermRef<'a>,
}

/// The subjects of the triples that pass `test`, each once and in a repeatable order.
pub fn subjects<'a>(graph: &'a Graph, test: impl Fn(TripleRef<'a>) -> bool) -> Vec<Node<'a>> {
    let triples = graph.iter().filter(|triple| test(*triple));
    let terms: HashSet<TermRef<'_>> = triples.map(|triple| triple.subject.into()).collect();
    sorted(terms.into_iter().map(|term| Node { graph, term }))
}

fn sorted<'a>(nodes: impl Iterator<Item = Node<'a>>) -> Vec<Node<'a>> {
    let mut nodes: Vec<_> = nodes.collect();
    nodes.sort_by_cached_key(|node| node.term.to_string());
    nodes
}

impl<'a> Node<'a> {
    /// Another node of the same graph.
    pub fn at(self, term: impl Into<TermRef<'a>>) -> Self {
        Self { graph: self.graph, term: term.into() }
    }

    fn as_subject(self) -> Option<NamedOrBlankNodeRef<'a>> {
        match self.term {
            TermRef::NamedNode(iri) => Some(iri.into()),
            TermRef::BlankNode(node) => Some(node.into()),
            _ => None,
        }
    }

    /// The triples that have this node as their subject.
    pub fn triples(self) -> impl Iterator<Item = TripleRef<'a>> {
        self.as_subject().into_iter().flat_map(|subject| self.graph.triples_for_subject(subject))
    }

    /// Whether the graph says anything about this node.
    pub fn is_described(self) -> bool {
        self.triples().next().is_some()
    }

    /// The values of a predicate, in a repeatable order.
    pub fn objects(self, predicate: NamedNodeRef<'_>) -> Vec<Self> {
        let Some(subject) = self.as_subject() else { return Vec::new() };
        let objects = self.graph.objects_for_subject_predicate(subject, predicate);
        sorted(objects.map(|object| self.at(object)))
    }

    /// The values of the SHACL property with this local name.
    pub fn all(self, property: &str) -> Vec<Self> {
        self.objects(sh(property).as_ref())
    }

    /// The value of a SHACL property, or `None` if it has none. Fails if it has several.
    pub fn one(self, property: &str) -> Result<Option<Self>> {
        let mut values = self.all(property);
        if values.len() > 1 {
            return Err(self.ill_formed(format!("sh:{property} may have only one value")));
        }
        Ok(values.pop())
    }

    /// Whether a SHACL property has any value.
    pub fn has(self, property: &str) -> bool {
        !self.all(property).is_empty()
    }

    /// Whether a SHACL property has the value `true`.
    pub fn has_flag(self, property: &str) -> bool {
        self.all(property).into_iter().any(Self::is_true)
    }

    pub fn is_true(self) -> bool {
        self.term == Literal::from(true).as_ref().into()
    }

    /// Whether this node is the head of a list that is not empty.
    pub fn is_list(self) -> bool {
        !self.objects(rdf::FIRST).is_empty()
    }

    /// Whether this node is a [SHACL instance](https://www.w3.org/TR/shacl/#dfn-shacl-instance) of
    /// the class.
    pub fn is_instance_of(self, class: NamedNodeRef<'_>) -> bool {
        let types = self.objects(rdf::TYPE);
        let mut classes = types.into_iter().flat_map(|own| own.reachable(rdfs::SUB_CLASS_OF));
        classes.any(|own| own.term == class.into())
    }

    /// An IRI without its brackets, or a literal's lexical form.
    pub fn text(self) -> String {
        lexical(&self.term.into_owned()).into_owned()
    }

    /// The values of `sh:message` that are literals.
    pub fn messages(self) -> Vec<Literal> {
        let values = self.all("message").into_iter();
        values.filter_map(|message| Term::from(message).try_into().ok()).collect()
    }

    /// The members of the list that starts here. Fails unless it is a well-formed
    /// [SHACL list](https://www.w3.org/TR/shacl/#dfn-shacl-list).
    pub fn list(self) -> Result<Vec<Self>> {
        let mut members = Vec::new();
        let mut seen = HashSet::new();
        let mut cell = self;
        while cell.term != rdf::NIL.into() {
            if let [first] = cell.objects(rdf::FIRST)[..]
                && let [rest] = cell.objects(rdf::REST)[..]
                && seen.insert(cell.term)
            {
                members.push(first);
                cell = rest;
            } else {
                return Err(self.ill_formed("expected a list, written ( … )"));
            }
        }
        Ok(members)
    }

    /// This node, and all that any number of steps along `predicate` lead to.
    pub fn reachable(self, predicate: NamedNodeRef<'_>) -> Vec<Self> {
        let step =
            |term: &TermRef<'a>| self.at(*term).objects(predicate).into_iter().map(|to| to.term);
        reach([self.term], step).into_iter().map(|term| self.at(term)).collect()
    }

    /// The node as a message shows it. A blank node is described, since its label says nothing.
    pub fn show(self) -> String {
        match self.term {
            TermRef::NamedNode(iri) => match iri.as_str().strip_prefix(SH) {
                Some(local) => format!("sh:{local}"),
                None => iri.to_string(),
            },
            TermRef::BlankNode(_) => {
                let text = self.show_list().unwrap_or_else(|| self.show_properties());
                clip(&text, MAX_SHOWN_BYTES).into_owned()
            }
            _ => self.text(),
        }
    }

    /// The members, as in Turtle. `None` if a cell has no member. It cannot use [`Self::list`],
    /// whose error shows the node.
    fn show_list(self) -> Option<String> {
        if !self.is_list() {
            return None;
        }
        let mut members = Vec::new();
        for cell in self.reachable(rdf::REST) {
            if cell.term == rdf::NIL.into() {
                continue;
            }
            let member = cell.objects(rdf::FIRST).pop()?;
            if member.term.is_blank_node() {
                members.push(member.show_properties());
            } else {
                members.push(member.show());
            }
        }
        Some(format!("( {} )", members.join(" ")))
    }

    /// The properties other than `sh:message`, as in Turtle and one level deep.
    fn show_properties(self) -> String {
        let message = sh("message");
        let mut properties = Vec::new();
        for triple in self.triples().filter(|triple| triple.predicate != message) {
            let predicate = self.at(triple.predicate).show();
            if triple.object.is_blank_node() {
                properties.push(format!("{predicate} […]"));
            } else {
                properties.push(format!("{predicate} {}", self.at(triple.object).show()));
            }
        }
        properties.sort();
        format!("[ {} ]", properties.join(" ; "))
    }

    /// The error for shapes that break SHACL's syntax rules at this node.
    pub fn ill_formed(self, why: impl Display) -> Error {
        let message = format!("the shapes are ill-formed at {}: {why}", self.show());
        Code::InvalidArgument.error(message, "Correct the shapes.")
    }

    /// The error for a feature that this node uses and nothing here evaluates.
    pub fn unsupported(self, feature: impl Display) -> Error {
        let message = format!("{feature} is not supported, and {} uses it", self.show());
        let hint = "Nothing was judged. Say the same with SHACL Core or sh:sparql, or give that \
                    shape `sh:deactivated true`.";
        Code::Unsupported.error(message, hint)
    }
}

impl From<Node<'_>> for Term {
    fn from(node: Node<'_>) -> Self {
        node.term.into_owned()
    }
}
