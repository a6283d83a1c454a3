//! The data graph, as rudof and our own constraints read it.

use std::cell::RefCell;
use std::collections::HashSet;
use std::convert::Infallible;
use std::fmt;

use oxrdf::{BlankNode, Literal, NamedNode, NamedOrBlankNode, Term, Triple};
use prefixmap::PrefixMap;
use prefixmap::error::PrefixMapError;
use rudof_iri::IriS;
use rudof_rdf::rdf_core::{Matcher, NeighsRDF, Rdf};

use crate::engine::value_order;
use crate::graph::Literals;
use crate::rdf::xsd;
use crate::store::Snapshot;

/// A triple pattern: subject, predicate and object. `None` matches any term.
pub type Lookup = [Option<Term>; 3];

/// The data graph: the union of a snapshot's graphs, except for its hidden ones.
pub struct Data {
    snapshot: Snapshot,
    /// Every lookup that was made. `None` if the snapshot holds the whole graph.
    lookups: Option<RefCell<HashSet<Lookup>>>,
}

impl Data {
    /// The whole data graph.
    pub fn complete(mut snapshot: Snapshot) -> Self {
        snapshot.union_default_graph = true;
        Self { snapshot, lookups: None }
    }

    /// A part of the data graph. A verdict on it stands only if [`Self::into_lookups`] are all
    /// within that part.
    pub fn partial(snapshot: Snapshot) -> Self {
        Self { lookups: Some(RefCell::default()), ..Self::complete(snapshot) }
    }

    /// The lookups that were made in a [partial](Self::partial) graph.
    pub fn into_lookups(self) -> HashSet<Lookup> {
        self.lookups.unwrap_or_default().into_inner()
    }

    /// Whether the literal is a well-formed one of the datatype. Where the store has forgotten
    /// which integer type a number had, the number is of each type that holds its value.
    pub fn has_datatype(&self, literal: &Literal, datatype: &NamedNode) -> bool {
        let stored_literals = self.snapshot.stored_literals;
        if matches!(stored_literals, Literals::UntypedIntegers | Literals::Canonical)
            && xsd::is_integer(datatype.as_str())
            && xsd::is_integer(literal.datatype().as_str())
        {
            let retyped = Literal::new_typed_literal(literal.value(), datatype.clone());
            return xsd::is_well_formed(&retyped);
        }
        literal.datatype() == *datatype && xsd::is_well_formed(literal)
    }

    /// Whether `value` may be a shape's literal `wanted`, as the store has respelt it.
    pub fn is_respelling(&self, value: &Term, wanted: &Term) -> bool {
        let (Term::Literal(stored), Term::Literal(literal)) = (value, wanted) else { return false };
        self.snapshot.stored_literals != Literals::AsGiven
            && self.has_datatype(stored, &literal.datatype().into_owned())
            && value_order(value, wanted).is_some_and(|order| order.is_eq())
    }

    /// The snapshot to run a query on. That counts as a lookup of every triple.
    pub fn for_query(&self) -> &Snapshot {
        self.record_lookup([None; 3]);
        &self.snapshot
    }

    pub fn matching(
        &self,
        subject: Option<&Term>,
        predicate: Option<&Term>,
        object: Option<&Term>,
    ) -> impl Iterator<Item = Triple> + use<'_> {
        let pattern = [subject, predicate, object];
        // No part of the graph has a literal as a subject, so there would be nothing to fetch.
        if !subject.is_some_and(Term::is_literal) {
            self.record_lookup(pattern);
        }
        self.snapshot.triples(pattern)
    }

    pub fn objects(&self, subject: &Term, predicate: &Term) -> Vec<Term> {
        let triples = self.matching(Some(subject), Some(predicate), None);
        triples.map(|triple| triple.object).collect()
    }

    pub fn subjects(&self, predicate: &Term, object: &Term) -> Vec<Term> {
        let triples = self.matching(None, Some(predicate), Some(object));
        triples.map(|triple| triple.subject.into()).collect()
    }

    fn record_lookup(&self, pattern: [Option<&Term>; 3]) {
        crate::cpu::checkpoint();
        if let Some(lookups) = &self.lookups {
            lookups.borrow_mut().insert(pattern.map(|term| term.cloned()));
        }
    }
}

impl fmt::Debug for Data {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Data").finish_non_exhaustive()
    }
}

impl Rdf for Data {
    type Subject = NamedOrBlankNode;
    type IRI = NamedNode;
    type Term = Term;
    type BNode = BlankNode;
    type Literal = Literal;
    type Triple = Triple;
    type Err = Infallible;

    fn qualify_iri(&self, iri: &NamedNode) -> String {
        iri.to_string()
    }

    fn qualify_subject(&self, subject: &NamedOrBlankNode) -> String {
        subject.to_string()
    }

    fn qualify_term(&self, term: &Term) -> String {
        term.to_string()
    }

    fn prefixmap(&self) -> Option<PrefixMap> {
        None
    }

    fn resolve_prefix_local(&self, prefix: &str, local: &str) -> Result<IriS, PrefixMapError> {
        PrefixMap::new().resolve_prefix_local(prefix, local)
    }
}

impl NeighsRDF for Data {
    fn triples(&self) -> Result<impl Iterator<Item = Triple>, Infallible> {
        Ok(self.matching(None, None, None))
    }

    fn triples_matching<S, P, O>(
        &self,
        subject: &S,
        predicate: &P,
        object: &O,
    ) -> Result<impl Iterator<Item = Triple> + '_, Infallible>
    where
        S: Matcher<NamedOrBlankNode>,
        P: Matcher<NamedNode>,
        O: Matcher<Term>,
    {
        let subject = subject.value().cloned().map(Term::from);
        let predicate = predicate.value().cloned().map(Term::from);
        Ok(self.matching(subject.as_ref(), predicate.as_ref(), object.value()))
    }
}
