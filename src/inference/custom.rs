//! A dataset's own rules: CONSTRUCT queries, run in [strata](super::strata) until none adds more.

use std::collections::{BTreeSet, HashSet};
use std::ops::ControlFlow;

use oxrdf::TermRef;
use spargebra::Query;
use spargebra::algebra::GraphPattern;

use super::closure::Closure;
use super::dependencies::Dependencies;
use super::reads::Reads;
use super::relation::{Relation, Relations};
use super::strata::stratify;
use crate::config::DataFile;
use crate::engine::Evaluation;
use crate::error::{Code, Error, Result};
use crate::federation::algebra::has_blank_node;
use crate::rdf::{Item, Prefixes, reach};
use crate::sparql::walk::{self, Visitor};
use crate::sparql::{CheckedQuery, Policy};
use crate::store::Snapshot;

/// How often a rule that computes terms may add something. Other rules can only combine what is
/// there, so they end.
const MAX_ROUNDS: usize = 200;

/// The rules of one dataset.
pub struct Rules {
    all: Vec<CustomRule>,
    /// The rules' numbers, in groups that run in this order.
    strata: Vec<Vec<usize>>,
}

impl Rules {
    /// Reads one rule from each file. Fails if one is not a CONSTRUCT that can end, or if no order
    /// of the rules is right. Blocks, and needs a deep stack.
    pub fn read(files: &[DataFile], prefixes: Prefixes) -> Result<Self> {
        let policy = Policy { prefixes, ..Policy::default() };
        let mut all = Vec::new();
        for file in files {
            let rule = CustomRule::read(file, &policy);
            all.push(rule.map_err(|error| in_rule(&file.name(), error))?);
        }
        let dependencies: Vec<_> =
            all.iter().map(|rule| Dependencies::of(&rule.name, &rule.query)).collect();
        let strata = stratify(&dependencies)?;
        Ok(Self { all, strata })
    }

    /// The numbers of the rules that can add to the `goals`, directly or through other rules.
    pub(super) fn leading_to(&self, goals: &Relations) -> BTreeSet<usize> {
        let adding_to = |relations: &Relations| -> Vec<usize> {
            let adds = |rule: &CustomRule| rule.adds.iter().any(|added| relations.overlaps(added));
            (0..self.all.len()).filter(|number| adds(&self.all[*number])).collect()
        };
        reach(adding_to(goals), |number| adding_to(&self.all[*number].reads)).into_iter().collect()
    }

    pub(super) fn get(&self, number: usize) -> &CustomRule {
        &self.all[number]
    }

    /// Adds all that follows by the rules with these numbers to the closure.
    pub(super) fn apply(&self, numbers: &BTreeSet<usize>, closure: &mut Closure) -> Result<()> {
        for stratum in &self.strata {
            let chosen = stratum.iter().filter(|number| numbers.contains(number));
            saturate(chosen.map(|number| &self.all[*number]), closure)?;
        }
        Ok(())
    }
}

/// A rule of the stratum that is being run.
struct Scheduled<'a> {
    rule: &'a CustomRule,
    /// It has not run since what it reads last grew.
    is_due: bool,
    rounds: usize,
}

/// Runs the rules in turn until none of them adds anything.
fn saturate<'a>(rules: impl Iterator<Item = &'a CustomRule>, closure: &mut Closure) -> Result<()> {
    let mut schedule: Vec<_> =
        rules.map(|rule| Scheduled { rule, is_due: true, rounds: 0 }).collect();
    loop {
        let due = schedule.iter_mut().filter(|scheduled| scheduled.is_due);
        let Some(next) = due.min_by_key(|scheduled| scheduled.rounds) else { return Ok(()) };
        let rule = next.rule;
        let grown = rule.apply(closure).map_err(|error| in_rule(&rule.name, error))?;
        next.is_due = false;
        next.rounds += 1;
        if rule.computes_terms && !grown.is_empty() && next.rounds > MAX_ROUNDS {
            return Err(does_not_end(&rule.name));
        }
        for scheduled in &mut schedule {
            if grown.iter().any(|relation| scheduled.rule.reads.overlaps(relation)) {
                scheduled.is_due = true;
            }
        }
    }
}

fn in_rule(name: &str, error: Error) -> Error {
    error.context(format!("the rule `{name}`"))
}

fn does_not_end(name: &str) -> Error {
    let message = format!(
        "the rule `{name}` was stopped, since it still added triples after {MAX_ROUNDS} rounds"
    );
    Code::Unsupported.error(message, "The operator should bound what it computes with a FILTER.")
}

pub(super) struct CustomRule {
    name: String,
    query: Query,
    pub adds: Relations,
    /// It is run again only when one of these has grown.
    pub reads: Relations,
    /// It matches in named graphs.
    pub reads_graphs: bool,
    /// It may give terms that are not in the data, so it may never end.
    computes_terms: bool,
}

impl CustomRule {
    fn read(file: &DataFile, policy: &Policy) -> Result<Self> {
        let checked = CheckedQuery::new(file.text(), policy)?;
        let Some(query @ Query::Construct { template, .. }) = checked.algebra() else {
            let hint = "Write each rule as one CONSTRUCT query in a file of its own.";
            return Err(Code::WrongQueryForm.error("it is not a CONSTRUCT", hint));
        };
        if checked.is_volatile() || template.iter().any(has_blank_node) {
            let message = "it makes something new each time that it runs (a blank node, UUID, \
                           RAND or NOW), so it cannot end";
            let hint =
                "Name new nodes after what they come from, with BIND(IRI(CONCAT(…)) AS ?node).";
            return Err(Code::InvalidArgument.error(message, hint));
        }
        let mut query = query.clone();
        Ok(Self {
            name: file.name(),
            adds: template.iter().map(Relation::of).collect(),
            reads: Reads::of(&query).relations,
            reads_graphs: checked.graphs().reads_named() || checked.graphs().has_own_dataset,
            computes_terms: computes_terms(&mut query),
            query,
        })
    }

    /// Runs the rule once, and gives the relations of the triples that it added.
    fn apply(&self, closure: &mut Closure) -> Result<Vec<Relation>> {
        let snapshot = Snapshot::new(closure.quads.clone(), true);
        let mut predicate_ids = HashSet::new();
        let no_columns: &[&str] = &[];
        Evaluation::new(snapshot.data(), &self.query, no_columns, &[])?.run(|item| {
            if let Item::Triple(triple) = item {
                let fact @ [_, predicate, _] = closure.quads.intern_triple(triple);
                if closure.add(fact)? {
                    predicate_ids.insert(predicate);
                }
            }
            Ok(ControlFlow::Continue(()))
        })?;
        let mut grown = Vec::new();
        for id in predicate_ids {
            if let TermRef::NamedNode(iri) = closure.quads.term(id) {
                grown.push(Relation::of_predicate(iri));
            }
        }
        Ok(grown)
    }
}

/// Whether the query may give terms that are not in the data.
fn computes_terms(query: &mut Query) -> bool {
    struct Search(bool);

    impl Visitor for Search {
        fn pattern(&mut self, pattern: &mut GraphPattern) {
            self.0 |= matches!(pattern, GraphPattern::Extend { .. } | GraphPattern::Group { .. });
        }
    }

    let mut search = Search(false);
    walk::pattern(walk::root(query), &mut search);
    search.0
}
