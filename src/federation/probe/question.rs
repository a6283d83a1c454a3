//! The query that gives the summaries of some leaves.

use std::sync::Arc;

use oxrdf::Variable;
use spargebra::term::TermPattern;

use crate::dataset::{Range, Summary};
use crate::error::{Code, Error, Result};
use crate::federation::leaf::Leaf;
use crate::federation::request::Request;
use crate::federation::scope::Scope;
use crate::federation::source::Source;
use crate::rdf::{Row, lexical, number};
use crate::sparql::{Printer, Select, Sparql, sparql};

/// A leaf with this many pairs of a subject's and an object's class has no range.
const MAX_PAIRS: usize = 200;

/// How much of a leaf's matches a source looks at.
#[derive(Clone, Copy, PartialEq)]
pub enum Extent {
    /// Up to [`Summary::MANY`].
    Sample,
    /// All of them, but only at their subjects.
    AllSubjects,
}

/// What the rows of a reply say of one leaf.
#[derive(Clone, Default)]
struct Tally {
    summary: Summary,
    rows: usize,
}

/// The summary of each leaf at a source, from one request.
pub async fn ask(
    scope: &Arc<Scope>,
    source: &Arc<Source>,
    leaves: &[Leaf],
    extent: Extent,
) -> Result<Vec<Summary>> {
    // A sole source needs no ranges, and Virtuoso miscounts the groups of a limited subquery.
    let has_ranges = scope.is_union() && !source.dialect().is_loose_with_types;
    let request = Request {
        scope: scope.clone(),
        source: source.clone(),
        select: select(scope, source, leaves, extent, has_ranges),
        printer: Printer::keeping_names(),
        is_large: false,
        is_probe: true,
    };
    let rows = request.read(leaves.len() * MAX_PAIRS + 1).await?.into_rows()?;
    let mut tallies = tally(leaves.len() + usize::from(has_ranges), rows)?;
    let awaited = if has_ranges { tallies.split_off(leaves.len()) } else { tallies.clone() };
    if awaited.iter().any(|tally| tally.rows == 0) {
        return Err(unfit());
    }
    let finish = |Tally { mut summary, rows }| {
        let is_sampled_whole = extent == Extent::Sample && summary.matches < Summary::MANY;
        summary.is_census = extent == Extent::AllSubjects;
        if rows >= MAX_PAIRS {
            summary.matches = summary.matches.max(Summary::MANY);
        } else if has_ranges {
            summary.subjects.is_complete = is_sampled_whole || summary.is_census;
            summary.objects.is_complete = is_sampled_whole;
        }
        summary
    };
    Ok(tallies.into_iter().map(finish).collect())
}

/// A union with a branch for each leaf. With `has_ranges` it counts the matches by their classes.
fn select(
    scope: &Scope,
    source: &Source,
    leaves: &[Leaf],
    extent: Extent,
    has_ranges: bool,
) -> Select {
    let mut branches = Vec::new();
    for (position, leaf) in leaves.iter().enumerate() {
        let mut printer = Printer::default();
        let pattern = Sparql::printed(scope.print(source, leaf, &mut printer, 0));
        let ends = [&leaf.triple.subject, &leaf.triple.object];
        let tags = ends.map(|end| match end {
            TermPattern::Variable(name) => Range::tag_of(&Sparql::printed(printer.variable(name))),
            _ => sparql!("''"),
        });
        branches.push(if has_ranges {
            count_by_class(position, &pattern, tags, extent)
        } else {
            count(position, &pattern)
        });
    }
    let mut columns = vec!["leaf", "n"];
    if has_ranges {
        columns.extend(["s", "o"]);
        // A leaf without a match has no row, so only this tells an answer from the lack of one.
        branches.push(sparql!("BIND($end AS ?leaf) BIND(0 AS ?n)", end = leaves.len()));
    }
    Select {
        columns: columns.into_iter().map(Variable::new_unchecked).collect(),
        body: Sparql::union(branches).to_string(),
        ..Select::default()
    }
}

fn count(position: usize, pattern: &Sparql) -> Sparql {
    sparql!(
        "SELECT ($position AS ?leaf) (COUNT(*) AS ?n) {
           SELECT (1 AS ?one) { $pattern } LIMIT $many
         }",
        position,
        pattern,
        many = Summary::MANY,
    )
}

fn count_by_class(
    position: usize,
    pattern: &Sparql,
    [subject, object]: [Sparql; 2],
    extent: Extent,
) -> Sparql {
    let classes = match extent {
        Extent::Sample => sparql!(
            "SELECT ($subject AS ?s) ($object AS ?o) { $pattern } LIMIT $many",
            subject,
            object,
            pattern,
            many = Summary::MANY,
        ),
        Extent::AllSubjects => {
            sparql!("SELECT ($subject AS ?s) ('' AS ?o) { $pattern }", subject, pattern)
        }
    };
    sparql!(
        "SELECT ($position AS ?leaf) (COUNT(*) AS ?n) ?s ?o { $classes }
         GROUP BY ?s ?o LIMIT $pairs",
        position,
        classes,
        pairs = MAX_PAIRS,
    )
}

/// What the rows say of each branch.
fn tally(branches: usize, rows: impl Iterator<Item = Result<Row>>) -> Result<Vec<Tally>> {
    let mut tallies = vec![Tally::default(); branches];
    for row in rows {
        let row = row?;
        let Tally { summary, rows: seen_rows } =
            tallies.get_mut(number(Some(&row), 0)? as usize).ok_or_else(unfit)?;
        summary.matches = summary.matches.saturating_add(number(Some(&row), 1)?);
        *seen_rows += 1;
        if let [_, _, subject, object] = &row[..] {
            summary.subjects.add(subject.as_ref().map(lexical).as_deref());
            summary.objects.add(object.as_ref().map(lexical).as_deref());
        }
    }
    Ok(tallies)
}

fn unfit() -> Error {
    Code::StoreError.error("the store's counts do not fit the patterns", "Check the store.")
}
