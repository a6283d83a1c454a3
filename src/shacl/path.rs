//! [Property paths](https://www.w3.org/TR/shacl/#property-paths).

use std::fmt;

use oxrdf::vocab::rdf;
use oxrdf::{BlankNode, NamedNode, Term, TermRef, Triple};

use super::graph::Node;
use super::vocabulary::sh;
use crate::error::Result;

/// Far more than anybody writes. It stops a path that contains itself, or that doubles at each
/// level.
const MAX_STEPS: usize = 500;

/// Each operator's property, and what SPARQL writes before and after its operand.
type Operator = (&'static str, &'static str, &'static str);
const OPERATORS: [Operator; 4] = [
    ("inversePath", "^", ""),
    ("zeroOrMorePath", "", "*"),
    ("oneOrMorePath", "", "+"),
    ("zeroOrOnePath", "", "?"),
];

#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub enum Path {
    Predicate(NamedNode),
    Sequence(Vec<Path>),
    Alternative(Vec<Path>),
    Unary(Operator, Box<Path>),
}

impl Path {
    pub fn read(node: Node<'_>) -> Result<Self> {
        Self::read_within(node, &mut { MAX_STEPS })
    }

    fn read_within(node: Node<'_>, steps: &mut usize) -> Result<Self> {
        *steps = steps
            .checked_sub(1)
            .ok_or_else(|| node.ill_formed("the path contains itself, or is too long"))?;
        let mut members = |list: Node<'_>| match list.list()? {
            members if members.is_empty() => Err(node.ill_formed("the path has an empty list")),
            members => members.into_iter().map(|member| Self::read_within(member, steps)).collect(),
        };
        match node.term {
            TermRef::NamedNode(iri) if iri != rdf::NIL => return Ok(Self::Predicate(iri.into())),
            _ if !node.objects(rdf::FIRST).is_empty() => return members(node).map(Self::Sequence),
            _ if let Some(list) = node.one("alternativePath")? => {
                return members(list).map(Self::Alternative);
            }
            _ => {}
        }
        for operator in OPERATORS {
            if let Some(operand) = node.one(operator.0)? {
                return Ok(Self::Unary(operator, Box::new(Self::read_within(operand, steps)?)));
            }
        }
        Err(node.ill_formed("expected a property path"))
    }

    /// Adds the path's triples to `out`, and gives its node.
    pub fn write(&self, out: &mut Vec<Triple>) -> Term {
        let list = |paths: &[Self], out: &mut Vec<Triple>| {
            write_list(paths.iter().map(|path| path.write(out)).collect(), out)
        };
        let (property, operand) = match self {
            Self::Predicate(iri) => return iri.clone().into(),
            Self::Sequence(paths) | Self::Alternative(paths) if let [only] = paths.as_slice() => {
                return only.write(out);
            }
            Self::Sequence(paths) => return list(paths, out),
            Self::Alternative(paths) => ("alternativePath", list(paths, out)),
            Self::Unary((property, ..), path) => (*property, path.write(out)),
        };
        let node = BlankNode::default();
        out.push(Triple::new(node.clone(), sh(property), operand));
        node.into()
    }
}

pub fn write_list(members: Vec<Term>, out: &mut Vec<Triple>) -> Term {
    members.into_iter().rev().fold(rdf::NIL.into(), |rest, member| {
        let cell = BlankNode::default();
        out.extend([
            Triple::new(cell.clone(), rdf::FIRST, member),
            Triple::new(cell.clone(), rdf::REST, rest),
        ]);
        cell.into()
    })
}

/// In SPARQL's syntax.
impl fmt::Display for Path {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let join = |paths: &[Self], sign| {
            paths.iter().map(ToString::to_string).collect::<Vec<_>>().join(sign)
        };
        match self {
            Self::Predicate(iri) => iri.fmt(f),
            Self::Sequence(paths) => write!(f, "({})", join(paths, "/")),
            Self::Alternative(paths) => write!(f, "({})", join(paths, "|")),
            Self::Unary((_, before, after), path) if matches!(**path, Self::Unary(..)) => {
                write!(f, "{before}({path}){after}")
            }
            Self::Unary((_, before, after), path) => write!(f, "{before}{path}{after}"),
        }
    }
}
