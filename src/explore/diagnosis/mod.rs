//! Why a query's answer is empty.
//!
//! Each claim rests on a query that the store answered for this purpose. Samples only supply
//! suggestions.

mod joins;
mod patterns;
mod terms;

use std::sync::Arc;
use std::time::Duration;

use futures_util::future::join_all;
use oxrdf::vocab::rdf;
use oxrdf::{Literal, Term, Variable};
use parking_lot::Mutex;
use schemars::JsonSchema;
use serde::Serialize;
use spargebra::term::TermPattern;

use crate::cpu;
use crate::error::Result;
use crate::rdf::{Row, lexical};
use crate::router::Call;
use crate::sparql::{Checked, Form};
use crate::text::clip;
use patterns::{Branch, Pattern};

/// Under the two seconds that are promised, with room for the reply.
const TIME: Duration = Duration::from_millis(1800);

/// Probes at a time. More would take other callers' slots.
const AT_ONCE: usize = 3;
const MAX_CAUSES: usize = 5;

#[derive(Debug, Clone, PartialEq, Serialize, JsonSchema)]
pub struct Cause {
    kind: Kind,
    message: String,
    suggestion: Option<String>,
}

#[derive(Debug, Clone, Copy, PartialEq, Serialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
enum Kind {
    UnknownPredicate,
    UnknownClass,
    UnknownIri,
    LanguageTag,
    Datatype,
    Reversed,
    MissingGraph,
    OtherDataset,
    EmptyPattern,
    EmptyDataset,
}

impl Cause {
    pub fn unmatched(pattern: &str) -> Self {
        let message = format!(
            "None of the datasets matches `{}`. Ask one of them for that pattern alone, to learn \
             why.",
            clip(pattern, 300)
        );
        Self { kind: Kind::EmptyPattern, message, suggestion: None }
    }
}

/// The causes that are found in time. It never fails.
pub async fn diagnose(call: &Call, query: &Arc<Checked>) -> Vec<Cause> {
    if let Some(dataset) = call.dataset().ok().filter(|dataset| dataset.is_empty()) {
        let message = format!(
            "The dataset `{}` is empty. dataset_list says which of its files hold no triples.",
            dataset.name
        );
        return vec![Cause { kind: Kind::EmptyDataset, message, suggestion: None }];
    }
    let (call, query, causes) = (call.quietly(), query.clone(), Mutex::default());
    let is_ask = query.form() == Form::Ask;
    let examine = async {
        let Some((from, branches)) = cpu::run(move || {
            Ok(query.algebra().filter(|_| !query.asks_for_nothing()).map(patterns::read))
        })
        .await?
        else {
            return Ok(());
        };
        let doctor = Doctor { call: &call, from, causes: &causes };
        for branch in &branches {
            doctor.examine(branch).await?;
        }
        Result::<()>::Ok(())
    };
    let _ = tokio::time::timeout(TIME.min(call.time_left().mul_f32(0.8)), examine).await;
    let mut causes = causes.into_inner();
    // That nothing matches is all that a false ASK says anyway.
    causes.retain(|cause: &Cause| !is_ask || cause.kind != Kind::EmptyPattern);
    causes.sort_by_key(|cause| cause.kind == Kind::EmptyPattern);
    causes.truncate(MAX_CAUSES);
    causes
}

struct Doctor<'a> {
    call: &'a Call,
    /// The query's FROM clauses.
    from: String,
    causes: &'a Mutex<Vec<Cause>>,
}

impl Doctor<'_> {
    async fn examine(&self, branch: &Branch) -> Result<()> {
        let (mut failing, mut refusal) = (Vec::new(), None);
        for patterns in branch.patterns.chunks(AT_ONCE) {
            let outcomes = join_all(
                patterns.iter().map(|pattern| self.matches(std::slice::from_ref(pattern))),
            )
            .await;
            // A store may refuse one probe, such as a path with both ends free.
            refusal = refusal.or(outcomes.iter().find_map(|outcome| outcome.clone().err()));
            failing.extend(
                patterns
                    .iter()
                    .zip(outcomes)
                    .filter(|(_, matches)| matches!(matches, Ok(false)))
                    .map(|(pattern, _)| pattern),
            );
        }
        if failing.is_empty() {
            return match refusal {
                Some(error) if branch.patterns.len() == 1 => Err(error),
                _ => self.examine_join(branch).await,
            };
        }
        for pattern in failing {
            let is_explained = self.unknown_terms(pattern).await?
                || self.wrong_graph(pattern).await?
                || self.wrong_literal(pattern, &[]).await?;
            if !is_explained && !self.reversed(pattern, &[pattern.swapped()]).await? {
                let advice = match &pattern.object {
                    TermPattern::Literal(_) => "Check that value; entity_search finds names.",
                    _ if pattern.is(rdf::TYPE) => {
                        "If its subclasses have instances, use inferenceLevel rdfs."
                    }
                    _ => "Its IRIs exist, but not together.",
                };
                self.report(
                    Kind::EmptyPattern,
                    format!("Nothing matches `{pattern}`. {advice}"),
                    None,
                );
            }
        }
        Ok(())
    }

    async fn wrong_graph(&self, pattern: &Pattern) -> Result<bool> {
        let dialect = self.call.dataset()?.dialect();
        if dialect.lacks_named_graphs || matches!(pattern.subject, TermPattern::Literal(_)) {
            return Ok(false);
        }
        let page = self
            .call
            .select(
                &format!(
                    "SELECT DISTINCT ?_graph {} LIMIT 2",
                    dialect.in_any_graph(&pattern.triple(), "_graph")
                ),
                2,
            )
            .await?;
        let graphs: Vec<_> = page.rows.iter().filter_map(|row| row.first()?.as_ref()).collect();
        let advice = match graphs.as_slice() {
            _ if page.rows.is_empty() => return Ok(false),
            [] => "the default graph. Leave out GRAPH and FROM".into(),
            [only] => format!(
                "a graph that the query does not look in. Put it inside GRAPH {only} {{ }}, or \
                 GRAPH ?g {{ }} for any"
            ),
            _ => "several graphs that the query does not look in. Put it inside GRAPH ?g { }, \
                  with a variable of its own"
                .to_owned(),
        };
        self.report(
            Kind::MissingGraph,
            format!("`{}` matches in {advice}.", pattern.triple()),
            graphs.first().map(|graph| lexical(graph).into()),
        );
        Ok(true)
    }

    /// Looks for the pattern's literal as another kind of term, in a match of the patterns `beside`
    /// it.
    async fn wrong_literal(&self, pattern: &Pattern, beside: &[Pattern]) -> Result<bool> {
        let TermPattern::Literal(given) = &pattern.object else { return Ok(false) };
        let open = Pattern { object: Variable::new_unchecked("_value").into(), ..pattern.clone() };
        let by_value = if given.value().parse::<f64>().is_ok_and(f64::is_finite) {
            format!(" || ?_value = {}", given.value().trim_end_matches('.'))
        } else {
            String::new()
        };
        let query = format!(
            "SELECT ?_value {} {{ {}{open} FILTER(STR(?_value) = {}{by_value}) }}",
            self.from,
            joined(beside),
            Literal::from(given.value())
        );
        let Some(found) = first(self.call, &query).await?.and_then(|row| row.into_iter().next()?)
        else {
            return Ok(false);
        };

        // Virtuoso keeps a string with its datatype spelt out apart from one without.
        let written = if found == given.clone().into() {
            format!("{found}^^{}", given.datatype())
        } else {
            found.to_string()
        };
        let suggestion =
            if found.is_named_node() { lexical(&found).into() } else { written.clone() };
        self.report(
            mismatch(given, &found),
            format!(
                "The data has {written}, which is not the same term as {given}. Use that, or \
                 compare with STR()."
            ),
            Some(suggestion),
        );
        Ok(true)
    }

    /// Reports `pattern` if `mended`, in which it is the other way round, matches.
    async fn reversed(&self, pattern: &Pattern, mended: &[Pattern]) -> Result<bool> {
        // That a class has a type or a superclass of its own is no sign of a mistake.
        let is_reversed = !(pattern.leads_to_class()
            && matches!(pattern.object, TermPattern::NamedNode(_)))
            && self.matches(mended).await?;
        if is_reversed {
            self.report(
                Kind::Reversed,
                format!(
                    "`{}` matches with its subject and object swapped. That asks something else: \
                     if the direction is as you meant, the empty answer is right.",
                    pattern.triple()
                ),
                Some(pattern.swapped().triple()),
            );
        }
        Ok(is_reversed)
    }

    async fn matches(&self, patterns: &[Pattern]) -> Result<bool> {
        if patterns
            .iter()
            .any(|pattern| matches!(pattern.subject, TermPattern::Literal(_)) && !pattern.is_path())
        {
            return Ok(false);
        }
        Ok(first(
            self.call,
            &format!("SELECT (1 AS ?_one) {} {{ {} }}", self.from, joined(patterns)),
        )
        .await?
        .is_some())
    }

    fn report(&self, kind: Kind, message: String, suggestion: Option<String>) {
        let cause = Cause {
            kind,
            message: clip(&message, 600).into(),
            suggestion: suggestion.filter(|text| text.len() < 1000),
        };
        let mut causes = self.causes.lock();
        match causes.iter_mut().find(|known| known.message == cause.message) {
            Some(known) => *known = cause,
            None => causes.push(cause),
        }
    }
}

fn mismatch(given: &Literal, found: &Term) -> Kind {
    let has_language = given.language().is_some()
        || matches!(found, Term::Literal(found) if found.language().is_some());
    if has_language { Kind::LanguageTag } else { Kind::Datatype }
}

fn joined(patterns: &[Pattern]) -> String {
    patterns.iter().map(|pattern| format!("{pattern} . ")).collect()
}

/// The first row of an answer. The store is asked for no second one, which it might look for at
/// length.
async fn first(call: &Call, query: &str) -> Result<Option<Row>> {
    Ok(call.select(&format!("{query} LIMIT 1"), 1).await?.rows.first().cloned())
}
