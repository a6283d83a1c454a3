//! The sources that a part of the query runs on, what each of them holds, and the triples fetched
//! so far.

use std::cell::RefCell;
use std::ops::ControlFlow;
use std::rc::Rc;

use futures_util::FutureExt;
use futures_util::future::{LocalBoxFuture, try_join_all};
use oxrdf::Term;
use oxrdf::Variable;
use rustc_hash::FxHashMap;

use spargebra::Query;
use spargebra::algebra::GraphPattern;
use spargebra::term::{NamedNodePattern, TriplePattern};
use tokio::time::Instant;

use super::domain::Table;
use super::source::{MANY, Source};
use super::{Run, path, survey};
use crate::cpu;
use crate::engine::Evaluation;
use crate::error::{Code, Error, Result};
use crate::graph::{Id, Quads};
use crate::rdf::Item;
use crate::sparql::{Printer, Sparql, walk};
use crate::store::Snapshot;

pub struct Scope<'a> {
    pub run: &'a Run,
    pub sources: Vec<Rc<Source>>,
    /// FROM and FROM NAMED.
    pub from: String,
    pub until: Instant,
    pub quads: RefCell<Quads>,
    /// Each quad whose object a source may have rewritten, by that object's value, with the object
    /// that it has in `quads`.
    pub objects: RefCell<FxHashMap<([Id; 3], Term), Id>>,
}

/// A triple pattern, and the graph that it is in.
pub type Leaf = (TriplePattern, Option<NamedNodePattern>);

impl<'a> Scope<'a> {
    pub fn new(run: &'a Run, sources: Vec<Rc<Source>>, from: String) -> Self {
        Self {
            run,
            sources,
            from,
            until: run.reader.context.deadline.instant(),
            quads: RefCell::default(),
            objects: RefCell::default(),
        }
    }

    /// The scope inside a SERVICE. A silent one gets half the time, so that the rest can do without
    /// it.
    pub fn service(&self, name: &NamedNodePattern, silent: bool) -> Result<Self> {
        let NamedNodePattern::NamedNode(iri) = name else {
            return Err(Error::internal("the guard passed SERVICE with a variable"));
        };
        let service = self.run.reader.allowlist.service(iri.as_str())?.ok_or_else(|| {
            Code::Unsupported.error(
                format!("SERVICE {iri} is a part of a store, and cannot be joined by itself"),
                "Put it, with the patterns that it belongs to, inside SERVICE <dataset:NAME> { }.",
            )
        })?;
        let until = if silent {
            Instant::now() + self.until.saturating_duration_since(Instant::now()) / 2
        } else {
            self.until
        };
        Ok(Self { until, ..Self::new(self.run, vec![self.run.source(&service)], String::new()) })
    }

    pub fn is_union(&self) -> bool {
        self.sources.len() > 1
    }

    /// Learns how many matches each source has for each triple pattern, here and in SERVICE blocks.
    pub fn probe<'b>(
        &'b self,
        pattern: &GraphPattern,
        graph: Option<&NamedNodePattern>,
    ) -> LocalBoxFuture<'b, Result<()>> {
        let (mut leaves, mut services) = (Vec::new(), Vec::new());
        collect(&mut pattern.clone(), graph, &mut leaves, &mut services);
        async move {
            let mut probes = indexmap::IndexMap::new();
            for (number, source) in
                self.sources.iter().enumerate().filter(|(_, source)| !source.is_outside)
            {
                probes.extend(leaves.iter().map(|leaf| ((number, self.key(source, leaf)), source)));
            }
            let own = probes.iter().map(async |((_, key), source)| {
                let (from, pattern) = key.split_at(self.from.len());
                let query = format!(
                    "SELECT (COUNT(*) AS ?n) {from} {{ SELECT (1 AS ?one) {{ {pattern} }} LIMIT \
                     {MANY} }}"
                );
                // With one source, a count only orders the work, and some patterns mean nothing by
                // themselves.
                source
                    .count(key, &query, self.until)
                    .await
                    .or_else(|error| if self.is_union() { Err(error) } else { Ok(()) })
            });
            let inside = services.iter().map(async |(name, silent, inner)| {
                match self.service(name, *silent) {
                    Ok(scope) => scope.probe(inner, None).await,
                    Err(_) => Ok(()),
                }
            });
            futures_util::try_join!(try_join_all(own), try_join_all(inside)).map(drop)
        }
        .boxed_local()
    }

    fn key(&self, source: &Source, leaf: &Leaf) -> String {
        format!("{}{}", self.from, self.print(source, leaf, &mut Printer::default(), 0))
    }

    /// A triple pattern for one source. `number` sets its variables apart from those of the others
    /// in a query.
    pub fn print(
        &self,
        source: &Source,
        (triple, graph): &Leaf,
        printer: &mut Printer,
        number: usize,
    ) -> String {
        let dialect = &source.dialect;
        let triple = Sparql::printed(printer.triple(triple));
        match graph {
            Some(NamedNodePattern::Variable(name)) => {
                dialect.in_named_graph(&triple, &printer.variable(name)[1..]).to_string()
            }
            Some(NamedNodePattern::NamedNode(iri)) => format!("GRAPH {iri} {{ {triple} }} "),
            // Its default graph has its system graphs in it.
            None if dialect.default_shows_system_graphs()
                && self.from.is_empty()
                && self.is_union() =>
            {
                dialect.in_named_graph(&triple, &format!("g{number}")).to_string()
            }
            None => format!("{triple} . "),
        }
    }

    pub fn count(&self, source: &Source, leaf: &Leaf) -> u64 {
        source.counts.borrow().get(&self.key(source, leaf)).copied().unwrap_or(MANY)
    }

    /// The numbers of the sources that may have a match.
    pub fn holders(&self, leaf: &Leaf) -> Vec<usize> {
        let may_hold = |source: &Source| {
            !(leaf.1.is_some() && source.dialect.lacks_named_graphs)
                && (!self.is_union() || self.count(source, leaf) > 0)
        };
        (0..self.sources.len()).filter(|number| may_hold(&self.sources[*number])).collect()
    }

    /// About how many solutions the most selective part of a pattern has.
    pub fn estimate(&self, pattern: &GraphPattern, graph: Option<&NamedNodePattern>) -> u64 {
        use GraphPattern as P;
        let of = |inner| self.estimate(inner, graph);
        match pattern {
            P::Bgp { patterns } => patterns
                .iter()
                .map(|triple| {
                    self.sources
                        .iter()
                        .map(|source| self.count(source, &(triple.clone(), graph.cloned())))
                        .sum()
                })
                .min()
                .unwrap_or(1),
            P::Path { subject, object, .. }
                if [subject, object].iter().any(|end| survey::variable(end).is_none()) =>
            {
                10
            }
            P::Path { path, .. } if path::may_be_empty(path) => u64::from(u32::MAX),
            P::Path { .. } => MANY,
            P::Values { bindings, .. } => bindings.len() as u64,
            P::Join { left, right } => of(left).min(of(right)),
            P::Union { left, right } => of(left) + of(right),
            P::Graph { name, inner } => self.estimate(inner, Some(name)),
            P::Service { name, inner, .. } => {
                self.service(name, false).map_or(MANY, |scope| scope.estimate(inner, None))
            }
            P::Filter { inner, .. } => of(inner).div_ceil(4),
            P::Slice { inner, length, .. } => {
                of(inner).min(length.map_or(u64::MAX, |length| length as u64))
            }
            P::Group { variables, .. } if variables.is_empty() => 1,
            P::LeftJoin { left: inner, .. }
            | P::Lateral { left: inner, .. }
            | P::Minus { left: inner, .. }
            | P::Extend { inner, .. }
            | P::OrderBy { inner, .. }
            | P::Project { inner, .. }
            | P::Distinct { inner }
            | P::Reduced { inner }
            | P::Group { inner, .. } => of(inner),
        }
    }

    pub fn snapshot(&self) -> Snapshot {
        Snapshot::new(self.quads.borrow().clone(), false)
    }

    /// The solutions of a pattern whose data has been fetched.
    pub fn evaluate(&self, pattern: &GraphPattern) -> Result<Table> {
        let columns: Vec<Variable> = survey::in_scope(pattern);
        let pattern =
            GraphPattern::Project { inner: Box::new(pattern.clone()), variables: columns.clone() };
        let most = self.run.reader.limits().max_join_rows();
        let query = Query::Select { dataset: None, pattern, base_iri: None };
        let names: Vec<_> = columns.iter().map(Variable::as_str).collect();
        let snapshot = self.snapshot();
        let evaluation = Evaluation::new(snapshot.data(), &query, &names, &[])?;
        let mut rows = Vec::new();
        let mut terms = self.run.terms.borrow_mut();
        cpu::metered(|| {
            evaluation.sliced(0, most.saturating_add(1)).run(|item| {
                if let Item::Row(row) = item {
                    let cells = columns.iter().zip(&row);
                    let ids = cells.map(|(name, term)| Some(terms.id_of(name, term.as_ref()?)));
                    rows.push(ids.collect());
                }
                Ok(ControlFlow::Continue(()))
            })
        })?;
        if rows.len() > most {
            return Err(Code::TooLarge.error(
                format!(
                    "the part of the query that binds {}has more than {most} rows",
                    Printer::keeping_names().variables(&columns)
                ),
                "Narrow that part. The operator can raise `limits.max_join_rows`.",
            ));
        }
        Ok(Table { columns, rows })
    }
}

/// Every triple pattern that may be fetched for `pattern`, and its outermost SERVICE blocks.
pub fn collect(
    pattern: &mut GraphPattern,
    graph: Option<&NamedNodePattern>,
    leaves: &mut Vec<Leaf>,
    services: &mut Vec<(NamedNodePattern, bool, GraphPattern)>,
) {
    match pattern {
        GraphPattern::Bgp { patterns } => {
            leaves.extend(patterns.iter().map(|triple| (triple.clone(), graph.cloned())))
        }
        GraphPattern::Path { path, .. } => {
            leaves.extend(path::steps(path).into_iter().map(|triple| (triple, graph.cloned())))
        }
        GraphPattern::Graph { name, inner } => collect(inner, Some(name), leaves, services),
        GraphPattern::Service { name, silent, inner } => {
            services.push((name.clone(), *silent, (**inner).clone()))
        }
        _ => {
            walk::children(pattern)
                .into_iter()
                .for_each(|inner| collect(inner, graph, leaves, services));
            survey::existences(pattern)
                .into_iter()
                .for_each(|inner| collect(inner, graph, leaves, services));
        }
    }
}
