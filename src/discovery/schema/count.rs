//! Has a store count its own data, by aggregates.

use oxrdf::{NamedNode, Term};

use super::tally::{LINKS, MAX_CLASSES, Sign, Tally};
use crate::dataset::copy::tidy;
use crate::dataset::{FromRow, Reader};
use crate::error::Result;
use crate::sparql::{Sparql, sparql};

/// The graphs whose sizes are read. It is below the cap that stores commonly put on an answer.
const MAX_COUNTED_GRAPHS: usize = 9_000;

pub async fn by_store(reader: &Reader) -> Result<Tally> {
    let mut counter = Counter::new(reader).await?;
    let typed = counter.in_data(reader.dialect().typed(&sparql!("?s"), &sparql!("?class")), "g1");
    let triples = counter.in_data(sparql!("?s ?p ?o"), "g2");

    let query = sparql!(
        "SELECT ?class (COUNT(DISTINCT ?s) AS ?n) $typed GROUP BY ?class ORDER BY DESC(?n)",
        typed
    );
    for (class, instances) in counter.select::<(NamedNode, u64)>(&query).await? {
        counter.tally.subjects(Some(class.as_str())).instances = instances;
    }

    let of_typed =
        counter.once(sparql!("?s ?class ?p ?o"), sparql!("$typed $triples", typed, triples));
    for (class, values) in counter.values(of_typed).await? {
        if let Term::NamedNode(class) = class {
            values.add_to(&mut counter.tally, Some(class.as_str()));
        }
    }

    let targets = counter.in_data(reader.dialect().typed(&sparql!("?o"), &sparql!("?type")), "g3");
    let links = counter.once(
        sparql!("?s ?class ?p ?o ?type"),
        sparql!("$typed $triples $targets", typed, triples, targets),
    );
    let query = sparql!(
        "SELECT ?class ?p ?type (COUNT(*) AS ?n) { $links } GROUP BY ?class ?p ?type",
        links
    );
    for (class, predicate, target, count) in
        counter.select::<(NamedNode, NamedNode, NamedNode, u64)>(&query).await?
    {
        let usage = counter.tally.subjects(Some(class.as_str())).usage(predicate.as_str());
        usage.count_target(target.as_str(), Sign::Plus, count);
    }

    let of_untyped = counter
        .once(sparql!("?s ?p ?o"), sparql!("$triples FILTER NOT EXISTS $typed", triples, typed));
    for (_, values) in
        counter.values(sparql!("{ $of_untyped } BIND(0 AS ?class)", of_untyped)).await?
    {
        values.add_to(&mut counter.tally, None);
    }
    Ok(counter.tally)
}

struct Counter<'a> {
    reader: &'a Reader,
    tally: Tally,
    layout: Layout,
}

/// Where the data is. The plainest pattern that sees all of it is by far the fastest.
#[derive(Clone, Copy, PartialEq)]
enum Layout {
    DefaultGraphOnly,
    AnyGraph,
    BesideSchemaGraphs,
}

/// The triples of one predicate whose values have one datatype, or are no literals.
struct Values {
    predicate: NamedNode,
    datatype: Option<NamedNode>,
    count: u64,
    example: Option<Term>,
}

impl<'a> Counter<'a> {
    /// Starts a tally with the dataset's graphs.
    async fn new(reader: &'a Reader) -> Result<Self> {
        let dialect = reader.dialect();
        let mut tally = Tally::default();
        if !dialect.lacks_named_graphs && dialect.default_graphs.is_empty() {
            let quads = dialect.in_named_graph(&sparql!("?s ?p ?o"), "g");
            let query = sparql!(
                "SELECT ?g (COUNT(*) AS ?n) $quads GROUP BY ?g ORDER BY DESC(?n) ?g",
                quads
            );
            let rows = reader.rows(&query, MAX_COUNTED_GRAPHS).await?;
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
        Ok(Self { reader, tally, layout })
    }

    fn in_data(&self, pattern: Sparql, graph: &str) -> Sparql {
        match self.layout {
            Layout::DefaultGraphOnly => sparql!("{ $pattern }", pattern),
            Layout::AnyGraph => self.reader.dialect().in_any_graph(&pattern, graph),
            Layout::BesideSchemaGraphs => self.reader.in_data(&pattern, graph),
        }
    }

    /// Makes a match count once, though its triples may be in several graphs.
    fn once(&self, variables: Sparql, pattern: Sparql) -> Sparql {
        if self.layout == Layout::DefaultGraphOnly {
            return pattern;
        }
        sparql!("{ SELECT DISTINCT $variables { $pattern } }", variables, pattern)
    }

    async fn select<T: FromRow>(&mut self, query: &Sparql) -> Result<Vec<T>> {
        let rows = self.reader.rows(query, MAX_CLASSES).await?;
        self.tally.is_cut |= rows.has_more || rows.truncated;
        Ok(rows.items)
    }

    /// The values of the triples `?s ?p ?o` of a pattern, each with their `?class`.
    async fn values(&mut self, triples: Sparql) -> Result<Vec<(Term, Values)>> {
        let rows = self.select(&sparql!(include_str!("values.rq"), triples)).await?;
        let group = |(class, predicate, datatype, count, example)| {
            (class, Values { predicate, datatype, count, example })
        };
        Ok(rows.into_iter().map(group).collect())
    }
}

impl Values {
    fn add_to(mut self, tally: &mut Tally, class: Option<&str>) {
        if let Some(example) = &mut self.example {
            tidy(example);
        }
        let datatype = self.datatype.as_ref().map_or(LINKS, NamedNode::as_str);
        let usage = tally.subjects(class).usage(self.predicate.as_str());
        usage.add_sampled(datatype, self.count, self.example);
    }
}
