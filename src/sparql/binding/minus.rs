//! Keeps a MINUS at work when a parameter is what its two sides have in common.
//!
//! [MINUS](https://www.w3.org/TR/sparql11-query/#neg-notexists-minus) removes nothing unless both
//! sides bind a variable, and a parameter with a value is a variable no more. So each side is given
//! a new one with that value.

use std::ops::Range;

use super::rewriting::Rewriting;
use crate::sparql::source::Source;

/// A variable in the patterns of one side, and not in an expression.
struct Mention<'a> {
    index: usize,
    name: &'a str,
    /// It is in the side's own triple patterns, so that each solution binds it.
    is_certain: bool,
}

pub fn keep_shared_variables(rewriting: &mut Rewriting<'_>) {
    let source = rewriting.source;
    let mut open_braces = Vec::new();
    for (index, token) in source.tokens.iter().enumerate() {
        if token.is("{") {
            open_braces.push(index);
        } else if token.is("}")
            && let Some(opening) = open_braces.pop()
            && source.follows(opening, &["MINUS"])
            && let Some(&group) = open_braces.last()
        {
            let keyword = opening - 1;
            let left = mentions(source, group + 1..keyword);
            let right = mentions(source, opening + 1..index);
            if let Some(parameter) = lost_link(rewriting, &left, &right) {
                let term = rewriting.term_at(parameter).unwrap_or_default();
                let link = format!("VALUES {} {{ {term} }}", rewriting.new_variable(parameter));
                rewriting.replace(keyword, &format!("{link} MINUS {{ {link}"));
                rewriting.replace(index, "} }");
            }
        }
    }
}

/// The index of a parameter with a value that both sides have. `None` if there is none, or if the
/// sides are sure to share a variable without it.
fn lost_link(rewriting: &Rewriting<'_>, left: &[Mention], right: &[Mention]) -> Option<usize> {
    let mut link = None;
    for mention in right {
        for other in left.iter().filter(|other| other.name == mention.name) {
            if rewriting.is_given(mention.index) {
                link = Some(mention.index);
            } else if mention.is_certain && other.is_certain {
                return None;
            }
        }
    }
    link
}

fn mentions<'a>(source: &Source<'a>, side: Range<usize>) -> Vec<Mention<'a>> {
    let is_subquery = source.tokens[side.start].is("SELECT");
    let mut mentions = Vec::new();
    // For each open bracket, whether what it holds binds nothing.
    let mut brackets: Vec<bool> = Vec::new();
    for index in side {
        let token = &source.tokens[index];
        if token.opens_bracket() {
            brackets.push(token.is("(") || source.follows(index, &["EXISTS", "MINUS"]));
        } else if token.closes_bracket() {
            brackets.pop();
        } else if let Some(name) = token.variable_name()
            && !brackets.contains(&true)
        {
            let is_certain =
                brackets.is_empty() && !is_subquery && !source.follows(index, &["VALUES"]);
            mentions.push(Mention { index, name, is_certain });
        }
    }
    mentions
}
