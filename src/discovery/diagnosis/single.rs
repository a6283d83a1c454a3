//! Causes where one pattern has no match.

use itertools::Itertools;
use oxrdf::vocab::xsd;
use oxrdf::{Literal, Term, Variable};
use spargebra::term::TermPattern;

use super::cause::{Cause, CauseKind};
use super::doctor::{Doctor, group, triple};
use super::pattern::Pattern;
use super::subclasses;
use super::terms::unknown_terms;
use crate::discovery::spellings::string_spellings;
use crate::error::{Code, Remedy, Result};
use crate::rdf::lexical;
use crate::sparql::sparql;

/// The matches whose graphs are looked at, where they may not be made distinct.
const MAX_MATCHES: usize = 100;

pub async fn examine(doctor: &Doctor, pattern: &Pattern) -> Result<()> {
    let is_explained = unknown_terms(doctor, pattern).await?
        || wrong_graph(doctor, pattern).await?
        || wrong_literal(doctor, pattern, &[]).await?
        || reversed(doctor, pattern, &[pattern.swapped()]).await?;
    if is_explained {
        return Ok(());
    }
    let dialect = doctor.reader.dialect();
    let cause = |advice: &str| {
        Cause::new(CauseKind::EmptyPattern, format!("Nothing matches `{pattern}`. {advice}"))
    };
    doctor.report(match &pattern.object {
        TermPattern::Literal(_) => cause("Check that value.").with_remedy(Remedy::Search),
        _ if pattern.asks_for_type(dialect) => {
            let remedy = subclasses::remedy(&dialect.typing);
            cause(&format!("If its subclasses have instances, {remedy}."))
        }
        _ => cause("Its IRIs exist, but not together."),
    });
    Ok(())
}

/// Looks for the pattern in the graphs that the query leaves out, and tells whether it is there.
async fn wrong_graph(doctor: &Doctor, pattern: &Pattern) -> Result<bool> {
    let dialect = doctor.reader.dialect();
    if dialect.lacks_named_graphs || matches!(pattern.subject, TermPattern::Literal(_)) {
        return Ok(false);
    }
    let triple = triple(pattern);
    let limit = if dialect.forbids_scans { MAX_MATCHES } else { 2 };
    let query = sparql!(
        "SELECT $distinct ?_graph $anywhere LIMIT $limit",
        distinct = dialect.distinct_if_affordable(),
        limit,
        anywhere = dialect.in_any_graph(&triple, "_graph")
    );
    let rows = doctor.reader.rows::<Option<Term>>(&query, limit).await?.items;
    if rows.is_empty() {
        return Ok(false);
    }
    let graphs: Vec<_> = rows.into_iter().flatten().unique().collect();
    let place = match graphs.as_slice() {
        [] => "the default graph. Leave out GRAPH and FROM".into(),
        [only] => format!(
            "a graph that the query does not look in. Put it inside GRAPH {only} {{ }}, or GRAPH \
             ?g {{ }} for any"
        ),
        _ => "several graphs that the query does not look in. Put it inside GRAPH ?g { }, with a \
              variable of its own"
            .to_owned(),
    };
    let cause = Cause::new(CauseKind::MissingGraph, format!("`{triple}` matches in {place}."));
    doctor.report(cause.suggesting(graphs.first().map(|graph| lexical(graph).into_owned())));
    Ok(true)
}

/// Looks for the pattern's literal as another kind of term, in a match of the `others`, and tells
/// whether it is there.
pub async fn wrong_literal(doctor: &Doctor, pattern: &Pattern, others: &[Pattern]) -> Result<bool> {
    let TermPattern::Literal(given) = &pattern.object else { return Ok(false) };
    let mut patterns = others.to_vec();
    patterns.push(Pattern { object: Variable::new_unchecked("_value").into(), ..pattern.clone() });
    let Some(found) = value_like(doctor, &patterns, given).await? else { return Ok(false) };
    let mut written = found.to_string();
    // Virtuoso keeps a string with its datatype spelt out apart from one without.
    if found.as_ref() == given.into() {
        written = format!("{found}^^{}", given.datatype());
    }
    let message = format!(
        "The data has {written}, which is not the same term as {given}. Use that, or compare with \
         STR()."
    );
    let suggestion = if found.is_named_node() { lexical(&found).into_owned() } else { written };
    doctor
        .report(Cause::new(CauseKind::of_mismatch(given, &found), message).suggesting(suggestion));
    Ok(true)
}

/// A `?_value` of the patterns that has the text of a literal, or its number. If the store may not
/// be scanned for one, the likeliest terms are looked up.
async fn value_like(
    doctor: &Doctor,
    patterns: &[Pattern],
    given: &Literal,
) -> Result<Option<Term>> {
    let column = sparql!("?_value");
    let patterns = group(patterns);
    let text = Literal::from(given.value());
    let number = as_number(given.value());
    let alike = sparql!(
        "$patterns FILTER(STR(?_value) = $text $or_same_number)",
        patterns,
        text,
        or_same_number = number.as_ref().map(|number| sparql!("|| ?_value = $number", number)),
    );
    match doctor.first(&column, &alike).await {
        Err(error) if error.code == Code::Unsupported => {}
        outcome => return outcome,
    }
    let strings = string_spellings(doctor.reader.dialect(), &text);
    let likely =
        sparql!("VALUES ?_value { $strings $number } $patterns", strings, number, patterns);
    doctor.first(&column, &likely).await
}

/// The literal that the text would be without its quotes. `None` if it is no number.
fn as_number(text: &str) -> Option<Literal> {
    if !text.parse::<f64>().is_ok_and(f64::is_finite) {
        return None;
    }
    let text = text.trim_end_matches('.');
    let datatype = if text.contains(['e', 'E']) {
        xsd::DOUBLE
    } else if text.contains('.') {
        xsd::DECIMAL
    } else {
        xsd::INTEGER
    };
    Some(Literal::new_typed_literal(text, datatype))
}

/// Reports `pattern` if `mended`, in which it is the other way round, matches. Tells whether it
/// does.
pub async fn reversed(doctor: &Doctor, pattern: &Pattern, mended: &[Pattern]) -> Result<bool> {
    // That a class has a type or a superclass of its own is no sign of a mistake.
    let names_class = pattern.leads_to_class(doctor.reader.dialect())
        && matches!(pattern.object, TermPattern::NamedNode(_));
    if names_class || !doctor.matches(mended).await? {
        return Ok(false);
    }
    let message = format!(
        "`{}` matches with its subject and object swapped. That asks something else: if the \
         direction is as you meant, the empty answer is right.",
        triple(pattern)
    );
    doctor.report(
        Cause::new(CauseKind::Reversed, message).suggesting(triple(&pattern.swapped()).to_string()),
    );
    Ok(true)
}
