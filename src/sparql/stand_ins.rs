//! Terms that the parser would refuse or change: flawed IRIs and language tags, which the data may
//! hold, and tags with capitals. It is given a stand-in for each, and the algebra gets the term
//! itself back.

use indexmap::IndexSet;
use oxrdf::{Literal, NamedNode};
use spargebra::algebra::{Expression, GraphPattern, PropertyPathExpression as Path, QueryDataset};
use spargebra::term::{
    GraphName, GraphNamePattern, GroundTerm, GroundTermPattern, NamedNodePattern, TermPattern,
    TriplePattern,
};
use spargebra::{GraphUpdateOperation as Operation, Query};

use super::walk::{self, Visitor};
use crate::rdf::with_tag;

const IRI_STAND_IN: &str = "urn:sparqlmux:stand-in:";
const TAG_STAND_IN: &str = "x-stand-in-";

#[derive(Default)]
pub struct StandIns(IndexSet<String>);

impl StandIns {
    /// What to give the parser for an IRI.
    pub fn iri(&mut self, iri: &str) -> String {
        if oxiri::Iri::parse(iri).is_ok() && !iri.starts_with(IRI_STAND_IN) {
            return iri.to_owned();
        }
        format!("{IRI_STAND_IN}{}", self.0.insert_full(iri.to_owned()).0)
    }

    /// What to give the parser for a language tag, which may end in a base direction.
    pub fn tag(&mut self, written: &str) -> String {
        let (tag, direction) = written.split_at(written.find("--").unwrap_or(written.len()));
        let is_kept = oxilangtag::LanguageTag::parse(tag).is_ok()
            && !tag.contains(|c: char| c.is_ascii_uppercase());
        let is_token = tag.starts_with(|c: char| c.is_ascii_alphabetic()) && !tag.ends_with('-');
        if (is_kept && !tag.starts_with(TAG_STAND_IN)) || !is_token {
            return written.to_owned();
        }
        format!("{TAG_STAND_IN}{}{direction}", self.0.insert_full(tag.to_owned()).0)
    }

    pub fn restore_query(&self, query: &mut Query) {
        if self.0.is_empty() {
            return;
        }
        if let Query::Construct { template, .. } = query {
            for triple in template {
                self.triple(triple);
            }
        }
        let (Query::Select { dataset, .. }
        | Query::Construct { dataset, .. }
        | Query::Describe { dataset, .. }
        | Query::Ask { dataset, .. }) = query;
        self.dataset(dataset);
        walk::pattern(walk::root(query), &mut &*self);
    }

    /// What an update inserts has no stand-ins, so the parser holds it to the standard.
    pub fn restore_operation(&self, operation: &mut Operation) {
        match operation {
            _ if self.0.is_empty() => {}
            Operation::DeleteData { data } => {
                for quad in data {
                    self.named_node(&mut quad.subject);
                    self.named_node(&mut quad.predicate);
                    self.ground_term(&mut quad.object);
                    if let GraphName::NamedNode(iri) = &mut quad.graph_name {
                        self.named_node(iri);
                    }
                }
            }
            Operation::DeleteInsert { delete, using, pattern, .. } => {
                for quad in delete {
                    self.ground_pattern(&mut quad.subject);
                    self.name(&mut quad.predicate);
                    self.ground_pattern(&mut quad.object);
                    if let GraphNamePattern::NamedNode(iri) = &mut quad.graph_name {
                        self.named_node(iri);
                    }
                }
                self.dataset(using);
                walk::pattern(pattern, &mut &*self);
            }
            _ => {}
        }
    }

    fn original(&self, stand_in: &str, start: &str) -> Option<&str> {
        self.0.get_index(stand_in.strip_prefix(start)?.parse().ok()?).map(String::as_str)
    }

    fn named_node(&self, iri: &mut NamedNode) {
        if let Some(original) = self.original(iri.as_str(), IRI_STAND_IN) {
            *iri = NamedNode::new_unchecked(original);
        }
    }

    /// A tag keeps its case only where it is matched against a store's data. Evaluation compares
    /// tags in lower case.
    fn literal(&self, literal: &mut Literal, keeps_case: bool) {
        if let Some(tag) = literal.language().and_then(|tag| self.original(tag, TAG_STAND_IN)) {
            *literal = with_tag(
                literal,
                &if keeps_case { tag.to_owned() } else { tag.to_ascii_lowercase() },
            );
        } else if let Some(datatype) = self.original(literal.datatype().as_str(), IRI_STAND_IN) {
            *literal =
                Literal::new_typed_literal(literal.value(), NamedNode::new_unchecked(datatype));
        }
    }

    fn dataset(&self, dataset: &mut Option<QueryDataset>) {
        if let Some(QueryDataset { default, named }) = dataset {
            for iri in default.iter_mut().chain(named.iter_mut().flatten()) {
                self.named_node(iri);
            }
        }
    }

    fn name(&self, name: &mut NamedNodePattern) {
        if let NamedNodePattern::NamedNode(iri) = name {
            self.named_node(iri);
        }
    }

    fn triple(&self, triple: &mut TriplePattern) {
        self.term(&mut triple.subject);
        self.name(&mut triple.predicate);
        self.term(&mut triple.object);
    }

    fn term(&self, term: &mut TermPattern) {
        match term {
            TermPattern::NamedNode(iri) => self.named_node(iri),
            TermPattern::Literal(literal) => self.literal(literal, true),
            TermPattern::Triple(triple) => self.triple(triple),
            TermPattern::BlankNode(_) | TermPattern::Variable(_) => {}
        }
    }

    fn ground_term(&self, term: &mut GroundTerm) {
        match term {
            GroundTerm::NamedNode(iri) => self.named_node(iri),
            GroundTerm::Literal(literal) => self.literal(literal, false),
            GroundTerm::Triple(triple) => {
                self.named_node(&mut triple.subject);
                self.named_node(&mut triple.predicate);
                self.ground_term(&mut triple.object);
            }
        }
    }

    fn ground_pattern(&self, term: &mut GroundTermPattern) {
        match term {
            GroundTermPattern::NamedNode(iri) => self.named_node(iri),
            GroundTermPattern::Literal(literal) => self.literal(literal, false),
            GroundTermPattern::Triple(triple) => {
                self.ground_pattern(&mut triple.subject);
                self.name(&mut triple.predicate);
                self.ground_pattern(&mut triple.object);
            }
            GroundTermPattern::Variable(_) => {}
        }
    }

    fn path(&self, path: &mut Path) {
        match path {
            Path::NamedNode(iri) => self.named_node(iri),
            Path::NegatedPropertySet(iris) => iris.iter_mut().for_each(|iri| self.named_node(iri)),
            Path::Reverse(inner)
            | Path::ZeroOrMore(inner)
            | Path::OneOrMore(inner)
            | Path::ZeroOrOne(inner) => {
                self.path(inner);
            }
            Path::Sequence(a, b) | Path::Alternative(a, b) => {
                self.path(a);
                self.path(b);
            }
        }
    }
}

impl Visitor for &StandIns {
    fn pattern(&mut self, pattern: &mut GraphPattern) {
        match pattern {
            GraphPattern::Bgp { patterns } => {
                patterns.iter_mut().for_each(|triple| self.triple(triple))
            }
            GraphPattern::Path { subject, path, object } => {
                self.term(subject);
                self.path(path);
                self.term(object);
            }
            GraphPattern::Graph { name, .. } | GraphPattern::Service { name, .. } => {
                self.name(name)
            }
            GraphPattern::Values { bindings, .. } => {
                bindings.iter_mut().flatten().flatten().for_each(|term| self.ground_term(term));
            }
            _ => {}
        }
    }

    fn expression(&mut self, expression: &mut Expression) {
        match expression {
            Expression::NamedNode(iri) => self.named_node(iri),
            Expression::Literal(literal) => self.literal(literal, false),
            _ => {}
        }
    }
}
