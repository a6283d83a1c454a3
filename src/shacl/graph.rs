//! Reading a shapes graph.

use std::collections::HashSet;
use std::fmt::Display;

use oxrdf::vocab::{rdf, rdfs};
use oxrdf::{Graph, Literal, NamedNodeRef, NamedOrBlankNodeRef, Term, TermRef, TripleRef};

use super::vocabulary::{SH, sh};
use crate::error::{Code, Error, Result};
use crate::rdf::lexical;
use crate::text::clip;

#[derive(Clone, Copy)]
pub struct Node<'a> {
    pub graph: &'a Graph,
    pub term: TermRef<'a>,
}

impl<'a> Node<'a> {
    pub fn at(self, term: impl Into<TermRef<'a>>) -> Self {
        Self { term: term.into(), ..self }
    }

    pub fn triples(self) -> impl Iterator<Item = TripleRef<'a>> {
        subject(self.term).into_iter().flat_map(|subject| self.graph.triples_for_subject(subject))
    }

    /// In a repeatable order.
    pub fn objects(self, predicate: NamedNodeRef<'_>) -> Vec<Self> {
        let objects = subject(self.term)
            .into_iter()
            .flat_map(|subject| self.graph.objects_for_subject_predicate(subject, predicate));
        let mut objects: Vec<_> = objects.map(|object| self.at(object)).collect();
        objects.sort_by_cached_key(|node| node.term.to_string());
        objects
    }

    /// The values of a SHACL property.
    pub fn all(self, property: &str) -> Vec<Self> {
        self.objects(sh(property).as_ref())
    }

    pub fn one(self, property: &str) -> Result<Option<Self>> {
        match self.all(property).as_slice() {
            [_, _, ..] => Err(self.ill_formed(format!("sh:{property} may have only one value"))),
            values => Ok(values.first().copied()),
        }
    }

    pub fn is_set(self, property: &str) -> bool {
        self.all(property).iter().any(|value| value.is_true())
    }

    pub fn is_true(self) -> bool {
        self.term == Literal::from(true).as_ref().into()
    }

    pub fn text(self) -> String {
        lexical(&self.term.into_owned()).into_owned()
    }

    pub fn messages(self) -> Vec<Literal> {
        self.all("message")
            .into_iter()
            .filter_map(|message| message.term.into_owned().try_into().ok())
            .collect()
    }

    pub fn list(self) -> Result<Vec<Self>> {
        let (mut members, mut seen, mut cell) = (Vec::new(), HashSet::new(), self);
        while cell.term != rdf::NIL.into() {
            match (cell.objects(rdf::FIRST).as_slice(), cell.objects(rdf::REST).as_slice()) {
                ([first], [rest]) if seen.insert(cell.term) => {
                    members.push(*first);
                    cell = *rest;
                }
                _ => return Err(self.ill_formed("expected a list, written ( … )")),
            }
        }
        Ok(members)
    }

    /// This node and all that `predicate` leads to from it.
    pub fn closure(self, predicate: NamedNodeRef<'_>) -> Vec<Self> {
        let step = |term: &TermRef<'a>| {
            Self { term: *term, ..self }.objects(predicate).into_iter().map(|node| node.term)
        };
        crate::rdf::reach([self.term], step).into_iter().map(|term| Self { term, ..self }).collect()
    }

    pub fn is_instance_of(self, class: NamedNodeRef<'_>) -> bool {
        self.objects(rdf::TYPE)
            .iter()
            .flat_map(|own| own.closure(rdfs::SUB_CLASS_OF))
            .any(|own| own.term == class.into())
    }

    /// The node as a message shows it. A blank node's label would tell nobody anything.
    pub fn show(self) -> String {
        match self.term {
            TermRef::NamedNode(iri) => iri
                .as_str()
                .strip_prefix(SH)
                .map_or_else(|| iri.to_string(), |local| format!("sh:{local}")),
            TermRef::BlankNode(_) => self.show_blank(),
            _ => self.text(),
        }
    }

    fn show_blank(self) -> String {
        let flat =
            |node: Self| if node.term.is_blank_node() { "[…]".into() } else { node.show() };
        let pairs = |node: Self| {
            let pair = |triple: TripleRef<'a>| {
                format!("{} {}", node.at(triple.predicate).show(), flat(node.at(triple.object)))
            };
            let mut pairs: Vec<_> = node
                .triples()
                .filter(|triple| triple.predicate != sh("message"))
                .map(pair)
                .collect();
            pairs.sort();
            format!("[ {} ]", pairs.join(" ; "))
        };
        let member = |node: Self| if node.term.is_blank_node() { pairs(node) } else { node.show() };
        let text = match self.objects(rdf::FIRST).first().and_then(|_| self.list_quietly()) {
            Some(members) => {
                format!("( {} )", members.into_iter().map(member).collect::<Vec<_>>().join(" "))
            }
            None => pairs(self),
        };
        clip(&text, 300).into_owned()
    }

    fn list_quietly(self) -> Option<Vec<Self>> {
        let cells = self.closure(rdf::REST);
        cells
            .iter()
            .filter(|cell| cell.term != rdf::NIL.into())
            .map(|cell| cell.objects(rdf::FIRST).pop())
            .collect()
    }

    pub fn ill_formed(self, why: impl Display) -> Error {
        Code::InvalidArgument.error(
            format!("the shapes are ill-formed at {}: {why}", self.show()),
            "Correct the shapes.",
        )
    }

    pub fn unsupported(self, what: impl Display) -> Error {
        Code::Unsupported.error(
            format!("{what} is not supported, and {} uses it", self.show()),
            "Nothing was judged. Say the same with SHACL Core or sh:sparql, or give that shape \
             `sh:deactivated true`.",
        )
    }
}

fn subject(term: TermRef<'_>) -> Option<NamedOrBlankNodeRef<'_>> {
    match term {
        TermRef::NamedNode(iri) => Some(iri.into()),
        TermRef::BlankNode(node) => Some(node.into()),
        _ => None,
    }
}

/// The subjects of the triples that pass `test`, in a repeatable order.
pub fn subjects<'a>(graph: &'a Graph, test: impl Fn(TripleRef<'a>) -> bool) -> Vec<Node<'a>> {
    let found: HashSet<TermRef<'_>> =
        graph.iter().filter(|triple| test(*triple)).map(|triple| triple.subject.into()).collect();
    let mut nodes: Vec<_> = found.into_iter().map(|term| Node { graph, term }).collect();
    nodes.sort_by_cached_key(|node| node.term.to_string());
    nodes
}

impl From<Node<'_>> for Term {
    fn from(node: Node<'_>) -> Self {
        node.term.into_owned()
    }
}
