//! Asks a store for a part of a query's results, by editing only its solution modifiers.

use std::borrow::Cow;
use std::collections::HashSet;

use spargebra::Query;
use spargebra::algebra::GraphPattern;
use spargebra::term::{NamedNodePattern, TermPattern, TriplePattern};

use super::guard::Checked;
use super::outline::Form;

/// A part of a query's own results.
#[derive(Debug, Clone, Copy, Default)]
pub struct Slice {
    pub offset: u64,
    pub limit: Option<u64>,
    /// Order rows that the query's ORDER BY leaves tied. Stores break ties differently for each
    /// LIMIT, which would repeat some rows across pages and lose others.
    pub break_ties: bool,
}

/// Stores read LIMIT and OFFSET as signed 64-bit numbers, and add them.
const LARGEST: u64 = i64::MAX as u64 / 2;

impl Checked {
    /// The text that gives `slice` of a SELECT.
    ///
    /// A store with a `sort_limit` cannot skip and keep more sorted rows than that in one step.
    pub fn sliced(&self, slice: Slice, sort_limit: Option<u64>) -> Cow<'_, str> {
        let (text, outline) = (self.text(), &self.outline);
        // Under a bare aggregate, Virtuoso applies the outer LIMIT to a limited subquery, and so
        // miscounts.
        if outline.form != Form::Select || (slice.offset == 0 && self.has_one_row()) {
            return text.into();
        }
        let remaining = outline.limit.map(|own| own.saturating_sub(slice.offset));
        let limit = [remaining, slice.limit].into_iter().flatten().min();
        let offset = outline.offset.saturating_add(slice.offset).min(LARGEST);
        let ties: String = self
            .tie_breakers()
            .filter(|_| slice.break_ties)
            .map(|name| format!(" ?{name}"))
            .collect();
        if (limit, offset) == (outline.limit, outline.offset) && ties.is_empty() {
            return text.into();
        }
        let mut window =
            limit.map(|limit| format!(" LIMIT {}", limit.min(LARGEST))).unwrap_or_default();
        if offset > 0 {
            window += &format!(" OFFSET {offset}");
        }
        let (prologue, body) = (&text[..outline.body], &text[outline.body..outline.slice.start]);
        let reach = offset.saturating_add(limit.unwrap_or(0));
        if self.is_ordered() && sort_limit.is_some_and(|most| reach > most) {
            let values = &text[outline.slice.end..outline.end];
            return format!("{prologue}SELECT * WHERE {{ {{ {body}{ties}{values} }} }}{window}")
                .into();
        }
        format!("{prologue}{body}{ties}{window} {}", &text[outline.slice.end..]).into()
    }

    /// The text of a CONSTRUCT with a LIMIT that leaves it at least `triples` triples, if it has
    /// that many. `None` where no such LIMIT is known, or the query's own is as low.
    pub fn limited_to(&self, triples: u64) -> Option<String> {
        let Query::Construct { template, pattern, .. } = self.algebra()? else { return None };
        let outline = &self.outline;
        if outline.limit.is_some_and(|own| own <= triples)
            || !gives_triple_for_each_solution(template, pattern)
        {
            return None;
        }
        let offset =
            if outline.offset > 0 { format!(" OFFSET {}", outline.offset) } else { String::new() };
        let text = self.text();
        Some(format!(
            "{} LIMIT {triples}{offset} {}",
            &text[..outline.slice.start],
            &text[outline.slice.end..]
        ))
    }

    /// `sliced`, which is one of [`Self::sliced`]'s texts, inside a SELECT of its columns and then
    /// `more`.
    pub fn with_more_columns(&self, sliced: &str, more: &str) -> String {
        let (prologue, body) = sliced.split_at(self.outline.body);
        let columns: String = self.columns().iter().map(|name| format!("?{name} ")).collect();
        format!("{prologue}SELECT {columns}{more} WHERE {{ {{ {body}\n}} }}")
    }

    /// Whether the query aggregates without GROUP BY.
    fn has_one_row(&self) -> bool {
        use GraphPattern as P;
        let Some(Query::Select { pattern, .. }) = self.algebra() else { return false };
        let (mut pattern, mut projections) = (pattern, 0);
        loop {
            projections += usize::from(matches!(pattern, P::Project { .. }));
            pattern = match pattern {
                P::Group { variables, .. } => return variables.is_empty(),
                P::Project { inner, .. } if projections == 1 => inner,
                P::Slice { inner, .. }
                | P::Distinct { inner }
                | P::Reduced { inner }
                | P::OrderBy { inner, .. }
                | P::Extend { inner, .. }
                | P::Filter { inner, .. } => inner,
                _ => return false,
            };
        }
    }

    /// Whether its LIMIT is zero.
    pub fn asks_for_nothing(&self) -> bool {
        self.outline.limit == Some(0)
    }

    pub fn is_ordered(&self) -> bool {
        self.outline.sort_keys.is_some()
    }

    /// Whether two different rows may be equal under the query's ORDER BY.
    pub fn may_tie(&self) -> bool {
        self.tie_breakers().next().is_some()
    }

    fn tie_breakers(&self) -> impl Iterator<Item = &String> {
        let keys = self.outline.sort_keys.as_ref();
        self.columns().iter().filter(move |column| keys.is_some_and(|keys| !keys.contains(column)))
    }
}

/// Whether no two solutions give the same triples: the pattern has only triple patterns and
/// filters, so its solutions differ in some variable, and one triple of the template is valid for
/// each and shows that difference.
fn gives_triple_for_each_solution(template: &[TriplePattern], pattern: &GraphPattern) -> bool {
    use GraphPattern as P;
    let mut matched = Vec::new();
    let mut pending = vec![pattern];
    while let Some(pattern) = pending.pop() {
        match pattern {
            P::Bgp { patterns } => matched.extend(patterns),
            P::Join { left, right } => pending.extend([&**left, right]),
            P::Graph { name: NamedNodePattern::NamedNode(_), inner }
            | P::Filter { inner, .. }
            | P::OrderBy { inner, .. }
            | P::Project { inner, .. }
            | P::Slice { inner, .. } => pending.push(inner),
            _ => return false,
        }
    }
    let places = |triple: &TriplePattern| {
        [triple.subject.clone(), triple.predicate.clone().into(), triple.object.clone()]
    };
    let is_constant =
        |place: &TermPattern| matches!(place, TermPattern::NamedNode(_) | TermPattern::Literal(_));
    let open: HashSet<_> = matched
        .iter()
        .flat_map(|triple| places(triple))
        .filter(|place| !is_constant(place))
        .collect();
    // A variable that has stood in a place, or in the predicate's, is bound to what may stand
    // there.
    let is_valid_at = |place: &TermPattern, position: usize| match place {
        TermPattern::NamedNode(_) => true,
        TermPattern::Literal(_) => position == 2,
        TermPattern::Variable(_) => matched.iter().map(|triple| places(triple)).any(|own| {
            own[1] == *place || own[position] == *place || (position == 2 && own[0] == *place)
        }),
        TermPattern::BlankNode(_) | TermPattern::Triple(_) => false,
    };
    template.iter().map(places).any(|own| {
        own.iter().enumerate().all(|(position, place)| is_valid_at(place, position))
            && open.iter().all(|place| own.contains(place))
    })
}
