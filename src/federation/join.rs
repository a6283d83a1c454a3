//! Orders the operands of a join, and fetches its triple patterns.

use std::cell::RefCell;

use futures_util::future::try_join_all;
use indexmap::IndexSet;
use oxrdf::{Term, Variable};
use spargebra::algebra::GraphPattern;
use spargebra::term::{NamedNodePattern, TermPattern, TriplePattern};

use super::block::{Restriction, filters};
use super::domain::{Domains, Table, narrow};
use super::plan::Context;
use super::sameness::Sameness;
use super::scope::{Leaf, Scope};
use super::survey;
use super::terms::Id;
use crate::error::{Code, Result};
use crate::graph::DEFAULT_GRAPH;
use crate::sparql::{Printer, Select};

/// So few rows cost less than the round trip that waiting for bindings would add.
const FEW: u64 = 50;

/// Triple patterns that travel in one request: one pattern, or several that only one source can
/// answer.
struct Unit {
    leaves: Vec<Leaf>,
    holders: Vec<usize>,
}

struct Operand<'a> {
    work: Work<'a>,
    variables: Vec<Variable>,
    estimate: u64,
}

enum Work<'a> {
    Triples(Unit),
    Other(&'a mut GraphPattern),
}

impl Scope<'_> {
    /// The cheapest operand goes first, with those that would gain nothing by waiting for it.
    pub async fn join(&self, pattern: &mut GraphPattern, context: Context) -> Result<Domains> {
        let all = survey::in_scope(pattern);
        let mut pending = self.operands(pattern, &context);
        let is_alone = pending.len() == 1;
        let mut context = Context {
            limit: context.limit.filter(|_| is_alone),
            is_awaited: context.is_awaited || !is_alone,
            ..context
        };
        let (mut own, mut fetched) = (Domains::new(), Vec::new());
        let mut is_empty = pending
            .iter()
            .any(|operand| matches!(&operand.work, Work::Triples(unit) if unit.holders.is_empty()));
        while !pending.is_empty() && !is_empty {
            let cost = |operand: &Operand<'_>| {
                let bound = operand
                    .variables
                    .iter()
                    .filter_map(|name| context.domains.get(name))
                    .map(|domain| 2 * domain.len() as u64);
                bound.fold(operand.estimate, u64::min)
            };
            pending.sort_by_key(cost);
            let least = cost(&pending[0]);
            let is_ready = |operand: &Operand<'_>| {
                cost(operand) <= FEW.max(least)
                    && (cost(operand) < operand.estimate || operand.estimate <= FEW)
            };
            // Nothing waits for an operand that is known without a request.
            let count = if matches!(pending[0].work, Work::Other(GraphPattern::Values { .. })) {
                1
            } else {
                pending.iter().take_while(|operand| is_ready(operand)).count().max(1)
            };
            let wave = pending.drain(..count).map(async |operand| match operand.work {
                Work::Other(pattern) => {
                    self.fetch(pattern, context.clone()).await.map(|domains| (domains, None))
                }
                Work::Triples(unit) => self
                    .unit(&unit, &context)
                    .await
                    .map(|table| (table.domains(), Some((unit, table)))),
            });
            for (domains, table) in try_join_all(wave).await? {
                narrow(&mut own, &domains);
                fetched.extend(table);
            }
            // What a later pattern rules out is dropped from the earlier ones too.
            while let Some(table) = fetched
                .iter_mut()
                .find_map(|(_, table): &mut (Unit, Table)| table.restrict(&own).then_some(table))
            {
                narrow(&mut own, &table.domains());
            }
            narrow(&mut context.domains, &own);
            is_empty = own.values().any(|domain| domain.is_empty())
                || fetched.iter().any(|(_, table)| table.rows.is_empty());
        }
        drop(pending);
        if is_empty {
            *pattern = survey::nothing();
            return Ok(all.into_iter().map(|name| (name, Default::default())).collect());
        }
        fetched.iter().try_for_each(|(unit, table)| self.keep(unit, table))?;
        self.respell(pattern);
        Ok(own)
    }

    fn operands<'b>(&self, pattern: &'b mut GraphPattern, context: &Context) -> Vec<Operand<'b>> {
        let (mut pending, mut units, mut operands) =
            (vec![pattern], Vec::<Unit>::new(), Vec::new());
        while let Some(pattern) = pending.pop() {
            match pattern {
                GraphPattern::Join { left, right } => pending.extend([&mut **right, left]),
                GraphPattern::Bgp { patterns } => {
                    for leaf in
                        patterns.iter().map(|triple| (triple.clone(), context.graph.clone()))
                    {
                        let mut unit = Unit { holders: self.holders(&leaf), leaves: vec![leaf] };
                        if unit.holders.is_empty() {
                            self.run.unmatched.borrow_mut().get_or_insert_with(|| unit.shown());
                        }
                        let own: Vec<_> = survey::variables(&unit.leaves[0].0).cloned().collect();
                        let holders = unit.holders.clone();
                        let joins = |other: &mut Unit| {
                            holders.len() == 1
                                && other.holders == holders
                                && other.columns().iter().any(|name| own.contains(name))
                        };
                        unit.leaves = units
                            .extract_if(.., joins)
                            .flat_map(|other| other.leaves)
                            .chain(unit.leaves)
                            .collect();
                        units.push(unit);
                    }
                }
                other => operands.push(Operand {
                    variables: survey::in_scope(other),
                    estimate: self.estimate(other, context.graph.as_ref()),
                    work: Work::Other(other),
                }),
            }
        }
        let operand = |unit: Unit| {
            let (variables, triples) = (
                unit.columns(),
                GraphPattern::Bgp {
                    patterns: unit.leaves.iter().map(|leaf| leaf.0.clone()).collect(),
                },
            );
            let is_filtered = context
                .filters
                .iter()
                .any(|filter| filter.survey.mentions.keys().all(|name| variables.contains(name)));
            let estimate = self
                .estimate(&triples, context.graph.as_ref())
                .div_ceil(if is_filtered { 4 } else { 1 });
            Operand { variables, estimate, work: Work::Triples(unit) }
        };
        units.into_iter().map(operand).chain(operands).collect()
    }

    /// Fetches and keeps the matches of one triple pattern.
    pub async fn triples(&self, triple: TriplePattern, context: &Context) -> Result<Domains> {
        let leaf = (triple, context.graph.clone());
        let unit = Unit { holders: self.holders(&leaf), leaves: vec![leaf] };
        let table = self.unit(&unit, context).await?;
        self.keep(&unit, &table).map(|()| table.domains())
    }

    /// Makes known the graphs in which a pattern matches.
    pub async fn graph_names(&self, leaf: Leaf) -> Result<()> {
        let unit = Unit { holders: self.holders(&leaf), leaves: vec![leaf] };
        let graph = &unit.leaves[0].1;
        let columns = Vec::from_iter(if let Some(NamedNodePattern::Variable(name)) = graph {
            Some(name.clone())
        } else {
            None
        });
        let table = self
            .request(
                &unit,
                &columns,
                &Context { limit: columns.is_empty().then_some(1), ..Context::default() },
            )
            .await?;
        let (terms, mut quads) = (self.run.terms.borrow(), self.quads.borrow_mut());
        for row in table.rows {
            let name = match (graph, row.first()) {
                (Some(NamedNodePattern::NamedNode(iri)), _) => iri.clone().into(),
                (_, Some(Some(id))) => terms.term(*id).clone(),
                _ => continue,
            };
            let id = quads.intern(name);
            quads.create_graph(id);
        }
        Ok(())
    }

    async fn unit(&self, unit: &Unit, context: &Context) -> Result<Table> {
        let mut table = self.request(unit, &unit.columns(), context).await?;
        table.restrict(&context.domains);
        Ok(table)
    }

    async fn request(&self, unit: &Unit, columns: &[Variable], context: &Context) -> Result<Table> {
        let is_object_only = |name: &Variable| {
            unit.leaves.iter().all(|(triple, _)| {
                survey::variables(triple).filter(|other| *other == name).count()
                    == usize::from(survey::variable(&triple.object) == Some(name))
            })
        };
        let from_source = async |number: &usize| {
            let (source, printer) = (&*self.sources[*number], RefCell::new(Printer::default()));
            let matches = if let [leaf] = unit.leaves.as_slice() {
                Some(self.count(source, leaf))
            } else {
                None
            };
            let restriction = Restriction {
                context,
                certain: columns.iter().map(|name| (name.clone(), is_object_only(name))).collect(),
                matches,
                may_repeat: true,
            };
            let triples: String = unit
                .leaves
                .iter()
                .enumerate()
                .map(|(number, leaf)| self.print(source, leaf, &mut printer.borrow_mut(), number))
                .collect();
            let filters = filters(source, &restriction, &printer);
            // Without its own graph in each row, a store may give a triple once for each graph.
            let distinct = context.limit.is_some()
                || columns.len() < unit.columns().len()
                || source.dialect.is_loose_with_types;
            let select = |values| Select {
                distinct,
                columns: columns.to_vec(),
                body: format!("{values}{triples}{filters}"),
                order: String::new(),
                offset: 0,
                limit: context.limit,
            };
            let selects =
                self.bindings(source, &restriction, &printer).into_iter().map(select).collect();
            self.ask(source, selects, &printer, &|| unit.shown()).await
        };
        let rows = try_join_all(unit.holders.iter().map(from_source))
            .await?
            .into_iter()
            .flat_map(|table| table.rows);
        Ok(Table { columns: columns.to_vec(), rows: rows.collect() })
    }

    /// Turns a unit's rows back into the triples that they came from. One that comes in two
    /// spellings is kept once, as it is joined on.
    fn keep(&self, unit: &Unit, table: &Table) -> Result<()> {
        let (mut terms, mut quads) = (self.run.terms.borrow_mut(), self.quads.borrow_mut());
        let mut local = rustc_hash::FxHashMap::<Id, _>::default();
        for (triple, graph) in &unit.leaves {
            let places =
                [triple.subject.clone(), triple.predicate.clone().into(), triple.object.clone()]
                    .into_iter()
                    .chain(graph.clone().map(Into::into));
            let place = |place: TermPattern| match place {
                TermPattern::Variable(name) => Ok(Err(table
                    .columns
                    .iter()
                    .position(|column| *column == name)
                    .unwrap_or_default())),
                constant => {
                    Term::try_from(constant).map(|term| Ok(terms.id(&term))).map_err(|()| {
                        Code::Unsupported.error(
                            "a triple term with a variable in it cannot be joined across datasets",
                            "Put its pattern into a SERVICE block.",
                        )
                    })
                }
            };
            let places = places.map(place).collect::<Result<Vec<Result<Id, usize>>>>()?;
            let is_key = survey::variable(&triple.object)
                .is_none_or(|name| terms.sameness(name) == Sameness::Key);
            for row in &table.rows {
                let mut ids = [DEFAULT_GRAPH; 4];
                for (slot, place) in ids.iter_mut().zip(&places) {
                    let id = place.or_else(|column| {
                        row[column].ok_or_else(|| {
                            Code::StoreError.error(
                                "a source left a variable of a triple pattern unbound",
                                "Check the store.",
                            )
                        })
                    })?;
                    *slot =
                        *local.entry(id).or_insert_with(|| quads.intern(terms.term(id).clone()));
                }
                let [subject, predicate, object, graph] = ids;
                if let Some(value) = terms.value(&quads.term(object).into_owned()) {
                    let mut objects = self.objects.borrow_mut();
                    let kept =
                        objects.entry(([subject, predicate, graph], value)).or_insert(object);
                    if is_key && *kept != object {
                        quads.remove_ids([
                            subject,
                            predicate,
                            std::mem::replace(kept, object),
                            graph,
                        ]);
                    }
                    ids[2] = *kept;
                }
                quads.insert_ids(ids);
            }
        }
        Ok(())
    }

    /// The sources were asked for literals as the query spells them. Here they have the spelling
    /// that came first.
    pub fn respell(&self, pattern: &mut GraphPattern) {
        if let GraphPattern::Join { left, right } = pattern {
            return [left, right].into_iter().for_each(|inner| self.respell(inner));
        }
        for end in survey::ends(pattern) {
            if let TermPattern::Literal(literal) = end {
                let mut terms = self.run.terms.borrow_mut();
                let id = terms.id(&literal.clone().into());
                *end = terms.term(id).clone().into();
            }
        }
    }
}

impl Unit {
    fn columns(&self) -> Vec<Variable> {
        let graph = |graph: &Option<_>| {
            if let Some(NamedNodePattern::Variable(name)) = graph {
                Some(name.clone())
            } else {
                None
            }
        };
        let all = self
            .leaves
            .iter()
            .flat_map(|(triple, name)| survey::variables(triple).cloned().chain(graph(name)));
        all.collect::<IndexSet<_>>().into_iter().collect()
    }

    fn shown(&self) -> String {
        self.leaves.iter().map(|(triple, _)| triple.to_string()).collect::<Vec<_>>().join(" . ")
    }
}
