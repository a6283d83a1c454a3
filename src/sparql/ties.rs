//! What it takes to see whether a query's LIMIT falls between two rows that sort alike.

use oxrdf::Variable;
use spargebra::Query;
use spargebra::algebra::{Expression, GraphPattern, OrderExpression};

use super::guard::CheckedQuery;
use super::paging::limit_and_offset;
use super::printer::Printer;
use super::walk;

/// The parts of a SELECT that has both ORDER BY and LIMIT.
struct Ranking<'a> {
    columns: &'a [Variable],
    order: &'a [OrderExpression],
    body: &'a GraphPattern,
    is_distinct: bool,
}

/// A query for the first rows of another, without DISTINCT and with the sort keys as further
/// columns.
pub struct KeyedQuery {
    pub text: String,
    /// The other query leaves out repeated rows.
    pub is_distinct: bool,
}

impl CheckedQuery {
    /// The columns that it sorts by. `None` without ORDER BY and LIMIT, or if a key is no column.
    pub fn sort_columns(&self) -> Option<Vec<&str>> {
        let ranking = self.ranking()?;
        ranking.keys().map(|key| ranking.column_of(key)).collect()
    }

    /// If one more row would show a tie at its LIMIT: the rows from `offset` up to that limit.
    pub fn rows_before_possible_tie(&self, offset: u64) -> Option<usize> {
        let rows = self.limit()?.checked_sub(offset).filter(|rows| *rows > 0)?;
        let keys = self.sort_columns()?;
        // Rows that are alike in every column can stand in for each other.
        if self.columns().iter().all(|column| keys.contains(&column.as_str())) {
            return None;
        }
        usize::try_from(rows).ok()
    }

    /// The same query with a LIMIT that is higher by one. It needs a deep stack.
    pub fn with_next_row(&self) -> Self {
        let mut next = self.clone();
        if let Some(GraphPattern::Slice { length: Some(length), .. }) =
            next.algebra.as_mut().map(walk::root)
        {
            *length = length.saturating_add(1);
        }
        let outline = &mut next.outline;
        outline.limit = outline.limit.map(|limit| limit.saturating_add(1));
        let clauses = limit_and_offset(outline.limit, outline.offset) + " ";
        next.text.replace_range(outline.slice.clone(), &clauses);
        outline.end = outline.end - outline.slice.len() + clauses.len();
        outline.slice.end = outline.slice.start + clauses.len();
        next
    }

    /// `None` without ORDER BY and LIMIT. It needs a deep stack.
    pub fn with_sort_keys(&self, rows: usize) -> Option<KeyedQuery> {
        let ranking = self.ranking()?;
        let mut variables = ranking.columns.to_vec();
        let mut body = ranking.body.clone();
        for (number, key) in ranking.keys().enumerate() {
            let variable = Variable::new_unchecked(format!("key-{number}"));
            variables.push(variable.clone());
            body = GraphPattern::Extend { inner: body.into(), variable, expression: key.clone() };
        }
        let sorted = GraphPattern::OrderBy { inner: body.into(), expression: ranking.order.into() };
        let mut printer = Printer::default();
        let mut select = printer.select(&GraphPattern::Project { inner: sorted.into(), variables });
        select.limit = Some(rows);
        let from = self.algebra()?.dataset().map(ToString::to_string).unwrap_or_default();
        Some(KeyedQuery { text: printer.query(&select, &from), is_distinct: ranking.is_distinct })
    }

    fn ranking(&self) -> Option<Ranking<'_>> {
        use GraphPattern as P;
        let Query::Select { pattern, .. } = self.algebra()? else { return None };
        let P::Slice { inner, length: Some(_), .. } = pattern else { return None };
        let (selection, is_distinct) = match &**inner {
            P::Distinct { inner } => (&**inner, true),
            other => (other, false),
        };
        let P::Project { inner, variables } = selection else { return None };
        let P::OrderBy { inner, expression } = &**inner else { return None };
        Some(Ranking { columns: variables, order: expression, body: inner, is_distinct })
    }
}

impl<'a> Ranking<'a> {
    fn keys(&self) -> impl Iterator<Item = &'a Expression> {
        self.order.iter().map(|(OrderExpression::Asc(key) | OrderExpression::Desc(key))| key)
    }

    /// The column that is the key itself, or that is selected as the same aggregate.
    fn column_of(&self, key: &'a Expression) -> Option<&'a str> {
        let Expression::Variable(sorted) = key else { return None };
        if self.columns.contains(sorted) {
            return Some(sorted.as_str());
        }
        let mut pattern = self.body;
        while let GraphPattern::Extend { inner, variable, expression } = pattern {
            let is_alias = matches!(expression, Expression::Variable(source) if source == sorted);
            if is_alias && self.columns.contains(variable) {
                return Some(variable.as_str());
            }
            pattern = inner;
        }
        None
    }
}
