//! Parts of a query that one source answers whole, and the bindings that travel with any request.

use std::cell::RefCell;
use std::collections::HashSet;

use futures_util::future::try_join_all;
use oxrdf::{Term, Variable};
use spargebra::algebra::GraphPattern;

use super::correlated;
use super::domain::{Domains, Table};
use super::keys::{Key, integer_filter};
use super::plan::Context;
use super::scope::{self, Scope};
use super::source::{MANY, Request, Source};
use super::survey::{self, Survey};
use crate::error::{Code, Result};
use crate::sparql::{Printer, Select};

/// Values in one VALUES clause, and their text. Virtuoso takes 4,000 values, and Jetty a form of
/// 200 kB.
const BATCH: usize = 1_000;
const BATCH_BYTES: usize = 100_000;

/// Past this many batches, it is likely cheaper to fetch a pattern whole.
const MAX_VALUES: usize = 100 * BATCH;

/// How a request is cut down to the solutions that can matter.
pub struct Restriction<'a> {
    pub context: &'a Context,
    /// Variables that each solution binds, with whether a literal can stand there.
    pub certain: Vec<(Variable, bool)>,
    /// The matches that there are without it, if that is known.
    pub matches: Option<u64>,
    /// The rows are a set.
    pub may_repeat: bool,
}

impl Scope<'_> {
    /// The pattern's solutions, if one source can give them all.
    pub async fn ship(
        &self,
        pattern: &mut GraphPattern,
        context: &Context,
    ) -> Result<Option<Table>> {
        let Some((source, survey)) = self.sole_source(pattern, context) else { return Ok(None) };
        let printer = RefCell::new(Printer::default());
        let is_read_outside = |name: &Variable| {
            self.run.mentions.as_ref().is_none_or(|all| all.get(name) != survey.mentions.get(name))
        };
        let is_subquery = matches!(
            pattern,
            GraphPattern::Slice { .. }
                | GraphPattern::Distinct { .. }
                | GraphPattern::Reduced { .. }
                | GraphPattern::Project { .. }
                | GraphPattern::OrderBy { .. }
        );
        let columns: Vec<_> = survey::in_scope(pattern)
            .into_iter()
            .filter(|name| is_subquery || is_read_outside(name))
            .collect();
        // A subquery with a LIMIT might pick other rows for each batch.
        let certain = survey::certain(pattern)
            .into_iter()
            .filter(|name| !survey.has_slice && columns.contains(name))
            .map(|name| (name, true));
        let restriction =
            Restriction { context, certain: certain.collect(), matches: None, may_repeat: false };
        let bodies = self.bindings(source, &restriction, &printer);
        let filters = filters(source, &restriction, &printer);
        let select = |values: &String| {
            let mut printer = printer.borrow_mut();
            if is_subquery && values.is_empty() && filters.is_empty() {
                return printer.select(pattern);
            }
            let body = format!("{values}{}{filters}", printer.operand(pattern));
            Select {
                distinct: false,
                columns: columns.clone(),
                body,
                order: String::new(),
                offset: 0,
                limit: context.limit,
            }
        };
        let shown = || Printer::keeping_names().elements(pattern);
        let mut table =
            self.ask(source, bodies.iter().map(select).collect(), &printer, &shown).await?;
        if bodies.is_empty() {
            table.columns = columns;
        }
        table.restrict(&context.domains);
        Ok(Some(table))
    }

    fn sole_source(
        &self,
        pattern: &mut GraphPattern,
        context: &Context,
    ) -> Option<(&Source, Survey)> {
        if context.is_correlated || context.graph.is_some() {
            return None;
        }
        let survey = Survey::of(pattern);
        let source = match self.sources.as_slice() {
            [only] => only,
            _ if survey.sees_everything
                || survey.requires_store
                || self.estimate(pattern, None) == 0 =>
            {
                return None;
            }
            _ => {
                let mut leaves = Vec::new();
                scope::collect(pattern, None, &mut leaves, &mut Vec::new());
                let holders: HashSet<_> =
                    leaves.iter().flat_map(|leaf| self.holders(leaf)).collect();

                let only = &self.sources[*holders.iter().next().filter(|_| holders.len() == 1)?];
                Some(only).filter(|only| !only.dialect.repeats_triples())?
            }
        };
        // A service whose IRI has a fragment is no address, but a part of the store that is asked.
        let is_its_own = |iri: &String| {
            source.dialect.local_services.contains(&iri.as_str())
                || (source.is_outside && iri.contains('#'))
        };
        let has_work = survey.reads_data || survey.requires_store || !survey.services.is_empty();
        let stays_here = survey.requires_local_evaluation
            || (survey.is_misjudged && source.dialect.is_loose_with_types);
        let can_run = survey.services.iter().all(is_its_own)
            && (!stays_here || survey.requires_store || source.is_outside);
        (has_work && can_run).then_some((&**source, survey))
    }

    /// Sends the selects side by side, and gives all their rows.
    pub async fn ask(
        &self,
        source: &Source,
        selects: Vec<Select>,
        printer: &RefCell<Printer>,
        shown: &dyn Fn() -> String,
    ) -> Result<Table> {
        let request = |select| {
            source.select(
                self.run,
                Request { select, printer, from: &self.from, until: self.until, shown },
            )
        };
        let tables = try_join_all(selects.into_iter().map(request)).await?;
        Ok(tables
            .into_iter()
            .reduce(|all, more| Table { rows: [all.rows, more.rows].concat(), ..all })
            .unwrap_or_default())
    }

    /// What to put in front of the pattern, once for each request that it takes. No solution
    /// matches two of them.
    pub fn bindings(
        &self,
        source: &Source,
        restriction: &Restriction<'_>,
        printer: &RefCell<Printer>,
    ) -> Vec<String> {
        let terms = self.run.terms.borrow();
        let mut known: Vec<_> = restriction
            .certain
            .iter()
            .filter_map(|(name, takes_literals)| {
                Some((restriction.context.domains.get(name)?, name, *takes_literals))
            })
            .collect();
        known.sort_by_key(|(domain, name, _)| (domain.len(), name.as_str()));
        let batches = |(domain, name, takes_literals): (
            &std::rc::Rc<super::domain::Domain>,
            &Variable,
            bool,
        )| {
            // Sending a value costs about as much as receiving a row.
            if domain.len() > MAX_VALUES
                || restriction.matches.is_some_and(|matches| {
                    matches < MANY && matches <= 2 * domain.len() as u64 && !domain.is_empty()
                })
            {
                return None;
            }
            let (name, mut values, mut has_blank_nodes) =
                (printer.borrow_mut().variable(name), Vec::new(), false);
            let mut integers = Vec::new();
            for id in domain.iter() {
                match terms.term(*id) {
                    Term::BlankNode(node) => has_blank_nodes |= source.owns(node),
                    Term::Literal(_) if !takes_literals => {}
                    _ => match Key::of(&terms, *id, &source.dialect, restriction.may_repeat)? {
                        Key::Spellings(spellings) => values.extend(spellings),
                        Key::Integer(number) => integers.push(number),
                    },
                }
            }
            values.sort();
            let longest = values.iter().map(String::len).max().unwrap_or(1);
            let batches = values
                .chunks((BATCH_BYTES / longest).clamp(1, BATCH))
                .map(|batch| format!("VALUES {name} {{ {} }} ", batch.join(" ")));
            let batches =
                batches.chain((!integers.is_empty()).then(|| integer_filter(&name, integers)));
            // A query can name no blank node, so all of them are asked for.
            Some(
                batches
                    .chain(has_blank_nodes.then(|| format!("FILTER(isBlank({name})) ")))
                    .collect(),
            )
        };
        known.into_iter().find_map(batches).unwrap_or_else(|| vec![String::new()])
    }

    pub async fn call_service(
        &self,
        pattern: &mut GraphPattern,
        context: Context,
    ) -> Result<Domains> {
        let mentions = Survey::of(pattern).mentions;
        let GraphPattern::Service { name, inner, silent } = pattern else {
            return Ok(Domains::new());
        };
        let is_outer = |name: &Variable| {
            self.run.mentions.as_ref().is_none_or(|all| all.get(name) != mentions.get(name))
        };
        if context.is_correlated && correlated::reads_outside(inner, &is_outer) {
            let in_service = |part| GraphPattern::Service {
                name: name.clone(),
                inner: Box::new(part),
                silent: *silent,
            };
            *pattern = correlated::push_down(std::mem::take(&mut **inner), &is_outer, &in_service);
            return self.fetch(pattern, Context { graph: None, ..context }).await;
        }
        let (scope, silent, mut inner) =
            (self.service(name, *silent)?, *silent, std::mem::take(&mut **inner));

        let context = Context { graph: None, is_correlated: false, is_awaited: false, ..context };
        let solve = async {
            if let Some(table) = scope.ship(&mut inner, &context).await? {
                return Ok(table);
            }
            scope.fetch(&mut inner, context.clone()).await?;
            let mut table = scope.evaluate(&inner)?;
            table.restrict(&context.domains);
            Result::<_>::Ok(table)
        };
        match solve.await {
            Ok(table) => Ok(self.put_table(pattern, &table)),
            Err(error)
                if silent
                    && matches!(
                        error.code,
                        Code::StoreError | Code::Unreachable | Code::Timeout | Code::Busy
                    ) =>
            {
                self.run.reader.context.note_read(false);
                self.run.reader.context.warn(format!(
                    "A SERVICE SILENT was skipped, so the answer may be partial: {error}."
                ));
                *pattern = GraphPattern::default();
                Ok(Domains::new())
            }
            Err(error) => Err(error),
        }
    }
}

/// The known conditions on variables that the request binds.
pub fn filters(
    source: &Source,
    restriction: &Restriction<'_>,
    printer: &RefCell<Printer>,
) -> String {
    let is_certain =
        |name: &Variable| restriction.certain.iter().any(|(certain, _)| certain == name);
    let fitting = restriction
        .context
        .filters
        .iter()
        .filter(|filter| filter.survey.mentions.keys().all(is_certain));
    // It is checked again here, so a store may pass too much, but not too little.
    let safe =
        fitting.filter(|filter| !(filter.survey.is_delicate && source.dialect.is_loose_with_types));
    safe.map(|filter| printer.borrow_mut().filter(&filter.condition)).collect()
}
