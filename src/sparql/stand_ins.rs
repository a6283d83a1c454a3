//! Stand-ins for terms that the parser would refuse or change.
//!
//! Those are flawed IRIs and language tags, which the data may hold, and tags with capitals. The
//! parser is given a stand-in for each, and the algebra gets the term itself back.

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
pub struct StandIns {
    /// The IRIs and tags that were replaced. A stand-in ends in the index of its original.
    originals: IndexSet<String>,
}

/// The case in which a language tag is restored.
#[derive(Clone, Copy)]
enum TagCase {
    /// For a pattern that is matched against a store's data.
    AsWritten,
    /// For evaluation, which compares tags in lower case.
    Lower,
}

impl StandIns {
    /// What to give the parser for an IRI.
    pub fn for_iri(&mut self, iri: &str) -> String {
        if oxiri::Iri::parse(iri).is_ok() && !iri.starts_with(IRI_STAND_IN) {
            return iri.to_owned();
        }
        let (index, _) = self.originals.insert_full(iri.to_owned());
        format!("{IRI_STAND_IN}{index}")
    }

    /// What to give the parser for a language tag, which may end in a base direction.
    pub fn for_language_tag(&mut self, written: &str) -> String {
        let (tag, direction) = written.split_at(written.find("--").unwrap_or(written.len()));
        let survives_parser = oxilangtag::LanguageTag::parse(tag).is_ok()
            && !tag.contains(|c: char| c.is_ascii_uppercase())
            && !tag.starts_with(TAG_STAND_IN);
        // What the grammar itself forbids is left for the parser to refuse.
        let fits_grammar =
            tag.starts_with(|c: char| c.is_ascii_alphabetic()) && !tag.ends_with('-');
        if survives_parser || !fits_grammar {
            return written.to_owned();
        }
        let (index, _) = self.originals.insert_full(tag.to_owned());
        format!("{TAG_STAND_IN}{index}{direction}")
    }

    /// Puts the originals back in a query.
    pub fn restore_query(&self, query: &mut Query) {
        if self.originals.is_empty() {
            return;
        }
        if let Query::Construct { template, .. } = query {
            for triple in template {
                self.restore_triple(triple);
            }
        }
        let (Query::Select { dataset, .. }
        | Query::Construct { dataset, .. }
        | Query::Describe { dataset, .. }
        | Query::Ask { dataset, .. }) = query;
        self.restore_dataset(dataset);
        walk::pattern(walk::root(query), &mut &*self);
    }

    /// Puts the originals back in an operation. What it inserts has no stand-ins, so that the
    /// parser holds that to the standard.
    pub fn restore_operation(&self, operation: &mut Operation) {
        if self.originals.is_empty() {
            return;
        }
        match operation {
            Operation::DeleteData { data } => {
                for quad in data {
                    self.restore_named_node(&mut quad.subject);
                    self.restore_named_node(&mut quad.predicate);
                    self.restore_ground_term(&mut quad.object);
                    if let GraphName::NamedNode(iri) = &mut quad.graph_name {
                        self.restore_named_node(iri);
                    }
                }
            }
            Operation::DeleteInsert { delete, using, pattern, .. } => {
                for quad in delete {
                    self.restore_ground_pattern(&mut quad.subject);
                    self.restore_name(&mut quad.predicate);
                    self.restore_ground_pattern(&mut quad.object);
                    if let GraphNamePattern::NamedNode(iri) = &mut quad.graph_name {
                        self.restore_named_node(iri);
                    }
                }
                self.restore_dataset(using);
                walk::pattern(pattern, &mut &*self);
            }
            _ => {}
        }
    }

    /// What `text` stands in for. `None` unless it is a stand-in that starts with `marker`.
    fn original(&self, text: &str, marker: &str) -> Option<&str> {
        let index = text.strip_prefix(marker)?.parse().ok()?;
        self.originals.get_index(index).map(String::as_str)
    }

    fn restore_named_node(&self, iri: &mut NamedNode) {
        if let Some(original) = self.original(iri.as_str(), IRI_STAND_IN) {
            *iri = NamedNode::new_unchecked(original);
        }
    }

    fn restore_literal(&self, literal: &mut Literal, case: TagCase) {
        if let Some(tag) = literal.language().and_then(|tag| self.original(tag, TAG_STAND_IN)) {
            *literal = match case {
                TagCase::AsWritten => with_tag(literal, tag),
                TagCase::Lower => with_tag(literal, &tag.to_ascii_lowercase()),
            };
        } else if let Some(datatype) = self.original(literal.datatype().as_str(), IRI_STAND_IN) {
            *literal =
                Literal::new_typed_literal(literal.value(), NamedNode::new_unchecked(datatype));
        }
    }

    fn restore_dataset(&self, dataset: &mut Option<QueryDataset>) {
        if let Some(QueryDataset { default, named }) = dataset {
            for iri in default.iter_mut().chain(named.iter_mut().flatten()) {
                self.restore_named_node(iri);
            }
        }
    }

    fn restore_name(&self, name: &mut NamedNodePattern) {
        if let NamedNodePattern::NamedNode(iri) = name {
            self.restore_named_node(iri);
        }
    }

    fn restore_triple(&self, triple: &mut TriplePattern) {
        self.restore_term(&mut triple.subject);
        self.restore_name(&mut triple.predicate);
        self.restore_term(&mut triple.object);
    }

    fn restore_term(&self, term: &mut TermPattern) {
        match term {
            TermPattern::NamedNode(iri) => self.restore_named_node(iri),
            TermPattern::Literal(literal) => self.restore_literal(literal, TagCase::AsWritten),
            TermPattern::Triple(triple) => self.restore_triple(triple),
            TermPattern::BlankNode(_) | TermPattern::Variable(_) => {}
        }
    }

    fn restore_ground_term(&self, term: &mut GroundTerm) {
        match term {
            GroundTerm::NamedNode(iri) => self.restore_named_node(iri),
            GroundTerm::Literal(literal) => self.restore_literal(literal, TagCase::Lower),
            GroundTerm::Triple(triple) => {
                self.restore_named_node(&mut triple.subject);
                self.restore_named_node(&mut triple.predicate);
                self.restore_ground_term(&mut triple.object);
            }
        }
    }

    fn restore_ground_pattern(&self, term: &mut GroundTermPattern) {
        match term {
            GroundTermPattern::NamedNode(iri) => self.restore_named_node(iri),
            GroundTermPattern::Literal(literal) => self.restore_literal(literal, TagCase::Lower),
            GroundTermPattern::Triple(triple) => {
                self.restore_ground_pattern(&mut triple.subject);
                self.restore_name(&mut triple.predicate);
                self.restore_ground_pattern(&mut triple.object);
            }
            GroundTermPattern::Variable(_) => {}
        }
    }

    fn restore_path(&self, path: &mut Path) {
        match path {
            Path::NamedNode(iri) => self.restore_named_node(iri),
            Path::NegatedPropertySet(iris) => {
                for iri in iris {
                    self.restore_named_node(iri);
                }
            }
            Path::Reverse(inner)
            | Path::ZeroOrMore(inner)
            | Path::OneOrMore(inner)
            | Path::ZeroOrOne(inner) => {
                self.restore_path(inner);
            }
            Path::Sequence(a, b) | Path::Alternative(a, b) => {
                self.restore_path(a);
                self.restore_path(b);
            }
        }
    }
}

impl Visitor for &StandIns {
    fn pattern(&mut self, pattern: &mut GraphPattern) {
        match pattern {
            GraphPattern::Bgp { patterns } => {
                for triple in patterns {
                    self.restore_triple(triple);
                }
            }
            GraphPattern::Path { subject, path, object } => {
                self.restore_term(subject);
                self.restore_path(path);
                self.restore_term(object);
            }
            GraphPattern::Graph { name, .. } | GraphPattern::Service { name, .. } => {
                self.restore_name(name)
            }
            GraphPattern::Values { bindings, .. } => {
                for term in bindings.iter_mut().flatten().flatten() {
                    self.restore_ground_term(term);
                }
            }
            _ => {}
        }
    }

    fn expression(&mut self, expression: &mut Expression) {
        match expression {
            Expression::NamedNode(iri) => self.restore_named_node(iri),
            Expression::Literal(literal) => self.restore_literal(literal, TagCase::Lower),
            _ => {}
        }
    }
}
