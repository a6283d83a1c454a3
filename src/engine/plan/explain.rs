//! A plan as text.

use itertools::Itertools;
use oxrdf::{NamedNode, Term};
use spargebra::algebra::PropertyPathExpression;

use super::{Fetch, Flow, HashJoin, Keys, Plan, Stash, Step};
use crate::engine::expression::Expression;
use crate::engine::logical::{Aggregate, Outcome, Scan, Selection};
use crate::engine::slot::{Place, Slot};
use crate::engine::supplier::Pace;
use crate::engine::terms::Terms;
use crate::graph::Id;

/// A longer list of constants is shown as its length.
const MAX_LISTED: usize = 5;

/// One line for each step, in the order in which they run. `show` writes a term.
pub fn explain(plan: &Plan, terms: &Terms<'_>, show: &dyn Fn(&Term) -> String) -> String {
    let mut printer = Printer { plan, terms, show, text: String::new() };
    match &plan.steps[..] {
        [] => printer.line(0, "one empty row"),
        [Step::Subquery { steps, .. }] => printer.steps(0, steps),
        steps => printer.steps(0, steps),
    }
    printer.text
}

struct Printer<'a> {
    plan: &'a Plan,
    terms: &'a Terms<'a>,
    show: &'a dyn Fn(&Term) -> String,
    text: String,
}

impl Printer<'_> {
    fn line(&mut self, depth: usize, line: &str) {
        self.text += &format!("{:indent$}{line}\n", "", indent = 2 * depth);
    }

    fn steps(&mut self, depth: usize, steps: &[Step]) {
        for step in steps {
            self.line(depth, &self.heading(step));
            match step {
                Step::Union { branches, .. } => {
                    for branch in branches {
                        self.line(depth + 1, "branch");
                        self.steps(depth + 2, branch);
                    }
                }
                Step::Optional { steps, .. }
                | Step::Exists { steps, .. }
                | Step::Subquery { steps, .. }
                | Step::HashJoin(HashJoin { steps, .. })
                | Step::Adaptive { lookups: steps, .. } => self.steps(depth + 1, steps),
                _ => {}
            }
        }
    }

    fn heading(&self, step: &Step) -> String {
        match step {
            Step::Scan { scan, is_test: true, .. } => format!("test {}", self.scan(scan)),
            Step::Scan { scan, estimate, .. } => {
                format!("scan {} {}", self.scan(scan), factor(*estimate))
            }
            Step::Path { path, estimate, .. } => format!(
                "path {} {} {}{} {}",
                self.place(path.subject),
                self.path(&path.expression),
                self.place(path.object),
                self.graph(path.graph),
                factor(*estimate)
            ),
            Step::Values(table) => {
                format!("values {} (×{})", self.slots(&table.columns), table.rows.len())
            }
            Step::Fetch(number) => self.fetch(&self.plan.fetches[*number]),
            Step::Request(numbers) => format!("send {} of the next fetches at once", numbers.len()),
            Step::NamedGraph(name) => format!("named graph {}", self.place(*name)),
            Step::Keys(slot, Keys::Predicates) => format!("each predicate {}", self.slot(*slot)),
            Step::Keys(slot, Keys::ObjectsOf(predicate)) => {
                format!("each object {} of {}", self.slot(*slot), self.term(*predicate))
            }
            Step::Count { scan, targets } => {
                format!("count {} in the index as {}", self.scan(scan), self.slots(targets))
            }
            Step::Filter(condition) => format!("filter {}", self.expression(condition)),
            Step::Bind(slot, value) if self.expression(value) == self.slot(*slot) => {
                format!("take {} from outside", self.slot(*slot))
            }
            Step::Bind(slot, value) => {
                format!("bind {} as {}", self.expression(value), self.slot(*slot))
            }
            Step::Hide(stashes) => format!("hide {}", self.stashes(stashes)),
            Step::Restore(stashes) => format!("restore {}", self.stashes(stashes)),
            Step::Union { .. } => "union".into(),
            Step::Optional { .. } => "optional".into(),
            Step::Exists { outcome: Outcome::KeepMatched, .. } => "exists".into(),
            Step::Exists { outcome: Outcome::KeepUnmatched, .. } => "not exists".into(),
            Step::Exists { outcome: Outcome::Bind(slot), .. } => {
                format!("exists as {}", self.slot(*slot))
            }
            Step::Subquery { passed, .. } if passed.is_empty() => "subquery".into(),
            Step::Subquery { passed, .. } => format!("subquery for each {}", self.slots(passed)),
            Step::HashJoin(join) => self.hash_join(join),
            Step::Adaptive { join, .. } => {
                format!("look up, or if that is slow {}", self.hash_join(join))
            }
            Step::Aggregate(aggregation) => {
                let aggregates = aggregation.aggregates.iter().map(|each| self.aggregate(each));
                let keys = self.clause("by", &aggregation.keys);
                format!("group{keys}{}", aggregates.format(""))
            }
            Step::Sort { selection, .. } => self.sort(selection),
            Step::Distinct(columns) => format!("distinct {}", self.slots(columns)),
            Step::Slice { offset: 0, limit: Some(limit) } => format!("limit {limit}"),
            Step::Slice { offset, limit: Some(limit) } => format!("offset {offset} limit {limit}"),
            Step::Slice { offset, limit: None } => format!("offset {offset}"),
        }
    }

    fn fetch(&self, fetch: &Fetch) -> String {
        let keys: Vec<_> = fetch.keys.iter().map(|column| fetch.supplied.slots[*column]).collect();
        let pace = match fetch.flow {
            Flow::Free(Pace::Enough(_)) if !fetch.is_requested => " a part at a time",
            Flow::Free(Pace::Top(_)) => " best first",
            _ => "",
        };
        let keys = self.clause("by", &keys);
        let source = fetch.supplied.supplier.describe();
        format!("fetch{keys}{pace} {} {source}", factor(fetch.estimate))
    }

    fn hash_join(&self, join: &HashJoin) -> String {
        let keys = self.clause("on", &join.matching.keys);
        let mut text = format!("hash join{keys}{}", self.clause("given", &join.passed));
        for equality in &join.matching.equalities {
            let outer = self.expression(&equality.outer);
            text += &format!(" where {outer} = {}", self.expression(&equality.inner));
        }
        text
    }

    fn aggregate(&self, aggregate: &Aggregate) -> String {
        let distinct = if aggregate.is_distinct { "DISTINCT " } else { "" };
        let argument = aggregate.argument.as_ref().map_or("*".into(), |own| self.expression(own));
        format!(", {}({distinct}{argument}) as {}", aggregate.name, self.slot(aggregate.target))
    }

    fn sort(&self, selection: &Selection) -> String {
        let conditions = selection.order.iter().map(|condition| {
            let key = self.expression(&condition.key);
            if condition.is_descending { format!("DESC({key})") } else { key }
        });
        let distinct = if selection.is_distinct { " distinct" } else { "" };
        let action = match selection.limit {
            Some(limit) => format!("top {}", selection.offset.saturating_add(limit)),
            None => "sort".into(),
        };
        format!("{action}{distinct} by {}", conditions.format(" "))
    }

    fn expression(&self, expression: &Expression) -> String {
        use Expression as E;
        let operands = expression.operands().into_iter().map(|operand| self.expression(operand));
        let operands: Vec<_> = operands.collect();
        let infix = |operator: &str| match &operands[..] {
            [sole] => sole.clone(),
            _ => format!("({})", operands.join(&format!(" {operator} "))),
        };
        let call = |name: &str| format!("{name}({})", operands.join(", "));
        match expression {
            E::Constant(id, _) => self.term(*id),
            E::Variable(slot) => self.slot(*slot),
            E::Bound(slot) => format!("BOUND({})", self.slot(*slot)),
            E::Not(_) => format!("!{}", operands[0]),
            E::Respelt(..) => operands[0].clone(),
            E::Negate(_) => format!("-{}", operands[0]),
            E::Plus(_) => format!("+{}", operands[0]),
            E::And(_) => infix("&&"),
            E::Or(none) if none.is_empty() => "false".into(),
            E::Or(_) => infix("||"),
            E::Compare(comparison, _) => infix(&comparison.to_string()),
            E::Arithmetic(operator, _) => infix(&operator.to_string()),
            E::If(_) => call("IF"),
            E::Coalesce(_) => call("COALESCE"),
            E::SameTerm(_) => call("sameTerm"),
            E::Call(function, _) => call(&function.to_string()),
            E::In(..) => membership(&operands[0], &operands[1..]),
            E::OneOf(_, ids) => {
                membership(&operands[0], &ids.iter().map(|id| self.term(*id)).collect_vec())
            }
        }
    }

    fn path(&self, path: &PropertyPathExpression) -> String {
        use PropertyPathExpression as P;
        let name = |iri: &NamedNode| (self.show)(&iri.clone().into());
        match path {
            P::NamedNode(iri) => name(iri),
            P::Reverse(inner) => format!("(^{})", self.path(inner)),
            P::Sequence(a, b) => format!("({}/{})", self.path(a), self.path(b)),
            P::Alternative(a, b) => format!("({}|{})", self.path(a), self.path(b)),
            P::ZeroOrMore(inner) => format!("{}*", self.path(inner)),
            P::OneOrMore(inner) => format!("{}+", self.path(inner)),
            P::ZeroOrOne(inner) => format!("{}?", self.path(inner)),
            P::NegatedPropertySet(iris) => format!("!({})", iris.iter().map(name).join("|")),
        }
    }

    fn scan(&self, scan: &Scan) -> String {
        scan.triple.map(|place| self.place(place)).join(" ") + &self.graph(scan.graph)
    }

    fn graph(&self, graph: Option<Place>) -> String {
        graph.map(|name| format!(" in {}", self.place(name))).unwrap_or_default()
    }

    /// Nothing if there are no slots.
    fn clause(&self, word: &str, slots: &[Slot]) -> String {
        if slots.is_empty() { String::new() } else { format!(" {word} {}", self.slots(slots)) }
    }

    fn stashes(&self, stashes: &[Stash]) -> String {
        stashes.iter().map(|stash| self.slot(stash.slot)).join(" ")
    }

    fn slots(&self, slots: &[Slot]) -> String {
        slots.iter().map(|slot| self.slot(*slot)).join(" ")
    }

    fn slot(&self, slot: Slot) -> String {
        self.plan.layout.name(slot)
    }

    fn place(&self, place: Place) -> String {
        match place {
            Place::Constant(id) => self.term(id),
            Place::Variable(slot) => self.slot(slot),
        }
    }

    fn term(&self, id: Id) -> String {
        self.terms.term(id).map(|term| (self.show)(&term)).unwrap_or_default()
    }
}

fn membership(operand: &str, members: &[String]) -> String {
    if members.len() > MAX_LISTED {
        return format!("({operand} IN {} values)", members.len());
    }
    format!("({operand} IN ({}))", members.join(", "))
}

/// By how much a step is expected to multiply the number of rows.
fn factor(estimate: f64) -> String {
    let digits = if estimate >= 10.0 || estimate.fract() == 0.0 { 0 } else { 2 };
    format!("(×{estimate:.digits$})")
}
