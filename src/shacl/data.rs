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

use super::shapes::Shapes;
use super::sparql::SHAPES_GRAPH;
use crate::graph::Literals;
use crate::rdf::xsd;
use crate::store::{Snapshot, value_order};

/// A subject, a predicate and an object, each of which may be open.
pub type Lookup = [Option<Term>; 3];

pub struct Data {
    snapshot: Snapshot,
    /// Every lookup that was made, where the snapshot holds only a part of the graph.
    lookups: Option<RefCell<HashSet<Lookup>>>,
}

impl Data {
    /// The union of the snapshot's graphs, but for its hidden ones.
    pub fn new(mut snapshot: Snapshot, shapes: &Shapes) -> Self {
        snapshot.union_default_graph = true;
        if shapes.all.iter().flat_map(|shape| &shape.queries).any(|query| query.reads_shapes()) {
            shapes.graph.iter().for_each(|triple| {
                _ = snapshot.quads.insert(triple.in_graph(SHAPES_GRAPH).into_owned())
            });
            snapshot.hidden.push(snapshot.quads.intern(SHAPES_GRAPH.into()));
        }
        Self { snapshot, lookups: None }
    }

    /// A part of the graph. A verdict on it stands only if [`Self::into_lookups`] are all within
    /// that part.
    pub fn partial(mut snapshot: Snapshot) -> Self {
        snapshot.union_default_graph = true;
        Self { snapshot, lookups: Some(RefCell::default()) }
    }

    /// Whether the literal is a well-formed one of the datatype. Where the store has forgotten
    /// which integer type a number had, it is of each that holds its value.
    pub fn has_datatype(&self, literal: &Literal, datatype: &NamedNode) -> bool {
        let are_integers =
            xsd::is_integer(datatype.as_str()) && xsd::is_integer(literal.datatype().as_str());
        if are_integers
            && matches!(
                self.snapshot.stored_literals,
                Literals::UntypedIntegers | Literals::Canonical
            )
        {
            return xsd::is_well_formed(&Literal::new_typed_literal(
                literal.value(),
                datatype.clone(),
            ));
        }
        literal.datatype() == *datatype && xsd::is_well_formed(literal)
    }

    /// Whether a value may be a shape's literal, as the store has respelt it.
    pub fn is_respelling(&self, value: &Term, wanted: &Term) -> bool {
        let (Term::Literal(stored), Term::Literal(literal)) = (value, wanted) else { return false };
        self.snapshot.stored_literals != Literals::AsGiven
            && self.has_datatype(stored, &literal.datatype().into_owned())
            && value_order(value, wanted).is_some_and(|order| order.is_eq())
    }

    pub fn into_lookups(self) -> HashSet<Lookup> {
        self.lookups.unwrap_or_default().into_inner()
    }

    /// The data for a query, which may look at any of it.
    pub fn whole(&self) -> &Snapshot {
        self.note([None; 3]);
        &self.snapshot
    }

    pub fn matching(
        &self,
        subject: Option<&Term>,
        predicate: Option<&Term>,
        object: Option<&Term>,
    ) -> impl Iterator<Item = Triple> + use<'_> {
        let pattern = [subject, predicate, object];
        if !subject.is_some_and(Term::is_literal) {
            self.note(pattern);
        }
        self.snapshot.triples(pattern)
    }

    pub fn objects(&self, subject: &Term, predicate: &Term) -> Vec<Term> {
        self.matching(Some(subject), Some(predicate), None).map(|triple| triple.object).collect()
    }

    pub fn subjects(&self, predicate: &Term, object: &Term) -> Vec<Term> {
        self.matching(None, Some(predicate), Some(object))
            .map(|triple| triple.subject.into())
            .collect()
    }

    fn note(&self, pattern: [Option<&Term>; 3]) {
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
        let (subject, predicate) =
            (subject.value().cloned().map(Term::from), predicate.value().cloned().map(Term::from));
        Ok(self.matching(subject.as_ref(), predicate.as_ref(), object.value()))
    }
}
