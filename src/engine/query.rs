//! The four forms of query.

use std::ops::ControlFlow;

use oxrdf::{Term, Triple, Variable};
use spargebra::Query;

use super::dataset::Within;
use super::plan;
use super::planner::Goal;
use super::prepared::{Clause, Data, Prepared, at_once};
use super::row_set::RowSet;
use super::slot::{Place, Slots};
use super::supplier::{Pace, Suppliers};
use super::template::{Template, triple_of};
use super::translate::Translator;
use super::work::Work;
use crate::error::Result;
use crate::graph::Id;
use crate::rdf::Item;
use crate::sparql::walk;

/// A query that is ready to run on some data.
pub struct Evaluation<'a> {
    prepared: Prepared<'a>,
    form: Form,
    offset: usize,
    limit: usize,
}

enum Form {
    Select(Vec<Place>),
    Ask,
    Construct(Template),
    /// It describes the values of these places.
    Describe(Vec<Place>),
}

type Flow = Result<ControlFlow<()>>;

impl<'a> Evaluation<'a> {
    /// The rows of a SELECT will have the variables `columns`, in that order. The `prebound` ones
    /// have their values throughout the query.
    pub fn new(
        data: Data<'a>,
        query: &Query,
        columns: &[impl AsRef<str>],
        prebound: &[(Variable, Term)],
    ) -> Result<Self> {
        Self::with(data, query, columns, prebound, Suppliers::default())
    }

    /// A query that has the placeholders of these suppliers in it.
    pub fn supplied(
        data: Data<'a>,
        query: &Query,
        columns: &[impl AsRef<str>],
        suppliers: Suppliers,
    ) -> Result<Self> {
        Self::with(data, query, columns, &[], suppliers)
    }

    fn with(
        data: Data<'a>,
        query: &Query,
        columns: &[impl AsRef<str>],
        prebound: &[(Variable, Term)],
        suppliers: Suppliers,
    ) -> Result<Self> {
        let (Query::Select { pattern, .. }
        | Query::Ask { pattern, .. }
        | Query::Construct { pattern, .. }
        | Query::Describe { pattern, .. }) = query;
        let clause =
            Clause { pattern, from: query.dataset(), base: query.base_iri(), prebound, suppliers };
        let locate = |translator: &mut Translator<'_>| Form::of(query, columns, translator);
        let (prepared, form) = Prepared::new(data, clause, locate)?;
        Ok(Self { prepared, form, offset: 0, limit: usize::MAX })
    }

    /// Has a SELECT give only `limit` rows from `offset` on. On local data, they are the rows that
    /// the whole answer has there. For a graph, the limit only says how many triples may be enough.
    pub fn sliced(mut self, offset: usize, limit: usize) -> Self {
        self.limit = limit;
        if let Form::Select(_) = self.form {
            self.offset = offset;
            self.prepared.group.limit_to(offset.saturating_add(limit));
        }
        self
    }

    /// The plan, as text. `show` writes a term.
    pub fn explain(&self, show: &dyn Fn(&Term) -> String) -> Result<String> {
        let plan = self.prepared.plan(&self.goal())?;
        Ok(plan::explain(&plan, &self.prepared.dataset.terms, show))
    }

    /// Gives the rows, the triples or the boolean to `take`, until that breaks.
    pub fn run(&self, take: impl FnMut(Item) -> Flow) -> Result<()> {
        at_once(self.run_supplied(take))
    }

    /// The same, for a query that has suppliers to wait for.
    pub async fn run_supplied(&self, mut take: impl FnMut(Item) -> Flow) -> Result<()> {
        let mut take_triple = |triple| take(Item::Triple(triple));
        match &self.form {
            Form::Construct(template) => self.construct(template, &mut take_triple).await,
            Form::Describe(resources) => self.describe(resources, &mut take_triple).await,
            Form::Select(columns) => self.select(columns, &mut take).await,
            Form::Ask => {
                let has_row = self.for_each_row(|_| Ok(ControlFlow::Break(()))).await?.is_break();
                take(Item::Boolean(has_row))
            }
        }
        .map(drop)
    }

    fn goal(&self) -> Goal {
        let pace = match (&self.form, self.limit) {
            (Form::Ask, _) => Pace::Enough(1),
            (_, usize::MAX) => Pace::All,
            (_, limit) => Pace::Enough(self.offset.saturating_add(limit)),
        };
        Goal { wanted: self.wanted(), pace }
    }

    /// The slots of which only the distinct values matter. `None` if each row counts.
    fn wanted(&self) -> Option<Slots> {
        match &self.form {
            Form::Select(_) => None,
            Form::Ask => Some(Slots::new()),
            Form::Construct(template) if template.has_blank_nodes() => None,
            Form::Construct(template) => {
                Some(template.quads.iter().flat_map(|quad| quad.slots()).collect())
            }
            Form::Describe(places) => {
                Some(places.iter().filter_map(|place| place.slot()).collect())
            }
        }
    }

    async fn for_each_row(&self, take: impl FnMut(&[Id]) -> Flow) -> Flow {
        self.prepared.run(&self.goal(), take).await
    }

    async fn select(&self, columns: &[Place], take: &mut impl FnMut(Item) -> Flow) -> Flow {
        if self.limit == 0 {
            return Ok(ControlFlow::Break(()));
        }
        let terms = &self.prepared.dataset.terms;
        let mut position = 0;
        self.for_each_row(|row| {
            position += 1;
            if position <= self.offset {
                return Ok(ControlFlow::Continue(()));
            }
            let values = columns.iter().map(|column| terms.term(column.value(row)?));
            let flow = take(Item::Row(values.collect()))?;
            Ok(if position - self.offset == self.limit { ControlFlow::Break(()) } else { flow })
        })
        .await
    }

    async fn construct(&self, template: &Template, take: &mut impl FnMut(Triple) -> Flow) -> Flow {
        let terms = &self.prepared.dataset.terms;
        let mut given = RowSet::new(3);
        self.for_each_row(|row| {
            let blank_nodes = template.new_blank_nodes(terms)?;
            for quad in &template.quads {
                let Some([s, p, o, _]) = quad.fill(row, &blank_nodes, terms)? else { continue };
                terms.keep(&[s, p, o]);
                if given.insert(&[s, p, o])?
                    && let Some(triple) = triple_of([s, p, o], terms)
                    && take(triple)?.is_break()
                {
                    return Ok(ControlFlow::Break(()));
                }
            }
            Ok(ControlFlow::Continue(()))
        })
        .await
    }

    /// Gives each resource's own triples, and those of the blank nodes that they lead to.
    async fn describe(&self, resources: &[Place], take: &mut impl FnMut(Triple) -> Flow) -> Flow {
        let dataset = &self.prepared.dataset;
        let work = Work::new();
        let mut nodes = RowSet::new(1);
        let mut described = 0;
        self.for_each_row(|row| {
            for resource in resources.iter().filter_map(|place| place.value(row)) {
                dataset.terms.keep(&[resource]);
                nodes.insert(&[resource])?;
            }
            while described < nodes.len() {
                let subject = Some(nodes.row(described)[0]);
                described += 1;
                let mut lookup = dataset.lookup([subject, None, None], Within::Default);
                while let Some([s, p, o, _]) = lookup.next(&work)? {
                    let Some(triple) = triple_of([s, p, o], &dataset.terms) else { continue };
                    if triple.object.is_blank_node() {
                        nodes.insert(&[o])?;
                    }
                    if take(triple)?.is_break() {
                        return Ok(ControlFlow::Break(()));
                    }
                }
            }
            Ok(ControlFlow::Continue(()))
        })
        .await
    }
}

impl Form {
    fn of(
        query: &Query,
        columns: &[impl AsRef<str>],
        translator: &mut Translator<'_>,
    ) -> Result<Self> {
        let mut places_of = |variables: Vec<Variable>| -> Result<Vec<Place>> {
            variables.iter().map(|variable| translator.place_of(variable)).collect()
        };
        Ok(match query {
            Query::Ask { .. } => Self::Ask,
            Query::Select { .. } => {
                let variables = columns.iter().map(|name| Variable::new_unchecked(name.as_ref()));
                Self::Select(places_of(variables.collect())?)
            }
            Query::Describe { pattern, .. } => Self::Describe(places_of(walk::in_scope(pattern))?),
            Query::Construct { template: triples, .. } => {
                let mut template = Template::default();
                for triple in triples {
                    template.add_triple(triple, translator)?;
                }
                Self::Construct(template)
            }
        })
    }
}
