//! The sources that a part of the query runs on.

use std::sync::Arc;

use itertools::Itertools;
use oxrdf::Term;
use spargebra::algebra::QueryDataset;
use spargebra::term::{NamedNodePattern, TermPattern};
use tokio::time::Instant;

use super::leaf::Leaf;
use super::session::Session;
use super::source::Source;
use crate::dataset::{Class, Dataset, Range, Summary};
use crate::error::{Code, Error, Result};
use crate::sparql::{Printer, Sparql};

pub struct Scope {
    pub session: Arc<Session>,
    pub sources: Vec<Arc<Source>>,
    /// FROM and FROM NAMED.
    pub from: Option<QueryDataset>,
    /// The time by which its sources must have answered.
    pub until: Instant,
}

/// A leaf, with the texts under which its summaries are kept.
pub struct KeyedLeaf<'a> {
    pub leaf: &'a Leaf,
    pub key: String,
    /// The key of [`Leaf::generalised`].
    pub general_key: String,
}

impl Scope {
    pub fn new(
        session: Arc<Session>,
        members: &[Arc<Dataset>],
        from: Option<QueryDataset>,
    ) -> Self {
        let stores = members.iter().flat_map(Dataset::stores).unique_by(|store| Arc::as_ptr(store));
        Self {
            sources: stores.map(|store| session.source(store)).collect(),
            until: session.reader.context.deadline.instant(),
            session,
            from,
        }
    }

    /// The scope inside a SERVICE. A silent one gets half the time, so that the rest can do without
    /// it.
    pub fn service(&self, name: &NamedNodePattern, is_silent: bool) -> Result<Arc<Self>> {
        let NamedNodePattern::NamedNode(iri) = name else {
            return Err(Error::internal("the guard passed SERVICE with a variable"));
        };
        let service = self.session.reader.allowlist.service(iri.as_str())?.ok_or_else(|| {
            Code::Unsupported.error(
                format!("SERVICE {iri} is a part of a store, and cannot be joined by itself"),
                "Put it, with the patterns that it belongs to, inside SERVICE <dataset:NAME> { }.",
            )
        })?;
        let mut until = self.until;
        if is_silent {
            until -= until.saturating_duration_since(Instant::now()) / 2;
        }
        Ok(Arc::new(Self { until, ..Self::new(self.session.clone(), &[service], None) }))
    }

    pub fn is_union(&self) -> bool {
        self.sources.len() > 1
    }

    pub fn dataset_clauses(&self) -> String {
        self.from.as_ref().map(ToString::to_string).unwrap_or_default()
    }

    /// Whether a pattern outside GRAPH may match a triple there once for each graph that holds it.
    pub fn repeats_triples(&self, source: &Source) -> bool {
        let is_merge = self.from.as_ref().is_some_and(|from| from.default.len() > 1);
        source.dialect().repeats_triples() || (is_merge && !source.dialect().is_in_process)
    }

    /// A leaf's text for a source. `number` sets its variables apart from those of other leaves.
    pub fn print(
        &self,
        source: &Source,
        leaf: &Leaf,
        printer: &mut Printer,
        number: usize,
    ) -> String {
        let dialect = source.dialect();
        let triple = Sparql::printed(printer.triple(&leaf.triple));
        let hides_system_graphs =
            dialect.default_shows_system_graphs() && self.from.is_none() && self.is_union();
        match &leaf.graph {
            Some(NamedNodePattern::Variable(name)) => {
                dialect.in_named_graph(&triple, &printer.variable(name)[1..]).to_string()
            }
            None if hides_system_graphs => {
                dialect.in_named_graph(&triple, &format!("g{number}")).to_string()
            }
            _ => printer.elements(&leaf.pattern()),
        }
    }

    pub fn keyed<'a>(&self, leaf: &'a Leaf) -> KeyedLeaf<'a> {
        KeyedLeaf { leaf, key: self.key(leaf), general_key: self.key(&leaf.generalised()) }
    }

    /// The text under which a leaf's summaries are kept. Two leaves with one key have the same
    /// matches, whatever their variables are called.
    pub fn key(&self, leaf: &Leaf) -> String {
        let pattern = Printer::default().elements(&leaf.pattern());
        format!("{} {} {pattern}", self.is_union(), self.dataset_clauses())
    }

    /// What a source holds for a leaf. If that is not known, it is taken to hold many matches.
    fn summary(&self, source: &Source, keyed: &KeyedLeaf<'_>) -> Arc<Summary> {
        if keyed.leaf.is_void_in(source.dialect()) {
            return Arc::default();
        }
        let known = source.summaries.lock();
        let summary = known.get(&keyed.key).cloned().or_else(|| {
            known.get(&keyed.general_key).map(|general| Arc::new(keyed.narrow(general)))
        });
        match summary {
            Some(summary) if self.is_union() => summary,
            // A sole source is asked in any case, since some patterns mean nothing by themselves.
            Some(summary) => {
                Arc::new(Summary { matches: summary.matches.max(1), ..Summary::default() })
            }
            None => Arc::new(Summary { matches: Summary::MANY, ..Summary::default() }),
        }
    }

    /// The sources that may have a match of a leaf, with their summaries.
    pub fn holders(&self, leaf: &Leaf) -> Vec<(&Arc<Source>, Arc<Summary>)> {
        let keyed = self.keyed(leaf);
        let all = self.sources.iter().map(|source| (source, self.summary(source, &keyed)));
        all.filter(|(_, summary)| summary.matches > 0).collect()
    }
}

impl KeyedLeaf<'_> {
    /// What follows from the summary of the generalised leaf.
    pub fn narrow(&self, general: &Summary) -> Summary {
        let triple = &self.leaf.triple;
        let rules_out = |range: &Range, end: &TermPattern| {
            Term::try_from(end.clone()).is_ok_and(|term| !range.may_have(Class::of(&term)))
        };
        if rules_out(&general.subjects, &triple.subject)
            || rules_out(&general.objects, &triple.object)
        {
            return Summary::default();
        }
        let mut summary = general.clone();
        if self.has_constant_subject() {
            summary.matches = summary.matches.min(1);
        }
        summary
    }

    /// Such a leaf is expected to have few matches, wherever it has any.
    pub fn has_constant_subject(&self) -> bool {
        matches!(self.leaf.triple.subject, TermPattern::NamedNode(_))
    }
}
