//! Holds a reply of `sparql_query` to the judge's answer.

use std::cmp::Ordering;

use oxrdf::{BlankNode, Term, Variable};
use oxrdfio::RdfFormat;
use rustc_hash::FxHashMap;
use sparesults::{QueryResultsFormat, QueryResultsParser, SliceQueryResultsParserOutput};

use super::data::BLANK_NODES;
use crate::harness::{rdf, text};
use crate::judge::{Answer, Name, Ranked, Solution, TRIPLE_COLUMNS, Value, compare_keys};

type Row = Vec<(Variable, Term)>;

/// Says how the reply is wrong. `None` if it is right.
pub fn difference(reply: &serde_json::Value, answer: &Answer) -> Option<String> {
    if reply["success"] != true || reply["truncated"] == true {
        return Some(format!("the reply is {:.400}", reply.to_string()));
    }
    let rows = rows(reply);
    // The server has its own labels for the two blank nodes, so either way to match them will do.
    let [first, second] = BLANK_NODES;
    let difference = difference_of_solutions(&solutions(&rows, [first, second]), answer)?;
    let other = difference_of_solutions(&solutions(&rows, [second, first]), answer)?;
    Some(if other.len() < difference.len() { other } else { difference })
}

fn rows(reply: &serde_json::Value) -> Vec<Row> {
    let body = text(reply, "body");
    if reply["format"] == "turtle" {
        let row = |triple: oxrdf::TripleRef<'_>| {
            let terms = [triple.subject.into(), triple.predicate.into(), triple.object.into()];
            TRIPLE_COLUMNS.map(Variable::new_unchecked).into_iter().zip(terms).collect()
        };
        return rdf::parse(RdfFormat::Turtle, body).iter().map(row).collect();
    }
    match QueryResultsParser::from_format(QueryResultsFormat::Json).for_slice(body).unwrap() {
        SliceQueryResultsParserOutput::Boolean(value) => vec![Vec::new(); usize::from(value)],
        SliceQueryResultsParserOutput::Solutions(rows) => rows
            .map(|row| {
                row.unwrap().iter().map(|(name, term)| (name.clone(), term.clone())).collect()
            })
            .collect(),
    }
}

/// Gives blank nodes these labels, in the order in which they appear.
fn solutions(rows: &[Row], labels: [&str; 2]) -> Vec<Solution> {
    let mut seen = indexmap::IndexSet::new();
    let mut value = |term: &Term| {
        if term.is_blank_node()
            && let Some(label) = labels.get(seen.insert_full(term.clone()).0)
        {
            return Value::of(BlankNode::new_unchecked(*label));
        }
        Value::of(term.clone())
    };
    rows.iter()
        .map(|row| row.iter().map(|(name, term)| (Name::of(name), value(term))).collect())
        .collect()
}

fn difference_of_solutions(actual: &[Solution], answer: &Answer) -> Option<String> {
    let mut unused: FxHashMap<&Solution, usize> = FxHashMap::default();
    for candidate in &answer.candidates {
        *unused.entry(&candidate.solution).or_default() += 1;
    }
    let mut extra = Vec::new();
    for solution in actual {
        match unused.get_mut(solution) {
            Some(count) if *count > 0 => *count -= 1,
            _ => extra.push(solution),
        }
    }
    if extra.is_empty() && actual.len() == answer.count {
        return difference_of_order(actual, answer);
    }
    let missing = unused.into_iter().flat_map(|(solution, count)| vec![solution; count]);
    Some(format!(
        "{} rows where {} are right\nextra:{}\nmissing:{}",
        actual.len(),
        answer.count,
        list(extra.into_iter()),
        list(missing)
    ))
}

fn difference_of_order(actual: &[Solution], answer: &Answer) -> Option<String> {
    let expected = &answer.candidates;
    let is_total = expected.len() == answer.count
        && expected.windows(2).all(|pair| pair[0].surely_precedes(&pair[1]));
    if is_total {
        let mut pairs = actual.iter().zip(expected);
        let place = pairs.position(|(actual, expected)| *actual != expected.solution)?;
        return Some(format!("row {place} is {}, not {}", actual[place], expected[place].solution));
    }
    // A row that has several sets of keys, because some are not projected, tells nothing.
    let mut ranks: FxHashMap<&Solution, Option<&Ranked>> = FxHashMap::default();
    for ranked in expected {
        let rank = ranks.entry(&ranked.solution).or_insert(Some(ranked));
        if *rank != Some(ranked) {
            *rank = None;
        }
    }
    let ranked: Vec<_> = actual.iter().filter_map(|solution| ranks[solution]).collect();
    let is_wrong =
        |pair: &&[&Ranked]| compare_keys(&pair[0].keys, &pair[1].keys) == Some(Ordering::Greater);
    let pair = ranked.windows(2).find(is_wrong)?;
    Some(format!("{} comes before {}", pair[0].solution, pair[1].solution))
}

fn list<'a>(solutions: impl Iterator<Item = &'a Solution>) -> String {
    solutions.take(6).map(|solution| format!("\n  {solution}")).collect()
}
