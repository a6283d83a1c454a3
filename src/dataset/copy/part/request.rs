//! Writes the pattern that fetches many lookups at once.
//!
//! Each branch has its VALUES first, and joins only patterns that those bind. Stores answer that
//! from their indexes.

use std::sync::Arc;

use indexmap::IndexMap;
use oxrdf::vocab::{rdf, xsd};
use oxrdf::{GraphName, Literal, NamedNode, Term, Variable};

use super::route::{Hop, Route};
use crate::dataset::copy::lookup::{Lookup, Step};
use crate::rdf::is_nameable;
use crate::sparql::{Sparql, sparql};
use crate::store::{DefaultGraph, Dialect};

/// The rows of VALUES in one query. Virtuoso refuses 5,000, and Fuseki a form of 1 MB.
pub const MAX_VALUES: usize = 1_500;
/// The guard bounds a query's brackets.
const MAX_BRANCHES: usize = 50;

/// A set of triples that a query can ask for.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub enum Request {
    Direct(Lookup),
    /// The outgoing triples, or else the incoming ones, of the blank nodes at the end of a route.
    Routed {
        route: Route,
        is_inverse: bool,
    },
}

impl Request {
    /// Whether it names no node.
    pub fn is_scan(&self) -> bool {
        match self {
            Self::Direct(lookup) => {
                matches!(lookup, Lookup::Scan { .. } | Lookup::ToBlank(None, _))
            }
            Self::Routed { route, .. } => route.origin.is_none(),
        }
    }
}

/// Whether a store finds the triples that have this term, if a query names it.
pub fn can_name(term: &Term, dialect: &Dialect) -> bool {
    match term {
        Term::NamedNode(iri) => is_nameable(iri),
        Term::Literal(literal) if dialect.is_loose_with_types => {
            [xsd::STRING, rdf::LANG_STRING, xsd::INTEGER].contains(&literal.datatype())
        }
        Term::Literal(literal) => is_nameable(&literal.datatype().into_owned()),
        Term::BlankNode(_) | Term::Triple(_) => false,
    }
}

/// The graphs of a store that requests are made in.
pub struct Graphs<'a> {
    pub dialect: &'a Dialect,
    pub with_system_graphs: bool,
}

/// The requests of one query.
#[derive(Default)]
pub struct Batch {
    len: usize,
    /// The rows of VALUES for each form of branch.
    branches: IndexMap<BranchForm, Vec<Sparql>>,
}

/// A branch without its values. The requests that have the same one share a branch.
#[derive(Clone, PartialEq, Eq, Hash)]
struct BranchForm {
    has_predicate: bool,
    kind: BranchKind,
}

#[derive(Clone, PartialEq, Eq, Hash)]
enum BranchKind {
    FromIri { is_inverse: bool },
    FromFlawedIri { iri: NamedNode, is_inverse: bool },
    ToLiteral,
    ToBlank { has_origin: bool, is_inverse: bool },
    Triple,
    Scan(Option<GraphName>),
    Routed { has_origin: bool, hops: Arc<[Hop]>, is_inverse: bool },
}

impl Batch {
    /// Divides requests among as few queries as stores take.
    pub fn divide(requests: impl IntoIterator<Item = Request>, dialect: &Dialect) -> Vec<Self> {
        let mut batches = Vec::<Self>::new();
        for request in requests {
            if batches.last().is_none_or(Self::is_full) {
                batches.push(Self::default());
            }
            let Some(batch) = batches.last_mut() else { continue };
            let (form, rows) = form_and_rows(&request, dialect);
            batch.branches.entry(form).or_default().extend(rows);
            batch.len += 1;
        }
        batches
    }

    fn is_full(&self) -> bool {
        self.len == MAX_VALUES || self.branches.len() == MAX_BRANCHES
    }

    /// A pattern that binds the quads to `?s ?p ?o`, and those of named graphs to `?g` too.
    pub fn pattern(&self, graphs: &Graphs<'_>) -> Sparql {
        Sparql::union(self.branches.iter().map(|(form, rows)| form.branch(rows, graphs)))
    }
}

fn form_and_rows(request: &Request, dialect: &Dialect) -> (BranchForm, Vec<Sparql>) {
    let (kind, origin) = match request {
        Request::Direct(Lookup::Triple([subject, predicate, object])) => {
            let row = sparql!("($subject $object $predicate)", subject, object, predicate);
            return (BranchForm { has_predicate: true, kind: BranchKind::Triple }, vec![row]);
        }
        Request::Direct(Lookup::From(Term::NamedNode(iri), step)) if !is_nameable(iri) => {
            (BranchKind::FromFlawedIri { iri: iri.clone(), is_inverse: step.is_inverse }, None)
        }
        Request::Direct(Lookup::From(node @ Term::Literal(_), _)) => {
            (BranchKind::ToLiteral, Some(node))
        }
        Request::Direct(Lookup::From(node, Step { is_inverse, .. })) => {
            (BranchKind::FromIri { is_inverse: *is_inverse }, Some(node))
        }
        Request::Direct(Lookup::ToBlank(origin, Step { is_inverse, .. })) => {
            let has_origin = origin.is_some();
            (BranchKind::ToBlank { has_origin, is_inverse: *is_inverse }, origin.as_ref())
        }
        Request::Direct(Lookup::Scan { graph, .. }) => (BranchKind::Scan(graph.clone()), None),
        Request::Routed { route: Route { origin, hops }, is_inverse } => {
            let has_origin = origin.is_some();
            let kind =
                BranchKind::Routed { has_origin, hops: hops.clone(), is_inverse: *is_inverse };
            (kind, origin.as_ref())
        }
    };
    let predicate = match request {
        Request::Direct(lookup) => lookup.predicate(),
        Request::Routed { .. } => None,
    };
    let mut rows = vec![sparql!("($origin $predicate)", origin, predicate)];
    if dialect.is_loose_with_types
        && let Some(Term::Literal(text)) = origin
        && text.datatype() == xsd::STRING
    {
        rows.push(sparql!("($text^^xsd:string $predicate)", text, predicate));
    }
    (BranchForm { has_predicate: predicate.is_some(), kind }, rows)
}

impl BranchForm {
    fn branch(&self, rows: &[Sparql], graphs: &Graphs<'_>) -> Sparql {
        let values = |columns: &[&Variable]| {
            if columns.is_empty() && !self.has_predicate {
                return Sparql::default();
            }
            let predicate = if self.has_predicate { sparql!("?p") } else { Sparql::default() };
            sparql!("VALUES ($columns $predicate) { $rows }", columns, predicate, rows)
        };
        let subject = Variable::new_unchecked("s");
        let object = Variable::new_unchecked("o");
        let origin = Variable::new_unchecked("origin");
        let ends = |is_inverse| Step { predicate: None, is_inverse }.ends(&subject, &object);
        let quads = graphs.anywhere(&sparql!("?s ?p ?o"));
        match &self.kind {
            BranchKind::FromIri { is_inverse } => {
                let [near, _] = ends(*is_inverse);
                sparql!("$values $quads", values = values(&[near]), quads)
            }
            BranchKind::FromFlawedIri { iri, is_inverse } => {
                let [near, _] = ends(*is_inverse);
                let text = Literal::from(iri.as_str());
                let values = values(&[]);
                sparql!("$values $quads FILTER(STR($near) = $text)", values, quads, near, text)
            }
            // A store that matches literals by value would give back the spelling of the query.
            BranchKind::ToLiteral => {
                let quads = graphs.anywhere(&sparql!("?s ?p ?origin . ?s ?p ?o"));
                sparql!("$values $quads", values = values(&[&origin]), quads)
            }
            BranchKind::ToBlank { has_origin, is_inverse } => {
                let [near, far] = ends(*is_inverse);
                let values = if *has_origin { values(&[near]) } else { values(&[]) };
                sparql!("$values $quads FILTER(isBlank($far))", values, quads, far)
            }
            BranchKind::Triple => {
                sparql!("$values $quads", values = values(&[&subject, &object]), quads)
            }
            BranchKind::Scan(None) => sparql!("$values $quads", values = values(&[]), quads),
            BranchKind::Scan(Some(graph)) => {
                sparql!("$values $quads", values = values(&[]), quads = in_graph(graph))
            }
            BranchKind::Routed { has_origin, hops, is_inverse } => {
                let [near, _] = ends(*is_inverse);
                let values = if *has_origin { values(&[&origin]) } else { values(&[]) };
                let chain = chain(origin.clone(), hops, near);
                sparql!("$values $chain $quads", values, chain, quads)
            }
        }
    }
}

/// Patterns that lead over the hops, from one variable to another.
fn chain(mut from: Variable, hops: &[Hop], end: &Variable) -> Vec<Sparql> {
    let mut patterns = Vec::new();
    for (number, hop) in hops.iter().enumerate() {
        let is_last = number + 1 == hops.len();
        let to = if is_last { end.clone() } else { Variable::new_unchecked(format!("b{number}")) };
        let Hop { predicate, is_inverse, graph, repeats } = hop;
        let mut pattern = match (is_inverse, repeats) {
            (true, _) => sparql!("$to $predicate $from .", to, predicate, from),
            (false, true) => sparql!("$from $predicate+ $to .", from, predicate, to),
            (false, false) => sparql!("$from $predicate $to .", from, predicate, to),
        };
        if let Some(graph) = graph {
            pattern = sparql!("GRAPH $graph { $pattern }", graph, pattern);
        }
        patterns.push(sparql!("$pattern FILTER(isBlank($to))", pattern, to));
        from = to;
    }
    patterns
}

/// A pattern that binds the quads of one graph.
fn in_graph(graph: &GraphName) -> Sparql {
    match graph {
        GraphName::NamedNode(graph) => {
            sparql!("GRAPH $graph { ?s ?p ?o } BIND($graph AS ?g)", graph)
        }
        GraphName::BlankNode(_) => sparql!("GRAPH ?g { ?s ?p ?o } FILTER(isBlank(?g))"),
        GraphName::DefaultGraph => sparql!("?s ?p ?o"),
    }
}

impl Graphs<'_> {
    /// Whether the store has a default graph that may hold triples of its own.
    pub fn has_default(&self) -> bool {
        self.dialect.default_graph != DefaultGraph::Absent && self.dialect.default_graphs.is_empty()
    }

    /// A group that matches a pattern in each graph, and binds a named one to `?g`.
    fn anywhere(&self, pattern: &Sparql) -> Sparql {
        if self.dialect.lacks_named_graphs {
            return sparql!("{ $pattern }", pattern);
        }
        let named = if self.with_system_graphs {
            sparql!("{ GRAPH ?g { $pattern } }", pattern)
        } else {
            self.dialect.in_named_graph(pattern, "g")
        };
        if self.has_default() {
            sparql!("{ $pattern } UNION $named", pattern, named)
        } else {
            named
        }
    }
}
