//! Puts values in the places of variables, and rewords the clauses that take no constant.

use std::ops::Range;

use super::rewriting::Rewriting;
use super::value::Binding;
use crate::sparql::outline::outer_words;
use crate::sparql::source::Source;
use crate::sparql::token::TokenKind;

/// What may follow the list of a SELECT, a GROUP BY or an ORDER BY.
const LIST_ENDS: [&str; 9] =
    ["WHERE", "FROM", "{", "}", "HAVING", "ORDER", "LIMIT", "OFFSET", "VALUES"];

/// A key under which all rows fall into one group. Virtuoso would take a number for a column's.
const ONLY_GROUP: &str = "<urn:sparqlmux:all>";

/// The indexes of the tokens in the two parts of a VALUES.
pub struct ValuesClause {
    pub head: Range<usize>,
    rows: Range<usize>,
}

pub fn values_clauses(source: &Source<'_>) -> Vec<ValuesClause> {
    let tokens = &source.tokens;
    let next = |start: usize, text: &str| {
        (start..tokens.len()).find(|&index| tokens[index].is(text)).unwrap_or(tokens.len())
    };
    let mut clauses = Vec::new();
    for keyword in (0..tokens.len()).filter(|&index| tokens[index].is("VALUES")) {
        let opening = next(keyword, "{");
        clauses.push(ValuesClause { head: keyword..opening, rows: opening..next(opening, "}") });
    }
    clauses
}

/// Whether the token at `index` is the number of a LIMIT or an OFFSET.
pub fn is_count(source: &Source<'_>, index: usize) -> bool {
    source.follows(index, &["LIMIT", "OFFSET"])
}

/// Treats each parameter by itself.
pub fn substitute(rewriting: &mut Rewriting<'_>) {
    let source = rewriting.source;
    let values_clauses = values_clauses(source);
    for index in 0..source.tokens.len() {
        let Some(binding) = rewriting.binding_at(index) else { continue };
        let Some(term) = binding.spelling() else {
            if is_count(source, index) {
                rewriting.remove(index - 1..index + 1);
            } else if values_clauses.iter().any(|clause| clause.rows.contains(&index)) {
                rewriting.replace(index, "UNDEF");
            }
            continue;
        };
        if is_tested_for_a_value(source, index) {
            rewriting.remove(index - 2..index - 1);
            rewriting.replace(index, "true");
        } else if let Some(count) = count_at(source, index, binding) {
            rewriting.replace(index, &count.to_string());
        } else {
            rewriting.replace(index, &term);
        }
    }
}

fn is_tested_for_a_value(source: &Source<'_>, index: usize) -> bool {
    source.follows(index, &["("]) && source.follows(index - 1, &["BOUND"])
}

fn count_at(source: &Source<'_>, index: usize, binding: &Binding) -> Option<u64> {
    if is_count(source, index) { binding.count() } else { None }
}

/// Rewords each SELECT, GROUP BY and ORDER BY that lists a parameter by itself.
pub fn reword_lists(rewriting: &mut Rewriting<'_>) {
    let source = rewriting.source;
    let outer_words = outer_words(&source.tokens);
    for (index, token) in source.tokens.iter().enumerate() {
        if token.is("SELECT") {
            let has_modifier =
                source.precedes(index, "DISTINCT") || source.precedes(index, "REDUCED");
            let list = List::read(rewriting, index + 1 + usize::from(has_modifier));
            if outer_words.contains(&index) {
                list.keep_columns(rewriting);
            } else {
                list.remove_constants(rewriting, None);
            }
        } else if token.is("BY") && source.follows(index, &["GROUP"]) {
            List::read(rewriting, index + 1).remove_constants(rewriting, Some(ONLY_GROUP));
        } else if token.is("BY") && source.follows(index, &["ORDER"]) {
            let list = List::read(rewriting, index + 1);
            for constant in &list.constants {
                rewriting.remove(constant.tokens.clone());
            }
            if !list.has_others && !list.constants.is_empty() {
                rewriting.remove(index - 1..index + 1);
            }
        }
    }
}

/// The items of a SELECT, a GROUP BY or an ORDER BY.
struct List {
    constants: Vec<Constant>,
    has_others: bool,
}

/// An item that is only a parameter with a value, perhaps in parentheses or with a direction.
struct Constant {
    tokens: Range<usize>,
    parameter: usize,
}

impl List {
    fn read(rewriting: &Rewriting<'_>, mut start: usize) -> Self {
        let tokens = &rewriting.source.tokens;
        let mut list = Self { constants: Vec::new(), has_others: false };
        while tokens.get(start).is_some_and(|token| !token.is_any(&LIST_ENDS)) {
            let item = start..end_of_item(rewriting.source, start);
            let is_content = |index: &usize| !tokens[*index].is_any(&["(", ")", "ASC", "DESC"]);
            let content: Vec<_> = item.clone().filter(is_content).collect();
            start = item.end;
            match content[..] {
                [parameter] if rewriting.is_given(parameter) => {
                    list.constants.push(Constant { tokens: item, parameter });
                }
                _ => list.has_others = true,
            }
        }
        list
    }

    /// The answer keeps a column for each parameter that the query selects.
    fn keep_columns(&self, rewriting: &mut Rewriting<'_>) {
        for &Constant { parameter, .. } in &self.constants {
            let variable = rewriting.source.tokens[parameter].text;
            let term = rewriting.term_at(parameter).unwrap_or_default();
            rewriting.replace(parameter, &format!("({term} AS {variable})"));
        }
    }

    /// Takes the constants out. A list that would be empty gets one item: `filler`, or else the
    /// first constant, under a name that nothing else uses.
    fn remove_constants(&self, rewriting: &mut Rewriting<'_>, filler: Option<&str>) {
        for constant in &self.constants {
            rewriting.remove(constant.tokens.clone());
        }
        if !self.has_others
            && let Some(&Constant { parameter, .. }) = self.constants.first()
        {
            let term = rewriting.term_at(parameter).unwrap_or_default();
            let variable = rewriting.new_variable(parameter);
            rewriting.replace(parameter, &format!("({} AS {variable})", filler.unwrap_or(&term)));
        }
    }
}

/// The index after an item, which is a variable or ends with its outermost bracket.
fn end_of_item(source: &Source<'_>, start: usize) -> usize {
    let mut depth = 0;
    for (index, token) in source.tokens.iter().enumerate().skip(start) {
        depth = token.depth_after(depth);
        let is_whole = token.kind == TokenKind::Variable || token.closes_bracket() || token.is("*");
        if depth == 0 && is_whole {
            return index + 1;
        }
    }
    source.tokens.len()
}
