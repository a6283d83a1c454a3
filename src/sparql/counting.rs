//! Turns a SELECT into one that counts its rows, by editing its text.

use super::guard::CheckedQuery;
use super::lexer::tokenize;
use super::outline::outer_words;
use super::paging::limit_and_offset;
use crate::error::Result;

impl CheckedQuery {
    /// A query whose one value is the number of this SELECT's rows, with those that its OFFSET
    /// skips. Blocks.
    ///
    /// The order does not change that number, so it is left out. A subquery can have no FROM, so
    /// those clauses move outside.
    pub fn counting(&self) -> Result<String> {
        let text = self.text();
        let outline = &self.outline;
        let tokens = tokenize(text)?.tokens;
        let outer_words = outer_words(&tokens);
        let places_of =
            |keyword| outer_words.iter().copied().filter(|&at| tokens[at].is(keyword)).collect();

        let orders: Vec<_> = places_of("ORDER");
        let body_end = orders.first().map_or(outline.slice.start, |&at| tokens[at].start);
        let froms: Vec<_> = places_of("FROM");
        let mut dataset = body_end..body_end;
        if let (Some(&first), Some(&last)) = (froms.first(), froms.last())
            && let Some(graph) = tokens[last..].iter().find(|token| token.is_name())
            && graph.end() <= body_end
        {
            dataset = tokens[first].start..graph.end();
        }

        let mut count = String::from("?_count");
        while text.contains(&count[1..]) {
            count.push('_');
        }
        let prologue = &text[..outline.body_start];
        let select = &text[outline.body_start..dataset.start];
        let body = &text[dataset.end..body_end];
        let from = &text[dataset];
        let last_row = outline.limit.map(|limit| limit.saturating_add(outline.offset));
        let limit = limit_and_offset(last_row, 0);
        let values = &text[outline.slice.end..outline.end];
        Ok(format!(
            "{prologue}SELECT (COUNT(*) AS {count}) {from} WHERE {{ \
             {select} {body}{limit} {values} }}"
        ))
    }
}
