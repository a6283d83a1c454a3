//! Has a store count its own data, by aggregates.

mod counter;
mod patterns;
mod ranges;
mod spread;

use oxrdf::{NamedNode, Term};

use super::patience::if_quick;
use super::tally::Tally;
use super::usage::LINKS;
use super::values::Values;
use crate::dataset::Reader;
use crate::dataset::copy::tidy;
use crate::error::Result;
use crate::sparql::sparql;
use counter::{Counter, by_datatype};
use patterns::Typing;
pub use ranges::restore_ranges;

pub async fn by_store(reader: &Reader) -> Result<Tally> {
    let mut counter = Counter::new(reader).await?;
    count_instances(&mut counter).await?;
    for typing in [Typing::Typed, Typing::Untyped] {
        count_triples(&mut counter, typing).await?;
    }
    for typing in counter.typings_in_use() {
        count_links(&mut counter, typing).await?;
    }
    count_incoming(&mut counter).await?;

    // These queries are the hardest, and the counts are of use without them.
    let mut counts = counter.tally.clone();
    if !counts.is_cut {
        let outcome = if_quick(reader, spread::find_values_and_ranges(&mut counter)).await;
        if outcome.is_some() && !counter.tally.is_cut {
            return Ok(counter.tally);
        }
    }
    counts.lacks_values = true;
    Ok(counts)
}

async fn count_instances(counter: &mut Counter<'_>) -> Result<()> {
    let query = sparql!(
        "SELECT ?class (COUNT(DISTINCT ?s) AS ?n) $typed GROUP BY ?class ORDER BY DESC(?n)",
        typed = counter.patterns.typed_subjects(),
    );
    for (class, instances) in counter.select::<(NamedNode, u64)>(&query).await? {
        counter.tally.subjects(Some(class.as_str())).instances = instances;
    }
    Ok(())
}

async fn count_triples(counter: &mut Counter<'_>, typing: Typing) -> Result<()> {
    type Row = (Term, NamedNode, Option<NamedNode>, u64, Option<Term>);
    let aggregates = sparql!("(COUNT(*) AS ?n) (SAMPLE(?o) AS ?example)");
    let query = by_datatype(aggregates, counter.patterns.triples(typing, None));
    for (class, predicate, datatype, count, mut example) in counter.select::<Row>(&query).await? {
        let Some(group) = counter.group(typing, class, predicate) else { continue };
        if let Some(example) = &mut example {
            tidy(example);
        }
        let datatype = datatype.as_ref().map_or(LINKS, NamedNode::as_str);
        let values = counter.tally.usage(group.class.as_ref(), &group.predicate).values(datatype);
        // Virtuoso gives two rows for the two spellings of a string.
        *values = Values::sampled(datatype, values.count().saturating_add(count), example.as_ref());
    }
    Ok(())
}

async fn count_links(counter: &mut Counter<'_>, typing: Typing) -> Result<()> {
    type Row = (Term, NamedNode, NamedNode, u64);
    let query = sparql!(
        "SELECT ?class ?p ?type (COUNT(*) AS ?n) { $links } GROUP BY ?class ?p ?type",
        links = counter.patterns.links(typing),
    );
    for (class, predicate, target, count) in counter.select::<Row>(&query).await? {
        if let Some(group) = counter.group(typing, class, predicate) {
            let usage = counter.tally.usage(group.class.as_ref(), &group.predicate);
            *usage.target(target.as_str()) = count;
        }
    }
    Ok(())
}

async fn count_incoming(counter: &mut Counter<'_>) -> Result<()> {
    let query = sparql!(
        "SELECT ?type ?p (COUNT(*) AS ?n) { $links } GROUP BY ?type ?p",
        links = counter.patterns.incoming(),
    );
    for (class, predicate, count) in counter.select(&query).await? {
        if let Some(group) = counter.group(Typing::Typed, class, predicate) {
            let subjects = counter.tally.subjects(group.class.as_ref().map(NamedNode::as_str));
            *subjects.incoming(group.predicate.as_str()) = count;
        }
    }
    Ok(())
}
