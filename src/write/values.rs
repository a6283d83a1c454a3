//! Refuses a write with a value that its store would change without a word.

use std::collections::HashMap;

use indexmap::IndexSet;
use oxrdf::vocab::xsd as datatype;
use oxrdf::{Literal, NamedNode, NamedOrBlankNode, Term};
use oxsdatatypes::Duration;
use spargebra::GraphUpdateOperation as Operation;
use spargebra::term::{GraphName, TermPattern};

use crate::cpu;
use crate::error::{Code, Error, Result};
use crate::rdf::{self, truth, xsd};
use crate::router::Call;
use crate::store::{Change, Content, ValueLimits};
use crate::text::clip;

/// Durations that one query tries.
const BATCH: usize = 500;

pub async fn check(call: &Call, change: &Change) -> Result<()> {
    let dataset = call.dataset()?;
    let Some(ValueLimits { alters_upload, alters_update, duration_in_upload, .. }) =
        dataset.dialect().value_limits
    else {
        return Ok(());
    };
    let has_graph_store = dataset.urls().graph_store.is_some();
    let change = change.clone();
    let durations = cpu::run(move || {
        let is_upload = has_graph_store && matches!(change, Change::Fill { .. });
        let mut seen = Seen::new(if is_upload { alters_upload } else { alters_update });
        match &change {
            Change::Fill { content: Content::Triples(triples), .. } => {
                for triple in triples.iter() {
                    seen.add(&triple.subject, &triple.predicate, &triple.object, None)?;
                }
            }
            Change::Update(update) => {
                update
                    .operations()
                    .try_for_each(|operation| check_operation(operation, &mut seen))?;
            }
            Change::Fill { .. } | Change::Delete(_) => {}
        }
        let as_sent = |given: Literal| {
            if is_upload { duration_in_upload(&given).unwrap_or(given) } else { given }
        };
        Ok(Vec::from_iter(seen.durations.into_iter().map(as_sent)))
    });
    for batch in durations.await?.chunks(BATCH) {
        try_durations(call, batch).await?;
    }
    Ok(())
}

/// Versions differ in which durations they misread, so the store is asked to repeat each.
async fn try_durations(call: &Call, durations: &[Literal]) -> Result<()> {
    let row = |(number, literal): (usize, &Literal)| {
        format!("({number} {} {}) ", Literal::from(literal.value()), literal.datatype())
    };
    let rows: String = durations.iter().enumerate().map(row).collect();
    let query = format!(
        "SELECT ?number (STRDT(?text, ?type) AS ?value) {{ VALUES (?number ?text ?type) {{ \
         {rows}}} }}"
    );
    for row in &call.quietly().select(&query, durations.len()).await?.rows {
        let Some(sent) = durations.get(rdf::number(Some(row), 0)? as usize) else { continue };
        let repeated = row[1].as_ref().map(rdf::lexical).unwrap_or_default();
        let is_equal = sent
            .value()
            .parse::<Duration>()
            .is_ok_and(|length| repeated.parse().ok() == Some(length));
        if repeated != sent.value() && !is_equal {
            return Err(altered(sent).with_hint("Send it by graph_post, or write it as a string."));
        }
    }
    Ok(())
}

fn altered(literal: &Literal) -> Error {
    Code::Unsupported.error(
        format!(
            "the store cannot hold {}, and would keep another value in its place",
            clip(&literal.to_string(), 300)
        ),
        "Round or correct the value, or write it as a string.",
    )
}

fn check_operation<'a>(operation: &'a Operation, seen: &mut Seen<'a>) -> Result<()> {
    // A statement between two insertions may have removed the first.
    seen.numbers.clear();
    match operation {
        Operation::InsertData { data } => data.iter().try_for_each(|quad| {
            seen.add(&quad.subject, &quad.predicate, &quad.object, Some(&quad.graph_name))
        }),
        Operation::DeleteInsert { insert, .. } => {
            insert.iter().try_for_each(|quad| match &quad.object {
                TermPattern::Literal(literal) => seen.check(literal),
                _ => Ok(()),
            })
        }
        _ => Ok(()),
    }
}

/// A graph, a subject, a predicate, and a number or a date as text.
type Place<'a> = (Option<&'a GraphName>, &'a NamedOrBlankNode, &'a NamedNode, String);

struct Seen<'a> {
    alters: fn(&Literal) -> bool,
    numbers: HashMap<Place<'a>, &'a Literal>,
    durations: IndexSet<Literal>,
}

impl<'a> Seen<'a> {
    fn new(alters: fn(&Literal) -> bool) -> Self {
        Self { alters, numbers: HashMap::new(), durations: IndexSet::new() }
    }

    fn check(&mut self, literal: &Literal) -> Result<()> {
        if xsd::DURATIONS.contains(&literal.datatype()) {
            self.durations.insert(literal.clone());
        }
        if (self.alters)(literal) { Err(altered(literal)) } else { Ok(()) }
    }

    /// The store indexes numbers and dates by value, so of `1`, `1.0` and `true` under one subject
    /// and predicate it keeps one.
    fn add(
        &mut self,
        subject: &'a NamedOrBlankNode,
        predicate: &'a NamedNode,
        object: &'a Term,
        graph: Option<&'a GraphName>,
    ) -> Result<()> {
        let Term::Literal(literal) = object else { return Ok(()) };
        self.check(literal)?;
        let Some(number) = number(literal).or_else(|| start_of_period(literal)) else {
            return Ok(());
        };
        let first = *self.numbers.entry((graph, subject, predicate, number)).or_insert(literal);
        if first.datatype() == literal.datatype() {
            return Ok(());
        }
        Err(Code::Unsupported.error(
            format!(
                "the store would keep only one of {first} and {literal}, which {subject} has for \
                 {predicate}"
            ),
            "Leave one of them out, or give them different predicates.",
        ))
    }
}

fn number(literal: &Literal) -> Option<String> {
    let number = match literal.datatype() {
        datatype::BOOLEAN => u8::from(truth(literal.value())?).into(),
        datatype::DOUBLE => literal.value().parse::<f64>().ok()?.try_into().ok()?,
        datatype::FLOAT => literal.value().parse::<f32>().ok()?.try_into().ok()?,
        _ => xsd::exact_value(literal)?,
    };
    Some(number.normalized().to_plain_string())
}

/// The same text for a year, and for the month, the day and the moment with which it starts.
fn start_of_period(literal: &Literal) -> Option<String> {
    let kinds = [datatype::G_YEAR, datatype::G_YEAR_MONTH, datatype::DATE, datatype::DATE_TIME];
    let start = literal.value().trim_end_matches("T00:00:00").trim_end_matches("-01");
    kinds.contains(&literal.datatype()).then(|| format!("from {start}"))
}
