//! Chooses the sources to ask for some keys, and writes their sub-queries.

use std::sync::atomic::Ordering::Relaxed;

use indexmap::IndexMap;
use oxrdf::{Term, Variable};
use spargebra::algebra::{GraphPattern, OrderExpression};

use super::keys::Restriction;
use super::{FEW_ROWS, Fragment, Grouping};
use crate::dataset::{Class, Summary};
use crate::federation::algebra::{self, is_subquery};
use crate::federation::draft::{Body, Holder};
use crate::federation::request::Request;
use crate::federation::source::Source;
use crate::federation::survey::Survey;
use crate::sparql::{Printer, Select, walk};

/// The values that can matter of one variable, by their classes.
struct Domain<'a> {
    variable: &'a Variable,
    classes: IndexMap<Class, Vec<Term>>,
}

impl Fragment {
    /// The requests that give all the rows with these keys, each with its expected size. Also
    /// whether they give all its rows.
    pub(super) fn requests(
        &self,
        mut keys: Vec<(usize, Vec<Term>)>,
        is_ranked: bool,
    ) -> (Vec<(Request, u64)>, bool) {
        let columns = &self.profile.columns;
        keys.retain(|(column, _)| columns[*column].key.is_some());
        keys.sort_by_key(|(column, values)| (columns[*column].key, values.len()));
        let domain = |(column, values): (usize, Vec<Term>)| {
            let mut classes = IndexMap::<_, Vec<_>>::new();
            for value in values {
                classes.entry(Class::of(&value)).or_default().push(value);
            }
            Domain { variable: &columns[column].variable, classes }
        };
        let domains: Vec<_> = keys.into_iter().map(domain).collect();

        let holders = &self.draft.holders;
        let mut planned: Vec<_> =
            holders.iter().map(|holder| self.restrictions(holder, &domains)).collect();
        // Sending a key costs about as much as receiving two rows.
        let cost =
            2 * planned.iter().flatten().flatten().map(Restriction::len).sum::<usize>() as u64;
        let spent = self.spent.fetch_add(cost + FEW_ROWS, Relaxed) + cost;
        if self.draft.bound().is_some_and(|bound| bound <= spent) {
            planned.fill_with(|| None);
        }

        let mut requests = Vec::new();
        let mut is_whole = true;
        for (holder, restrictions) in holders.iter().zip(planned) {
            let Some(restrictions) = restrictions else {
                requests.push(self.request(holder, None, is_ranked));
                continue;
            };
            is_whole = false;
            for restriction in &restrictions {
                requests.push(self.request(holder, Some(restriction), is_ranked));
            }
        }
        (requests, is_whole)
    }

    /// A restriction for each request that a source gets. `None` if it is asked for all its rows.
    fn restrictions(&self, holder: &Holder, domains: &[Domain<'_>]) -> Option<Vec<Restriction>> {
        let candidates: Vec<_> =
            domains.iter().map(|domain| self.held_by(holder, domain)).collect();
        if candidates.iter().any(Vec::is_empty) {
            return Some(Vec::new());
        }
        let spellings = self.scope.session.spellings.lock();
        let dialect = holder.source.dialect();
        let may_repeat = self.is_set || self.drops_repeats;
        domains.iter().zip(candidates).find_map(|(domain, values)| {
            Restriction::all(domain.variable, &values, &spellings, dialect, may_repeat)
        })
    }

    /// The values that a source may have.
    fn held_by<'d>(&self, holder: &Holder, domain: &'d Domain<'_>) -> Vec<&'d Term> {
        let range = holder.ranges.get(domain.variable);
        let mut held = Vec::new();
        for (class, values) in &domain.classes {
            if range.is_none_or(|range| range.may_have(*class)) {
                held.extend(values.iter().filter(|value| match value {
                    Term::BlankNode(node) => holder.source.owns(node),
                    Term::Literal(_) => !self.resources.contains(domain.variable),
                    _ => true,
                }));
            }
        }
        held
    }

    /// One request, and the number of rows that it is expected to give.
    fn request(
        &self,
        holder: &Holder,
        restriction: Option<&Restriction>,
        is_ranked: bool,
    ) -> (Request, u64) {
        let mut printer = Printer::default();
        let select = self.select(holder, restriction, is_ranked, &mut printer);
        let is_plain =
            matches!(&self.draft.body, Body::Basic { filters, .. } if filters.is_empty());
        let is_narrowed = restriction.is_some()
            || self.is_set
            || self.grouping.is_some()
            || !self.hints.is_empty();
        let request = Request {
            scope: self.scope.clone(),
            source: holder.source.clone(),
            select,
            printer,
            is_large: is_plain && !is_narrowed && holder.size >= Summary::MANY,
            is_probe: false,
        };
        (request, restriction.map_or(holder.size, |own| holder.size.min(own.len() as u64)))
    }

    /// The sub-query for one source. If it `is_ranked`, the best rows come first.
    pub(super) fn select(
        &self,
        holder: &Holder,
        restriction: Option<&Restriction>,
        is_ranked: bool,
        printer: &mut Printer,
    ) -> Select {
        let source = &holder.source;
        let is_loose = source.dialect().is_loose_with_types;
        // A hint is checked again here, so a store may pass too much, but not too little.
        let hints: Vec<_> = self
            .hints
            .iter()
            .filter(|hint| !(is_loose && Survey::of_expression(hint).is_delicate))
            .collect();
        let is_bare = restriction.is_none() && hints.is_empty() && self.grouping.is_none();
        if let Body::Composite(pattern) = &self.draft.body
            && is_bare
            && is_subquery(pattern)
        {
            return printer.select(pattern);
        }
        let mut body = self.restricted_pattern(source, restriction, printer);
        body.extend(hints.into_iter().map(|hint| printer.filter(hint)));

        let repeats = self.draft.is_basic() && (is_loose || self.scope.repeats_triples(source));
        let mut select = Select { columns: self.asked.clone(), body, ..Select::default() };
        if let Some(grouping) = &self.grouping {
            select.body = self.grouped(grouping, select.body, repeats, printer);
            return select;
        }
        select.distinct = (repeats || self.is_set) && !source.reader.must_not_scan();
        if self.is_set && self.asked.is_empty() {
            // The store would go on looking for a second distinct row.
            select.distinct = false;
            select.limit = Some(1);
        }
        if !is_ranked {
            return select;
        }
        for key in &self.order {
            let value = key.variable.clone().into();
            let key = if key.is_descending {
                OrderExpression::Desc(value)
            } else {
                OrderExpression::Asc(value)
            };
            select.order += &printer.sort_key(&key);
        }
        select
    }

    /// The text of its pattern for one source, with the restriction in front.
    fn restricted_pattern(
        &self,
        source: &Source,
        restriction: Option<&Restriction>,
        printer: &mut Printer,
    ) -> String {
        let mut text = restriction.map(|own| own.print(printer)).unwrap_or_default();
        match &self.draft.body {
            Body::Basic { leaves, filters } => {
                for (number, leaf) in leaves.iter().enumerate() {
                    text += &self.scope.print(source, leaf, printer, number);
                }
                text.extend(filters.iter().map(|condition| printer.filter(condition)));
            }
            Body::Composite(pattern) => {
                let is_flat = restriction.is_none_or(|own| opens_with(pattern, &own.variable));
                text += &if is_flat { printer.elements(pattern) } else { printer.operand(pattern) };
            }
        }
        text
    }

    /// A subquery that aggregates `body`. If that `repeats` solutions, each is counted once.
    fn grouped(
        &self,
        grouping: &Grouping,
        mut body: String,
        repeats: bool,
        printer: &mut Printer,
    ) -> String {
        if repeats {
            let columns = walk::in_scope(&self.draft.body.pattern());
            let once = Select { distinct: true, columns, body, ..Select::default() };
            body = printer.query(&once, "");
        }
        body = format!("{{ {body} }} ");
        for (variable, value) in &grouping.bindings {
            let inner = Box::default();
            let bind = GraphPattern::Extend {
                inner,
                variable: variable.clone(),
                expression: value.clone(),
            };
            body += &printer.elements(&bind);
        }
        printer.aggregation(&body, &grouping.keys, &grouping.aggregates)
    }
}

/// Whether the first element of a group binds a variable, so that its keys can go in front of that.
/// Few stores pass them into a nested group.
fn opens_with(pattern: &GraphPattern, variable: &Variable) -> bool {
    use GraphPattern as P;
    match pattern {
        P::Join { left: first, .. }
        | P::LeftJoin { left: first, .. }
        | P::Minus { left: first, .. }
        | P::Filter { inner: first, .. }
        | P::Extend { inner: first, .. } => opens_with(first, variable),
        _ => algebra::certain_variables(pattern).contains(variable),
    }
}
