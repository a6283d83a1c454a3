//! Causes where each pattern matches by itself.

use oxrdf::{Literal, Term, Variable};

use super::branches::Branch;
use super::cause::{Cause, CauseKind};
use super::doctor::{Doctor, group, triple};
use super::pattern::Pattern;
use super::place::Place;
use super::single::{reversed, wrong_literal};
use super::terms::{unknown, unknown_terms};
use crate::error::{Code, Result};
use crate::sparql::{Sparql, sparql};

/// The comparisons with literals that are looked at.
const MAX_COMPARISONS: usize = 4;

pub async fn examine(doctor: &Doctor, branch: &Branch) -> Result<()> {
    let patterns = branch.in_join_order();
    for length in 2..=patterns.len() {
        if !doctor.matches(&patterns[..length]).await? {
            return broken_join(doctor, &patterns, length).await;
        }
    }
    let mut is_explained = false;
    for iri in &branch.listed {
        is_explained |= unknown(doctor, iri, Place::any_subject()).await?;
    }
    for (name, tag) in &branch.languages {
        let condition =
            sparql!("langMatches(LANG($name), $tag)", name, tag = Literal::from(tag.as_str()));
        if let Some(found) = value_if_none_meets(doctor, &patterns, name, &condition).await? {
            let message =
                format!("No value of {name} has the language `{tag}`. One of them is {found}.");
            doctor
                .report(Cause::new(CauseKind::LanguageTag, message).suggesting(found.to_string()));
            is_explained = true;
        }
    }
    if is_explained {
        return Ok(());
    }
    for (name, given) in branch.compared.iter().take(MAX_COMPARISONS) {
        let condition = sparql!(include_str!("is_alike.rq"), value = name, given);
        if let Some(found) = value_if_none_meets(doctor, &patterns, name, &condition).await? {
            let message = format!(
                "{name} is compared with {given}, but its values are of another kind, such as \
                 {found}."
            );
            let cause = Cause::new(CauseKind::of_mismatch(given, &found), message);
            doctor.report(cause.suggesting(found.to_string()));
            return Ok(());
        }
    }
    if !patterns.is_empty() && !branch.is_cut {
        let message = "The triple patterns match. A FILTER, VALUES, MINUS, HAVING or OFFSET then \
                       removes every row.";
        doctor.report(Cause::new(CauseKind::Filtered, message));
    }
    Ok(())
}

/// One of a variable's literals. `None` if it has none, if it has one that meets the condition, or
/// if only a scan that is forbidden could tell.
async fn value_if_none_meets(
    doctor: &Doctor,
    patterns: &[Pattern],
    name: &Variable,
    condition: &Sparql,
) -> Result<Option<Term>> {
    let column = sparql!("$name", name);
    let patterns = group(patterns);
    let meeting =
        sparql!("$patterns FILTER(isLiteral($name) && ($condition))", patterns, name, condition);
    match doctor.first::<()>(&column, &meeting).await {
        Ok(None) => {}
        Err(error) if error.code != Code::Unsupported => return Err(error),
        _ => return Ok(None),
    }
    doctor.first(&column, &sparql!("$patterns FILTER(isLiteral($name))", patterns, name)).await
}

/// The first `length` patterns have no match, and one fewer do.
async fn broken_join(doctor: &Doctor, patterns: &[Pattern], length: usize) -> Result<()> {
    // A path that may have length zero matches by itself, even from a term that does not exist.
    for pattern in patterns[..length].iter().filter(|pattern| pattern.is_path()) {
        if unknown_terms(doctor, pattern).await? {
            return Ok(());
        }
    }
    let earlier = &patterns[..length - 1];
    let culprit = &patterns[length - 1];
    if wrong_literal(doctor, culprit, earlier).await? {
        return Ok(());
    }
    if culprit.graph.is_some() && matches_across_graphs(doctor, &patterns[..length]).await? {
        let message = format!(
            "`{}` joins the patterns before it only across graphs. Give it a GRAPH clause with a \
             variable of its own.",
            triple(culprit)
        );
        doctor.report(Cause::new(CauseKind::MissingGraph, message));
        return Ok(());
    }
    let message = format!(
        "Nothing matches `{culprit}` together with the patterns before it: {}",
        group(earlier)
    );
    doctor.report(Cause::new(CauseKind::EmptyPattern, message));
    for place in (0..length).rev() {
        let mut mended = patterns.to_vec();
        mended[place] = patterns[place].swapped();
        if doctor.matches(&mended[..length]).await?
            && reversed(doctor, &patterns[place], &mended).await?
        {
            doctor.withdraw(|cause| cause.kind == CauseKind::EmptyPattern);
            break;
        }
    }
    Ok(())
}

async fn matches_across_graphs(doctor: &Doctor, patterns: &[Pattern]) -> Result<bool> {
    let mut groups = Vec::new();
    for (number, pattern) in patterns.iter().enumerate() {
        groups.push(doctor.reader.dialect().in_any_graph(&triple(pattern), &format!("_g{number}")));
    }
    doctor.reader.has_rows(&sparql!("SELECT (1 AS ?_one) { $groups }", groups)).await
}
