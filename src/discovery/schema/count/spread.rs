//! Asks a store how each property's values are spread: how many differ, which they are if they are
//! few, and where numbers and dates begin and end.

use hashbrown::HashMap;
use itertools::Itertools;
use oxrdf::{Literal, NamedNode, Term};

use super::counter::{Counter, SAFE_ROWS, by_datatype};
use super::patterns::Typing;
use crate::dataset::copy::tidy;
use crate::discovery::schema::least::MAX_KEPT;
use crate::discovery::schema::usage::{LINKS, Usage, datatype_of};
use crate::discovery::schema::values::{End, TIMES, Values};
use crate::error::Result;
use crate::rdf::is_nameable;
use crate::sparql::{Sparql, sparql};

pub async fn find_values_and_ranges(counter: &mut Counter<'_>) -> Result<()> {
    for typing in counter.typings_in_use() {
        count_distinct(counter, typing).await?;
        for batch in with_few_values(counter, typing).chunks(SAFE_ROWS / MAX_KEPT) {
            read_values(counter, typing, batch).await?;
        }
        let lost_ends = counter.tally.lost_ends();
        if lost_ends.iter().any(|lost| lost.class.is_some() == (typing == Typing::Typed)) {
            read_ranges(counter, typing).await?;
        }
    }
    Ok(())
}

async fn count_distinct(counter: &mut Counter<'_>, typing: Typing) -> Result<()> {
    type Row = (Term, NamedNode, Option<NamedNode>, u64);
    let triples = counter.patterns.triples(typing, None);
    let query = by_datatype(sparql!("(COUNT(DISTINCT ?o) AS ?n)"), triples);
    for (class, predicate, datatype, distinct) in counter.select::<Row>(&query).await? {
        let Some(group) = counter.group(typing, class, predicate) else { continue };
        let usage = counter.tally.usage(group.class.as_ref(), &group.predicate);
        usage.values(datatype.as_ref().map_or(LINKS, NamedNode::as_str)).set_distinct(distinct);
    }
    Ok(())
}

/// The properties whose values can all be kept, each with its class.
fn with_few_values(counter: &Counter<'_>, typing: Typing) -> Vec<(Option<NamedNode>, NamedNode)> {
    let mut chosen = Vec::new();
    for (class, predicate, usage) in counter.tally.usages() {
        let class = class.map(NamedNode::new_unchecked);
        let predicate = NamedNode::new_unchecked(predicate);
        if class.is_some() == (typing == Typing::Typed)
            && usage.min_distinct() <= MAX_KEPT as u64
            && class.iter().chain([&predicate]).all(is_nameable)
        {
            chosen.push((class, predicate));
        }
    }
    chosen.sort();
    chosen
}

async fn read_values(
    counter: &mut Counter<'_>,
    typing: Typing,
    properties: &[(Option<NamedNode>, NamedNode)],
) -> Result<()> {
    let rows = properties.iter().map(|(class, own)| sparql!("($class $own)", class, own));
    let columns = if typing == Typing::Typed { sparql!("?class ?p") } else { sparql!("?p") };
    let choice = sparql!("VALUES ($columns) { $rows }", columns, rows = rows.collect_vec());
    let query = sparql!(
        "SELECT ?class ?p ?o (COUNT(*) AS ?n) { $triples } GROUP BY ?class ?p ?o",
        triples = counter.patterns.triples(typing, Some(choice)),
    );
    let mut found = HashMap::<_, Usage>::new();
    for (class, predicate, mut value, count) in counter.select(&query).await? {
        let Some(group) = counter.group(typing, class, predicate) else { continue };
        tidy(&mut value);
        let usage = found.entry((group.class, group.predicate)).or_default();
        usage.values(datatype_of(value.as_ref())).add(value.as_ref(), count);
    }
    for ((class, predicate), whole) in found {
        let usage = counter.tally.usage(class.as_ref(), &predicate);
        // The data may have changed since it was counted, or the store have cut its answer.
        if usage.count() == whole.count() {
            usage.by_datatype = whole.by_datatype;
        }
    }
    Ok(())
}

/// Reads the least and the greatest of each property's numbers or dates.
///
/// A value that the store cannot compare would spoil its aggregates. NaN and a date that does not
/// exist are such values, and so may be a very long number. Each gets a group of its own, and is
/// compared here.
async fn read_ranges(counter: &mut Counter<'_>, typing: Typing) -> Result<()> {
    type Row = (Term, NamedNode, NamedNode, String, String);
    let ordered = sparql!(
        r#"$triples
           FILTER(isLiteral(?o)
             && (isNumeric(?o) || DATATYPE(?o) IN (xsd:integer, xsd:decimal, $times)))
           BIND(IF(
             IF(DATATYPE(?o) IN (xsd:date, xsd:dateTime),
               COALESCE(YEAR(?o), 0) = 0,
               STR(?o) = "NaN" || (!isNumeric(?o) && DATATYPE(?o) IN (xsd:integer, xsd:decimal))),
             STR(?o), "") AS ?apart)"#,
        triples = counter.patterns.triples(typing, None),
        times = Sparql::join(TIMES, ", "),
    );
    let query = by_datatype(sparql!("(MIN(?o) AS ?min) (MAX(?o) AS ?max)"), ordered);
    let mut found = HashMap::<_, Values>::new();
    for (class, predicate, datatype, min, max) in
        counter.select::<Row>(&sparql!("$query ?apart", query)).await?
    {
        let Some(group) = counter.group(typing, class, predicate) else { continue };
        let ends = found.entry((group.class, group.predicate, datatype.clone())).or_default();
        for text in [min, max] {
            // An aggregate may give a number in a wider type than the data's.
            ends.add(Literal::new_typed_literal(text, datatype.clone()).as_ref().into(), 1);
        }
    }
    for ((class, predicate, datatype), ends) in found {
        let usage = counter.tally.usage(class.as_ref(), &predicate);
        let Some(values) = usage.by_datatype.get_mut(datatype.as_str()) else { continue };
        for end in [End::Low, End::High] {
            if values.has_lost(end) {
                values.set_outermost(end, ends.at(end).cloned().as_slice());
            }
        }
    }
    Ok(())
}
