//! Refuses a write with a value that its store would change without a word.

use std::collections::HashMap;

use indexmap::IndexSet;
use oxrdf::vocab::xsd as datatype;
use oxrdf::{Literal, NamedNode, NamedOrBlankNode, Term};
use oxsdatatypes::Duration;
use spargebra::GraphUpdateOperation as Operation;
use spargebra::term::{GraphName, TermPattern};

use crate::cpu;
use crate::dataset::Reader;
use crate::error::{Code, Error, Remedy, Result};
use crate::rdf::{parse_boolean, xsd};
use crate::sparql::sparql;
use crate::store::{Change, Content, ValueLimits};
use crate::text::clip;

/// Durations that one query tries.
const BATCH: usize = 500;

pub async fn check(reader: &Reader, change: &Change) -> Result<()> {
    let Some(limits) = reader.dialect().value_limits else { return Ok(()) };
    let is_upload =
        reader.dataset.urls().graph_store.is_some() && matches!(change, Change::Fill { .. });
    let change = change.clone();
    let durations = cpu::run(move || check_values(&change, limits, is_upload)).await?;
    for batch in durations.chunks(BATCH) {
        try_durations(reader, batch).await?;
    }
    Ok(())
}

/// Gives the change's durations as the store will be sent them, since only it can judge those.
fn check_values(change: &Change, limits: ValueLimits, is_upload: bool) -> Result<Vec<Literal>> {
    let mut seen = Seen::new(if is_upload { limits.alters_upload } else { limits.alters_update });
    match change {
        Change::Fill { content: Content::Triples(triples), .. } => {
            for triple in triples.iter() {
                seen.add(&triple.subject, &triple.predicate, &triple.object, None)?;
            }
        }
        Change::Update(update) => {
            for operation in update.operations() {
                check_operation(operation, &mut seen)?;
            }
        }
        Change::Fill { .. } | Change::Delete(_) | Change::Patch { .. } => {}
    }
    let durations = seen.durations.into_iter();
    if !is_upload {
        return Ok(durations.collect());
    }
    Ok(durations.map(|given| (limits.duration_in_upload)(&given).unwrap_or(given)).collect())
}

/// Versions differ in which durations they misread, so the store is asked to repeat each.
async fn try_durations(reader: &Reader, durations: &[Literal]) -> Result<()> {
    let mut rows = Vec::new();
    for (number, duration) in durations.iter().enumerate() {
        let text = Literal::from(duration.value());
        rows.push(sparql!(
            "($number $text $datatype)",
            number,
            text,
            datatype = duration.datatype()
        ));
    }
    let query = sparql!(
        "SELECT ?number (STRDT(?text, ?type) AS ?value) { VALUES (?number ?text ?type) { $rows } }",
        rows
    );
    let repeats = reader.quietly().rows::<(u64, Option<String>)>(&query, durations.len()).await?;
    for (number, repeated) in repeats.items {
        let Some(sent) = durations.get(number as usize) else { continue };
        let repeated = repeated.unwrap_or_default();
        let is_equal = sent
            .value()
            .parse::<Duration>()
            .is_ok_and(|length| repeated.parse().ok() == Some(length));
        if repeated != sent.value() && !is_equal {
            return Err(altered(sent)
                .with_hint("Upload it, or write it as a string.")
                .with_remedy(Remedy::Upload));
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
    seen.by_value.clear();
    match operation {
        Operation::InsertData { data } => {
            for quad in data {
                seen.add(&quad.subject, &quad.predicate, &quad.object, Some(&quad.graph_name))?;
            }
        }
        Operation::DeleteInsert { insert, .. } => {
            for quad in insert {
                if let TermPattern::Literal(literal) = &quad.object {
                    seen.check(literal)?;
                }
            }
        }
        _ => {}
    }
    Ok(())
}

/// A graph, a subject, a predicate, and a number or a date as text.
type Place<'a> = (Option<&'a GraphName>, &'a NamedOrBlankNode, &'a NamedNode, String);

struct Seen<'a> {
    alters: fn(&Literal) -> bool,
    by_value: HashMap<Place<'a>, &'a Literal>,
    durations: IndexSet<Literal>,
}

impl<'a> Seen<'a> {
    fn new(alters: fn(&Literal) -> bool) -> Self {
        Self { alters, by_value: HashMap::new(), durations: IndexSet::new() }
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
        let first = *self.by_value.entry((graph, subject, predicate, number)).or_insert(literal);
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
        datatype::BOOLEAN => u8::from(parse_boolean(literal.value())?).into(),
        datatype::DOUBLE => literal.value().parse::<f64>().ok()?.try_into().ok()?,
        datatype::FLOAT => literal.value().parse::<f32>().ok()?.try_into().ok()?,
        _ => xsd::exact_value(literal)?,
    };
    Some(number.normalized().to_plain_string())
}

/// The same text for a year, and for the month, the day and the moment with which it starts.
fn start_of_period(literal: &Literal) -> Option<String> {
    let kinds = [datatype::G_YEAR, datatype::G_YEAR_MONTH, datatype::DATE, datatype::DATE_TIME];
    if !kinds.contains(&literal.datatype()) {
        return None;
    }
    let start = literal.value().trim_end_matches("T00:00:00").trim_end_matches("-01");
    Some(format!("from {start}"))
}
