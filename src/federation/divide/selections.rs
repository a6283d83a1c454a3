//! The solution modifiers. The engine applies them, and the fragments below learn what follows.

use std::mem::take;

use spargebra::algebra::{Expression, GraphPattern, OrderExpression};

use super::{Divider, Place};
use crate::error::Result;
use crate::federation::algebra;
use crate::federation::fragment::SortVariable;
use crate::federation::survey::Survey;
use crate::sparql::walk;

impl Divider {
    /// A SELECT, from its LIMIT down to its ORDER BY.
    pub(super) fn selection(
        &mut self,
        mut pattern: &mut GraphPattern,
        place: &Place,
    ) -> Result<()> {
        let mut place = place.clone();
        place.needs.order.clear();
        let mut is_limited = false;
        if let GraphPattern::Slice { inner, start, length } = pattern {
            is_limited = length.is_some();
            place.needs.hints.clear();
            // Repeats do not change which solution is the first.
            place.needs.is_set &= *start == 0 && *length == Some(1);
            pattern = inner;
        }
        if let GraphPattern::Distinct { inner } | GraphPattern::Reduced { inner } = pattern {
            place.needs.variables.extend(walk::in_scope(inner));
            place.forget_repeats();
            pattern = inner;
        }
        if let GraphPattern::Project { inner, variables } = pattern {
            place.keep_only(variables);
            place.outer.retain(|name| variables.contains(name));
            pattern = inner;
        }
        if let GraphPattern::OrderBy { inner, expression: keys } = pattern {
            if is_limited {
                place.needs.order = keys.iter().map_while(sort_variable).collect();
            }
            let mut values = Vec::new();
            for OrderExpression::Asc(value) | OrderExpression::Desc(value) in keys {
                place.needs.variables.extend(Survey::of_expression(value).mentions);
                values.push(value);
            }
            let visible = walk::in_scope(inner);
            self.localise_exists_patterns(algebra::exists_patterns_in(values), &visible, &place)?;
            pattern = inner;
        }
        *pattern = self.localise(take(pattern), &place)?;
        Ok(())
    }
}

fn sort_variable(key: &OrderExpression) -> Option<SortVariable> {
    let (OrderExpression::Asc(value) | OrderExpression::Desc(value)) = key;
    let Expression::Variable(variable) = value else { return None };
    let is_descending = matches!(key, OrderExpression::Desc(_));
    Some(SortVariable { variable: variable.clone(), is_descending })
}
