//! Refuses a write with a value that its store would change without a word.

use std::collections::HashMap;

use oxrdf::vocab::xsd as datatype;
use oxrdf::{Literal, NamedNode, NamedOrBlankNode, Term};
use spargebra::GraphUpdateOperation as Operation;
use spargebra::term::{GraphName, TermPattern};

use crate::cpu;
use crate::error::{Code, Result};
use crate::rdf::{truth, xsd};
use crate::router::Call;
use crate::store::{Change, Content, ValueLimits};
use crate::text::clip;

pub async fn check(call: &Call, change: &Change) -> Result<()> {
    let dataset = call.dataset()?;
    let Some(ValueLimits { alters_upload, alters_update, .. }) = dataset.dialect().value_limits else { return Ok(()) };
    let has_graph_store = dataset.urls().graph_store.is_some();
    let change = change.clone();
    cpu::run(move || match &change {
        Change::Fill { content: Content::Triples(triples), .. } => {
            let mut seen = Seen::new(if has_graph_store { alters_upload } else { alters_update });
            triples.iter().try_for_each(|triple| seen.add(&triple.subject, &triple.predicate, &triple.object, None))
        }
        Change::Update(update) => {
            update.operations().try_for_each(|operation| check_operation(operation, alters_update))
        }
        Change::Fill { .. } | Change::Delete(_) => Ok(()),
    })
    .await
}

fn check_operation(operation: &Operation, alters: fn(&Literal) -> bool) -> Result<()> {
    let mut seen = Seen::new(alters);
    match operation {
        Operation::InsertData { data } => data
            .iter()
            .try_for_each(|quad| seen.add(&quad.subject, &quad.predicate, &quad.object, Some(&quad.graph_name))),
        Operation::DeleteInsert { insert, .. } => insert.iter().try_for_each(|quad| match &quad.object {
            TermPattern::Literal(literal) => seen.check(literal),
            _ => Ok(()),
        }),
        _ => Ok(()),
    }
}

/// A graph, a subject, a predicate, and a number in decimal digits.
type Place<'a> = (Option<&'a GraphName>, &'a NamedOrBlankNode, &'a NamedNode, String);

struct Seen<'a> {
    alters: fn(&Literal) -> bool,
    numbers: HashMap<Place<'a>, &'a Literal>,
}

impl<'a> Seen<'a> {
    fn new(alters: fn(&Literal) -> bool) -> Self {
        Self { alters, numbers: HashMap::new() }
    }

    fn check(&self, literal: &Literal) -> Result<()> {
        if !(self.alters)(literal) {
            return Ok(());
        }
        Err(Code::Unsupported.error(
            format!(
                "the store cannot hold {}, and would keep another value in its place",
                clip(&literal.to_string(), 300)
            ),
            "Round or correct the value, or write it as a string.",
        ))
    }

    /// The store indexes numbers by value, so of `1`, `1.0` and `true` under one subject and predicate it keeps one.
    fn add(
        &mut self,
        subject: &'a NamedOrBlankNode,
        predicate: &'a NamedNode,
        object: &'a Term,
        graph: Option<&'a GraphName>,
    ) -> Result<()> {
        let Term::Literal(literal) = object else { return Ok(()) };
        self.check(literal)?;
        let Some(number) = number(literal) else { return Ok(()) };
        let first = *self.numbers.entry((graph, subject, predicate, number)).or_insert(literal);
        if first.datatype() == literal.datatype() {
            return Ok(());
        }
        Err(Code::Unsupported.error(
            format!("the store would keep only one of {first} and {literal}, which {subject} has for {predicate}"),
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
