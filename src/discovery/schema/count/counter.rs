//! Sends the queries of a count, and keeps its tally.

use oxrdf::{NamedNode, Term};

use super::patterns::{Layout, Patterns, Typing};
use crate::dataset::{FromRow, Reader};
use crate::discovery::schema::tally::{MAX_CLASSES, Sign, Tally};
use crate::error::Result;
use crate::sparql::{Sparql, sparql};

/// The rows that an answer should have. It is below the cap that stores commonly put on one.
pub const SAFE_ROWS: usize = 9_000;

pub struct Counter<'a> {
    pub patterns: Patterns<'a>,
    pub tally: Tally,
}

/// The first columns of a row of aggregates: a class, and a predicate.
pub struct Group {
    /// `None` for the subjects that have none.
    pub class: Option<NamedNode>,
    pub predicate: NamedNode,
}

impl<'a> Counter<'a> {
    /// Starts a tally with the dataset's graphs.
    pub async fn new(reader: &'a Reader) -> Result<Self> {
        let dialect = reader.dialect();
        let mut tally = Tally::default();
        if !dialect.lacks_named_graphs && dialect.default_graphs.is_empty() {
            let quads = dialect.in_named_graph(&sparql!("?s ?p ?o"), "g");
            let query = sparql!(
                "SELECT ?g (COUNT(*) AS ?n) $quads GROUP BY ?g ORDER BY DESC(?n) ?g",
                quads
            );
            let rows = reader.rows(&query, SAFE_ROWS).await?;
            tally.is_cut = rows.has_more;
            for (graph, size) in rows.items {
                tally.count_in_graph(graph, Sign::Plus, size);
            }
        }
        let has_graphs = tally.has_graphs()
            || !dialect.default_graphs.is_empty()
            || !dialect.system_graphs.is_empty();
        let layout = if !has_graphs {
            Layout::DefaultGraphOnly
        } else if tally.is_cut || reader.schema_graphs().graphs.iter().any(|g| tally.has_graph(g)) {
            Layout::BesideSchemaGraphs
        } else {
            Layout::AnyGraph
        };
        Ok(Self { patterns: Patterns { reader, layout }, tally })
    }

    pub async fn select<T: FromRow>(&mut self, query: &Sparql) -> Result<Vec<T>> {
        let rows = self.patterns.reader.rows(query, MAX_CLASSES).await?;
        self.tally.is_cut |= rows.has_more || rows.truncated;
        Ok(rows.items)
    }

    /// Those of the two kinds of subjects that have any triples in the tally.
    pub fn typings_in_use(&self) -> Vec<Typing> {
        let is_in_use = |typing: &Typing| {
            self.tally.usages().any(|(class, ..)| class.is_some() == (*typing == Typing::Typed))
        };
        [Typing::Typed, Typing::Untyped].into_iter().filter(is_in_use).collect()
    }

    /// `None` for a class that has no IRI, and for the triples that give classes.
    pub fn group(&self, typing: Typing, class: Term, predicate: NamedNode) -> Option<Group> {
        if self.patterns.reader.dialect().type_predicates().contains(&predicate) {
            return None;
        }
        let class = match typing {
            Typing::Typed => Some(class.try_into().ok()?),
            Typing::Untyped => None,
        };
        Some(Group { class, predicate })
    }
}

/// A query for `?class ?p ?type` and then the aggregates, where `?type` is the values' datatype.
pub fn by_datatype(aggregates: Sparql, triples: Sparql) -> Sparql {
    sparql!(include_str!("by_datatype.rq"), aggregates, triples)
}
