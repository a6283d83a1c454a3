//! Writes patterns that match in a store's graphs, whatever its default graph shows.

use oxrdf::{Literal, NamedNode, Variable};

use super::dialect::{DefaultGraph, Dialect};
use crate::sparql::{Sparql, sparql};

/// Graphs that a pattern is not to match in.
#[derive(Debug, Default)]
pub struct Excluded {
    pub graphs: Vec<NamedNode>,
    /// The start of the IRIs of further ones.
    pub under: Option<&'static str>,
}

impl Dialect {
    /// A group that matches `pattern` in whichever one graph holds it, system graphs aside.
    /// A match may repeat, and may bind the variable that is named `graph`.
    pub fn in_any_graph(&self, pattern: &Sparql, graph: &str) -> Sparql {
        let shows_all = self.default_graph == DefaultGraph::Union || self.must_rely_on_union();
        if shows_all || !self.default_graphs.is_empty() {
            return sparql!("{ $pattern }", pattern);
        }
        let named = self.in_named_graph(pattern, graph);
        if self.default_graph == DefaultGraph::Absent {
            return named;
        }
        sparql!("{ { $pattern } UNION $named }", pattern, named)
    }

    /// Like [`Self::in_any_graph`], but not in the graphs `excluded`, even where the default graph
    /// shows them.
    pub fn in_any_graph_but(&self, excluded: &Excluded, pattern: &Sparql, graph: &str) -> Sparql {
        let excludes_nothing = excluded.graphs.is_empty() && excluded.under.is_none();
        if excludes_nothing || self.lacks_named_graphs || !self.default_graphs.is_empty() {
            return self.in_any_graph(pattern, graph);
        }
        let named = self.in_named_graph_but(excluded, pattern, graph);
        if self.default_graph == DefaultGraph::Absent {
            return named;
        }
        let mut filters = Vec::new();
        for iri in &excluded.graphs {
            filters.push(sparql!("FILTER NOT EXISTS { GRAPH $iri { $pattern } }", iri, pattern));
        }
        if let Some(start) = excluded.under {
            filters.push(sparql!(
                "FILTER NOT EXISTS { GRAPH $other { $pattern } FILTER(STRSTARTS(STR($other), \
                 $start)) }",
                other = Variable::new_unchecked(format!("{graph}_")),
                pattern,
                start = Literal::from(start),
            ));
        }
        if self.must_rely_on_union() {
            return sparql!("{ $pattern $filters }", pattern, filters);
        }
        sparql!("{ { $pattern $filters } UNION $named }", pattern, filters, named)
    }

    /// Whether a triple of the default graph may be a named graph's, and a query can ask which.
    pub fn can_trace_default_graph(&self) -> bool {
        self.default_graph != DefaultGraph::Absent
            && !self.lacks_named_graphs
            && self.default_graphs.is_empty()
            && !self.must_rely_on_union()
    }

    /// Whether a query must do without `GRAPH ?g` beside the union that the store was told to show.
    /// To be given both, the store would have to be scanned for the names of its graphs.
    fn must_rely_on_union(&self) -> bool {
        self.forbids_scans
            && self.is_made_union
            && !self.unites_whole_requests
            && self.default_graph == DefaultGraph::Unknown
    }

    /// A group that matches `pattern` in each of the users' named graphs, and binds that to the
    /// variable named `graph`.
    pub fn in_named_graph(&self, pattern: &Sparql, graph: &str) -> Sparql {
        self.in_named_graph_but(&Excluded::default(), pattern, graph)
    }

    fn in_named_graph_but(&self, excluded: &Excluded, pattern: &Sparql, graph: &str) -> Sparql {
        let graph = Variable::new_unchecked(graph);
        let mut hidden: Vec<_> = self.system_graphs.iter().map(NamedNode::new_unchecked).collect();
        hidden.extend_from_slice(&excluded.graphs);
        let mut parts = vec![sparql!("GRAPH $graph { $pattern }", graph, pattern)];
        if !hidden.is_empty() {
            let hidden = Sparql::join(hidden, ", ");
            parts.push(sparql!("FILTER($graph NOT IN ($hidden))", graph, hidden));
        }
        if let Some(start) = excluded.under {
            let start = Literal::from(start);
            parts.push(sparql!("FILTER(!STRSTARTS(STR($graph), $start))", graph, start));
        }
        sparql!("{ $parts }", parts)
    }
}
