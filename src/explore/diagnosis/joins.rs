//! Causes where each pattern matches by itself.

use oxrdf::{Literal, Term};

use super::patterns::{Branch, Pattern};
use super::{Doctor, Kind, first, joined, mismatch};
use crate::error::Result;

impl Doctor<'_> {
    pub(super) async fn examine_join(&self, branch: &Branch) -> Result<()> {
        let patterns = branch.connected();
        for length in 2..=patterns.len() {
            if !self.matches(&patterns[..length]).await? {
                return self.broken_join(&patterns, length).await;
            }
        }
        let mut is_explained = false;
        for iri in &branch.listed {
            is_explained |= self.unknown_node(iri, None).await?;
        }
        for (name, tag) in &branch.languages {
            let select = |filter: &str| {
                format!(
                    "SELECT {name} {} {{ {} FILTER(isLiteral({name}) {filter}) }}",
                    self.from,
                    joined(&patterns)
                )
            };
            let in_language =
                format!("&& langMatches(LANG({name}), {})", Literal::from(tag.as_str()));
            if first(self.call, &select(&in_language)).await?.is_none()
                && let Some(Some(Term::Literal(found))) =
                    first(self.call, &select("")).await?.and_then(|row| row.into_iter().next())
            {
                self.report(
                    Kind::LanguageTag,
                    format!("No value of {name} has the language `{tag}`. One of them is {found}."),
                    Some(found.to_string()),
                );
                is_explained = true;
            }
        }
        for (name, given) in branch.compared.iter().take(4) {
            let select = |filter: &str| {
                format!(
                    "SELECT {name} {} {{ {} FILTER(isLiteral({name}) {filter}) }}",
                    self.from,
                    joined(&patterns)
                )
            };
            let is_alike = format!(
                "&& ((isNumeric({name}) && isNumeric({given})) || (LANG({name}) = LANG({given}) \
                 && (LANG({name}) != \"\" || DATATYPE({name}) = DATATYPE({given}))))"
            );
            if !is_explained
                && first(self.call, &select(&is_alike)).await?.is_none()
                && let Some(Some(found)) =
                    first(self.call, &select("")).await?.and_then(|row| row.into_iter().next())
            {
                self.report(
                    mismatch(given, &found),
                    format!(
                        "{name} is compared with {given}, but its values are of another kind, \
                         such as {found}."
                    ),
                    Some(found.to_string()),
                );
                is_explained = true;
            }
        }
        if !is_explained && !patterns.is_empty() && !branch.is_cut {
            self.report(
                Kind::EmptyPattern,
                "The triple patterns match. A FILTER, VALUES, MINUS, HAVING or OFFSET then \
                 removes every row."
                    .into(),
                None,
            );
        }
        Ok(())
    }

    /// The first `length` patterns have no match, and one fewer do.
    async fn broken_join(&self, patterns: &[Pattern], length: usize) -> Result<()> {
        // A path that may have length zero matches by itself, even from a term that does not exist.
        for pattern in patterns[..length].iter().filter(|pattern| pattern.is_path()) {
            if self.unknown_terms(pattern).await? {
                return Ok(());
            }
        }
        let culprit = &patterns[length - 1];
        if self.wrong_literal(culprit, &patterns[..length - 1]).await? {
            return Ok(());
        }
        if culprit.graph.is_some() {
            let dialect = self.call.dataset()?.dialect();
            let apart: String = patterns[..length]
                .iter()
                .enumerate()
                .map(|(number, pattern)| {
                    dialect.in_any_graph(&pattern.triple(), &format!("_g{number}"))
                })
                .collect();
            if first(self.call, &format!("SELECT (1 AS ?_one) {{ {apart} }}")).await?.is_some() {
                self.report(
                    Kind::MissingGraph,
                    format!(
                        "`{}` joins the patterns before it only across graphs. Give it a GRAPH \
                         clause with a variable of its own.",
                        culprit.triple()
                    ),
                    None,
                );
                return Ok(());
            }
        }
        self.report(
            Kind::EmptyPattern,
            format!(
                "Nothing matches `{culprit}` together with the patterns before it: {}",
                joined(&patterns[..length - 1])
            ),
            None,
        );
        for place in (0..length).rev() {
            let mut mended = patterns.to_vec();
            mended[place] = patterns[place].swapped();
            if self.matches(&mended[..length]).await?
                && self.reversed(&patterns[place], &mended).await?
            {
                self.causes.lock().retain(|cause| cause.kind != Kind::EmptyPattern);
                break;
            }
        }
        Ok(())
    }
}
